//! Refuses a kernel that Rust accepts, but for which a GPU lacks the room or does not keep Rust's promises.

use std::collections::HashMap;

use cuport_syntax::ptx::{Instruction, Space, Statement, Variable};

use super::finish::Finished;

const MOST_SHARED: u64 = 48 << 10;
/// The local memory that a GPU gives a thread.
const MOST_STACK: u64 = 512 << 10;
/// The alignment of a GPU's allocations. ptxas accepts a larger one for a variable, but does not
/// always keep it.
const MOST_ALIGN: u64 = 256;

fn check_alignment(kernel: &str, what: &str, align: u64) -> Result<(), String> {
    if align > MOST_ALIGN {
        return Err(format!(
            "`{kernel}` has a {what} that is aligned to {align}, and a GPU aligns to at most {MOST_ALIGN}; lower the type's `align`"
        ));
    }
    Ok(())
}

/// `variables` has the size and the alignment of each shared variable.
pub(super) fn check_shared(
    kernel: &str,
    variables: impl Iterator<Item = [u64; 2]>,
) -> Result<(), String> {
    let mut bytes = 0_u64;
    for [size, align] in variables {
        check_alignment(kernel, "shared variable", align)?;
        bytes = bytes.next_multiple_of(align) + size;
    }
    if bytes > MOST_SHARED {
        return Err(format!(
            "`{kernel}` declares {bytes} bytes of shared memory, and the limit is {MOST_SHARED}; use `dynamic_shared` for more"
        ));
    }
    Ok(())
}

pub(super) fn check_statics<'a>(
    kernel: &str,
    variables: impl Iterator<Item = &'a Variable>,
) -> Result<(), String> {
    let most = variables.map(|it| it.align).max();
    check_alignment(kernel, "constant or a static", most.unwrap_or(1))
}

/// `functions` has the kernel's functions with their indices, each after those that it calls.
/// Returns the bytes that the deepest chain of calls needs.
pub(super) fn check_stack<'a>(
    kernel: &str,
    functions: impl Iterator<Item = (usize, &'a Finished<'a>)>,
    max_depth: u64,
) -> Result<u64, String> {
    let (mut depths, mut bytes, mut has_atomics) = (HashMap::<usize, u64>::new(), 0, false);
    let mut recurses = false;
    for (index, Finished { body, calls, .. }) in functions {
        let frame = body.iter().filter_map(Statement::variable).find(|it| it.space == Space::Local);
        check_alignment(kernel, "local variable", frame.map_or(1, |it| it.align))?;
        let below = calls.iter().filter_map(|&(callee, _)| depths.get(&callee?)).max();
        bytes = frame.map_or(0, |it| it.size) + below.unwrap_or(&0);
        // A recursive call leads to a function that comes later, or to this one.
        recurses |=
            calls.iter().any(|(callee, _)| callee.is_some_and(|it| !depths.contains_key(&it)));
        depths.insert(index, bytes);
        has_atomics |= body.iter().filter_map(Statement::instruction).any(is_generic_atomic);
    }
    bytes *= if recurses { 1 + max_depth } else { 1 };
    if bytes > MOST_STACK {
        Err(format!(
            "the local variables of `{kernel}` take {bytes} bytes, and a thread has {MOST_STACK}; pass the large arrays in as `&[Global<T>]`"
        ))
    } else if bytes > 0 && has_atomics {
        Err(format!(
            "`{kernel}` uses an atomic type of `core` that may be a local variable, and a GPU has no atomics for those; use a cell's atomic updates"
        ))
    } else {
        Ok(bytes)
    }
}

/// Whether `instruction` is atomic, and its address may lead to any kind of memory.
fn is_generic_atomic(instruction: &Instruction<'_>) -> bool {
    let has = |words: &[&str]| instruction.opcode.split('.').any(|word| words.contains(&word));
    let is_access = matches!(instruction.name(), "ld" | "st");
    (instruction.name() == "atom" || (is_access && has(&["relaxed", "acquire", "release"])))
        && !has(&["global", "shared"])
}
