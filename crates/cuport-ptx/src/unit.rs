//! One PTX text of a module, with what is needed to decode its functions later.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use cuport_syntax::ptx::{self, Datum, Item, Signature, SyntaxError, Variable};

#[derive(Debug, Default)]
pub(crate) struct Unit {
    pub(crate) text: String,
    /// 75 for `.target sm_75`.
    pub(crate) target: u32,
    /// Whether `cuport-build` compiled this PTX from Rust.
    pub(crate) is_rust: bool,
    pub(crate) files: HashMap<u64, Arc<str>>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) functions: Vec<Signature>,
    /// Where in the text each function's body is.
    pub(crate) bodies: Vec<Range<usize>>,
    /// The symbols whose addresses an initialiser or a `mov` takes.
    pub(crate) mentions: BTreeSet<String>,
}

impl Unit {
    pub(crate) fn parse(text: String) -> Result<Self, SyntaxError> {
        let (module, mut unit) = (ptx::Module::parse(&text)?, Self::default());
        let number = module.target.first().map(|it| it.trim_matches(|c: char| !c.is_ascii_digit()));
        unit.target = number.and_then(|it| it.parse().ok()).unwrap_or_default();
        for item in module.items {
            match item {
                Item::File(number, path) => _ = unit.files.insert(number, path.into()),
                Item::Variable(variable) => {
                    for datum in &variable.initial {
                        if let Datum::Address { symbol, .. } = datum {
                            unit.mentions.insert(symbol.to_string());
                        }
                    }
                    unit.variables.push(variable);
                }
                Item::Function(ptx::Function {
                    signature, body: Some(body), addressed, ..
                }) => {
                    unit.mentions.extend(addressed.into_iter().map(String::from));
                    unit.functions.push(signature);
                    unit.bodies.push(body.range);
                }
                _ => {}
            }
        }
        Ok(Self { is_rust: text.starts_with("// cuport: Rust"), text, ..unit })
    }
}
