//! What ptxas makes of the kernels. The emulator cannot show that, since it runs the PTX.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuport_toolkit::{Install, Toolkit};
use rayon::prelude::*;

/// The PTX files of the kernels whose names begin with `start`.
fn kernels(start: &str) -> Vec<PathBuf> {
    let files =
        fs::read_dir(concat!(env!("OUT_DIR"), "/rust-kernels")).unwrap().map(Result::unwrap);
    files
        .filter(|file| file.file_name().to_string_lossy().starts_with(start))
        .map(|it| it.path())
        .collect()
}

/// Runs ptxas, and returns what it says.
fn assemble(ptx: &Path, architecture: &str, cubin: &Path) -> String {
    let ptxas = Toolkit::find(Install::Never).unwrap().nvcc().with_file_name("ptxas");
    let output = Command::new(ptxas)
        .args(["-v", "-arch", architecture, "-o"])
        .args([cubin, ptx])
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{}: {said}", ptx.display());
    said
}

/// The labels and the instructions of the kernel in `ptx`, which come before those of its functions.
fn sass(ptx: &Path, architecture: &str) -> Vec<String> {
    let cubin = tempfile::NamedTempFile::new().unwrap();
    assemble(ptx, architecture, cubin.path());
    let nvdisasm = cuport_toolkit::disassembler(Install::ALOUD).unwrap();
    let listing =
        Command::new(nvdisasm).arg("--print-code").arg(cubin.path()).output().unwrap().stdout;
    let listing = String::from_utf8(listing).unwrap();
    let own = listing.split_once("\n.text._Z").unwrap().1.lines();
    let own = own.take_while(|line| !line.starts_with('$') && !line.starts_with("//--"));
    own.filter_map(|line| line.split_once("*/").map(|(_, code)| code).or(line.strip_suffix(':')))
        .map(|it| it.trim().to_owned())
        .collect()
}

/// The instructions that can run after the one at `start`.
fn reachable(code: &[String], start: usize) -> HashSet<usize> {
    let labels: HashMap<&str, usize> = code.iter().map(String::as_str).zip(0..).collect();
    let (mut pending, mut found) = (vec![start], HashSet::new());
    while let Some(at) = pending.pop() {
        let target =
            code[at].split_once("`(").and_then(|(_, rest)| labels.get(rest.split(')').next()?));
        let stops = ["BRA `", "EXIT"].iter().any(|start| code[at].starts_with(start));
        let next =
            target.copied().into_iter().chain((!stops && at + 1 < code.len()).then_some(at + 1));
        pending.extend(next.filter(|&next| found.insert(next)));
    }
    found
}

#[test]
fn an_access_stays_behind_the_loop_that_guards_it() {
    accesses_stay_behind(&["sm_75", "sm_90", "sm_120"]);
}

#[test]
#[ignore = "takes a minute"]
fn it_does_so_on_every_architecture() {
    let nvcc = Toolkit::find(Install::Never).unwrap().nvcc().to_owned();
    let known = Command::new(nvcc).arg("--list-gpu-code").output().unwrap().stdout;
    let known = String::from_utf8(known).unwrap();
    accesses_stay_behind(&Vec::from_iter(
        known.lines().filter(|name| name[3..].parse::<u32>().unwrap() >= 75),
    ));
}

fn accesses_stay_behind(architectures: &[&str]) {
    let files = kernels("endless_");
    assert!(files.len() == 7 && architectures.len() >= 3);
    for (file, architecture) in
        files.iter().flat_map(|file| architectures.iter().map(move |it| (file, it)))
    {
        let code = sass(file, architecture);
        let all =
            |opcode: &str| Vec::from_iter((0..code.len()).filter(|&at| code[at].contains(opcode)));
        let context = format!("{} for {architecture}:\n{}", file.display(), code.join("\n"));
        let effects = [all("PMTRIG"), all("BAR.SYNC"), all("SR_CLOCKLO")].concat();
        assert!(effects.iter().any(|&at| reachable(&code, at).contains(&at)), "{context}");
        // The guarded accesses move 32 bits. None of them may come before the loop, or lie in it.
        let accesses = [all("STG.E "), all("STG.E.S"), all("LDG.E.C")].concat();
        let is_early =
            |&at: &usize| effects.iter().any(|effect| reachable(&code, at).contains(effect));
        assert!(!accesses.is_empty() && !accesses.iter().any(is_early), "{context}");
    }
}

#[test]
fn a_loop_that_is_known_to_end_gets_no_effect() {
    let ptx = fs::read_to_string(&kernels("counted-")[0]).unwrap();
    assert!(ptx.contains("bra") && !ptx.contains("pmevent"), "{ptx}");
}

#[test]
fn a_signal_is_one_scalar_and_one_instruction() {
    let file = &kernels("whole_signals-")[0];
    let ptx = fs::read_to_string(file).unwrap();
    let signals = Vec::from_iter(ptx.split([' ', '\n']).filter(|word| word.contains(".gpu.")));
    assert!(signals.iter().all(|opcode| !opcode.contains(".v")), "{signals:?}");
    assert!(
        signals.contains(&"ld.relaxed.gpu.global.b128")
            && signals.contains(&"st.release.gpu.global.b64")
    );
    for architecture in ["sm_75", "sm_90"] {
        let code = sass(file, architecture).join("\n");
        assert!(
            code.contains("LDG.E.128.STRONG.GPU") && code.contains("STG.E.128.STRONG.GPU"),
            "{code}"
        );
    }
}

/// The emulator accepts some PTX that a driver would refuse, and never counts registers.
#[test]
fn ptxas_takes_every_kernel_and_checks_cost_no_occupancy() {
    let is_simple = |file: &PathBuf| {
        let said = assemble(file, "sm_90", "/dev/null".as_ref());
        let name = file.file_name().unwrap().to_string_lossy();
        let is_simple =
            ["positions-", "poke-", "transpose-"].iter().any(|start| name.starts_with(start));
        let counts = said
            .split("Used ")
            .skip(1)
            .map(|rest| rest.split(' ').next().unwrap().parse::<u32>().unwrap());
        // With more than 32 registers, a multiprocessor holds fewer threads.
        assert!(!is_simple || counts.max().unwrap() <= 32, "{name}: {said}");
        is_simple
    };
    assert_eq!(kernels("").into_par_iter().filter(is_simple).count(), 4);
}
