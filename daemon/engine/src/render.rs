//! From the frontend's diagnostics, which hold byte spans, to the wire's, which stand alone.

use sfnd_protocol as wire;
use sfnd_resolve::Fault;
use sfnd_syntax::{Diagnostic, LineIndex, Severity, Span};

use crate::view::View;

/// So that many findings on one enormous line do not each carry all of it.
const LONGEST_PART: usize = 200;

pub struct Renderer<'a> {
    path: &'a str,
    text: &'a str,
    lines: LineIndex,
}

impl<'a> Renderer<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        let lines = LineIndex::new(text);
        Self { path, text, lines }
    }

    pub fn render(&self, diagnostic: Diagnostic) -> wire::Diagnostic {
        let edit = |edit: sfnd_syntax::Edit| wire::Edit {
            start: self.position(edit.span.start),
            end: self.position(edit.span.end),
            replacement: edit.replacement,
        };
        wire::Diagnostic {
            code: diagnostic.code.to_string(),
            severity: match diagnostic.severity {
                Severity::Error => wire::Severity::Error,
                Severity::Warning => wire::Severity::Warning,
            },
            producer: diagnostic.producer.as_str().to_owned(),
            path: self.path.to_owned(),
            message: diagnostic.message,
            location: diagnostic
                .span
                .map(|span| self.location(span, diagnostic.label)),
            related: diagnostic
                .related
                .map(|it| self.location(it.span, Some(it.label))),
            help: diagnostic.help,
            suggestion: diagnostic.suggestion.map(|suggestion| wire::Suggestion {
                message: suggestion.message,
                edits: suggestion.edits.into_iter().map(edit).collect(),
            }),
        }
    }

    pub fn position(&self, offset: u32) -> wire::Position {
        let (line, column) = self.lines.position(offset);
        wire::Position { line, column }
    }

    fn location(&self, span: Span, label: Option<String>) -> wire::Location {
        let start = self.position(span.start);
        let whole = self.lines.line(start.line);
        let line = whole.text(self.text).trim_end_matches(['\r', '\n']);
        let within =
            |offset: u32| line.floor_char_boundary(offset.saturating_sub(whole.start) as usize);
        let (from, to) = (within(span.start), within(span.end.max(span.start)));
        let first = line.ceil_char_boundary(from.saturating_sub(LONGEST_PART));
        let to = to.min(line.floor_char_boundary(from + LONGEST_PART));
        wire::Location {
            start,
            before: line[first..from].to_owned(),
            marked: line[from..to].to_owned(),
            after: line[to..line.floor_char_boundary(to + LONGEST_PART)].to_owned(),
            label,
        }
    }
}

/// Renders diagnostics of one file, which is read only if one of them has a place in it.
pub fn in_file(view: &View, path: &str, diagnostics: Vec<Diagnostic>) -> Vec<wire::Diagnostic> {
    let has_span = diagnostics
        .iter()
        .any(|diagnostic| diagnostic.span.is_some());
    let text = has_span
        .then(|| view.text(path))
        .flatten()
        .unwrap_or_default();
    let renderer = Renderer::new(path, &text);
    diagnostics
        .into_iter()
        .map(|diagnostic| renderer.render(diagnostic))
        .collect()
}

pub fn faults(view: &View, faults: impl IntoIterator<Item = Fault>) -> Vec<wire::Diagnostic> {
    let faults = Vec::from_iter(faults);
    let of_one_file = |faults: &[Fault]| {
        let diagnostics = faults
            .iter()
            .map(|fault| Diagnostic::clone(&fault.diagnostic));
        in_file(view, &faults[0].path, diagnostics.collect())
    };
    faults
        .chunk_by(|left, right| left.path == right.path)
        .flat_map(of_one_file)
        .collect()
}
