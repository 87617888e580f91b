use std::fmt;

use serde::{Deserialize, Serialize};

/// The sorts of [`Finding`](crate::Finding). `cuport explain` describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum FindingKind {
    DevicePointerOnHost,
    HostPointerOnDevice,
    OutOfBounds,
    UseAfterFree,
    InvalidFree,
    Misaligned,
    BadCopy,
    InvalidSymbol,
    Race,
    NoProgress,
    StackOverflow,
    MissingSync,
    UncheckedError,
    HostUseOfSymbol,
    UninitializedRead,
    WarpLockstep,
    DivergentBarrier,
    UnorderedRead,
    IndexOverflow,
    UnsetVariable,
    MissingLane,
    BadArgument,
    LayoutMismatch,
    BadComparison,
    WindowsInteger,
    NotANumber,
    Leak,
}

impl FindingKind {
    /// Every kind.
    pub const ALL: [Self; 27] = [
        Self::DevicePointerOnHost,
        Self::HostPointerOnDevice,
        Self::OutOfBounds,
        Self::UseAfterFree,
        Self::InvalidFree,
        Self::Misaligned,
        Self::BadCopy,
        Self::InvalidSymbol,
        Self::Race,
        Self::NoProgress,
        Self::StackOverflow,
        Self::MissingSync,
        Self::UncheckedError,
        Self::HostUseOfSymbol,
        Self::UninitializedRead,
        Self::WarpLockstep,
        Self::DivergentBarrier,
        Self::UnorderedRead,
        Self::IndexOverflow,
        Self::UnsetVariable,
        Self::MissingLane,
        Self::BadArgument,
        Self::LayoutMismatch,
        Self::BadComparison,
        Self::WindowsInteger,
        Self::NotANumber,
        Self::Leak,
    ];

    /// Whether it is a warning that does not fail a case of the matrix.
    pub fn may_be_meant(self) -> bool {
        matches!(self, Self::NotANumber | Self::Leak)
    }

    /// A warning neither stops the program nor changes its exit status.
    pub fn is_warning(self) -> bool {
        self.may_be_meant()
            || matches!(
                self,
                Self::UninitializedRead
                    | Self::WarpLockstep
                    | Self::DivergentBarrier
                    | Self::UnorderedRead
            )
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
