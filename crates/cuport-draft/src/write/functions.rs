//! Functions and kernels.

use super::parameters::Head;
use super::types::comments;
use super::variables::Names;
use super::{Module, Result, Writer};
use crate::pointers::{Flags, InstanceId};
use crate::rust::{Attribute, Code, Item, ItemId, ItemKind, Token, code, identifier, template};
use crate::tree::Type;

const OPERATORS: &str = "+:add -:sub *:mul /:div %:rem &:and |:or ^:xor <<:shl >>:shr <:less >:greater !:not ():call []:at ~:invert \
    ++:increment --:decrement ->:deref &&:both ||:either =:assign ==:equal !=:not_equal <=:less_equal >=:greater_equal";

/// The Rust name of a function. An operator gets a word, such as `add_assign` for `operator+=`.
fn function_name(name: &str) -> String {
    let word = |sign: &str| {
        OPERATORS.split(' ').find_map(|entry| entry.strip_prefix(sign)?.strip_prefix(':'))
    };
    match name.strip_prefix("operator").filter(|sign| {
        !sign.is_empty() && !sign.starts_with(|c: char| c.is_alphanumeric() || c == '_')
    }) {
        None => name.into(),
        Some(sign) if let Some(word) = word(sign) => word.into(),
        Some(sign) if let Some(word) = sign.strip_suffix('=').and_then(word) => {
            format!("{word}_assign")
        }
        Some(conversion) => format!("to{}", identifier(conversion)),
    }
}

impl Module<'_> {
    pub(super) fn written(&mut self, id: InstanceId) -> Code {
        let (program, analysis) = (self.program, self.analysis);
        let (instance, function) = (&analysis[id], &program[analysis[id].function]);
        let (bindings, preamble, loops, uniform, gaps, callees) = Default::default();
        let (names, at) = (Names::new(program, function), &function.start);
        let mut writer = Writer {
            module: self,
            program,
            analysis,
            id,
            instance,
            function,
            bindings,
            names,
            preamble,
            at,
            loops,
            uniform,
            has_diverged: false,
            needs_attribute: false,
            gaps,
            callees,
        };
        let code = writer.write();
        let found = (writer.gaps, writer.callees);
        self.gaps.insert(id, found);
        code
    }

    /// Writes an instance, unless that has been done or is under way.
    pub(super) fn function(&mut self, id: InstanceId) -> ItemId {
        if let Some(known) = self.functions.get(&id) {
            return *known;
        }
        let (program, analysis, reserved) = (self.program, self.analysis, self.items.reserve());
        self.functions.insert(id, reserved);
        let function = &program[analysis[id].function];
        let owner =
            function.owner.filter(|&it| !program[it].is_vector).and_then(|it| self.record(it).ok());
        let code = self.written(id);
        let sort = if function.is_kernel || program.roots.first() == Some(&analysis[id].function) {
            ItemKind::Entry
        } else {
            ItemKind::Function
        };
        let name = function_name(&function.name);
        let item = Item {
            sort,
            owner,
            name,
            module: self.module_of(&function.start.file),
            suffix: function.suffix.clone(),
            generics: function.generics.clone(),
            borrows: false,
            code,
        };
        let item = self.items.define(reserved, item);
        self.functions.insert(id, item);
        item
    }
}

impl Writer<'_, '_> {
    /// Whether the references that the function takes have to name their lifetime, because it returns or
    /// stores one.
    fn has_lifetime(&self) -> bool {
        let regions = &self.analysis.regions;
        let keeps = |&id: &crate::tree::VariableId| {
            let (home, ty) = (self.instance.home(id), &self.program[id].ty);
            ty.is_pointer()
                && home.is_some_and(|it| regions.has(it, Flags::WRITES))
                && self.module.borrows(ty.element(), home.and_then(|it| regions.target(it)))
        };
        self.module.borrows(&self.function.result, Some(self.instance.result))
            || self.function.parameters.iter().any(keeps)
    }

    fn head(&mut self, lifetime: &str) -> Head {
        let (mut head, function, needs) = (Head::default(), self.function, self.instance.needs);
        for &id in function.parameters.iter().chain(&function.outer) {
            if let Err(reason) = self.parameter(id, lifetime, &mut head) {
                head.statements
                    .push(self.gap(&format!("{reason}, in `{}`", self.program[id].name)));
            }
        }
        let Names { thread, warp, heap, .. } = &self.names;
        let argument = if lifetime.is_empty() { "" } else { "<'a>" };
        let leading = [
            (needs.thread || function.is_kernel).then(|| format!("{thread}: Thread{argument}")),
            (needs.warp && !function.is_kernel).then(|| format!("mut {warp}: Warp")),
            needs.heap.then(|| format!("{heap}: Heap<'_>")),
        ];
        let at = usize::from(self.module.has_self(self.id)).min(head.parameters.len());
        head.parameters.splice(at..at, leading.into_iter().flatten().map(Code::from));
        head.statements.extend(
            (needs.warp && function.is_kernel)
                .then(|| format!("let mut {warp} = {thread}.warp();").into()),
        );
        head
    }

    fn attribute(&self) -> Token {
        let (needs, is_kernel) = (self.instance.needs, self.function.is_kernel);
        let is_fused = self.module.options.is_fused && needs.products && !needs.roundings;
        Token::Attribute(Attribute {
            is_kernel,
            is_fused,
            is_wrapping: self.needs_attribute,
            recurses: needs.recursion,
            instances: None,
        })
    }

    fn ending(&mut self) -> Result {
        let (result, slot) = (&self.function.result, Some(self.instance.result));
        match result {
            _ if self.function.body.leaves() => Ok(Code::default()),
            Type::Void if self.instance.needs.may_fail => Ok("Ok(())".into()),
            _ if self.instance.needs.may_fail => {
                Ok(code!["Ok(", self.module.zero(result, slot)?.converted(result), ")"])
            }
            Type::Pointer(_) if self.program.is_host => Ok("Ptr::NULL".into()),
            Type::Void => Ok(Code::default()),
            Type::Pointer(_) => Ok("unreachable!(\"the original returns no value here\")".into()),
            _ => Ok(self.module.zero(result, slot)?.converted(result).code),
        }
    }

    fn write(&mut self) -> Code {
        let (function, lifetime) = (self.function, if self.has_lifetime() { "'a" } else { "" });
        if function.initialises.is_some() {
            return self.statements(&function.body.children, false);
        }
        let Head { parameters, mut statements, lent } = self.head(lifetime);
        self.module.lent.insert(self.id, lent);
        let may_fail = self.instance.needs.may_fail;
        let result = (function.result != Type::Void)
            .then(|| self.module.type_of(&function.result, Some(self.instance.result), lifetime));
        let body = match (self.module.refused.get(&self.id), result.clone().transpose()) {
            (Some(message), _) => {
                statements.clear();
                self.gap(&format!("a function whose draft Rust refuses ({message})"))
            }
            (_, Err(reason)) => self.gap(&reason),
            _ => {
                let is_tail = !may_fail || function.result != Type::Void;
                let body = self.statements(&function.body.children, is_tail);
                code![body, "\n", self.ending().unwrap_or_default()]
            }
        };
        let is_declared = function.owner.is_some_and(|it| self.analysis.borrows(self.program, it));
        template!(
            "$$pub fn $$($)$ {\n$$$$}\n",
            comments(&function.comments),
            self.attribute(),
            Token::Name,
            Token::Generics(if is_declared { "" } else { lifetime }),
            Code::joined(parameters, ", "),
            match result.and_then(Result::ok) {
                result if may_fail =>
                    code![" -> cuda::Result", result.map(|it| code!["<", it, ">"])],
                result => result.map(|it| code![" -> ", it]).into(),
            },
            Token::Constants,
            Code::from_iter(self.preamble.values().cloned()),
            Code::from_iter(statements.into_iter().map(|it| code![it, "\n"])),
            body
        )
    }
}
