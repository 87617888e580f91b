//! Holds a kernel's declaration against its C++ signature, at compile time.
//!
//! `cuport-build` starts each PTX file with a line `//# name;entry;parameters` for each kernel.

/// A C++ type's name, and its template arguments.
pub struct Name(pub &'static str, pub &'static [Name]);

/// A type that has a twin in C++.
///
/// `cuport-build` derives it for bound structs. A twin is found by its name, so one that is written
/// by hand has to have the same fields.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to be a C++ type",
    note = "use a struct from the build script's bindings, or add `#[derive(CType)]`"
)]
pub trait CType {
    #[doc(hidden)]
    const NAME: Name;
}

impl<T: CType> CType for *mut T {
    const NAME: Name = Name("*", &[T::NAME]);
}

impl<T: CType, const N: usize> CType for [T; N] {
    const NAME: Name = Name("[]", &[T::NAME]);
}

/// A string that can be put together at compile time. What does not fit is left out.
struct Text([u8; 2048], usize);

impl Text {
    const fn add(&mut self, parts: &[&str]) {
        let [part, rest @ ..] = parts else { return };
        if let Some((room, _)) = self.0.split_at_mut(self.1).1.split_at_mut_checked(part.len()) {
            room.copy_from_slice(part.as_bytes());
            self.1 += part.len();
        }
        self.add(rest);
    }

    const fn add_name(&mut self, &Name(name, arguments): &Name) {
        if let (b"*" | b"[]", [inner]) = (name.as_bytes(), arguments) {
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

    const fn as_str(&self) -> &str {
        match str::from_utf8(self.0.split_at(self.1).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }
}

const fn split(text: &str, separator: u8) -> (&str, &str) {
    let mut index = 0;
    while index < text.len() && text.as_bytes()[index] != separator {
        index += 1;
    }
    (text.split_at(index).0, text.split_at(if index < text.len() { index + 1 } else { index }).1)
}

const fn same(a: &str, b: &str) -> bool {
    let mut index = 0;
    while index < a.len() && a.len() == b.len() && a.as_bytes()[index] == b.as_bytes()[index] {
        index += 1;
    }
    index == a.len() && index == b.len()
}

/// The PTX entry of the kernel that has this name and these parameters, each a type and a suffix.
#[track_caller]
pub const fn entry(
    mut ptx: &'static str,
    name: &str,
    mut parameters: &[(Name, &str)],
) -> &'static str {
    let (mut declared, mut message) = (Text([0; _], 0), Text([0; _], 0));
    while let [(first, suffix), rest @ ..] = parameters {
        declared.add_name(first);
        declared.add(&[suffix, if rest.is_empty() { "" } else { ", " }]);
        parameters = rest;
    }
    message.add(&[
        "no kernel matches this declaration; change it, or the C++\n  declared: ",
        name,
        "(",
        declared.as_str(),
        ")",
    ]);
    let length = message.1;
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
    message.add(&[if message.1 == length { "\n    in C++: no kernel has this name" } else { "" }]);
    panic!("{}", message.as_str())
}
