//! C's library, and the streams of C++.
#![allow(missing_docs)] // Each function without a comment is the one of the same name in C.

mod bytes;
pub(crate) mod caller;
mod conversion;
mod exceptions;
mod files;
mod format;
mod insertion;
pub(crate) mod memory;
mod numbers;
mod options;
mod scan;
mod streams;
mod strings;
mod system;
mod variables;

pub use self::bytes::{Cells, Source, Target, chars, reinterpreted};
pub(crate) use self::bytes::{bytes_of, check_size, values_of};
pub use self::exceptions::*;
pub use self::files::*;
pub use self::format::{Argument, Words, formatted};
pub use self::insertion::{Manipulator, Printable};

pub use self::memory::{
    HEAP, HostHeap, Near, calloc, free, literal, literal_bytes, malloc, realloc,
};
pub use self::numbers::{atof, atol, strtod, strtof, strtol, strtoul};
pub use self::options::{OPTARG, OPTERR, OPTIND, OPTOPT, getopt, getopt_long};
pub use self::scan::{fscanf, sscanf};
pub use self::streams::{FileStream, Readable, StringStream};
pub use self::strings::*;
pub use self::system::*;
pub use self::variables::{Array, Stack, Static, StaticArray};
pub use crate::{
    __format as format, __fprintf as fprintf, __fscanf as fscanf, __printf as printf,
    __snprintf as snprintf, __sprintf as sprintf, __sscanf as sscanf,
};
