//! The findings about what host code does.

use std::fmt;

use cuport_finding::{FAULT, Finding, FindingKind};
use cuport_ptx::{Operation, Site};
use cuport_source::Variable;

use super::map::MemoryState;
use super::pointers::HostMemory;
use super::words;
use crate::buffers::Storage;
use crate::device::Device;
use crate::error::Error;
use crate::process;

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Source,
    Destination,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Source) { "source" } else { "destination" })
    }
}

/// What is wrong with a copy or a fill.
pub(crate) enum CopyError {
    Direction(u32),
    SymbolDirection {
        to_symbol: bool,
    },
    Pitch {
        role: Role,
        pitch: u64,
        width: u64,
    },
    Null(Role),
    /// A pointer that has to be device memory is not. `swapped` says that the other pointer is a device
    /// address.
    OnHost {
        role: Role,
        address: u64,
        swapped: bool,
    },
    /// The source or the destination does not lie within one live allocation.
    Outside {
        role: Role,
        address: u64,
        size: u64,
    },
    /// The source or the destination runs past the end of the host buffer that it starts in.
    SmallBuffer {
        role: Role,
        address: u64,
        size: u64,
        storage: Storage,
        buffer: Variable,
    },
}

impl Device {
    pub(crate) fn report(&mut self, finding: Finding, followed: Option<u64>) {
        let site = self.here();
        self.report_at(site, finding, followed);
    }

    pub(crate) fn report_at(&mut self, site: Site, finding: Finding, followed: Option<u64>) {
        self.report_placed(finding.at(self.sites.places(site)), followed);
    }

    pub(super) fn report_placed(&mut self, finding: Finding, followed: Option<u64>) {
        let _ = self.flush();
        let scene = MemoryState {
            memory: &self.memory,
            sites: &self.sites,
            arguments: None,
            followed,
            carrier: None,
        };
        self.journal.report(finding, None, || scene.draw());
    }

    pub(crate) fn with_place(&self, finding: Finding, lead: &str, address: u64) -> Finding {
        words::with_place(finding, lead, address, &self.memory, &self.sites)
    }

    /// Reports that host code, or a CUDA call acting on the host, touched `address`, and then exits,
    /// since the access cannot be completed. Returns only if no allocation is near the address.
    pub(crate) fn report_host_access(&mut self, address: u64) {
        let Some(found) = self.memory.nearest(address) else { return };
        let place = format!(
            "offset {} of {}",
            address.wrapping_sub(found.base) as i64,
            words::allocation(found)
        );
        let finding = match (found.kind.is_host_visible(), found.freed, self.call) {
            (true, Some(_), _) => Finding::new(
                FindingKind::UseAfterFree,
                format!("host code accessed {place}, which has been freed"),
                "free it only after its last use",
            ),
            (true, None, _) => Finding::new(
                FindingKind::OutOfBounds,
                format!("host code accessed {place}"),
                "keep the index inside the array, and check that its size was given in bytes",
            ),
            (false, _, "") => Finding::new(
                FindingKind::DevicePointerOnHost,
                format!("host code accessed {place}"),
                "the host cannot follow a device pointer; copy the data back with `cudaMemcpy`, and use the copy",
            ),
            (false, _, call) => Finding::new(
                FindingKind::DevicePointerOnHost,
                format!("`{call}` runs on the host, but was told to use {place}"),
                "give it a host variable, and then copy that to the device with `cudaMemcpy`",
            ),
        };
        self.report(words::with_history(finding, found, &self.sites), Some(address));
        process::exit(FAULT);
    }

    /// Reports that host code has used a device variable directly, through its host stand-in at
    /// `address`.
    pub(crate) fn report_use_of_stand_in(&mut self, address: u64, operation: Operation) {
        let name = words::variable(self.modules.stand_in(address).unwrap_or_default());
        let (what, help) = match operation {
            Operation::Read => (
                "reads",
                format!(
                    "use `cudaMemcpyFromSymbol(&value, {name}, size)` to get what kernels have written; `cudaMemcpyToSymbol` sets it"
                ),
            ),
            _ => (
                "writes",
                format!(
                    "use `cudaMemcpyToSymbol({name}, &value, size)`, so that kernels see the value"
                ),
            ),
        };
        let finding = Finding::new(
            FindingKind::HostUseOfSymbol,
            format!("host code {what} the device variable `{name}` directly"),
            help,
        );
        self.report(
            finding.noting(
                "on the host that name is only a stand-in, which shares nothing with the device",
            ),
            None,
        );
    }

    pub(crate) fn report_invalid_free(&mut self, address: u64) {
        self.report(
            words::invalid_free(self.call, address, &self.memory, &self.sites),
            Some(address),
        );
    }

    pub(crate) fn report_invalid_symbol(&mut self, address: u64) {
        let finding = |what: &str, help: &str| {
            let call = self.call;
            let message =
                format!("`{call}` was given {what}, not a `__device__` or `__constant__` variable");
            Finding::new(FindingKind::InvalidSymbol, message, help)
        };
        let finding = match (self.memory.nearest(address), HostMemory::read().kind(address)) {
            (Some(found), _) => {
                let finding = finding(
                    &format!("a pointer to {}", words::allocation(found)),
                    "use `cudaMemcpy` with a pointer, or pass the variable itself",
                );
                words::with_history(finding, found, &self.sites)
            }
            (None, Some(kind)) => finding(
                &format!("something in {kind}"),
                "pass the variable itself: not its name in quotes, which CUDA 5 dropped, and not its address",
            ),
            (None, None) => finding("a stray value", "pass the variable itself"),
        };
        self.report(finding, None);
    }

    /// Reports a `bad-copy` finding. If the program goes on, the CUDA call returns `error`.
    pub(crate) fn report_bad_copy(&mut self, misfit: CopyError, error: Error) -> Error {
        let call = self.call;
        let finding =
            |message: String, help: &str| Finding::new(FindingKind::BadCopy, message, help);
        let followed =
            if let CopyError::Outside { address, .. } = misfit { Some(address) } else { None };
        let finding = match misfit {
            CopyError::Direction(value) => finding(
                format!("`{call}` was given {value} as its direction"),
                "pass a `cudaMemcpyKind`; the arguments may be in the wrong order",
            ),
            CopyError::SymbolDirection { to_symbol: true } => finding(
                format!("`{call}` copies to the device, but was given another direction"),
                "use `cudaMemcpyFromSymbol(host, symbol, size)` to copy back",
            ),
            CopyError::SymbolDirection { to_symbol: false } => finding(
                format!("`{call}` copies from the device, but was given another direction"),
                "use `cudaMemcpyToSymbol(symbol, host, size)` to copy there",
            ),
            CopyError::Pitch { role, pitch, width } => finding(
                format!(
                    "`{call}` has rows of {}, but its {role} has a pitch of {pitch}",
                    words::bytes(width)
                ),
                "give widths and pitches in bytes",
            ),
            CopyError::Null(role) => finding(
                format!("the {role} of `{call}` is a null pointer"),
                "allocate it first, and check that the allocation succeeded",
            ),
            CopyError::SmallBuffer { role, address, size, storage, buffer } => {
                let what = match storage {
                    Storage::Heap => "a block on the host's heap".into(),
                    Storage::Stack => format!("the host's local variable `{}`", buffer.name),
                    Storage::Static => {
                        format!("the host's variable `{}`", words::variable(&buffer.name))
                    }
                };
                let (size, room) = (words::bytes(size), words::bytes(buffer.size));
                let offset = address - buffer.start;
                finding(
                    format!(
                        "`{call}` of {size} at offset {offset} does not fit its {role}, {what} of {room}"
                    ),
                    "make the host's buffer as large as what is copied; look for a count of elements where bytes belong, or for `&` before a pointer",
                )
            }
            CopyError::OnHost { role, address, .. }
                if let Some(found) = words::cut_from(address, &self.memory) =>
            {
                let start = format!("the {role} of `{call}` is");
                words::cut_pointer(FindingKind::BadCopy, &start, address, found, &self.sites)
            }
            CopyError::OnHost { role, address, swapped } => {
                match (self.modules.stand_in(address), swapped) {
                    (Some(name), _) => finding(
                        format!(
                            "the {role} of `{call}` is the host's stand-in for the device variable `{}`",
                            words::variable(name)
                        ),
                        "use `cudaMemcpyToSymbol` or `cudaMemcpyFromSymbol`, or get its address with `cudaGetSymbolAddress`",
                    ),
                    (None, true) => finding(
                        format!(
                            "the pointers of `{call}` contradict its direction: the {role} is host memory, and the other is on the device"
                        ),
                        "the destination comes first; swap the pointers, or correct the direction",
                    ),
                    (None, false) => finding(
                        format!("the {role} of `{call}` has to be device memory, but is not"),
                        "pass the pointer that `cudaMalloc` returned: not its address, and not the host's copy",
                    ),
                }
            }
            CopyError::Outside { role, address, size } => match self.memory.nearest(address) {
                None => finding(
                    format!("the {role} of `{call}` is in no allocation"),
                    "pass the pointer that `cudaMalloc` returned",
                ),
                Some(found) => {
                    let offset = address.wrapping_sub(found.base) as i64;
                    let what = words::allocation(found);
                    let finding = match found
                        .freed
                        .map(|site| words::is_reset(self.sites.call(site)))
                    {
                        Some(true) => finding(
                            format!(
                                "the {role} of `{call}` is {what} that a reset of the device has freed"
                            ),
                            "a reset frees everything; allocate again after it, or reset later",
                        ),
                        Some(false) => finding(
                            format!("the {role} of `{call}` is {what} that has been freed"),
                            "free it only after its last use, or allocate it again",
                        ),
                        None => finding(
                            format!(
                                "`{call}` of {} at offset {offset} does not fit its {role}, {what}",
                                words::bytes(size)
                            ),
                            "allocate as much as is copied; look for `sizeof` of a pointer, or a count of elements where bytes belong",
                        ),
                    };
                    words::with_history(words::with_pitch(finding, found), found, &self.sites)
                }
            },
        };
        self.report(finding, followed);
        error
    }
}
