//! What a binary asks of the loader.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use object::Endianness;
use object::read::elf::{ElfFile64, FileHeader};

/// NVIDIA's libraries on top of CUDA. They hold machine code, which the emulator cannot run.
const LIBRARIES: [(&str, &str); 10] = [
    ("cublas", "cuBLAS"),
    ("cufft", "cuFFT"),
    ("curand", "cuRAND"),
    ("cusparse", "cuSPARSE"),
    ("cusolver", "cuSOLVER"),
    ("cudnn", "cuDNN"),
    ("npp", "NPP"),
    ("nvrtc", "NVRTC"),
    ("nvcuvid", "NVDEC"),
    ("nccl", "NCCL"),
];

/// Which of them a header or a shared object belongs to.
pub(crate) fn library_of(file: &str) -> Option<&'static str> {
    let stem = file.trim_start_matches("lib");
    LIBRARIES.iter().find(|(prefix, _)| stem.starts_with(prefix)).map(|&(_, name)| name)
}

/// Checks that `path` can be run, and returns the first of those libraries that it links.
pub(crate) fn needed_library(path: &Path) -> anyhow::Result<Option<&'static str>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.starts_with(b"#!") {
        return Ok(None);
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
    Ok(needed
        .filter_map(|entry| table.string(entry).ok())
        .find_map(|name| library_of(&String::from_utf8_lossy(name))))
}
