//! Under the matrix, records what a port downloads, and whether it launches a kernel.

use std::collections::HashMap;
use std::io::{self, Write};
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, process};

use cuport_data::{Event, FOLDER_VARIABLE, Log, OriginId, TRANSFERS_VARIABLE, Transfer};

use super::flat::{bytes_of, numbers_within};
use crate::host_memory::Bytes;
use crate::layout::{Layout, Of};
use crate::{CType, Flat};

/// Where recorded data comes from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    /// The name of a result, or `None` for a download.
    name: Option<&'a str>,
    caller: &'static Location<'static>,
    /// The number of a download's allocation, and the offset in that.
    home: Option<[u64; 2]>,
}

impl Source<'_> {
    /// A download of the allocation that has this number, by the port's call in progress.
    #[track_caller]
    pub(crate) fn download(allocation: u64) -> Self {
        Self { name: None, caller: Location::caller(), home: Some([allocation, 0]) }
    }

    /// The part of the download that starts at `offset`.
    pub(crate) fn at(self, offset: usize) -> Self {
        Self { home: self.home.map(|[allocation, _]| [allocation, offset as u64]), ..self }
    }
}

/// The number of the next allocation. By these numbers the matrix tells the port's arrays apart.
pub(crate) fn next_allocation() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

struct Recorder {
    log: Log,
    /// The origins that the log already has, by the result's name, the caller's place and the address of
    /// the element's layout. With each go the stretches of an element that hold numbers and not padding.
    origins: HashMap<OriginKey, (OriginId, Vec<[usize; 2]>)>,
}

type OriginKey = (Option<String>, &'static Location<'static>, usize);

static RECORDER: LazyLock<Option<Mutex<Recorder>>> = LazyLock::new(|| {
    let log = Log::create(env::var_os(FOLDER_VARIABLE)?.as_ref(), "port")
        .unwrap_or_else(|cause| give_up(&cause));
    Some(Mutex::new(Recorder { log, origins: HashMap::new() }))
});
static WANTS_TRANSFERS: LazyLock<bool> =
    LazyLock::new(|| env::var_os(TRANSFERS_VARIABLE).is_some());

/// Ends the program when recording fails. With an incomplete recording, the matrix would blame the
/// port for missing data that the port did produce.
fn give_up(cause: &io::Error) -> ! {
    eprintln!("cuport: the port's data cannot be recorded: {cause}");
    process::exit(125)
}

fn with(work: impl FnOnce(&mut Recorder) -> io::Result<()>) {
    if let Some(recorder) = &*RECORDER {
        work(&mut recorder.lock().unwrap_or_else(PoisonError::into_inner))
            .unwrap_or_else(|cause| give_up(&cause));
    }
}

/// Starts the log, so that the matrix can tell a port that does nothing from one that cannot record.
pub fn open_recording() {
    LazyLock::force(&RECORDER);
}

/// Whether the matrix compares what the program downloads.
pub fn is_recording() -> bool {
    RECORDER.is_some()
}

pub(crate) fn note(event: Event) {
    with(|recorder| recorder.log.note(event));
}

/// Records `bytes`, which are values of `T`.
#[inline]
pub(crate) fn record<T: CType>(source: Source<'_>, bytes: &Bytes) {
    if *WANTS_TRANSFERS && !bytes.is_empty() {
        with(|recorder| recorder.add(source, Of::<T, ()>::LAYOUT, size_of::<T>(), bytes));
    }
}

/// See `cuport_sample::result`.
#[track_caller]
pub fn record_result<T: Flat>(name: &str, values: &[T]) {
    open_recording();
    let source = Source { name: Some(name), caller: Location::caller(), home: None };
    record::<T>(source, bytes_of(values));
}

impl Recorder {
    fn add(
        &mut self,
        Source { name, caller, home }: Source<'_>,
        layout: &'static Layout,
        size: usize,
        bytes: &Bytes,
    ) -> io::Result<()> {
        let key = (name.map(str::to_owned), caller, std::ptr::from_ref(layout).addr());
        if !self.origins.contains_key(&key) {
            let what = name.map_or("download".into(), |name| format!("result `{name}`"));
            let label = format!("{what} at {}:{}", caller.file(), caller.line());
            let element = layout.element();
            self.origins.insert(
                key.clone(),
                (self.log.origin(&label, Some(&element), false)?, element.stretches()),
            );
        }
        let (origin, stretches) = &self.origins[&key];
        let transfer =
            Transfer { origin: *origin, size: bytes.len() as u64, row: 0, gaps: None, home };
        self.log.add(transfer, |out: &mut dyn Write| {
            numbers_within(bytes, size, stretches, |part| out.write_all(part))
        })
    }
}
