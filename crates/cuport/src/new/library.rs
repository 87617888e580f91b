//! What a sample needs whose port is a library behind a C interface.

use std::path::Path;

use cuport_draft::Exported;

use super::files::Files;
use super::original::Original;

/// The caller that a library without one gets, and its path in the crate.
pub(super) const CALLER: &str = "legacy/caller.c";
pub(super) const EMPTY_CALLER: &str = "int main(void) { return 0; }\n";

const MANIFEST: &str = "\n[lib]\ncrate-type = [\"rlib\", \"staticlib\", \"cdylib\"]\n";

fn is_header(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ["h", "hpp", "cuh"].iter().any(|it| ending == *it))
}

/// The declarations that the original's headers lack.
fn header(exports: &[Exported]) -> Option<String> {
    let lines = |is_c: bool| {
        let own = exports.iter().filter(|it| !it.is_in_header && it.is_c == is_c);
        String::from_iter(own.map(|it| format!("{};\n", it.prototype)))
    };
    let [of_c, of_cpp] = [true, false].map(lines);
    exports.iter().any(|it| !it.is_in_header).then(|| format!(
        "/* The library's functions that no other header declares. */\n#pragma once\n#include <stdbool.h>\n#include <stddef.h>\n\n\
         #ifdef __cplusplus\n{of_cpp}extern \"C\" {{\n#endif\n\n{of_c}\n#ifdef __cplusplus\n}}\n#endif\n"
    ))
}

fn caller(exports: &[Exported]) -> String {
    let lines =
        exports.iter().map(|it| format!("     *     {};\n", it.prototype.replace("*/", "* /")));
    format!(
        "/* The matrix links this program with the original library and with the port, and compares the two. */\n\
         #include <stdio.h>\n\nint main(void)\n{{\n    /* Include the library's header, call its functions as your programs do, and print their results:\n     *\n{}     */\n\
         \x20   fputs(\"{CALLER} calls nothing yet\\n\", stderr);\n    return 1;\n}}\n",
        String::from_iter(lines)
    )
}

/// Turns the files of a program's sample into those of a library's.
pub(super) fn adapt(
    name: &str,
    original: &Original,
    exports: &[Exported],
    sample: &mut Files,
) -> anyhow::Result<()> {
    let named = |text: &str| {
        text.replace("SAMPLE_NAME", name).replace("SAMPLE_CRATE", &name.replace('-', "_"))
    };
    sample.add("src/lib.rs", include_str!("../../template/library/lib.rs"));
    sample.add("src/main.rs", named(include_str!("../../template/library/main.rs")));
    sample.append("README.md", &named(include_str!("../../template/library/README.md")));
    sample.append("Cargo.toml", MANIFEST);
    for file in original.sources.iter().filter(|it| is_header(it)) {
        sample.copy(file, original.inside(file).replacen("legacy", "include", 1).as_ref())?;
    }
    header(exports)
        .into_iter()
        .for_each(|text| sample.add(format!("include/{name}-exports.h"), text));
    if original.empty_caller.is_some() {
        sample.add(CALLER, caller(exports));
    }
    Ok(())
}
