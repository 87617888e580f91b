//! Reads which shared libraries a binary links.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use cuport_toolkit::Library;
use object::Endianness;
use object::read::elf::{ElfFile64, FileHeader};

/// The file prefixes and the names of NVIDIA's libraries for which the emulator has no replacement.
/// They hold machine code, which the emulator cannot run.
const LIBRARIES: [(&str, &str); 7] = [
    ("cusparse", "cuSPARSE"),
    ("cusolver", "cuSOLVER"),
    ("cudnn", "cuDNN"),
    ("npp", "NPP"),
    ("nvrtc", "NVRTC"),
    ("nvcuvid", "NVDEC"),
    ("nccl", "NCCL"),
];

/// The name of the library in `LIBRARIES` that a header or a shared object belongs to.
pub(crate) fn library_of(file: &str) -> Option<&'static str> {
    let stem = file.trim_start_matches("lib");
    LIBRARIES.iter().find(|(prefix, _)| stem.starts_with(prefix)).map(|&(_, name)| name)
}

/// The shared objects that a program links.
#[derive(Default)]
pub(crate) struct Needs(Vec<String>);

impl Needs {
    /// The first linked library for which the emulator has no replacement.
    pub(crate) fn unsupported(&self) -> Option<&'static str> {
        self.0.iter().find_map(|name| library_of(name))
    }

    pub(crate) fn libraries(&self) -> impl Iterator<Item = Library> {
        self.0.iter().filter_map(|name| Library::of(name))
    }

    pub(crate) fn cuda(&self) -> bool {
        let others = ["libcuda", "libcusparse", "libcusolver"];
        self.libraries().next().is_some()
            || self.0.iter().any(|name| others.iter().any(|stem| name.starts_with(stem)))
    }

    pub(crate) fn window(&self) -> bool {
        let starts = ["libglut.", "libGL.", "libGLX.", "libglfw."];
        self.0.iter().any(|name| starts.iter().any(|start| name.starts_with(start)))
    }
}

/// Checks that `path` is a script or a 64-bit Linux program, and returns the shared objects that it
/// links.
pub(crate) fn needs(path: &Path) -> anyhow::Result<Needs> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.starts_with(b"#!") {
        return Ok(Needs::default());
    }
    let elf = ElfFile64::<Endianness>::parse(&*bytes).ok().with_context(|| {
        format!(
            "{} is neither a 64-bit Linux program nor a source file (.cu, .cpp, .cc, .c)",
            path.display()
        )
    })?;
    ensure!(
        elf.elf_header().e_entry(elf.endian()) != 0,
        "{} is not linked as a program",
        path.display()
    );
    let table = elf.elf_section_table().dynamic_table(elf.endian(), &*bytes)?;
    let needed = table.iter().filter(|entry| entry.tag == object::elf::DT_NEEDED);
    let names = needed.filter_map(|entry| table.string(entry).ok());
    Ok(Needs(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect()))
}
