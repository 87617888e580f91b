//! Files of numbers in columns, as people and spreadsheets save them.

use std::any::type_name;
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;
use std::{fs, io};

use anyhow::{Context, anyhow, bail, ensure};

/// What a spreadsheet writes in place of a number. These start with `#`, but are not comments.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// The bytes of a file, or of stdin for `-`.
pub fn read_input(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        io::stdin().read_to_end(&mut bytes)
    } else {
        fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.map(|_| bytes).with_context(|| format!("cannot read {}", path.display()))
}

/// The text of one value in a row.
#[derive(Debug, Clone, Copy)]
pub struct Cell<'a> {
    text: &'a str,
    separator: char,
}

impl Cell<'_> {
    /// The text as Rust parses it. A Unicode minus becomes `-`, and in a file whose columns are
    /// separated by semicolons, a comma becomes a decimal point.
    fn plain(&self) -> Cow<'_, str> {
        let mut text = Cow::from(self.text);
        if self.separator == ';' && text.contains(',') {
            text = text.replace(',', ".").into();
        }
        if text.contains('−') {
            text = text.replace('−', "-").into();
        }
        text
    }

    fn is_number(&self) -> bool {
        self.plain().parse::<f64>().is_ok()
    }

    /// Whether the text could also be a whole number with `mark` as its thousands separator, as
    /// `1.234` could.
    fn may_have_thousands(&self, mark: char) -> bool {
        let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        self.text.trim_start_matches(['+', '-', '−']).split_once(mark).is_some_and(|(high, low)| {
            matches!(high.len(), 1..=3)
                && !high.starts_with('0')
                && low.len() == 3
                && digits(high)
                && digits(low)
        })
    }

    /// Parses the cell as a `T`. It is an error if the number is not finite.
    pub fn parse<T: FromStr>(&self) -> anyhow::Result<T> {
        let (text, shown) = (self.plain(), self.text.chars().take(40).collect::<String>());
        let is_finite = text.bytes().all(|byte| byte.is_ascii_digit())
            || text.parse().is_ok_and(f64::is_finite);
        // A table of floats saves its whole numbers as `7.0`, which has to parse as an integer too.
        let whole = || text.trim_end_matches('0').strip_suffix('.')?.parse().ok();
        text.parse().ok().or_else(whole).filter(|_| is_finite).ok_or_else(|| match text.parse::<f64>() {
            Ok(value) if value.is_finite() => anyhow!("`{shown}` does not fit an {}", type_name::<T>()),
            Ok(_) => anyhow!("`{shown}` is not a finite number"),
            Err(_) if text.is_empty() => anyhow!("a value is missing"),
            Err(_) => anyhow!("`{shown}` is not a number; write it with a decimal point, and no unit or thousands mark"),
        })
    }
}

fn cells(line: &str, separator: char) -> impl Iterator<Item = Cell<'_>> + Clone {
    let line = line.trim_end_matches(|c: char| c == separator || c.is_whitespace());
    let mut quoted = false;
    let parts = line.split(move |c: char| {
        quoted ^= c == '"';
        !quoted && (c == separator || (separator == ' ' && c.is_whitespace()))
    });
    parts
        .filter(move |part| separator != ' ' || !part.is_empty())
        .map(move |part| Cell { text: part.trim().trim_matches('"').trim(), separator })
}

/// The lines that are not blank, each with its line number and without its comment.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let lines = text.lines().flat_map(|line| line.split('\r')).map(|line| {
        let is_comment = |&(at, _): &(usize, &str)| {
            !SPREADSHEET_ERRORS.iter().any(|error| line[at..].starts_with(error))
        };
        line.match_indices('#').find(is_comment).map_or(line, |(at, _)| &line[..at])
    });
    let is_filled = |line: &str| {
        !line.trim_matches(|c: char| c.is_whitespace() || ",;\"\u{1a}".contains(c)).is_empty()
    };
    (1..).zip(lines).filter(move |(_, line)| {
        is_filled(line)
            && !line.trim_start().starts_with('%')
            && !line.trim_start().starts_with("//")
    })
}

/// Gives each row of a column file to `take`.
///
/// The columns are `names`, in that order, unless a header names them all and so sets their order.
/// Any text may come before the first row. After it, every line but a comment or a blank one is a
/// row.
pub fn read_columns<const N: usize>(
    bytes: &[u8],
    names: [&str; N],
    mut take: impl FnMut([Cell<'_>; N]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let is_row = |line: &str, separator: char| {
        let count = cells(line, separator).count();
        let numbers = cells(line, separator).filter(Cell::is_number).count();
        // A line with two or more words, such as `Run 5 of 2010`, is a title. A line with only one
        // word may be a row with a mistake in it.
        let is_title = separator == ' ' && count - numbers > 1 && 2 * numbers <= count;
        numbers > 0 && 2 * numbers >= count && !is_title
    };
    let mut candidates =
        lines(&text).flat_map(|(_, line)| [';', '\t', ',', ' '].map(|separator| (line, separator)));
    let separator = candidates.find(|&(line, separator)| {
        is_row(line, separator) && cells(line, separator).filter(Cell::is_number).count() >= N
    });
    let separator = separator.map_or_else(
        || [';', '\t', ','].into_iter().find(|&known| text.contains(known)).unwrap_or(' '),
        |(_, found)| found,
    );
    let separator = if separator == '\t'
        && lines(&text).any(|(_, line)| {
            !line.contains('\t') && is_row(line, ' ') && cells(line, ' ').count() == N
        }) {
        ' '
    } else {
        separator
    };

    let mut rows = lines(&text).skip_while(|(_, line)| !is_row(line, separator)).peekable();
    let mut above = lines(&text);
    let Some(&(first, _)) = rows.peek() else {
        let is_header = |line: &str| {
            cells(line, separator).count() == N && !line.contains(|c: char| c.is_ascii_digit())
        };
        return match (above.next(), above.next()) {
            (None, _) => Ok(()),
            (Some((_, line)), None) if is_header(line) => Ok(()),
            (Some((number, _)), _) => bail!(
                "line {number}: there are no rows of numbers; expected the columns {}",
                names.join(", ")
            ),
        };
    };
    let by_name = |line: &str| {
        let titles: Vec<String> = cells(line.trim_start_matches(['#', '%']), separator)
            .map(|cell| cell.text.to_lowercase())
            .collect();
        let positions = names.map(|name| {
            titles.iter().position(|title| title == name || (name == "mass" && title == "m"))
        });
        positions
            .iter()
            .all(Option::is_some)
            .then(|| (positions.map(Option::unwrap_or_default), titles.len()))
    };
    let header =
        text.lines().flat_map(|line| line.split('\r')).take(first - 1).filter_map(by_name).last();
    let (positions, width) = header.unwrap_or((std::array::from_fn(|index| index), N));
    // Find the first line with each decimal mark. Only a file whose columns are separated by
    // semicolons can have both decimal points and decimal commas.
    let first_with = |mark: char| {
        let has_mark =
            |line: &str| cells(line, ';').any(|cell| cell.text.contains(mark) && cell.is_number());
        (separator == ';')
            .then(|| rows.clone().find(|(_, line)| has_mark(line)))?
            .map(|(number, _)| number)
    };
    let rivals = [('.', "comma", first_with(',')), (',', "point", first_with('.'))];
    // Semicolons go with decimal commas, so there a point is a decimal one only if some number shows that.
    let shows_point = |cell: Cell<'_>| {
        cell.text.contains('.') && cell.is_number() && !cell.may_have_thousands('.')
    };
    let is_point_unsure =
        separator == ';' && !rows.clone().any(|(_, line)| cells(line, ';').any(shows_point));
    let second_width = rows.clone().nth(1).map(|(_, line)| cells(line, separator).count());

    let mut row: Vec<Cell<'_>> = Vec::new();
    for (number, line) in rows {
        row.clear();
        row.extend(cells(line, separator));
        let found = row.len();
        let is_word =
            |cell: &Cell<'_>| cell.text.starts_with(char::is_alphabetic) && !cell.is_number();
        let may_be_title = number == first
            && (row.iter().any(is_word) || (found != width && second_width == Some(width)));
        let hint = if may_be_title { "; if it is a title, start it with #" } else { "" };
        ensure!(
            found == width,
            "line {number}: expected {width} columns ({}), found {found}{hint}",
            names.join(", ")
        );
        let wanted = positions.map(|position| row[position]);
        for (mark, rival, line) in rivals {
            if let Some(line) = line
                && let Some(cell) = wanted.iter().find(|cell| cell.may_have_thousands(mark))
            {
                bail!(
                    "line {number}: `{}` is ambiguous, since line {line} has a decimal {rival}; \
                     use one decimal mark throughout, and no thousands mark",
                    cell.text
                );
            }
        }
        if let Some(cell) =
            wanted.iter().find(|cell| is_point_unsure && cell.may_have_thousands('.'))
        {
            bail!(
                "line {number}: `{}` is ambiguous, since with semicolons a point may part thousands; \
                 use a decimal comma, and no thousands mark",
                cell.text
            );
        }
        take(wanted).map_err(|cause| anyhow!("line {number}: {cause}{hint}"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<(i32, f64)>, String> {
        let mut rows = Vec::new();
        let read = read_columns(bytes, ["key", "value"], |[key, value]| {
            rows.push((key.parse()?, value.parse()?));
            Ok(())
        });
        read.map(|()| rows).map_err(|error| error.to_string())
    }

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        let wide: Vec<u8> = "\u{feff}k\tv\r\n1\t2.5\r\n-3\t4\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let texts = [
            "1,2.5\n-3,4",
            "\u{feff}1, 2.5\r\n-3, 4e0\r\n\r\n",
            "1 2.5\r  -3\t4 # last\r",
            "Run 5 of 2010\nkey;value\n1;2,5\n-3;4\n;\n",
            "sep=,\n\"id\",\"amount\",\n\"1\",\"2.5\",\n% note\n-3,+4,\n",
            ",Value,Key\n0,2.5,1\n1,4,-3\n",
            "1.0,2.5\n−3.00,4.0",
            "# value key\n2.5 1\n4 -3\n",
        ];
        for bytes in
            texts.map(str::as_bytes).into_iter().chain([&wide[..], b"caf\xe9\n1,2.5\n-3,4"])
        {
            assert_eq!(read(bytes), Ok(vec![(1, 2.5), (-3, 4.0)]), "{}", bytes.escape_ascii());
        }
        assert_eq!(read(b"key,value\n"), Ok(vec![]));
    }

    #[test]
    fn a_mark_that_cannot_part_thousands_is_a_decimal_one() {
        assert_eq!(read(b"1;1.234\n2;2.5"), Ok(vec![(1, 1.234), (2, 2.5)]));
        assert_eq!(read(b"1;0.125\n2;2,5"), Ok(vec![(1, 0.125), (2, 2.5)]));
    }

    #[test]
    fn only_a_line_that_looks_like_a_title_gets_that_hint() {
        for (text, is_hinted) in [
            ("run,5\n1,2", true),
            ("100\n1,2", true),
            ("1.5,2\n1,2", false),
            ("1,NaN", false),
            ("1,2,3\n4,5,6", false),
        ] {
            assert_eq!(read(text.as_bytes()).unwrap_err().contains("title"), is_hinted, "{text}");
        }
    }

    #[test]
    fn a_bad_row_is_never_skipped() {
        for (text, error) in [
            ("1,NaN\n2,3", "line 1: `NaN` is not a finite"),
            ("x,1\n2,3", "line 1: `x` is not a number"),
            ("1\n2,3", "line 1: expected 2 columns"),
            ("1,2\r\n\r\n3", "line 3: expected 2 columns"),
            ("1,2\ntotal,3", "line 2: `total`"),
            ("1,2\n,3", "line 2: a value is missing"),
            ("1,2\n3,1e999", "line 2: `1e999` is not a finite"),
            ("1.5,2", "line 1: `1.5` does not fit"),
            ("1,2\n3,\"1,000\"", "line 2: `1,000` is not a number"),
            ("1,2,5", "line 1: expected 2 columns"),
            ("1,2\n#N/A,3", "line 2: `#N/A` is not a number"),
            (
                "k;v\n1;1.234\n1;2,5",
                "line 2: `1.234` is ambiguous, since line 3 has a decimal comma",
            ),
            (
                "1;2.5\n1;-12,345",
                "line 2: `-12,345` is ambiguous, since line 1 has a decimal point",
            ),
            (
                "k;v\n1;750\n1;2.500\n2;12.000",
                "line 3: `2.500` is ambiguous, since with semicolons",
            ),
            ("some\ntext", "no rows of numbers"),
        ] {
            assert!(
                read(text.as_bytes()).unwrap_err().contains(error),
                "{text}: {:?}",
                read(text.as_bytes())
            );
        }
    }
}
