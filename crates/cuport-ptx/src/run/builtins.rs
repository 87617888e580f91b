//! `printf`, `assert`, `malloc` and `free` in device code.

use cuport_syntax::ptx::Space;

use super::access::Place;
use super::view::NO_HINT;
use super::warp::LaneGroup;
use super::{Runner, coordinates, moves};
use crate::program::{Builtin, Call};
use crate::registers::{LANES, lanes};
use crate::{Access, AllocationKind, Argument, Operation, Problem, Stop};

impl Runner<'_, '_> {
    pub(super) fn builtin(
        &mut self,
        group: LaneGroup,
        call: &Call,
        builtin: Builtin,
    ) -> Result<(), Stop> {
        for lane in lanes(group.mask) {
            let passed = self.warp.passed(group.frame, lane);
            let [first, second, third, fourth] = std::array::from_fn(|index| {
                let range = call.arguments.get(index).filter(|range| matches!(range.len(), 4 | 8));
                range.map_or(0, |range| moves::read(passed, range.start.into(), range.len() as u32))
            });
            let result = match builtin {
                Builtin::Printf => self.printf(group, lane, first, second)?,
                Builtin::Malloc => self.malloc(group, first)?,
                Builtin::Free => self.free(group, lane, first).map(|()| 0)?,
                Builtin::Abandon => return Err(Stop::Abandoned),
                Builtin::AssertFail => {
                    let mut text = |address: u64| {
                        self.text(group, lane, address)
                            .map(|text| String::from_utf8_lossy(&text).into_owned())
                    };
                    let (condition, file, function) = (text(first)?, text(second)?, text(fourth)?);
                    let [block, thread] = [
                        self.block.index,
                        coordinates(
                            (self.warp.index * LANES + lane) as u64,
                            self.grid.launch.block,
                        ),
                    ]
                    .map(|[x, y, z]| format!("[{x},{y},{z}]"));
                    self.grid.host.assertion(&format!("{file}:{third}: {function}: block: {block}, thread: {thread} Assertion `{condition}` failed."));
                    0
                }
            };
            if let Some(range) = call.results.first().filter(|range| range.len() <= 8) {
                self.warp.passed(group.frame, lane)[range.start as usize..range.end as usize]
                    .copy_from_slice(&result.to_le_bytes()[..range.len()]);
            }
        }
        if matches!(builtin, Builtin::AssertFail) { Err(Stop::Assert) } else { Ok(()) }
    }

    fn malloc(&mut self, group: LaneGroup, size: u64) -> Result<u64, Stop> {
        self.warp.watch.senses.reads += 1;
        let stack = self.stack(group);
        let memory = self.grid.view.memory.alone()?;
        if memory.heap_used.saturating_add(size) > self.grid.launch.heap_limit {
            return Ok(0);
        }
        Ok(memory.allocate(size, AllocationKind::Heap, self.grid.host.site(stack)).unwrap_or(0))
    }

    fn free(&mut self, group: LaneGroup, lane: usize, address: u64) -> Result<(), Stop> {
        let found = self.grid.view.memory.live(address, 0);
        if found.is_some_and(|found| found.base == address && found.kind == AllocationKind::Heap) {
            let site = self.grid.host.site(self.stack(group));
            self.grid.view.forget(address);
            self.grid.view.memory.alone()?.free(address, site);
            self.grid.changes += 1;
        } else if address != 0 {
            self.report(group, lane, Problem::InvalidFree(address))?;
        }
        Ok(())
    }

    /// Reads `size` bytes at a generic address for one lane, without the race check.
    fn peek(
        &mut self,
        group: LaneGroup,
        lane: usize,
        address: u64,
        size: u32,
    ) -> Result<u64, Stop> {
        let Some(extent) = self
            .locate(group.frame, Space::Generic, address, NO_HINT)
            .filter(|extent| extent.holds(address, size.into()))
        else {
            let access = Access {
                operation: Operation::Read,
                address,
                size: size.into(),
                stride: size.into(),
            };
            let problem = self.diagnose(group, Space::Generic, access, vec![address]);
            return self.report(group, lane, problem).map(|()| 0);
        };
        let bytes: &[u8] = match extent.place {
            Place::Global(_) => {
                self.grid.view.peek(extent.start, extent.size).ok_or(Stop::IllegalAddress)?
            }
            Place::Shared(index) => &self.block.arrays[index].bytes,
            Place::Local { frame, part } => {
                &self.warp.locals[frame][part][lane * extent.size as usize..]
            }
            Place::Parameters => self.grid.launch.parameters,
        };
        Ok(moves::read(bytes, address - extent.start, size))
    }

    fn text(&mut self, group: LaneGroup, lane: usize, address: u64) -> Result<Vec<u8>, Stop> {
        let bytes = (0..).map(|index| {
            self.peek(group, lane, address.wrapping_add(index), 1).map(|byte| byte as u8)
        });
        bytes.take_while(|byte| *byte != Ok(0)).collect()
    }

    /// Returns the number of arguments, as CUDA's `printf` does.
    fn printf(
        &mut self,
        group: LaneGroup,
        lane: usize,
        format: u64,
        mut arguments: u64,
    ) -> Result<u64, Stop> {
        if format == 0 {
            return Ok(u64::MAX);
        }
        let (format, mut count) = (self.text(group, lane, format)?, 0);
        let mut rest = &format[..];
        while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
            let Some(length) =
                rest[start + 1..].iter().position(|byte| !b"#0-+ .*123456789hlzjt".contains(byte))
            else {
                break;
            };
            self.grid.print(&rest[..start], None);
            let (modifiers, letter) = (&rest[start + 1..][..length], rest[start + 1 + length]);
            let literal = &rest[start..][..length + 2];
            rest = &rest[start + literal.len()..];
            let mut next = |runner: &mut Self, size: u32| {
                (count, arguments) = (
                    count + 1,
                    arguments.wrapping_add(u64::from(size) * 2 - 1) & !(u64::from(size) - 1),
                );
                runner.peek(group, lane, arguments.wrapping_sub(size.into()), size)
            };
            let mut conversion = vec![b'%'];
            for &byte in modifiers {
                match byte {
                    b'*' => conversion.extend((next(self, 4)? as i32).to_string().bytes()),
                    b'l' | b'z' | b'j' | b't' => {}
                    _ => conversion.push(byte),
                }
            }
            let argument = match letter {
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X'
                    if modifiers.iter().any(|byte| b"lzjt".contains(byte)) =>
                {
                    conversion.push(b'l');
                    Argument::Long(next(self, 8)? as i64)
                }
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' => {
                    Argument::Int(next(self, 4)? as i32)
                }
                b'p' => Argument::Long(next(self, 8)? as i64),
                b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                    Argument::Double(f64::from_bits(next(self, 8)?))
                }
                b's' => Argument::Text(match next(self, 8)? {
                    0 => b"(null)".to_vec(),
                    address => self.text(group, lane, address)?,
                }),
                _ => {
                    self.grid.print(if letter == b'%' { b"%" } else { literal }, None);
                    continue;
                }
            };
            conversion.push(letter);
            self.grid.print(&conversion, Some(argument));
        }
        self.grid.print(rest, None);
        Ok(count)
    }
}
