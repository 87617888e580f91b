//! Tells by their contents whether a build's sources have changed.
//!
//! Cargo goes by modification times, so it misses a file that is replaced by an older one, as from
//! an archive. A build script therefore leaves a list of its sources with their hash, and the
//! matrix checks that hash against the files.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};

use walkdir::WalkDir;

use crate::{Error, store};

const LIST: &str = "sources";
/// A file larger than this is taken to be data, and only its name and size are hashed.
const MOST_SOURCE_BYTES: u64 = 16 << 20;

/// A hash of the names and the contents of the files in or at `paths`.
pub fn hash(paths: &[PathBuf]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for root in paths {
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        // Skip cargo's target folder, which may lie among the sources. `CACHEDIR.TAG` marks it.
        let entries =
            entries.filter_entry(|entry| !entry.path().join("CACHEDIR.TAG").exists()).flatten();
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let size = file.metadata().map_or(0, |about| about.len());
            let contents = (size <= MOST_SOURCE_BYTES).then(|| fs::read(file.path()).ok());
            (file.path().strip_prefix(root).ok(), size, contents).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// Records in a build script's folder `out` that it has built from `paths`, and their [`hash`].
pub fn keep(out: &Path, paths: &[PathBuf], hash: u64) -> Result<(), Error> {
    let line =
        |path: &PathBuf| format!("{}\n", path::absolute(path).unwrap_or(path.clone()).display());
    store::write(
        &out.join(LIST),
        format!("{hash}\n{}", String::from_iter(paths.iter().map(line))).as_bytes(),
    )
}

/// Whether the files that [`keep`] recorded in `out` have changed since.
pub fn have_changed(out: &Path) -> bool {
    let list = fs::read_to_string(out.join(LIST)).unwrap_or_default();
    let mut lines = list.lines();
    lines
        .next()
        .is_some_and(|kept| kept != hash(&Vec::from_iter(lines.map(PathBuf::from))).to_string())
}
