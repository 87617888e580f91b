//! Checks a kernel's Rust declaration against its C++ signature, at compile time.
//!
//! `cuport-build` starts each PTX file with a line `//# name;entry;parameters` for each kernel.

use crate::layout::c_type::Name;
use crate::text::{Text, same};

impl Text {
    const fn add_name(&mut self, &Name(name, arguments): &Name) {
        if let (b"*" | b" const*" | b"[]", [inner]) = (name.as_bytes(), arguments) {
            self.add_name(inner);
            return self.add(&[name]);
        }
        self.add(&[name]);
        let mut index = 0;
        while index < arguments.len() {
            self.add(&[if index == 0 { "<" } else { ", " }]);
            self.add_name(&arguments[index]);
            index += 1;
        }
        self.add(&[if index == 0 { "" } else { ">" }]);
    }
}

const fn split(text: &str, separator: u8) -> (&str, &str) {
    let mut index = 0;
    while index < text.len() && text.as_bytes()[index] != separator {
        index += 1;
    }
    (text.split_at(index).0, text.split_at(if index < text.len() { index + 1 } else { index }).1)
}

/// Finds the PTX entry of the kernel that has this name and these parameters. Each parameter is a type
/// and a suffix such as ` const*`. If no kernel matches, this panics, which is a compile error.
#[track_caller]
pub const fn entry(
    mut ptx: &'static str,
    name: &str,
    mut parameters: &[(Name, &str)],
) -> &'static str {
    let (mut declared, mut message) = (Text::new(), Text::new());
    while let [(first, suffix), rest @ ..] = parameters {
        declared.add_name(first);
        declared.add(&[suffix, if rest.is_empty() { "" } else { ", " }]);
        parameters = rest;
    }
    message.add(&["no kernel matches this declaration; change it, or the C++\n  declared: "]);
    message.add(&[name, "(", declared.as_str(), ")"]);
    let length = message.as_str().len();
    while let [b'/', b'/', b'#', b' ', ..] = ptx.as_bytes() {
        let (found, rest) = split(ptx.split_at(4).1, b';');
        let (entry, rest) = split(rest, b';');
        let (parameters, rest) = split(rest, b'\n');
        if same(found, name) {
            if same(parameters, declared.as_str()) {
                return entry;
            }
            message.add(&["\n    in C++: ", name, "(", parameters, ")"]);
        }
        ptx = rest;
    }
    if message.as_str().len() == length {
        message.add(&["\n    in C++: no kernel has this name"]);
    }
    panic!("{}", message.as_str())
}
