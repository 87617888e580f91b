//! The host's side of a running kernel, and the findings about its addresses.

use cuport_finding::map::Map;
use cuport_finding::{Finding, FindingKind, Thread};
use cuport_ptx::{
    Access, Allocation, Argument, Fault, Host, Location, Memory, Problem, Region, Site, Stop,
};

use super::map::MemoryState;
use super::pointers::{Arguments, HostMemory, PointerHolder, carrier};
use super::{Journal, say, words};
use crate::device::modules::Modules;
use crate::process;
use crate::progress::Progress;
use crate::sites::{Sites, own_lines};

/// Buffered `printf` output is flushed beyond this size, so that a kernel that prints without end
/// cannot fill the host's memory.
const MOST_PRINTED: usize = 1 << 20;
/// A GPU maps memory in pages of this size, so an access that misses its allocation by less is taken
/// not to stop the kernel.
const SLACK: u64 = 2 << 20;
/// The addresses at which Linux puts a program's memory. A pointer in this range is taken for a host
/// pointer even if its memory has since been unmapped.
const HOST_ADDRESSES: std::ops::Range<u64> = 0x5500_0000_0000..1 << 47;

pub(crate) struct KernelHost<'a> {
    pub(crate) arguments: Arguments<'a>,
    pub(crate) stack_limit: u64,
    pub(crate) could_overlap: bool,
    pub(crate) modules: &'a Modules,
    pub(crate) sites: &'a mut Sites,
    pub(crate) journal: &'a mut Journal,
    pub(crate) printed: &'a mut Vec<u8>,
    /// Whether some of that text has already been passed on.
    pub(crate) has_flushed: bool,
    pub(crate) progress: Option<Progress>,
}

pub(super) struct Diagnosis {
    pub(super) finding: Finding,
    /// The key by which repeats of this finding are recognised. The default is the source line.
    pub(super) identity: Option<String>,
    /// The pointer that the kernel followed. `carrier` is where that pointer was stored.
    followed: Option<u64>,
    carrier: Option<PointerHolder>,
    /// Whether a GPU carries on after this fault, or how it stops the kernel.
    outcome: Result<(), Stop>,
}

impl Diagnosis {
    pub(super) fn new(finding: Finding, outcome: Result<(), Stop>) -> Self {
        Self { finding, identity: None, followed: None, carrier: None, outcome }
    }

    pub(super) fn about(finding: Finding, address: u64, outcome: Result<(), Stop>) -> Self {
        Self { followed: Some(address), ..Self::new(finding, outcome) }
    }
}

impl Host for KernelHost<'_> {
    fn fault(&mut self, fault: Fault, memory: &Memory) -> Result<(), Stop> {
        self.flush();
        let Diagnosis { mut finding, identity, followed, carrier, outcome } =
            self.diagnose(&fault, memory);
        if let Some(carrier) = carrier {
            finding = carrier.explain(finding, memory, self.sites);
        }
        finding = self.placed(finding, &fault);
        let scene = MemoryState {
            memory,
            sites: self.sites,
            arguments: Some(self.arguments),
            followed,
            carrier,
        };
        let errors = self.journal.errors;
        self.journal.report(finding, identity, || scene.draw());
        if outcome.is_err() && errors != self.journal.errors {
            self.journal.end_after_error();
        }
        outcome
    }

    fn first_nan(&mut self, fault: Fault) -> usize {
        let finding = self.placed(super::values::birth(&fault.problem), &fault);
        let births = &mut self.journal.births;
        births.iter().position(|it| it.place == finding.place).unwrap_or_else(|| {
            births.push(finding);
            births.len() - 1
        })
    }

    fn print(&mut self, text: &[u8], argument: Option<Argument>) {
        match argument {
            Some(argument) => self.printed.extend(process::format(text, argument)),
            None => self.printed.extend(text),
        }
        if self.printed.len() > MOST_PRINTED {
            self.flush();
        }
    }

    fn assertion(&mut self, message: &str) {
        self.flush();
        say(&format!("{message}\n"));
    }

    fn progress(&mut self, blocks: u64) {
        if let Some(progress) = &mut self.progress {
            progress.update(blocks, || words::demangled(self.arguments.kernel));
        }
    }

    fn site(&mut self, stack: Vec<Location>) -> Site {
        self.sites.on_device(stack)
    }
}

impl KernelHost<'_> {
    /// Gives `finding` the fault's line and thread. If no line of the kernel's stack is the user's, as in a Thrust
    /// kernel, that is the user's line which led to the launch.
    fn placed(&self, finding: Finding, fault: &Fault) -> Finding {
        let (inside, launch) = (own_lines(&fault.stack), self.sites.places(self.arguments.site));
        let finding = match inside.is_empty() {
            true => finding.at(launch),
            false => finding.at(inside).with("launched here", launch.into_iter().next()),
        };
        let kernel = words::demangled(self.arguments.kernel);
        Finding {
            thread: Some(Thread { kernel, block: fault.block, thread: fault.thread }),
            ..finding
        }
    }

    fn flush(&mut self) {
        self.has_flushed = true;
        self.progress.iter_mut().for_each(Progress::hide);
        process::print(&std::mem::take(self.printed));
    }

    pub(crate) fn map_launch(&self, memory: &Memory) {
        self.journal.keep_map(false, || Map {
            title: format!("At the last launch, of {}", words::demangled(self.arguments.kernel)),
            subtitle: self
                .sites
                .place(self.arguments.site)
                .map(|place| place.to_string())
                .unwrap_or_default(),
            ..MemoryState {
                memory,
                sites: self.sites,
                arguments: Some(self.arguments),
                followed: None,
                carrier: None,
            }
            .draw()
        });
    }

    fn diagnose(&self, fault: &Fault, memory: &Memory) -> Diagnosis {
        let about = |finding: Finding, address: u64| {
            words::with_place(finding, "that is", address, memory, self.sites)
        };
        match &fault.problem {
            Problem::Stray { access, origins } => self.stray(access, origins, memory),
            Problem::Outside { access, region, offset, size } => {
                let mut finding = words::overrun(
                    access,
                    *offset,
                    *size,
                    &format!("{}, which has {}", words::region(region), words::bytes(*size)),
                );
                if *region == Region::DynamicShared {
                    finding.help = "dynamic shared memory has the size given third in `<<<grid, block, bytes>>>`; make that enough".into();
                }
                let is_near = offset.unsigned_abs() < size + 1024;
                Diagnosis::new(finding, if is_near { Ok(()) } else { Err(Stop::IllegalAddress) })
            }
            Problem::Misaligned(access) => {
                let (size, excess) = (access.size, access.address % access.size);
                let message = format!(
                    "{} at an address that is {} past a multiple of {size}",
                    words::access(access),
                    words::bytes(excess)
                );
                let help = format!(
                    "a pointer cast to a type of {size} bytes has to be aligned to {size}; read the parts one by one, or align the data"
                );
                Diagnosis::about(
                    about(Finding::new(FindingKind::Misaligned, message, help), access.address),
                    access.address,
                    Err(Stop::Misaligned),
                )
            }
            Problem::Uninitialized { access, shared } => {
                let finding = |what: &str, help: &str| {
                    Finding::new(
                        FindingKind::UninitializedRead,
                        format!("{} of {what} that nothing has written", words::access(access)),
                        help,
                    )
                };
                let Some((region, offset)) = shared else {
                    let help = "memory from `cudaMalloc` holds anything; fill or clear all that is read, and check the sizes of the copies";
                    return Diagnosis::about(
                        about(finding("device memory", help), access.address),
                        access.address,
                        Ok(()),
                    );
                };
                let finding = finding(
                    "shared memory",
                    "shared memory holds anything when a block starts; have a thread write each element first",
                );
                Diagnosis::new(
                    finding.noting(format!("that is offset {offset} of {}", words::region(region))),
                    Ok(()),
                )
            }
            &Problem::InvalidFree(address) => Diagnosis::about(
                words::invalid_free("free", address, memory, self.sites),
                address,
                Ok(()),
            ),
            Problem::Unbound => {
                let help = "bind it before the launch, from the file that has the kernel, and check that this succeeded";
                let message = "a texture or a surface is used that is not bound to any memory";
                Diagnosis::new(Finding::new(FindingKind::OutOfBounds, message, help), Ok(()))
            }
            Problem::OffSurface([x, y, z]) => {
                let message = format!(
                    "a surface is accessed beyond its edge, at byte {x} of row {y} of plane {z}"
                );
                let help = "guard the coordinates; the first is in bytes";
                let finding = Finding::new(FindingKind::OutOfBounds, message, help);
                Diagnosis::new(finding, Err(Stop::IllegalAddress))
            }
            &Problem::BadCall(address) => self.unowned("call", address, &[address], memory),
            problem => {
                super::values::diagnose(problem).unwrap_or_else(|| self.of_threads(fault, memory))
            }
        }
    }

    fn stray(&self, access: &Access, origins: &[u64], memory: &Memory) -> Diagnosis {
        // A wild index can lead into the neighbourhood of an unrelated allocation. So the allocation
        // that a base pointer in `origins` points into is preferred to the one nearest the address.
        let intended = origins.iter().filter_map(|&origin| {
            memory.nearest(origin).filter(|found| found.distance(origin) == 0)
        });
        let found = intended
            .min_by_key(|found: &&Allocation| found.distance(access.address))
            .or(memory.nearest(access.address));
        let Some(found) = found else {
            return self.unowned(&words::access(access), access.address, origins, memory);
        };

        let offset = access.address.wrapping_sub(found.base) as i64;
        let what = words::allocation(found);
        let outcome =
            if found.distance(access.address) < SLACK { Ok(()) } else { Err(Stop::IllegalAddress) };
        let (finding, carrier) = match found.freed {
            None => match found.array_near(
                origins
                    .iter()
                    .copied()
                    .find(|&origin| found.distance(origin) == 0)
                    .unwrap_or(access.address),
            ) {
                Some(array) => {
                    let offset = access.address.wrapping_sub(array.start) as i64;
                    let size = array.end - array.start;
                    let array = format!("an array of {} in {what}", words::bytes(size));
                    (words::overrun(access, offset, size, &array), None)
                }
                None => (
                    words::with_pitch(words::overrun(access, offset, found.size, &what), found),
                    None,
                ),
            },
            Some(_) => {
                let message = format!(
                    "{} at offset {offset} of {what}, which has been freed",
                    words::access(access)
                );
                let finding = Finding::new(
                    FindingKind::UseAfterFree,
                    message,
                    "free it only after the last kernel that uses it; on a GPU the old values merely linger",
                );
                (
                    finding,
                    carrier(&self.arguments, memory, origins, found.base..found.base + found.size),
                )
            }
        };
        Diagnosis {
            carrier,
            ..Diagnosis::about(words::with_history(finding, found, self.sites), found.base, outcome)
        }
    }

    /// Diagnoses an address that is near no allocation: a host pointer, a truncated device pointer, a
    /// null pointer or a wild one.
    fn unowned(&self, action: &str, address: u64, origins: &[u64], memory: &Memory) -> Diagnosis {
        let (host, outcome) = (HostMemory::read(), Err(Stop::IllegalAddress));
        let kind = |pointer: u64| {
            host.kind(pointer).or(HOST_ADDRESSES.contains(&pointer).then_some("host memory"))
        };
        let Some((pointer, kind)) =
            origins.iter().chain([&address]).find_map(|&pointer| Some((pointer, kind(pointer)?)))
        else {
            let mut pointers =
                origins.iter().chain([&address]).filter(|_| origins.first() != Some(&0));
            if let Some((pointer, found)) =
                pointers.find_map(|&pointer| Some((pointer, words::cut_from(pointer, memory)?)))
            {
                let start = format!("{action} through");
                let finding = words::cut_pointer(
                    FindingKind::OutOfBounds,
                    &start,
                    pointer,
                    found,
                    self.sites,
                );
                let carrier =
                    carrier(&self.arguments, memory, origins, pointer..pointer.saturating_add(1));
                return Diagnosis { carrier, ..Diagnosis::about(finding, found.base, outcome) };
            }
            let (what, help) = match address < 4096 || origins.first() == Some(&0) {
                true => (
                    "a null pointer".to_owned(),
                    "allocate it before the launch, and check that the allocation succeeded",
                ),
                false => (
                    "a wild pointer, which is in no allocation".to_owned(),
                    "the pointer was never set, or was overwritten; give it the result of `cudaMalloc`",
                ),
            };
            return Diagnosis::new(
                Finding::new(FindingKind::OutOfBounds, format!("{action} through {what}"), help),
                outcome,
            );
        };

        let carrier = carrier(
            &self.arguments,
            memory,
            origins,
            pointer.saturating_sub(1 << 30)..pointer.max(address).saturating_add(1),
        );
        let help = match (self.modules.stand_in(pointer), carrier) {
            (Some(name), _) => format!("in host code, `{}` is only a stand-in; use it by name in the kernel, or get its address with `cudaGetSymbolAddress`", words::variable(name)),
            (_, Some(PointerHolder::Argument { offset: None, .. })) => "allocate with `cudaMalloc`, copy the data there with `cudaMemcpy`, and pass that pointer".into(),
            _ if kind.contains("static") => "if this is a virtual call or a function pointer, make the object in a kernel; otherwise copy the data to the device, and point to that".into(),
            _ => "copying a struct copies its pointers, not what they point to; copy that to the device too, and put its device address into the struct".into(),
        };
        let finding = Finding::new(
            FindingKind::HostPointerOnDevice,
            format!("{action} in a kernel through a pointer to {kind}"),
            help,
        );
        Diagnosis { carrier, ..Diagnosis::about(finding, pointer, outcome) }
    }
}
