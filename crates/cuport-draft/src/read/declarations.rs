//! Reads functions and variables.

use clang_sys::*;

use super::clang::Cursor;
use super::printed::Printed;
use super::{FunctionContext, Reader};
use crate::tree::{
    Function, FunctionId, Node, Op, Position, RecordId, SIZE, Storage, Type, Variable, VariableId,
};

pub(super) const FUNCTIONS: [CXCursorKind; 5] = [
    CXCursor_FunctionDecl,
    CXCursor_CXXMethod,
    CXCursor_Constructor,
    CXCursor_Destructor,
    CXCursor_ConversionFunction,
];

/// A kernel's symbol in PTX, made from the symbol of its host stub, which is what libclang gives.
pub(super) fn device_symbol(stub: &str) -> String {
    const MARK: &str = "__device_stub__";
    let Some((before, after)) = stub.split_once(MARK) else { return stub.into() };
    let start = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let length = before[start.len()..]
        .parse::<usize>()
        .map(|length| length.saturating_sub(MARK.len()).to_string());
    format!("{start}{}{after}", length.unwrap_or_default())
}

pub(super) fn is_local(declaration: Cursor<'_>) -> bool {
    declaration.parent().is_some_and(|parent| FUNCTIONS.contains(&parent.kind()))
}

pub(super) fn is_in(declaration: Cursor<'_>, space: &str) -> bool {
    declaration
        .children()
        .iter()
        .any(|child| child.kind() == CXCursor_AnnotateAttr && child.name() == space)
}

/// The variable that every `return` below `body` names, if it has the function's result type.
fn returned_variable(body: Cursor<'_>, result: &str) -> Option<usize> {
    let (mut pending, mut named) = (vec![body], Vec::new());
    while let Some(cursor) = pending.pop() {
        pending.extend(cursor.children().into_iter().filter(|it| it.is_statement()));
        if cursor.kind() == CXCursor_ReturnStmt {
            let copied = Some(cursor.operands().pop()?.stripped())
                .filter(|it| it.operands().len() == 1)?
                .operands()
                .pop()?
                .stripped();
            let variable = copied.referenced().filter(|_| copied.kind() == CXCursor_DeclRefExpr)?;
            let is_own = variable.kind() == CXCursor_VarDecl
                && is_local(variable)
                && variable.storage() == CX_SC_None
                && !is_in(variable, "shared");
            named.push(
                Some(variable.identity())
                    .filter(|_| is_own && variable.ty().spelling() == result)?,
            );
        }
    }
    named.dedup();
    named.pop().filter(|_| named.is_empty())
}

impl<'a> Reader<'a> {
    pub(super) fn variable(&mut self, declaration: Cursor<'a>) -> VariableId {
        if let Some(known) = self.variables.get(&declaration.identity()) {
            return *known;
        }
        let is_external = declaration.storage() == CX_SC_Extern;
        let is_outside = !is_local(declaration);
        let raw = declaration.ty();
        let is_constant = raw.is_const() && !is_in(declaration, "constant");
        let is_on_device =
            !self.program.is_host || is_in(declaration, "device") || is_in(declaration, "constant");
        let storage = match is_in(declaration, "shared") {
            true if is_external => Storage::Dynamic,
            true => Storage::Shared,
            false if declaration.kind() == CXCursor_ParmDecl => Storage::Local,
            false
                if !is_on_device
                    && (is_outside || is_external || declaration.storage() == CX_SC_Static) =>
            {
                Storage::Static
            }
            false
                if is_outside
                    || is_external
                    || (declaration.storage() == CX_SC_Static && !is_constant) =>
            {
                Storage::Device
            }
            false => Storage::Local,
        };
        let is_indirect = declaration.kind() == CXCursor_ParmDecl
            && !declaration.parent().is_some_and(super::is_kernel)
            && self.is_indirect(raw);
        let ty = match self.ty(raw) {
            ty if is_indirect => ty.pointer(),
            // The length is known only as the program runs, so its declaration allocates it.
            _ if raw.kind() == CXType_VariableArray && raw.element().size().is_some() => {
                self.ty(raw.element()).pointer()
            }
            Type::Array(element, _) if declaration.kind() == CXCursor_ParmDecl => {
                Type::Pointer(element)
            }
            ty => ty,
        };
        let mut lengths = if ty.is_array() { declaration.operands() } else { Vec::new() };
        lengths.truncate(lengths.len().saturating_sub(declaration.initializer().iter().len()));
        let variable = Variable {
            name: declaration.name(),
            symbol: if storage == Storage::Device { declaration.symbol() } else { String::new() },
            is_outer: !self.program.is_host
                && (storage == Storage::Device || (storage == Storage::Shared && is_outside)),
            file: self.file_of(declaration),
            comments: if is_outside { self.comments_above(declaration) } else { Vec::new() },
            is_reference: is_indirect || self.is_reference(raw),
            lengths: lengths.into_iter().map(|length| self.expression(length)).collect(),
            ty,
            storage,
            ..Variable::default()
        };
        let id = self.program.add(variable);
        self.variables.insert(declaration.identity(), id);
        if self.program.is_host && storage != Storage::Local {
            self.add_initialiser(id, declaration);
        }
        id
    }

    /// The file of a declaration, which is noted if it is not the program's own.
    pub(super) fn file_of(&mut self, declaration: Cursor<'_>) -> std::rc::Rc<str> {
        let [start, _] = declaration.extent();
        self.program.system_files.extend(declaration.is_in_system().then(|| start.file.clone()));
        start.file
    }

    pub(super) fn this_parameter(&mut self, class: RecordId) -> VariableId {
        self.program.add(Variable {
            name: "this".into(),
            ty: Type::Record(class).pointer(),
            is_reference: true,
            ..Variable::default()
        })
    }

    /// Declares the function. Its body is read later, so that a long chain of calls needs no deep stack.
    pub(super) fn function(&mut self, definition: Cursor<'a>) -> FunctionId {
        if let Some(known) = self.functions.get(&definition.identity()) {
            return *known;
        }
        self.file_of(definition);
        let (kind, is_kernel) = (definition.kind(), super::is_kernel(definition));
        let owner = definition
            .parent()
            .filter(|_| kind != CXCursor_FunctionDecl)
            .map(|class| self.record(class));
        let this = owner
            .filter(|_| kind != CXCursor_Constructor && !definition.is_static_method())
            .map(|it| self.this_parameter(it));
        let mut given =
            Vec::from_iter(definition.arguments().into_iter().map(|it| self.variable(it)));
        if self.program.is_host && definition.ty().is_variadic() {
            given.extend(self.program.local("arguments", &SIZE.pointer()).variable());
        }
        let [start, _] = definition.extent();
        let function = Function {
            name: match kind {
                CXCursor_Constructor => "new".into(),
                CXCursor_Destructor => "destroy".into(),
                _ => definition.name(),
            },
            suffix: if definition.is_stand_in() { String::new() } else { self.suffix(definition) },
            generics: self.generics(definition),
            symbol: device_symbol(&definition.symbol()),
            result: match owner {
                Some(owner) if kind == CXCursor_Constructor => Type::Record(owner),
                _ => self.ty(definition.result()),
            },
            parameters: this.into_iter().chain(given).collect(),
            comments: self.comments_above(definition),
            is_kernel,
            owner,
            this,
            start,
            ..Function::default()
        };
        let id = self.program.add(function);
        self.functions.insert(definition.identity(), id);
        // On the host, a kernel has only an address.
        self.pending.extend((!is_kernel || !self.program.is_host).then_some((id, definition)));
        id
    }

    /// The statements with which a constructor sets the bases and the members of `object`.
    fn initializers(
        &mut self,
        constructor: Cursor<'a>,
        object: &Node,
        class: RecordId,
    ) -> Vec<Node> {
        let (parts, mut written) = (constructor.children(), Vec::new());
        for (index, &value) in parts.iter().enumerate().filter(|(_, it)| it.is_expression()) {
            // A base's name may be followed by its template's arguments, which can be expressions too.
            let member = parts[..index]
                .last()
                .filter(|it| it.kind() == CXCursor_MemberRef)
                .and_then(|it| it.referenced());
            let target = match (member, self.ty(value.ty())) {
                (Some(member), _) => self.member_of(object.clone(), member),
                (None, Type::Record(base)) => self.part_of(object.clone(), base),
                _ => continue,
            };
            let value = match member.filter(|member| member.ty().is_reference()) {
                Some(member) => self.bound(value, member.ty()),
                // This is `member()`.
                None if value.kind() == CXCursor_UnexposedExpr
                    && value.children().is_empty()
                    && value.span().is_empty() =>
                {
                    if target.ty.is_number() {
                        Node::whole(0, &target.ty)
                    } else {
                        Node::zero(&target.ty)
                    }
                }
                None => self.full(|it| it.initial(value, &target.ty)),
            };
            if target.variable().is_some() {
                return vec![target.assign(value)];
            }
            let first = target
                .all()
                .filter_map(|it| if let Op::Field(index) = it.kind { Some(index) } else { None })
                .last();
            written.push((first, target.assign(value)));
        }
        let (mut statements, mut table) = (Vec::new(), self.set_table(object));
        for index in [None].into_iter().chain((0..self.program[class].fields.len()).map(Some)) {
            let count = statements.len();
            statements
                .extend(written.extract_if(.., |(first, _)| *first == index).map(|(_, it)| it));
            let Some(index) = index else { continue };
            if statements.len() == count && !self.program[class].is_union {
                let value = self.field_default(class, index);
                statements.extend(
                    value.map(|value| object.clone().field(index, &self.program).assign(value)),
                );
            }
            if self.program[class].fields.get(index + 1).is_none_or(|next| !next.is_transparent) {
                statements.extend(table.take());
            }
        }
        statements
    }

    pub(super) fn define(&mut self, id: FunctionId, definition: Cursor<'a>) {
        let Function { owner, this, .. } = self.program[id];
        let made = owner
            .filter(|_| definition.kind() == CXCursor_Constructor)
            .map(|it| self.program.local("made", &Type::Record(it)));
        let templates = [Some(definition), definition.parent()]
            .into_iter()
            .flatten()
            .filter_map(Cursor::template);
        let values = templates
            .flat_map(Cursor::children)
            .filter(|it| it.kind() == CXCursor_NonTypeTemplateParameter);
        let block =
            definition.children().into_iter().rfind(|child| child.kind() == CXCursor_CompoundStmt);
        self.within = FunctionContext {
            this: made.clone().map(Node::address).or(this.map(|this| self.program.place_of(this))),
            parameters: values.map(Cursor::name).collect(),
            returns_reference: self.is_reference(definition.result()),
            returned: block
                .filter(|_| definition.result().kind() == CXType_Record)
                .and_then(|it| returned_variable(it, &definition.result().spelling())),
            printed: Printed::of(definition),
            words: self.program[id].parameters.last().map(|&it| self.program.place_of(it)),
            ..FunctionContext::default()
        };
        if block.is_none() && owner.is_none() && self.program.is_host && definition.is_in_system() {
            let values =
                self.program[id].parameters.iter().map(|&it| self.program.place_of(it)).collect();
            let result = self.program[id].result.clone();
            let call = self.free_call(definition, definition, values, &result);
            let statement =
                if result == Type::Void { call } else { Node::statement(Op::Return, [call]) };
            return self.program[id].body = Node::block([statement]);
        }
        let mut body = block.map_or(Node::block([]), |block| self.statement(block));
        if let Some((made, class)) = made.zip(owner) {
            let ending = Node::statement(Op::Return, [made.clone()]);
            body.rewrite(&mut |it| {
                if it.kind == Op::Return {
                    it.children.clone_from(&ending.children)
                }
            });
            let start = [made.declared(None)]
                .into_iter()
                .chain(self.initializers(definition, &made, class));
            body.children.splice(..0, start);
            body.children.push(ending);
        } else if let Some(this) = this.filter(|_| definition.kind() == CXCursor_Destructor) {
            let object = self.program.place_of(this).deref();
            let rest = self.parts_destroyed(&object);
            body.rewrite(&mut |it| {
                if it.kind == Op::Return {
                    *it = Node::block([rest.clone(), it.clone()])
                }
            });
            body.children.splice(..0, self.set_table(&object));
            body.children.push(rest);
        }
        if !self.within.temporaries.is_empty() {
            body.children
                .insert(0, Node::unknown("a temporary object that has a destructor", &Type::Void));
        }
        // libclang drops the code that it cannot parse, so a function with an error is one gap as a whole.
        let [start, end] = definition.extent();
        let is_inside = |at: &Position| {
            at.file == start.file && (start.offset..=end.offset).contains(&at.offset)
        };
        let error = self.errors.iter().find(|(at, _)| is_inside(at)).cloned();
        if let Some((at, message)) =
            error.or(block.is_none().then(|| (start.clone(), "it has no body".into())))
        {
            let gap = Node::unknown(
                format!("a function that libclang cannot read ({message})"),
                &Type::Void,
            );
            body.children = vec![Node { at: Some(at.into()), ..gap }];
        }
        self.program[id].body = body;
    }
}
