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
    /// Writes `bytes` into the cache as a library, unless it is there already. Each of `aliases`
    /// becomes a symbolic link to it.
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

    /// Makes `command` load this library ahead of all that it preloads so far.
    pub(crate) fn preload(&self, command: &mut Command) {
        // `LD_PRELOAD` wins over a program's own run path, but cannot hold a path with a space. In that
        // case it gets only the file's name, which the loader finds through `LD_LIBRARY_PATH`.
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
