//! Finds data races between a kernel's threads. `run::races` and `run::access` hand each access to this module.
//!
//! # The model
//!
//! Two accesses race if they touch the same bytes, come from different threads, at least one changes the value,
//! and nothing orders them. The emulator follows one schedule, and asks of each new access whether the earlier ones
//! that it remembers happen before it. So it finds a race whichever way that schedule has gone.
//!
//! These order two accesses:
//!
//! - The end of a launch. All records are dropped there.
//! - A barrier or a `__syncwarp` that both threads pass. Each block has a logical clock for these, in `order`.
//! - A handover: a fence after the first access, and then a flag or an atomic that the second thread reads.
//!
//! A vector clock for each thread would be exact, but far too slow for a million threads. So a handover is followed
//! loosely: a thread that reads a flag is ordered after all that was fenced before the flag was set. That can miss a
//! race, and never makes a false one.
//!
//! # What is remembered
//!
//! Shadow memory keeps a few earlier accesses for each element, chosen as the likeliest to race with a later one.
//!
//! | memory | module | kept for an element |
//! |---|---|---|
//! | shared | `shared` | the latest write, the latest read, a read by another thread, and a write that an atomic has displaced |
//! | global | `global` | the latest write and one other access, in the allocations that the launch may write |
//!
//! Both have a fast path for a row, where a warp's lanes use consecutive elements.
//!
//! # What is reported
//!
//! Right programs have unordered pairs too, in flags, locks and compare-and-swap loops. `lower::semantics` works
//! out what each instruction does with its value, and `global::rules` tells those idioms from faults by that.
//!
//! Order between launches, copies and the host is not decided here, but in the emulator's streams, from a
//! launch's `Footprint`.

mod global;
pub(crate) mod order;
mod semantics;
pub(crate) mod shared;

pub(crate) use self::global::check::{Race, RaceCheck};
pub(crate) use self::global::history::{History, ResidentWarp};
pub(crate) use self::global::shadow::Shadow;
pub(crate) use self::semantics::{ACCESSOR_BITS, Accessor, Scope, Semantics};
