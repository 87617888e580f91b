//! Texture and surface instructions. They take the handle of a texture or surface object.

use cuport_syntax::ptx::{Operand, Type};

use super::Decoder;
use crate::program::{Lookup, LookupKind, Step};
use crate::registers::Row;

impl Decoder<'_, '_, '_> {
    pub(super) fn lookup(&mut self) -> Option<Step> {
        let name = self.opcode.name;
        let shape = self.opcode.one_of(&["1d", "2d", "3d", "a1d", "a2d", "cube", "acube"])?;
        // The emulator has no mipmaps, so the operand of `.level` is accepted and ignored.
        let most_operands = 2 + usize::from(self.opcode.flag("level"));
        let channel = (name == "tld4").then(|| self.opcode.take(|word| "rgba".find(word)));
        self.opcode.skip(&["v2", "v4", "b", "base", "ca", "cg", "cs", "wb", "wt"]);
        let (ty, stores) = (self.opcode.ty()?, name == "sust");
        let kind = match name {
            "tex" if ty.bits() != 32 => return None,
            "tex" if self.opcode.ty()? != Type::Float(32) => LookupKind::Fetch,
            "tld4" if shape == "2d" && self.opcode.ty()? == Type::Float(32) => {
                LookupKind::Gather { channel: channel?? }
            }
            "tex" => {
                if shape.ends_with("cube") {
                    LookupKind::Cube
                } else {
                    LookupKind::Sample
                }
            }
            _ => {
                let edge = self.opcode.one_of(&["trap", "clamp", "zero"])?;
                LookupKind::Surface {
                    stores,
                    bytes: ty.bytes(),
                    clamps: edge == "clamp",
                    traps: edge == "trap",
                }
            }
        };
        let operands =
            Some(self.operands).filter(|operands| (2..=most_operands).contains(&operands.len()))?;
        let (Operand::Address(address), Operand::List(data)) =
            (&operands[usize::from(!stores)], &operands[usize::from(stores)])
        else {
            return None;
        };
        let [handle, Operand::List(place)] = &address[..] else { return None };
        let mut coordinates: Vec<Row> =
            place.iter().map(|part| self.read(part, Type::U32)).collect::<Option<_>>()?;
        let layer =
            (shape.starts_with('a') && !coordinates.is_empty()).then(|| coordinates.remove(0));
        coordinates.truncate(shape.trim_matches(['a', 'd']).parse().unwrap_or(3));
        let data = data
            .iter()
            .map(|part| if stores { self.read(part, ty) } else { self.write(part, ty) })
            .collect::<Option<Vec<Row>>>();
        let (handle, data) = (self.read(handle, Type::U64)?, data.filter(|data| data.len() <= 4)?);
        let lookup = Lookup { kind, handle, coordinates, layer, data, is_data: true, accessor: 0 };
        Some(Step::Texture(lookup.into()))
    }
}
