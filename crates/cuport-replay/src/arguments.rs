//! Reads the arguments of an original's launch, and lays them out for its port.

use cuport_data::{Argument, ArgumentForm, Element, Holder, Number};
use cuport_ptx::{Channel, Memory};
use serde::{Deserialize, Serialize};

use crate::{Bound, Original, Parameter, Passing};

/// The address of an empty slice, which must not be null and must be aligned for any type.
const DANGLING: u64 = 4096;

/// The number of bytes from `address` to the end of its allocation.
fn rest(memory: &Memory, address: u64) -> Option<u64> {
    memory.live(address, 0).map(|found| found.base + found.size - address)
}

/// Each argument of a launch.
pub(crate) fn all(
    arguments: &[Argument],
    original: &Original<'_>,
    memory: &Memory,
) -> Vec<LaunchArgument> {
    let read = |argument: &Argument| {
        given(argument, original, memory).unwrap_or(LaunchArgument::Nothing(0))
    };
    arguments.iter().map(read).collect()
}

fn given(argument: &Argument, original: &Original<'_>, memory: &Memory) -> Option<LaunchArgument> {
    let size = match argument.form {
        ArgumentForm::Value => argument.element.size(),
        ArgumentForm::Array(length) => argument.element.size() * length,
        ArgumentForm::Pointer | ArgumentForm::Texture | ArgumentForm::Surface => 8,
    };
    let bytes = match &argument.holder {
        Holder::Parameter(index) => {
            let whole =
                &original.launch.parameters[original.kernel.parameters.get(*index)?.clone()];
            whole.get(argument.offset as usize..(argument.offset + size) as usize)?
        }
        Holder::Variable(names) => {
            let (start, whole) = names.iter().find_map(|name| original.module.variable(name))?;
            let address = start + argument.offset;
            match argument.form {
                ArgumentForm::Array(0) => {
                    return Some(LaunchArgument::Memory { address, size: whole });
                }
                ArgumentForm::Value | ArgumentForm::Array(_) => {
                    return Some(LaunchArgument::Memory { address, size });
                }
                _ => memory.read(address, size)?,
            }
        }
    };
    let word = || Number::Unsigned(8).bits(bytes);
    Some(match argument.form {
        ArgumentForm::Pointer => {
            rest(memory, word()).map_or(LaunchArgument::Nothing(word()), |size| {
                LaunchArgument::Memory { address: word(), size }
            })
        }
        ArgumentForm::Texture | ArgumentForm::Surface => {
            let (image, sampler) = memory.textures.get(&word())?;
            let [x, y, z] = image.size.map(|count| count as u32);
            let [a, b, c] = sampler.edges.map(|edge| edge as u32);
            LaunchArgument::Texture {
                address: image.address,
                is_half: (image.channel, image.bytes) == (Channel::Float, 2),
                size: rest(memory, image.address)?.min(image.pitch * image.size[1] * image.size[2]),
                sampler: [
                    x,
                    y,
                    z,
                    (image.pitch / image.texel()) as u32,
                    a,
                    b,
                    c,
                    sampler.linear.into(),
                    sampler.normalized.into(),
                ],
            }
        }
        _ => LaunchArgument::Bytes(bytes.into()),
    })
}

/// Converts the number in `bytes` from the type `from` to the type `to`, which has `size` bytes.
fn converted(bytes: &[u8], from: Number, to: Number, size: u64) -> Vec<u8> {
    let bits = from.bits(bytes);
    let (real, whole) = from
        .float(bits)
        .map_or((from.integer(bits) as f64, from.integer(bits)), |real| (real, real as i128));
    match to {
        _ if to == from => bytes.into(),
        Number::Float(4) => (real as f32).to_le_bytes().into(),
        Number::Float(_) => real.to_le_bytes().into(),
        _ => whole.to_le_bytes()[..size as usize].into(),
    }
}

/// The bytes of the PTX parameters for one Rust parameter. A slice has two, its address and its
/// length.
pub(crate) fn words(
    parameter: &Parameter,
    bound: Bound,
    arguments: &[Argument],
    given: &[LaunchArgument],
    memory: &Memory,
) -> Result<Vec<Vec<u8>>, String> {
    let Some(index) = bound.index() else { return Ok(vec![vec![0; 8]; 2]) };
    let (address, size) = match given[index] {
        LaunchArgument::Texture { sampler, .. } if bound == Bound::Sampler(index) => {
            return Ok(vec![sampler.map(u32::to_le_bytes).concat()]);
        }
        LaunchArgument::Memory { address, size }
        | LaunchArgument::Texture { address, size, .. } => (address, size),
        _ => (DANGLING, 0),
    };
    let before = memory.live(address, 0).map_or(0, |found| address - found.base);
    let (address, size) = match bound {
        Bound::Offset(_, element) => {
            return Ok(vec![
                (before / element.max(1)).to_le_bytes()[..parameter.size.min(8) as usize].into(),
            ]);
        }
        Bound::Whole(_) => {
            let before = before - before % parameter.size.max(1);
            (address - before, size + before)
        }
        _ => (address, size),
    };
    let [start, length] =
        [address, size / parameter.size.max(1)].map(|word| Vec::from(word.to_le_bytes()));
    Ok(match parameter.passing {
        Passing::Slice(_) | Passing::Heap => vec![start, length],
        _ if parameter.is_pointer()
            && let LaunchArgument::Nothing(word) = given[index] =>
        {
            vec![word.to_le_bytes().into()]
        }
        _ if parameter.is_pointer() => vec![start],
        // `Nothing(0)` is accepted, because nvcc drops a device variable that the original never
        // reads.
        Passing::Single(_)
            if size < parameter.size && given[index] != LaunchArgument::Nothing(0) =>
        {
            return Err(format!("`{}` leads to less than one `{}`", parameter.name, parameter.ty));
        }
        Passing::Single(_) => vec![start],
        Passing::Value => {
            let bytes = if let LaunchArgument::Bytes(bytes) = &given[index] {
                Some(&bytes[..])
            } else {
                memory.read(address, size)
            };
            vec![match (bytes, &arguments[index].element, parameter.number()) {
                (Some(bytes), Element::Number(from), Some(to)) => {
                    converted(bytes, *from, to, parameter.size)
                }
                (bytes, ..) => bytes.map_or(vec![0; parameter.size as usize], Vec::from),
            }]
        }
    })
}

/// An argument of one launch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum LaunchArgument {
    /// A parameter's value.
    Bytes(Vec<u8>),
    /// A device variable, or the memory from a pointer's target to the end of its allocation.
    #[allow(missing_docs)]
    Memory { address: u64, size: u64 },
    /// A texture: the memory of its texels, and the fields of its `cuport_kernel::Sampler`.
    #[allow(missing_docs)]
    Texture { address: u64, size: u64, sampler: [u32; 9], is_half: bool },
    /// The address of a pointer into no allocation. It is 0 for a null pointer, and for an argument
    /// that cannot be found.
    Nothing(u64),
}
