//! A hash of the layouts that a type's pointers lead to.
//!
//! A constant cannot refer to itself, which the hash of a tree's node would have to do. So a type has
//! one hash for each [`Depth`], and the target of a pointer is hashed at a depth of one less.

use core::marker::PhantomData;

use crate::Stored;
use crate::data::Fingerprint;

/// The number of pointers in a row that are still followed, written as a type: `()` is zero, and
/// `(D,)` is one more than `D`.
pub trait Depth: Sized {
    /// What a pointer to `T` reaches at this depth.
    type Pointer<T: Stored>: Reach<Self>;
}

impl Depth for () {
    type Pointer<T: Stored> = ();
}

impl<D: Depth> Depth for (D,) {
    type Pointer<T: Stored> = Target<T>;
}

/// What a type's pointers lead to, up to `D` of them in a row. `()` leads nowhere.
pub trait Reach<D> {
    /// A hash of those layouts.
    const CUPORT_HASH: u64;
}

impl<D> Reach<D> for () {
    const CUPORT_HASH: u64 = 0;
}

/// A `T` behind a pointer.
pub struct Target<T>(PhantomData<T>);

impl<T: Stored, D: Depth> Reach<(D,)> for Target<T> {
    const CUPORT_HASH: u64 = Fingerprint(T::FINGERPRINT).and(reached::<T, D>()).0;
}

/// The hash of what the pointers in `T` lead to.
pub const fn reached<T: Stored, D: Depth>() -> u64 {
    <T::Reached<D> as Reach<D>>::CUPORT_HASH
}

type FourMore<D> = ((((D,),),),);

/// The depth to which a kernel's parameters are compared at compile time. Beyond it, the header of
/// each inner array is checked as the kernel runs.
pub type Deepest = FourMore<FourMore<()>>;
