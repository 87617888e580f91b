//! Decides whether two unordered accesses to the same element are a fault, and which `Hazard` it
//! is.
//!
//! Correct programs also have such pairs, in flags, locks and compare-and-swap loops. The rules
//! recognise those idioms by the `Semantics` of the two instructions.

use crate::races::semantics::{Accessor, Scope};
use crate::{Hazard, Operation};

/// One thread's access.
#[derive(Clone, Copy)]
pub(crate) struct LaneAccess<'a> {
    pub(crate) accessor: &'a Accessor,
    /// Whether the access changed the value in memory.
    pub(crate) changes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Distance {
    /// Two lanes that executed one instruction together.
    Instruction,
    Warp,
    Block,
    Grid,
}

impl LaneAccess<'_> {
    pub(crate) fn is_atomic(self) -> bool {
        self.accessor.semantics.scope.is_some()
    }

    /// A store without a memory order.
    pub(crate) fn is_plain_store(self) -> bool {
        self.accessor.operation == Operation::Write && !self.is_atomic()
    }
}

/// The hazard between two unordered accesses, or `None` if they are harmless. `has_seen` says
/// whether the later thread has read a flag that was set after the earlier access.
pub(crate) fn hazard(
    earlier: LaneAccess<'_>,
    later: LaneAccess<'_>,
    distance: Distance,
    has_seen: bool,
) -> Option<Hazard> {
    let [first, second] = [earlier, later].map(|side| side.accessor.semantics);
    // Storing the value that is already there cannot affect the earlier access, so it is no race.
    // The same holds for an atomic that follows a plain store, changes nothing and has no used
    // result.
    let is_blind = later.accessor.operation == Operation::Atomic
        && !second.is_used
        && earlier.is_plain_store();
    let repeats = (later.is_plain_store() || is_blind) && !later.changes;
    if !(earlier.changes || later.changes) || repeats || (first.in_library && second.in_library) {
        return None;
    }
    if let Some(read) = [first, second].iter().find(|semantics| semantics.is_texture) {
        return Some(if read.is_data { Hazard::Texture } else { Hazard::Guard });
    }
    if earlier.is_atomic() && later.is_atomic() {
        let is_narrow =
            [first, second].iter().any(|semantics| semantics.scope == Some(Scope::Block));
        return (is_narrow && distance == Distance::Grid).then_some(Hazard::NarrowAtomic);
    }
    let only_reads = |side: LaneAccess<'_>| {
        side.accessor.operation == Operation::Read || (side.is_atomic() && !side.changes)
    };
    match (only_reads(earlier), only_reads(later)) {
        (true, _) => of_read(earlier, later, distance, true),
        (_, true) => of_read(later, earlier, distance, false),
        // These two arms allow a plain store that gives up a lock which an exchange takes, and one
        // that resets an atomic ticket counter after all tickets have been drawn.
        _ if [first, second].iter().any(|semantics| semantics.swaps && semantics.is_used) => None,
        _ if earlier.is_atomic() && first.is_used && has_seen => None,
        _ if distance == Distance::Warp && first.volatile && second.volatile => {
            Some(Hazard::Lockstep)
        }
        _ => Some(Hazard::Unordered),
    }
}

fn of_read(
    reader: LaneAccess<'_>,
    writer: LaneAccess<'_>,
    distance: Distance,
    read_is_first: bool,
) -> Option<Hazard> {
    let [read, write] = [reader, writer].map(|side| side.accessor.semantics);
    let sets_flag = writer.is_atomic() || (write.volatile && (write.is_uniform || read.polls));
    let is_signal = match reader.is_atomic() {
        true => read.steers && (read.polls || read.swaps || write.volatile),
        false => read.volatile && read.steers && sets_flag,
    };
    // A compare-and-swap loop starts with a plain read. A stale value does no harm there, because
    // the loop then tries again.
    let is_retried = write.compares && read.steers && read.is_data;
    let guards = !read.is_data && (writer.is_atomic() || write.is_uniform || write.volatile);
    if is_signal || is_retried {
        None
    } else if guards || read.polls || (read.volatile && writer.is_atomic()) {
        Some(Hazard::Guard)
    } else if distance == Distance::Warp && (read_is_first || read.volatile) {
        Some(Hazard::Lockstep)
    } else {
        Some(Hazard::Unordered)
    }
}
