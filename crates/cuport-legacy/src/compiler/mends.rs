//! What to try when a compiler or a linker refuses an old program.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use cuport_toolkit::{Install, Library};

use super::{Compiler, IN_STEPS};
use crate::generated::generated;
use crate::messages::{self, OWN_PREFIX};
use crate::{includes, libraries, pattern, sparse};

/// Prefixes of names, each with the header that declares them. The SDK's headers included these
/// headers. cuport's do not, because they need a library that may not be installed.
const BROUGHT_ALONG: [(&str, &str); 2] =
    [("cufft|CUFFT_", "cufft.h"), ("CheckRender|CFrameBufferObject", "rendercheck_gl.h")];

/// A workaround for one kind of failure: extra flags for the compiler, and the remark that the user
/// sees if the build then succeeds. An empty remark is not shown.
#[derive(PartialEq)]
pub(crate) struct Mend {
    pub(crate) flags: Vec<OsString>,
    pub(crate) remark: String,
    /// Whether the flags go before the build's own.
    pub(crate) leads: bool,
}

fn mend(flags: impl IntoIterator<Item = impl Into<OsString>>, remark: &str) -> Mend {
    Mend { flags: flags.into_iter().map(Into::into).collect(), remark: remark.into(), leads: false }
}

/// The first group of each match in `messages`.
fn captured(expression: &str, messages: &[u8]) -> BTreeSet<String> {
    let found = pattern(expression);
    found.captures_iter(messages).map(|found| String::from_utf8_lossy(&found[1]).into()).collect()
}

/// Whether missing libraries may be downloaded. Under a build script, that needs
/// `CUPORT_AUTO_INSTALL=1`.
pub(crate) fn permission() -> Install<'static> {
    let is_allowed = env::var_os("CUPORT_AUTO_INSTALL").is_some_and(|value| value == "1");
    if is_allowed || env::var_os("OUT_DIR").is_none() { Install::ALOUD } else { Install::Never }
}

impl Compiler<'_> {
    fn including(&self, header: &str, remark: &str) -> Mend {
        mend(["-include".into(), self.tools.join("include/cuport").join(header)], remark)
    }

    /// The general mends, mildest first, for a file whose errors call for no particular mend.
    pub(crate) fn leniencies(&self) -> [Mend; 3] {
        // C++17 has taken `register` and exception lists away, and added names such as `byte`.
        let has_standard =
            self.arguments.iter().any(|word| word.to_string_lossy().contains("-std"));
        let dialect = match has_standard {
            _ if self.is_c() => vec![self.for_host("-std=gnu89")],
            true => vec![self.for_host("-fpermissive")],
            false => vec!["-std=c++14".into(), self.for_host("-fpermissive")],
        };
        let headers = self.including(
            "implied.h",
            "a file gets the system headers that others once brought along",
        );
        let both = mend(
            dialect.iter().chain(&headers.flags),
            "a file is built as lenient C++14, or C89, with the headers that it lacks",
        );
        let dialect =
            mend(dialect, "a file that is no longer valid is built as lenient C++14, or C89");
        [dialect, headers, both]
    }

    /// The mend for a function that lacks its `return`. Today's optimisers treat the end of such a
    /// function as unreachable, so the program would crash.
    pub(crate) fn for_missing_return(&self) -> Mend {
        // Even at `-O0`, GCC 13 and clang put a trap at the function's end. Each has its own flag
        // to prevent that and rejects the other's, so both flags are tried.
        let untrapped = ["-fno-unreachable-traps", "-fno-strict-return"].into_iter().find(|flag| {
            let probe = Command::new(self.host.0)
                .args([flag, "-fsyntax-only", "-xc++", "/dev/null"])
                .output();
            probe.is_ok_and(|output| output.status.success())
        });
        mend(
            untrapped.map(|flag| self.for_host(flag)).into_iter().chain(["-O0".into()]),
            "a function lacks its `return`, so its file's host code is not optimised",
        )
    }

    /// The mends that the compiler's `messages` call for.
    pub(crate) fn mends_for(&self, messages: &[u8], has_failed: bool) -> io::Result<Vec<Mend>> {
        let says = |expression: &str| pattern(expression).is_match(messages);
        if messages.is_empty() || says("null character") {
            return Ok(Vec::new());
        } else if let Some((includer, header)) = messages::missing_header(messages) {
            return Ok(Vec::from_iter(self.for_missing_header(&includer, &header)?));
        }
        // This mend is considered even if the build has succeeded, because in C a call of an
        // undeclared function is only a warning.
        let mut mends = Vec::from_iter(self.for_microsoft_names(messages)?);
        if !has_failed {
            return Ok(mends);
        }
        mends.extend(self.for_own_functions(messages)?);
        for (names, header) in BROUGHT_ALONG {
            if says(&format!(r#"error: (identifier )?["']({names})"#)) {
                mends.push(mend(["-include", header], ""));
            }
        }
        mends.extend(self.for_thrust_s_names(messages));
        if says("version of CUB in your include path|CUB_NS_QUALIFIER") {
            let remark = "the toolkit's CUB is used, since the project's own does not build beside today's Thrust";
            mends.push(Mend {
                leads: true,
                ..mend(["-I".into(), self.tools.join("only-cub")], remark)
            });
        }
        if says(
            r"(?-u)error.*\bcusparse([SDX]|SolveAnalysisInfo)|undefined reference to .cuportSparse",
        ) {
            mends.push(self.for_sparse()?);
        }
        if says("requires separate compilation mode") {
            mends.push(mend(
                ["-rdc=true"],
                "a file whose kernels launch others is built with `-rdc=true`",
            ));
        }
        if says("undefined (reference|symbol).*cuda_device_runtime") {
            mends.push(mend(["-lcudadevrt"], ""));
        }
        if says(r"main' must return 'int'") {
            mends.push(self.including("void_main.h", "`void main` ends with the status 0"));
        }
        if says(r"stray '\\32'|'else' without a previous 'if'") {
            mends.push(mend(IN_STEPS.map(|flag| self.for_host(flag)), ""));
        }
        if says("undefined reference|undefined symbol|DSO missing") {
            let flags =
                libraries::implied(self.host.0).into_iter().map(|flag| self.for_linker(&flag));
            mends.push(mend(
                flags,
                "a program is linked with libraries that its build does not name",
            ));
        }
        Ok(mends)
    }

    /// Adapts a linker flag to nvcc, which spells `-Wl,` as `-Xlinker`. An `-l` flag is left as it
    /// is, because nvcc puts `-Xlinker` flags before the objects, where a library would be of no
    /// use.
    fn for_linker(&self, flag: &str) -> OsString {
        match flag.strip_prefix("-Wl,") {
            Some(flag) if !self.host.1.is_empty() => format!("-Xlinker={flag}").into(),
            _ => flag.into(),
        }
    }

    fn for_sparse(&self) -> io::Result<Mend> {
        let remark =
            "the calls of cuSPARSE are cuport's own, since CUDA 11 has removed the old ones";
        Ok(Mend { leads: true, ..mend(sparse::prepare(self.tools)?, remark) })
    }

    fn for_missing_header(&self, includer: &str, header: &str) -> io::Result<Option<Mend>> {
        if sparse::HEADERS.contains(&header) {
            return self.for_sparse().map(Some);
        } else if let Some(library) = Library::of(header) {
            library.obtain(permission()).map_err(io::Error::other)?;
            let folder = library.include().map_err(io::Error::other)?;
            return Ok(Some(mend(["-I".into(), folder], "")));
        }
        let Some(meant) = includes::meant(header, includer.as_ref(), &self.arguments, self.tools)
        else {
            return Ok(None);
        };
        let folder = includes::redirect(header, &meant, self.tools)?;
        let remark = match meant.path.starts_with(self.tools) {
            true => format!("`{header}` is cuport's stand-in"),
            false => format!("`{header}` is taken to mean {}", meant.path.display()),
        };
        Ok(Some(mend(["-I".into(), folder], &remark)))
    }

    /// Includes the header of each name of Thrust's that is unknown, since its headers once included many others.
    fn for_thrust_s_names(&self, messages: &[u8]) -> Vec<Mend> {
        let names = [
            r#"(?-u)namespace "thrust" has no member "(\w+)""#,
            r"(?-u)'(\w+)' is not a member of 'thrust'",
        ];
        let thrust = self.tools.join("thrust");
        let header = |name: String| {
            let files = ["", "iterator"]
                .into_iter()
                .flat_map(|below| fs::read_dir(thrust.join(below)))
                .flatten();
            let declaration =
                pattern(&format!(r"(?m-u)^(?:[^ /*#\n].* )?{name}\(|^(?:class|struct) {name}\b"));
            let declares =
                |path: &PathBuf| fs::read(path).is_ok_and(|text| declaration.is_match(&text));
            let path = files.flatten().map(|entry| entry.path()).filter(declares).min()?;
            let header = Path::new("thrust").join(path.strip_prefix(&thrust).ok()?);
            Some(mend(
                ["-include".into(), header],
                "a file gets the headers of Thrust that others once brought along",
            ))
        };
        names.into_iter().flat_map(|it| captured(it, messages)).filter_map(header).collect()
    }

    fn for_microsoft_names(&self, messages: &[u8]) -> io::Result<Option<Mend>> {
        let unknown = captured(
            r#"(?-u)(?:error: (?:identifier |unknown type name )?|implicit declaration of function )["'](\w+)["']"#,
            messages,
        );
        let header = fs::read(self.tools.join("include/cuport/microsoft.h"))?;
        let known = captured(r"(?-u)#define (\w+)", &header);
        // For these keywords, the compiler's error names the token that follows. So they are looked
        // for anywhere after an error, which covers the quoted source line.
        let has_keyword =
            pattern(r"(?-u)error(?s:.)*\b__(int64|declspec|forceinline|cdecl|stdcall)\b");
        Ok((!unknown.is_disjoint(&known) || has_keyword.is_match(messages)).then(|| {
            self.including("microsoft.h", "a file gets the names of Microsoft's C library")
        }))
    }

    /// Renames the functions that a program defined before CUDA or libm had them.
    fn for_own_functions(&self, messages: &[u8]) -> io::Result<Vec<Mend>> {
        let complaints = "has already been defined|distinguished by return type|has \"C\" linkage|is incompatible with|of default argument|ambiguating new|conflicts with a previous|and later 'static'|static declaration of|conflicting types for";
        // The function's name is in the error message or, failing that, in the source line quoted
        // below it.
        let errors = captured(&format!(r"(?-u)error:(.*(?:{complaints}).*\n.*)"), messages);
        let names = errors.iter().filter_map(|error| {
            let bare =
                pattern(r"(?-u)__attribute__\s*\(\(.*?\)\)").replace_all(error.as_bytes(), b"");
            let found = pattern(r#"(?-u)\b([a-zA-Z_]\w*)(?:["']|\s*\()"#).captures(&bare)?;
            Some(String::from_utf8_lossy(&found[1]).into_owned())
        });
        let names = names.filter(|name| !name.starts_with(OWN_PREFIX) && name != "main");
        // The mend can also forward calls that do not match the program's function to the original
        // one. Atomics and shuffles always get this, since CUDA had other overloads of those names
        // even then. Any other function gets it only once a call of the renamed function has failed
        // to compile.
        let had_others =
            |name: &str| name.starts_with("atomic") || name.starts_with("cuportShuffle");
        let unmatched = captured(&format!(r"(?-u)error:.*{OWN_PREFIX}(\w+)"), messages);
        let all = names
            .map(|name| (had_others(&name), name))
            .chain(unmatched.into_iter().map(|name| (true, name)));
        let renaming = |(passes_on, name): (bool, String)| {
            let forward = if passes_on {
                format!("CUPORT_FORWARD({OWN_PREFIX}{name}, {name})")
            } else {
                String::new()
            };
            let text = format!(
                "#pragma GCC system_header\n#include <cuport/own.h>\n#undef {name}\n{forward}\n#define {name} {OWN_PREFIX}{name}\n"
            );
            let header = generated(self.tools, "own.h".as_ref(), text.as_bytes())?.join("own.h");
            let remark = "a function that CUDA or libm has since gained stays the program's own";
            Ok(mend(["-include".into(), header], remark))
        };
        BTreeSet::from_iter(all).into_iter().map(renaming).collect()
    }
}
