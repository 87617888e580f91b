//! Textures and surfaces. Each is a slice, with a `Sampler` unless it is only fetched from.

use super::{Result, Writer};
use crate::pointers::Flags;
use crate::rust::{Code, Value, code, template};
use crate::tree::{Node, Op, Type, VariableId};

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
        let values = nodes.iter().map(|it| Ok(self.value(it)?.code));
        Ok(code!["[", Code::joined(values.collect::<Result<Vec<Code>>>()?, ", "), "]"])
    }

    fn of_surface(&mut self, name: &str, node: &'a Node) -> Result<Value> {
        let (written, rest) = node.children.split_at(name.ends_with("write").into());
        let [Node { kind: Op::Variable(surface), .. }, place @ .., mode] = rest else {
            return Err("this use of a surface".into());
        };
        if mode.fixed() != Some(2) {
            return Err("a surface that is clamped, or is zero outside".into());
        }
        let bytes = self.binding(*surface)?.code;
        let ty = written.first().map_or(&node.ty, |it| &it.ty);
        let cell = template!(
            "$_sampler.surface::<$, _>($, $)",
            &bytes,
            self.module.stored(ty, None, "")?,
            &bytes,
            self.coordinates(place)?
        );
        let access = written.first().map_or(Ok(".get()".into()), |value| {
            self.value(value).map(|value| code![".set(", value, ")"])
        })?;
        Ok(Value::atom(code![cell, access], &node.ty))
    }

    pub(super) fn of_texture(&mut self, name: &str, node: &'a Node) -> Result<Value> {
        let [Node { kind: Op::Variable(texture), ty: Type::Texture(texel), .. }, place @ ..] =
            &node.children[..]
        else {
            return if name.starts_with("surf") {
                self.of_surface(name, node)
            } else {
                Err("this use of a texture".into())
            };
        };
        let texels = self.binding(*texture)?.code;
        let is_raw = **texel == node.ty && !self.texture_has(*texture, Flags::HALVES);
        let sampler = code![&texels, "_sampler."];
        let is_float = self.program.tag(&node.ty).starts_with('f');
        let (place, layer) = place.split_at(place.len() - usize::from(name.ends_with("Layered")));
        let layer = layer.first().map(|layer| self.value(layer)).transpose()?;
        let code = match name.trim_end_matches("Layered") {
            "tex1Dfetch" => template!(
                "fetch($, $)$",
                texels,
                self.value(&place[0])?,
                (!is_raw).then_some(".floats()")
            ),
            "texCubemap" if is_float => template!(
                "$sample_cube($, $, $)",
                sampler,
                texels,
                self.coordinates(place)?,
                layer.map_or("0".into(), Code::from)
            ),
            "tex1D" | "tex2D" | "tex3D" => {
                let texels = layer.map_or(texels.clone(), |layer| {
                    template!("$layer($, $)", &sampler, &texels, layer)
                });
                template!(
                    "$$$, $)",
                    sampler,
                    if is_float { "sample(" } else { "nearest(" },
                    texels,
                    self.coordinates(place)?
                )
            }
            _ => return Err(format!("`{name}`")),
        };
        Ok(Value::atom(code, &node.ty))
    }
}
