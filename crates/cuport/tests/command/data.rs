//! The matrix compares what comes back from the device.

use std::fs;
use std::path::Path;

use crate::new::{share_crates, shell};
use crate::{Ran, folder, workspace};

/// Runs `cuport new` to make the project `name` from `program`, a file in `tests/data`.
pub(crate) fn project(here: &Path, name: &str, program: &str) -> Ran {
    fs::copy(workspace("tests/data").join(program), here.join(program)).unwrap();
    shell(here, &format!("cuport new {name} --kernels-only --from {program}"))
}

pub(crate) fn edit(file: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(from), "{} lacks {from}", file.display());
    fs::write(file, text.replace(from, to)).unwrap();
}

#[track_caller]
pub(crate) fn assert_prints(ran: &Ran, status: i32, parts: &[&str]) {
    let has_all = parts.iter().all(|part| ran.stdout.contains(part));
    assert!(ran.status == status && has_all, "{}\n{}\n{}", ran.status, ran.stdout, ran.stderr);
}

#[test]
fn every_form_of_transfer_has_its_line_its_variable_and_its_type() {
    has_each_transfer("every_transfer.cu");
    has_each_transfer("other_ways_back.cu");
}

fn has_each_transfer(program: &str) {
    let here = folder(&[]);
    project(here.path(), "forms", program).ended(0, &[]);
    let snapshot =
        fs::read_to_string(here.path().join("forms/tests/snapshots/forms__first.snap")).unwrap();
    let summaries = snapshot.lines().skip_while(|line| !line.starts_with("== data")).skip(1);
    let mut summaries = summaries.take_while(|line| *line != "== noise ==");
    let source = fs::read_to_string(here.path().join(program)).unwrap();
    for (number, line) in (1..).zip(source.lines()) {
        if let Some((_, part)) = line.split_once("; // ") {
            let summary = summaries.next().unwrap();
            assert!(
                summary.contains(&format!("{program}:{number}")) && summary.contains(part),
                "{summary}\n{line}"
            );
        }
    }
    assert_eq!(summaries.next(), None);
}

const PORT: &str = r#"
    //! A port that makes the slip which the environment asks for.
    pub mod kernels;
    use cuport_device::{Gpu, Grid};

    pub fn run(gpu: Option<&Gpu>, _: &[String], out: &mut dyn std::io::Write) -> anyhow::Result<()> {
        let (gpu, slip) = (&gpu.cloned().unwrap_or_else(Gpu::cpu), std::env::var("SLIP").unwrap_or_default());
        writeln!(out, "Start\nDone")?;
        let mut back = gpu.zeros::<i32>(64)?;
        match &*slip {
            "nothing" => {}
            "by-hand" => cuport_sample::result("back", &Vec::from_iter((0..64).map(|i| i * 3))),
            _ => {
                let threads = match &*slip { "short" => 63, "long" => 65, _ => 64 };
                kernels::fill(gpu, Grid::new(1, threads), &mut back)?;
                back.download()?;
            }
        }
        Ok(())
    }"#;
const KERNEL: &str = "
    use cuport_kernel::{Global, Thread, kernel};
    #[kernel]
    pub fn fill(t: Thread, a: &[Global<i32>]) {
        a[t.global_x()].set(t.global_x() as i32 * 3);
    }";

#[test]
fn a_port_that_prints_the_same_passes_only_with_the_same_data() {
    let here = folder(&[]);
    project(here.path(), "silent", "prints_no_result.cu").ended(0, &[]);
    let root = here.path().join("silent");
    share_crates(&root);
    let (run, spec) = (|line: &str| shell(&root, line), root.join("matrix.toml"));
    fs::write(root.join("src/lib.rs"), PORT).unwrap();
    fs::write(root.join("src/kernels.rs"), KERNEL).unwrap();
    let emulated = "--lane legacy-emu --lane port-emu --lane port-cpu";
    let matrix = |slip: &str, flags: &str| run(&format!("SLIP={slip} cuport matrix {flags}"));

    assert_prints(&matrix("", emulated), 0, &["3 passed, 0 failed"]);
    let never = "prints_no_result.cu:10 (back): the port never produced these 64 x i32";
    assert_prints(
        &matrix("nothing", emulated),
        1,
        &[never, "launched no kernel", "1 passed, 2 failed"],
    );
    assert_prints(
        &matrix("by-hand", emulated),
        1,
        &["port-emu: the port launched no kernel", "2 passed, 1 failed"],
    );
    let wrong =
        ["1 of 64 elements differ", "first: [63] is 189 in the legacy program and 0 in the port"];
    assert_prints(&matrix("short", "--lane port-cpu --json short.json"), 1, &wrong);
    assert_prints(&matrix("", "--lane port-cpu --from short.json --html short.html"), 1, &wrong);
    assert!(fs::read_to_string(root.join("short.html")).unwrap().contains("<svg"));

    // A bundle must run without the project's legacy sources, even to learn the data's types.
    run("cuport bundle --lane port-cpu --out b.tar.gz && tar xzf b.tar.gz && mv legacy away")
        .ended(0, &[]);
    run("SLIP=short cuport-bundle/run far.json && mv away legacy").ended(0, &[]);
    assert_prints(&matrix("", "--lane port-cpu --from far.json"), 1, &[wrong[1], "(back)"]);

    for (flags, file) in [
        ("--from far.json --json", "./far.json"),
        ("--junit", "matrix.toml"),
        ("--html", "legacy/prints_no_result.cu"),
    ] {
        let before = fs::read(root.join(file)).unwrap();
        matrix("", &format!("{flags} {file}")).ended(125, &["is an input of this run"]);
        assert_eq!(fs::read(root.join(file)).unwrap(), before);
    }
    run("SLIP=long cargo run -q --release --bin silent -- --backend cpu").ended(86, &["panicked"]);
    run("cargo run -q --release --bin silent -- --backend none").ended(125, &["possible values"]);
    assert!(matrix("", "--shard 2/2").stderr.is_empty());

    edit(&spec, "outputs = []", "outputs = []\nallow-idle = true");
    assert_prints(&matrix("by-hand", emulated), 0, &["3 passed"]);

    // Without a GPU, the legacy program of a `gpu-only` case cannot run. The port's data is then
    // compared with the summary in the snapshot.
    if cuport_device::Gpu::probe().is_err() {
        edit(&spec, "outputs = []", "outputs = []\ngpu-only = true");
        assert_prints(&matrix("", "--lane port-cpu"), 0, &["1 passed (1 by summary)"]);
        assert_prints(
            &matrix("short", "--lane port-cpu"),
            1,
            &["the data (+) differs from the snapshot"],
        );
        matrix("", "--lane port-emu").ended(0, &["warning: no cell ran"]);
        edit(&spec, "\ngpu-only = true", "");
    }

    edit(&spec, "outputs = []", "outputs = []\ndata-skip = ['prints_no_result.cu:10']");
    run("cuport matrix; cuport review --accept").ended(0, &[]);
    assert_prints(&matrix("short", emulated), 0, &["3 passed"]);

    // Unpacking an archive gives a changed source, and its folder, an old date. The change must
    // still be noticed.
    edit(&root.join("legacy/prints_no_result.cu"), "\"Done\"", "\"Gone\"");
    assert_prints(&run("touch -d 2009-01-01 legacy/* legacy; cuport matrix"), 1, &["+Gone"]);
    assert_prints(
        &run("cargo test --release"),
        101,
        &["the_port_agrees_with_the_legacy_program ... FAILED"],
    );
}

#[test]
fn a_report_does_not_replace_a_source_a_header_or_an_argument() {
    let here = folder(&[("a.cu", "#include \"a.h\"\nint main() {}"), ("a.h", ""), ("in.txt", "3")]);
    for file in ["a.cu", "a.h", "in.txt"] {
        shell(here.path(), &format!("cuport run --report ./{file} a.cu -- --from=in.txt"))
            .ended(125, &["is an input of this run"]);
    }
    assert_eq!(fs::read(here.path().join("in.txt")).unwrap(), b"3");
}

#[test]
fn ports_get_the_sequences_and_the_formats_of_c() {
    use cuport_sample::{Rand, Rand48, sprintf};

    let program = r#"
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            unsigned seeds[] = {0, 7, 2147483647, 2147483648u, 4294967295u};
            for (int round = -1; round < 5; round++) {
                if (round >= 0) srand(seeds[round]), srand48(seeds[round]);
                for (int i = 0; i < 200; i++) {
                    int first = rand();
                    long second = random(), low = lrand48(), both = mrand48();
                    double x = (drand48() - 0.5) * first / (1L << i % 60);
                    printf("%d %ld %ld %ld %g %e %12.3g %.10G\n", first, second, low, both, x, x, x, x);
                }
            }
        }"#;
    let mut expected = String::new();
    for seed in [None, Some(0), Some(7), Some(i32::MAX as u32), Some(1 << 31), Some(u32::MAX)] {
        let (mut rand, mut wide) =
            seed.map(|seed| (Rand::new(seed), Rand48::new(seed.into()))).unwrap_or_default();
        for i in 0..200 {
            let (first, second, low, both) =
                (rand.rand(), rand.random(), wide.lrand48(), wide.mrand48());
            let x = (wide.drand48() - 0.5) * f64::from(first) / (1_i64 << (i % 60)) as f64;
            expected += &sprintf!(
                "%d %ld %ld %ld %g %e %12.3g %.10G\n",
                first,
                second,
                low,
                both,
                x,
                x,
                x,
                x
            );
        }
    }
    let here = folder(&[("c.c", program)]);
    assert_eq!(shell(here.path(), "cuport run c.c").ended(0, &[]), expected);
}
