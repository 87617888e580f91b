//! Launches, and what a program can ask about a kernel.

use cuport_ptx::{Kind, Launch, Site};

use crate::attributes::{MOST_SHARED, MOST_THREADS};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::findings::{self, Arguments, KernelHost};
use crate::modules::Function;
use crate::process::{self, Pointer};

/// What stands between `<<<` and `>>>`.
#[derive(Clone, Copy)]
pub(crate) struct Configuration {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared: u64,
    pub(crate) stream: u64,
    pub(crate) cooperative: bool,
}

impl Configuration {
    pub(crate) fn new(grid: [u32; 3], block: [u32; 3], shared: u64, stream: u64) -> Self {
        Self { grid, block, shared, stream, cooperative: false }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Parameters<'a> {
    /// A pointer to each.
    List(Pointer<Pointer>),
    /// All of them, laid out already.
    Packed(&'a [u8]),
}

/// The numbers of `CUfunction_attribute`.
const DYNAMIC_LIMIT: u32 = 8;
const CARVE_OUT: u32 = 9;

impl Function {
    fn most_threads(&self) -> u64 {
        self.kernel.most_threads.unwrap_or(MOST_THREADS)
    }

    /// Why a GPU would refuse a launch.
    fn objection(
        &self,
        Configuration { grid, block, shared, .. }: Configuration,
    ) -> Option<String> {
        let threads =
            block.iter().fold(1_u64, |product, &size| product.saturating_mul(size.into()));
        if grid.contains(&0) || threads == 0 {
            Some(format!("its grid {grid:?} or its block {block:?} is empty"))
        } else if threads > self.most_threads() || block[2] > 64 {
            Some(format!(
                "its block {block:?} has more than {} threads, or more than 64 along z",
                self.most_threads()
            ))
        } else if grid[0] > i32::MAX as u32 || grid[1].max(grid[2]) > 65_535 {
            Some(format!("its grid {grid:?} is too large; y and z reach 65535"))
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
            32,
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

    /// As on a GPU, what goes wrong in the kernel shows only in later calls.
    pub(crate) fn launch(
        &mut self,
        handle: u64,
        configuration: Configuration,
        parameters: Parameters<'_>,
        site: Site,
    ) -> Result {
        self.streams.check(configuration.stream)?;
        let function = self.function(handle)?;
        if let Some(objection) = function.objection(configuration) {
            self.journal.remark(
                &self.sites,
                site,
                &format!("the kernel was not launched, since {objection}"),
            );
            return Err(Error::InvalidValue);
        }
        let ranges = function.kernel.parameters.clone();
        let mut bytes = vec![0; ranges.last().map_or(0, |last| last.end)];
        for (range, index) in ranges.iter().zip(0..) {
            let value = match parameters {
                Parameters::Packed(packed) => {
                    packed.get(range.clone()).ok_or(Error::InvalidValue)?
                }
                Parameters::List(list) => {
                    let value = self.reachable(list.at::<Pointer>(8 * index), 8)?.follow();
                    self.reachable(value, range.len() as u64)?.bytes(range.len() as u64)
                }
            };
            bytes[range.clone()].copy_from_slice(value);
        }

        let Configuration { grid, block, shared, cooperative, .. } = configuration;
        let workspace =
            self.allocate(if cooperative { 8 } else { 0 }, Kind::Variable("__workspace".into()))?;
        let [stack_limit, _, heap_limit] = self.limits;
        let launch = Launch {
            grid,
            block,
            dynamic_shared: shared as u32,
            parameters: &bytes,
            stack_limit,
            heap_limit,
            workspace,
        };
        let function = self.modules.decoded(handle)?;
        let mut host = KernelHost {
            arguments: Arguments { kernel: &function.name, bytes: &bytes, ranges: &ranges, site },
            stack_limit,
            could_overlap: self.streams.could_overlap(),
            modules: &self.modules,
            sites: &mut self.sites,
            journal: &mut self.journal,
            printed: &mut self.printed,
        };
        findings::note_launch();
        host.map_launch(&self.memory);
        let ended = process::with_default_floats(|| {
            function.kernel.launch(launch, &mut self.memory, &mut host)
        });
        self.memory.free(workspace, site);
        self.sticky = ended.err().and_then(Error::after);
        self.streams.pass(5 + grid.iter().map(|&size| u64::from(size)).product::<u64>() / 16);
        Ok(())
    }
}
