//! What a legacy kernel takes, as its source declares it.

use crate::Element;

/// A kernel of the legacy program, or one instance of a template kernel.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Signature {
    /// The name in the C++ source.
    pub name: String,
    /// The name in the Rust draft, with the template arguments. It is unique in the program.
    pub instance: String,
    /// The name in PTX.
    pub symbol: String,
    /// Whether the kernel may load a pointer from memory and follow it.
    pub may_follow_pointers: bool,
    /// The kernel's parameters, followed by the variables that it uses from outside its body.
    pub arguments: Vec<Argument>,
}

/// A parameter or a variable. A struct that holds pointers is split into an argument for each
/// member.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Argument {
    /// The name in the C++ source. A member of a struct is named `struct_member`.
    pub name: String,
    /// The parameter or the variable that holds this argument.
    pub holder: Holder,
    /// The offset of this argument within its holder, in bytes.
    pub offset: u64,
    /// Whether this argument is a value, an array, a pointer or a texture.
    pub form: Form,
    /// The type of the value, or of one element of the array, the pointer's target or the texture.
    pub element: Element,
}

/// What holds an [`Argument`].
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Holder {
    /// The kernel's parameter with this index.
    Parameter(usize),
    /// A variable, whose name in PTX is either its mangled symbol or its plain name.
    Variable([String; 2]),
}

/// How an [`Argument`] gives the kernel its data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)]
pub enum Form {
    Value,
    /// An array with this many elements.
    Array(u64),
    Pointer,
    Texture,
}
