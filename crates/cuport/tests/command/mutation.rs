//! Plants slips, which are small mistakes, in the samples' ports. The matrix must catch each one
//! from the data alone, with all printed text filtered out.
//!
//! One build of a sample holds all its slips, and the environment variable `SLIP` picks one. A
//! kernel cannot read the environment, so it gets the number as the size of its dynamic shared
//! memory.

use std::fs;
use std::path::Path;

use cuport_toolkit::store;
use walkdir::WalkDir;

use crate::data::{assert_prints, edit};
use crate::new::shell;
use crate::{folder, workspace};

const SLIPS: [&str; 3] = ["an index that is off by one", "a dropped launch", "swapped operands"];

/// A sample's name, the settings of its case, and its edits. An edit is a file, the text to find,
/// and the replacement. In a replacement, `HOST` (in host code) and `KERNEL` (in a kernel) stand
/// for the number of the chosen slip, counted from 1.
type Mutant = (&'static str, &'static str, &'static [[&'static str; 3]]);

const MUTANTS: [Mutant; 4] = [
    ("struct-copy", "args = ['--mode=array', '--n=33']", &[
        ["lib.rs", "Grid::covering(points.len())", "Grid::covering(points.len()).with_shared::<u8>(HOST)"],
        ["kernels.rs", "if i >= points", "if i + usize::from(KERNEL == 1) >= points"],
        ["lib.rs", "kernels::transform(gpu, grid,", "kernels::transform(gpu, if HOST == 2 { Grid::new(0, 1) } else { grid },"],
        ["kernels.rs", "y.y.wrapping_sub(step)", "if KERNEL == 3 { step.wrapping_sub(y.y) } else { y.y.wrapping_sub(step) }"],
    ]),
    ("dummy-array", "args = ['--mode=rows', '--n=40']", &[
        ["lib.rs", "Grid::covering(rows.len())", "Grid::covering(if HOST == 2 { 0 } else { rows.len() }).with_shared::<u8>(HOST)"],
        ["kernels.rs", "in 1..arr", "in 1 + usize::from(KERNEL == 1)..arr"],
        ["kernels.rs", "arr[i].set(", "arr[i - usize::from(KERNEL == 3)].set("],
    ]),
    ("thrust-reduce", "args = ['--n=3000', '--keys=runs', '--values=small']", &[
        ["gpu.rs", "(tiles > 0), BLOCK as u32)", "(tiles > 0), BLOCK as u32).with_shared::<u8>(HOST)"],
        ["kernels/by_key.rs", "keys[part]", "keys[part - usize::from(KERNEL == 1)]"],
        ["gpu.rs", "Grid::new(blocks,", "Grid::new(if HOST == 2 { 0 } else { blocks },"],
        ["main.rs", "reduce_by_key(&keys, &values, arguments.op)", "reduce_by_key([&keys, &values][usize::from(HOST == 3)], [&values, &keys][usize::from(HOST == 3)], arguments.op)"],
    ]),
    ("vec3-tree", "args = ['--n=40', '--theta=0', '--bound=1']", &[
        ["gpu.rs", "kernels::advance(gpu, Grid::covering(bodies.len()), bodies, fields, kick, drift)", "
            let (kick, drift) = if HOST == 3 { (drift, kick) } else { (kick, drift) };
            let grid = Grid::covering(if HOST == 2 { 0 } else { bodies.len() }).with_shared::<u8>(HOST);
            kernels::advance(gpu, grid, bodies, fields, kick, drift)"],
        ["kernels/mod.rs", "fields[i].acc", "fields[i.saturating_sub(usize::from(KERNEL == 1))].acc"],
    ]),
];

/// Copies a sample into `root` and applies its edits. The copy's package is renamed, so that its
/// binaries do not overwrite the real sample's in the shared target folder.
fn plant(root: &Path, (sample, case, edits): Mutant) {
    let (from, to) = (workspace("crates").join(sample), root.join(sample));
    let entries = WalkDir::new(&from)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "faults");
    for file in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        store::write(
            &to.join(file.path().strip_prefix(&from).unwrap()),
            &fs::read(file.path()).unwrap(),
        )
        .unwrap();
    }
    let manifest = to.join("Cargo.toml");
    edit(&manifest, &format!("name = \"{sample}"), &format!("name = \"mutant-{sample}"));
    edit(&manifest, "[lints]", &format!("[lib]\nname = \"{}\"\n[lints]", sample.replace('-', "_")));
    for [file, old, new] in edits {
        let new =
            new.replace("HOST", r#"std::env::var("SLIP").unwrap().parse::<usize>().unwrap()"#);
        edit(
            &to.join("src").join(file),
            old,
            &new.replace("KERNEL", "t.dynamic_shared::<u8>().len()"),
        );
    }
    let no_text = "filters = [{ pattern = '.+', replacement = '' }]";
    fs::write(
        to.join("matrix.toml"),
        format!("format = 1\n[[case]]\nname = 'c'\n{no_text}\n{case}"),
    )
    .unwrap();
}

#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn each_slip_in_each_sample_fails() {
    let here = folder(&[]);
    let root = here.path();
    MUTANTS.into_iter().for_each(|mutant| plant(root, mutant));
    for file in ["Cargo.toml", "Cargo.lock"] {
        fs::copy(workspace(file), root.join(file)).unwrap();
    }
    let members = format!("{:?}", MUTANTS.map(|(sample, ..)| sample));
    edit(&root.join("Cargo.toml"), r#"["bench", "crates/*", "tests", "xtask"]"#, &members);
    edit(
        &root.join("Cargo.toml"),
        "path = \"crates",
        &format!("path = \"{}", workspace("crates").display()),
    );

    shell(root, "SLIP=0 cuport matrix --lane legacy-emu; cuport review --accept").ended(0, &[]);
    let matrix = |slip: usize| shell(root, &format!("SLIP={slip} cuport matrix --lane port-emu"));
    assert_prints(&matrix(0), 0, &["4 passed, 0 failed"]);
    for (number, slip) in (1..).zip(SLIPS) {
        let ran = matrix(number);
        assert_prints(&ran, 1, &["0 passed, 4 failed"]);
        assert_eq!(ran.stdout.matches("  first: [").count().min(4), 4, "{slip}: {}", ran.stdout);
        assert_eq!(
            ran.stdout.matches("the data differs from legacy-emu at").count(),
            4,
            "{slip}: {}",
            ran.stdout
        );
    }
}
