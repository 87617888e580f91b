//! Files that a build makes on demand, and keeps among the tools.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use cuport_toolkit::store;

/// Stores a generated file below `tools` for good, since make looks for it again in later builds.
/// Returns the folder that `name` is relative to.
pub(crate) fn generated(tools: &Path, name: &Path, contents: &[u8]) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (name, contents).hash(&mut hasher);
    let entry = format!("{:016x}", hasher.finish());
    store::folder(&tools.join("generated"), &entry, |folder| {
        store::write(&folder.join(name), contents)
    })
    .map_err(io::Error::other)
}
