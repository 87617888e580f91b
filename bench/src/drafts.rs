//! Drafted ports against their originals, on a GPU: each kernel, and each whole program.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};

use crate::programs::Program;

const TIMER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/timer.so"));
const ROUNDS: usize = 3;

/// Prints the ratios that `measure` gives for each program, and what they come to. It fails at the end if a
/// program has.
fn table(
    programs: &[Program],
    measure: impl Fn(&Program) -> anyhow::Result<Vec<(String, [f64; 2])>>,
) -> anyhow::Result<()> {
    println!("{:<52} {:>10} {:>10} {:>6}", "", "original", "port", "ratio");
    let (mut ratios, mut failed) = (Vec::new(), 0);
    for program in programs {
        let rows = measure(program).unwrap_or_else(|error| {
            println!("{} FAILED: {error:#}", program.name);
            failed += 1;
            Vec::new()
        });
        for (name, [original, port]) in rows {
            println!(
                "{:<52} {original:>10.3} {port:>10.3} {:>6.2}",
                format!("{} {name}", program.name),
                port / original
            );
            ratios.push(port / original);
        }
    }
    ratios.sort_by(f64::total_cmp);
    if let Some(worst) = ratios.last() {
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!(
            "{} ratios: geometric mean {mean:.2}, median {:.2}, worst {worst:.2}",
            ratios.len(),
            ratios[ratios.len() / 2]
        );
    }
    ensure!(failed == 0, "{failed} of the programs failed");
    Ok(())
}

/// The symbol and the milliseconds of each launch that the timer has noted, in their order.
fn launches(file: &Path) -> anyhow::Result<Vec<(String, f64)>> {
    let text = fs::read_to_string(file)
        .context("no kernel was timed; put the folder of libcupti.so.13 into LD_LIBRARY_PATH")?;
    let launch = |line: &str| {
        let [start, nanoseconds, symbol] = *line.split(' ').collect::<Vec<&str>>() else {
            return None;
        };
        Some((
            start.parse::<u64>().ok()?,
            (symbol.to_owned(), nanoseconds.parse::<f64>().ok()? / 1e6),
        ))
    };
    let mut all: Vec<_> =
        text.lines().map(launch).collect::<Option<_>>().context("the timer's file is damaged")?;
    all.sort_by_key(|it| it.0);
    Ok(all.into_iter().map(|it| it.1).collect())
}

/// The time of each kernel on the GPU, summed over its launches in one run of its program.
pub(crate) fn kernels(programs: &[Program]) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let timer = scratch.path().join("timer.so");
    fs::write(&timer, TIMER)?;
    table(programs, |program| {
        let timed = |is_port: bool| {
            let times = scratch.path().join(format!("{}-{is_port}", program.name));
            let (_, outputs) = program
                .run(is_port, &[("CUDA_INJECTION64_PATH", &timer), ("KERNEL_TIMES", &times)])?;
            anyhow::Ok((outputs, launches(&times)?))
        };
        let (original, port) = (timed(false)?, timed(true)?);
        program.compare(&original.0, &port.0)?;
        ensure!(original.1.len() == port.1.len(), "the two make different numbers of launches");
        let mut rows = Vec::<(String, [f64; 2])>::new();
        for ((_, original), (symbol, port)) in original.1.into_iter().zip(port.1) {
            // The symbol of a Rust kernel is `_Z`, the length of its name, the name and `v`.
            let name =
                symbol.trim_start_matches("_Z").trim_start_matches(|it: char| it.is_ascii_digit());
            let name = name.strip_suffix('v').unwrap_or(name);
            match rows.iter_mut().find(|row| row.0 == name) {
                Some((_, sums)) => *sums = [sums[0] + original, sums[1] + port],
                None => rows.push((name.into(), [original, port])),
            }
        }
        Ok(rows)
    })
}

/// The time of each program from its start to its end. The first run fills the driver's cache, and is compared.
pub(crate) fn whole(programs: &[Program]) -> anyhow::Result<()> {
    table(programs, |program| {
        program.compare(&program.run(false, &[])?.1, &program.run(true, &[])?.1)?;
        let mut times = [Vec::new(), Vec::new()];
        for is_port in [false, true].repeat(ROUNDS) {
            times[usize::from(is_port)].push(program.run(is_port, &[])?.0);
        }
        times.iter_mut().for_each(|it| it.sort_by(f64::total_cmp));
        Ok(vec![(String::new(), times.map(|it| it[ROUNDS / 2]))])
    })
}
