//! Expressions, for their values and for their effects.

use super::items::{NAME, Sort, identifier};
use super::places::{Place, Space};
use super::value::{Level, Value, promoted};
use super::{Binding, Result, Writer};
use crate::syntax::{Id, Kind, Node, Number};
use crate::types::{Type, UNSIGNED};

/// The axis, if `node` is `name.axis` of a built-in variable.
fn axis_of<'a>(node: &'a Node, name: &str) -> Option<&'a str> {
    let Kind::Member(axis) = &node.kind else { return None };
    matches!(&node.children[0].kind, Kind::Place(place) if place == name).then_some(axis)
}

/// The axis, if `node` is `blockIdx.x * blockDim.x + threadIdx.x` in any order.
fn global_axis(node: &Node) -> Option<&str> {
    fn operands<'a>(node: &'a Node, operator: &str) -> Option<[[&'a Node; 2]; 2]> {
        let [a, b] = &node.children[..] else { return None };
        (node.kind == Kind::Binary(operator.into())).then_some([[a, b], [b, a]])
    }
    operands(node, "+")?.into_iter().find_map(|[thread, product]| {
        let axis = axis_of(thread, "threadIdx")?;
        let is_start = |[index, size]: [&Node; 2]| {
            axis_of(index, "blockIdx") == Some(axis) && axis_of(size, "blockDim") == Some(axis)
        };
        operands(product, "*")?.into_iter().any(is_start).then_some(axis)
    })
}

impl Writer<'_, '_> {
    pub(super) fn thread(&mut self) -> String {
        self.uses_thread = true;
        self.thread.clone()
    }

    fn built_in(&mut self, place: &str, axis: &str) -> Value {
        let (method, most) = match place {
            "threadIdx" => ("thread_idx", 1023),
            "blockDim" => ("block_dim", 1024),
            "blockIdx" => ("block_idx", if axis == "x" { 1 << 31 } else { 65_535 }),
            _ => ("grid_dim", if axis == "x" { 1 << 31 } else { 65_535 }),
        };
        Value::atom(format!("{}.{method}().{axis}", self.thread()), &UNSIGNED).at_most(Some(most))
    }

    fn constant(&mut self, name: &str, is_local: bool, definition: &Node) -> Result<Value> {
        let (value, ty) = (self.value(definition)?, &definition.ty);
        let (kind, text) = (ty.number(), &value.text);
        // A conversion from `bool` calls `from`, which a `const` cannot do, so the value is written
        // in place.
        if text.contains("::from(") {
            return Ok(value);
        }
        let name = if is_local {
            let name = identifier(name);
            self.preamble.insert(format!("const {name}: {kind} = {text};"));
            name
        } else {
            self.module.items.define(
                Sort::Constant,
                "",
                name,
                format!("pub const {NAME}: {kind} = {text};\n"),
            )
        };
        Ok(Value::atom(name, ty).at_most(value.most))
    }

    /// An array or a struct whose first elements or members are `given`. The rest are zero.
    fn aggregate(&mut self, ty: &Type, given: &[Node]) -> Result<Value> {
        let mut part = |index: usize, ty: &Type| match given.get(index) {
            Some(part) if *ty == Type::Bool => {
                Ok(self.value(part)?.converted(ty).converted(&Type::Whole(false, 8)).text)
            }
            Some(part) => self.value(part).map(|value| value.converted(ty).text),
            None => self.module.items.zero(ty, true),
        };
        let text = match ty {
            _ if given.len() == 1 && given[0].ty == *ty => part(0, ty)?,
            _ if given.iter().all(|part| part.bare().kind == Kind::Number(Number::Whole(0))) => {
                self.module.items.zero(ty, false)?
            }
            Type::Record(record) if record.is_overlaid => {
                return Err("a list of values for a union".into());
            }
            Type::Array(element, length) => {
                let parts = (0..*length as usize).map(|index| part(index, element));
                format!("[{}]", parts.collect::<Result<Vec<String>>>()?.join(", "))
            }
            Type::Record(record) => {
                let fields = record.fields.iter().enumerate().map(|(index, (name, ty, _))| {
                    Ok(format!("{}: {}, ", identifier(name), part(index, ty)?))
                });
                let fields = fields.collect::<Result>()?;
                return Ok(Value::new(
                    format!("{} {{ {fields} }}", self.module.items.stored(ty)?),
                    Level::Block,
                    ty,
                ));
            }
            _ => return Err("this list of values".into()),
        };
        Ok(Value::atom(text, ty))
    }

    /// Whether a pointer is not null. A null pointer is an empty slice.
    fn is_set(&mut self, pointer: &Node) -> Result<Value> {
        let slice = Value::atom(self.pointer(pointer)?.base.text, &Type::Void);
        Ok(slice.method("is_empty", &[], &Type::Bool).prefixed("!"))
    }

    fn between_pointers(&mut self, operator: &str, [left, right]: [&Node; 2]) -> Result<Value> {
        if let Some(other) = [(left, right), (right, left)]
            .into_iter()
            .find_map(|(null, other)| super::variables::is_null(null).then_some(other))
        {
            let is_set = self.is_set(other)?;
            return Ok(if operator == "==" { is_set.prefixed("!") } else { is_set });
        }
        let (left, right) = (self.lasting_pointer(left)?, self.lasting_pointer(right)?);
        if left.base.text != right.base.text {
            return Err("a comparison of pointers that may lead into different arrays".into());
        }
        let result = left.offset().binary(operator, right.offset());
        Ok(if operator == "-" { result.clone().spelt_as("i64", &result.ty) } else { result })
    }

    /// Translates a dereference such as `*(int *)&x`, which reads a number's bits as another type
    /// of the same size. Returns `None` for any other dereference.
    fn punned(&mut self, node: &Node) -> Result<Option<Value>> {
        let pointer = &node.children[0];
        let (Kind::Cast, Kind::Unary("&")) = (&pointer.kind, &pointer.bare().kind) else {
            return Ok(None);
        };
        let original = &pointer.bare().children[0];
        let is_simple =
            original.ty.is_number() && node.ty.is_number() && original.ty.size() == node.ty.size();
        is_simple
            .then(|| self.value(original).map(|value| super::maths::reinterpreted(value, &node.ty)))
            .transpose()
    }

    pub(super) fn value(&mut self, node: &Node) -> Result<Value> {
        let (children, ty) = (&node.children, &node.ty);
        Ok(match &node.kind {
            Kind::Unknown(what) => return Err(what.clone()),
            _ if matches!(ty, Type::Pointer(_)) => {
                return Err("a pointer that is used as a value".into());
            }
            Kind::Number(number) if self.program.around(&node.extent[0]).1.starts_with(b"0x") => {
                Value::literal(*number, ty).in_hex()
            }
            Kind::Number(number) => Value::literal(*number, ty),
            Kind::Named { name, is_local } => self.constant(name, *is_local, &children[0])?,
            Kind::Member(axis) if let Kind::Place(place) = &children[0].kind => {
                self.built_in(place, axis)
            }
            Kind::Place(place) => {
                let axes = ["x", "y", "z"].map(|axis| self.built_in(place, axis).text);
                Value::atom(format!("uint3::new({})", axes.join(", ")), ty)
            }
            Kind::Variable(id) if let Binding::Place(_, most) = self.binding(*id)? => {
                self.place(node)?.load().at_most(most)
            }
            Kind::Unary("*") if let Some(value) = self.punned(node)? => value,
            Kind::Variable(_) | Kind::Member(_) | Kind::Index | Kind::Unary("*") => {
                self.place(node)?.load()
            }
            Kind::Unary(operator) => self.value(&children[0])?.prefixed(operator),
            Kind::Cast if children[0].ty.element().is_some() && *ty == Type::Bool => {
                self.is_set(&children[0])?
            }
            Kind::Cast if ty.is_number() && children[0].ty.is_number() => {
                self.value(&children[0])?.converted(ty)
            }
            Kind::Cast if children[0].ty.element().is_some() => {
                return Err("a pointer that is used as a number".into());
            }
            Kind::Cast => return Err("this conversion".into()),
            Kind::Binary(_) if let Some(axis) = global_axis(node) => {
                Value::atom(format!("{}.global_{axis}()", self.thread()), ty).spelt_as("u32", ty)
            }
            Kind::Binary(operator) if operator == "," => {
                let first = self.effect(&children[0])?;
                self.value(&children[1])?.after(&first)
            }
            Kind::Binary(operator) if !children[0].ty.is_number() => {
                self.between_pointers(operator, [&children[0], &children[1]])?
            }
            Kind::Binary(operator) => {
                self.value(&children[0])?.binary(operator, self.value(&children[1])?)
            }
            Kind::Choice => Value::choice(
                &self.value(&children[0])?,
                [self.value(&children[1])?, self.value(&children[2])?],
            ),
            Kind::List => self.aggregate(ty, children)?,
            Kind::Assign(_) | Kind::Step { .. } => self.changed_value(node)?,
            Kind::Call(id) => self.call(*id, node)?,
            Kind::Builtin(name) => self.builtin(name, node)?,
            _ => return Err("this kind of expression".into()),
        })
    }

    /// Prepares a place that is both read and written. If its expression has side effects, as
    /// `a[i++]` has, this also returns a `let` that borrows the place, so that the effects happen
    /// only once.
    fn settled(&mut self, node: &Node) -> Result<(String, Place)> {
        let place = self.place(node)?;
        if !node.has_effects() {
            return Ok((String::new(), place));
        }
        let name = self.temporary("place");
        Ok((
            format!("let {name} = {};", place.borrowed()),
            Place { text: name, is_reference: true, ..place },
        ))
    }

    /// The new value after the assignment, `++` or `--` in `node`. `given` is an assignment's right
    /// side.
    fn updated(node: &Node, old: Value, given: Option<Value>) -> Value {
        let ty = old.ty.clone();
        let (operator, given) = match (&node.kind, given) {
            (Kind::Assign(operator), Some(given)) if operator.is_empty() => return given,
            (Kind::Assign(operator), Some(given)) => (&**operator, given),
            (kind, _) => (
                if matches!(kind, Kind::Step { operator: "-", .. }) { "-" } else { "+" },
                Value::literal(Number::Whole(1), &promoted(&ty)),
            ),
        };
        let common =
            if ["<<", ">>"].contains(&operator) { promoted(&ty) } else { given.ty.clone() };
        old.converted(&common).binary(operator, given).converted(&ty)
    }

    /// Translates an assignment, `++` or `--` whose value is used.
    fn changed_value(&mut self, node: &Node) -> Result<Value> {
        let (target, name) = (&node.children[0], self.temporary("value"));
        let kept = Value::atom(&name, &node.ty);
        if let (Some(_), false) =
            (target.variable(), matches!(node.kind, Kind::Step { is_postfix: true, .. }))
        {
            let change = self.effect(node)?;
            return Ok(self.value(target)?.after(&change));
        }
        let given = node.children.get(1).map(|given| self.value(given)).transpose()?;
        let (binding, place) = self.settled(target)?;
        let statements = match node.kind {
            Kind::Step { is_postfix: true, .. } => {
                format!(
                    "{binding} let {name} = {}; {}",
                    place.load().text,
                    place.store(Self::updated(node, kept.clone(), None))
                )
            }
            _ => {
                let new = Self::updated(node, place.load(), given).typed();
                format!("{binding} let {name} = {}; {}", new.text, place.store(kept.clone()))
            }
        };
        Ok(kept.after(&statements))
    }

    /// Whether the function takes a mutable reference besides `this`, and so may change its
    /// caller's variable.
    fn is_writer(&self, id: Id) -> bool {
        let is_lent = |parameter: &Id| {
            matches!(self.program.variables[parameter].ty, Type::Reference(_, false))
        };
        let function = &self.program.functions[&id];
        function.parameters.iter().skip(function.owner.iter().len()).any(is_lent)
    }

    fn change(&mut self, node: &Node) -> Result {
        let target = &node.children[0];
        if matches!(target.ty, Type::Pointer(_)) {
            return self.move_pointer(node);
        }
        let mut given = node.children.get(1).map(|given| self.value(given)).transpose()?;
        let is_plain = node.kind == Kind::Assign(String::new());
        // C++ evaluates an assignment's right side first, but `cells[i].set(value)` evaluates the
        // place first. Where the order can matter, the right side goes into a temporary.
        let mut before = String::new();
        let writes = |node: &Node| {
            node.all().any(|part| {
                matches!(part.kind, Kind::Assign(_) | Kind::Step { .. })
                    || matches!(part.kind, Kind::Call(id) if self.is_writer(id))
            })
        };
        if node.children.get(1).is_some_and(|right| {
            (writes(right) && target.variable().is_none_or(|_| !is_plain))
                || (!is_plain
                    && target.has_effects()
                    && right.all().any(|part| part.variable().is_some()))
        }) {
            let (name, value) = (self.temporary("right"), given.take().map(Value::typed));
            before = format!("let {name} = {};", value.as_ref().map_or("", |value| &value.text));
            given = value.map(|value| Value::atom(name, &value.ty));
        }
        let (binding, place) =
            if is_plain { (String::new(), self.place(target)?) } else { self.settled(target)? };
        if place.space == Space::Plain {
            return Err("a write to something that is taken for read-only".into());
        }
        let (old, direct) = (place.load(), place.direct());
        let new = Self::updated(node, old.clone(), given.clone());
        let operator = match &node.kind {
            Kind::Assign(operator) => &**operator,
            Kind::Step { operator, .. } => operator,
            _ => "",
        };
        let given = given.unwrap_or(Value::literal(Number::Whole(1), &old.ty));
        let is_short = !is_plain
            && !place.space.has_cells()
            && new.level < Level::Cast
            && new.text.starts_with(&format!("{direct} {operator} "));
        let statement = if is_short {
            format!("{direct} {operator}= {};", given.text)
        } else {
            place.store(new)
        };
        Ok(if before.is_empty() && binding.is_empty() {
            statement
        } else {
            format!("{{ {before} {binding} {statement} }}")
        })
    }

    /// Translates an expression whose value is not used, as statements.
    pub(super) fn effect(&mut self, node: &Node) -> Result {
        let children = &node.children;
        Ok(match &node.kind {
            Kind::Assign(operator)
                if operator.is_empty()
                    && children[1].kind == node.kind
                    && children[1].children[0].variable().is_some() =>
            {
                let again = Node {
                    children: vec![children[0].clone(), children[1].children[0].clone()],
                    ..node.clone()
                };
                self.effect(&children[1])? + &self.change(&again)?
            }
            Kind::Assign(_) | Kind::Step { .. } => self.change(node)?,
            Kind::Binary(operator) if operator == "," => {
                self.effect(&children[0])? + &self.effect(&children[1])?
            }
            Kind::Binary(operator) if ["&&", "||"].contains(&&**operator) => {
                let condition =
                    self.value(&children[0])?.prefixed(if operator == "||" { "!" } else { "+" });
                format!("if {} {{ {} }}", condition.text, self.effect(&children[1])?)
            }
            Kind::Choice if children[2].kind == Kind::Builtin("__assert_fail".into()) => {
                format!("assert!({});", self.value(&children[0])?.text)
            }
            Kind::Choice => {
                format!(
                    "if {} {{ {} }} else {{ {} }}",
                    self.value(&children[0])?.text,
                    self.effect(&children[1])?,
                    self.effect(&children[2])?
                )
            }
            Kind::Cast => self.effect(&children[0])?,
            Kind::Builtin(name) if let Some(statement) = self.builtin_statement(name, node)? => {
                statement
            }
            Kind::Call(_) | Kind::Builtin(_) | Kind::Unknown(_) => match self.value(node)? {
                Value { ref text, level: Level::Block, ty: Type::Void, .. }
                    if let Some(inner) = text.strip_suffix('}') =>
                {
                    format!("{inner}; }}")
                }
                value => value.text + ";",
            },
            _ if node.has_effects() => format!("let _ = {};", self.value(node)?.text),
            _ => String::new(),
        })
    }
}
