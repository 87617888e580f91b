//! Compiles C and C++ as compilers of the time took them, by trying again with more leniency.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::say_once;

/// Each caller stays on the stack, for a finding to name.
const ALWAYS: &str = "-fno-optimize-sibling-calls -fno-strict-aliasing -fcommon -Wno-narrowing -Wno-write-strings -Wno-deprecated-declarations";

/// nvcc's warning that host code uses a device variable, where it quotes the use of a texture's attribute.
/// That is how a texture reference is meant to be set.
static TEXTURE_WARNING: LazyLock<Regex> = LazyLock::new(|| {
    let quote = r".*\b(normalized|filterMode|addressMode|channelDesc|sRGB)\b.*\n *\^\n( +.*\n)*";
    Regex::new(&format!(
        r"(?m-u)^.*warning #2009[12]-D: a __constant__ .*\n{quote}\n(Remark: .*\n\n)?"
    ))
    .expect("a valid pattern")
});

/// nvcc, or a host compiler that a Makefile calls by itself.
pub(crate) struct Compiler<'a> {
    pub(crate) program: &'a Path,
    pub(crate) arguments: Vec<OsString>,
    /// The host compiler, and what has to stand before a flag for it.
    pub(crate) host: (&'a Path, &'a str),
    pub(crate) tools: &'a Path,
}

fn mentions(output: &Output, text: &str) -> bool {
    String::from_utf8_lossy(&output.stderr).contains(text)
}

impl Compiler<'_> {
    fn for_host(&self, flag: &str) -> OsString {
        format!("{}{flag}", self.host.1).into()
    }

    fn attempt(&self, more: &[OsString]) -> io::Result<Output> {
        // One of the warnings that `-w` hides is needed here.
        let given = self.arguments.iter().filter(|word| *word != "-w");
        let always = ALWAYS.split(' ').map(|flag| self.for_host(flag));
        Command::new(self.program).args(always).args(given).args(more).output()
    }

    /// The flags for a file that does not build as it is, the mildest first, and what they mean.
    fn mends(&self) -> [(Vec<OsString>, &'static str); 3] {
        let is_c = self.arguments.iter().any(|word| word.as_encoded_bytes().ends_with(b".c"))
            && !self.program.to_string_lossy().ends_with("++");
        // C++17 has taken `register` and exception lists away, and added names such as `byte`.
        let dialect =
            match self.arguments.iter().any(|word| word.to_string_lossy().contains("-std")) {
                _ if is_c => vec![self.for_host("-std=gnu89")],
                true => vec![self.for_host("-fpermissive")],
                false => vec!["-std=c++14".into(), self.for_host("-fpermissive")],
            };
        let headers = vec!["-include".into(), self.tools.join("include/cuport/implied.h").into()];
        let both = [dialect.clone(), headers.clone()].concat();
        [
            (dialect, "a file that is no longer valid is built as lenient C++14, or C89"),
            (headers, "a file gets the system headers that others once brought along"),
            (both, "a file is built as lenient C++14, or C89, with the headers that it lacks"),
        ]
    }

    /// Returns the exit status.
    pub(crate) fn run(&self) -> io::Result<i32> {
        let (mut output, mut more) = (self.attempt(&[])?, Vec::new());
        if !output.status.success()
            && mentions(&output, "error")
            && !mentions(&output, "No such file")
            && !mentions(&output, "ld returned")
        {
            for (flags, remark) in self.mends() {
                let retried = self.attempt(&flags)?;
                if retried.status.success() {
                    say_once(remark);
                    (output, more) = (retried, flags);
                    break;
                }
            }
        }
        // An optimiser of today takes the end of such a function for unreachable, and the program crashes.
        if output.status.success() && mentions(&output, "-Wreturn-type") {
            say_once("a function lacks its `return`, so its file's host code is not optimised");
            // Even so, GCC 13 and clang put a trap there. Each knows only its own flag against that.
            let untrapped =
                ["-fno-unreachable-traps", "-fno-strict-return"].into_iter().find(|flag| {
                    let probe = Command::new(self.host.0)
                        .args([flag, "-fsyntax-only", "-xc++", "/dev/null"])
                        .output();
                    probe.is_ok_and(|output| output.status.success())
                });
            more.extend(
                untrapped.map(|flag| self.for_host(flag)).into_iter().chain(["-O0".into()]),
            );
            output = self.attempt(&more)?;
        }
        io::stdout().write_all(&output.stdout)?;
        if !output.status.success() || self.arguments.iter().all(|word| word != "-w") {
            io::stderr().write_all(&TEXTURE_WARNING.replace_all(&output.stderr, &b""[..]))?;
        }
        Ok(output.status.code().unwrap_or(1))
    }
}
