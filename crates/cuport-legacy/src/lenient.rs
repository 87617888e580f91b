//! Stands in for a host compiler that a Makefile, a script or CMake calls directly.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::compiler::Compiler;
use crate::{inputs, libraries};

/// With these, a compiler stops before the linker.
const NO_LINK: [&str; 6] = ["-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"];
const INPUTS: [&str; 7] = ["c", "cc", "cpp", "cxx", "o", "obj", "cu_o"];
/// Names that mark the test programs with which autoconf and CMake find out what the system has.
/// Those programs go to the real compiler unchanged.
const PROBES: [&str; 3] = ["conftest", "CMakeTmp", "CMakeScratch"];

/// Returns the exit status.
pub(crate) fn run(tools: &Path, name: &OsStr, given: &[OsString]) -> io::Result<i32> {
    let program = cuport_toolkit::program(name)
        .ok_or_else(|| io::Error::other(format!("there is no {}; install it", name.display())))?;
    let words = || given.iter().map(|word| word.to_string_lossy());
    let is_input = |word: &str| {
        let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
        ending.ends_with("_o") || INPUTS.iter().any(|known| known.eq_ignore_ascii_case(ending))
    };
    let folder = std::env::current_dir()?;
    let is_probe = (words().chain([folder.to_string_lossy()]))
        .any(|word| PROBES.iter().any(|probe| word.contains(probe)));
    if is_probe || !words().any(|word| is_input(&word)) {
        return Err(Command::new(program).args(given).exec());
    }
    let mut arguments = inputs::arranged(given, &libraries::header_folders(tools)?, tools)?;
    if !words().any(|word| NO_LINK.contains(&&*word)) {
        arguments = libraries::with_shared_runtime(arguments, tools);
        arguments.extend(["-Wl,--wrap=system".into(), "-L".into(), tools.join("lib").into()]);
        arguments.push(libraries::SYSTEM_CALL.into());
        // The linker ignores `LD_RUN_PATH` if the arguments have an `-rpath`, as CMake's do. The
        // variable's value is then passed as one more `-rpath`.
        let run_path =
            std::env::var_os("LD_RUN_PATH").filter(|_| words().any(|word| word.contains("-rpath")));
        arguments.extend(
            run_path.into_iter().flat_map(|path| ["-Wl,-rpath".into(), "-Xlinker".into(), path]),
        );
    }
    Compiler { program: &program, arguments, host: (&program, ""), tools }.run()
}
