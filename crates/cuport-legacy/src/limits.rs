//! Refuses device code that no GPU would load. A build that ends in PTX leaves that to the driver,
//! and the emulator would run it.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

/// An array in shared or constant memory: its space, the bits in an element, and their number.
static ARRAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\.(shared|const) \.align \d+ \.[a-z](\d+) [\w$]+\[(\d+)\]")
        .expect("a valid pattern")
});
const LIMITS: [(&str, u64); 2] = [("shared", 48 << 10), ("const", 64 << 10)];
/// Scalars and padding, which are not counted, are taken to need no more than this.
const MARGIN: u64 = 4 << 10;

/// Whether the PTX in `file` fits a GPU. If not, ptxas has said why.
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
    // nvcc has put its own folder on the path.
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
