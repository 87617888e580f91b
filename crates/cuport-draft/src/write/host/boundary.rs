//! The C interface of a library, as the module `boundary`.

use std::collections::HashSet;

use crate::Gap;
use crate::pointers::Flags;
use crate::rust::{Code, Item, ItemKind, code, identifier, template};
use crate::tree::{Export, Position, Type};
use crate::write::{Module, Result};

pub(super) const MODULE: &str = "boundary";

pub(super) const HEAD: &str = "//! The library's C interface, and the port's only `unsafe`.
//!
//! C does not say how long an array is, so an access to the caller's memory cannot be checked. That leaves two duties:
//!
//! - The caller keeps each pointer that it passes valid, for all that the original reads or writes through it and
//!   for as long as the original keeps it. No other thread touches that memory during a call.
//! - The port follows a caller's pointer only where the original does.
//!
//! All of the port's own memory is checked as usual.

#![allow(unsafe_code)]

use cuport_host::library;

";

impl Module<'_> {
    /// The offsets of the pointers in a `ty` that the caller can see. A struct that no header defines is opaque.
    fn visible_pointers(&self, ty: &Type, start: u64, sources: &HashSet<&str>) -> Vec<u64> {
        match ty {
            Type::Pointer(_) => vec![start],
            Type::Record(id) if !sources.contains(&*self.program[*id].file) => {
                let fields = self.program[*id].fields.iter();
                fields
                    .flat_map(|it| self.visible_pointers(&it.ty, start + it.offset, sources))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn exported(&mut self, export: &Export, sources: &HashSet<&str>) -> Result {
        let (program, analysis) = (self.program, self.analysis);
        let (function, id) = (&program[export.function], analysis.kernel(export.function));
        let (mut parameters, mut names, mut shown) = (Vec::new(), Vec::new(), Vec::new());
        let mut show = |module: &Self, name: &str, ty: &Type| {
            let offsets = module.visible_pointers(ty.element(), 0, sources);
            shown.extend(
                (!offsets.is_empty())
                    .then(|| code![format!("library::publish_within({name}, &{offsets:?});\n")]),
            );
        };
        for (index, &parameter) in function.parameters.iter().enumerate() {
            let (variable, home) = (&program[parameter], analysis[id].home(parameter));
            let name = if variable.name.is_empty() {
                format!("unnamed_{index}")
            } else {
                identifier(&variable.name)
            };
            self.items.variables.insert(name.clone());
            parameters.push(code![&name, ": ", self.type_of(&variable.ty, home, "")?]);
            if home
                .and_then(|it| analysis.regions.target(it))
                .is_some_and(|it| analysis.regions.has(it, Flags::WRITTEN))
            {
                show(self, &name, &variable.ty);
            }
            names.push(name);
        }
        show(self, "returned", &function.result);
        if function.result.record().is_some() && program.has_pointers(&function.result) {
            return Err("a result that is a struct with pointers".into());
        }
        let result = (function.result != Type::Void)
            .then(|| self.type_of(&function.result, Some(analysis[id].result), ""));
        let may_fail = analysis[id].needs.may_fail.then_some("?");
        let call = template!("super::$($)$", self.function(id), names.join(", "), may_fail);
        let work = match function.result.is_pointer() {
            false if shown.is_empty() => code!["Ok(", call, ")"],
            is_pointer => template!(
                "{ let returned = $;\n$$",
                call,
                Code::from_iter(shown),
                if is_pointer { "Ok(library::published(returned)) }" } else { "Ok(returned) }" }
            ),
        };
        Ok(code![
            format!(
                "/// `{}`\n#[unsafe(export_name = {:?})]\n",
                export.prototype.replace('\n', " "),
                function.symbol
            ),
            "pub unsafe extern \"C\" fn ",
            identifier(&format!("c_{}", function.symbol.trim_start_matches('_'))),
            "(",
            Code::joined(parameters, ", "),
            ")",
            result.transpose()?.map(|it| code![" -> ", it]),
            " {\n// SAFETY: these are the duties above.\nunsafe { library::call(super::start, move || ",
            work,
            ") }\n}\n"
        ])
    }

    /// Adds each exported function, and returns a gap for each that cannot be exported.
    pub(super) fn add_boundary(&mut self) -> Vec<Gap> {
        let (program, mut gaps) = (self.program, Vec::new());
        let sources =
            HashSet::from_iter(program.exports.iter().map(|it| &*program[it.function].start.file));
        for export in &program.exports {
            let function = &program[export.function];
            let written = match export.is_possible {
                true => self.exported(export, &sources),
                // A function of C++'s that no header declares is a helper that lacks its `static`.
                false if function.symbol != function.name && !export.is_in_header => continue,
                false => Err("an argument that the caller and the port do not share, such as a file or a callback".into()),
            };
            let code = written.unwrap_or_else(|cause| {
                let (Position { file, line, .. }, name) = (&function.start, &function.name);
                let place = format!(
                    "{}:{line}",
                    file.rsplit('/').next().unwrap_or_default().replace(char::is_control, " ")
                );
                let code =
                    format!("// Not drafted: the export of `{name}` at {place}, with {cause}.\n");
                gaps.push(Gap { place, reason: format!("the export of `{name}`, with {cause}") });
                code.into()
            });
            let name = format!("{MODULE}_{}", function.symbol);
            self.items.add(Item {
                sort: ItemKind::Function,
                name,
                module: MODULE.into(),
                code,
                ..Item::default()
            });
        }
        gaps
    }
}
