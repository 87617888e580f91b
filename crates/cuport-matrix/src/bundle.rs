//! An archive that runs the matrix on a machine with no Rust, no toolkit and no network.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use cuport_toolkit::{Install, Toolkit};
use flate2::Compression;
use flate2::write::GzEncoder;
use walkdir::{DirEntry, WalkDir};

use crate::error::Error;
use crate::plan::{Job, Selection};
use crate::project::Project;
use crate::results::{self, Record};
use crate::run::Machine;

const FOLDER: &str = "cuport-bundle";
const JOBS: &str = "jobs.json";
const SOURCES: [&str; 9] = ["cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hpp", "inl"];

const SCRIPT: &str = r#"#!/bin/sh
# Runs every cell and writes the results to the file given, or to results.json.
here=$(dirname "$(readlink -f "$0")")
export LD_LIBRARY_PATH="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
# With `bench` as its first argument, runs the benchmarks instead.
if [ "$1" = bench ] && [ -d "$here/bench" ]; then shift; exec "$here/bench/cuport-bench" "$@"; fi
exec "$here/runner" run-bundle "$here" "$@"
"#;

/// Pack the built programs for a GPU machine that has no Rust
#[derive(Debug, clap::Args)]
pub struct Bundle {
    #[command(flatten)]
    selection: Selection,
    /// The archive to write [default: target/cuport-bundle.tar.gz]
    #[arg(long, value_name = "F")]
    out: Option<PathBuf>,
}

impl Bundle {
    /// Runs the command.
    ///
    /// The running executable is packed into the bundle, so it has to offer [`RunBundle`] as its
    /// subcommand `run-bundle`. `matrix` is the command that runs the matrix, for the printed hint.
    /// `benchmarks` are further programs to pack.
    pub fn run(&self, matrix: &str, benchmarks: &[PathBuf]) -> Result<ExitCode, Error> {
        let project = Project::open()?;
        let out = self.out.clone().unwrap_or(project.target.join(format!("{FOLDER}.tar.gz")));
        cuport_toolkit::check_reports(&[&out], &project.inputs()).map_err(Error)?;
        let mut jobs = project.jobs(&self.selection.cells(&project.samples)?)?;

        let cudart = Toolkit::find(Install::Never)?.cudart().to_owned();
        let beside = |folder: &Path, file: &Path| folder.join(file.file_name().unwrap_or_default());
        let mut files = BTreeMap::from([
            (PathBuf::from("runner"), env::current_exe().map_err(Error::at(&out))?),
            (beside(Path::new("lib"), &cudart), cudart),
        ]);
        files.extend(
            benchmarks.iter().map(|program| (beside(Path::new("bench"), program), program.clone())),
        );
        let mut places: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
        for job in jobs.iter_mut().filter(|job| !job.is_source) {
            for input in job.stage.inputs.iter_mut().chain(&mut job.stage.stdin_file) {
                let fresh = beside(Path::new(&format!("inputs/{}", places.len())), input);
                *input = places.entry(input.clone()).or_insert(fresh).clone();
            }
            // The recorder reads the legacy sources to find the types of transfers, so the sources
            // are packed too.
            if let Some(folder) =
                project.legacy_folder(&job.cell.sample).filter(|_| job.compares_data())
            {
                job.settings.moved_sources =
                    Some([folder, Path::new("sources").join(&job.cell.sample)]);
            }
            let inside = beside(&Path::new("programs").join(&job.cell.sample), &job.program);
            files.insert(inside.clone(), std::mem::replace(&mut job.program, inside));
        }
        for [from, to] in
            BTreeSet::from_iter(jobs.iter().flat_map(|job| &job.settings.moved_sources))
        {
            let paths = WalkDir::new(from)
                .follow_links(true)
                .into_iter()
                .flatten()
                .map(DirEntry::into_path);
            let sources = paths.filter(|path| {
                path.extension().is_some_and(|ending| {
                    SOURCES.iter().any(|known| ending.eq_ignore_ascii_case(known))
                })
            });
            files.extend(
                sources.filter_map(|path| Some((to.join(path.strip_prefix(from).ok()?), path))),
            );
        }
        files.extend(places.into_iter().map(|(source, inside)| (inside, source)));
        cuport_toolkit::store::write(&out, &archive(&files, &jobs).map_err(Error::at(&out))?)?;

        println!(
            "Wrote {}, with {} cells.",
            out.display(),
            jobs.iter().filter(|job| !job.is_reference).count()
        );
        println!(
            "On the GPU machine:  tar xzf {} && {FOLDER}/run results.json",
            beside(Path::new(""), &out).display()
        );
        println!("Back here:           {matrix} --require-gpu --from results.json");
        Ok(ExitCode::SUCCESS)
    }
}

fn archive(files: &BTreeMap<PathBuf, PathBuf>, jobs: &[Job]) -> io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    let mut add = |name: &Path, bytes: &[u8]| {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o755);
        header.set_mtime(1_000_000_000);
        tar.append_data(&mut header, Path::new(FOLDER).join(name), bytes)
    };
    add(Path::new("run"), SCRIPT.as_bytes())?;
    add(Path::new(JOBS), &serde_json::to_vec_pretty(jobs)?)?;
    for (name, source) in files {
        match source.is_dir() {
            true => tar.append_dir_all(Path::new(FOLDER).join(name), source)?,
            false => tar.append_path_with_name(source, Path::new(FOLDER).join(name))?,
        }
    }
    tar.into_inner()?.finish()
}

/// Run the cells of an unpacked bundle
#[derive(Debug, clap::Args)]
pub struct RunBundle {
    folder: PathBuf,
    /// The results file to write
    #[arg(default_value = "results.json")]
    results: PathBuf,
}

impl RunBundle {
    /// Runs the command.
    pub fn run(&self) -> Result<ExitCode, Error> {
        let list = self.folder.join(JOBS);
        let bytes = fs::read(&list).map_err(Error::at(&list))?;
        let mut jobs: Vec<Job> = serde_json::from_slice(&bytes).map_err(Error::at(&list))?;
        let folder = path::absolute(&self.folder).map_err(Error::at(&self.folder))?;
        for Job { program, stage, settings, .. } in &mut jobs {
            let sources = settings.moved_sources.iter_mut().map(|[_, inside]| inside);
            for path in
                stage.inputs.iter_mut().chain(&mut stage.stdin_file).chain([program]).chain(sources)
            {
                *path = folder.join(&path);
            }
        }
        // The programs were built elsewhere, so the GPU need not suit any toolkit on this machine.
        let machine = Machine::with(cuport_device::Gpu::probe());
        let records: Vec<_> = machine.run(&jobs)?.into_values().collect();
        let (ran, count) = (records.iter().filter_map(Record::output).count(), records.len());
        results::write(&self.results, records)?;
        let gpu = machine.gpu.as_deref().unwrap_or(&machine.lack);
        println!(
            "Ran {ran} of {count} cells, with {gpu}. Nothing is judged yet: pass {} to --from.",
            self.results.display()
        );
        Ok(ExitCode::SUCCESS)
    }
}
