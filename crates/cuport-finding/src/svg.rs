//! Draws a map: the host on the left, the device on the right.

use std::fmt;

use crate::Markup;
use crate::map::{Map, Node, Pointer};

const WIDTH: usize = 980;
const BOX: usize = 300;
/// The left edges of the boxes on each side.
const COLUMNS: [usize; 2] = [40, 520];
const TOP: usize = 116;
const LINE: usize = 17;
const ROW: usize = 22;
const RED: &str = "#c62828";
const INK: &str = "#37474f";

const STYLE: &str = "text{font:12px 'DejaVu Sans',Verdana,sans-serif;fill:#37474f}.b{font-weight:bold}\
    .h{font-size:14px;font-weight:bold}.d{font-size:11px;fill:#607d8b}.f{fill:#c62828;font-weight:bold}";

/// Text that displays escaped, and cut to the given number of characters.
struct Text<'a>(&'a str, usize);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Markup(&self.0.chars().take(self.1).collect::<String>()))?;
        f.write_str(if self.0.chars().count() > self.1 { "…" } else { "" })
    }
}

impl Node {
    fn left(&self) -> usize {
        COLUMNS[usize::from(self.on_device)]
    }

    /// How far below the box's top the row of a pointer begins.
    fn row(&self, index: usize) -> usize {
        28 + LINE * self.details.len() + ROW * index
    }

    fn draw(&self, f: &mut fmt::Formatter<'_>, y: usize) -> fmt::Result {
        let (x, height) = (self.left(), self.row(self.pointers.len()));
        let (stroke, weight) = if self.faulty { (RED, 2.5) } else { (INK, 1.0) };
        let (fill, dashes) = if self.freed { ("#eceff1", "6 4") } else { ("#fff", "none") };
        writeln!(
            f,
            r#"<rect x="{x}" y="{y}" width="{BOX}" height="{height}" rx="4" fill="{fill}" stroke="{stroke}" stroke-width="{weight}" stroke-dasharray="{dashes}"/>"#
        )?;
        let title = Text(&self.title, 34);
        writeln!(f, r#"<text class="b" x="{}" y="{}">{title}</text>"#, x + 10, y + 19)?;
        for (detail, line) in self.details.iter().zip(1..) {
            let (detail, y) = (Text(detail, 46), y + 19 + LINE * line);
            writeln!(f, r#"<text class="d" x="{}" y="{y}">{detail}</text>"#, x + 10)?;
        }
        for (index, pointer) in self.pointers.iter().enumerate() {
            let (top, class) = (y + self.row(index), if pointer.faulty { "f" } else { "p" });
            writeln!(f, r##"<path d="M{x} {top}h{BOX}" stroke="#b0bec5"/>"##)?;
            let (label, y) = (Text(&pointer.label, 38), top + 15);
            writeln!(f, r#"<text class="{class}" x="{}" y="{y}">{label}</text>"#, x + 10)?;
        }
        Ok(())
    }
}

impl Map {
    fn arrow(
        &self,
        f: &mut fmt::Formatter<'_>,
        from: &Node,
        y: usize,
        pointer: &Pointer,
        tops: &[usize],
    ) -> fmt::Result {
        let Some((to, top)) = self.nodes.get(pointer.target).zip(tops.get(pointer.target)) else {
            return Ok(());
        };
        let (end_y, middle) = (top + 14, (COLUMNS[0] + BOX).midpoint(COLUMNS[1]));
        let (x, bend, end_x) = match (from.on_device, to.on_device) {
            (false, true) => (from.left() + BOX, middle, to.left()),
            (true, false) => (from.left(), middle, to.left() + BOX),
            _ => (
                from.left() + BOX,
                from.left() + BOX + (45 + y.abs_diff(end_y) / 5).min(150),
                to.left() + BOX,
            ),
        };
        let (colour, weight, name) =
            if pointer.faulty { (RED, 2.5, "faulty") } else { (INK, 1.2, "sound") };
        writeln!(f, r#"<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>"#)?;
        writeln!(
            f,
            r#"<path class="{name}" d="M{x} {y}C{bend} {y} {bend} {end_y} {end_x} {end_y}" fill="none" stroke="{colour}" stroke-width="{weight}" marker-end="url(#{name})"/>"#
        )
    }
}

impl fmt::Display for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bottoms = [TOP; 2];
        let place = |node: &Node| {
            let bottom = &mut bottoms[usize::from(node.on_device)];
            std::mem::replace(bottom, *bottom + node.row(node.pointers.len()) + 20)
        };
        let tops: Vec<usize> = self.nodes.iter().map(place).collect();
        let height = bottoms[0].max(bottoms[1]) + 20;

        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">"#
        )?;
        writeln!(f, "<title>{}</title><style>{STYLE}</style>", Text(&self.title, 400))?;
        for (name, colour) in [("faulty", RED), ("sound", INK)] {
            writeln!(
                f,
                r#"<marker id="{name}" markerUnits="userSpaceOnUse" markerWidth="11" markerHeight="10" refX="10" refY="5" orient="auto"><path d="M0 0L11 5L0 10z" fill="{colour}"/></marker>"#
            )?;
        }
        writeln!(f, r##"<rect width="{WIDTH}" height="{height}" fill="#fff"/>"##)?;
        writeln!(f, r#"<text class="h" x="20" y="30">{}</text>"#, Text(&self.title, 112))?;
        writeln!(f, r#"<text x="20" y="52">{}</text>"#, Text(&self.subtitle, 140))?;
        for (x, name, fill) in
            [(COLUMNS[0], "Host memory", "#fff8e1"), (COLUMNS[1], "Device memory", "#e3f2fd")]
        {
            let (left, width, height) = (x - 20, BOX + 40, height - 92);
            writeln!(
                f,
                r#"<rect x="{left}" y="72" width="{width}" height="{height}" rx="8" fill="{fill}"/>"#
            )?;
            writeln!(f, r#"<text class="h" x="{x}" y="100">{name}</text>"#)?;
        }
        self.nodes.iter().zip(&tops).try_for_each(|(node, &top)| node.draw(f, top))?;
        // The faulty arrow is drawn last, over the others.
        for faulty in [false, true] {
            for (node, top) in self.nodes.iter().zip(&tops) {
                for (index, pointer) in
                    node.pointers.iter().enumerate().filter(|(_, pointer)| pointer.faulty == faulty)
                {
                    self.arrow(f, node, top + node.row(index) + ROW / 2, pointer, &tops)?;
                }
            }
        }
        writeln!(f, "</svg>")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let node = Node { title: "<script>\u{1}&".into(), ..Node::default() };
        let svg = Map { title: "k<float>".into(), subtitle: String::new(), nodes: vec![node] }
            .to_string();
        assert!(svg.contains("&#60;script&#62;\u{fffd}&#38;") && svg.contains("k&#60;float&#62;"));
        assert!(!svg.contains("<script") && !svg.contains("<float"));
    }
}
