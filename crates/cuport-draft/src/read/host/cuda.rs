//! The calls of CUDA's runtime whose row depends on their arguments.

use clang_sys::*;

use super::calls::{is_repeatable, uncast};
use crate::read::Reader;
use crate::read::clang::Cursor;
use crate::tree::{BYTE, INT, Node, Op, SIZE, Storage, Type};

const KNOWN_ATTRIBUTE: &str = "maxThreadsPerBlock";

/// Whether `field` is a kernel's attribute that has another value in the port, such as its registers.
pub(in crate::read) fn is_unknown_attribute(field: Cursor<'_>) -> bool {
    field.parent().is_some_and(|it| it.name() == "cudaFuncAttributes")
        && field.name() != KNOWN_ATTRIBUTE
}

/// By `cudaMemcpyKind`.
const COPIES: [&str; 4] = [
    "c::memcpy({w0}, {r1}, {2})",
    "cuda::to_device({W0}, {r1}, {2})?",
    "cuda::to_host({w0}, {R1}, {2})?",
    "cuda::on_device({W0}, {R1}, {2})?",
];

/// Whether these flags of `cudaHostAlloc` may have `cudaHostAllocMapped`.
fn may_be_mapped(flags: &Node) -> bool {
    match (&flags.kind, &flags.children[..]) {
        (Op::Choice, [_, values @ ..]) | (Op::Convert, values) => values.iter().any(may_be_mapped),
        _ => flags.fixed().is_none_or(|it| it & 2 != 0),
    }
}

impl<'a> Reader<'a> {
    /// The device's address for a pointer to a device variable.
    pub(super) fn symbol_address(&self, variable: Node) -> Node {
        let variable = if variable.ty.is_array() { variable.decayed() } else { variable.address() };
        Node::library("cuda::symbol({p0})?", &BYTE.pointer(), [variable])
    }

    /// The device variable that `given` names: itself, its address, or its name in a string.
    fn symbol(&mut self, callee: Cursor<'a>, given: &Node) -> Node {
        let named = given.all().find_map(|it| {
            if let Op::Text(text) = &it.kind {
                Some(String::from_utf8_lossy(text).into_owned())
            } else {
                None
            }
        });
        let found = named.and_then(|name| self.device_variable(callee, |it| it.name() == name));
        let variable = found.or(given.all().find_map(Node::variable).filter(|&id| {
            self.program[id].storage == Storage::Device
                && !given.all().any(|it| matches!(it.kind, Op::Offset(_) | Op::Field(_)))
        }));
        variable.map_or(Node::unknown("this name of a device variable", &BYTE.pointer()), |id| {
            self.symbol_address(self.program.place_of(id))
        })
    }

    fn copy(&mut self, [to, from, count]: [Node; 3], direction: &Node, ty: &Type) -> Node {
        let text = direction
            .fixed()
            .and_then(|it| COPIES.get(it as usize))
            .unwrap_or(&"cuda::copy({p0}, {p1}, {2})?");
        self.by_row(text, vec![to, from, count], ty)
    }

    pub(super) fn cuda_call(
        &mut self,
        callee: Cursor<'a>,
        name: &str,
        values: &[Node],
        ty: &Type,
    ) -> Option<Node> {
        // C++ has a reference wherever C has a pointer.
        let mut values = Vec::from_iter((0..).zip(values).map(|(index, value)| {
            match callee.ty().parameter(index).is_reference() && value.ty.record().is_some() {
                true if name.contains("Bind") => value.clone().address(),
                _ => value.clone(),
            }
        }));
        let moved = |start: Node, offset: &Node| {
            if offset.fixed() == Some(0) { start } else { start.offset("+", offset.clone()) }
        };
        let format_of = |reader: &mut Self, texture: &Node| {
            let field = texture
                .ty
                .element()
                .record()
                .and_then(|id| reader.classes[&id].declaration())
                .and_then(base_field)?;
            Some(reader.member_of(texture.clone().deref(), field).address())
        };
        Some(match (name.trim_end_matches("Async"), &values[..]) {
            ("cudaMemcpy", [to, from, count, direction, ..]) => {
                self.copy([to, from, count].map(Node::clone), direction, ty)
            }
            ("cudaMemcpyToSymbol", [symbol, from, count, offset, direction, ..]) => {
                let to = moved(self.symbol(callee, symbol), offset);
                self.copy([to, from.clone(), count.clone()], direction, ty)
            }
            ("cudaMemcpyFromSymbol", [to, symbol, count, offset, direction, ..]) => {
                let from = moved(self.symbol(callee, symbol), offset);
                self.copy([to.clone(), from, count.clone()], direction, ty)
            }
            ("cudaGetSymbolAddress", [to, symbol]) => {
                let place = uncast(to.clone(), false).deref();
                let address = self.symbol(callee, symbol);
                let value = address.recast(0, &place.ty);
                self.by_row("", Vec::new(), ty).after([place.assign(value)])
            }
            ("cudaMallocPitch", [to, pitch, width, height]) if is_repeatable(pitch) => {
                let pitch = pitch.clone().deref();
                let first = pitch.clone().assign(Node::library(
                    "~cuda::pitch({0})",
                    &SIZE,
                    [width.clone()],
                ));
                self.by_row(
                    "=cuda::malloc({1})?",
                    vec![to.clone(), Node::new(Op::Binary("*"), &SIZE, [pitch, height.clone()])],
                    ty,
                )
                .after([first])
            }
            ("cudaMalloc3DArray", [to, format, extent, ..]) => {
                let mut first = Vec::new();
                let extent = self.kept("extent", extent.clone(), &mut first);
                let axes = (0..3).map(|index| extent.clone().field(index, &self.program));
                let values = [to.clone(), format.clone()].into_iter().chain(axes).collect();
                self.by_row("=cuda::malloc_array({r1}, [{2}, {3}, {4}])?", values, ty).after(first)
            }
            ("cudaHostAlloc", [_, _, flags]) if may_be_mapped(flags) => {
                Node::unknown("host memory that the device maps", ty)
            }
            // A drafted kernel is compiled for the largest block. `member_of` marks the other attributes.
            ("cudaFuncGetAttributes", [to, _]) => {
                let whole = to.clone().deref();
                let index = self
                    .program
                    .fields(&whole.ty)
                    .iter()
                    .position(|it| it.name == KNOWN_ATTRIBUTE)?;
                let limit = whole.field(index, &self.program).assign(Node::whole(1024, &INT));
                self.by_row("", Vec::new(), ty).after([limit])
            }
            ("cudaCreateChannelDesc", [_, _, _, _, _]) => Node::new(Op::List, ty, values),
            ("cudaBindTexture", [offset, texture, memory, .., bytes]) => self.by_row(
                "cuda::bind({w0}, {p1}, {p2}, {3})",
                [offset, texture, memory, bytes].map(Node::clone).into(),
                ty,
            ),
            ("cudaBindTexture2D", [_, texture, ..]) => {
                if values.len() == 6 {
                    values.insert(3, format_of(self, texture)?);
                }
                self.by_row("cuda::bind_rows({w0}, {p1}, {p2}, {r3}, [{4}, {5}, {6}])", values, ty)
            }
            ("cudaBindTextureToArray" | "cudaBindSurfaceToArray", _) => {
                self.by_row(crate::library::host::function(name)?, values, ty)
            }
            _ => return None,
        })
    }
}

/// The field `channelDesc` of a texture's base.
fn base_field(texture: Cursor<'_>) -> Option<Cursor<'_>> {
    let base = crate::read::records::declared(texture)
        .into_iter()
        .find(|it| it.kind() == CXCursor_CXXBaseSpecifier)
        .map_or(texture.ty(), Cursor::ty);
    base.fields().into_iter().find(|it| it.name() == "channelDesc")
}
