//! Textures and surfaces. Each is a slice, with a `Sampler` unless it is only fetched from.

use super::{Result, Writer};
use crate::pointers::Flags;
use crate::rust::{Code, Value, code};
use crate::tree::{Kind, Node, Type, VariableId};

impl<'a> Writer<'_, 'a> {
    fn texture_has(&self, texture: VariableId, flags: Flags) -> bool {
        self.instance.home(texture).is_some_and(|home| self.analysis.regions.has(home, flags))
    }

    fn with_sampler(&self, texture: VariableId, name: &Code, ending: &str) -> Option<Code> {
        self.texture_has(texture, Flags::SAMPLED).then(|| code![", ", name, "_sampler", ending])
    }

    pub(super) fn texture_parameters(&mut self, texture: VariableId, name: &Code) -> Result {
        let texel = match &self.program[texture].ty {
            Type::Texture(texel) if self.texture_has(texture, Flags::HALVES) => {
                format!("halves<{}>", self.program.size(texel) / 4).into()
            }
            Type::Texture(texel) => self.module.stored(texel, None, "")?,
            _ => "Global<u8>".into(),
        };
        Ok(code![name, ": &[", texel, "]", self.with_sampler(texture, name, ": Sampler")])
    }

    pub(super) fn texture_arguments(&mut self, texture: VariableId) -> Result {
        let name = self.binding(texture)?.code;
        Ok(code![&name, self.with_sampler(texture, &name, "")])
    }

    fn coordinates(&mut self, nodes: &'a [Node]) -> Result {
        Ok(code![
            "[",
            Code::joined(
                nodes.iter().map(|it| Ok(self.value(it)?.code)).collect::<Result<Vec<Code>>>()?,
                ", "
            ),
            "]"
        ])
    }

    fn of_surface(&mut self, name: &str, node: &'a Node) -> Result<Value> {
        let (written, rest) = node.children.split_at(name.ends_with("write").into());
        let [Node { kind: Kind::Variable(surface), .. }, place @ .., mode] = rest else {
            return Err("this use of a surface".into());
        };
        if mode.fixed() != Some(2) {
            return Err("a surface that is clamped, or is zero outside".into());
        }
        let (bytes, ty) =
            (self.binding(*surface)?.code, written.first().map_or(&node.ty, |it| &it.ty));
        let cell = code![
            &bytes,
            "_sampler.surface::<",
            self.module.stored(ty, None, "")?,
            ", _>(",
            &bytes,
            ", ",
            self.coordinates(place)?,
            ")"
        ];
        let access = written.first().map_or(Ok(".get()".into()), |value| {
            self.value(value).map(|value| code![".set(", value, ")"])
        })?;
        Ok(Value::atom(code![cell, access], &node.ty))
    }

    pub(super) fn of_texture(&mut self, name: &str, node: &'a Node) -> Result<Value> {
        let [Node { kind: Kind::Variable(texture), ty: Type::Texture(texel), .. }, place @ ..] =
            &node.children[..]
        else {
            return if name.starts_with("surf") {
                self.of_surface(name, node)
            } else {
                Err("this use of a texture".into())
            };
        };
        let (texels, is_raw) = (
            self.binding(*texture)?.code,
            **texel == node.ty && !self.texture_has(*texture, Flags::HALVES),
        );
        let (sampler, is_float) =
            (code![&texels, "_sampler."], self.program.tag(&node.ty).starts_with('f'));
        let (place, layer) = place.split_at(place.len() - usize::from(name.ends_with("Layered")));
        let layer = layer.first().map(|layer| self.value(layer)).transpose()?;
        let code = match name.trim_end_matches("Layered") {
            "tex1Dfetch" => code![
                "fetch(",
                texels,
                ", ",
                self.value(&place[0])?,
                ")",
                (!is_raw).then_some(".floats()")
            ],
            "texCubemap" if is_float => code![
                sampler,
                "sample_cube(",
                texels,
                ", ",
                self.coordinates(place)?,
                ", ",
                layer.map_or("0".into(), Code::from),
                ")"
            ],
            "tex1D" | "tex2D" | "tex3D" => {
                let texels = layer.map_or(texels.clone(), |layer| {
                    code![&sampler, "layer(", &texels, ", ", layer, ")"]
                });
                code![
                    sampler,
                    if is_float { "sample(" } else { "nearest(" },
                    texels,
                    ", ",
                    self.coordinates(place)?,
                    ")"
                ]
            }
            _ => return Err(format!("`{name}`")),
        };
        Ok(Value::atom(code, &node.ty))
    }
}
