//! The layouts of Rust's types.
//!
//! A constant cannot refer to itself, as the layout of a tree's node would. So a type has a layout
//! for each [`Depth`], and what a pointer leads to is described one level less deeply.

use core::ffi::c_void;
use core::marker::PhantomData;

use super::{Kind, Layout};
use crate::CType;

/// How many more pointers are followed: none for `()`, and one more than `D` for `(D,)`.
pub trait Depth {
    /// The depth behind a pointer.
    type Less: Depth;
    /// What a pointer to `T` is described as leading to.
    type Pointee<T: CType>: Described<Self::Less>;
}

impl Depth for () {
    type Less = ();
    type Pointee<T: CType> = c_void;
}

impl<D: Depth> Depth for (D,) {
    type Less = D;
    type Pointee<T: CType> = T::Described<D>;
}

type FourMore<D> = ((((D,),),),);

/// A type with a layout.
pub trait Described<D> {
    /// It, and what lies behind up to `D` pointers in a row.
    const LAYOUT: &'static Layout;
}

/// The layout of a kernel's parameter, to a depth of eight pointers.
pub const fn of<T: CType>() -> &'static Layout {
    Of::<T, FourMore<FourMore<()>>>::LAYOUT
}

/// Finds the layout of a field, whose type need not be a [`CType`]. Rust takes the inherent
/// `LAYOUT` if it is one, and that of [`Undescribed`] if not.
pub struct Of<T, D>(PhantomData<(T, D)>);

impl<T: CType, D: Depth> Of<T, D> {
    /// That of `T`.
    pub const LAYOUT: &'static Layout = <T::Described<D> as Described<D>>::LAYOUT;
}

/// See [`Of`].
pub trait Undescribed {
    /// Only a size and an alignment.
    const LAYOUT: &'static Layout;
}

impl<T, D> Undescribed for Of<T, D> {
    const LAYOUT: &'static Layout = &Layout::sized::<T>("", Kind::Opaque);
}

impl<T: CType, D: Depth> Described<D> for *mut T {
    const LAYOUT: &'static Layout =
        &Layout::sized::<Self>("", Kind::Pointer(<D::Pointee<T> as Described<D::Less>>::LAYOUT));
}

impl<T: CType, D: Depth> Described<D> for *const T {
    const LAYOUT: &'static Layout = <*mut T as Described<D>>::LAYOUT;
}

impl<T: CType, D: Depth, const N: usize> Described<D> for [T; N] {
    const LAYOUT: &'static Layout = &Layout::sized::<Self>("", Kind::Array(Of::<T, D>::LAYOUT));
}

macro_rules! plain {
    ($kind:ident, $is_signed:literal: $($type:ty),*) => {$(
        impl<D> Described<D> for $type {
            const LAYOUT: &'static Layout = &Layout { is_signed: $is_signed, ..Layout::sized::<Self>("", Kind::$kind) };
        }
    )*};
}

plain!(Integer, true: i8, i16, i32, i64, isize);
plain!(Integer, false: u8, u16, u32, u64, usize, bool);
plain!(Float, true: f32, f64);
plain!(Opaque, false: c_void);
