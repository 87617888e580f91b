//! Launches, and what a program can ask about a kernel.

use std::sync::LazyLock;
use std::{env, thread};

use cuport_finding::journal::THREADS_VARIABLE;
use cuport_ptx::{AllocationKind, Cores, Launch, Site};
use cuport_replay::Original;

use super::Device;
use super::findings::{self, Arguments, KernelHost};
use super::modules::{DECODING, Function};
use super::unchecked::Failure;
use crate::attributes::{MOST_SHARED, MOST_THREADS, SHARED};
use crate::error::{Error, Result};
use crate::process::{self, Pointer};
use crate::progress::Progress;
use crate::registers;
use crate::streams::WaitTarget;

static CORES: LazyLock<Cores> = LazyLock::new(|| {
    let asked = env::var(THREADS_VARIABLE).ok().and_then(|count| count.parse().ok());
    let count = asked.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
    Cores { count, prepare: process::become_worker }
});

/// What stands between `<<<` and `>>>`.
#[derive(Clone, Copy)]
pub(crate) struct Configuration {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared: u64,
    pub(crate) stream: u64,
    pub(crate) cooperative: bool,
    /// Whether the launch was written with `<<<` and `>>>`, and so has no return value for the program
    /// to check.
    pub(crate) has_brackets: bool,
}

impl Configuration {
    pub(crate) fn new(grid: [u32; 3], block: [u32; 3], shared: u64, stream: u64) -> Self {
        Self { grid, block, shared, stream, cooperative: false, has_brackets: false }
    }

    fn threads(&self) -> u64 {
        self.block.iter().fold(1_u64, |product, &size| product.saturating_mul(size.into()))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Parameters<'a> {
    /// An array with a pointer to each argument.
    List(Pointer<Pointer>),
    /// One buffer that holds all arguments at their offsets.
    Packed(&'a [u8]),
}

/// The two values of `CUfunction_attribute` that a program can set.
const DYNAMIC_LIMIT: u32 = 8;
const CARVE_OUT: u32 = 9;

impl Function {
    fn most_threads(&self) -> u64 {
        let by_registers = self.registers.map_or(u64::MAX, registers::largest_block);
        self.kernel.most_threads.unwrap_or(MOST_THREADS).min(by_registers)
    }

    /// Why a GPU would refuse a launch.
    fn objection(
        &self,
        configuration @ Configuration { grid, block, shared, .. }: Configuration,
    ) -> Option<String> {
        let threads = configuration.threads();
        if grid.contains(&0) || threads == 0 {
            Some(format!("its grid {grid:?} or its block {block:?} is empty"))
        } else if threads > self.most_threads() {
            Some(format!(
                "its block {block:?} has {threads} threads, and may have {}",
                self.most_threads()
            ))
        } else if block[2] > 64 {
            Some(format!("its block {block:?} has more than 64 threads along z"))
        } else if grid[0] > i32::MAX as u32 || grid[1].max(grid[2]) > 65_535 {
            Some(format!("its grid {grid:?} is too large; x reaches 2147483647, and y and z 65535"))
        } else if shared > self.dynamic_limit {
            Some(format!(
                "it asks for {shared} bytes of dynamic shared memory, and may have {}",
                self.dynamic_limit
            ))
        } else {
            None
        }
    }

    pub(crate) fn attribute(&self, which: u32) -> Result<i32> {
        let kernel = &self.kernel;
        let values = [
            self.most_threads(),
            kernel.shared_size,
            0,
            kernel.local_size,
            self.registers.filter(|&count| count > 0).unwrap_or(32),
            kernel.target.into(),
            75,
            0,
            self.dynamic_limit,
            u64::MAX,
        ];
        values.get(which as usize).map(|&value| value as i32).ok_or(Error::InvalidValue)
    }

    pub(crate) fn set_attribute(&mut self, which: u32, value: i32) -> Result {
        match (which, u64::try_from(value)) {
            (DYNAMIC_LIMIT, Ok(size)) if size + self.kernel.shared_size <= MOST_SHARED => {
                self.dynamic_limit = size
            }
            (CARVE_OUT, _) => {}
            _ => return Err(Error::InvalidValue),
        }
        Ok(())
    }

    /// How many blocks one multiprocessor holds.
    pub(crate) fn occupancy(&self, threads: i32, shared: u64) -> Result<i32> {
        let threads = u64::try_from(threads)
            .ok()
            .filter(|&threads| threads > 0)
            .ok_or(Error::InvalidValue)?;
        let by_memory = MOST_SHARED / shared.saturating_add(self.kernel.shared_size).max(1);
        Ok((MOST_THREADS / threads.next_multiple_of(32)).min(by_memory).min(16) as i32)
    }
}

impl Device {
    pub(crate) fn function(&mut self, handle: u64) -> Result<&mut Function> {
        self.modules.function(handle, &mut self.memory)
    }

    /// As `function`, and with its registers counted if a block of `threads` may have too many. That takes a while.
    pub(crate) fn function_for(&mut self, handle: u64, threads: u64) -> Result<&mut Function> {
        let Function { kernel, registers, name, .. } = self.function(handle)?;
        let at_most = (u64::from(kernel.register_estimate()) * 3 / 2 + 16).min(255);
        if registers.is_none()
            && kernel.most_threads.is_none()
            && registers::largest_block(at_most) < threads
        {
            let name = name.clone();
            let count = self
                .modules
                .around(handle)?
                .text_of(&name)
                .and_then(|ptx| registers::count(ptx, &name));
            self.function(handle)?.registers = Some(count.unwrap_or(0));
        }
        self.function(handle)
    }

    /// Runs a kernel. As on a GPU, an error in the kernel is returned by later calls, not by the
    /// launch.
    pub(crate) fn launch(
        &mut self,
        handle: u64,
        configuration: Configuration,
        parameters: Parameters<'_>,
        site: Site,
    ) -> Result {
        self.journal.count_launch();
        let threads = configuration.threads();
        let refusal = match (
            self.stream(configuration.stream),
            self.function_for(handle, threads.min(MOST_THREADS))?,
        ) {
            (Err(error), _) => Some((error, "its stream does not exist".into())),
            (_, function) if function.kernel.shared_size > SHARED => Some((
                Error::InvalidPtx,
                format!(
                    "it has {} bytes of static shared memory, and may have {SHARED}",
                    function.kernel.shared_size
                ),
            )),
            (_, function @ &mut Function { registers: Some(count), .. })
                if (function.most_threads() + 1..=MOST_THREADS).contains(&threads) =>
            {
                let objection = format!(
                    "its {threads} threads have {count} registers each, and a block may have {}; the largest block that fits has {} threads",
                    registers::IN_BLOCK,
                    function.most_threads()
                );
                Some((Error::OutOfResources, objection))
            }
            (_, function) => {
                function.objection(configuration).map(|objection| (Error::InvalidValue, objection))
            }
        };
        if let Some((error, objection)) = refusal {
            let message = format!("the kernel was not launched, since {objection}");
            self.journal.remark(&self.sites, site, &message);
            if configuration.has_brackets {
                let help = "keep the launch within that limit, and check `cudaGetLastError()` after it; the program ended without reading this error";
                self.unchecked.add(Failure { site, error, message, help });
            }
            self.cause = Some(objection);
            return Err(error);
        }
        let function = self.function(handle)?;
        let ranges = function.kernel.parameters.clone();
        let mut bytes = vec![0; ranges.last().map_or(0, |last| last.end)];
        for (range, index) in ranges.iter().zip(0..) {
            let value = match parameters {
                Parameters::Packed(packed) => {
                    packed.get(range.clone()).ok_or(Error::InvalidValue)?
                }
                Parameters::List(list) => {
                    let value = self.get(list.at(index))?;
                    self.reachable(value, range.len() as u64)?.bytes(range.len() as u64)
                }
            };
            bytes[range.clone()].copy_from_slice(value);
        }

        self.check_arguments(handle, (parameters, configuration.has_brackets), site)?;
        self.check_bindings(handle);
        self.gaps.clear();

        let Configuration { grid, block, shared, cooperative, .. } = configuration;
        let workspace = self.allocate(
            if cooperative { 8 } else { 0 },
            AllocationKind::Variable("__workspace".into()),
        )?;
        let [stack_limit, _, heap_limit] = self.limits;
        self.launches += 1;
        let launch = Launch {
            grid,
            block,
            dynamic_shared: shared as u32,
            parameters: &bytes,
            stack_limit,
            heap_limit,
            workspace,
            number: self.launches,
            has_full_footprint: self.streams.are_several(),
            cores: *CORES,
        };
        let (function, errors) = (self.modules.decoded(handle)?, self.journal.errors);
        let module = self.modules.around(handle)?;
        let (symbol, kernel, decoding) = (&*function.name, &function.kernel, *DECODING);
        let original =
            Original { symbol, occurrence: function.occurrence, module, kernel, decoding, launch };
        let replayer = self.replayer.as_mut();
        let kept = replayer.and_then(|replayer| replayer.before(&original, &self.memory));
        let printed_before = self.printed.len();
        let mut host = KernelHost {
            has_flushed: false,
            arguments: Arguments { kernel: &function.name, bytes: &bytes, ranges: &ranges, site },
            stack_limit,
            could_overlap: self.streams.could_overlap(),
            modules: &self.modules,
            sites: &mut self.sites,
            journal: &mut self.journal,
            printed: &mut self.printed,
            progress: Progress::at_terminal(launch.blocks()),
        };
        findings::note_launch();
        host.map_launch(&self.memory);
        let ended = process::with_default_floats(|| {
            function.kernel.launch(launch, &mut self.memory, &mut host)
        });
        let is_all_kept = !host.has_flushed;
        drop(host);
        if let (Some(replayer), Some(kept), Ok(_)) = (&mut *self.replayer, kept, &ended) {
            let replay = || {
                replayer.after(
                    &kept,
                    errors == self.journal.errors,
                    &original,
                    (&self.memory, self.printed.get(printed_before..).filter(|_| is_all_kept)),
                    &|| self.sites.place(site),
                )
            };
            crate::device::replay::kept(process::with_default_floats(replay));
        }
        self.memory.free(workspace, site);
        if !self.memory.ignores_nans {
            self.report_nan(self.memory.nan_for_host());
        }
        self.sticky = ended.as_ref().err().and_then(|&stop| Error::after(stop));
        if let Some(error) = self.sticky.filter(|_| errors == self.journal.errors) {
            let message =
                format!("the kernel failed, and the program never looked: {}", error.text());
            let help = "check what the next `cudaDeviceSynchronize` or `cudaMemcpy` returns";
            self.unchecked.add(Failure { site, error, message, help });
        }
        self.streams.pass(5 + launch.blocks() / 16);
        let stream = self.stream(configuration.stream)?;
        self.issue(stream, site, true, ended.unwrap_or_default());
        if env::var_os("CUDA_LAUNCH_BLOCKING").is_some_and(|value| value == "1") {
            self.wait(WaitTarget::Stream(stream))?;
        }
        Ok(())
    }
}
