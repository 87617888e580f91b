//! The places in the program that call CUDA, and what their source says of the memory in each call.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use cuport_data::Element;
use cuport_finding::Place;

use super::debug::{Frame, Guess, Pointer, Program};
use super::source::{self, Statement};

const DEEPEST: usize = 64;
const MOST_CALLERS_NAMED: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    Copy,
    Allocation,
    Wait,
    /// A write to a file.
    Write,
}

/// A call stack from which the program calls CUDA.
pub(crate) struct Site {
    /// The same for all calls that come from the same lines.
    pub(crate) number: usize,
    /// The user's line, and the lines of the calls that led there.
    places: Vec<Place>,
    /// The guesses at the type of the call's memory, the likeliest first.
    pub(crate) guesses: Vec<Guess>,
}

#[derive(Default)]
pub(crate) struct Sites {
    /// The debug information, which is read at first use.
    program: Option<Program>,
    by_stack: HashMap<(Purpose, Vec<u64>), Arc<Site>>,
    lines: Vec<Vec<Place>>,
    kernels: HashMap<u64, Arc<[Pointer]>>,
}

impl Site {
    /// Whether `rule` is `FILE:LINE` for one of its lines.
    pub(crate) fn is_at(&self, rule: &str) -> bool {
        let Some((file, line)) = rule.rsplit_once(':') else { return false };
        self.places
            .iter()
            .any(|place| Path::new(&place.file).ends_with(file) && line.parse() == Ok(place.line))
    }

    /// Such as `nw.cu:171 (scores) from nw.cu:40`.
    pub(crate) fn label(&self, variable: Option<&str>) -> String {
        let mut label = self.places.first().map_or("an unknown line".into(), Place::to_string);
        variable.inspect(|variable| label += &format!(" ({variable})"));
        self.places
            .iter()
            .skip(1)
            .take(MOST_CALLERS_NAMED)
            .for_each(|place| label += &format!(" from {place}"));
        label
    }
}

impl Sites {
    fn program(&mut self) -> &Program {
        self.program.get_or_insert_with(Program::open)
    }

    /// Where the call in progress comes from.
    pub(crate) fn here(&mut self, purpose: Purpose) -> Arc<Site> {
        let mut key = (purpose, Vec::new());
        backtrace::trace(|frame| {
            key.1.push(frame.ip() as u64);
            key.1.len() < DEEPEST
        });
        if let Some(site) = self.by_stack.get(&key) {
            return site.clone();
        }
        let frames: Vec<Frame<'_>> = self.program().frames(&key.1);
        let guesses = if purpose == Purpose::Wait { Vec::new() } else { guesses(&frames, purpose) };
        let mut places: Vec<Place> =
            frames.into_iter().map(|frame| frame.place).filter(Place::is_own).collect();
        places.dedup();
        let number = self.lines.iter().position(|known| *known == places).unwrap_or_else(|| {
            self.lines.push(places.clone());
            self.lines.len() - 1
        });
        self.by_stack.entry(key).or_insert(Arc::new(Site { number, places, guesses })).clone()
    }

    /// The pointers among the arguments of the kernel whose host function is `stub`.
    pub(crate) fn pointers(&mut self, stub: u64) -> Arc<[Pointer]> {
        if !self.kernels.contains_key(&stub) {
            let pointers = self.program().pointers(stub).into();
            self.kernels.insert(stub, pointers);
        }
        self.kernels[&stub].clone()
    }

    /// The type of a `__managed__` variable. In the host's code, nvcc turns such a variable into a
    /// pointer.
    pub(crate) fn managed(&mut self, name: &str) -> Vec<Guess> {
        Vec::from_iter(self.program().behind_global(name))
    }
}

fn is_stream(element: &Element) -> bool {
    matches!(element, Element::Struct(name, ..) if name.ends_with("FILE") || name.starts_with("basic_"))
}

/// Guesses the type of a call's memory. It goes from the innermost frame outwards, until one gives a
/// type that says more than `void *` or bytes.
fn guesses(frames: &[Frame<'_>], purpose: Purpose) -> Vec<Guess> {
    let (mut guesses, mut is_direct) = (Vec::<Guess>::new(), true);
    for frame in frames {
        if !frame.place.is_own() {
            guesses
                .extend(frame.copied().filter(|_| purpose == Purpose::Copy && guesses.is_empty()));
            continue;
        }
        let statement = source::statement(&frame.place, purpose == Purpose::Write);
        // A stream also writes when its buffer is full, whatever the program is doing then.
        if purpose == Purpose::Write && is_direct && !statement.is_direct {
            break;
        }
        let depth = if purpose == Purpose::Allocation { 2 } else { 1 };
        let typed = |call: &Vec<source::Operand>| {
            let targets = call.iter().filter_map(|operand| frame.target(operand, depth));
            Vec::from_iter(targets.filter(|guess| !is_stream(&guess.element)))
        };
        match statement {
            // A library has given the type, as Thrust does for `host = device`.
            Statement { assigned, .. } if is_direct && !guesses.is_empty() => {
                guesses[0].variable = assigned.map(Arc::from);
            }
            Statement { calls, is_direct: true, .. } if is_direct && calls.len() == 1 => {
                guesses.extend(typed(&calls[0]))
            }
            // Any of these pointers may be the one that reaches CUDA, so their types count only if they
            // agree.
            Statement { calls, .. } => {
                let mut all: Vec<Guess> = calls.iter().flat_map(typed).collect();
                all.retain(|guess| !guess.element.is_byte());
                if all.iter().all(|guess| guess.element == all[0].element) {
                    all.truncate(1);
                    all.iter_mut()
                        .filter(|_| calls.len() > 1)
                        .for_each(|first| first.variable = None);
                    guesses.extend(all);
                }
            }
        }
        if guesses.iter().any(|guess| !guess.element.is_byte()) {
            break;
        }
        is_direct = false;
    }
    guesses
}
