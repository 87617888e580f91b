//! `cuport replay`: compares each Rust kernel with its original, launch by launch.

mod program;
mod report;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use cuport_build::__private::Recipe;
use cuport_data::Signature;
use cuport_matrix::Subject;
use cuport_replay::Port;

pub(crate) use self::program::Program;
pub(crate) use self::report::{KernelStatus, Report};

/// Run each of the port's kernels on the input of its original's launches, and compare the results
#[derive(clap::Args)]
pub(crate) struct Replay {
    /// Only this kernel, by its old or its new name (may be repeated)
    #[arg(long, value_name = "K")]
    kernel: Vec<String>,
    /// Only this case (may be repeated)
    #[arg(long, value_name = "C")]
    case: Vec<String>,
    /// Only this sample (may be repeated)
    #[arg(long, value_name = "S")]
    sample: Vec<String>,
}

/// Makes a `Port` of each PTX file that `cuport-build` has written. `files` holds file names and
/// contents.
pub(crate) fn ports(files: impl IntoIterator<Item = (String, String)>) -> Vec<Port> {
    let port = |(file, ptx): (String, String)| {
        let (name, fingerprint) = file.strip_suffix(".ptx")?.rsplit_once('-')?;
        Some(Port { name: name.into(), fingerprint: fingerprint.parse().ok()?, ptx })
    };
    files.into_iter().filter_map(port).collect()
}

/// The instances of the Rust kernel that replaces the original kernel `signature`. If no name
/// matches exactly, letter case and underscores are ignored, so `vecAdd` also finds `vec_add`.
pub(crate) fn ports_of(
    signature: &Signature,
    ports: &[Port],
    renamed: &BTreeMap<String, String>,
) -> Vec<Port> {
    let names = [&signature.instance, &signature.name];
    let names = names.iter().find_map(|name| renamed.get(*name)).map_or(names, |new| [new; 2]);
    let spellings: [fn(&str) -> String; 2] =
        [str::to_owned, |name| name.replace('_', "").to_lowercase()];
    let found = names.iter().flat_map(|name| {
        spellings.map(|spelt| {
            Vec::from_iter(ports.iter().filter(|port| spelt(&port.name) == spelt(name)).cloned())
        })
    });
    found.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

/// How the sample's build script builds its legacy program.
pub(crate) fn recipe(Subject { name, out, .. }: &Subject) -> anyhow::Result<Recipe> {
    Recipe::read(out).with_context(|| {
        format!("{name} has a cuport-build from before `cuport replay`; run `cuport update`")
    })
}

fn built_ports(Subject { name, out, .. }: &Subject) -> anyhow::Result<Vec<Port>> {
    let folder = out.join("rust-kernels");
    if let Ok(reason) = fs::read_to_string(folder.join("not-built")) {
        bail!("the kernels of {name} cannot be replayed: {reason}");
    }
    let mut files = BTreeMap::new();
    // A port whose kernels are in C++ has no `rust-kernels` folder.
    for entry in fs::read_dir(&folder).into_iter().flatten() {
        let entry = entry?;
        files.insert(entry.file_name().display().to_string(), fs::read_to_string(entry.path())?);
    }
    Ok(ports(files))
}

impl Replay {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let (mut jobs, mut known) = (Vec::new(), Vec::new());
        for subject in Subject::built(&self.sample, &self.case)? {
            let (program, ports) = (Program::build(&recipe(&subject)?)?, built_ports(&subject)?);
            let signatures = program.kernels.signatures();
            for (old, new) in &subject.renamed {
                let is_old = signatures
                    .iter()
                    .any(|signature| [&signature.name, &signature.instance].contains(&old));
                ensure!(
                    is_old,
                    "matrix.toml renames `{old}`, but the legacy program of {} has no such kernel",
                    subject.name
                );
                ensure!(
                    ports.iter().any(|port| port.name == *new),
                    "matrix.toml renames `{old}` to `{new}`, but the port of {} has no such kernel",
                    subject.name
                );
            }
            let mut kernels = Vec::new();
            for signature in signatures {
                let mut own = ports_of(&signature, &ports, &subject.renamed);
                let names = Vec::from_iter(
                    [&signature.name, &signature.instance]
                        .into_iter()
                        .chain(own.first().map(|port| &port.name))
                        .cloned(),
                );
                let is_wanted =
                    self.kernel.is_empty() || names.iter().any(|name| self.kernel.contains(name));
                known.extend(names);
                own.retain(|_| is_wanted);
                kernels.push(((signature, own), is_wanted));
            }
            jobs.push((subject, program, kernels));
        }
        known.sort();
        known.dedup();
        if let Some(unknown) = self.kernel.iter().find(|name| !known.contains(name)) {
            bail!("there is no kernel `{unknown}`; there are: {}", known.join(", "));
        }

        let (mut counts, mut unreached, has_several) = ([0; 3], 0, jobs.len() > 1);
        for (subject, program, kernels) in jobs {
            let (kernels, wanted): (Vec<_>, Vec<bool>) = kernels.into_iter().unzip();
            if !self.kernel.is_empty() && !wanted.contains(&true) {
                continue;
            }
            let mut report =
                Report::of(&program.path, kernels, subject.native.as_deref(), &subject.trials)?;
            report.retain(|index| wanted.get(index).copied().unwrap_or(self.kernel.is_empty()));
            let title = if has_several { format!("{}\n", subject.name) } else { String::new() };
            // A closed pipe must not change the exit status.
            let _ = writeln!(io::stdout(), "{title}{report}");
            unreached += report.unreached();
            counts.iter_mut().zip(report.counts()).for_each(|(sum, count)| *sum += count);
        }
        let [passed, failed, skipped] = counts;
        if unreached > 0 {
            let lines =
                if unreached == 1 { "1 line was" } else { &format!("{unreached} lines were") };
            _ = writeln!(
                io::stdout(),
                "{lines} not reached, and so not checked. A case that reaches a line checks it."
            );
        }
        match counts {
            [0, 0, _] => eprintln!("warning: no kernel was replayed, so nothing was checked"),
            [_, 0, _] => {
                _ = writeln!(
                    io::stdout(),
                    "`cuport matrix` checks the whole port, with its host code."
                )
            }
            _ => {}
        }
        let _ = writeln!(io::stdout(), "{passed} passed, {failed} failed, {skipped} skipped");
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
