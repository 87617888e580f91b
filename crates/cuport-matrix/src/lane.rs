use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// A column of the matrix: which program runs, and on what. It has nothing to do with a warp's
/// lanes.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Lane {
    LegacyGpu,
    PortGpu,
    LegacyEmu,
    PortEmu,
    PortCpu,
}

impl Lane {
    pub(crate) const ALL: [Self; 5] =
        [Self::LegacyGpu, Self::PortGpu, Self::LegacyEmu, Self::PortEmu, Self::PortCpu];

    pub(crate) fn is_legacy(self) -> bool {
        matches!(self, Self::LegacyGpu | Self::LegacyEmu)
    }

    pub(crate) fn needs_gpu(self) -> bool {
        matches!(self, Self::LegacyGpu | Self::PortGpu)
    }

    pub(crate) fn needs_ptx(self) -> bool {
        matches!(self, Self::PortGpu | Self::PortEmu)
    }

    pub(crate) fn is_emulated(self) -> bool {
        matches!(self, Self::LegacyEmu | Self::PortEmu)
    }

    /// The arguments that this lane passes before the case's own.
    pub(crate) fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::LegacyGpu | Self::LegacyEmu => &[],
            Self::PortGpu | Self::PortEmu => &["--backend", "gpu"],
            Self::PortCpu => &["--backend", "cpu"],
        }
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// One case of one sample in one lane.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub(crate) sample: String,
    pub(crate) case: String,
    pub(crate) lane: Lane,
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.sample, self.case, self.lane)
    }
}
