//! CUDA's functions on threads, memory, textures and vectors, and `printf`.

use super::places::Space;
use super::value::{Level, Value};
use super::{Binding, Result, Writer, maths};
use crate::syntax::{Kind, Node};
use crate::types::{FLOAT, Type, UNSIGNED};

const ATOMICS: &str = "Add:atomic_add Sub:atomic_sub Exch:atomic_swap Min:atomic_min Max:atomic_max And:atomic_and Or:atomic_or \
    Xor:atomic_xor Inc:atomic_inc Dec:atomic_dec CAS:compare_swap";
const OF_THREADS: &str = "syncthreads:sync_threads __syncthreads_count:sync_threads_count \
    __syncthreads_and:sync_threads_and __syncthreads_or:sync_threads_or __threadfence:fence __threadfence_system:fence \
    __threadfence_block:fence_block";
const OF_WARPS: &str = "any:any all:all ballot:ballot shfl:shuffle shfl_up:shuffle_up shfl_down:shuffle_down shfl_xor:shuffle_xor syncwarp:sync";

fn entry(table: &'static str, name: &str) -> Option<&'static str> {
    table.split_whitespace().find_map(|entry| entry.strip_prefix(name)?.strip_prefix(':'))
}

impl Writer<'_, '_> {
    fn values(&mut self, nodes: &[Node]) -> Result<Vec<Value>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    /// The predicate of a vote such as `__any` or `__syncthreads_count`, as a `bool`. C passes it
    /// as an `int`.
    fn vote(&mut self, node: &Node) -> Result<Value> {
        let is_widened = node.kind == Kind::Cast && node.children[0].ty == Type::Bool;
        Ok(self.value(if is_widened { &node.children[0] } else { node })?.converted(&Type::Bool))
    }

    fn of_warp(&mut self, name: &str, method: &str, node: &Node) -> Result<Value> {
        let thread = Value::atom(self.thread(), &Type::Void);
        let (mask, given) =
            node.children.split_at(usize::from(name.ends_with("_sync") || method == "sync"));
        let mut lanes = match self.values(mask)?.pop() {
            Some(mask) if mask.most == Some(u32::MAX.into()) && mask.number.is_some() => {
                thread.method("warp", &[], &Type::Void)
            }
            Some(mask) => thread.method("lanes", &[mask], &Type::Void),
            None => thread.method("active_lanes", &[], &Type::Void),
        };
        let (arguments, result) = match given {
            [] => (Vec::new(), Type::Void),
            [vote] => {
                (vec![self.vote(vote)?], if method == "ballot" { UNSIGNED } else { Type::Bool })
            }
            _ => {
                let [value, lane, width] = <[Value; 3]>::try_from(self.values(given)?)
                    .map_err(|_| "this form of shuffle")?;
                if width.text != "32" {
                    lanes = lanes.method("segments", &[width.converted(&UNSIGNED)], &Type::Void);
                }
                (vec![value.typed(), lane.converted(&UNSIGNED)], node.ty.clone())
            }
        };
        Ok(lanes.method(method, &arguments, &result).converted(&node.ty))
    }

    fn of_texture(&mut self, name: &str, node: &Node) -> Result<Value> {
        let (reference, ty) = (&node.children[0], &node.ty);
        let (Some(Binding::Texture(texels, sampler)), Type::Texture(texel)) =
            (reference.variable().map(|id| self.binding(id)).transpose()?, &reference.ty)
        else {
            return Err("this use of a texture".into());
        };
        let place = self.values(&node.children[1..])?;
        let is_float = *ty == FLOAT || ty.tag().starts_with("float");
        let text = match name {
            "tex1Dfetch" if **texel == *ty => format!("fetch({texels}, {})", place[0].text),
            "tex1Dfetch" => format!("fetch({texels}, {}).floats()", place[0].text),
            "tex1D" | "tex2D" | "tex3D" => {
                let place = Vec::from_iter(place.iter().map(|part| &*part.text)).join(", ");
                format!(
                    "{sampler}.{}({texels}, [{place}])",
                    if is_float { "sample" } else { "nearest" }
                )
            }
            _ => return Err(format!("`{name}`")),
        };
        Ok(Value::atom(text, ty))
    }

    /// Translates a vector function or operator of `cutil_math.h` or of CUDA's headers.
    fn of_vectors(&mut self, name: &str, node: &Node) -> Result<Value> {
        let (mut values, ty) = (self.values(&node.children)?, &node.ty);
        let (Some(operator), Type::Record(vector)) = (name.strip_prefix("operator"), ty) else {
            let Some(made) = name.strip_prefix("make_") else {
                return Ok(values.remove(0).method(name, &values, ty));
            };
            let parts = Vec::from_iter(values.iter().map(|part| &*part.text)).join(", ");
            return if ty.is_vector() {
                Ok(Value::atom(format!("{made}::new({parts})"), ty))
            } else {
                Err(format!("`{name}`"))
            };
        };
        let (left, right) = (values.remove(0), values.pop());
        Ok(match right {
            None => Value::new(format!("-{}", left.within(Level::Atom)), Level::Prefix, ty),
            Some(right) if left.ty.is_number() && operator != "*" => {
                Value::atom(format!("{}::splat({})", vector.name, left.text), ty)
                    .binary(operator, right)
            }
            Some(right) => {
                Value::new(left.clone().typed().text, left.level, ty).binary(operator, right)
            }
        })
    }

    pub(super) fn builtin(&mut self, name: &str, node: &Node) -> Result<Value> {
        let (children, ty) = (&node.children, &node.ty);
        if let Some(method) = name.strip_prefix("atomic").and_then(|rest| entry(ATOMICS, rest)) {
            let place = self.pointee(&children[0])?;
            if !place.space.has_cells() {
                return Err("an atomic operation on a thread's own memory".into());
            }
            return Ok(Value::atom(place.text, ty).method(
                method,
                &self.values(&children[1..])?,
                ty,
            ));
        }
        Ok(match name {
            _ if let Some(method) = entry(OF_THREADS, name) => {
                let votes =
                    children.iter().map(|vote| self.vote(vote)).collect::<Result<Vec<_>>>()?;
                let result = if method.ends_with("count") { UNSIGNED } else { Type::Bool };
                Value::atom(self.thread(), ty).method(method, &votes, &result).converted(ty)
            }
            _ if let Some(method) =
                entry(OF_WARPS, name.trim_start_matches('_').trim_end_matches("_sync")) =>
            {
                self.of_warp(name, method, node)?
            }
            "__activemask" => {
                Value::atom(format!("{}.active_lanes().members()", self.thread()), ty)
            }
            "frexp" | "frexpf" | "modf" | "modff" => {
                let [first, second] = ["first", "second"].map(|name| self.temporary(name));
                let (value, place) =
                    (self.value(&children[0])?.converted(ty).typed(), self.pointee(&children[1])?);
                let parts = match name.starts_with('f') {
                    true => value.method("frexp", &[], ty).text,
                    false => format!("{{ let x = {}; (x.fract(), x.trunc()) }}", value.text),
                };
                Value::atom(&first, ty).after(&format!(
                    "let ({first}, {second}) = {parts}; {}",
                    place.store(Value::atom(&second, &place.ty))
                ))
            }
            "__ldg" => self.pointee(&children[0])?.load(),
            "__trap" => Value::atom("panic!(\"the original traps here\")", ty),
            _ if name.starts_with("tex") => self.of_texture(name, node)?,
            _ if name.starts_with("make_") || children.iter().any(|child| child.ty.is_vector()) => {
                self.of_vectors(name, node)?
            }
            _ if children.iter().all(|child| child.ty.is_number()) => {
                maths::call(name, &self.values(children)?, ty).ok_or_else(|| format!("`{name}`"))?
            }
            _ => return Err(format!("`{name}`")),
        })
    }

    /// Translates the built-in functions that become statements in Rust: `printf`, `sincos` and the
    /// compound assignments of vectors. Returns `None` for any other.
    pub(super) fn builtin_statement(&mut self, name: &str, node: &Node) -> Result<Option<String>> {
        let children = &node.children;
        Ok(Some(match name {
            "printf" => self.printing(children)?,
            "sincos" | "sincosf" | "__sincosf" => {
                let (angle, kept) = (self.value(&children[0])?.typed(), self.temporary("angle"));
                let mut text = format!("let {kept} = {};", angle.text);
                for (method, pointer) in ["sin", "cos"].into_iter().zip(&children[1..]) {
                    let method =
                        format!("{}{method}", if name.starts_with('_') { "fast_" } else { "" });
                    text += &self.pointee(pointer)?.store(Value::atom(&kept, &angle.ty).method(
                        &method,
                        &[],
                        &angle.ty,
                    ));
                }
                text
            }
            _ if let Some(operator) =
                name.strip_prefix("operator").and_then(|sign| sign.strip_suffix('='))
                && !children[0].has_effects() =>
            {
                let (place, value) = (self.place(&children[0])?, self.value(&children[1])?);
                match place.space {
                    Space::Local => format!("{} {operator}= {};", place.direct(), value.text),
                    _ => place.store(place.load().binary(operator, value)),
                }
            }
            _ => return Ok(None),
        }))
    }

    /// Translates `printf` to `print!`. Only the conversions that Rust prints in the same way are
    /// accepted.
    fn printing(&mut self, arguments: &[Node]) -> Result {
        let Kind::Text(quoted) = &arguments[0].bare().kind else {
            return Err("`printf` with a format that is no literal".into());
        };
        let (mut given, mut format, mut values) =
            (arguments[1..].iter(), String::new(), String::new());
        let escaped = quoted.replace('{', "{{").replace('}', "}}");
        let mut rest = &*escaped;
        if rest
            .split('\\')
            .skip(1)
            .any(|escaped| !escaped.is_empty() && !escaped.starts_with(['n', 't', 'r', '"']))
        {
            return Err("this escape in a string".into());
        }
        while let Some((text, conversion)) = rest.split_once('%') {
            let end = conversion.find(|c: char| !"0123456789.lhz".contains(c)).unwrap_or(0);
            let (size, letter) = (
                conversion[..end].trim_end_matches(['l', 'h', 'z']),
                conversion[end..].chars().next().unwrap_or(' '),
            );
            (format, rest) = (format + text, conversion.get(end + 1..).unwrap_or_default());
            let shape = match letter {
                '%' => {
                    format.push('%');
                    continue;
                }
                'd' | 'i' | 'u' if !size.contains('.') => size.to_owned(),
                'x' | 'X' if !size.contains('.') => format!("{size}{letter}"),
                'f' => format!("{size}{}", if size.contains('.') { "" } else { ".6" }),
                _ => return Err(format!("`%{size}{letter}` in `printf`")),
            };
            let value = self.value(given.next().ok_or("`printf` with too few arguments")?)?;
            let bits = 8 * value.ty.size() as u32;
            let value = if letter == 'f' {
                value
            } else {
                value.converted(&Type::Whole("di".contains(letter), bits))
            };
            format += &if shape.is_empty() { "{}".into() } else { format!("{{:{shape}}}") };
            values += &format!(", {}", value.typed().text);
        }
        Ok(format!("print!({format}{rest}{values});"))
    }
}
