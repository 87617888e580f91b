//! Holds a launch's arguments against the kernel's parameters, where no compiler has done that.

use std::collections::HashSet;

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::Site;

use super::Device;
use super::findings::{bytes, demangled};
use super::launch::Parameters;
use crate::error::Result;
use crate::process::Pointer;

/// How the names of the libraries' kernels start. Reading the debug information for those would take long.
const LIBRARIES: [&str; 2] = ["_ZN3cub", "_ZN6thrust"];

#[derive(Default)]
pub(crate) struct ArgumentChecks {
    /// The sizes of the next launch's arguments, if they have been set one by one.
    pub(crate) sizes: Vec<usize>,
    /// Each kernel is checked once for each place that launches it.
    done: HashSet<(u64, Site)>,
}

/// Whether the kernel gets the value of `given` if it reads `size` bytes there, as it does for a small integer.
fn fits(given: &[u8], size: usize) -> bool {
    given.split_at_checked(size).is_some_and(|(low, high)| {
        let sign = if low.last().is_some_and(|&byte| byte >= 0x80) { 0xff } else { 0 };
        [0, sign].iter().any(|fill| high.iter().all(|byte| byte == fill))
    })
}

impl Device {
    /// The size of the variable at `value`, if that is what the argument is meant to be.
    fn given_size(&mut self, value: Pointer, expected: usize) -> Option<usize> {
        let (_, buffer) = self.buffers.at(value.address())?;
        let rest = (buffer.start + buffer.size - value.address()) as usize;
        (rest < expected || buffer.is_scalar).then_some(rest)
    }

    pub(crate) fn check_arguments(
        &mut self,
        handle: u64,
        (parameters, is_typed): (Parameters<'_>, bool),
        site: Site,
    ) -> Result {
        let sizes = std::mem::take(&mut self.arguments.sizes);
        let function = self.modules.decoded(handle)?;
        let is_library = LIBRARIES.iter().any(|start| function.name.starts_with(start));
        if is_library || function.kernel.is_rust() || !self.arguments.done.insert((handle, site)) {
            return Ok(());
        }
        let (name, ranges) = (demangled(&function.name), function.kernel.parameters.clone());
        let pointees = function.kernel.pointees().to_vec();
        let has_structs = !pointees.is_empty() || function.kernel.takes_structs;
        let mut on_host =
            if has_structs { self.buffers.executable().parameters(handle) } else { Vec::new() };
        on_host.truncate(if on_host.len() == ranges.len() { ranges.len() } else { 0 });
        for (index, range) in ranges.iter().enumerate() {
            let number = index + 1;
            // nvcc's own wrappers for lambdas are larger on the host.
            let host =
                on_host.get(index).and_then(Option::as_ref).filter(|it| !it.name.contains("__nv"));
            let size = match host {
                Some(host) if host.is_pointer => {
                    pointees.iter().find(|it| it.0 == index).map(|it| it.1)
                }
                _ => Some(range.len() as u64),
            };
            if let Some((host, size)) = host.zip(size).filter(|(host, size)| host.size != *size) {
                let (ty, own, other) = (&host.name, bytes(host.size), bytes(size));
                let finding = Finding::new(
                    FindingKind::LayoutMismatch,
                    format!("`{ty}` has {own} on the host and {other} on the device"),
                    "give it the same members on both sides; host code never sees `__CUDA_ARCH__`, so no type may depend on that",
                );
                self.report_at(
                    site,
                    finding.noting(format!("it is in argument {number} of `{name}`")),
                    None,
                );
                continue;
            }
            let set = sizes.get(index).copied().filter(|_| sizes.len() == ranges.len());
            let given = match parameters {
                _ if is_typed => None,
                Parameters::Packed(all) => {
                    set.and_then(|size| all.get(range.start..range.start + size))
                }
                Parameters::List(list) => {
                    let value = self.get(list.at(index as u64))?;
                    set.or_else(|| self.given_size(value, range.len()))
                        .map(|size| value.bytes(size as u64))
                }
            };
            if let Some(given) = given.filter(|given| !fits(given, range.len())) {
                let [has, takes] = [given.len(), range.len()].map(|it| bytes(it as u64));
                let finding = Finding::new(
                    FindingKind::BadArgument,
                    format!(
                        "argument {number} of `{name}` has {has}, but the kernel takes {takes}"
                    ),
                    "this launch does not convert its arguments; pass a variable of exactly the parameter's type",
                );
                self.report_at(site, finding, None);
            }
        }
        Ok(())
    }
}
