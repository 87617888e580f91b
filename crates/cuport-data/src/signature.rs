//! What a legacy kernel takes, as its source declares it.

use crate::Element;

/// A kernel of the legacy program, or an instance of one.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Signature {
    /// As in C.
    pub name: String,
    /// As its draft has it, with the arguments of its template. No other kernel has the same.
    pub instance: String,
    /// In PTX.
    pub symbol: String,
    /// Whether it may take a pointer out of memory.
    pub may_follow_pointers: bool,
    /// Its parameters, and then the variables from outside that it uses.
    pub arguments: Vec<Argument>,
}

/// A parameter or a variable. A struct with pointers in it counts as its members.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Argument {
    /// As in C. That of a member is `struct_member`.
    pub name: String,
    /// What holds it.
    pub holder: Holder,
    /// Where it is in that.
    pub offset: u64,
    /// What it is.
    pub form: Form,
    /// The value, or one element of what it leads to.
    pub element: Element,
}

/// What holds an [`Argument`].
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Holder {
    /// The parameter of this index.
    Parameter(usize),
    /// The variable that has one of these names in PTX.
    Variable([String; 2]),
}

/// What an [`Argument`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)]
pub enum Form {
    Value,
    /// With its number of elements.
    Array(u64),
    Pointer,
    Texture,
}
