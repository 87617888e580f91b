//! A shared library that this crate carries, unpacked in the cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use cuport_toolkit::{Error, prepend, store};

pub(crate) struct Library {
    folder: PathBuf,
    name: String,
}

impl Library {
    /// Unpacks it, unless that has been done. It also answers to its `aliases`.
    pub(crate) fn unpack(role: &str, bytes: &[u8], aliases: &[&str]) -> Result<Self, Error> {
        let (mut hasher, name) = (DefaultHasher::new(), format!("libcuport-{role}.so"));
        bytes.hash(&mut hasher);
        let entry = format!("{role}-{:016x}", hasher.finish());
        let folder = store::folder(&store::cache()?, &entry, |folder| {
            store::write(&folder.join(&name), bytes)?;
            aliases
                .iter()
                .try_for_each(|alias| symlink(&name, folder.join(alias)))
                .map_err(Error::writing(folder))
        })?;
        Ok(Self { folder, name })
    }

    /// Puts it in front of all that `command` loads so far.
    pub(crate) fn preload(&self, command: &mut Command) {
        // Preloading wins over a program's own run path. It cannot take a path with a space.
        let path = self.folder.join(&self.name);
        let has_space = path.as_os_str().as_encoded_bytes().contains(&b' ');
        prepend(
            command,
            "LD_PRELOAD",
            if has_space { self.name.as_ref() } else { path.as_os_str() },
        );
        prepend(command, "LD_LIBRARY_PATH", self.folder.as_os_str());
    }
}
