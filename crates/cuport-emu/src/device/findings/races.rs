//! The findings about two threads that use the same memory.

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::{Access, Hazard, Memory, Operation, Other};

use super::words;
use crate::sites::{Sites, own_line};

const STALE: &str = "the read may see the old value or the new one; if either will do, make the variable `volatile`, and otherwise decide by what an atomic returns";

pub(super) fn in_shared(
    access: &Access,
    array: &str,
    offset: u64,
    other: &Other,
    hazard: Hazard,
) -> Finding {
    let (this, that) = (words::operation(access.operation), words::operation(other.operation));
    let (kind, message, help) = match (other.is_same_warp, hazard) {
        (_, Hazard::Guard) => (
            FindingKind::UnorderedRead,
            format!("nothing orders this {this} of {array} with another thread's {that}"),
            STALE,
        ),
        (_, Hazard::Lockstep) => (
            FindingKind::WarpLockstep,
            format!("this {this} of {array} is right only if the warp runs in lockstep"),
            "GPUs since 2017 do not promise lockstep; put `__syncwarp()` between each read and write, or use `__shfl_down_sync`",
        ),
        (true, _) => (
            FindingKind::Race,
            format!("this {this} of {array} races with another lane's {that}"),
            "the compiler may keep such values in registers; put `__syncwarp()` or `__syncthreads()` between the two, or use an atomic",
        ),
        (false, _) => (
            FindingKind::Race,
            format!("this {this} of {array} races with another warp's {that}"),
            "put `__syncthreads()` between the two, or use an atomic",
        ),
    };
    Finding::new(kind, message, help)
        .noting(format!("both are at offset {offset}, with no synchronisation between them"))
        .with(
            format!("the {that}, by thread {}, is here", words::index(other.thread)),
            own_line(&other.stack),
        )
}

/// The finding for a race on global memory. `block` is the block that makes `access`, the later of the
/// two accesses.
pub(super) fn in_global(
    access: &Access,
    other: &Other,
    hazard: Hazard,
    block: [u32; 3],
    memory: &Memory,
    sites: &Sites,
) -> Finding {
    let (this, that) = (words::operation(access.operation), words::operation(other.operation));
    let whose = match (other.block == block, other.is_same_warp) {
        (false, _) => "block",
        (true, false) => "warp",
        (true, true) => "lane",
    };
    let (kind, message) = match hazard {
        Hazard::Lockstep => (
            FindingKind::WarpLockstep,
            format!("this {this} of global memory is right only if the warp runs in lockstep"),
        ),
        Hazard::Guard => (
            FindingKind::UnorderedRead,
            format!("nothing orders this {this} of global memory with another {whose}'s {that}"),
        ),
        Hazard::Texture => (
            FindingKind::Race,
            "this texture is bound to memory that the same launch writes".into(),
        ),
        _ => (
            FindingKind::Race,
            format!("this {this} of global memory races with another {whose}'s {that}"),
        ),
    };
    let mixes = (access.operation == Operation::Atomic) != (other.operation == Operation::Atomic);
    let help = match (hazard, whose) {
        (Hazard::Lockstep, _) => {
            "GPUs since 2017 do not promise lockstep; put `__syncwarp()` between the two"
        }
        (Hazard::Guard, _) => STALE,
        (Hazard::Texture, _) => {
            "a fetch may give the old value or the new one, even after a barrier; write to a second array, and swap the two between launches"
        }
        (Hazard::NarrowAtomic, _) => {
            "an atomic whose name ends in `_block` is atomic only within its block; drop that ending"
        }
        (Hazard::NarrowFence, _) => {
            "`__threadfence_block()` orders nothing for other blocks; use `__threadfence()` before the flag is set"
        }
        (Hazard::LockWithoutFence, _) => {
            "taking a lock orders nothing by itself; put `__threadfence()` right after it, and before giving the lock up"
        }
        (Hazard::NoFence, _) => {
            "if a flag or a lock is meant to order the two, put `__threadfence()` between the earlier access and the setting of that flag"
        }
        (_, "block") if mixes => {
            "make both atomic, or move the plain access to a launch of its own; `__syncthreads()` does not reach across blocks"
        }
        (_, "block") => {
            "use an atomic such as `atomicAdd`, give each thread an element of its own, or split the kernel in two; `__syncthreads()` does not reach across blocks"
        }
        _ => {
            "use an atomic such as `atomicAdd`, give each thread an element of its own, or put `__syncthreads()` between the two"
        }
    };
    let label = format!(
        "the {that}, by block {}, thread {}, is here",
        words::index(other.block),
        words::index(other.thread)
    );
    let finding = Finding::new(kind, message, help).with(label, own_line(&other.stack));
    words::with_place(finding, "both are at", access.address, memory, sites)
}
