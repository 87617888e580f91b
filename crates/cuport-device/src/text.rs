//! Strings at compile time, for the errors about declarations.

/// A string that can be put together at compile time. What does not fit is left out.
pub(crate) struct Text([u8; 2048], usize);

impl Text {
    pub(crate) const fn new() -> Self {
        Self([0; _], 0)
    }

    pub(crate) const fn add(&mut self, parts: &[&str]) {
        let [part, rest @ ..] = parts else { return };
        if let Some((room, _)) = self.0.split_at_mut(self.1).1.split_at_mut_checked(part.len()) {
            room.copy_from_slice(part.as_bytes());
            self.1 += part.len();
        }
        self.add(rest);
    }

    pub(crate) const fn add_number(&mut self, number: usize) {
        if number >= 10 {
            self.add_number(number / 10);
        }
        self.add(&["0123456789".split_at(number % 10).1.split_at(1).0]);
    }

    pub(crate) const fn as_str(&self) -> &str {
        match str::from_utf8(self.0.split_at(self.1).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }
}

pub(crate) const fn same(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([x, rest_a @ ..], [y, rest_b @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (rest_a, rest_b);
    }
    matches!((a, b), ([], []))
}
