//! Finds a texture reference that two host threads bind. Each thread once had its own context, and so its own binding.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::Site;

use super::Device;

struct Binding {
    /// The thread's folder below `/proc`.
    thread: PathBuf,
    memory: u64,
    site: Site,
    /// Whether the thread has launched a kernel with the reference since.
    is_used: bool,
}

/// For each reference, each thread's last binding. The one that holds comes last.
#[derive(Default)]
pub(crate) struct Bindings(HashMap<u64, Vec<Binding>>);

fn thread() -> PathBuf {
    Path::new("/proc").join(fs::read_link("/proc/thread-self").unwrap_or_default())
}

impl Device {
    pub(crate) fn note_binding(&mut self, reference: u64, memory: u64) {
        let (thread, site) = (thread(), self.here());
        let all = self.bindings.0.entry(reference).or_default();
        all.retain(|it| it.thread != thread && it.thread.exists());
        all.push(Binding { thread, memory, site, is_used: false });
    }

    /// Reports each reference of the kernel's that this thread has bound, and that another has bound since. It is a
    /// handover if that thread has ended without a launch.
    pub(crate) fn check_bindings(&mut self, kernel: u64) {
        let contested = self.bindings.0.iter().filter(|(_, all)| all.len() > 1);
        for reference in Vec::from_iter(contested.map(|(&reference, _)| reference)) {
            let address = self.symbol(reference).map_or(0, |(address, _)| address);
            let is_named =
                self.modules.decoded(kernel).is_ok_and(|it| it.kernel.names_address(address));
            let (thread, all) = (thread(), self.bindings.0.entry(reference).or_default());
            let Some(index) = all.iter().position(|it| is_named && it.thread == thread) else {
                continue;
            };
            all[index].is_used = true;
            let (own, last) = (&all[index], &all[all.len() - 1]);
            if own.memory != last.memory && (last.is_used || last.thread.exists()) {
                let finding = Finding::new(
                    FindingKind::Race,
                    "another host thread binds the same texture reference before this thread's launch",
                    "all threads share a reference since CUDA 4; hold a lock from the binding to the launch, or give each thread a texture object",
                );
                let (site, other) = (own.site, self.sites.place(last.site));
                self.report_at(site, finding.with("the other thread binds it here", other), None);
            }
        }
    }
}
