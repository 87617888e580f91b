//! Keeps a report from overwriting a file that the same run needs.

use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|about| (about.dev(), about.ino()))
}

/// Refuses a path in `reports` that is a folder, that occurs twice, or that names an existing file
/// which is one of `inputs` or lies inside one.
pub fn check_reports(reports: &[&PathBuf], inputs: &[PathBuf]) -> Result<(), String> {
    let inputs: Vec<(u64, u64)> = inputs.iter().filter_map(|input| identity(input)).collect();
    let whole =
        |path: &Path| path.canonicalize().or_else(|_| path::absolute(path)).unwrap_or_default();
    for (index, report) in reports.iter().enumerate() {
        let problem = if report.is_dir() {
            "is a folder; name a file to write"
        } else if reports[..index].iter().any(|other| whole(other) == whole(report)) {
            "is named for two reports; give each a file of its own"
        } else if report.is_file()
            && whole(report).ancestors().filter_map(identity).any(|found| inputs.contains(&found))
        {
            "is an input of this run, and is not overwritten; name another file to write"
        } else {
            continue;
        };
        return Err(format!("{} {problem}", report.display()));
    }
    Ok(())
}
