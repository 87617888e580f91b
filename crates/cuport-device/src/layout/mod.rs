//! Where the numbers of a type lie, as data that can be compared at compile time.
//!
//! The derives describe Rust's types with these layouts. `cuport-build` describes the parameters of
//! C++ kernels in the same way, as nvcc's device compiler lays them out.

pub(crate) mod c_type;
mod compare;
mod described;
mod element;
mod place;

pub use self::compare::twins;
pub use self::described::{Depth, Described, Of, Undescribed, of};

/// The layout of a type of either language.
pub struct Layout {
    name: &'static str,
    size: usize,
    /// The alignment, or 1 if it is not known.
    alignment: usize,
    kind: LayoutKind,
    /// Whether an integer is signed. This only decides how its recorded values are shown; the
    /// comparison of layouts ignores it.
    is_signed: bool,
    /// A hash that tells layouts apart, since their addresses cannot be compared at compile time.
    fingerprint: u64,
}

/// What a type is made of.
#[derive(Clone, Copy)]
pub enum LayoutKind {
    /// A signed or unsigned integer, an enum or a `bool`.
    Integer,
    /// A floating-point number.
    Float,
    /// The bytes that a bit-field has bits in.
    Bits,
    /// A pointer to a type of this layout.
    Pointer(&'static Layout),
    /// An array of elements of this layout, as many as fill the array's size.
    Array(&'static Layout),
    /// Fields, in the order of their offsets.
    Struct(&'static [Field]),
    /// Fields that share their bytes.
    Union(&'static [Field]),
    /// Bytes that belong to no field.
    Padding,
    /// A type whose contents are not known, so that it matches anything.
    Opaque,
}

/// A member of a struct or a union.
pub struct Field {
    /// The field's name, which is empty for a base class and for an anonymous struct or union.
    pub name: &'static str,
    /// The offset in bytes from the start of the struct.
    pub offset: usize,
    /// The layout of the field's type.
    pub layout: &'static Layout,
    /// Whether the field's name says that it only fills a gap, as `pad` does. The Rust twin may
    /// leave such a field out.
    pub is_filler: bool,
}

impl Layout {
    /// The layout of a type called `name`. Only structs and unions need a name.
    pub const fn new(name: &'static str, size: usize, alignment: usize, kind: LayoutKind) -> Self {
        let start = mix(mix(hash(name), size as u64), alignment as u64);
        let fingerprint = match kind {
            LayoutKind::Struct(mut fields) | LayoutKind::Union(mut fields) => {
                let mut all = start;
                while let [Field { name, offset, layout, .. }, rest @ ..] = fields {
                    all = mix(mix(mix(all, hash(name)), *offset as u64), layout.fingerprint);
                    fields = rest;
                }
                all
            }
            LayoutKind::Array(element) => mix(start, element.fingerprint),
            LayoutKind::Float => mix(start, 1),
            // The pointer's target is left out of the hash, since it may be the very layout that is
            // being made.
            LayoutKind::Pointer(_) => mix(start, 2),
            LayoutKind::Opaque => mix(start, 3),
            LayoutKind::Integer | LayoutKind::Bits | LayoutKind::Padding => start,
        };
        Self { name, size, alignment, kind, is_signed: false, fingerprint }
    }

    /// A layout with the size and the alignment of the Rust type `T`.
    pub const fn sized<T>(name: &'static str, kind: LayoutKind) -> Self {
        Self::new(name, size_of::<T>(), align_of::<T>(), kind)
    }

    const fn fields(&self) -> &'static [Field] {
        match self.kind {
            LayoutKind::Struct(fields) | LayoutKind::Union(fields) => fields,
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
