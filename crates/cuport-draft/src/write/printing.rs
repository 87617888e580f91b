//! `printf`, as far as Rust's `print!` gives the same text.

use super::{Result, Writer};
use crate::rust::{Code, Level, code};
use crate::tree::{BYTE, Node, Op, Type};

fn literal(node: &Node) -> Option<String> {
    match &node.kind {
        Op::Text(bytes) => String::from_utf8(bytes.clone()).ok(),
        Op::Decay | Op::Temporary | Op::Recast(0) => literal(&node.children[0]),
        _ => None,
    }
}

/// `text` as a part of a format in a Rust string.
fn escaped(text: &str) -> String {
    let quoted = format!("{:?}", text.replace('{', "{{").replace('}', "}}"));
    quoted[1..quoted.len() - 1].into()
}

impl<'a> Writer<'_, 'a> {
    /// The format and the argument for one conversion, such as `-5ld`.
    fn conversion_of(&mut self, conversion: &str, argument: &'a Node) -> Result<(String, Code)> {
        let refused = || format!("`%{conversion}` in `printf`");
        let (size, letter) = conversion.split_at(conversion.len() - 1);
        let (flags, rest) =
            size.split_at(size.find(|c: char| !"-+0".contains(c)).unwrap_or(size.len()));
        let (size, length) = rest.split_at(rest.find(['l', 'h', 'z']).unwrap_or(rest.len()));
        let align = if flags.contains('-') {
            "<"
        } else if "sc".contains(letter) && !size.is_empty() {
            ">"
        } else {
            ""
        };
        let sign = if flags.contains('+') && "dif".contains(letter) { "+" } else { "" };
        let start = format!(
            "{align}{sign}{}{size}",
            if flags.contains('0') && align.is_empty() { "0" } else { "" }
        );
        let bits = [("", 32), ("h", 16), ("hh", 8)]
            .into_iter()
            .find(|it| it.0 == length)
            .map_or(64, |it| it.1);
        let is_whole = matches!(argument.ty, Type::Whole(..))
            && !size.contains('.')
            && argument.ty.bits() >= bits;
        let (ending, value) = match letter {
            "s" => ("", format!("{:?}", literal(argument).ok_or_else(refused)?).into()),
            "c" if is_whole => {
                let byte = self.value(argument)?.converted(&BYTE).typed();
                ("", code![byte.within(Level::Cast), " as char"])
            }
            "d" | "i" | "u" | "x" | "X" | "o" if is_whole => (
                if "diu".contains(letter) { "" } else { letter },
                self.value(argument)?
                    .converted(&Type::Whole("di".contains(letter), bits))
                    .typed()
                    .code,
            ),
            "f" if matches!(argument.ty, Type::Real(_)) && !size.ends_with('.') => {
                let narrow = Some(argument)
                    .filter(|it| it.kind == Op::Convert)
                    .map(|it| &it.children[0])
                    .filter(|it| matches!(it.ty, Type::Real(_)));
                (
                    if size.contains('.') { "" } else { ".6" },
                    self.value(narrow.unwrap_or(argument))?.typed().code,
                )
            }
            _ => return Err(refused()),
        };
        let colon = if start.is_empty() && ending.is_empty() { "" } else { ":" };
        Ok((format!("{{{colon}{start}{ending}}}"), value))
    }

    pub(super) fn printing(&mut self, arguments: &'a [Node]) -> Result {
        let text = arguments
            .first()
            .and_then(literal)
            .ok_or("`printf` with a format that is no literal")?;
        let (mut given, mut rest, mut format, mut values) =
            (arguments[1..].iter(), &*text, String::new(), Vec::new());
        while let Some((plain, after)) = rest.split_once('%') {
            let end = after
                .find(|c: char| !"-+0123456789.lhz".contains(c))
                .filter(|&end| after.is_char_boundary(end + 1))
                .ok_or("this format of `printf`")?;
            (format, rest) = (format + &escaped(plain), &after[end + 1..]);
            if after.starts_with('%') {
                format.push('%');
                continue;
            }
            let (own, value) = self.conversion_of(
                &after[..=end],
                given.next().ok_or("`printf` with too few arguments")?,
            )?;
            format += &own;
            values.push(code![", ", value]);
        }
        let (name, rest) =
            rest.strip_suffix('\n').map_or(("print", rest), |line| ("println", line));
        let unused = given.map(|it| self.effect(it)).collect::<Result>()?;
        Ok(code![
            format!("{name}!(\"{format}{}\"", escaped(rest)),
            Code::from_iter(values),
            ");",
            unused
        ])
    }
}
