//! A finding in the form of rustc's diagnostics.

use std::env;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Finding, Place, Thread};

/// Adds `place` to `group`, and quotes its source line if the file can be read.
fn quoted<'a>(group: Group<'a>, place: &'a Place, kind: AnnotationKind) -> Group<'a> {
    let here =
        env::current_dir().ok().and_then(|here| Path::new(&place.file).strip_prefix(here).ok());
    let path = here.and_then(Path::to_str).unwrap_or(&place.file);
    let Some(text) = place.text().filter(|text| !text.trim().is_empty()) else {
        return group.element(Origin::path(path).line(place.line as usize));
    };
    let code = text
        .split_once("//")
        .map(|(code, _)| code)
        .filter(|code| !code.trim().is_empty() && !code.contains('"'))
        .unwrap_or(&text);
    let span = code.len() - code.trim_start().len()..code.trim_end().len();
    group.element(
        Snippet::source(text)
            .path(path)
            .line_start(place.line as usize)
            .annotation(kind.span(span)),
    )
}

impl Finding {
    /// The text for a terminal.
    pub fn render(&self, coloured: bool) -> String {
        let level = if self.kind.is_warning() { Level::WARNING } else { Level::ERROR };
        let mut first =
            Group::with_title(level.primary_title(&self.message).id(self.kind.to_string()));
        first = match &self.place {
            Some(place) => quoted(first, place, AnnotationKind::Primary),
            None => first.element(
                Level::NOTE
                    .message("the program has no line information; build it with `-lineinfo -g`"),
            ),
        };
        let thread = self.thread.iter().map(Thread::to_string);
        let mut groups = vec![
            first.elements(thread.chain(self.notes.clone()).map(|note| Level::NOTE.message(note))),
        ];
        for related in &self.related {
            groups.push(quoted(
                Group::with_title(Level::NOTE.primary_title(&related.label)),
                &related.place,
                AnnotationKind::Context,
            ));
        }
        groups.push(Group::with_title(Level::HELP.primary_title(&self.help)));
        (if coloured { Renderer::styled() } else { Renderer::plain() }).render(&groups)
    }
}
