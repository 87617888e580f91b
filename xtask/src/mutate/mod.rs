//! `cargo xtask mutate`: plants slips in a copy of a right port, one at a time, and counts those
//! that the matrix or replay catches.

mod slips;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use cuport_toolkit::store;
use walkdir::WalkDir;

/// The files of a sample's `src` that `cuport new` writes, and that compute nothing.
const FRAME: [&str; 1] = ["legacy.rs"];
/// The status of `timeout` when it has ended its command.
const TIMED_OUT: i32 = 124;

/// Plant slips in right ports, and count those that the matrix or replay catches
#[derive(clap::Args)]
pub(crate) struct Mutate {
    /// A project or a workspace, which is copied and not changed
    #[arg(required = true, value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Only the files whose paths contain this (may be repeated)
    #[arg(long, value_name = "TEXT")]
    file: Vec<String>,
    /// The most slips for each folder. They are drawn by the seed
    #[arg(long, default_value_t = 100, value_name = "N")]
    count: usize,
    /// Decides which slips are drawn
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Leave out the matrix, for a project whose host code is not written
    #[arg(long)]
    replay_only: bool,
}

/// A copy of a project, and the command that judges it.
struct Subject<'a> {
    root: &'a Path,
    cuport: &'a Path,
    commands: &'a [&'a str],
}

impl Subject<'_> {
    /// The command that fails on `sample`, or an empty text if none does. Returns `None` if the
    /// sample does not compile.
    fn judge(&self, sample: &str, seconds: u64) -> anyhow::Result<Option<&str>> {
        let target = env::var_os("CARGO_TARGET_DIR")
            .map_or(self.cuport.with_file_name("mutants"), PathBuf::from);
        for command in self.commands {
            let mut run = Command::new("timeout");
            run.arg(seconds.to_string())
                .arg(self.cuport)
                .args(command.split(' '))
                .args(["--sample", sample]);
            let output = run
                .current_dir(self.root)
                .env("CARGO_TARGET_DIR", &target)
                .output()
                .context("cannot run `timeout`")?;
            match output.status.code() {
                Some(0) => {}
                Some(1) => return Ok(command.split(' ').next()),
                Some(TIMED_OUT) => return Ok(Some("a time limit")),
                _ => return Ok(None),
            }
        }
        Ok(Some(""))
    }
}

/// Copies `folder` without what builds and git keep there. Returns each source file of a sample,
/// with the name of its package.
fn copy(folder: &Path, root: &Path) -> anyhow::Result<BTreeMap<PathBuf, String>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.file_name() != ".git" && !entry.path().join("CACHEDIR.TAG").exists()
    };
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_wanted) {
        let path = entry?.into_path();
        let inside = path.strip_prefix(folder)?;
        if !path.is_file() {
            continue;
        }
        store::write(&root.join(inside), &fs::read(&path)?)?;
        let is_source = path.extension().is_some_and(|it| it == "rs")
            && !FRAME.iter().any(|it| path.ends_with(it));
        let owns = |above: &&Path| {
            above.join("matrix.toml").exists() && path.starts_with(above.join("src"))
        };
        let Some(sample) = path.ancestors().find(owns).filter(|_| is_source) else { continue };
        let manifest: toml::Table =
            fs::read_to_string(sample.join("Cargo.toml")).unwrap_or_default().parse()?;
        let name = manifest.get("package").and_then(|package| package.get("name")?.as_str());
        sources.extend(name.map(|name| (inside.to_owned(), name.to_owned())));
    }
    Ok(sources)
}

impl Mutate {
    /// Returns how many slips were caught, and how many survived.
    fn in_folder(&self, folder: &Path, cuport: &Path) -> anyhow::Result<[usize; 2]> {
        let scratch = tempfile::tempdir()?;
        let mut sources = copy(folder, scratch.path())
            .with_context(|| format!("cannot copy {}", folder.display()))?;
        sources.retain(|path, _| {
            self.file.is_empty() || self.file.iter().any(|it| path.to_string_lossy().contains(it))
        });
        ensure!(
            !sources.is_empty(),
            "{} has no such source in a package with a matrix.toml",
            folder.display()
        );
        let commands =
            &["matrix --lane port-emu --lane port-cpu", "replay"][usize::from(self.replay_only)..];
        let (subject, mut limits, mut all) =
            (Subject { root: scratch.path(), cuport, commands }, BTreeMap::new(), Vec::new());
        for (path, sample) in &sources {
            if !limits.contains_key(sample) {
                if subject.judge(sample, 3600)? != Some("") {
                    bail!(
                        "{sample} does not pass as it is; run `cuport matrix` and `cuport replay` there"
                    );
                }
                let start = Instant::now();
                subject.judge(sample, 3600)?;
                limits.insert(sample, 60 + 5 * start.elapsed().as_secs());
            }
            let slips = slips::all(&fs::read_to_string(scratch.path().join(path))?);
            all.extend(slips.into_iter().map(|slip| (path, sample, slip)));
        }
        all.sort_by_cached_key(|(path, _, slip)| {
            let mut hasher = DefaultHasher::new();
            (self.seed, path, slip.line, &slip.text).hash(&mut hasher);
            hasher.finish()
        });
        let mut counts = [0; 2];
        for (path, sample, slip) in all {
            if counts[0] + counts[1] == self.count {
                break;
            }
            let file = scratch.path().join(path);
            let right = fs::read_to_string(&file)?;
            let mut lines = Vec::from_iter(right.lines());
            let old = std::mem::replace(&mut lines[slip.line], &slip.text);
            store::write(&file, lines.join("\n").as_bytes())?;
            let verdict = subject.judge(sample, limits[sample])?;
            store::write(&file, right.as_bytes())?;
            let place = format!("{sample} {}:{}, {}", path.display(), slip.line + 1, slip.kind);
            match verdict {
                None => continue,
                Some("") => {
                    println!("SURVIVED {place}\n    -{}\n    +{}", old.trim(), slip.text.trim())
                }
                Some(by) => println!("caught   {place}, by {by}"),
            }
            counts[usize::from(verdict == Some(""))] += 1;
        }
        Ok(counts)
    }

    pub(crate) fn run(&self) -> anyhow::Result<ExitCode> {
        let mut build = crate::cargo_command(&["build", "--quiet", "--package=cuport"]);
        ensure!(build.env_remove("CARGO_TARGET_DIR").status()?.success(), "cuport did not build");
        let (cuport, mut totals) = (env::current_exe()?.with_file_name("cuport"), [0; 2]);
        for folder in &self.folders {
            let counts = self.in_folder(&path::absolute(folder)?, &cuport)?;
            totals = [totals[0] + counts[0], totals[1] + counts[1]];
        }
        let [caught, survived] = totals;
        println!("{caught} of {} slips were caught, and {survived} survived", caught + survived);
        Ok(ExitCode::SUCCESS)
    }
}
