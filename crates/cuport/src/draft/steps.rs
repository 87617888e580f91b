//! Writes the legacy program's allocations, copies and launches as Rust, as a starting point for
//! the port's host code.

use std::fmt::Write;

use cuport_data::{Element, Holder, Number, Signature};
use cuport_draft::identifier;
use cuport_replay::{Action, Bound, Given, Outcome, Parameter, Passing, Port, Step, pair};

const HEAD: &str = "//! What the legacy program did on the device in the case `first`: the first call from each line, in order.
//!
//! It is a starting point for `run`, and nothing calls it. The sizes and the numbers are those of that run.
//! Data from the host and structs are zeros here, and a loop of the original's is only a comment.
#![allow(nonstandard_style, unused, clippy::all)]

use cuport_device::{Gpu, Grid};

use crate::kernels;

/// Move what you need into `run`, and then delete this module.
pub fn recorded(gpu: &Gpu) -> anyhow::Result<()> {
";

/// A `cudaMalloc` allocation, or a device variable that a drafted kernel takes as a slice.
struct Buffer {
    name: String,
    base: u64,
    size: u64,
    /// The Rust type and the size of an element, according to the first kernel that takes the
    /// buffer.
    element: Option<(String, u64)>,
}

struct Listing<'a> {
    kernels: &'a [(Signature, Vec<Port>)],
    buffers: Vec<Buffer>,
}

/// Adds the module path that a parameter's type needs outside the module `kernels`.
fn qualified(ty: &str) -> String {
    let inner = ty.trim_start_matches('[');
    let name = inner.split(';').next().unwrap_or_default();
    let is_vector = name.strip_suffix(['2', '3', '4']).is_some_and(|stem| {
        ["char", "short", "int", "longlong", "float", "double"]
            .contains(&stem.trim_start_matches('u'))
    });
    let module = if name.parse::<Number>().is_ok() {
        ""
    } else if is_vector || name.starts_with("halves") {
        "cuport_kernel::"
    } else {
        "kernels::"
    };
    format!("{}{module}{inner}", &ty[..ty.len() - inner.len()])
}

fn sampler([x, y, z, pitch, a, b, c, is_linear, is_normalized]: [u32; 9]) -> String {
    let edges = [a, b, c].map(|edge| {
        format!("cuport_kernel::Edge::{}", ["Wrap", "Clamp", "Mirror", "Border"][edge as usize % 4])
    });
    let changes = [
        (pitch != x, format!(".pitched({pitch})")),
        ([a, b, c] != [1; 3], format!(".with_edges([{}])", edges.join(", "))),
        (is_linear != 0, ".linear()".into()),
        (is_normalized != 0, ".normalized()".into()),
    ];
    let changes = String::from_iter(
        changes.into_iter().filter_map(|(is_needed, call)| is_needed.then_some(call)),
    );
    format!("cuport_kernel::Sampler::new([{x}, {y}, {z}]){changes}")
}

impl Buffer {
    fn ty(&self) -> &str {
        self.element.as_ref().map_or("u8", |(ty, _)| ty)
    }

    fn count(&self, bytes: u64) -> u64 {
        bytes / self.element.as_ref().map_or(1, |(_, size)| *size)
    }

    fn declaration(&self) -> String {
        format!("let mut {} = gpu.zeros::<{}>({})?;", self.name, self.ty(), self.count(self.size))
    }
}

impl Listing<'_> {
    fn add(&mut self, wanted: &str, base: u64, size: u64) {
        let is_free = |name: &String| {
            !["gpu", "host"].contains(&&**name)
                && self.buffers.iter().all(|buffer| buffer.name != *name)
        };
        let name = [identifier(wanted)]
            .into_iter()
            .chain((2..).map(|number| format!("{wanted}_{number}")))
            .find(is_free);
        self.buffers.push(Buffer { name: name.unwrap_or_default(), base, size, element: None });
    }

    fn around(&self, address: u64) -> Option<usize> {
        self.buffers
            .iter()
            .position(|buffer| (buffer.base..buffer.base + buffer.size).contains(&address))
    }

    /// The signature of the kernel with the index `planned`, and each parameter of its draft with
    /// the original's argument that it is paired with.
    fn bound(&self, planned: Option<usize>) -> Option<(&Signature, Vec<(Parameter, Bound)>)> {
        let (signature, ports) = &self.kernels[planned?];
        let [port] = &ports[..] else { return None };
        let parameters = port.parameters();
        let bound = pair(&parameters, signature).ok()?;
        Some((signature, parameters.into_iter().zip(bound).collect()))
    }

    /// Finds the buffers, and gives them names and element types. Returns the declarations of the
    /// buffers that are device variables in C, since no step allocates those.
    fn survey(&mut self, steps: &[Step]) -> String {
        let mut variables = String::new();
        for Step { place, action, .. } in steps {
            if let Action::Allocation { base, size } = *action {
                let line = place.as_ref().and_then(|place| place.text()).unwrap_or_default();
                let mut words = line
                    .split('&')
                    .nth(1)
                    .unwrap_or_default()
                    .split([',', '['])
                    .next()
                    .unwrap_or_default()
                    .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                self.add(
                    words
                        .find(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()))
                        .unwrap_or("buffer"),
                    base,
                    size,
                );
            }
            let Action::Launch { planned, given, .. } = action else { continue };
            let Some((signature, bound)) =
                self.bound(*planned).map(|(signature, bound)| (signature.clone(), bound))
            else {
                continue;
            };
            for (parameter, bound) in bound {
                let (Passing::Slice(_), Bound::Argument(index) | Bound::Whole(index)) = (
                    parameter.passing,
                    Some(bound).filter(|_| !parameter.ty.contains("Ptr<")).unwrap_or(Bound::Heap),
                ) else {
                    continue;
                };
                let (Given::Memory { address, size } | Given::Texture { address, size, .. }) =
                    given[index]
                else {
                    continue;
                };
                let is_new = self.around(address).is_none()
                    && matches!(signature.arguments[index].holder, Holder::Variable(_));
                if is_new {
                    self.add(&parameter.name, address, size);
                }
                let Some(buffer) = self.around(address).map(|index| &mut self.buffers[index])
                else {
                    continue;
                };
                buffer.element.get_or_insert((qualified(&parameter.ty), parameter.size));
                variables.extend(
                    is_new.then(|| {
                        format!("// A variable on the device.\n{}\n", buffer.declaration())
                    }),
                );
            }
        }
        variables
    }

    /// The Rust expression for one argument of a launch. An error says why the launch has to be
    /// written by hand.
    fn argument(
        &self,
        (parameter, bound): &(Parameter, Bound),
        signature: &Signature,
        given: &[Given],
    ) -> Result<String, String> {
        let index =
            bound.index().ok_or("its kernel takes a `Heap`, in which its arrays have to lie")?;
        let (ty, borrow) = (
            qualified(&parameter.ty),
            if matches!(parameter.passing, Passing::Slice(true) | Passing::Single(true)) {
                "&mut "
            } else {
                "&"
            },
        );
        Ok(match (parameter.passing, &given[index], &signature.arguments[index].element) {
            (_, &Given::Memory { address, .. }, _) if let Bound::Offset(_, size) = *bound => self
                .around(address)
                .map_or(0, |index| (address - self.buffers[index].base) / size)
                .to_string(),
            (Passing::Value, Given::Texture { sampler: fields, .. }, _) => sampler(*fields),
            (Passing::Value, Given::Bytes(bytes), _) if parameter.ty == "bool" => {
                (bytes[0] != 0).to_string()
            }
            (Passing::Value, Given::Bytes(bytes), Element::Number(number)) => {
                match number.shown(number.bits(bytes)) {
                    odd if odd.contains(['i', 'N']) => {
                        format!("{ty}::from_bits({})", number.bits(bytes))
                    }
                    shown => shown,
                }
            }
            _ if parameter.ty.contains("Ptr<") => {
                return Err(format!("`{}` has checked pointers", parameter.name));
            }
            (Passing::Value, ..) => format!("/* {} */ Default::default()", parameter.name),
            (Passing::Single(_), ..) => {
                format!("/* {} */ {borrow}gpu.upload(&<{ty}>::default())?", parameter.name)
            }
            (_, Given::Memory { address, .. } | Given::Texture { address, .. }, _) => {
                match self.around(*address).map(|index| &self.buffers[index]) {
                    Some(buffer)
                        if (buffer.base == *address || *bound == Bound::Whole(index))
                            && buffer.ty() == ty =>
                    {
                        format!("{borrow}{}", buffer.name)
                    }
                    Some(buffer) => {
                        return Err(format!(
                            "`{}` is {ty} from byte {} of `{}`",
                            parameter.name,
                            address - buffer.base,
                            buffer.name
                        ));
                    }
                    None => {
                        return Err(format!(
                            "`{}` is allocated in a later round of a loop",
                            parameter.name
                        ));
                    }
                }
            }
            _ => format!("{borrow}gpu.zeros::<{ty}>(0)?"),
        })
    }

    fn statement(&self, action: &Action) -> Result<String, String> {
        let whole = |address: u64| {
            self.around(address)
                .map(|index| &self.buffers[index])
                .filter(|buffer| buffer.base == address)
        };
        let named = |address: &Option<u64>| match address
            .map(|address| self.around(address).map(|index| (&self.buffers[index], address)))
        {
            Some(Some((buffer, address))) => {
                format!("byte {} of `{}`", address - buffer.base, buffer.name)
            }
            Some(None) => "the device".into(),
            None => "the host".into(),
        };
        match action {
            Action::Allocation { base, .. } => {
                whole(*base).map(Buffer::declaration).ok_or(String::new())
            }
            Action::Copy { to: Some(to), from: None, size } | Action::Fill { to, size }
                if let Some(buffer) = whole(*to) =>
            {
                Ok(format!(
                    "{}.write_first(&vec![<{}>::default(); {}])?;",
                    buffer.name,
                    buffer.ty(),
                    buffer.count(*size)
                ))
            }
            Action::Copy { to: None, from: Some(from), size }
                if let Some(buffer) = whole(*from) =>
            {
                Ok(format!("let host = {}.download_first({})?;", buffer.name, buffer.count(*size)))
            }
            Action::Copy { to, from, size } => {
                Err(format!("it copies {size} bytes from {} to {}", named(from), named(to)))
            }
            Action::Fill { to, size } => {
                Err(format!("it fills {size} bytes from {} on", named(&Some(*to))))
            }
            Action::Launch { planned, grid, block, shared, given } => {
                let (signature, bound) =
                    self.bound(*planned).ok_or("its kernel is generic, or is not drafted")?;
                let arguments = bound
                    .iter()
                    .map(|bound| self.argument(bound, signature, given))
                    .collect::<Result<Vec<_>, _>>()?;
                let written = arguments
                    .iter()
                    .filter_map(|argument| argument.strip_prefix("&mut "))
                    .filter(|name| !name.contains('('));
                for name in written {
                    if arguments
                        .iter()
                        .filter(|other| {
                            other.trim_start_matches("&mut ").trim_start_matches('&') == name
                        })
                        .count()
                        > 1
                    {
                        return Err(format!(
                            "`{name}` is passed twice, and is written; have the kernel take it once"
                        ));
                    }
                }
                let mut grid = match (grid, block) {
                    ([blocks, 1, 1], [threads, 1, 1]) => format!("Grid::new({blocks}, {threads})"),
                    _ => format!("Grid::new_3d({grid:?}, {block:?})"),
                };
                grid.extend((*shared > 0).then(|| format!(".with_shared::<u8>({shared})")));
                Ok(format!(
                    "kernels::{}(gpu, {grid}, {})?;",
                    signature.instance,
                    arguments.join(", ")
                ))
            }
        }
    }
}

/// The unformatted text of `src/steps.rs`.
pub(super) fn module(outcome: &Outcome, kernels: &[(Signature, Vec<Port>)]) -> String {
    let mut listing = Listing { kernels, buffers: Vec::new() };
    let mut text = HEAD.to_owned() + &listing.survey(&outcome.steps);
    for Step { place, times, action } in &outcome.steps {
        let line = place
            .as_ref()
            .map(|place| format!("{place}: {}", place.text().unwrap_or_default().trim()));
        let _ = writeln!(
            text,
            "// {}",
            line.unwrap_or("A call from a library.".into())
                .replace(char::is_control, " ")
                .trim_end()
        );
        text.extend((*times > 1).then(|| format!("// This was done {times} times.\n")));
        let _ = writeln!(
            text,
            "{}",
            listing
                .statement(action)
                .unwrap_or_else(|reason| format!("// To do by hand: {reason}."))
        );
    }
    text.extend(
        outcome.has_more_steps.then_some("// The calls from further lines are left out.\n"),
    );
    text + "Ok(())\n}\n"
}
