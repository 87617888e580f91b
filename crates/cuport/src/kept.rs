//! A program in the cache, which is kept until one of the files that went into it changes.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cuport_toolkit::{Error, store};

/// A program that has not been run for this long is removed.
const LIFETIME: Duration = Duration::from_secs(30 * 86_400);

/// A file's ctime (seconds and nanoseconds) and its inode number, or `None` if the file is missing.
/// An edit or a rename changes the ctime.
type Stamp = Option<([i64; 2], u64)>;

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().map(|file| ([file.ctime(), file.ctime_nsec()], file.ino()))
}

/// The cache folder of one program, which is locked for as long as this value lives.
pub(crate) struct CachedBuild {
    folder: PathBuf,
    _lock: File,
}

impl CachedBuild {
    /// Locks the folder that belongs to `recipe`. The recipe holds everything that decides what is
    /// built, apart from the contents of files.
    pub(crate) fn open(recipe: impl Hash) -> Result<Self, Error> {
        let mut hasher = DefaultHasher::new();
        recipe.hash(&mut hasher);
        let folder = store::cache()?.join(format!("programs/{:016x}", hasher.finish()));
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock = lock
            .and_then(|lock| lock.lock().and(lock.set_modified(SystemTime::now())).map(|()| lock));
        Ok(Self { _lock: lock.map_err(Error::writing(&folder))?, folder })
    }

    pub(crate) fn program(&self) -> PathBuf {
        self.folder.join("program")
    }

    /// The build's warnings that can explain a wrong result. They are printed again on every run.
    pub(crate) fn warnings(&self) -> Vec<u8> {
        fs::read(self.folder.join("warnings")).unwrap_or_default()
    }

    /// The files that the program was built from, or `None` if it has to be built again.
    pub(crate) fn fresh_inputs(&self) -> Option<Vec<PathBuf>> {
        let inputs =
            fs::read(self.folder.join("inputs")).ok().filter(|_| self.program().exists())?;
        let inputs: Vec<(PathBuf, Stamp)> = serde_json::from_slice(&inputs).ok()?;
        inputs.into_iter().map(|(path, then)| (stamp(&path) == then).then_some(path)).collect()
    }

    /// Marks this program as out of date, removes the programs that have not been run within
    /// `LIFETIME`, and returns an empty folder to build in.
    pub(crate) fn scratch(&self) -> Result<PathBuf, Error> {
        for other in self
            .folder
            .parent()
            .and_then(|all| fs::read_dir(all).ok())
            .into_iter()
            .flatten()
            .flatten()
        {
            let used = fs::metadata(other.path().join("lock")).and_then(|lock| lock.modified());
            if used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > LIFETIME)) {
                let _ = fs::remove_dir_all(other.path());
            }
        }
        let _ = fs::remove_file(self.folder.join("inputs"));
        let _ = fs::remove_dir_all(self.folder.join("work"));
        // The compiler of a killed run may still be writing, so each process builds in its own
        // folder.
        let scratch = self.folder.join(format!("work/{}", std::process::id()));
        store::write(&self.folder.join("work/started"), b"")?;
        fs::create_dir(&scratch).map_err(Error::writing(&scratch))?;
        Ok(scratch)
    }

    pub(crate) fn store(
        &self,
        program: &Path,
        inputs: &[PathBuf],
        warnings: &str,
    ) -> anyhow::Result<()> {
        store::write(&self.folder.join("warnings"), warnings.as_bytes())?;
        fs::rename(program, self.program()).map_err(Error::writing(&self.program()))?;
        let started = stamp(&self.folder.join("work/started")).map(|(time, _)| time);
        let _ = fs::remove_dir_all(self.folder.join("work"));
        let inputs: Vec<(&PathBuf, Stamp)> =
            inputs.iter().map(|path| (path, stamp(path))).collect();
        // If an input was saved during the build, the compiler may have read its old contents. The
        // list of inputs is then not written, so the next run builds again.
        if inputs.iter().all(|(_, stamp)| stamp.map(|(time, _)| time) <= started) {
            store::write(&self.folder.join("inputs"), &serde_json::to_vec(&inputs)?)?;
        }
        Ok(())
    }
}
