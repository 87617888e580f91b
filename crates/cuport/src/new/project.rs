//! Where a new sample goes: into the workspace around the current folder if that has cuport's
//! crates, or else into a project of its own.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, ensure};
use cuport_toolkit::store;
use toml_edit::DocumentMut;

use super::files::Files;
use crate::vendor;

const MEMBERS: &str = "crates/*";

pub(super) struct Project {
    /// The workspace's root. Like the other paths here, it is relative to the current folder.
    pub(super) root: PathBuf,
    sample: PathBuf,
    /// The workspace's `Cargo.toml`, or `None` if the sample becomes a project of its own.
    manifest: Option<DocumentMut>,
    /// Where the workspace keeps the legacy program, if that is outside the crate.
    legacy: Option<PathBuf>,
}

fn check_free(path: &Path) -> anyhow::Result<()> {
    ensure!(
        path.symlink_metadata().is_err(),
        "{} exists, and nothing is overwritten; choose another name",
        path.display()
    );
    Ok(())
}

/// Names the crates that a new sample needs, which the workspace of an earlier release may lack.
fn add_dependencies(root: &Path, manifest: &mut DocumentMut) -> anyhow::Result<()> {
    let all = &mut manifest["workspace"]["dependencies"];
    for name in ["cuport-kernel", "cuport-host"] {
        if all.get(name).is_none() {
            let beside = all["cuport-build"]
                .get("path")
                .and_then(|it| it.as_str())
                .map(|it| Path::new(it).with_file_name(name));
            let path = beside.filter(|it| root.join(it).is_dir()).with_context(|| {
                format!(
                    "a new sample needs {name}, which {} does not name; run `cuport update` first",
                    root.join("Cargo.toml").display()
                )
            })?;
            all[name]["path"] = toml_edit::value(path.display().to_string());
        }
    }
    Ok(())
}

impl Project {
    pub(super) fn around(name: &str) -> anyhow::Result<Self> {
        let workspace = |root: PathBuf| {
            let manifest: DocumentMut =
                fs::read_to_string(root.join("Cargo.toml")).ok()?.parse().ok()?;
            manifest.get("workspace")?.get("dependencies")?.get("cuport-build")?;
            Some((root, manifest))
        };
        let depth = env::current_dir()?.iter().count();
        let project = match (0..depth).find_map(|up| workspace("../".repeat(up).into())) {
            None => Self { root: name.into(), sample: name.into(), manifest: None, legacy: None },
            Some((root, mut manifest)) => {
                add_dependencies(&root, &mut manifest)?;
                let packages = cargo_metadata::MetadataCommand::new().no_deps().exec()?.packages;
                ensure!(
                    packages.iter().all(|package| package.name != name),
                    "the workspace has a package {name}; choose another name"
                );
                let legacy = Some(root.join("legacy-cu"))
                    .filter(|all| all.is_dir())
                    .map(|all| all.join(name));
                Self {
                    sample: root.join("crates").join(name),
                    root,
                    manifest: Some(manifest),
                    legacy,
                }
            }
        };
        project.legacy.iter().chain([&project.sample]).try_for_each(|path| check_free(path))?;
        Ok(project)
    }

    /// Writes the sample and its snapshot, and returns the sample's folder. The folder is written
    /// elsewhere and then renamed, so it appears whole or not at all.
    pub(super) fn create(
        &self,
        mut sample: Files,
        snapshots: &[(&Path, &str)],
    ) -> anyhow::Result<&Path> {
        let beside =
            Path::new(".").join(if self.manifest.is_some() { &*self.root } else { "".as_ref() });
        let scratch = tempfile::tempdir_in(&beside)
            .with_context(|| format!("cannot write in {}", beside.display()))?;
        let staged = scratch.path().join("sample");
        let Some(manifest) = &self.manifest else {
            stand_alone(&mut sample)?;
            snapshots.iter().for_each(|&(path, text)| sample.add(path, text));
            sample.write(&staged)?;
            return self.place(&staged);
        };

        sample.write(&staged)?;
        for (path, text) in snapshots {
            check_free(&self.root.join(path))?;
            store::write(&self.root.join(path), text.as_bytes())?;
        }
        if let Some(legacy) = &self.legacy {
            fs::rename(staged.join("legacy"), legacy)?;
            symlink(
                Path::new("../..").join(legacy.strip_prefix(&self.root)?),
                staged.join("legacy"),
            )?;
        }
        fs::create_dir_all(self.root.join("crates"))?;
        self.place(&staged)?;
        let mut manifest = manifest.clone();
        let members =
            manifest["workspace"]["members"].or_insert(toml_edit::value(toml_edit::Array::new()));
        let lacking = members
            .as_array_mut()
            .filter(|members| members.iter().all(|member| member.as_str() != Some(MEMBERS)));
        lacking.into_iter().for_each(|members| members.push(MEMBERS));
        let (file, text) = (self.root.join("Cargo.toml"), manifest.to_string());
        if fs::read_to_string(&file)?.parse::<DocumentMut>()?.to_string() != text {
            store::write(&file, text.as_bytes())?;
        }
        Ok(&self.sample)
    }

    fn place(&self, staged: &Path) -> anyhow::Result<&Path> {
        check_free(&self.sample)?;
        fs::rename(staged, &self.sample)
            .with_context(|| format!("cannot make {}", self.sample.display()))?;
        Ok(&self.sample)
    }
}

/// Makes the sample the root of a workspace, with a copy of cuport, a test and a CI workflow.
fn stand_alone(sample: &mut Files) -> anyhow::Result<()> {
    sample.append("Cargo.toml", include_str!("../../template/project/workspace.toml"));
    sample.add(".gitignore", "target/\n/vendor/cuport/Cargo.lock\n*.snap.new\n");
    sample.append("README.md", include_str!("../../template/project/README.md"));
    sample.add(".github/workflows/ci.yml", include_str!("../../template/project/ci.yml"));
    sample.add("tests/matrix.rs", include_str!("../../template/project/matrix.rs"));
    vendor::files()?
        .into_iter()
        .for_each(|(path, contents)| sample.add(Path::new(vendor::FOLDER).join(path), contents));
    Ok(())
}
