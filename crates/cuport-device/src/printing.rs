//! Formats on the host what a kernel on a GPU has written; see `cuport-kernel`'s `show` module.

use std::fmt::{self, Debug, Display, LowerExp, UpperExp};
use std::io::{self, BufWriter, Stdout, Write};
use std::mem::offset_of;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use cuport_kernel::__private::kernel::{ESCAPE, Number};

static BUFFER: LazyLock<Mutex<BufWriter<Stdout>>> =
    LazyLock::new(|| Mutex::new(BufWriter::new(io::stdout())));

fn buffer() -> MutexGuard<'static, BufWriter<Stdout>> {
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Buffered standard output that stays in order with what kernels print.
pub struct Output;

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        buffer().write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        buffer().write_all(bytes)
    }

    fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> io::Result<()> {
        buffer().write_fmt(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        buffer().flush()
    }
}

pub(crate) fn flush_output() {
    // An error is ignored here, because the program meets it again at its own next write.
    let _ = BUFFER.try_lock().map(|mut buffer| buffer.flush());
}

pub(crate) fn print(written: &[u8]) {
    let _ = io::stdout().write_all(rendered(written).as_bytes());
}

/// Formats the bytes that a kernel has written: plain text mixed with `Number` records. A record
/// that is cut off at the end is left out.
pub(crate) fn rendered(mut written: &[u8]) -> String {
    let mut text = String::new();
    loop {
        let plain;
        (plain, written) = written
            .split_at(written.iter().position(|&byte| byte == ESCAPE).unwrap_or(written.len()));
        text += &String::from_utf8_lossy(plain);
        let Some((record, rest)) = written.get(1..).and_then(<[u8]>::split_first_chunk) else {
            return text;
        };
        let (number, string);
        number = decoded(record);
        (string, written) = rest.split_at(if number.kind == b's' {
            rest.len().min(number.bits[0] as usize)
        } else {
            0
        });
        text += &formatted(&number, &String::from_utf8_lossy(string));
    }
}

fn decoded(record: &[u8; size_of::<Number>()]) -> Number {
    macro_rules! field {
        ($name:ident) => {
            std::array::from_fn(|index| record[offset_of!(Number, $name) + index])
        };
    }
    let bits = u128::from_le_bytes(field!(bits));
    Number {
        bits: [bits as u64, (bits >> 64) as u64],
        fill: u32::from_le_bytes(field!(fill)),
        precision: u16::from_le_bytes(field!(precision)),
        width: u16::from_le_bytes(field!(width)),
        flags: field!(flags),
        kind: u8::from_le_bytes(field!(kind)),
        size: u16::from_le_bytes(field!(size)),
    }
}

/// Formats `$value` with the format letter and the precision of `$number`. `format!` needs a
/// literal, so the caller lists two for each letter: one without a precision and one with.
macro_rules! spelt {
    ($value:expr, $number:expr; $($letter:literal $plain:literal $precise:literal),*) => {
        match ($number.flags[1], $number.precision) {
            $(($letter, u16::MAX) => format!($plain, $value),
              ($letter, precision) => format!($precise, usize::from(precision), $value),)*
            (_, u16::MAX) => format!("{}", $value),
            (_, precision) => format!("{:.*}", usize::from(precision), $value),
        }
    };
}

fn decimal(value: impl Display + Debug + LowerExp + UpperExp, number: &Number) -> String {
    spelt!(value, number; b'?' "{:?}" "{:.*?}", b'e' "{:e}" "{:.*e}", b'E' "{:E}" "{:.*E}")
}

fn formatted(number: &Number, string: &str) -> String {
    let [align, letter, plus, alternate, zero] = number.flags;
    let bits = u128::from(number.bits[1]) << 64 | u128::from(number.bits[0]);
    let own_bits =
        bits & u128::MAX.unbounded_shr(128_u32.saturating_sub(8 * u32::from(number.size)));
    let (prefix, body) = match (number.kind, letter) {
        // The `Debug` of a string or a `char` ignores the width, so these two are not padded.
        (b's', b'?') => return format!("{string:?}"),
        (b'c', b'?') => return format!("{:?}", char::from_u32(bits as u32).unwrap_or_default()),
        (b's', _) => ("", spelt!(string, number;)),
        (b'c', _) => ("", spelt!(char::from_u32(bits as u32).unwrap_or_default(), number;)),
        (b'f', _) if number.size == 4 => ("", decimal(f32::from_bits(bits as u32), number)),
        (b'f', _) => ("", decimal(f64::from_bits(bits as u64), number)),
        (_, b'x') => ("0x", format!("{own_bits:x}")),
        (_, b'X') => ("0x", format!("{own_bits:X}")),
        (_, b'o') => ("0o", format!("{own_bits:o}")),
        (_, b'b') => ("0b", format!("{own_bits:b}")),
        (b'i', _) => ("", decimal(bits as i128, number)),
        _ => ("", decimal(bits, number)),
    };
    let is_number = !b"sc".contains(&number.kind);
    let (sign, body) = match body.strip_prefix('-').filter(|_| is_number) {
        Some(digits) => ("-", digits),
        None => (if is_number && plus != 0 && body != "NaN" { "+" } else { "" }, &*body),
    };
    let start = [sign, if alternate != 0 { prefix } else { "" }].concat();
    let room = usize::from(number.width).saturating_sub(start.len() + body.chars().count());
    if is_number && zero != 0 {
        return start + &"0".repeat(room) + body;
    }
    let before = match align {
        b'^' => room / 2,
        b'>' => room,
        b' ' if is_number => room,
        _ => 0,
    };
    let fill = char::from_u32(number.fill).unwrap_or(' ').to_string();
    fill.repeat(before) + &start + body + &fill.repeat(room - before)
}
