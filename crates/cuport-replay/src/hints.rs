//! Finds properties of a launch's arguments that can make a port fail, and that the kernel's source
//! does not show.

use std::fmt;

use cuport_ptx::Memory;
use serde::{Deserialize, Serialize};

use crate::{Bound, LaunchArgument, Parameter, Passing};

/// A possible cause of a failed replay. The strings are names of the port's parameters.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Hint {
    /// One array is passed both as the first parameter, which is read-only, and as the second,
    /// which is written.
    Overlap(String, String),
    /// A texture holds 16-bit floats.
    Halves(String),
    /// A pointer leads into the middle of its allocation.
    Inner(String),
    /// A pointer leads into no allocation.
    Stray(String),
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overlap(read, written) => write!(
                f,
                "the program passes one array as both `{read}` and `{written}`, so both have to be slices of `Global` cells"
            ),
            Self::Halves(name) => {
                write!(f, "the texture `{name}` holds 16-bit floats, so its texels are `halves`")
            }
            Self::Inner(name) => write!(
                f,
                "`{name}` starts inside its allocation; with a parameter `{name}_at: isize` for that place, it is all of it"
            ),
            Self::Stray(name) => {
                write!(f, "`{name}` points into no allocation, so its slice is empty")
            }
        }
    }
}

/// The hints for a launch whose replay has failed. `panic` is the port's message, if it has
/// panicked.
pub(crate) fn of(
    parameters: &[Parameter],
    bound: &[Bound],
    given: &[LaunchArgument],
    memory: &Memory,
    panic: Option<&str>,
) -> Vec<Hint> {
    let slices = Vec::from_iter(parameters.iter().zip(bound).filter_map(|(parameter, &bound)| {
        let Passing::Slice(is_written) = parameter.passing else { return None };
        Some((&parameter.name, is_written, bound, &given[bound.index()?]))
    }));
    let last_number = panic.and_then(|message| message.rsplit(' ').next()?.parse::<u64>().ok());
    let is_before_start = last_number.is_some_and(|index| index > u64::MAX / 2);
    let hint = |&(name, is_written, bound, given): &(&String, bool, Bound, &LaunchArgument)| {
        match *given {
            LaunchArgument::Texture { is_half: true, .. }
                if !parameters.iter().any(|it| it.name == *name && it.ty.starts_with("halves")) =>
            {
                Some(Hint::Halves(name.clone()))
            }
            LaunchArgument::Nothing(1..) if panic.is_some() => Some(Hint::Stray(name.clone())),
            LaunchArgument::Memory { address, .. } if is_before_start => {
                let is_inner = memory.live(address, 0).is_some_and(|found| found.base != address);
                (is_inner && matches!(bound, Bound::Argument(_))).then(|| Hint::Inner(name.clone()))
            }
            LaunchArgument::Memory { .. } if !is_written && panic.is_none() => {
                let base = |given: &LaunchArgument| {
                    if let LaunchArgument::Memory { address, .. } = *given {
                        memory.live(address, 0).map(|it| it.base)
                    } else {
                        None
                    }
                };
                let (written, ..) =
                    slices.iter().find(|other| other.1 && base(other.3) == base(given))?;
                Some(Hint::Overlap(name.clone(), written.to_string()))
            }
            _ => None,
        }
    };
    slices.iter().filter_map(hint).collect()
}
