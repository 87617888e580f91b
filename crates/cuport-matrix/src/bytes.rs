//! Turns a program's output into text, in such a way that different bytes give different text.

use std::fmt::Write;
use std::io::{self, Read};

use sha2::{Digest, Sha256};

/// The character that starts an escaped byte, as in `\u{fffd}xE9;`. Files from releases that had no
/// escapes hold this character alone in place of any bytes that are not UTF-8.
pub(crate) const ESCAPE: char = char::REPLACEMENT_CHARACTER;
/// Binary output that is longer than this would clog a snapshot, so only its size and hash are
/// kept.
const MOST_ESCAPED_BYTES: usize = 64 << 10;

fn escape(text: &mut String, bytes: &[u8]) {
    bytes.iter().for_each(|byte| _ = write!(text, "{ESCAPE}x{byte:02X};"));
}

pub(crate) fn as_text(bytes: &[u8]) -> String {
    let is_text = str::from_utf8(bytes).is_ok();
    if !is_text && bytes.len() > MOST_ESCAPED_BYTES && bytes.contains(&0) {
        return fingerprint(bytes).unwrap_or_default();
    }
    // A snapshot drops carriage returns and trailing white space. In binary output, such as an
    // image, those bytes are data, so they are escaped.
    let kept = if is_text { bytes } else { bytes.trim_ascii_end() };
    let mut text = String::new();
    for chunk in kept.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\n' | ' ' | '\t' => text.push(character),
                _ if character == ESCAPE
                    || (!is_text && (character.is_whitespace() || character.is_control())) =>
                {
                    escape(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes());
                }
                _ => text.push(character),
            }
        }
        escape(&mut text, chunk.invalid());
    }
    match &bytes[kept.len()..] {
        b"\n" => text.push('\n'),
        rest => escape(&mut text, rest),
    }
    text
}

/// The size and the hash of all that `source` holds.
pub(crate) fn fingerprint(mut source: impl Read) -> io::Result<String> {
    let (mut hash, mut size, mut part) = (Sha256::new(), 0, vec![0; 1 << 16]);
    while let count @ 1.. = source.read(&mut part)? {
        hash.update(&part[..count]);
        size += count;
    }
    Ok(format!("{size} bytes, sha256:{:x}", hash.finalize()))
}

/// Escapes the control characters in `line`, so that a program's output cannot act on the terminal.
pub(crate) fn harmless(line: &str) -> String {
    let shown = |character: char| match character.is_control() && character != '\t' {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    line.chars().map(shown).collect()
}
