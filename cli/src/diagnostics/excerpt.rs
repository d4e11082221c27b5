//! Source excerpts with carets.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::thread;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use sfnd_protocol::{Diagnostic, Location, Severity};

use crate::column::wrap;
use crate::output::{Inert, WorkingDirectory};

/// For a pipe or a log, which has no width of its own.
const DEFAULT_WIDTH: usize = 140;
/// What stands before a sentence: `warning[W0210]: `, or the gutter and `= help: `.
const WIDEST_PREFIX: usize = 16;
const BUFFER_BYTES: usize = 64 * 1024;
/// They take several times as long to draw as a thread takes to start.
const EXCERPTS_FOR_A_THREAD: usize = 64;
const MOST_CARETS: usize = 72;
/// Past it, a place is named without an excerpt.
const FURTHEST_COLUMN: u32 = 10_000;

/// Shows diagnostics on standard error, so that they stay out of a pipe.
pub fn print_excerpts<'a>(
    diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    cwd: &WorkingDirectory,
) -> io::Result<()> {
    let diagnostics = Vec::from_iter(diagnostics);
    if diagnostics.is_empty() {
        return Ok(());
    }
    let (drawer, mut out) = Drawer::for_stderr(cwd);
    let draw = |all: &[&Diagnostic]| String::from_iter(all.iter().map(|it| drawer.draw(it)));
    let threads = match diagnostics.len() / EXCERPTS_FOR_A_THREAD {
        0 | 1 => 1,
        most => thread::available_parallelism().map_or(1, |it| most.min(it.get())),
    };
    let mut shares = diagnostics.chunks(diagnostics.len().div_ceil(threads));
    thread::scope(|scope| {
        let first = shares.next().unwrap_or_default();
        let spawn = |share| {
            (
                share,
                thread::Builder::new().spawn_scoped(scope, move || draw(share)),
            )
        };
        let others = Vec::from_iter(shares.map(spawn));
        out.write_all(draw(first).as_bytes())?;
        for (share, helper) in others {
            let drawn = helper.ok().and_then(|it| it.join().ok());
            out.write_all(drawn.unwrap_or_else(|| draw(share)).as_bytes())?;
        }
        out.flush()
    })
}

/// For a report, which has no styles and no width.
pub fn plain_excerpts(diagnostics: &[Diagnostic], cwd: &WorkingDirectory) -> String {
    let renderer = Renderer::plain().term_width(DEFAULT_WIDTH);
    let render = |it| renderer.render(&[group(it, cwd, None)]) + "\n\n";
    diagnostics.iter().map(render).collect()
}

/// Stops at the first excerpt for which there is no room. Returns how many were shown.
pub fn print_excerpts_while<'a>(
    diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    cwd: &WorkingDirectory,
    mut has_room_for: impl FnMut(&str) -> bool,
) -> io::Result<usize> {
    let ((drawer, mut out), mut shown) = (Drawer::for_stderr(cwd), 0);
    let excerpts = diagnostics.into_iter().map(|it| drawer.draw(it));
    for excerpt in excerpts.take_while(|it| has_room_for(it)) {
        out.write_all(excerpt.as_bytes())?;
        shown += 1;
    }
    out.flush().map(|()| shown)
}

struct Drawer<'a> {
    renderer: Renderer,
    cwd: &'a WorkingDirectory,
    /// Of the terminal, if there is one.
    columns: Option<usize>,
}

impl<'a> Drawer<'a> {
    fn for_stderr(cwd: &'a WorkingDirectory) -> (Self, impl Write) {
        let (renderer, passing) = match AutoStream::choice(&io::stderr()) {
            // Plain text has no styles to strip.
            ColorChoice::Never => (Renderer::plain(), ColorChoice::AlwaysAnsi),
            choice => (Renderer::styled(), choice),
        };
        let columns =
            terminal_size::terminal_size_of(io::stderr()).map(|(width, _)| width.0.into());
        let drawer = Self {
            renderer: renderer.term_width(columns.unwrap_or(DEFAULT_WIDTH)),
            cwd,
            columns,
        };
        let stream = AutoStream::new(io::stderr().lock(), passing);
        (drawer, BufWriter::with_capacity(BUFFER_BYTES, stream))
    }

    fn draw(&self, diagnostic: &Diagnostic) -> String {
        (self.renderer).render(&[group(diagnostic, self.cwd, self.columns)]) + "\n\n"
    }
}

/// Sentences are wrapped to the `columns` of a terminal. In a log each stays on one line.
fn group<'a>(
    diagnostic: &'a Diagnostic,
    cwd: &WorkingDirectory,
    columns: Option<usize>,
) -> Group<'a> {
    let sentence = |text| match columns {
        Some(columns) => wrap(&inert(text), columns.saturating_sub(WIDEST_PREFIX))
            .join("\n")
            .into(),
        None => inert(text),
    };
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level
        .primary_title(sentence(&diagnostic.message))
        .id(inert(&diagnostic.code));
    let path = Inert(cwd.shorten(&diagnostic.path)).to_string();
    let group = match &diagnostic.location {
        Some(location) if is_showable(location) => {
            let related = diagnostic.related.as_ref().filter(|it| is_showable(it));
            title.elements(snippets(&path, location, related))
        }
        Some(Location { start, .. }) => title.element(
            Origin::path(path)
                .line(start.line as usize)
                .char_column(start.column as usize),
        ),
        None => title.element(Origin::path(path)),
    };
    group.elements(super::advice(diagnostic).map(|advice| Level::HELP.message(sentence(advice))))
}

fn is_showable(location: &Location) -> bool {
    location.start.column <= FURTHEST_COLUMN
}

/// One snippet if both places are on one line, else one each.
fn snippets<'a>(
    path: &str,
    primary: &Location,
    related: Option<&Location>,
) -> Vec<Snippet<'a, Annotation<'a>>> {
    let snippet = |location: &Location, kind| {
        let snippet = Snippet::source(line(location)).line_start(location.start.line as usize);
        snippet
            .path(path.to_owned())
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
    format!(
        "{}{}{}\n",
        before(location),
        inert(&location.marked),
        inert(&location.after)
    )
}

/// The renderer counts the column itself, so what was cut off a long line is made up with spaces.
fn before(location: &Location) -> String {
    let cut = (location.start.column as usize).saturating_sub(location.before.len() + 1);
    " ".repeat(cut) + &inert(&location.before)
}

fn annotation<'a>(location: &Location, kind: AnnotationKind) -> Annotation<'a> {
    let start = before(location).len();
    let length = inert(&location.marked).floor_char_boundary(MOST_CARETS);
    let label = location
        .label
        .as_deref()
        .map(|label| inert(label).into_owned());
    kind.span(start..start + length).label(label)
}

/// Text that keeps its lines and tabs, which the renderer lays out, and can control nothing else.
fn inert(text: &str) -> Cow<'_, str> {
    let controls = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    // Most text is printable ASCII, and this test is vectorised.
    let is_printable = text
        .bytes()
        .fold(true, |all, it| all & matches!(it, b' '..=b'~'));
    if !is_printable && text.contains(controls) {
        text.replace(controls, "\u{fffd}").into()
    } else {
        text.into()
    }
}
