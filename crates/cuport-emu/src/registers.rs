//! Asks ptxas for a kernel's registers, which limit the size of its blocks.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, thread};

use cuport_finding::journal::PTXAS_VARIABLE;

use crate::fatbin::REGISTER_FLAG;

/// The registers that a block may have.
pub(crate) const IN_BLOCK: u64 = 65_536;
/// The architectures that are asked about. A launch is refused only if it fits none of them.
const TARGETS: [&str; 2] = ["sm_90", "sm_75"];

/// The largest block of threads with this many registers. A thread gets them in eights, and a block's warps come in fours.
pub(crate) fn largest_block(registers: u64) -> u64 {
    IN_BLOCK / registers.max(1).next_multiple_of(8) / 128 * 128
}

fn counted(ptx: &str, kernel: &str, target: &str) -> Option<u64> {
    let limit = ptx.rsplit_once("\n// ").map(|it| it.1).filter(|it| it.starts_with(REGISTER_FLAG));
    let mut ptxas = Command::new(env::var_os(PTXAS_VARIABLE)?);
    ptxas.args(["-v", "-o", "/dev/null", "-arch", target, "-e", kernel]).args(limit).arg("-");
    ptxas
        .env_remove("LD_PRELOAD")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = ptxas.spawn().ok()?;
    let mut input = child.stdin.take()?;
    let output = thread::scope(|scope| {
        scope.spawn(move || input.write_all(ptx.as_bytes()));
        child.wait_with_output()
    });
    let said = String::from_utf8(output.ok()?.stderr).ok()?;
    said.split_once("Used ")?.1.split_once(" registers")?.0.parse().ok()
}

/// The fewest registers that `kernel` has on any GPU, if ptxas can tell.
pub(crate) fn count(ptx: &str, kernel: &str) -> Option<u64> {
    TARGETS.iter().filter_map(|target| counted(ptx, kernel, target)).min()
}
