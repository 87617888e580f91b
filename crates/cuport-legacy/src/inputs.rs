//! The files and the folders among a compiler's arguments.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use crate::generated::generated;

/// The extensions of source files, in lower case, which is the only case that every compiler
/// accepts.
const SOURCES: [&str; 4] = ["cu", "cpp", "cc", "cxx"];

/// Splits `arguments` into single arguments and flags with their values. Each group comes with the
/// header folder that it names, if it names one.
fn grouped(arguments: &[OsString]) -> impl Iterator<Item = (&[OsString], Option<&Path>)> {
    let mut rest = arguments;
    std::iter::from_fn(move || {
        let (length, folder) = match rest {
            [] => return None,
            [flag, folder, ..] if flag == "-I" || flag == "--include-path" => (2, Some(&**folder)),
            [flag, _, ..] if flag == "-o" || flag == "-MT" => (2, None),
            [word, ..] => (1, word.as_bytes().strip_prefix(b"-I").map(OsStr::from_bytes)),
        };
        Some((rest.split_off(..length)?, folder.map(Path::new)))
    })
}

pub(crate) fn header_folders(arguments: &[OsString]) -> impl Iterator<Item = PathBuf> {
    grouped(arguments).filter_map(|(_, folder)| folder.map(PathBuf::from))
}

/// A source such as `KERNEL.CU` is compiled through a `KERNEL.cu` that includes it.
fn under_known_ending(word: &OsString, tools: &Path) -> io::Result<OsString> {
    let source = Path::new(word);
    let ending = source.extension().filter(|_| source.is_file()).and_then(|ending| {
        SOURCES.into_iter().find(|known| ending != *known && ending.eq_ignore_ascii_case(known))
    });
    let (Some(ending), Some(name)) = (ending, source.file_name()) else { return Ok(word.clone()) };
    let name = Path::new(name).with_extension(ending);
    let line = [b"#include \"", path::absolute(source)?.as_os_str().as_bytes(), b"\"\n"].concat();
    Ok(generated(tools, &name, &line)?.join(name).into())
}

/// Returns `arguments` with `-I` flags for `own`, cuport's header folders. These come after the
/// program's folders, but before those of any CUDA toolkit, whose headers would hide cuport's.
pub(crate) fn arranged(
    arguments: &[OsString],
    own: &[PathBuf],
    tools: &Path,
) -> io::Result<Vec<OsString>> {
    let (mut kept, mut toolkits) = (Vec::new(), Vec::new());
    for (words, folder) in grouped(arguments) {
        match (words, folder) {
            (_, Some(folder)) if folder.join("cuda_runtime_api.h").exists() => {
                toolkits.push(folder)
            }
            ([word], None) => kept.push(under_known_ending(word, tools)?),
            _ => kept.extend_from_slice(words),
        }
    }
    let folders = own.iter().map(PathBuf::as_path).chain(toolkits);
    kept.extend(folders.flat_map(|folder| ["-I".into(), folder.into()]));
    Ok(kept)
}
