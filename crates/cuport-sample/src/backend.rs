use anyhow::bail;
use cuport_device::Gpu;

/// The value of `--backend`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// The GPU if there is one, else the CPU
    Auto,
    /// The port's kernels, through cudarc
    Gpu,
    /// Pure Rust
    Cpu,
}

impl Backend {
    /// Opens the GPU if that is the choice, and says on stderr what was chosen.
    pub fn open(self) -> anyhow::Result<Option<Gpu>> {
        if self == Self::Cpu {
            eprintln!("back end: cpu");
            return Ok(None);
        }
        match Gpu::open() {
            Ok(gpu) => {
                eprintln!("back end: gpu ({})", gpu.name()?);
                Ok(Some(gpu))
            }
            Err(cause) if self == Self::Auto => {
                eprintln!("back end: cpu, because {cause}");
                Ok(None)
            }
            Err(cause) => bail!("--backend gpu needs a GPU, but {cause}; use --backend cpu"),
        }
    }
}
