//! Finds the header that an `#include` was meant to name, where its path was written for Windows or
//! for a build setup that no longer exists.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use crate::generated::generated;
use crate::inputs::header_folders;

/// The system's header folders, where includes such as `<GL\glut.h>` and `<Math.h>` are resolved.
const SYSTEM: [&str; 2] = ["/usr/include", "/usr/local/include"];

/// The header that an `#include` was meant to name.
pub(crate) struct IntendedHeader {
    pub(crate) path: PathBuf,
    /// For a header that is not the user's, the name by which the compiler finds it on its search
    /// path.
    searched: Option<PathBuf>,
}

/// Finds the file whose path below `folder` is `parts` in any letter case, and returns that path as
/// the file system spells it.
fn spelling(folder: &Path, parts: &[&str]) -> Option<PathBuf> {
    let found = parts.iter().try_fold(PathBuf::new(), |found, part| {
        if folder.join(&found).join(part).exists() {
            return Some(found.join(part));
        }
        let entries = fs::read_dir(folder.join(&found)).ok()?.flatten();
        let names = entries.map(|entry| entry.file_name());
        Some(found.join(names.filter(|name| name.eq_ignore_ascii_case(part)).min()?))
    });
    found.filter(|found| folder.join(found).is_file())
}

/// Finds the file that `header` was meant to name, after the compiler has failed to find it from
/// the file `includer`.
pub(crate) fn meant(
    header: &str,
    includer: &Path,
    arguments: &[OsString],
    tools: &Path,
) -> Option<IntendedHeader> {
    let parts: Vec<&str> = header.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let search = |folder: PathBuf, parts: &[&str], is_searched: bool| {
        let folder = path::absolute(Path::new(".").join(folder)).ok()?;
        let found = spelling(&folder, parts)?;
        Some(IntendedHeader { path: folder.join(&found), searched: is_searched.then_some(found) })
    };
    let (include, listed) = (tools.join("include"), env::var_os("CPATH").unwrap_or_default());
    let mut users = [includer.with_file_name("")].into_iter().chain(header_folders(arguments));
    let mut others = env::split_paths(&listed).chain(SYSTEM.map(PathBuf::from));
    // A path with folders in it may be relative to the top of the project, which the old build
    // passed with `-I`. So the folders above `includer` are tried too.
    let whole = path::absolute(includer).ok()?;
    let mut above = whole.ancestors().skip(2).filter(|_| parts.len() > 1 && parts[0] != "..");
    users
        .find_map(|folder| search(folder.clone(), &parts, folder.join("cuda_runtime.h").exists()))
        .or_else(|| others.find_map(|folder| search(folder, &parts, true)))
        .or_else(|| above.find_map(|folder| search(folder.into(), &parts, false)))
        .or_else(|| search(include.join("cuport/windows"), &parts, false))
        .or_else(|| search(include, &parts[parts.len().checked_sub(1)?..], true))
        .filter(|_| !header.starts_with('/'))
}

/// Returns a folder for `-I` that holds a generated file named `header`, which includes `meant`.
pub(crate) fn redirect(header: &str, meant: &IntendedHeader, tools: &Path) -> io::Result<PathBuf> {
    let line = match &meant.searched {
        Some(name) => format!("#include <{}>\n", name.display()),
        None => format!("#include \"{}\"\n", meant.path.display()),
    };
    // The file is nested one folder deeper for each `..` in `header`, so that its path stays inside
    // the generated folder.
    let depth = PathBuf::from("below/".repeat(header.matches("..").count()));
    Ok(generated(tools, &depth.join(header), line.as_bytes())?.join(depth))
}
