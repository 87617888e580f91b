//! Drafts a program's host side, and drafts it again until rustc takes all of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail, ensure};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::{DiagnosticLevel, DiagnosticSpan};
use cuport_draft::{Draft, Host, HostDraft, Options};
use cuport_toolkit::{Install, store};

use super::Drafted;
use super::rounds::{formatted, function_at};
use crate::replay::Program;
use crate::vendor;

/// The folder below `src` that has the modules.
pub(super) const FOLDER: &str = "program";
const CRATES: [&str; 7] = ["syntax", "host", "sample", "device", "data", "kernel", "derive"];
const MANIFEST: &str = "[package]\nname = \"draft\"\nedition = \"2024\"\nrust-version = \"1.95\"\n[dependencies]\n\
    cuport-host.path = \"../cuport-host\"\ncuport-device.path = \"../cuport-device\"\ncuport-kernel.path = \"../cuport-kernel\"\n[workspace]\n";
/// The summary names at most this many causes.
const MOST_NAMED: usize = 6;

/// Each error of rustc's in a crate of `files`, with its file below `src` and its line.
fn errors(
    files: &BTreeMap<String, String>,
    work: &Path,
) -> anyhow::Result<Vec<(String, u32, String)>> {
    let folder = work.join("draft");
    _ = fs::remove_dir_all(folder.join("src"));
    store::write(&folder.join("Cargo.toml"), MANIFEST.as_bytes())?;
    files.iter().try_for_each(|(path, text)| {
        store::write(&folder.join("src").join(path), text.as_bytes())
    })?;
    let mut cargo = Command::new(cuport_toolkit::cargo::program());
    let output = cargo
        .args(["check", "--quiet", "--message-format=json", "--target-dir=../target"])
        .current_dir(&folder)
        .output()
        .context("cannot run cargo")?;
    fn outermost(span: DiagnosticSpan) -> DiagnosticSpan {
        if span.expansion.is_none() {
            span
        } else {
            span.expansion.map(|it| outermost(it.span)).expect("it has just been looked at")
        }
    }
    let error = |message: Message| {
        let Message::CompilerMessage(said) = message else { return None };
        let is_error = said.message.level == DiagnosticLevel::Error;
        let span = outermost(said.message.spans.into_iter().find(|it| is_error && it.is_primary)?);
        Some((
            span.file_name.strip_prefix("src/")?.to_owned(),
            span.line_start as u32,
            said.message.message,
        ))
    };
    let errors =
        Vec::from_iter(Message::parse_stream(&output.stdout[..]).flatten().filter_map(error));
    ensure!(
        output.status.success() || !errors.is_empty(),
        "cargo cannot check the draft:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(errors)
}

fn summary(draft: &HostDraft) -> String {
    let [plain, checked] = draft.pointers;
    let pointers = format!(
        "Of its {} pointers, {plain} are owners, slices or references, and {checked} are checked ones.",
        plain + checked
    );
    let mut seen = BTreeSet::new();
    let named = draft
        .gaps
        .iter()
        .filter(|gap| seen.insert(&gap.reason))
        .take(MOST_NAMED)
        .map(|gap| format!("\n  at {}, {}", gap.place, gap.reason));
    match draft.gaps.len() {
        0 => format!("The host's side is drafted whole. {pointers}"),
        count => format!(
            "The host's side is drafted, with {count} to do by hand, each a `todo!`. {pointers}{}",
            String::from_iter(named)
        ),
    }
}

pub(super) fn read(program: &Program, kernels: Option<&Draft>) -> anyhow::Result<Host> {
    eprintln!("cuport: drafting its host side");
    let libclang = cuport_toolkit::libclang(Install::ALOUD)?;
    Host::read(&libclang, &program.sources, &program.flags, kernels, program.is_library)
        .map_err(anyhow::Error::msg)
}

/// Drafts the modules. A function that rustc refuses becomes a gap.
pub(super) fn make(host: &Host, kernels: Option<&Draft>) -> anyhow::Result<Drafted> {
    let (work, mut options) = (vendor::unpacked(&CRATES)?, Options::default());
    let turn = File::create(work.join("lock"))?;
    turn.lock()?;
    loop {
        let (draft, count) = (host.draft(&options), options.refused.len());
        let modules = BTreeMap::from_iter(
            draft.files.iter().map(|(name, text)| (format!("{FOLDER}/{name}"), formatted(text))),
        );
        let around = [
            ("lib.rs", &*format!("pub mod kernels;\npub mod {FOLDER};\n")),
            ("kernels.rs", kernels.map_or("", |it| &it.text)),
        ]
        .map(|(path, text)| (path.into(), text.into()));
        let errors = errors(&modules.clone().into_iter().chain(around).collect(), &work)?;
        let Some((file, line, message)) = errors.first() else {
            return Ok(Drafted {
                files: modules,
                summary: summary(&draft),
                has_host: true,
                exports: draft.exports,
            });
        };
        if !std::mem::replace(&mut options.keeps_checked, true) {
            continue;
        }
        for (file, line, message) in &errors {
            let name = modules.get(file).and_then(|text| function_at(text, *line));
            options.refused.extend(name.map(|name| {
                (name.into(), message.split([';', ':']).next().unwrap_or_default().into())
            }));
        }
        if options.refused.len() == count {
            bail!("Rust refuses the draft at {file}:{line}: {message}");
        }
    }
}
