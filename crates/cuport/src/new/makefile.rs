//! Learns a program's sources and flags from the compilers that its Makefile calls.
//!
//! make runs in a copy of the folder, and the compilers only note their arguments.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use cuport_legacy::Tools;
use cuport_toolkit::{Guard, Install, Toolkit, store};

use super::files;
use crate::compile::{self, Flags};

const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// How many folders above its own a Makefile may refer to, as in
/// `include ../../common/make.config`.
const MOST_LEVELS: usize = 5;
/// A file above this size is taken to be data, and the copy of the folder gets only a symbolic link
/// to it.
const MOST_COPIED_BYTES: u64 = 1 << 20;
/// The libraries that cuport provides anyway, so a Makefile's `-l` flags for them are dropped.
const PROVIDED: [&str; 9] =
    ["cudart", "cuda", "cutil", "shrutil", "paramgl", "stdc++", "m", "pthread", "dl"];
/// The flags that change what a program computes.
const ARITHMETIC: [&str; 5] = ["use_fast_math", "ftz", "prec-div", "prec-sqrt", "fmad"];

/// One call of a compiler, with its paths as they are in the user's folder.
#[derive(Default)]
struct Call {
    sources: Vec<PathBuf>,
    objects: Vec<PathBuf>,
    output: Option<PathBuf>,
    links: bool,
    flags: Flags,
}

pub(super) fn is_in(folder: &Path) -> bool {
    NAMES.iter().any(|name| folder.join(name).is_file())
}

/// Copies `folder` below `scratch`, and returns the copy. Its parent folders are recreated with
/// symbolic links to their other entries, so that paths with `..` still work.
fn mirror(folder: &Path, scratch: &Path) -> anyhow::Result<PathBuf> {
    let levels = Vec::from_iter(folder.ancestors().take(MOST_LEVELS + 1));
    let mut copy = scratch.to_owned();
    for [inner, outer] in levels.array_windows().rev() {
        for neighbour in fs::read_dir(outer)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path() != *inner)
        {
            symlink(neighbour.path(), copy.join(neighbour.file_name()))?;
        }
        copy.push(inner.file_name().unwrap_or_default());
        fs::create_dir(&copy)?;
    }
    for file in files::below(folder)? {
        let twin = copy.join(file.strip_prefix(folder)?);
        fs::create_dir_all(twin.with_file_name(""))?;
        match file.metadata()?.len() <= MOST_COPIED_BYTES {
            true => fs::copy(&file, twin).map(drop)?,
            false => symlink(&file, twin)?,
        }
    }
    Ok(copy)
}

impl Call {
    /// Parses a compiler's arguments. `place` maps a path in the copy to the path in the user's
    /// folder. Returns `None` for a call that makes no object or program, such as one with `-E`.
    fn read(words: &[&str], place: impl Fn(&str) -> PathBuf) -> Option<Self> {
        let mut call = Self { links: true, ..Self::default() };
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let (flag, joined) = word.split_at_checked(2).unwrap_or((word, ""));
            let name = word.trim_start_matches('-').split('=').next().unwrap_or_default();
            let mut value = || {
                Some(joined.trim_start_matches('='))
                    .filter(|value| !value.is_empty())
                    .or_else(|| words.next())
            };
            match flag {
                _ if word.contains("-fopenmp") => call.flags.openmp = true,
                _ if ["-M", "-MM", "-E", "-ptx", "-cubin", "--ptx", "--cubin"].contains(&word) => {
                    return None;
                }
                _ if ["-c", "--compile", "-dc", "-lib", "-shared"].contains(&word) => {
                    call.links = false
                }
                _ if word.starts_with('-') && ARITHMETIC.contains(&name) => {
                    call.flags.for_nvcc.push(word.into())
                }
                "-o" => call.output = Some(place(value()?)),
                "-I" => call.flags.includes.push(place(value()?)),
                "-D" => call.flags.defines.push(value()?.into()),
                "-L" => call.flags.folders.push(place(value()?)),
                "-l" if name != "lineinfo" && name != "link" => {
                    call.flags.libraries.push(value()?.into())
                }
                _ if word.starts_with('-') => {}
                _ if compile::is_source(word.as_ref()) => call.sources.push(place(word)),
                _ => call.objects.push(place(word)),
            }
        }
        Some(call)
    }

    /// Whether this call makes one of the objects with these names.
    fn feeds_any(&self, objects: &[&Path]) -> bool {
        let made = self.output.iter().chain(self.sources.iter().filter(|_| self.output.is_none()));
        !self.links
            && made
                .into_iter()
                .any(|it| objects.iter().any(|object| object.file_stem() == it.file_stem()))
    }

    /// Whether the output of this call is one of the objects that `other` takes.
    fn feeds(&self, other: &Self) -> bool {
        let stem = |path: &'_ PathBuf| path.file_stem().map(OsStr::to_owned);
        match &self.output {
            Some(output) => other.objects.contains(output),
            None => self
                .sources
                .iter()
                .any(|source| other.objects.iter().any(|object| stem(object) == stem(source))),
        }
    }
}

/// The compilers' calls, make's first complaint, and its rules.
fn watch(folder: &Path, tools: &Tools) -> anyhow::Result<(Vec<Call>, String, String)> {
    let (scratch, notes, guard) = (tempfile::tempdir()?, tempfile::tempdir()?, Guard::new()?);
    let top = scratch.path().canonicalize()?;
    let (copy, mut make) = (mirror(folder, &top)?, Command::new("make"));
    tools.apply(
        make.args(["--always-make", "--ignore-errors", "--keep-going", "--print-data-base"])
            .current_dir(&copy)
            .stdin(Stdio::null()),
    );
    Tools::share_remarks(&mut make, notes.path());
    Tools::only_note_calls(&mut make, &notes.path().join("calls"));
    let said = guard
        .adopt(&mut make)
        .output()
        .context("cannot start make; install it, or name the sources with --from FILE...")?;

    let real_top = folder.ancestors().take(MOST_LEVELS + 1).last().unwrap_or(folder);
    let text = String::from_utf8_lossy(&fs::read(notes.path().join("calls")).unwrap_or_default())
        .into_owned();
    let calls = text.split_terminator("\0\n\0").filter_map(|call| {
        let words = Vec::from_iter(call.split('\0'));
        Call::read(&words[1..], |path| {
            let path = Path::new(words[0]).join(path);
            let path = path.strip_prefix(&top).map_or(path.clone(), |below| real_top.join(below));
            path.canonicalize().unwrap_or(path)
        })
    });
    let complaint = String::from_utf8_lossy(&said.stderr)
        .lines()
        .find(|line| !line.starts_with("cuport:"))
        .unwrap_or("it said nothing")
        .to_owned();
    Ok((calls.collect(), complaint, String::from_utf8_lossy(&said.stdout).into_owned()))
}

/// The objects of the library that `-lNAME` asks for, if the `rules` make it.
fn members<'r>(rules: &'r str, name: &str) -> Option<Vec<&'r Path>> {
    rules.lines().filter_map(|line| line.split_once(": ")).find_map(|(target, objects)| {
        let is_it = ["a", "so"]
            .iter()
            .any(|ending| Path::new(target).ends_with(format!("lib{name}.{ending}")));
        (is_it && !target.contains(' '))
            .then(|| objects.split_whitespace().map(Path::new).collect())
    })
}

/// Returns the sources of the program that the Makefile in `folder` builds, and adds the program's
/// flags to `flags`. If the Makefile builds several programs, the one called `name` is chosen.
/// Returns `None` if make compiles nothing.
pub(super) fn sources(
    folder: &Path,
    name: &str,
    flags: &mut Flags,
) -> anyhow::Result<Option<Vec<PathBuf>>> {
    let (toolkit, cache) = (Toolkit::find(Install::ALOUD)?, store::cache()?);
    let (calls, complaint, rules) = watch(folder, &Tools::new(&toolkit, &cache)?)?;
    let parts = |program: &'_ Call| {
        Vec::from_iter(calls.iter().filter(|call| {
            std::ptr::eq(*call, program) || call.feeds(program) || {
                let members =
                    program.flags.libraries.iter().filter_map(|it| members(&rules, it)).flatten();
                call.feeds_any(&Vec::from_iter(members))
            }
        }))
    };
    let sources_of =
        |parts: &[&Call]| Vec::from_iter(parts.iter().flat_map(|call| call.sources.clone()));
    let mut programs = Vec::from_iter(
        calls.iter().filter(|call| call.links && call.sources.len() + call.objects.len() > 0),
    );
    programs.dedup_by_key(|program| sources_of(&parts(program)));
    let title = |program: &Call| {
        program
            .output
            .as_deref()
            .and_then(Path::file_name)
            .map_or("a.out".into(), |name| name.to_string_lossy().into_owned())
    };
    let chosen = match programs.iter().find(|program| title(program) == name) {
        // If there is only one program, all calls belong to it, including those that build a
        // library.
        _ if programs.len() <= 1 => Vec::from_iter(&calls),
        Some(program) => parts(program),
        None => bail!(
            "the Makefile builds several programs ({}); name the crate after one, or name its sources with --from FILE...",
            Vec::from_iter(programs.iter().map(|program| title(program))).join(", ")
        ),
    };
    let mut sources = sources_of(&chosen);
    // Fortran's compiler notes nothing, so its sources are those that a rule names.
    let is_named = |file: &PathBuf| {
        rules.split_whitespace().any(|word| Path::new(word).file_name() == file.file_name())
    };
    sources.extend(
        files::below(folder)?
            .into_iter()
            .filter(|it| cuport_legacy::is_fortran(it) && is_named(it)),
    );
    if sources.is_empty() {
        eprintln!(
            "cuport: make compiled nothing ({complaint}), so every source in the folder is taken"
        );
        return Ok(None);
    }
    for source in &sources {
        ensure!(
            source.is_file(),
            "the Makefile compiles {}, which does not exist; if make generates it, run `cuport exec -- make` first",
            source.display()
        );
    }

    // The folders of a toolkit or an SDK are dropped. They are not part of the program, and their
    // headers would hide cuport's cutil-era ones.
    let is_own = |folder: &&PathBuf| {
        folder.is_dir()
            && !folder.starts_with(&cache)
            && !folder.starts_with("/usr")
            && ["cuda_runtime.h", "cutil.h", "libcudart.so"]
                .iter()
                .all(|file| !folder.join(file).exists())
    };
    let is_needed = |library: &&String| {
        members(&rules, library).is_none()
            && !PROVIDED.iter().any(|known| {
                *library == known
                    || library
                        .strip_prefix(known)
                        .is_some_and(|rest| rest.starts_with(['_', 'D', '6']))
            })
    };
    for Call { flags: own, .. } in chosen {
        add_new(&mut flags.includes, own.includes.iter().filter(is_own));
        add_new(&mut flags.folders, own.folders.iter().filter(is_own));
        add_new(&mut flags.libraries, own.libraries.iter().filter(is_needed));
        add_new(&mut flags.for_nvcc, own.for_nvcc.iter());
        for define in &own.defines {
            // A `-D` on cuport's command line overrides the Makefile's definition of the same
            // macro.
            let is_set = flags
                .defines
                .iter()
                .any(|known| known.split('=').next() == define.split('=').next());
            flags.defines.extend((!is_set).then(|| define.clone()));
        }
        flags.openmp |= own.openmp;
    }
    Ok(Some(sources))
}

fn add_new<'a, T: PartialEq + Clone + 'a>(list: &mut Vec<T>, items: impl Iterator<Item = &'a T>) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
