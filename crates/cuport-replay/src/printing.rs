//! Compares what two kernels have printed. Threads print in no order, so only the words count.

/// A word's text without its numbers, and each of those with the value of its last digit.
fn split(word: &str) -> (String, Vec<[f64; 2]>) {
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.';
    let numbers = word.split(|letter| !is_digit(letter)).filter_map(|text| {
        let decimals = text.split_once('.').map_or(0, |(_, rest)| rest.len());
        Some([text.parse().ok()?, if decimals == 0 { 0.0 } else { 0.1_f64.powi(decimals as i32) }])
    });
    (word.replace(is_digit, "").to_lowercase(), numbers.collect())
}

/// The first word of each that has no twin in the other. A float may differ in its last digit, and by
/// the rounding of an `f32`.
pub(crate) fn difference<'a>(original: &'a str, port: &'a str) -> Option<[&'a str; 2]> {
    let [original, port] = [original, port].map(|text| {
        let mut words = Vec::from_iter(text.split_whitespace().map(|word| (split(word), word)));
        words.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        words
    });
    let is_near = |(&[a, digit], &[b, _]): (&[f64; 2], &[f64; 2])| {
        (a - b).abs() <= if digit == 0.0 { 0.0 } else { 1.5 * digit + 1e-5 * a }
    };
    let differs = |&at: &usize| match (original.get(at), port.get(at)) {
        (Some(((a, own), _)), Some(((b, other), _))) => {
            a != b || own.len() != other.len() || !own.iter().zip(other).all(is_near)
        }
        _ => true,
    };
    let at = (0..original.len().max(port.len())).find(differs)?;
    Some([&original, &port].map(|words| words.get(at).map_or("nothing", |it| it.1)))
}

#[test]
fn order_and_last_digits_do_not_count_but_values_do() {
    assert_eq!(difference("x=1 0.500000\nx=2", "x=2\nx=1 0.500001"), None);
    assert_eq!(difference("x=1 x=2", "x=1 x=3"), Some(["x=2", "x=3"]));
    assert_eq!(difference("-0.5", "0.5"), Some(["-0.5", "0.5"]));
    assert_eq!(difference("a b", "a"), Some(["b", "nothing"]));
}
