//! Packs all of cuport's crates, this one too, for the `vendor/` of a stand-alone project.

use std::env;
use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use cuport_toolkit::sibling;
use toml_edit::{DocumentMut, Item};

/// All but `cuport` itself, without the `cuport-` in front.
const CRATES: &str = "build data derive device draft emu finding hooks host kernel legacy matrix preload ptx \
    replay sample source syntax toolkit";

fn main() -> Result<(), Box<dyn Error>> {
    let mut tar =
        tar::Builder::new(File::create(PathBuf::from(env::var("OUT_DIR")?).join("crates.tar"))?);
    let own = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    for name in CRATES.split(' ').map(|name| format!("cuport-{name}")).chain(["cuport".into()]) {
        let folder = if name == "cuport" { own.clone() } else { sibling(&own, &name)? };
        let inside = PathBuf::from(name);
        for entry in fs::read_dir(&folder)? {
            let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
            match name.as_encoded_bytes() {
                [b'.', ..]
                | b"Cargo.toml"
                | b"Cargo.toml.orig"
                | b"Cargo.lock"
                | b"target"
                | b"tests" => continue,
                _ if path.is_dir() => tar.append_dir_all(inside.join(name), &path)?,
                _ => tar.append_path_with_name(&path, inside.join(name))?,
            }
            println!("cargo::rerun-if-changed={}", path.display());
        }
        let (manifest, mut header) = (standing_alone(&folder)?, tar::Header::new_gnu());
        header.set_size(manifest.len() as u64);
        tar.append_data(&mut header, inside.join("Cargo.toml"), manifest.as_bytes())?;
    }
    Ok(tar.finish()?)
}

/// A crate's manifest with what it inherits written out, and with its siblings found beside it.
fn standing_alone(folder: &Path) -> Result<String, Box<dyn Error>> {
    let read = |path: PathBuf| -> Result<DocumentMut, Box<dyn Error>> {
        println!("cargo::rerun-if-changed={}", path.display());
        Ok(fs::read_to_string(path)?.parse()?)
    };
    let mut manifest = read(folder.join("Cargo.toml"))?;
    for unwanted in ["lints", "dev-dependencies", "test"] {
        manifest.remove(unwanted);
    }
    for (own, section) in [
        ("package", "package"),
        ("dependencies", "dependencies"),
        ("build-dependencies", "dependencies"),
    ] {
        for (key, item) in manifest
            .get_mut(own)
            .and_then(Item::as_table_mut)
            .into_iter()
            .flat_map(|table| table.iter_mut())
        {
            if item.get("workspace").is_some() {
                let mut inherited: Item =
                    read(folder.join("../../Cargo.toml"))?["workspace"][section][key.get()].clone();
                for key in ["features", "optional"] {
                    if let Some(own) = item.get(key) {
                        inherited[key] = own.clone();
                    }
                }
                *item = inherited;
            }
            if key.starts_with("cuport-") {
                item["path"] = toml_edit::value(format!("../{}", key.get()));
            }
        }
    }
    Ok(manifest.to_string())
}
