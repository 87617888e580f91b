use std::fmt;

/// Text that displays escaped for XML and HTML, so that it is safe between tags or in double quotes.
#[derive(Debug, Clone, Copy)]
pub struct Markup<'a>(pub &'a str);

impl fmt::Display for Markup<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' | '>' | '&' | '"' => write!(f, "&#{};", u32::from(character)),
            // XML does not allow most of these characters, even as escapes.
            '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}' => f.write_str("\u{fffd}"),
            _ => write!(f, "{character}"),
        })
    }
}
