//! Holds each piece of work, and the host, against the work that may still be running.

use std::ops::Range;

use cuport_ptx::{Footprint, Kind, Operation, Site};

use crate::device::Device;
use crate::error::Result;
use crate::process::guard::{self, Level};
use crate::streams::{LEGACY, PER_THREAD, Until, Work};

impl Device {
    /// The stream that `handle` stands for in the call in progress.
    pub(crate) fn stream(&mut self, handle: u64) -> Result<u64> {
        self.streams.resolve(handle, if self.is_per_thread { PER_THREAD } else { LEGACY })
    }

    /// Notes work that has been done, as it would be on a GPU, some time from now on.
    pub(crate) fn issue(&mut self, stream: u64, site: Site, is_launch: bool, footprint: Footprint) {
        let mut work = self.streams.start(stream, site, is_launch);
        work.signals_host = footprint.signals_host;
        let mut spans = footprint.spans.iter().filter(|_| !footprint.polls);
        let rival = spans.find_map(|(operation, span)| {
            Some((*operation, self.streams.rival(work, *operation, span)?))
        });
        if let Some((operation, rival)) = rival {
            self.report_overlap(Some(work), operation, &rival);
        }
        for (operation, span) in footprint.spans {
            self.guard(operation, &span, work);
            self.streams.note(work, operation, span);
        }
    }

    /// Keeps the host from `span`, if it could reach it.
    fn guard(&self, operation: Operation, span: &Range<u64>, work: Work) {
        let level = if operation == Operation::Read { Level::Readable } else { Level::Closed };
        match self
            .memory
            .live(span.start, 1)
            .filter(|_| !work.signals_host)
            .map(|found| &found.kind)
        {
            // Other data of the program's lies on the first and the last page.
            Some(Kind::Registered) => guard::add(guard::pages_within(span), level),
            Some(Kind::Pinned | Kind::Managed) => guard::add(guard::pages_around(span), level),
            _ => {}
        }
    }

    pub(crate) fn wait(&mut self, until: Until) -> Result {
        if self.streams.wait(until) {
            guard::clear();
            self.streams
                .pending()
                .for_each(|(operation, span, work)| self.guard(operation, span, work));
        }
        self.flush()
    }

    /// The host has touched a guarded page.
    pub(crate) fn check_host_use(&mut self, address: u64, is_write: bool) {
        let operation = if is_write { Operation::Write } else { Operation::Read };
        if let Some(pages) = self.sealed.get(&address).cloned() {
            self.report_use_of_stand_in(pages.start, operation);
            guard::remove(pages);
        } else if let Some(rival) =
            self.streams.rival_of_host(operation, address).filter(|rival| !rival.work.signals_host)
        {
            self.report_overlap(None, operation, &rival);
        }
    }

    /// Keeps the host from the stand-in of a device variable, which has the pages of `bytes` to itself.
    pub(crate) fn seal(&mut self, bytes: Range<u64>) {
        let pages = guard::pages_within(&bytes);
        if pages.start == bytes.start && !pages.is_empty() {
            crate::process::signal::install();
            self.sealed.insert(pages.clone(), pages.clone());
            guard::add(pages, Level::Sealed);
        }
    }
}
