//! A program as a typed tree, which does not depend on libclang.
//!
//! What C++ leaves implicit is explicit here. A reference is a pointer, `this` is a parameter, and each
//! conversion and each call of a constructor has its node.

mod constants;
mod node;
mod types;

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

pub(crate) use self::constants::Number;
pub(crate) use self::node::{Label, Node, Op};
pub(crate) use self::types::{BYTE, Field, INT, Record, SIZE, Type, UNSIGNED};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Position {
    pub(crate) file: Rc<str>,
    pub(crate) line: u32,
    pub(crate) offset: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Storage {
    #[default]
    Local,
    Shared,
    /// `extern __shared__`.
    Dynamic,
    /// `__device__`, `__constant__` or a texture.
    Device,
    /// A global or `static` variable of the host.
    Static,
}

/// Where the elements of an array are that a variable owns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Host,
    Device,
}

/// The constant that each of CUDA's calls has as its value, if it returns.
pub(crate) const SUCCESS: &str = "cudaSuccess";

#[derive(Debug, Clone, Default)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) storage: Storage,
    /// Whether the kernel has to hand it to each function that uses it.
    pub(crate) is_outer: bool,
    /// Whether it is a reference or `this`, and so always leads to an object.
    pub(crate) is_reference: bool,
    pub(crate) is_addressed: bool,
    /// Whether it says that a temporary object has been made.
    pub(crate) is_flag: bool,
    /// Its name in PTX, if the storage is `Device`.
    pub(crate) symbol: String,
    /// The constant expressions that give an array's lengths.
    pub(crate) lengths: Vec<Node>,
    /// What has to run when its scope ends.
    pub(crate) cleanup: Option<Node>,
    /// If it is a pointer in C and a `Vec` or a `Device` in Rust. Its type is then an array.
    pub(crate) owner: Option<Owner>,
    /// Whether that owner is an `Array` or a `StaticArray` instead, since checked pointers lead into it.
    pub(crate) is_in_heap: bool,
    /// These two are set if it outlives a function on the host.
    pub(crate) file: Rc<str>,
    pub(crate) comments: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum TemplateArgument {
    Type(Type),
    Value(i128, Type),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// What tells it from others of its name, such as `_f32_256` for a template's instance.
    pub(crate) suffix: String,
    /// The parameters of its template, each with its argument.
    pub(crate) generics: Vec<(String, TemplateArgument)>,
    pub(crate) symbol: String,
    /// As in a kernel's `Signature`.
    pub(crate) occurrences: Vec<usize>,
    /// The indices of the sources that have this kernel.
    pub(crate) units: Vec<usize>,
    pub(crate) is_kernel: bool,
    /// The variable to which it gives its first value.
    pub(crate) initialises: Option<VariableId>,
    /// The class of a method or a constructor.
    pub(crate) owner: Option<RecordId>,
    pub(crate) this: Option<VariableId>,
    /// They start with `this`.
    pub(crate) parameters: Vec<VariableId>,
    pub(crate) result: Type,
    pub(crate) start: Position,
    pub(crate) comments: Vec<String>,
    pub(crate) body: Node,
    /// Whether a call may change memory that its caller can see, or wait for other threads.
    pub(crate) has_effects: bool,
    /// The outer variables that it and its callees use.
    pub(crate) outer: Vec<VariableId>,
}

/// An array that a launch passes.
#[derive(Debug, Clone)]
pub(crate) struct Passed {
    /// The instance of the kernel, and the name of its parameter.
    pub(crate) parameter: [String; 2],
    pub(crate) pointer: Node,
    pub(crate) is_written: bool,
    /// Whether the kernel may have an index below zero.
    pub(crate) counts_down: bool,
}

/// A function of a library's that its callers can name.
#[derive(Debug, Clone)]
pub(crate) struct Export {
    pub(crate) function: FunctionId,
    /// Whether its arguments and its result mean the same to a caller in C and to the port.
    pub(crate) is_possible: bool,
    /// Its declaration in C.
    pub(crate) prototype: String,
    pub(crate) is_in_header: bool,
}

/// What the address of a function or of a class's table of virtual functions stands for.
#[derive(Debug, Clone)]
pub(crate) struct Address {
    /// The name of its constant in the draft.
    pub(crate) name: String,
    pub(crate) code: cuport_data::Code,
}

macro_rules! arenas {
    ($($field:ident: $Id:ident => $Item:ident),*) => {
        $(
            #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub(crate) struct $Id(pub(crate) usize);

            impl Index<$Id> for Program {
                type Output = $Item;

                fn index(&self, id: $Id) -> &$Item {
                    &self.$field[id.0]
                }
            }

            impl IndexMut<$Id> for Program {
                fn index_mut(&mut self, id: $Id) -> &mut $Item {
                    &mut self.$field[id.0]
                }
            }

            impl Declared for $Item {
                type Id = $Id;

                fn add_to(self, program: &mut Program) -> $Id {
                    program.$field.push(self);
                    $Id(program.$field.len() - 1)
                }
            }
        )*

        #[derive(Clone, Default)]
        pub(crate) struct Program {
            $(pub(crate) $field: Vec<$Item>,)*
            pub(crate) is_host: bool,
            pub(crate) is_library: bool,
            pub(crate) exports: Vec<Export>,
            pub(crate) launches: Vec<Vec<Passed>>,
            /// What runs without a call: the kernels, or else the host's start, its exports and its initialisers.
            pub(crate) roots: Vec<FunctionId>,
            /// The headers of the toolkit, the system and cuport that functions come from.
            pub(crate) system_files: HashSet<Rc<str>>,
            /// The bytes of each source file that has been looked at.
            pub(crate) files: HashMap<Rc<str>, Rc<[u8]>>,
            /// Templates of kernels that nothing instantiates.
            pub(crate) unused: Vec<String>,
            /// How many labels have been given out.
            pub(crate) labels: usize,
        }
    };
}

impl Function {
    /// Whether it belongs to the stand-in for Thrust.
    pub(crate) fn is_thrust(&self) -> bool {
        crate::tree::stand_in(&self.start.file) == Some("thrust")
    }
}

pub(crate) trait Declared {
    type Id;

    fn add_to(self, program: &mut Program) -> Self::Id;
}

arenas!(
    functions: FunctionId => Function,
    variables: VariableId => Variable,
    records: RecordId => Record,
    addresses: AddressId => Address
);

impl Program {
    pub(crate) fn add<Item: Declared>(&mut self, item: Item) -> Item::Id {
        item.add_to(self)
    }

    /// A new local variable.
    pub(crate) fn local(&mut self, name: &str, ty: &Type) -> Node {
        let id = self.add(Variable { name: name.into(), ty: ty.clone(), ..Variable::default() });
        self.place_of(id)
    }

    pub(crate) fn place_of(&self, id: VariableId) -> Node {
        Node::leaf(Op::Variable(id), &self[id].ty)
    }

    pub(crate) fn label(&mut self, name: &str) -> Label {
        self.labels += 1;
        Label { number: self.labels, name: name.into() }
    }

    /// The text of the file that `at` is in, split at that position.
    pub(crate) fn around(&self, at: &Position) -> (&[u8], &[u8]) {
        self.files.get(&at.file).and_then(|it| it.split_at_checked(at.offset)).unwrap_or_default()
    }

    /// Whether evaluating `node` may change something.
    pub(crate) fn has_effects(&self, node: &Node) -> bool {
        node.all().any(|part| match &part.kind {
            Op::Call(id) => self[*id].has_effects,
            _ => part.is_effect(),
        })
    }
}

/// Which stand-in a file belongs to: `standard` or `thrust`.
pub(crate) fn stand_in(file: &str) -> Option<&'static str> {
    let name = file.strip_prefix("/cuport/")?;
    ["standard", "thrust"].into_iter().find(|it| name.starts_with(it))
}
