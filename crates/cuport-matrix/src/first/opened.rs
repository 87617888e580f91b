//! Which files a program reads.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use crate::error::Error;
use crate::plan::Job;
use crate::process::End;

/// Runs `job` and watches its folder with inotify. Returns the inputs that it has read, by their paths
/// from `sample`, or `None` if the program was stopped or the queue has overflowed.
pub(super) fn inputs(job: &Job, sample: &Path) -> Result<Option<BTreeSet<PathBuf>>, Error> {
    let folder = tempfile::tempdir().map_err(Error::at(&env::temp_dir()))?;
    let failed = |cause: rustix::io::Errno| Error::at(folder.path())(io::Error::from(cause));
    job.stage.fill(folder.path())?;
    let sources: HashMap<PathBuf, PathBuf> =
        job.stage.entries()?.into_iter().map(|[path, inside]| (inside, path)).collect();
    let watcher = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).map_err(failed)?;
    let mut watched = HashMap::new();
    for inside in sources
        .keys()
        .map(PathBuf::as_path)
        .chain([Path::new("")])
        .filter(|inside| folder.path().join(inside).is_dir())
    {
        let events = WatchFlags::ACCESS | WatchFlags::CLOSE_NOWRITE | WatchFlags::CLOSE_WRITE;
        watched.insert(
            inotify::add_watch(&watcher, folder.path().join(inside), events).map_err(failed)?,
            inside,
        );
    }
    // The job is run without outputs, or the matrix's own reads of them would count as the
    // program's.
    let mut job = job.clone();
    job.stage.outputs.clear();
    job.comparison.iter_mut().for_each(|comparison| comparison.transfers = false);
    let output = job.execute_in(folder.path())?.output;

    let mut is_whole = matches!(output.end, End::Status(..125))
        && output.unsupported.is_empty()
        && output.findings.iter().all(|finding| finding.kind.is_warning());
    let (mut room, mut read, mut written) =
        ([MaybeUninit::uninit(); 4096], BTreeSet::new(), BTreeSet::new());
    let mut events = inotify::Reader::new(&watcher, &mut room);
    while let Ok(event) = events.next() {
        is_whole &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
        let Some((inside, name)) = watched.get(&event.wd()).zip(event.file_name()) else {
            continue;
        };
        let path = inside.join(OsStr::from_bytes(name.to_bytes()));
        if event.events().contains(ReadFlags::CLOSE_WRITE) {
            written.insert(path);
        } else if !event.events().contains(ReadFlags::ISDIR) && !written.contains(&path) {
            read.extend(
                sources
                    .get(&path)
                    .and_then(|source| source.strip_prefix(sample).ok())
                    .map(Path::to_owned),
            );
        }
    }
    Ok(is_whole.then_some(read))
}
