//! Draws where in an array the differences lie.

use std::fmt::{self, Formatter};

use cuport_data::Picture;

const WIDEST: f64 = 768.0;
const TALLEST: f64 = 320.0;
const STRIP_HEIGHT: f64 = 36.0;
/// The room for the index labels, to the left of the picture and below it.
const MARGINS: [f64; 2] = [70.0, 20.0];

pub(super) fn draw(f: &mut Formatter<'_>, Picture { shape, rows }: &Picture) -> fmt::Result {
    let across = rows.first().map_or(1, String::len).max(1) as f64;
    let down = rows.len().max(1) as f64;
    let (is_strip, side) = (shape[1] == 1, (WIDEST / across).min(TALLEST / down));
    let ([width, height], left) = if is_strip {
        ([WIDEST, STRIP_HEIGHT], 0.0)
    } else {
        ([side * across, side * down], MARGINS[0])
    };
    let (step_x, step_y, below) = (width / across, height / down, height + MARGINS[1] - 4.0);
    writeln!(
        f,
        r#"<figure><svg role="img" aria-label="where the elements differ" width="{0}" viewBox="0 0 {0} {1}">"#,
        left + width.max(120.0),
        height + MARGINS[1]
    )?;
    writeln!(
        f,
        r##"<rect x="{left}" width="{width}" height="{height}" fill="#c8e6c9"/><g fill="#b71c1c" shape-rendering="crispEdges">"##
    )?;
    for (row, y) in rows.iter().zip(0..) {
        let mut x = 0;
        for stretch in row.as_bytes().chunk_by(u8::eq) {
            if let share @ b'1'..=b'9' = stretch[0] {
                let start = left + x as f64 * step_x;
                let top = f64::from(y) * step_y;
                let length = stretch.len() as f64 * step_x;
                let opacity = 0.46 + 0.06 * f64::from(share - b'0');
                write!(
                    f,
                    r#"<rect x="{start:.1}" y="{top:.1}" width="{length:.1}" height="{step_y:.1}" opacity="{opacity:.2}"/>"#
                )?;
            }
            x += stretch.len();
        }
    }
    let [last_column, last_row] = shape.map(|side| side.saturating_sub(1));
    write!(
        f,
        r#"</g><text x="{left}" y="{below}">0</text><text x="{}" y="{below}" text-anchor="end">{last_column}</text>"#,
        left + width
    )?;
    if !is_strip {
        write!(
            f,
            r#"<g text-anchor="end"><text x="{0}" y="12">row 0</text><text x="{0}" y="{height}">{last_row}</text></g>"#,
            left - 6.0
        )?;
    }
    writeln!(
        f,
        "</svg><figcaption>Red marks the elements that differ; the darker, the more of them.</figcaption></figure>"
    )
}
