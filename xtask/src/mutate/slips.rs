//! Finds the slips that can be planted in a Rust file which rustfmt has formatted.

use std::sync::LazyLock;

use regex::Regex;

/// The kind of a slip, what it replaces and what it puts there.
const RULES: [(&str, &str, &str); 25] = [
    ("sign", r" \+(=?) ", " -$1 "),
    ("sign", r" -(=?) ", " +$1 "),
    ("sign", r"([(\[ ])-([\w(])", "$1$2"),
    ("sign", r"wrapping_add\(", "wrapping_sub("),
    ("sign", r"wrapping_sub\(", "wrapping_add("),
    ("operator", r" \*(=?) ", " +$1 "),
    ("operator", r" /(=?) ", " *$1 "),
    ("operator", r" %(=?) ", " /$1 "),
    ("operator", r" <<(=?) ", " >>$1 "),
    ("operator", r" >>(=?) ", " <<$1 "),
    ("operator", r" && ", " || "),
    ("operator", r"([\w)]) \|\| ", "$1 && "),
    ("operator", r" == ", " != "),
    ("operator", r" != ", " == "),
    ("operator", r"\bmin\(", "max("),
    ("operator", r"\bmax\(", "min("),
    ("bound", r" ([<>]) ", " $1= "),
    ("bound", r" ([<>])= ", " $1 "),
    ("bound", r"(\w)\.\.(\w)", "$1..=$2"),
    ("bound", r"\.\.=", ".."),
    (
        "swapped argument",
        r"([( ])(&mut |&|)([a-z_][\w.]*), (&mut |&|)([a-z_][\w.]*)([,)])",
        "$1$2$5, $4$3$6",
    ),
    ("narrower type", r" as f64\b", " as f32 as f64"),
    ("narrower type", r"^(\s*(?:let (?:mut )?)?\w+ = )(.*\d\.\d.*);$", "$1($2) as f32 as f64;"),
    ("dropped barrier", r"^\s*t\.sync\w*\(\);$", ""),
    ("dropped statement", r"^\s*(?:[a-z_][\w:]*[.(\[]|\*?[a-z_]\w* [-+*/]?= ).*;$", ""),
];

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| RULES.iter().map(|rule| pattern(rule.1)).collect());
/// Matches a literal that is not a part of a name, a tuple's index or an array type's length.
static LITERAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[(\[,=*/%+<>-] ?|\.\.=?| in )(\d+(\.\d+)?)\b"));
/// Matches a line that is no part of a computation.
static INERT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(//|#|use |mod |impl|where|(pub(\(\w+\))? )?(fn|struct|trait|type|enum|mod) |(debug_)?assert|ensure!|bail!|eprintln!)",
    )
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// One changed line.
pub(super) struct Slip {
    pub(super) kind: &'static str,
    /// The line's index.
    pub(super) line: usize,
    pub(super) text: String,
}

fn of_line(line: &str) -> Vec<(&'static str, String)> {
    let code = line.split(" // ").next().unwrap_or(line);
    let is_quoted = |at: usize| code[..at].matches('"').count() % 2 == 1;
    let mut slips = Vec::new();
    for ((kind, _, new), pattern) in RULES.into_iter().zip(&*PATTERNS) {
        for found in pattern.captures_iter(code).filter(|it| !is_quoted(it.get_match().start())) {
            let mut text = code[..found.get_match().start()].to_owned();
            found.expand(new, &mut text);
            slips.push((kind, text + &code[found.get_match().end()..]));
        }
    }
    for number in LITERAL.captures_iter(code).filter_map(|it| it.get(1)) {
        // An integer is off by one, and a float by one part in a hundred.
        let new = match (number.as_str().parse::<u64>(), number.as_str().parse::<f64>()) {
            (Ok(whole), _) => (whole + 1).to_string(),
            (_, Ok(0.0) | Err(_)) => "0.01".into(),
            (_, Ok(float)) => format!("{:?}", float * 1.01),
        };
        let text = [&code[..number.start()], &new, &code[number.end()..]].concat();
        slips.extend((!is_quoted(number.start())).then_some(("constant", text)));
    }
    slips.dedup_by(|a, b| a.1 == b.1);
    slips.retain(|(_, text)| text != code);
    slips
}

/// Every slip in `source`, up to its tests.
pub(super) fn all(source: &str) -> Vec<Slip> {
    let lines = source.lines().take_while(|line| *line != "#[cfg(test)]").enumerate();
    let each = |(line, text): (usize, &str)| {
        Vec::from_iter(of_line(text).into_iter().map(|(kind, text)| Slip { kind, line, text }))
    };
    lines.filter(|(_, text)| !INERT.is_match(text)).flat_map(each).collect()
}

#[test]
fn each_slip_changes_one_thing_and_spares_text_and_comments() {
    let source = "// a + 1\nt.sync();\nlet x = f(a, b) < 2; // c - d\nlet s = \"a + 1\";";
    let found = Vec::from_iter(all(source).into_iter().map(|it| (it.line, it.kind, it.text)));
    let expected = [
        (1, "dropped barrier", ""),
        (2, "bound", "let x = f(a, b) <= 2;"),
        (2, "swapped argument", "let x = f(b, a) < 2;"),
        (2, "constant", "let x = f(a, b) < 3;"),
    ];
    assert_eq!(found, expected.map(|(line, kind, text)| (line, kind, text.to_owned())));
}
