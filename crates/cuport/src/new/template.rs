//! The files of a new sample.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use toml_edit::{Array, Value};

use super::Case;
use super::files::Files;
use super::original::Original;
use super::types::Types;
use crate::compile::Flags;

const FILES: [(&str, &str); 7] = [
    ("Cargo.toml", include_str!("../../template/package.toml")),
    ("README.md", include_str!("../../template/README.md")),
    ("build.rs", include_str!("../../template/build.rs")),
    ("src/kernels.rs", include_str!("../../template/kernels.rs")),
    ("src/legacy.rs", include_str!("../../template/legacy.rs")),
    ("src/lib.rs", include_str!("../../template/lib.rs")),
    ("src/main.rs", include_str!("../../template/main.rs")),
];

/// The names that a sample cannot have: Rust's keywords, cargo's folders, and the crates that a
/// sample uses.
const TAKEN: &str = "abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static \
    struct super trait true try type typeof unsafe unsized use virtual where while yield \
    build deps examples incremental alloc core std test anyhow clap cudarc rayon";

pub(super) fn name(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    if !text.starts_with(|c: char| c.is_ascii_lowercase())
        || !text.chars().all(is_plain)
        || text.len() > 64
    {
        Err("a name is a lower-case letter, then up to 63 of those, digits, `-` and `_`")
    } else if TAKEN.split(' ').any(|taken| taken == text) || text.starts_with("cuport") {
        Err("Rust, cargo or cuport has a use for this name; choose another")
    } else {
        Ok(text.into())
    }
}

/// The folders for `-L`. A library that is not installed on the system is copied, so that the project can be moved.
fn library_folders(
    original: &Original,
    flags: &Flags,
    files: &mut Files,
) -> anyhow::Result<BTreeSet<PathBuf>> {
    let (mut folders, own) = (BTreeSet::new(), Path::new("legacy/lib"));
    for folder in flags.folders.iter().filter_map(|it| it.canonicalize().ok()) {
        let mut homes = original.sources.iter().filter_map(|it| it.parent());
        let is_own = homes.any(|home| folder.starts_with(home) || home.starts_with(&folder));
        if !is_own && (folder.starts_with("/usr") || folder.starts_with("/opt")) {
            folders.insert(folder);
            continue;
        }
        for entry in fs::read_dir(&folder)?.flatten() {
            let name = entry.file_name().display().to_string();
            if flags
                .libraries
                .iter()
                .any(|it| name == format!("lib{it}.a") || name.starts_with(&format!("lib{it}.so")))
            {
                files.copy(&entry.path(), &own.join(name))?;
                folders.insert(own.into());
            }
        }
    }
    Ok(folders)
}

pub(super) fn sample(
    name: &str,
    original: &Original,
    flags: &Flags,
    types: &Types,
) -> anyhow::Result<Files> {
    let (mut steps, mut files) = (String::new(), Files::default());
    for (index, unit) in original.units.iter().enumerate() {
        let _ = write!(
            steps,
            "{}({:?})",
            if index == 0 { "new" } else { "\n        .source" },
            original.inside(unit)
        );
    }
    original
        .callers
        .iter()
        .for_each(|unit| _ = write!(steps, "\n        .caller({:?})", original.inside(unit)));
    let folders = library_folders(original, flags, &mut files)?;
    let flags =
        (original.header_folders.iter().map(|folder| format!("-I{}", original.inside(folder))))
            .chain(flags.for_compiler())
            .chain(folders.iter().map(|folder| format!("-L{}", folder.display())))
            .chain(flags.for_linker());
    flags.for_each(|flag| _ = write!(steps, "\n        .flag({flag:?})"));
    let _ = write!(steps, "\n        .bind(\"kernels/types.h\", &{:?})", types.names);
    steps += "\n        .kernels(\"kernels\")";

    for (path, text) in FILES {
        files.add(
            path,
            text.replace("SAMPLE_NAME", name)
                .replace("SAMPLE_CRATE", &name.replace('-', "_"))
                .replace("STEPS", &steps),
        );
    }
    files.add("kernels/types.h", &*types.header);
    Ok(files)
}

/// The text of `src/lib.rs` for a sample whose kernels are drafted.
pub(super) fn library(has_host: bool) -> String {
    let lines = include_str!("../../template/lib.rs").split_inclusive('\n');
    let text = String::from_iter(lines.filter(|line| !line.starts_with("    // ")));
    if has_host {
        include_str!("../../template/whole.rs").into()
    } else {
        text.replace("src/kernels.rs and ", "")
    }
}

/// `spec` for a drafted port, which reads the same unset memory as its original.
pub(super) fn for_draft(spec: &str) -> String {
    let reads =
        |line: &&str| line.starts_with("allow = ") && line.contains("\"uninitialized-read\"");
    match spec.lines().find(reads) {
        Some(line) => {
            spec.replacen(line, &format!("{line}\nallow-in-port = [\"uninitialized-read\"]"), 1)
        }
        None => spec.into(),
    }
}

/// Returns the text of `matrix.toml`, and adds the files that its case reads to `sample`.
pub(super) fn spec(
    mut case: Case,
    original: &Original,
    sample: &mut Files,
) -> anyhow::Result<String> {
    let mut take = |path: &Path| -> anyhow::Result<String> {
        let path =
            path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        let inside = match original.data.contains(&path) {
            true => original.inside(&path).into(),
            false => Path::new("inputs").join(path.file_name().unwrap_or_default()),
        };
        sample.copy(&path, &inside).map(|()| inside.display().to_string())
    };
    let mut inputs: Vec<String> = original.data.iter().map(|path| original.inside(path)).collect();
    for argument in &mut case.arguments {
        let start =
            argument.find('=').filter(|_| argument.starts_with('-')).map_or(0, |sign| sign + 1);
        let path = Path::new(&argument[start..]);
        if path.is_file() && !case.output.iter().any(|output| path == output) {
            let input = take(path)?;
            argument.replace_range(start.., input.rsplit('/').next().unwrap_or_default());
            inputs.push(input);
        }
    }
    for path in &case.input {
        inputs.push(take(path)?);
    }
    inputs.sort();
    inputs.dedup();

    let mut spec = include_str!("../../template/matrix.toml").to_owned();
    for (key, list) in [("args", &case.arguments), ("inputs", &inputs), ("outputs", &case.output)] {
        writeln!(spec, "{key} = {}", Array::from_iter(list))?;
    }
    if let Some(path) = &case.stdin {
        writeln!(spec, "stdin-file = {}", Value::from(take(path)?))?;
    }
    if crate::binary::needs(&original.program)?.window() {
        spec += "# The program is ended after this many frames. To compare the last one, add\n# { file = \"frame.png\", type = \"png\" } to the outputs.\nframes = 3\n";
    }
    Ok(spec)
}
