//! Turns what a compiler says into what the user is shown.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cuport_toolkit::packages;
use regex::bytes::NoExpand;

use crate::pattern;

/// The prefix with which a program's function is renamed when CUDA or libm has one of the same
/// name.
pub(crate) const OWN_PREFIX: &str = "cuportOwn_";
const SWALLOWS: &str = "warning: this comment ends in a back-slash, and so swallows the next line";
/// The lines by which GCC says where a file was included from.
const INCLUDERS: &str = r"(?:In file included from .*\n(?: +from .*\n)*)?";

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// If the compiler has stopped at an `#include`, returns the including file and the missing header.
pub(crate) fn missing_header(messages: &[u8]) -> Option<(String, String)> {
    let found = pattern(
        r"(?m-u)^(.*?):(?:\d+:\d+:)? fatal error: '?(.*?)(?:: No such file|' file not found)",
    )
    .captures(messages)?;
    Some((text(&found[1]), text(&found[2])))
}

/// Whether a line of the messages warns of a comment that swallows code.
pub fn is_about_a_comment(line: &str) -> bool {
    line.contains(SWALLOWS)
}

/// The warning for the `//` comment that starts in line `first`, if it runs on over code.
fn swallowed(file: &[u8], first: usize) -> Option<String> {
    let source = fs::read(OsStr::from_bytes(file)).ok()?;
    let lines: Vec<&[u8]> = source.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect();
    let pairs = lines.array_windows().zip(1..).skip(first.checked_sub(1)?);
    let (_, line) = pairs
        .take_while(|([comment, _], _)| comment.ends_with(b"\\"))
        .find(|([_, next], _)| !next.is_empty() && !next.starts_with(b"//"))?;
    Some(format!(
        "{}:{line}: {SWALLOWS}; in Shift-JIS, Big5 and GBK that byte (0x5C) can be the second half of a character, so save the file as UTF-8, or end the comment with a full stop\n",
        text(file)
    ))
}

/// What the user can do about a failure that no mend has helped.
fn advice(messages: &[u8]) -> Option<String> {
    let waits = r#"(?-u)error.*"cuda(?:Device|Thread)Synchronize"\)? (?:from a __(?:global|device)__|is undefined in device)"#;
    if pattern(waits).is_match(messages) {
        return Some("cuport: CUDA 12 has removed `cudaDeviceSynchronize` from device code; move what follows the wait into a kernel that is launched into `cudaStreamTailLaunch`, or launch both kernels from the host\n".into());
    }
    let library =
        pattern(r"(?-u)(?:cannot find|unable to find library) -l(\w+)").captures(messages);
    let name =
        library.map(|found| text(&found[1])).or(missing_header(messages).map(|found| found.1))?;
    let mend = packages::advice(&name.replace('\\', "/").replacen("gl/", "GL/", 1))?;
    Some(format!("cuport: this program needs {name}; {mend}\n"))
}

/// Makes the `TOP=` line of `nvcc -v` name the folder `tools`. CMake reads the toolkit's location
/// from that line, and would otherwise call the real nvcc there and bypass the stand-in.
pub(crate) fn with_top(messages: &[u8], tools: &Path) -> Vec<u8> {
    let line = [b"#$ TOP=", tools.as_os_str().as_bytes(), b"/bin/.."].concat();
    pattern(r"(?m-u)^#\$ TOP=.*").replace_all(messages, NoExpand(&line)).into_owned()
}

/// Returns the compiler's `messages` without the misleading ones, and with cuport's own warnings
/// and advice added. With `is_quiet`, the compiler's own warnings are left out.
pub(crate) fn for_user(messages: &[u8], has_built: bool, is_quiet: bool) -> Vec<u8> {
    if messages.is_empty() {
        return Vec::new();
    }
    let zeros = pattern(r"(?m-u)^(.*?):\d+:\d+: \w+: null character").captures(messages);
    if let Some(found) = zeros.filter(|_| !has_built) {
        let file = text(&found[1]);
        return format!(
            "cuport: {file} has zero bytes in it, as a file in UTF-16 (\"Unicode\") does; save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`\n"
        )
        .into_bytes();
    }
    let comments = pattern(&format!(
        r"(?m-u)^{INCLUDERS}(.*?):(\d+):\d+: warning: .*\[-Wcomments?\]\n(?: +\d* \|.*\n)*"
    ));
    // nvcc preprocesses a file twice, so a set removes the repeated warnings.
    let warnings: BTreeSet<String> = (comments.captures_iter(messages))
        .filter_map(|found| swallowed(&found[1], text(&found[2]).parse().ok()?))
        .collect();
    // nvcc warns when host code uses a device variable. A texture reference is now one, but host
    // code is meant to set its attributes, so those warnings are removed.
    let quote = r".*\b(normalized|filterMode|addressMode|channelDesc|sRGB)\b.*\n *\^\n( +.*\n)*";
    let textures = pattern(&format!(
        r"(?m-u)^.*warning #2009[12]-D: a __constant__ .*\n{quote}\n(Remark: .*\n\n)?"
    ));
    // A program that defines a macro such as `MAX` just as the SDK's header did got no warning
    // then. So warnings about redefining a macro of cuport's headers are removed.
    let macros = pattern(&format!(
        r"(?m-u)^{INCLUDERS}.*: warning: .* redefined\n(?: +\d* \|.*\n)*{INCLUDERS}.*/cuport-(?:include|tools)-.*: note: .*\n(?: +\d* \|.*\n)*"
    ));
    // `register` is still understood, and old code has it on many lines.
    let registers = pattern(&format!(
        r"(?m-u)^{INCLUDERS}(?:.*: In .*:\n(?:.*required from.*\n)*)?.*\[-Wregister\]\n(?: +\d* \|.*\n)*"
    ));
    let mut rest = if is_quiet { Vec::new() } else { messages.to_vec() };
    for unwanted in [comments, textures, macros, registers, pattern(OWN_PREFIX)] {
        rest = unwanted.replace_all(&rest, &b""[..]).into_owned();
    }
    let advice = advice(messages).unwrap_or_default();
    [String::from_iter(warnings).into_bytes(), rest, advice.into_bytes()].concat()
}
