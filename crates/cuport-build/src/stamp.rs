//! Tells whether nvcc's inputs have changed. Cargo runs the whole build script again after an edit to
//! a Rust kernel, which should not cost a build of the legacy program.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use cuport_toolkit::store;
use walkdir::WalkDir;

use crate::Error;

/// Returns what `build` returned last, unless `settings`, the build script, or a file in or at one of
/// `inputs` has changed since.
pub(crate) fn cached(
    file: &Path,
    settings: impl Hash,
    inputs: &[PathBuf],
    build: impl FnOnce() -> Result<String, Error>,
) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    settings.hash(&mut hasher);
    for input in inputs.iter().chain(&env::current_exe().ok()) {
        for entry in
            WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter().flatten()
        {
            let facts = entry.metadata().ok().map(|about| (about.len(), about.modified().ok()));
            (entry.path(), facts).hash(&mut hasher);
        }
    }
    let stamp = format!("{:016x}\n", hasher.finish());
    if let Some(result) = fs::read_to_string(file).unwrap_or_default().strip_prefix(&stamp) {
        return Ok(result.to_owned());
    }
    // A build that fails half way has overwritten what the old stamp stood for.
    let _ = fs::remove_file(file);
    let result = build()?;
    store::write(file, (stamp + &result).as_bytes())?;
    Ok(result)
}
