//! Reads functions and variables.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use crate::syntax::{Function, Id, Kind, Node, Storage, Variable};
use crate::types::Type;

/// A kernel's symbol in PTX, made from the symbol of its host stub, which is what libclang gives.
fn kernel_symbol(stub: &str) -> String {
    const MARK: &str = "__device_stub__";
    let Some((before, after)) = stub.split_once(MARK) else { return stub.into() };
    let start = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let length = before[start.len()..]
        .parse::<usize>()
        .map(|length| length.saturating_sub(MARK.len()).to_string());
    format!("{start}{}{after}", length.unwrap_or_default())
}

impl Reader<'_> {
    pub(super) fn variable(&mut self, declaration: Cursor<'_>) -> Id {
        let (id, is_new) = self.id(declaration);
        if !is_new {
            return id;
        }
        let children = declaration.children();
        let is = |space: &str| {
            children
                .iter()
                .any(|child| child.kind() == CXCursor_AnnotateAttr && child.name() == space)
        };
        let is_outside_functions = declaration.parent().is_some_and(|parent| {
            !matches!(
                parent.kind(),
                CXCursor_FunctionDecl
                    | CXCursor_CXXMethod
                    | CXCursor_Constructor
                    | CXCursor_ConversionFunction
            )
        });
        let is_external = declaration.storage() == CX_SC_Extern;
        let storage = match is("shared") {
            true if is_external => Storage::Dynamic,
            true => Storage::Shared,
            false
                if is_outside_functions
                    || (declaration.storage() == CX_SC_Static && !declaration.ty().is_const()) =>
            {
                Storage::Global
            }
            false => Storage::Local,
        };
        let (raw, is_parameter) = (declaration.ty(), declaration.kind() == CXCursor_ParmDecl);
        let ty = match self.ty(raw) {
            Type::Array(element, _) if is_parameter => Type::Pointer(element),
            ty => ty,
        };
        let is_length = |child: &&Cursor<'_>| {
            child.is_expression()
                && declaration.initializer().is_none_or(|value| value.extent() != child.extent())
        };
        let lengths = children.iter().filter(is_length).filter(|_| matches!(ty, Type::Array(..)));
        let lengths = Vec::from_iter(lengths.map(|length| self.expression(*length)));
        let variable = Variable {
            name: declaration.name(),

            symbol: if storage == Storage::Global { declaration.symbol() } else { String::new() },
            is_outside_functions: is_outside_functions || is_external || storage == Storage::Global,
            ty,
            storage,
            lengths,
            within: None,
        };
        self.program.variables.insert(id, variable);
        id
    }

    fn object(&mut self, ty: Type) -> Id {
        let (id, name) = (self.fresh(), "self".into());
        let (symbol, lengths) = Default::default();
        let variable = Variable {
            name,
            ty,
            storage: Storage::Local,
            is_outside_functions: false,
            symbol,
            lengths,
            within: None,
        };
        self.program.variables.insert(id, variable);
        id
    }

    /// Turns a constructor's member initialiser list into assignments to the members of `object`.
    fn initializers(&mut self, constructor: Cursor<'_>, object: Id) -> Vec<Node> {
        let children = constructor.children();
        let pairs = children
            .array_windows()
            .filter(|[member, value]| member.kind() == CXCursor_MemberRef && value.is_expression());
        let assignment = |[member, value]: &[Cursor<'_>; 2]| {
            let (ty, value) = (self.ty(member.ty()), self.expression(*value));
            let node = |kind: Kind, ty: &Type, children: Vec<Node>| Node {
                is_volatile: false,
                kind,
                ty: ty.clone(),
                extent: member.extent(),
                children,
            };
            let whole =
                node(Kind::Variable(object), &self.program.variables[&object].ty, Vec::new());
            node(
                Kind::Assign(String::new()),
                &ty,
                vec![node(Kind::Member(member.name()), &ty, vec![whole]), value],
            )
        };
        pairs.map(assignment).collect()
    }

    pub(super) fn function(&mut self, definition: Cursor<'_>) -> Id {
        let (id, is_new) = self.id(definition);
        if !is_new {
            return id;
        }
        let [start, end] = definition.extent();
        self.keep_file(&start.file);
        let class = definition.parent().filter(|_| definition.kind() != CXCursor_FunctionDecl);
        let owner = class.map(|class| self.ty(class.ty()));
        let is_constructor = definition.kind() == CXCursor_Constructor;
        let this = owner.clone().filter(|_| !definition.is_static_method()).map(|owner| {
            self.object(if is_constructor {
                owner
            } else {
                Type::Reference(owner.into(), definition.is_const_method())
            })
        });
        let templates =
            [Some(definition), class].into_iter().flatten().filter_map(Cursor::template);
        let values = templates
            .flat_map(Cursor::children)
            .filter(|child| child.kind() == CXCursor_NonTypeTemplateParameter);
        let outer = (
            std::mem::replace(&mut self.this, this),
            std::mem::replace(&mut self.template_parameters, values.map(Cursor::name).collect()),
        );

        let given = (0..definition.argument_count()).filter_map(|index| definition.argument(index));
        let parameters = Vec::from_iter(
            this.filter(|_| !is_constructor)
                .into_iter()
                .chain(given.map(|given| self.variable(given))),
        );
        let block =
            definition.children().into_iter().rfind(|child| child.kind() == CXCursor_CompoundStmt);
        let mut body = match block {
            Some(block) => self.statement(block),
            None => self.node(definition, Kind::Block, Vec::new()),
        };
        let made = this.filter(|_| is_constructor);
        body.children.splice(
            ..0,
            made.map(|object| self.initializers(definition, object)).unwrap_or_default(),
        );
        // libclang drops the code that it cannot parse, so a function with an error becomes one gap
        // as a whole.
        let is_inside = |at: &crate::syntax::Position| {
            at.file == start.file && (start.offset..=end.offset).contains(&at.offset)
        };
        let error = self.errors.iter().find(|(at, _)| is_inside(at)).cloned();
        if let Some((at, message)) =
            error.or(block.is_none().then(|| (start.clone(), "it has no body".into())))
        {
            let kind = Kind::Unknown(format!("a function that libclang cannot read ({message})"));
            body.children = vec![Node {
                is_volatile: false,
                kind,
                ty: Type::Void,
                extent: [at.clone(), at],
                children: Vec::new(),
            }];
        }
        (self.this, self.template_parameters) = outer;

        let function = Function {
            name: if is_constructor { "new".into() } else { definition.name() },
            suffix: self.suffix(definition),
            symbol: if super::is_kernel(definition) {
                kernel_symbol(&definition.symbol())
            } else {
                String::new()
            },
            result: owner
                .clone()
                .filter(|_| is_constructor)
                .unwrap_or_else(|| self.ty(definition.result())),
            owner,
            made,
            parameters,
            start,
            body,
        };
        self.program.functions.insert(id, function);
        id
    }
}
