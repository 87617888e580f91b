//! Where the numbers of a type lie, as data that can be compared at compile time.
//!
//! The derives describe Rust's types so. `cuport-build` describes the parameters of C++ kernels in
//! the same terms, as nvcc's device compiler has them.

mod compare;
mod described;
mod element;
mod place;

pub use compare::twins;
pub use described::{Depth, Described, Of, Undescribed, of};

/// The layout of a type of either language.
pub struct Layout {
    name: &'static str,
    size: usize,
    /// It is 1 where it is not known.
    alignment: usize,
    kind: Kind,
    /// Only for showing an integer.
    is_signed: bool,
    /// Tells layouts apart, since addresses cannot be compared at compile time.
    fingerprint: u64,
}

/// What a type is made of.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Signed or not, an enum or a `bool`.
    Integer,
    /// A floating-point number.
    Float,
    /// The bytes that a bit-field has bits in.
    Bits,
    /// A pointer to such a type.
    Pointer(&'static Layout),
    /// Such elements, as many as fill its size.
    Array(&'static Layout),
    /// Fields, in the order of their offsets.
    Struct(&'static [Field]),
    /// Fields that share their bytes.
    Union(&'static [Field]),
    /// Bytes that belong to no field.
    Padding,
    /// Nothing is known of what it holds, so it matches anything.
    Opaque,
}

/// A member of a struct or a union.
pub struct Field {
    /// It is empty for a base class, and for an anonymous struct or union.
    pub name: &'static str,
    /// In bytes, from the start of its struct.
    pub offset: usize,
    /// That of its type.
    pub layout: &'static Layout,
    /// Whether its name says that it only fills a gap, so that a twin may leave it out.
    pub is_filler: bool,
}

impl Layout {
    /// Of a type that is called `name`, which only structs and unions need.
    pub const fn new(name: &'static str, size: usize, alignment: usize, kind: Kind) -> Self {
        let start = mix(mix(hash(name), size as u64), alignment as u64);
        let fingerprint = match kind {
            Kind::Struct(mut fields) | Kind::Union(mut fields) => {
                let mut all = start;
                while let [Field { name, offset, layout, .. }, rest @ ..] = fields {
                    all = mix(mix(mix(all, hash(name)), *offset as u64), layout.fingerprint);
                    fields = rest;
                }
                all
            }
            Kind::Array(element) => mix(start, element.fingerprint),
            Kind::Float => mix(start, 1),
            // What it leads to may be the very layout that is being made.
            Kind::Pointer(_) => mix(start, 2),
            Kind::Opaque => mix(start, 3),
            Kind::Integer | Kind::Bits | Kind::Padding => start,
        };
        Self { name, size, alignment, kind, is_signed: false, fingerprint }
    }

    /// Of the Rust type `T`.
    pub const fn sized<T>(name: &'static str, kind: Kind) -> Self {
        Self::new(name, size_of::<T>(), align_of::<T>(), kind)
    }

    const fn fields(&self) -> &'static [Field] {
        match self.kind {
            Kind::Struct(fields) | Kind::Union(fields) => fields,
            _ => &[],
        }
    }
}

const fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

const fn hash(text: &str) -> u64 {
    let (mut all, mut bytes) = (1, text.as_bytes());
    while let [first, rest @ ..] = bytes {
        (all, bytes) = (mix(all, *first as u64), rest);
    }
    all
}
