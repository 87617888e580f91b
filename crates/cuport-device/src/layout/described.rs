//! The layouts of Rust's types.
//!
//! A constant cannot refer to itself, which the layout of a tree's node would have to do. So a type has
//! one layout for each [`Depth`], and the target of a pointer is described at a depth of one less.

use core::ffi::c_void;
use core::marker::PhantomData;

use super::{Layout, LayoutKind};
use crate::CType;

/// The number of pointers in a row that a layout still follows, written as a type: `()` is zero,
/// and `(D,)` is one more than `D`.
pub trait Depth {
    /// The depth that is left after following one pointer.
    type Less: Depth;
    /// The type that describes the target of a pointer to `T`. At depth zero it is `c_void`.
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
    /// The type's layout, including what lies behind up to `D` pointers in a row.
    const LAYOUT: &'static Layout;
}

/// The layout of a kernel's parameter, to a depth of eight pointers.
pub const fn of<T: CType>() -> &'static Layout {
    Of::<T, FourMore<FourMore<()>>>::LAYOUT
}

/// Finds the layout of a field's type `T`, which need not be a [`CType`]. If `T` is a `CType`,
/// `Of::LAYOUT` resolves to the inherent constant. Otherwise it resolves to the constant of
/// [`Undescribed`].
pub struct Of<T, D>(PhantomData<(T, D)>);

impl<T: CType, D: Depth> Of<T, D> {
    /// The layout of `T`.
    pub const LAYOUT: &'static Layout = <T::Described<D> as Described<D>>::LAYOUT;
}

/// The fallback of [`Of`], for a type that is not a [`CType`].
pub trait Undescribed {
    /// An opaque layout, which has only the type's size and alignment.
    const LAYOUT: &'static Layout;
}

impl<T, D> Undescribed for Of<T, D> {
    const LAYOUT: &'static Layout = &Layout::sized::<T>("", LayoutKind::Opaque);
}

impl<T: CType, D: Depth> Described<D> for *mut T {
    const LAYOUT: &'static Layout = &Layout::sized::<Self>(
        "",
        LayoutKind::Pointer(<D::Pointee<T> as Described<D::Less>>::LAYOUT),
    );
}

impl<T: CType, D: Depth> Described<D> for *const T {
    const LAYOUT: &'static Layout = <*mut T as Described<D>>::LAYOUT;
}

impl<T: CType, D: Depth, const N: usize> Described<D> for [T; N] {
    const LAYOUT: &'static Layout =
        &Layout::sized::<Self>("", LayoutKind::Array(Of::<T, D>::LAYOUT));
}

macro_rules! plain {
    ($kind:ident, $is_signed:literal: $($type:ty),*) => {$(
        impl<D> Described<D> for $type {
            const LAYOUT: &'static Layout = &Layout { is_signed: $is_signed, ..Layout::sized::<Self>("", LayoutKind::$kind) };
        }
    )*};
}

plain!(Integer, true: i8, i16, i32, i64, isize);
plain!(Integer, false: u8, u16, u32, u64, usize, bool);
plain!(Float, true: f32, f64);
plain!(Opaque, false: c_void);
