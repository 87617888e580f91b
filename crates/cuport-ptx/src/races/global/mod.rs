//! Races on global memory. A `RaceCheck` checks a warp's access against the `Shadow` of an allocation, and then records it
//! there. The `History` has the details of the recorded accesses, and knows which are ordered.

mod cached_update;
pub(crate) mod check;
pub(crate) mod history;
mod rules;
pub(crate) mod shadow;
