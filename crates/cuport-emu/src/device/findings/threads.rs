//! The findings about a kernel's threads: races, divergent barriers, stalls and stack overflows.

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::{Fault, Memory, Problem, Stall, Stop};

use super::kernel::{Diagnosis, KernelHost};
use super::{races, unsupported, words};
use crate::sites::{own_line, own_lines};

impl KernelHost<'_> {
    pub(super) fn of_threads(&self, fault: &Fault, memory: &Memory) -> Diagnosis {
        let kernel = words::demangled(self.arguments.kernel);
        let lacking = |what: &str| -> ! {
            let place = own_line(&fault.stack)
                .map(|place| format!(" at {}:{}", place.file, place.line))
                .unwrap_or_default();
            unsupported(&format!("{what}, in kernel `{kernel}`{place}"))
        };
        match &fault.problem {
            Problem::Race { access, region, offset, other, hazard } => {
                let array = words::region(region);
                let mut diagnosis = Diagnosis::new(
                    races::in_shared(access, &array, *offset, other, *hazard),
                    Ok(()),
                );
                // A loop that is unrolled by hand repeats one bug on many lines, so the finding is
                // identified by its kernel and its array, not by its line.
                diagnosis.identity =
                    Some(format!("{} {array}", kernel.split('<').next().unwrap_or_default()));
                diagnosis
            }
            Problem::GlobalRace { access, other, hazard } => {
                let finding =
                    races::in_global(access, other, *hazard, fault.block, memory, self.sites);
                Diagnosis::about(finding, access.address, Ok(()))
            }
            Problem::DivergentBarrier { other_thread, other_stack } => {
                let finding = Finding::new(
                    FindingKind::DivergentBarrier,
                    "the threads of a block meet at different `__syncthreads` calls",
                    "CUDA leaves that undefined; move the barrier out of the branches, so that all threads reach the same one",
                );
                // If both threads wait at the same line of one function, their callers differ. So show
                // the first line of the other thread's stack that this thread's stack lacks.
                let own = own_lines(&fault.stack);
                let other = own_lines(other_stack).into_iter().find(|place| !own.contains(place));
                Diagnosis::new(
                    finding
                        .with(format!("thread {} waits here", words::index(*other_thread)), other),
                    Ok(()),
                )
            }
            Problem::StackOverflow { depth } => {
                let message = format!(
                    "recursion {depth} calls deep needs more than the {} of a thread's stack",
                    words::bytes(self.stack_limit)
                );
                let help = "check that the recursion ends; if it does, raise the limit with `cudaDeviceSetLimit(cudaLimitStackSize, bytes)`";
                Diagnosis::new(
                    Finding::new(FindingKind::StackOverflow, message, help),
                    Err(Stop::IllegalAddress),
                )
            }
            Problem::LargeAlloca { size } => {
                let message = format!(
                    "`alloca` needs {}, and a thread's stack has {}",
                    words::bytes(*size),
                    words::bytes(self.stack_limit)
                );
                let help = "raise the limit with `cudaDeviceSetLimit(cudaLimitStackSize, bytes)`";
                Diagnosis::new(
                    Finding::new(FindingKind::StackOverflow, message, help),
                    Err(Stop::IllegalAddress),
                )
            }
            Problem::NoProgress(stall) => {
                let (message, help) = match *stall {
                    Stall::Waiting { address, .. }
                        if memory
                            .live(address, 1)
                            .is_some_and(|found| found.kind.is_host_visible()) =>
                    {
                        lacking("a kernel that waits for the host, or for ever")
                    }
                    Stall::Waiting { .. } if self.could_overlap => {
                        lacking("a kernel that waits for another stream, or for ever")
                    }
                    Stall::Loop => (
                        "this loop can never end: it has come back to a state that it was in before",
                        "look for a cycle in the links that it follows, or a condition that cannot change; a flag that another thread sets has to be `volatile`",
                    ),
                    Stall::Waiting { blocks_left: true, .. } => (
                        "this loop waits for blocks that cannot start until the waiting ones have ended",
                        "a GPU holds only so many blocks at once; launch fewer, or split the kernel where it waits",
                    ),
                    Stall::Waiting { .. } => (
                        "this loop waits for a change in memory that no thread will make",
                        "check that the flag is set, or the lock released, on every path",
                    ),
                    Stall::Barrier => (
                        "threads wait at this barrier for others that can never reach it",
                        "have all threads of the block reach the same barrier",
                    ),
                    Stall::WarpSync => (
                        "lanes wait here for others in their mask that can never come",
                        "have every lane in the mask make the same call, or take the mask from `__ballot_sync` before the branch",
                    ),
                };
                Diagnosis::new(
                    Finding::new(FindingKind::NoProgress, message, help),
                    Err(Stop::Timeout),
                )
            }
            Problem::Unsupported(what) => lacking(what),
            // CUDA's own names are those of its runtime for kernels, which the driver supplies.
            Problem::Undefined(name) if name.starts_with("cuda") || name.starts_with("__") => {
                lacking(&format!("`{name}`, which the program's PTX does not define"))
            }
            Problem::Undefined(name) => {
                let message = format!(
                    "the kernel uses `{}`, which its file does not define",
                    words::demangled(name)
                );
                let help = "if another file defines it, compile both with `-dc` or `-rdc=true`, or include that file in this one";
                Diagnosis::new(
                    Finding::new(FindingKind::InvalidSymbol, message, help),
                    Err(Stop::Trap),
                )
            }
            other => lacking(&format!("{other:?}")),
        }
    }
}
