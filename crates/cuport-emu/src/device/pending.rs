//! Finds missing waits: checks each launch, copy and host access against the work that a GPU might
//! still be running.

use std::ops::Range;

use cuport_ptx::{AllocationKind, Footprint, Operation, Site};

use super::Device;
use crate::error::Result;
use crate::process::guard::{self, Level};
use crate::streams::{LEGACY, PER_THREAD, WaitTarget, Work};

impl Device {
    /// The stream that `handle` stands for in the call in progress.
    pub(crate) fn stream(&mut self, handle: u64) -> Result<u64> {
        self.streams.resolve(handle, if self.is_per_thread { PER_THREAD } else { LEGACY })
    }

    /// Enters work, which the emulator has already done, as pending in `stream`, since a GPU would
    /// finish it later. Reports a conflict with pending work in another stream.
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

    /// Guards the pages of `span` if the host can reach them, so that a host access which conflicts
    /// with `work` raises a signal.
    fn guard(&self, operation: Operation, span: &Range<u64>, work: Work) {
        let level = if operation == Operation::Read { Level::Readable } else { Level::Closed };
        match self
            .memory
            .live(span.start, 1)
            .filter(|_| !work.signals_host)
            .map(|found| &found.kind)
        {
            // Registered memory may share its first and its last page with other data, so only whole
            // pages are guarded.
            Some(AllocationKind::Registered) => guard::add(guard::pages_within(span), level),
            Some(AllocationKind::Pinned | AllocationKind::Managed) => {
                guard::add(guard::pages_around(span), level)
            }
            _ => {}
        }
    }

    pub(crate) fn wait(&mut self, until: WaitTarget) -> Result {
        if self.streams.wait(until) {
            guard::clear();
            self.streams
                .pending()
                .for_each(|(operation, span, work)| self.guard(operation, span, work));
        }
        self.flush()
    }

    /// Called when the host has touched a guarded page. Reports the access if it uses a device
    /// variable's stand-in or conflicts with pending work.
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

    /// Guards the stand-in of a device variable for good, so that a direct use by the host is caught.
    /// No other data may lie on the pages of `bytes`.
    pub(crate) fn seal(&mut self, bytes: Range<u64>) {
        let pages = guard::pages_within(&bytes);
        if pages.start == bytes.start && !pages.is_empty() {
            crate::device::signal::install();
            self.sealed.insert(pages.clone(), pages.clone());
            guard::add(pages, Level::Sealed);
        }
    }
}
