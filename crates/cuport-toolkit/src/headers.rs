//! The compatibility headers of `legacy-cu/include`, carried inside the program.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};

use crate::{Error, store};

static HEADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/include");

/// Unpacks the headers below `parent` and returns the folder to pass to `-I`.
///
/// The folder is named after its contents, so different releases can share one cache.
pub fn unpack(parent: &Path) -> Result<PathBuf, Error> {
    let mut hasher = DefaultHasher::new();
    hash(&HEADERS, &mut hasher);
    let name = format!("cuport-include-{:016x}", hasher.finish());
    store::folder(parent, &name, |scratch| {
        HEADERS.extract(scratch).map_err(Error::writing(scratch))
    })
}

fn hash(folder: &Dir<'_>, hasher: &mut DefaultHasher) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => hash(inner, hasher),
            DirEntry::File(file) => (file.path(), file.contents()).hash(hasher),
        }
    }
}
