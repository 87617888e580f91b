//! Runs the table `hardware/instructions.txt` on whichever CUDA driver it finds, and prints each
//! test's results: a digest of all of them, or some in full where PTX allows an error.

use std::fmt::Write as _;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use clap::Parser;
use cuport_device::Gpu;
use cuport_device::cudarc::driver::{LaunchConfig, PushKernelArg};
use cuport_sample::{Digest, Random};

const TABLE: &str = include_str!("../../hardware/instructions.txt");
const THREADS: usize = 4096;

#[derive(Parser)]
struct Arguments {
    /// Only the tests that contain this text
    filter: Option<String>,
    /// Print every thread's operands and results
    #[arg(long)]
    verbose: bool,
}

fn main() -> ExitCode {
    let Arguments { filter, verbose } = Arguments::parse();
    cuport_sample::run(|out| {
        let gpu = Gpu::open()?;
        let rows = TABLE.lines().filter(|row| !row.is_empty() && !row.starts_with('#'));
        for test in
            rows.flat_map(expand).filter(|test| filter.iter().all(|text| test.contains(text)))
        {
            if let Err(error) = run(&gpu, &test, verbose, out) {
                writeln!(out, "{test} => {error}")?;
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn expand(row: &str) -> Vec<String> {
    let Some((head, (choices, tail))) =
        row.split_once('<').and_then(|(head, rest)| Some((head, rest.split_once('>')?)))
    else {
        return vec![row.to_owned()];
    };
    choices.split('|').flat_map(|choice| expand(&format!("{head}{choice}{tail}"))).collect()
}

fn run(gpu: &Gpu, test: &str, verbose: bool, out: &mut dyn Write) -> anyhow::Result<()> {
    let (kinds, code) = test.trim_start_matches('~').split_once(':').context("no kinds")?;
    let kinds = kinds.as_bytes();
    let mut random = Random::new(1);
    // Each thread has twelve words: %d, %a, %b, %c, %e, %w, two unused, and its scratch memory.
    let mut words = vec![[0_u64; 12]; THREADS];
    for (thread, words) in words.iter_mut().enumerate() {
        for (position, &kind) in kinds.iter().enumerate().skip(1) {
            words[position] = operand(kind, position, thread, &mut random);
        }
    }

    let stream = gpu.stream();
    let kernel = stream.context().load_module(module(kinds, code).into())?.load_function("test")?;
    let mut on_device = stream.clone_htod(words.as_flattened())?;
    let grid = LaunchConfig {
        grid_dim: (THREADS as u32 / 128, 1, 1),
        block_dim: (128, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: each thread stays within its own twelve words.
    #[allow(unsafe_code)]
    unsafe { stream.launch_builder(&kernel).arg(&mut on_device).launch(grid) }?;
    stream.memcpy_dtoh(&on_device, words.as_flattened_mut())?;
    stream.synchronize()?;

    write!(out, "{test} =>")?;
    if verbose {
        for words in &words {
            write!(out, "\n{:x?} {:x} {:x}", &words[1..kinds.len()], words[0], words[5])?;
        }
    } else if test.starts_with('~') {
        for &[bits, ..] in words.iter().step_by(33).take(100) {
            let value = if kinds[0] == b'd' {
                f64::from_bits(bits)
            } else {
                f32::from_bits(bits as u32).into()
            };
            write!(out, " {value:.8e}")?;
        }
    } else {
        let mut digest = Digest::default();
        for result in words.iter().flat_map(|words| [words[0], words[5]]) {
            digest.add(result as i32);
            digest.add((result >> 32) as i32);
        }
        write!(out, " {digest}")?;
    }
    Ok(writeln!(out)?)
}

fn width(kind: u8) -> u32 {
    match kind {
        b'h' => 16,
        b'l' | b'd' => 64,
        _ => 32,
    }
}

fn module(kinds: &[u8], code: &str) -> String {
    let mut operands = String::new();
    for (position, (name, &kind)) in ["d", "a", "b", "c", "e"].iter().zip(kinds).enumerate() {
        let (bits, offset) = (width(kind), 8 * position);
        let _ = writeln!(
            operands,
            ".reg .b{bits} %{name}; ld.global.b{bits} %{name}, [%base+{offset}];"
        );
    }
    let bits = width(kinds[0]);
    format!(
        ".version 8.0\n.target sm_80\n.address_size 64
        .visible .entry test(.param .u64 words) {{
        .reg .pred %p, %q; .reg .b32 %t, %u, %s; .reg .b64 %base, %g, %v, %w;
        .shared .align 16 .b8 scratch[4096];
        mov.u32 %t, %tid.x; mov.u32 %s, scratch; mad.lo.u32 %s, %t, 32, %s;
        mov.u32 %u, %ctaid.x; mad.lo.u32 %t, %u, 128, %t;
        ld.param.u64 %base, [words]; mad.wide.u32 %base, %t, 96, %base;
        add.u64 %g, %base, 64; mov.b64 %w, 0;
        {operands} {code}
        st.global.b{bits} [%base], %d; st.global.b64 [%base+40], %w; ret;\n}}\n"
    )
}

#[rustfmt::skip]
const INTEGERS: [i64; 32] = [
    0, 1, 2, 3, -1, -2, -3, 7, 0x7f, 0x80, 0xff, 0x100, -0x80, -0x81, 0x7fff, 0x8000, 0xffff,
    -0x8001, 0x7f_ffff, 0x80_0000, 0x100_0001, 0x7fff_ffff, 0x8000_0000, -0x8000_0000,
    -0x7fff_ffff, 0xffff_ffff, 1 << 32, (1 << 53) + 1, i64::MAX, i64::MIN, i64::MIN + 1, -(1 << 53) - 3,
];

#[rustfmt::skip]
const FLOATS: [f64; 22] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 1.0 / 3.0, 255.5, 65504.0, 65520.0, 6e-8, 1e-40,
    2147483648.0, -2147483648.0, 4294967296.0, 9223372036854775808.0, 1e38, f64::INFINITY, f64::NEG_INFINITY,
];

/// The first 1024 threads get every pair of 32 edge values, and the rest random ones.
fn operand(kind: u8, position: usize, thread: usize, random: &mut Random) -> u64 {
    let edge = match position {
        1 => thread % 32,
        2 => thread / 32 % 32,
        _ => random.below(32) as usize,
    };
    let edge = (thread < 1024).then_some(edge);
    let raw = u64::from(random.bits()) << 32 | u64::from(random.bits());
    let (bits, mantissa) = (width(kind), if kind == b'd' { 52 } else { 23 });
    let float =
        |value: f64| if kind == b'd' { value.to_bits() } else { (value as f32).to_bits().into() };
    let (sign, normal, infinity) = (1 << (bits - 1), 1 << mantissa, float(f64::INFINITY));
    let patterns = [
        1,
        sign | 1,
        normal - 1,
        normal,
        sign | normal,
        float(1.0) - 1,
        float(1.0) + 1,
        infinity - 1,
        infinity | normal >> 1 | 0x123,
        sign | infinity | 0x45,
    ];
    let value = match (kind, edge) {
        (b'f' | b'd', Some(edge)) => {
            FLOATS.get(edge).map_or_else(|| patterns[edge - FLOATS.len()], |&value| float(value))
        }
        (b'f' | b'd', None) if thread < 3072 => {
            float((raw as i64) as f64 * 0.5_f64.powi(48 + random.below(20) as i32))
        }
        (b'm', Some(edge @ ..4)) => [0, sign, infinity, 1][edge],
        (b'm', _) => float((2.0 * random.unit() - 1.0) * std::f64::consts::PI),
        (b's', Some(edge)) => {
            [0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257, u64::MAX, 8][edge % 16]
        }
        (b's', None) => random.below(70).into(),
        (_, Some(edge)) => INTEGERS[edge] as u64,
        (b'h' | b'r' | b'l', None) if thread < 2048 => (raw as i64 >> random.below(64)) as u64,
        _ => raw,
    };
    value & u64::MAX >> (64 - bits)
}
