//! `string.h` and `ctype.h`. A function that returns its first argument in C returns nothing here.

use std::cell::Cell;

use cuport_kernel::Ptr;

use super::numbers::{Input, Text};
use super::{HEAP, Source, Target, malloc};

/// It also serves as `memmove`.
#[track_caller]
pub fn memcpy(mut to: impl Target, from: impl Source, count: u64) {
    to.write(0, &from.bytes(count as usize));
}

#[track_caller]
pub fn memset(mut to: impl Target, byte: i32, count: u64) {
    let (piece, count) = ([byte as u8; 4096], count as usize);
    for start in (0..count).step_by(piece.len()) {
        to.write(start, &piece[..piece.len().min(count - start)]);
    }
}

fn difference(first: &[u8], second: &[u8]) -> i32 {
    let at = |text: &[u8], index: usize| i32::from(text.get(index).copied().unwrap_or(0));
    (0..first.len().max(second.len()))
        .map(|index| at(first, index) - at(second, index))
        .find(|&it| it != 0)
        .unwrap_or(0)
}

#[track_caller]
pub fn memcmp(first: impl Source, second: impl Source, count: u64) -> i32 {
    difference(&first.bytes(count as usize), &second.bytes(count as usize))
}

#[track_caller]
pub fn strlen(text: impl Source) -> u64 {
    text.text().len() as u64
}

#[track_caller]
pub fn strcmp(first: impl Source, second: impl Source) -> i32 {
    strncmp(first, second, u64::MAX)
}

#[track_caller]
pub fn strncmp(first: impl Source, second: impl Source, most: u64) -> i32 {
    difference(&first.text_within(most as usize), &second.text_within(most as usize))
}

#[track_caller]
pub fn strncasecmp(first: impl Source, second: impl Source, most: u64) -> i32 {
    difference(
        &first.text_within(most as usize).to_ascii_lowercase(),
        &second.text_within(most as usize).to_ascii_lowercase(),
    )
}

#[track_caller]
pub fn strcpy(mut to: impl Target, from: impl Source) {
    to.write_text(0, &from.text());
}

#[track_caller]
pub fn strncpy(mut to: impl Target, from: impl Source, count: u64) {
    let mut text = from.text_within(count as usize);
    text.resize(count as usize, 0);
    to.write(0, &text);
}

#[track_caller]
pub fn strcat(to: impl Target, from: impl Source) {
    strncat(to, from, u64::MAX);
}

#[track_caller]
pub fn strncat(mut to: impl Target, from: impl Source, most: u64) {
    to.write_text(to.text().len(), &from.text_within(most as usize));
}

pub(super) fn allocated(text: &[u8]) -> Ptr<i8> {
    let mut copy = malloc(text.len() as u64 + 1).cast();
    copy.write_text(0, text);
    copy
}

#[track_caller]
pub fn strdup(text: impl Source) -> Ptr<i8> {
    allocated(&text.text())
}

fn found(text: Ptr<i8>, at: Option<usize>) -> Ptr<i8> {
    at.map_or(Ptr::NULL, |at| text + at)
}

#[track_caller]
pub fn strchr(text: Ptr<i8>, wanted: i32) -> Ptr<i8> {
    found(text, text.text().into_iter().chain([0]).position(|byte| byte == wanted as u8))
}

#[track_caller]
pub fn strrchr(text: Ptr<i8>, wanted: i32) -> Ptr<i8> {
    found(text, [text.text(), vec![0]].concat().into_iter().rposition(|byte| byte == wanted as u8))
}

#[track_caller]
pub fn strstr(text: Ptr<i8>, wanted: impl Source) -> Ptr<i8> {
    let (whole, wanted) = (text.text(), wanted.text());
    found(text, (0..=whole.len()).find(|&at| whole[at..].starts_with(&wanted)))
}

/// The length of the start of `text` whose bytes are all in `set`, or all outside it.
#[track_caller]
fn span(text: impl Source, set: &[u8], is_inside: bool) -> u64 {
    let mut text = Text::new(text);
    while text.take_if(|byte| set.contains(&byte) == is_inside).is_some() {}
    text.position as u64
}

#[track_caller]
pub fn strspn(text: impl Source, set: impl Source) -> u64 {
    span(text, &set.borrowed_text(), true)
}

#[track_caller]
pub fn strcspn(text: impl Source, set: impl Source) -> u64 {
    span(text, &set.borrowed_text(), false)
}

#[track_caller]
pub fn strtok(text: Ptr<i8>, separators: impl Source) -> Ptr<i8> {
    thread_local!(static REST: Cell<Ptr<i8>> = const { Cell::new(Ptr::NULL) });
    let (text, separators) =
        (if text.is_null() { REST.get() } else { text }, separators.borrowed_text());
    let start = text + span(text, &separators, true);
    let end = start + span(start, &separators, false);
    REST.set(end);
    if HEAP[end].get() != 0 {
        HEAP[end].set(0);
        REST.set(end + 1);
    }
    if start == end { Ptr::NULL } else { start }
}

#[inline]
pub(super) fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0xb
}

macro_rules! classes {
    ($($name:ident $test:expr;)*) => {$(
        pub fn $name(character: i32) -> bool {
            u8::try_from(character).as_ref().is_ok_and($test)
        }
    )*};
}

classes! {
    isalnum u8::is_ascii_alphanumeric;
    isalpha u8::is_ascii_alphabetic;
    isdigit u8::is_ascii_digit;
    islower u8::is_ascii_lowercase;
    isprint |byte| (b' '..=b'~').contains(byte);
    ispunct u8::is_ascii_punctuation;
    isspace |&byte| is_space(byte);
    isupper u8::is_ascii_uppercase;
    isxdigit u8::is_ascii_hexdigit;
}

pub fn tolower(character: i32) -> i32 {
    if isupper(character) { character + 32 } else { character }
}

pub fn toupper(character: i32) -> i32 {
    if islower(character) { character - 32 } else { character }
}
