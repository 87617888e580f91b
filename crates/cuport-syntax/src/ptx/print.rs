//! Prints the tree as PTX. Comments outside of bodies and the linkage of variables are not kept.

use std::fmt::{Display, Formatter, Result};

use super::{
    Body, Datum, Guard, Instruction, Item, Module, Number, Operand, Signature, Statement, Variable,
};

fn commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

fn plus(offset: u64) -> String {
    if offset == 0 { String::new() } else { format!("+{}", offset.cast_signed()) }
}

impl Display for Module<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(
            f,
            ".version {}\n.target {}\n.address_size 64",
            self.version,
            commas(&self.target)
        )?;
        self.items.iter().try_for_each(|item| writeln!(f, "{item}"))
    }
}

impl Display for Item<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::File(number, path) => {
                let escaped = path.bytes().map(|byte| match byte {
                    b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
                    _ => format!("\\{byte:03o}"),
                });
                write!(f, ".file {number} \"{}\"", String::from_iter(escaped))
            }
            Self::Variable(variable) => write!(f, "{variable};"),
            Self::Function(function) => {
                let body = function.body.as_ref().map_or(";".into(), Body::to_string);
                write!(f, "{} {}\n{body}", function.linkage, function.signature)
            }
            Self::Section(name, body) => write!(f, ".section {name}\n{body}"),
            Self::Directive(text) => f.write_str(text),
        }
    }
}

impl Display for Body<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{{{}}}", &self.text[self.range.clone()])
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(if self.is_kernel { ".entry " } else { ".func " })?;
        if !self.results.is_empty() {
            write!(f, "({}) ", commas(&self.results))?;
        }
        write!(f, "{}({})", self.name, commas(&self.parameters))?;
        self.directives
            .iter()
            .try_for_each(|(word, numbers)| write!(f, "\n{word} {}", commas(numbers)))
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let linkage = if self.is_extern { ".extern " } else { "" };
        write!(f, "{linkage}{} {}", self.qualifiers, self.name)?;
        match self.length {
            Some(0) => f.write_str("[]")?,
            Some(length) => write!(f, "[{length}]")?,
            None => {}
        }
        match &self.initial[..] {
            [] => Ok(()),
            [only] if self.length.is_none() => write!(f, " = {only}"),
            all => write!(f, " = {{{}}}", commas(all)),
        }
    }
}

impl Display for Datum {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Address { symbol, offset, mask, is_generic } => {
                let base =
                    if *is_generic { format!("generic({symbol})") } else { symbol.to_string() };
                let address = base + &plus(*offset);
                if *mask == u64::MAX {
                    f.write_str(&address)
                } else {
                    write!(f, "{mask:#X}({address})")
                }
            }
        }
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match *self {
            Self::Integer(value) => write!(f, "{}", value.cast_signed()),
            Self::Single(bits) => write!(f, "0f{bits:08X}"),
            Self::Double(value) => write!(f, "0d{:016X}", value.to_bits()),
        }
    }
}

impl Display for Statement<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Open => f.write_str("{"),
            Self::Close => f.write_str("}"),
            Self::Comment(text) => write!(f, "// {text}"),
            // An `inlined_at` is valid only beside the function's name, which is not kept.
            Self::Loc([file, line, column], _) => write!(f, ".loc {file} {line} {column}"),
            Self::Label(name) => write!(f, "{name}:"),
            Self::Targets(name, labels) => write!(f, "{name}: .branchtargets {};", commas(labels)),
            Self::Registers(words, names) => {
                let names = names.iter().map(|(name, count)| match count {
                    Some(count) => format!("{name}<{count}>"),
                    None => name.to_string(),
                });
                write!(f, ".reg .{} {};", words.join(" ."), commas(names))
            }
            Self::Variable(variable) => write!(f, "{variable};"),
            Self::Instruction(Instruction { guard, opcode, operands }) => {
                if let Some(Guard { predicate, is_negated }) = guard {
                    write!(f, "@{}{predicate} ", if *is_negated { "!" } else { "" })?;
                }
                write!(
                    f,
                    "{opcode}{}{};",
                    if operands.is_empty() { "" } else { " " },
                    commas(operands)
                )
            }
            Self::Directive(text) => f.write_str(text),
        }
    }
}

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Name(name, offset) => write!(f, "{name}{}", plus(*offset)),
            Self::Number(number) => number.fmt(f),
            Self::Not(name) => write!(f, "!{name}"),
            Self::Pair(pair) => write!(f, "{}|{}", pair[0], pair[1]),
            Self::Address(parts) => write!(f, "[{}]", commas(parts)),
            Self::List(parts) => write!(f, "{{{}}}", commas(parts)),
            Self::Parameters(parts) => write!(f, "({})", commas(parts)),
            Self::Unknown(text) => f.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_parsed_prints_as_it_was() {
        let body = "// a note\n.reg .b32 %r<3>, x;\n{\n.local .align 8 .b8 depot[16];\n}\n.loc 1 7 3\nA:\nT: .branchtargets A, A;\n\
            @!%p1 ld.v2.b32 {%r1, x}, [%rd1+-8];\nsetp.eq.f32 %p1|%p2, x, 0f3F800000;\ncall.uni (r), f, ();\nadd.s32 x, (1 << 2), -1;\nret;\n";
        let statements = Statement::parse_all(body).unwrap();
        assert_eq!(String::from_iter(statements.iter().map(|it| format!("{it}\n"))), body);
        let module = format!(
            ".version 8.0\n.target sm_75\n.address_size 64\n.extern .shared .b8 pool[];\n\
            .global .u8 table[2] = {{0xFF00(generic(pool)+4), 7}};\n.extern .func (.param .b32 r) f()\n;\n\
            .visible .entry k(.param .u64 .ptr .align 1 p)\n.maxntid 64, 1, 1\n{{{body}}}\n.file 1 \"\\303\\251.cu\"\n"
        );
        assert_eq!(Module::parse(&module).unwrap().to_string(), module);
    }
}
