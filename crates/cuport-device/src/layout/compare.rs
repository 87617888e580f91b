//! Checks at compile time that the Rust types in a kernel's declaration have the same layouts as the C++
//! types of its parameters. A Rust type and a C++ type that stand for each other are called twins.
//!
//! Twins may group their numbers differently, as `[f32; 3]` and `float3` do. So both are split into
//! fields and elements until single numbers can be compared. Each number in C++ needs a number of
//! the same kind, size and offset in Rust. Rust may have further fields where C++ has padding.

use super::place::Place;
use super::{Field, Layout, LayoutKind};
use crate::text::{Text, same};

/// The error of a comparison. The mismatch itself has been described in `Comparison::details`.
struct LayoutMismatch;

type Outcome = Result<(), LayoutMismatch>;

/// Stands in for `?`, which a `const fn` cannot use.
macro_rules! check {
    ($outcome:expr) => {
        if let Err(differs) = $outcome {
            return Err(differs);
        }
    };
}

/// A range of byte offsets: its start, and its exclusive end.
type Span = (usize, usize);

const MOST_STRUCTS: usize = 1024;

struct Comparison {
    /// The queue of C++ and Rust types that have to be twins. Structs behind pointers are added at
    /// the end. Each pair is added only once, since structs may point to each other.
    pairs: [Option<(&'static Layout, &'static Layout)>; MOST_STRUCTS],
    details: Text,
}

/// Compares the `declared` layouts with those that `kernels` lists for the parameters of `entry`.
/// It returns `entry` if they agree, and otherwise panics, which is a compile error.
#[track_caller]
pub const fn twins(
    entry: &'static str,
    mut kernels: &[(&str, &[&'static Layout])],
    mut declared: &[&'static Layout],
) -> &'static str {
    let mut parameters: &[&Layout] = &[];
    while let [(name, layouts), rest @ ..] = kernels {
        if same(name, entry) {
            parameters = layouts;
            break;
        }
        kernels = rest;
    }
    let mut comparison = Comparison { pairs: [None; _], details: Text::new() };
    while let ([cpp, more_cpp @ ..], [rust, more_rust @ ..]) = (parameters, declared) {
        comparison.queue(cpp, rust);
        (parameters, declared) = (more_cpp, more_rust);
    }
    let mut index = 0;
    while index < MOST_STRUCTS
        && let Some((cpp, rust)) = comparison.pairs[index]
    {
        if comparison.whole(cpp, rust).is_err() {
            let mut message = Text::new();
            message.add(&[
                "`",
                if cpp.name.is_empty() { rust.name } else { cpp.name },
                "` has another layout in Rust than in the kernel; change one of them",
                comparison.details.as_str(),
            ]);
            panic!("{}", message.as_str());
        }
        index += 1;
    }
    entry
}

impl Comparison {
    const fn queue(&mut self, cpp: &'static Layout, rust: &'static Layout) {
        match (cpp.kind, rust.kind) {
            (LayoutKind::Pointer(cpp), LayoutKind::Pointer(rust)) => return self.queue(cpp, rust),
            // Rust spells a struct that C++ only declares as a struct of no size, so there is
            // nothing to compare.
            _ if cpp.size == 0 || rust.size == 0 => return,
            _ => {}
        }
        let mut index = 0;
        while index < MOST_STRUCTS {
            let Some((known_cpp, known_rust)) = self.pairs[index] else {
                self.pairs[index] = Some((cpp, rust));
                return;
            };
            if known_cpp.fingerprint == cpp.fingerprint
                && known_rust.fingerprint == rust.fingerprint
            {
                return;
            }
            index += 1;
        }
    }

    const fn whole(&mut self, cpp: &Layout, rust: &Layout) -> Outcome {
        let (outer_cpp, outer_rust) = (&Place::outermost(cpp), &Place::outermost(rust));
        let mut outcome = self.overlap(outer_cpp, outer_rust, (0, cpp.size));
        if outcome.is_ok() {
            outcome = self.gap(outer_cpp, (rust.size, cpp.size));
        }
        if cpp.size != rust.size {
            outcome = self.values("size", cpp.size, rust.size);
        }
        if outcome.is_ok() && rust.alignment < cpp.alignment {
            outcome = self.values("alignment", cpp.alignment, rust.alignment);
            self.details.add(&["; add `#[repr(align("]);
            self.details.add_number(cpp.alignment);
            self.details.add(&["))]`"]);
        }
        outcome
    }

    /// Compares `cpp` and `rust` in those bytes of `span` that lie within both.
    const fn overlap(&mut self, cpp: &Place<'_>, rust: &Place<'_>, span: Span) -> Outcome {
        let from = larger(span.0, larger(cpp.start, rust.start));
        let mut to = smaller(span.1, smaller(cpp.end(), rust.end()));
        if from >= to {
            return Ok(());
        }
        let wrappers = (wrapped(cpp.layout, rust.layout), wrapped(rust.layout, cpp.layout));
        // If either side only wraps a single field, the twin of the other side may be that field
        // rather than the wrapper. So equal sizes say nothing yet.
        let look_alike = cpp.layout.size == rust.layout.size && matches!(wrappers, (None, None));
        if cpp.start == rust.start && (look_alike || same(cpp.layout.name, rust.layout.name)) {
            check!(self.namesakes(cpp, rust));
        }
        match wrappers {
            (Some(only), _) => return self.overlap(&cpp.field(only), rust, span),
            (_, Some(only)) => return self.overlap(cpp, &rust.field(only), span),
            _ => {}
        }
        if let (LayoutKind::Array(a), LayoutKind::Array(b)) = (cpp.layout.kind, rust.layout.kind) {
            // After the least common multiple of the two element sizes, the elements line up in the
            // same way again. So the rest need not be compared.
            to = smaller(to, from + a.size / greatest_common_divisor(a.size, b.size) * b.size);
        }
        let splits_cpp = grain(cpp.layout) >= grain(rust.layout);
        match (splits_cpp, cpp.layout.kind, rust.layout.kind) {
            (_, _, LayoutKind::Opaque | LayoutKind::Union(_)) => Ok(()),
            (true, LayoutKind::Array(element), _) | (false, _, LayoutKind::Array(element)) => {
                let array = if splits_cpp { cpp } else { rust };
                let mut index = (from - array.start) / element.size;
                while array.start + index * element.size < to {
                    let item = &array.element(element, index);
                    let (cpp, rust) = if splits_cpp { (item, rust) } else { (cpp, item) };
                    check!(self.overlap(cpp, rust, (from, to)));
                    index += 1;
                }
                Ok(())
            }
            (true, LayoutKind::Struct(mut fields), _) => {
                while let [field, rest @ ..] = fields {
                    let start = cpp.start + field.offset;
                    if start < to && start + field.layout.size > from && !field.is_filler {
                        check!(self.overlap(&cpp.field(field), rust, (from, to)));
                    }
                    fields = rest;
                }
                Ok(())
            }
            (false, _, LayoutKind::Struct(fields)) => {
                self.rust_fields(cpp, rust, fields, (from, to))
            }
            _ => self.numbers(cpp, rust, from),
        }
    }

    const fn rust_fields(
        &mut self,
        cpp: &Place<'_>,
        rust: &Place<'_>,
        fields: &[Field],
        (mut from, to): Span,
    ) -> Outcome {
        let mut fields = from_offset(fields, from - rust.start);
        while let [field, rest @ ..] = fields
            && rust.start + field.offset < to
        {
            let place = &rust.field(field);
            check!(self.gap(cpp, (from, place.start)));
            check!(self.overlap(cpp, place, (from, to)));
            (from, fields) = (larger(from, place.end()), rest);
        }
        self.gap(cpp, (from, to))
    }

    /// Checks that C++ has no field in a span in which Rust has none.
    const fn gap(&mut self, cpp: &Place<'_>, (from, to): Span) -> Outcome {
        if from >= to {
            return Ok(());
        }
        let padding = Layout::new("", to, 1, LayoutKind::Padding);
        self.overlap(cpp, &Place::outermost(&padding), (from, to))
    }

    /// Compares two parts that cannot be split any further, and whose overlap starts at the offset
    /// `from`.
    const fn numbers(&mut self, cpp: &Place<'_>, rust: &Place<'_>, from: usize) -> Outcome {
        let coincide = cpp.start == rust.start && cpp.layout.size == rust.layout.size;
        match (cpp.layout.kind, rust.layout.kind) {
            // The Rust twin of a union may hold just one member, which need not be the largest. So
            // Rust may have padding within a C++ union, but not at its start.
            (LayoutKind::Union(_) | LayoutKind::Opaque, LayoutKind::Padding)
                if from == cpp.start =>
            {
                self.places(cpp, rust)
            }
            (LayoutKind::Union(_) | LayoutKind::Opaque, _)
            | (LayoutKind::Bits, LayoutKind::Integer) => Ok(()),
            (LayoutKind::Integer, LayoutKind::Integer) | (LayoutKind::Float, LayoutKind::Float)
                if coincide =>
            {
                Ok(())
            }
            // cudarc gives a device address as a `u64`, so an integer may stand for a C++ pointer.
            (LayoutKind::Pointer(_), LayoutKind::Integer) if coincide => Ok(()),
            (LayoutKind::Pointer(a), LayoutKind::Pointer(b)) if coincide => {
                self.pointees(cpp, a, rust, b)
            }
            _ => self.places(cpp, rust),
        }
    }

    /// Compares `a` and `b`, the types that the pointers `cpp` and `rust` lead to. A pointer may
    /// lead to any number of elements, so `*mut f32` can stand for `float3 *`.
    const fn pointees(
        &mut self,
        cpp: &Place<'_>,
        a: &'static Layout,
        rust: &Place<'_>,
        b: &'static Layout,
    ) -> Outcome {
        match (a.kind, b.kind) {
            (LayoutKind::Opaque, _) | (_, LayoutKind::Opaque) => return Ok(()),
            (
                LayoutKind::Struct(_) | LayoutKind::Union(_),
                LayoutKind::Struct(_) | LayoutKind::Union(_),
            ) => {
                self.queue(a, b);
                return Ok(());
            }
            // bindgen writes a pointer to a struct that it cannot express as a pointer to a byte.
            (LayoutKind::Struct(_) | LayoutKind::Union(_), LayoutKind::Integer) if b.size == 1 => {
                return Ok(());
            }
            _ if a.size == 0 || b.size == 0 => return Ok(()),
            _ if !a.size.is_multiple_of(b.size) && !b.size.is_multiple_of(a.size) => {
                return self.places(&cpp.pointee(a, 0), &rust.pointee(b, 0));
            }
            (LayoutKind::Array(a), _) => return self.pointees(cpp, a, rust, b),
            (_, LayoutKind::Array(b)) => return self.pointees(cpp, a, rust, b),
            _ => {}
        }
        let (mut at, end) = (0, larger(a.size, b.size));
        while at < end {
            let (cpp, rust) = (cpp.pointee(a, at - at % a.size), rust.pointee(b, at - at % b.size));
            check!(self.overlap(&cpp, &rust, (0, end)));
            at += smaller(a.size, b.size);
        }
        Ok(())
    }

    /// Checks that fields of the same name start at the same offset on both sides. Otherwise two
    /// fields of one type could be swapped unnoticed.
    const fn namesakes(&mut self, cpp: &Place<'_>, rust: &Place<'_>) -> Outcome {
        let has_union = matches!(
            (cpp.layout.kind, rust.layout.kind),
            (LayoutKind::Union(_), _) | (_, LayoutKind::Union(_))
        );
        let (mut fields, mut expected) = (rust.layout.fields(), cpp.layout.fields());
        while let [field, rest @ ..] = fields {
            fields = rest;
            // Most twins have the same fields in the same order, which saves a search.
            let found = match expected {
                [next, later @ ..] if same(next.name, field.name) => {
                    expected = later;
                    Some(Field { ..*next })
                }
                _ => named(cpp.layout, field.name),
            };
            let Some(namesake) = found else { continue };
            if field.layout.size == 0 || matches!(namesake.layout.kind, LayoutKind::Bits) {
                continue;
            }
            let (cpp, rust) = (&cpp.field(&namesake), &rust.field(field));
            if cpp.start != rust.start || has_union && cpp.layout.size != rust.layout.size {
                return self.places(cpp, rust);
            }
            // `overlap` does not look into a union's members or into fillers when it goes through a
            // struct by offset, so they are compared here.
            if has_union || namesake.is_filler {
                check!(self.overlap(cpp, rust, (0, usize::MAX)));
            }
        }
        Ok(())
    }

    const fn places(&mut self, cpp: &Place<'_>, rust: &Place<'_>) -> Outcome {
        self.details.add(&["\n   in C++: "]);
        cpp.describe(&mut self.details);
        self.details.add(&["\n  in Rust: "]);
        rust.describe(&mut self.details);
        Err(LayoutMismatch)
    }

    const fn values(&mut self, what: &str, cpp: usize, rust: usize) -> Outcome {
        self.details.add(&["\n  its ", what, " is "]);
        self.details.add_number(cpp);
        self.details.add(&[" in C++ and "]);
        self.details.add_number(rust);
        self.details.add(&[" in Rust"]);
        Err(LayoutMismatch)
    }
}

/// The size of the pieces that a type is split into, as a rank: of two types, the one with the higher
/// rank is split first. An array ranks above a struct that is as large as one of its elements.
const fn grain(layout: &Layout) -> usize {
    match layout.kind {
        LayoutKind::Array(element) => 2 * element.size + 1,
        LayoutKind::Struct(_) => 2 * layout.size,
        _ => 0,
    }
}

/// If `layout` is a struct that only wraps one field of the same size, returns that field. A field
/// is not unwrapped if `twin` is a union and the field may stand for one of the union's members.
const fn wrapped(layout: &Layout, twin: &Layout) -> Option<&'static Field> {
    let LayoutKind::Struct([only]) = layout.kind else { return None };
    let is_member = matches!(twin.kind, LayoutKind::Union(_)) && only.layout.fields().is_empty();
    if only.layout.size == layout.size && !is_member { Some(only) } else { None }
}

/// The field that C++ finds by this name, which may be in a base class or an anonymous member.
const fn named(layout: &Layout, name: &str) -> Option<Field> {
    let (mut fields, mut inherited) = (layout.fields(), None);
    while let [field, rest @ ..] = fields {
        match (field.name.as_bytes(), name.as_bytes()) {
            ([], _) => {
                if let Some(inner) = named(field.layout, name) {
                    inherited = Some(Field { offset: field.offset + inner.offset, ..inner });
                }
            }
            ([.., a], [.., b]) if *a == *b && same(field.name, name) => {
                return Some(Field { ..*field });
            }
            _ => {}
        }
        fields = rest;
    }
    inherited
}

/// The fields from the last one that starts at or before `offset`. This is a binary search, because
/// the compiler limits the number of steps that evaluating a constant may take.
const fn from_offset(fields: &[Field], offset: usize) -> &[Field] {
    let (mut low, mut high) = (0, fields.len());
    while high - low > 1 {
        let middle = (low + high) / 2;
        (low, high) = if fields[middle].offset <= offset { (middle, high) } else { (low, middle) };
    }
    fields.split_at(low).1
}

const fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}
