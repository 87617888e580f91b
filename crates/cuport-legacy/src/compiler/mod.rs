//! Compiles and links as leniently as the old tools did. After a failure it tries again with a
//! mend, which is a set of extra flags that works around that failure.

pub(crate) mod mends;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use self::mends::Mend;
use crate::{messages, probes, say_once};

/// The flags that the host compiler always gets. Old programs count on signed integers that wrap,
/// which `-fwrapv` keeps at any level of optimisation. `-fno-optimize-sibling-calls` keeps every
/// caller on the stack, so that a finding can name it. `-Wcomment` reports a `//` comment that
/// swallows the next line.
const ALWAYS: &str = "-fwrapv -fno-optimize-sibling-calls -fno-strict-aliasing -fcommon -Wno-narrowing -Wno-write-strings -Wno-deprecated-declarations -Wcomment -Wno-error=comment";

/// The flags with which GCC preprocesses in a step of its own, and lets `host::step` see the result.
pub(crate) const IN_STEPS: [&str; 3] = ["-no-integrated-cpp", "-wrapper", "cuport-step"];

/// A call of nvcc, or of a host compiler that a build runs directly.
pub(crate) struct Compiler<'a> {
    pub(crate) program: &'a Path,
    pub(crate) arguments: Vec<OsString>,
    /// The host compiler, and the prefix that passes a flag to it: `-Xcompiler=` under nvcc, or
    /// else nothing.
    pub(crate) host: (&'a Path, &'a str),
    pub(crate) tools: &'a Path,
    pub(crate) has_probes: bool,
}

fn mentions(output: &Output, text: &str) -> bool {
    String::from_utf8_lossy(&output.stderr).contains(text)
}

impl Compiler<'_> {
    pub(crate) fn for_host(&self, flag: &str) -> OsString {
        format!("{}{flag}", self.host.1).into()
    }

    pub(crate) fn is_c(&self) -> bool {
        self.arguments.iter().any(|word| word.as_encoded_bytes().ends_with(b".c"))
            && !self.program.to_string_lossy().ends_with("++")
    }

    fn is_fortran(&self) -> bool {
        self.program.file_name().is_some_and(|name| name.to_string_lossy().contains("gfortran"))
    }

    /// Whether it compiles only files in C or C++, of which one may get a probe.
    fn has_plain_probes(&self) -> bool {
        let has_ending = |word: &&OsString, endings: &[&str]| {
            Path::new(word).extension().is_some_and(|it| endings.iter().any(|own| it == *own))
        };
        let mut plain =
            self.arguments.iter().filter(|word| has_ending(word, &["c", "cc", "cpp", "cxx"]));
        !self.arguments.iter().any(|word| has_ending(&word, &["cu"]) || word == "cu")
            && plain.any(|file| fs::read(file).is_ok_and(|text| probes::may_apply(&text)))
    }

    fn attempt<'a>(&self, mends: impl IntoIterator<Item = &'a Mend>) -> io::Result<Output> {
        // `-w` is dropped, because some mends are chosen by the warnings that it would hide.
        let given = self.arguments.iter().filter(|word| *word != "-w");
        let mut command = Command::new(self.program);
        let (first, last): (Vec<&Mend>, Vec<&Mend>) =
            mends.into_iter().partition(|mend| mend.leads);
        command
            .args(ALWAYS.split(' ').filter(|_| !self.is_fortran()).map(|flag| self.for_host(flag)));
        command.args(first.iter().flat_map(|mend| &mend.flags)).args(given);
        command.args(last.iter().flat_map(|mend| &mend.flags));
        if !self.has_probes {
            command.env_remove(probes::VARIABLE);
        } else if self.has_plain_probes() {
            command.args(IN_STEPS.map(|flag| self.for_host(flag)));
        }
        cuport_toolkit::prepend(&mut command, "PATH", self.tools.join("steps").as_os_str());
        // The mends are chosen by matching the compiler's messages, so those have to be in English.
        command.env("LC_ALL", "C").stdin(Stdio::inherit()).output()
    }

    /// Compiles again and again, adding mends, until no new mend applies. Returns the output that
    /// the user should see, and the mends that produced it.
    fn persist(&self) -> io::Result<(Output, Vec<Mend>)> {
        let mut mends = Vec::<Mend>::new();
        loop {
            let output = self.attempt(&mends)?;
            let unknown = |output: &Output| -> io::Result<Vec<Mend>> {
                let called_for = self.mends_for(&output.stderr, !output.status.success())?;
                Ok(called_for.into_iter().filter(|mend| !mends.contains(mend)).collect())
            };
            let mut further = unknown(&output)?;
            let may_be_dialect = !output.status.success()
                && !self.is_fortran()
                && mentions(&output, "error")
                && !["No such file", "ld returned", "null character"]
                    .iter()
                    .any(|text| mentions(&output, text));
            for lenient in self.leniencies().into_iter().filter(|_| may_be_dialect) {
                if !further.is_empty() {
                    break;
                }
                let retried = self.attempt(mends.iter().chain([&lenient]))?;
                // A lenient attempt that gets further may run into another error, for which there
                // is a mend.
                further = unknown(&retried)?;
                if retried.status.success() && further.is_empty() {
                    mends.push(lenient);
                    return Ok((retried, mends));
                }
            }
            if further.is_empty() {
                return Ok((output, mends));
            }
            mends.extend(further);
        }
    }

    /// Returns the exit status.
    pub(crate) fn run(self) -> io::Result<i32> {
        let (mut output, mut mends) = self.persist()?;
        if self.has_probes && !output.status.success() && !mentions(&output, "ld returned") {
            return Self { has_probes: false, ..self }.run();
        }
        if output.status.success() && !self.is_fortran() && mentions(&output, "-Wreturn-type") {
            mends.push(self.for_missing_return());
            output = self.attempt(&mends)?;
        }
        let has_built = output.status.success();
        let remarks = mends.iter().filter(|mend| has_built && !mend.remark.is_empty());
        remarks.for_each(|mend| say_once(&mend.remark));
        io::stdout().write_all(&output.stdout)?;
        let is_quiet = has_built && self.arguments.iter().any(|word| word == "-w");
        let said = messages::with_top(&output.stderr, self.tools);
        io::stderr().write_all(&messages::for_user(&said, has_built, is_quiet))?;
        Ok(output.status.code().unwrap_or(1))
    }
}
