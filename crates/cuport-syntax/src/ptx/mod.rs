//! PTX as a tree. Nothing here knows what an opcode means.
//!
//! [`Module::parse`] reads the top level, and [`Body::statements`] a function's body when it is needed. Each node
//! prints as PTX through `Display`.
#![allow(missing_docs)] // The nodes have the names of the PTX manual.

mod lexer;
mod module;
mod print;
mod statement;
mod types;
mod variable;

pub use lexer::SyntaxError;
pub use module::{Body, Function, Item, Module, Signature};
pub use statement::{Guard, Instruction, Operand, Position, Statement};
pub use types::{Number, Space, Type};
pub use variable::{Datum, Variable};
