//! Refuses device code that needs more shared or constant memory than a GPU has. A build that stops
//! at PTX leaves this check to the driver, so the emulator would otherwise run such code.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

/// Matches an array in shared or constant memory, and captures its state space, the bits in an
/// element, and the number of elements.
static ARRAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\.(shared|const) \.align \d+ \.[a-z](\d+) [\w$]+\[(\d+)\]")
        .expect("a valid pattern")
});
const LIMITS: [(&str, u64); 2] = [("shared", 48 << 10), ("const", 64 << 10)];
/// Scalars and padding, which are not counted, are taken to need no more than this.
const MARGIN: u64 = 4 << 10;

/// Whether the PTX in `file` fits a GPU. If it does not, ptxas's reasons have been printed.
pub(crate) fn fits(file: &Path) -> io::Result<bool> {
    let bytes = std::fs::read(file)?;
    let text = String::from_utf8_lossy(&bytes);
    let total = |wanted: &str| {
        let arrays = ARRAY
            .captures_iter(&text)
            .map(|found| found.extract().1)
            .filter(|[space, _, _]| *space == wanted);
        let number = |digits: &str| digits.parse().unwrap_or(u64::MAX);
        arrays
            .map(|[_, bits, count]| number(count).saturating_mul(number(bits) / 8))
            .fold(MARGIN, u64::saturating_add)
    };
    // ptxas is slow, so it is asked only where all of a file's arrays together come near a limit.
    let target = text.split_once(".target ").and_then(|(_, rest)| rest.split([',', '\n']).next());
    let Some(target) = target.filter(|_| LIMITS.iter().any(|&(space, limit)| total(space) > limit))
    else {
        return Ok(true);
    };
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
