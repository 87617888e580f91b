//! Looks up an array before a loop, instead of at each access in it.

use crate::pointers::Shape;
use crate::rust::{Code, Level, code, identifier};
use crate::tree::{Node, Op, Storage};
use crate::write::places::Access;
use crate::write::{Result, Writer};

impl<'a> Writer<'_, 'a> {
    fn may_free(&self, node: &Node) -> bool {
        node.all().any(|it| match &it.kind {
            Op::Call(callee) => self.program[*callee].has_effects,
            Op::Library(text) => ["free", "alloc"].iter().any(|word| text.contains(word)),
            // An owner frees its allocation when it gets another.
            Op::Assign(..) => {
                it.children[0].variable().is_some_and(|id| self.program[id].is_in_heap)
            }
            _ => false,
        })
    }

    /// The index of the outermost loop around this code in which `pointer` always leads to the same live cells.
    fn steady_loop(&self, pointer: &Node) -> Option<usize> {
        let place = if pointer.kind == Op::Decay { &pointer.children[0] } else { pointer };
        let id = place.outermost().variable().filter(|_| self.program.is_host)?;
        // A global pointer that owns its allocation counts as an array, but its methods change it.
        let is_method = |it: &Node| {
            matches!(it.kind, Op::Library(_))
                && it.children.first().is_some_and(|it| it.variable() == Some(id))
        };
        let is_steady = |node: &Node| {
            !node.all().any(|it| it.kind == Op::Declare(id))
                && match (pointer.kind == Op::Decay, self.program[id].owner) {
                    (true, None) => true,
                    (true, Some(_)) => !node.all().any(is_method) && !self.may_free(node),
                    (false, _) => self.is_steady(pointer, node) && !self.may_free(node),
                }
        };
        self.loops.iter().position(|it| it.node.is_some_and(is_steady))
    }

    /// The name of a variable that gets `value` before the loop with the index `depth`.
    fn before_loop(&mut self, depth: usize, pointer: &Node, value: Code) -> Code {
        if let Some((name, _)) = self.loops[depth].lookups.iter().find(|it| it.1 == value) {
            return name.into();
        }
        let place = if pointer.kind == Op::Decay { &pointer.children[0] } else { pointer };
        let own = match (&place.kind, place.variable()) {
            (&Op::Field(index), _) => &self.program.fields(&place.children[0].ty)[index].name[..],
            (_, id) => id.map_or("", |id| &self.program[id].name),
        };
        let wanted = identifier(&format!("{own}_cells"));
        let is_free = |name: &String| {
            self.names.temporary(name) == *name
                && self.loops.iter().flat_map(|it| &it.lookups).all(|it| it.0 != *name)
        };
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let name = [wanted.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        self.module.items.variables.insert(name.clone());
        self.loops[depth].lookups.push((name.clone(), value));
        name.into()
    }

    /// The cell that the checked `pointer` leads to, if that is an index into what can be looked up before a loop.
    pub(in crate::write) fn near(
        &mut self,
        pointer: &'a Node,
        access: Access,
    ) -> Result<Option<Code>> {
        let (Op::Offset("+"), [start, count]) = (&pointer.kind, &pointer.children[..]) else {
            return Ok(None);
        };
        let Some(depth) =
            self.steady_loop(start).filter(|_| access != Access::Borrow && start.is_place())
        else {
            return Ok(None);
        };
        let value = code!["HEAP.near(", self.pointer(start, Shape::Cursor, None)?, ")"];
        Ok(Some(code![
            self.before_loop(depth, start, value),
            "[",
            self.value(count)?.count().within(Level::Or),
            "]"
        ]))
    }

    /// `array` is the code for `pointer` as a slice. If that is a global variable, this looks it up before a loop.
    pub(in crate::write) fn looked_up(&mut self, pointer: &Node, array: Code) -> Code {
        let place = if pointer.kind == Op::Decay { &pointer.children[0] } else { pointer };
        let is_global =
            place.variable().is_some_and(|id| self.program[id].storage != Storage::Local);
        match is_global.then(|| self.steady_loop(pointer)).flatten() {
            Some(depth) => self.before_loop(depth, pointer, code!["&", array, "[..]"]),
            None => array,
        }
    }
}
