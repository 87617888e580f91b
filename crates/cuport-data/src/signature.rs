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
    /// Which of the sources that define this symbol have this kernel, counted from 0. A `static`
    /// kernel can be another in each.
    pub occurrences: Vec<usize>,
    /// Whether the kernel may load a pointer from memory and follow it.
    pub may_follow_pointers: bool,
    /// The kernel's parameters, followed by the variables that it uses from outside its body.
    pub arguments: Vec<Argument>,
    /// The types that its arguments have, and those that pointers in them lead to.
    pub pointees: Vec<Pointee>,
    /// The numbers that the draft has for addresses of code.
    pub codes: Vec<Code>,
}

/// A type that a pointer leads to.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pointee {
    /// Its layout.
    pub element: Element,
    /// The offset of each pointer in it, with the index of the type that this leads to.
    pub pointers: Vec<(u64, usize)>,
}

/// A function whose address is taken, or a class with virtual functions.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Code {
    /// The function's symbol, or the class's name in C++.
    pub name: String,
    /// Whether it is a class.
    pub is_class: bool,
    /// What the draft has in place of the address of the function, or of the class's table.
    pub number: u64,
}

impl Code {
    /// The function with this symbol, which is the program's code number `index`.
    pub fn of_function(name: String, index: u64) -> Self {
        Self { name, is_class: false, number: 0xc0de_0001 + index }
    }

    /// The same for a class.
    pub fn of_class(name: String, index: u64) -> Self {
        Self { is_class: true, ..Self::of_function(name, index) }
    }
}

/// A parameter or a variable. A struct that holds pointers is split into an argument for each
/// member, and is also one as a whole.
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
    pub form: ArgumentForm,
    /// The type of the value, or of one element of the array, the pointer's target or the texture.
    pub element: Element,
    /// The index of that type in the signature's `pointees`.
    pub pointee: usize,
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
pub enum ArgumentForm {
    Value,
    /// An array with this many elements.
    Array(u64),
    Pointer,
    Texture,
    Surface,
}
