//! The C++ names of Rust's types.

use super::{Depth, Described};

/// A C++ type's name, and its template arguments.
pub struct Name(pub &'static str, pub &'static [Name]);

/// A type that has a twin in C++: a type of the same name and layout.
///
/// `cuport-build` derives this trait for the structs that it generates bindings for. A kernel's
/// declaration does not compile unless each of its types has the same layout as its twin.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to be a C++ type",
    note = "use a struct from the build script's bindings, or add `#[derive(CType)]`"
)]
pub trait CType {
    #[doc(hidden)]
    const NAME: Name;
    /// Always `Self`. A bound cannot say "`Self: Described<D>` for every `D`", but the bound on
    /// this associated type has that effect.
    #[doc(hidden)]
    type Described<D: Depth>: Described<D>;
}

impl<T: CType> CType for *mut T {
    const NAME: Name = Name("*", &[T::NAME]);
    type Described<D: Depth> = Self;
}

impl<T: CType> CType for *const T {
    const NAME: Name = Name(" const*", &[T::NAME]);
    type Described<D: Depth> = Self;
}

impl<T: CType, const N: usize> CType for [T; N] {
    const NAME: Name = Name("[]", &[T::NAME]);
    type Described<D: Depth> = Self;
}
