//! Refuses device code that needs more shared or constant memory than a GPU has. A build that stops
//! at PTX leaves this check to the driver, so the emulator would otherwise run such code.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use cuport_syntax::ptx::{Module, Space, Statement};

const LIMITS: [(Space, u64); 2] = [(Space::Shared, 48 << 10), (Space::Const, 64 << 10)];
/// The padding between variables is taken to need no more than this.
const MARGIN: u64 = 4 << 10;

/// Whether the PTX in `file` fits a GPU. If it does not, ptxas's reasons have been printed.
pub(crate) fn fits(file: &Path) -> io::Result<bool> {
    let bytes = std::fs::read(file)?;
    let text = String::from_utf8_lossy(&bytes);
    let Ok(module) = Module::parse(&text) else { return Ok(true) };
    let statements = module.definitions().flat_map(|(_, body)| body.statements()).flatten();
    let inner = Vec::from_iter(statements.filter(|it| it.variable().is_some()));
    let total = |space: Space| {
        let all = module.variables().chain(inner.iter().filter_map(Statement::variable));
        all.filter(|it| it.space == space).map(|it| it.size).fold(MARGIN, u64::saturating_add)
    };
    // ptxas is slow, so it is asked only where all of a file's variables together come near a limit.
    let is_near = LIMITS.iter().any(|&(space, limit)| total(space) > limit);
    let Some(target) = module.target.first().filter(|_| is_near) else { return Ok(true) };
    // `ptxas` is found by name, since nvcc has put its own folder on `PATH`.
    let said = Command::new("ptxas")
        .args(["-O0", "-o", "/dev/null", "-arch", target])
        .arg(file)
        .output()?
        .stderr;
    let said = String::from_utf8_lossy(&said);
    let refusals: String =
        said.split_inclusive('\n').filter(|line| line.contains("too much")).collect();
    if !refusals.is_empty() {
        let mend = "cuport: no GPU loads this: a kernel may have 48 KiB of static shared memory, and a file 64 KiB of constant memory; make the arrays smaller, or move them to global memory\n";
        io::stderr().write_all((refusals.clone() + mend).as_bytes())?;
    }
    Ok(refusals.is_empty())
}
