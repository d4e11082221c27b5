//! Source excerpts with carets.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::ColorChoice;
use sfnd_protocol::{Diagnostic, Location, Severity};

use crate::output::{Inert, WorkingDirectory};

/// For a pipe or a log, which has no width of its own.
const DEFAULT_WIDTH: usize = 140;

/// Shows diagnostics on standard error, so that they stay out of a pipe.
pub fn print_excerpts(diagnostics: &[Diagnostic], cwd: &WorkingDirectory) -> io::Result<()> {
    if diagnostics.is_empty() {
        return Ok(());
    }
    let renderer = match anstream::AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => Renderer::plain(),
        _ => Renderer::styled(),
    };
    let width = terminal_size::terminal_size_of(io::stderr())
        .map_or(DEFAULT_WIDTH, |(width, _)| width.0.into());
    let renderer = renderer.term_width(width);
    let mut out = BufWriter::new(anstream::stderr().lock());
    for diagnostic in diagnostics {
        writeln!(out, "{}\n", renderer.render(&[group(diagnostic, cwd)]))?;
    }
    out.flush()
}

fn group<'a>(diagnostic: &'a Diagnostic, cwd: &WorkingDirectory) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut group = Group::with_title(
        level
            .primary_title(inert(&diagnostic.message))
            .id(inert(&diagnostic.code)),
    );
    let mut origin = Origin::path(Inert(cwd.shorten(&diagnostic.path)).to_string());
    if let Some(Location { start, .. }) = diagnostic.location {
        origin = origin
            .line(start.line as usize)
            .char_column(start.column as usize);
    }
    group = group.element(origin);
    if let Some(location) = &diagnostic.location {
        group = group.elements(snippets(location, diagnostic.related.as_ref()));
    }
    group.elements(super::advice(diagnostic).map(|advice| Level::HELP.message(inert(advice))))
}

/// One snippet if both places are on one line, else one each.
fn snippets<'a>(
    primary: &Location,
    related: Option<&Location>,
) -> Vec<Snippet<'a, Annotation<'a>>> {
    let snippet = |location: &Location, kind| {
        Snippet::source(line(location))
            .line_start(location.start.line as usize)
            .annotation(annotation(location, kind))
    };
    let first = snippet(primary, AnnotationKind::Primary);
    match related {
        None => vec![first],
        Some(related)
            if related.start.line == primary.start.line && line(related) == line(primary) =>
        {
            vec![first.annotation(annotation(related, AnnotationKind::Context))]
        }
        Some(related) => vec![first, snippet(related, AnnotationKind::Context)],
    }
}

fn line(location: &Location) -> String {
    [&location.before, &location.marked, &location.after]
        .map(|part| inert(part))
        .concat()
        + "\n"
}

fn annotation<'a>(location: &Location, kind: AnnotationKind) -> Annotation<'a> {
    let start = inert(&location.before).len();
    let label = location
        .label
        .as_deref()
        .map(|label| inert(label).into_owned());
    kind.span(start..start + inert(&location.marked).len())
        .label(label)
}

/// Text that keeps its lines and tabs, which the renderer lays out, and can control nothing else.
fn inert(text: &str) -> Cow<'_, str> {
    let controls = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    if text.contains(controls) {
        text.replace(controls, "\u{fffd}").into()
    } else {
        text.into()
    }
}
