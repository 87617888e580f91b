//! Launches, as calls of the drafted kernels.

use cuport_data::Holder;

use super::calls::{is_repeatable, uncast};
use crate::launcher::{Lending, Lent};
use crate::read::clang::Cursor;
use crate::read::declarations::device_symbol;
use crate::read::{Reader, is_kernel};
use crate::tree::{BYTE, Node, Op, Passed, Type, UNSIGNED, VariableId};

/// The text of a call, with its arguments and the statements that run before it.
#[derive(Default)]
struct Call {
    text: String,
    arguments: Vec<Node>,
    first: Vec<Node>,
}

impl Call {
    /// Adds `text`, in which each `#` stands for the index of `argument`.
    fn add(&mut self, text: &str, argument: Node) {
        self.text += &text.replace('#', &self.arguments.len().to_string());
        self.arguments.push(argument);
    }
}

impl<'a> Reader<'a> {
    /// The device variable that `is_it`, in the source that has `near` if that has one.
    pub(super) fn device_variable(
        &mut self,
        near: Cursor<'a>,
        is_it: impl Fn(Cursor<'a>) -> bool,
    ) -> Option<VariableId> {
        let mut all =
            Vec::from_iter(self.host.as_ref()?.globals.iter().copied().filter(|&it| is_it(it)));
        all.sort_by_key(|it| it.unit() != near.unit());
        let definition = self.definition(*all.first()?).unwrap_or(all[0]);
        Some(self.variable(definition))
    }

    /// Whether the kernels' module has the same type in Rust.
    fn is_common(&self, ty: &Type) -> bool {
        let is_twin = || {
            self.host.as_ref().is_some_and(|host| {
                host.interface.structs.contains_key(&self.program.twin_key(ty.innermost()))
            })
        };
        ty.innermost().is_number() || self.program.is_vector(ty.innermost()) || is_twin()
    }

    fn add_axes(&mut self, call: &mut Call, shape: Node) {
        let axes = match shape.kind {
            Op::Call(id)
                if self.program[id].name == "new"
                    && shape.children.iter().all(|it| it.ty == UNSIGNED) =>
            {
                shape.children
            }
            _ => {
                let shape = if is_repeatable(&shape) {
                    shape
                } else {
                    self.kept("shape", shape, &mut call.first)
                };
                (0..self.program.fields(&shape.ty).len())
                    .map(|index| shape.clone().field(index, &self.program))
                    .collect()
            }
        };
        let count = axes.iter().rposition(|it| it.fixed() != Some(1)).unwrap_or(0) + 1;
        axes.into_iter()
            .take(count)
            .enumerate()
            .for_each(|(index, axis)| call.add(if index == 0 { "[{#}" } else { ", {#}" }, axis));
        call.text += "], ";
    }

    fn add_lent(&mut self, call: &mut Call, whole: Node, lent: &Lent, has_heap: bool) {
        let is_variable = matches!(lent.holder, Holder::Variable(_));
        let part = lent.part_of(whole, &self.program);
        let (address, ty) = (|| self.symbol_address(part.clone()), part.ty.clone());
        let value = || {
            if is_variable {
                Node::library("cuda::load({p0})?", &ty, [address()])
            } else {
                part.clone()
            }
        };
        let shared = |view: &str| {
            if has_heap { format!(", &cuda::snapshot({view})?") } else { format!(", &{view}") }
        };
        let viewed = |view: &str, is_written: bool| {
            if is_written { format!(", &mut {view}") } else { shared(view) }
        };
        match lent.lending {
            Lending::Value if is_variable && ty == Type::Bool => {
                call.add(", cuda::load::<u8>({p#})? != 0", address())
            }
            Lending::Value if is_variable => call.add(", cuda::load({p#})?", address()),
            Lending::Value if ty.is_pointer() => call.add(", {p#}.cast()", uncast(part, false)),
            Lending::Value if ty == Type::Bool && !lent.path.is_empty() => {
                call.add(", {#}", self.converted(part, &BYTE))
            }
            Lending::Value if self.is_common(&ty) => call.add(", {#}", part),
            Lending::Value => call.add(", c::reinterpreted({#})", part),
            Lending::Address => call.add(", {p#}.cast()", address()),
            Lending::Reference { is_written } => call.add(
                if is_written { ", &mut *cuda::single({p#})?" } else { ", &*cuda::single({p#})?" },
                address(),
            ),
            Lending::Slice { is_written, .. } if ty.is_array() => {
                call.add(&viewed("cuda::view({p#})?", is_written), address())
            }
            Lending::Slice { is_written, has_offset } => {
                let pointer = if is_variable {
                    Node::library("cuda::load::<Ptr<{e}>>({p0})?", &ty, [address()])
                } else {
                    value()
                };
                match is_written {
                    _ if has_offset => call.add(
                        &(viewed("cuda::whole({p#})?", is_written) + ", cuda::index({p#})"),
                        pointer,
                    ),
                    _ if !self.is_common(ty.element()) || (has_heap && !is_written) => {
                        call.add(&viewed("cuda::view({p#})?", is_written), pointer)
                    }
                    true => call.add(", {C#}", pointer),
                    false => call.add(", {A#}", pointer),
                }
            }
            Lending::Texture { is_written, has_sampler } => {
                call.add(
                    &(viewed("cuda::texels({p#})?", is_written)
                        + if has_sampler { ", cuda::sampler({p#})" } else { "" }),
                    part.address(),
                );
            }
        }
    }

    /// The launch, if `call` is one. Its kernel may be a pointer, to any of those that have its type.
    pub(in crate::read) fn launch(&mut self, call: Cursor<'a>, named: Cursor<'a>) -> Option<Node> {
        let is_configuration = |it: &Cursor<'a>| {
            it.referenced().is_some_and(|it| {
                ["__cudaPushCallConfiguration", "cudaConfigureCall"].contains(&&*it.name())
            })
        };
        let configuration = call
            .operands()
            .get(1)
            .copied()
            .filter(|it| self.program.is_host && is_configuration(it))?;
        let kernel = named.referenced().filter(|&it| is_kernel(it));
        let values = self.arguments(call, kernel, 0);
        let launched = |reader: &mut Self, kernel: Cursor<'a>| {
            let what = format!(
                "a launch of `{}`, whose kernel or variables are not drafted",
                kernel.name()
            );
            reader
                .launch_of(kernel, configuration, values.clone())
                .unwrap_or(Node::unknown(what, &Type::Void))
        };
        if let Some(kernel) = kernel {
            return Some(launched(self, kernel));
        }
        let pointer = self.expression(named);
        let ty = if named.ty().is_function() { named.ty() } else { named.ty().pointee() };
        let mut arms = vec![pointer];
        for kernel in self
            .host
            .as_ref()?
            .kernels
            .clone()
            .into_iter()
            .filter(|it| it.ty().spelling() == ty.spelling())
        {
            arms.push(Node::statement(
                Op::Arm,
                [self.function_address(kernel), Node::block([launched(self, kernel)])],
            ));
        }
        arms.push(Node::statement(
            Op::Arm,
            [Node::block([Node::leaf(Op::Builtin(crate::library::NO_CALLEE.into()), &Type::Void)])],
        ));
        Some(Node::group([]).after([Node::statement(Op::Match, arms)]))
    }

    /// `configuration` is the call that stands for `<<<...>>>`.
    fn launch_of(
        &mut self,
        kernel: Cursor<'a>,
        configuration: Cursor<'a>,
        values: Vec<Node>,
    ) -> Option<Node> {
        let (definition, host) = (self.definition(kernel).unwrap_or(kernel), self.host.as_ref()?);
        let symbol = device_symbol(&definition.symbol());
        let unit = host.units.iter().position(|it| it.unit() == definition.unit())?;
        let namesakes =
            Vec::from_iter(host.interface.launchers.iter().filter(|it| it.symbol == symbol));
        let launcher =
            *namesakes.iter().find(|it| namesakes.len() == 1 || it.units.contains(&unit))?;
        let mut call = Call {
            text: format!("kernels::{}(&cuda::queue(), cuda::grid(", launcher.path),
            ..Call::default()
        };
        let [blocks, threads, bytes, stream] =
            self.arguments(configuration, configuration.referenced(), 0).try_into().ok()?;
        [blocks, threads].into_iter().for_each(|shape| self.add_axes(&mut call, shape));
        call.add("{#})", bytes);
        call.text.extend(launcher.has_heap.then_some(", &mut cuda::heap()?"));
        call.first.extend((!is_repeatable(&stream)).then_some(stream));
        let passed = launcher.arguments.iter().filter_map(|lent| {
            let (&Holder::Parameter(index), Lending::Slice { is_written, .. }) =
                (&lent.holder, lent.lending)
            else {
                return None;
            };
            Some(Passed {
                parameter: lent.parameter.clone(),
                pointer: lent.part_of(values.get(index)?.clone(), &self.program),
                is_written,
                counts_down: launcher.counts_down,
            })
        });
        let passed = passed.collect();
        self.program.launches.push(passed);
        let mut given = Vec::new();
        for (index, value) in (0..).zip(values) {
            let ty = self.ty(definition.ty().parameter(index));
            let value = self.converted(value.decayed(), &ty);
            let mut uses = launcher
                .arguments
                .iter()
                .filter(|it| it.holder == Holder::Parameter(index as usize));
            let is_once = uses.next().is_some_and(|it| {
                it.path.is_empty() && !matches!(it.lending, Lending::Slice { has_offset: true, .. })
            });
            given.push(if is_once || is_repeatable(&value) {
                value
            } else {
                self.kept("argument", value, &mut call.first)
            });
        }
        for lent in &launcher.arguments {
            let whole = match &lent.holder {
                Holder::Parameter(index) => given.get(*index)?.clone(),
                Holder::Variable([symbol, _]) => self
                    .device_variable(definition, |it| it.symbol() == *symbol)
                    .map(|id| self.program.place_of(id))?,
            };
            self.add_lent(&mut call, whole, lent, launcher.has_heap);
        }
        call.first.push(Node::library(&(call.text + ")?"), &Type::Void, call.arguments));
        Some(Node::group([]).after(call.first))
    }
}
