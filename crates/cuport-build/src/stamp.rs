//! Tells whether nvcc's inputs have changed. Cargo runs the whole build script again after an edit to
//! a Rust kernel, which should not cost a build of the legacy program.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

use cuport_toolkit::store;

use crate::Error;

/// Returns what `build` returned last, unless `settings`, the build script or `nvcc` has changed since.
pub(crate) fn cached(
    file: &Path,
    settings: impl Hash,
    nvcc: &Path,
    build: impl FnOnce() -> Result<String, Error>,
) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    settings.hash(&mut hasher);
    for program in env::current_exe().iter().map(AsRef::as_ref).chain([nvcc]) {
        (program, fs::metadata(program).ok().map(|about| (about.len(), about.modified().ok())))
            .hash(&mut hasher);
    }
    let stamp = format!("{:016x}\n", hasher.finish());
    if let Some(result) = fs::read_to_string(file).unwrap_or_default().strip_prefix(&stamp) {
        return Ok(result.to_owned());
    }
    // Remove the old stamp first: a build that fails half way has overwritten the files that the
    // stamp vouches for.
    let _ = fs::remove_file(file);
    let result = build()?;
    store::write(file, (stamp + &result).as_bytes())?;
    Ok(result)
}
