//! Files and folders that are either complete or absent, whatever interrupts their writer.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::{env, io};

use crate::Error;

/// The value of an environment variable that names a path, unless it is unset or empty.
pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(name)?).ok()
}

/// The user's cache: `CUPORT_CACHE`, else `cuport` in `XDG_CACHE_HOME` or `~/.cache`.
pub fn cache() -> Result<PathBuf, Error> {
    path_variable("CUPORT_CACHE")
        .or_else(|| Some(path_variable("XDG_CACHE_HOME")?.join("cuport")))
        .or_else(|| Some(env::home_dir()?.join(".cache/cuport")))
        .ok_or(Error::NoCache)
}

/// Replaces `path` through a temporary file and a rename, creating its folder if need be.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let replace = || -> io::Result<()> {
        let path = path::absolute(path)?;
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(contents)?;
        file.persist(&path)?;
        Ok(())
    };
    replace().map_err(Error::writing(path))
}

/// Tries whether [`write`] could replace `path`, whose folder has to exist. It leaves nothing behind.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    let attempt = || -> io::Result<()> {
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let whole = path::absolute(path)?;
        let (folder, name) =
            whole.parent().zip(whole.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        fs::write(tempfile::tempdir_in(folder)?.path().join(name), "")
    };
    // Only the error's kind is kept, since the full error names the scratch folder and not `path`.
    attempt().map_err(|cause| Error::writing(path)(cause.kind().into()))
}

/// Returns `parent/name`, first having `fill` build it if it does not exist.
///
/// Concurrent callers wait for one builder. `fill` works in a scratch folder that is renamed into
/// place, so an interrupted build leaves nothing that a later caller would take for finished.
pub fn folder<E: From<Error>>(
    parent: &Path,
    name: &str,
    fill: impl FnOnce(&Path) -> Result<(), E>,
) -> Result<PathBuf, E> {
    let target = parent.join(name);
    if target.is_dir() {
        return Ok(target);
    }
    let work = parent.join(".work").join(name);
    let failed = Error::writing(&work);
    fs::create_dir_all(&work).map_err(&failed)?;
    let lock = File::create(work.join("lock")).map_err(&failed)?;
    lock.lock().map_err(&failed)?;
    if !target.is_dir() {
        // The child of a killed builder may still be writing to its scratch folder, so leftovers
        // are removed as far as possible and never reused.
        for leftover in fs::read_dir(&work).map_err(&failed)?.flatten() {
            let _ = fs::remove_dir_all(leftover.path());
        }
        let scratch = tempfile::tempdir_in(&work).map_err(&failed)?;
        fill(scratch.path())?;
        fs::rename(scratch.path(), &target).map_err(Error::writing(&target))?;
    }
    Ok(target)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn concurrent_callers_share_one_build() {
        let parent = tempfile::tempdir().unwrap();
        let builds = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let built = folder(parent.path(), "a b", |scratch| {
                        builds.fetch_add(1, Ordering::SeqCst);
                        std::thread::sleep(std::time::Duration::from_millis(30));
                        write(&scratch.join("file"), b"whole")
                    });
                    assert_eq!(fs::read(built.unwrap().join("file")).unwrap(), b"whole");
                });
            }
        });
        assert_eq!(builds.into_inner(), 1);
    }

    #[test]
    fn an_interrupted_build_is_neither_used_nor_kept() {
        let parent = tempfile::tempdir().unwrap();
        let leftover = parent.path().join(".work/tool/killed/half");
        write(&leftover, b"").unwrap();
        let failed = folder(parent.path(), "tool", |scratch| {
            write(&scratch.join("half"), b"")?;
            Err(Error::NoPip)
        });
        assert!(failed.is_err() && !parent.path().join("tool").exists() && !leftover.exists());

        let built = folder(parent.path(), "tool", |scratch| write(&scratch.join("whole"), b""));
        assert_eq!(fs::read_dir(built.unwrap()).unwrap().count(), 1);
    }
}
