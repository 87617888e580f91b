//! The findings about host code that does not wait for the device, or does not check its errors.

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::Operation;

use super::words;
use crate::device::Device;
use crate::device::unchecked::Failure;
use crate::streams::{LEGACY, Overlap, Work};

fn verb(operation: Operation) -> [&'static str; 2] {
    match operation {
        Operation::Read => ["reads", "reading"],
        Operation::Write => ["writes", "writing"],
        Operation::Atomic => ["updates", "updating"],
    }
}

impl Device {
    fn name(&self, work: Work) -> &'static str {
        match self.sites.call(work.site) {
            _ if work.is_launch => "kernel",
            call if call.contains("Memset") => "fill",
            _ => "copy",
        }
    }

    /// Reports that `work` does `operation` on memory that the pending `rival` may still be using. If
    /// `work` is `None`, the access is the host's.
    pub(crate) fn report_overlap(
        &mut self,
        work: Option<Work>,
        operation: Operation,
        rival: &Overlap,
    ) {
        let ([does, _], [_, doing], other) =
            (verb(operation), verb(rival.operation), self.name(rival.work));
        let (message, help) = match work {
            None => (
                format!("host code {does} memory that a {other} may still be {doing}"),
                "launches and asynchronous copies return at once; wait with `cudaStreamSynchronize`, `cudaEventSynchronize` or `cudaDeviceSynchronize` first",
            ),
            Some(work) => (
                format!(
                    "this {} {does} memory that a {other} in another stream may still be {doing}",
                    self.name(work)
                ),
                match [work.stream, rival.work.stream].contains(&LEGACY) {
                    true => {
                        "a stream made with `cudaStreamNonBlocking` and the default stream do not wait for each other; put both into one stream, or call `cudaDeviceSynchronize` between them"
                    }
                    false => {
                        "put both into one stream, or record an event after the first and call `cudaStreamWaitEvent` before the second"
                    }
                },
            ),
        };
        let finding = Finding::new(FindingKind::MissingSync, message, help)
            .with(format!("the {other} was started here"), self.sites.place(rival.work.site));
        let finding =
            words::with_place(finding, "both use", rival.address, &self.memory, &self.sites);
        let site = work.map_or_else(|| self.here(), |work| work.site);
        self.report_at(site, finding, Some(rival.address));
    }

    /// Reports each error that the program has not read by its end.
    pub(crate) fn report_unread(&mut self) {
        for Failure { site, error, message, help } in std::mem::take(&mut self.unchecked.failures) {
            let finding = Finding::new(FindingKind::UncheckedError, message, help);
            self.report_at(
                site,
                finding.noting(format!("that is CUDA error {}: {}", error as i32, error.text())),
                None,
            );
        }
    }
}
