//! Holds this path to the reference, on random kernels.

use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::{
    AllocationKind, Argument, Cores, Decoding, Fault, Host, Launch, Location, Memory, Module, Site,
    Stop,
};

struct Faults(usize);

impl Host for Faults {
    fn fault(&mut self, _: Fault, _: &Memory) -> Result<(), Stop> {
        self.0 += 1;
        Ok(())
    }
    fn print(&mut self, _: &[u8], _: Option<Argument>) {}
    fn assertion(&mut self, _: &str) {}
    fn site(&mut self, _: Vec<Location>) -> Site {
        Site(0)
    }
}

const BYTES: u64 = 8192;

/// Each step is an operation, its memory, its width, its index and the threads that take part.
/// `%r0` is the thread's index in its block, `%r1` that in the grid, and `%r2` what it has read so far.
fn kernel(steps: &[[usize; 5]], is_filled: bool) -> String {
    let mut text = ".version 8.0 .target sm_75 .address_size 64
        .visible .entry k(.param .u64 a, .param .u64 b, .param .u64 out) {
        .reg .pred %p; .reg .b32 %r<6>; .reg .b64 %rd<3>; .shared .align 16 .b8 tile[1280];
        mov.u32 %r0, %tid.x; mov.u32 %r1, %ctaid.x; mad.lo.s32 %r1, %r1, 80, %r0; mov.u32 %r2, %r1;
        mov.u32 %r5, tile; mad.lo.s32 %r3, %r0, 16, %r5;"
        .to_owned();
    text += if is_filled { "st.shared.v4.u32 [%r3], {%r0, %r1, 7, 7}; bar.sync 0;" } else { "" };
    for (number, &[operation, memory, width, index, threads]) in steps.iter().enumerate() {
        let (form, size, value) =
            [("u32", 4, "%r4"), ("u32", 4, "%r4"), ("u8", 1, "%r4"), ("v2.u32", 8, "{%r4, %r4}")]
                [if operation == 6 { 0 } else { width }];
        let own = if memory == 2 { "%r0" } else { "%r1" };
        let index = [
            "mov.u32 %r3, #",
            "mov.u32 %r3, #",
            "mov.u32 %r3, #",
            "add.u32 %r3, #, 1",
            "xor.b32 %r3, #, 33",
            "mov.u32 %r3, 5",
            "shr.u32 %r3, #, 1",
            "mul.lo.u32 %r3, #, 3",
            "mov.u32 %r3, %r0",
        ][index]
            .replace('#', own);
        let skips = [
            "lt.u32 %p, %r0, 0",
            "lt.u32 %p, %r0, 0",
            "ge.u32 %p, %r0, 37",
            "ne.u32 %p, %r0, 5",
            "lt.u32 %p, %r1, 100",
        ][threads];
        let (space, place) = if memory == 2 { ("shared", "[%r3]") } else { ("global", "[%rd0]") };
        let work = match operation {
            0 | 1 => format!(
                "ld.{space}.{form} {}, {place}; add.u32 %r2, %r2, %r4;",
                value.replace("%r4}", "%r3}")
            ),
            2 | 3 => format!("add.u32 %r4, %r2, {number}; st.{space}.{form} {place}, {value};"),
            4 | 5 => format!("mov.u32 %r4, {operation}; st.{space}.{form} {place}, {value};"),
            6 => format!("red.{space}.add.u32 {place}, %r2;"),
            _ => {
                text += "bar.sync 0;";
                continue;
            }
        };
        let address = match ["a", "b"].get(memory) {
            Some(name) => format!(
                ".reg .b64 %base; ld.param.u64 %base, [{name}]; mul.wide.u32 %rd1, %r3, {size}; .reg .b64 %at; add.s64 %at, %base, %rd1;"
            ),
            None => format!("mad.lo.s32 %r3, %r3, {size}, %r5;"),
        };
        _ = writeln!(
            text,
            "setp.{skips}; @%p bra L{number}; {index}; {{ {address} {} }} L{number}:",
            work.replace("%rd0", "%at")
        );
    }
    text + "ld.param.u64 %rd0, [out]; mul.wide.u32 %rd2, %r1, 4; add.s64 %rd0, %rd0, %rd2; st.global.u32 [%rd0], %r2; ret; }"
}

/// The bytes afterwards and which of them are written, or `None` if the path has not accepted the launch.
fn run(
    text: &str,
    (blocks, block): (u32, [u32; 3]),
    cores: usize,
    is_blockwise: bool,
) -> Option<Vec<(Vec<u8>, usize)>> {
    let mut memory = Memory::new(1 << 20);
    let module = Module::load(vec![text.into()], &mut memory, |_, _| None).unwrap();
    let kernel = module.kernel("k", Decoding::default()).unwrap();
    let arrays = [BYTES, BYTES / 8, 0].map(|written| {
        let base = memory.allocate(BYTES, AllocationKind::Device, Site(0)).unwrap();
        let bytes = memory.overwrite(base, written, Site(0)).unwrap_or_default();
        bytes.iter_mut().zip((0..=250).cycle()).for_each(|(byte, value)| *byte = value);
        base
    });
    let launch = Launch {
        grid: [blocks, 1, 1],
        block,
        dynamic_shared: 0,
        parameters: &arrays.map(u64::to_le_bytes).concat(),
        stack_limit: 1024,
        heap_limit: 0,
        workspace: 0,
        number: 0,
        has_full_footprint: false,
        cores: Cores { count: cores, ..Cores::ONE },
    };
    let faults = &mut Faults(0);
    let is_accepted = match is_blockwise {
        true => super::launch(&kernel.program, launch, &mut memory, faults),
        false => kernel.launch_by_warps(launch, &mut memory, faults).is_ok() && faults.0 == 0,
    };
    is_accepted.then(|| {
        memory
            .allocations()
            .map(|it| (it.bytes.to_vec(), it.written.count(0..BYTES as usize)))
            .collect()
    })
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })
}

#[test]
fn what_it_accepts_has_no_fault_and_the_same_result_warp_by_warp() {
    let steps = vec([0..9_usize, 0..3, 0..4, 0..9, 0..5], 1..5);
    let accepted = std::cell::Cell::new(0);
    let outcome = runner(1500).run(
        &(steps, prop::bool::weighted(0.8), 1..4_u32, 1..3_usize),
        |(steps, is_filled, blocks, cores)| {
            let text = kernel(&steps, is_filled);
            if let Some(result) = run(&text, (blocks, [80, 1, 1]), cores, true) {
                accepted.set(accepted.get() + 1);
                prop_assert!(Some(result) == run(&text, (blocks, [80, 1, 1]), 1, false), "{text}");
            }
            Ok(())
        },
    );
    outcome.unwrap();
    assert!((500..1200).contains(&accepted.get()), "{accepted:?}");
}

/// Integer arithmetic on six 32-bit and two 64-bit registers, in a loop. Each step is an operation, three
/// operands and what it is skipped for. All that the program can observe is summed up in `%sum`.
fn arithmetic(steps: &[[usize; 5]]) -> String {
    let mut text = ".version 8.0 .target sm_75 .address_size 64
        .visible .entry k(.param .u64 a, .param .u64 b, .param .u64 out) {
        .reg .pred %p; .reg .b32 %r<4>, %x, %y, %sum, %pass; .reg .b64 %w<2>, %a, %out, %at; ld.param.u64 %a, [a];
        mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %r0, %x; mov.u32 %r1, %ctaid.x; mad.lo.s32 %r2, %y, 20, %x;
        mul.lo.s32 %r3, %x, 32; mov.u64 %w0, 0; cvt.u64.u32 %w1, %y; mov.u32 %sum, 0; mov.u32 %pass, 0; AGAIN:"
        .to_owned();
    for (number, &[operation, to, first, second, threads]) in steps.iter().enumerate() {
        let b =
            ["%r0", "%r1", "%r2", "%r3", "%pass", "1", "3", "19", "64", "-2", "2147483640"][second];
        let work = [
            "add.s32 D, A, B;",
            "sub.s32 D, B, A;",
            "mul.lo.s32 D, A, B;",
            "mad.lo.s32 D, A, B, %x;",
            "shl.b32 D, A, B;",
            "or.b32 D, A, B;",
            "shr.s32 D, A, B;",
            "mov.u32 D, B;",
            "mul.wide.s32 W, A, B;",
            "mad.wide.u32 W, A, B, V;",
            "cvt.s64.s32 W, A;",
            "cvt.u64.u32 W, A;",
            "cvt.u32.u64 D, V;",
            "setp.lt.s32 %p, A, B; @%p add.u32 %sum, %sum, 1;",
            "setp.ge.u32 %p, A, B; @%p add.u32 %sum, %sum, 1;",
            "setp.ne.s32 %p, A, B; @%p add.u32 %sum, %sum, 1;",
            "setp.le.s64 %p, V, W; @%p add.u32 %sum, %sum, 1;",
            "setp.gt.u64 %p, V, 40; @%p add.u32 %sum, %sum, 1;",
            "xor.b32 %sum, %sum, A;",
            "add.s32 %t, A, B; setp.gt.u32 %p, %t, 30; @%p add.u32 %sum, %sum, 1;",
            "add.s32 %t, A, %pass; mul.wide.u32 %u, %t, 4; add.s64 %v, %a, %u; setp.lt.u32 %p, %t, 2048; @%p ld.global.u32 %s, [%v]; @%p add.u32 %sum, %sum, %s;",
        ][operation.min(20)];
        let names = [
            ("D", format!("%r{to}")),
            ("A", format!("%r{first}")),
            ("B", b.into()),
            ("W", format!("%w{}", to % 2)),
            ("V", format!("%w{}", first % 2)),
        ];
        let work = names.iter().fold(work.to_owned(), |work, (from, to)| work.replace(from, to));
        let skip =
            ["ge.u32 %p, %x, 13", "eq.u32 %p, %y, %pass", "lt.s32 %p, %r0, %r1"].get(threads);
        let skip = skip.map_or(String::new(), |test| format!("setp.{test}; @%p bra L{number};"));
        _ = writeln!(
            text,
            "{skip} {{ .reg .b32 %s, %t; .reg .b64 %u, %v; {work} }} mul.lo.u32 %sum, %sum, 3; L{number}:"
        );
    }
    text + "add.u32 %pass, %pass, 1; setp.lt.u32 %p, %pass, 4; @%p bra AGAIN;
        mov.u32 %r0, %ctaid.x; mad.lo.s32 %r0, %r0, 4, %y; mad.lo.s32 %r0, %r0, 20, %x; ld.param.u64 %out, [out];
        mad.wide.u32 %at, %r0, 4, %out; st.global.u32 [%at], %sum; ret; }"
}

#[test]
fn affine_registers_have_the_values_that_the_lanes_would() {
    let steps = vec([0..23_usize, 0..4, 0..4, 0..11, 0..9], 1..10);
    let outcome = runner(600).run(&steps, |steps| {
        let text = arithmetic(&steps);
        let [own, reference] = [true, false].map(|path| run(&text, (3, [20, 4, 1]), 1, path));
        prop_assert!(own.is_some() && own == reference, "{text}");
        Ok(())
    });
    outcome.unwrap();
}
