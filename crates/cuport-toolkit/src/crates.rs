//! Finds the sources of cuport's own crates, for the builds that compile or pack them.

use std::path::{Path, PathBuf};

use crate::Error;

/// The folder of the cuport crate `name`, which lies beside the cuport crate in `folder`.
///
/// In a checkout and in a project's `vendor/`, a crate's folder is named after the crate. Where
/// cargo has unpacked a package, the version follows the name.
pub fn sibling(folder: &Path, name: &str) -> Result<PathBuf, Error> {
    let versioned = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
    [&versioned, name]
        .map(|name| folder.with_file_name(name))
        .into_iter()
        .find(|sibling| sibling.join("Cargo.toml").is_file())
        .ok_or_else(|| Error::NoCrate { name: name.into(), beside: folder.into() })
}
