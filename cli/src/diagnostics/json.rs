//! The `sailfin-check/1` document. Its fields and their order are those of `sfn check --json`.

use serde::Serialize;
use sfnd_protocol::{CheckReport, Diagnostic, Edit, Location};

use super::Tally;
use crate::output::WorkingDirectory;

#[derive(Serialize)]
pub struct Document<'a> {
    schema_version: &'static str,
    command: &'static str,
    exit_code: u8,
    summary: Summary,
    events: Vec<Event<'a>>,
}

#[derive(Serialize)]
struct Summary {
    files_checked: u32,
    errors: usize,
    warnings: usize,
    /// Reserved by the schema.
    duration_ms: u32,
    /// Ours, and absent where there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    declarations_unchecked: Option<usize>,
}

#[derive(Serialize)]
struct Event<'a> {
    kind: &'static str,
    code: &'a str,
    severity: &'static str,
    producer: &'a str,
    file_path: &'a str,
    message: &'a str,
    primary: Option<Place<'a>>,
    secondary: Vec<Place<'a>>,
    suggestion: Option<Suggestion<'a>>,
}

#[derive(Serialize)]
struct Place<'a> {
    line: u32,
    column: u32,
    lexeme: &'a str,
    label: Option<&'a str>,
}

#[derive(Serialize)]
struct Suggestion<'a> {
    message: &'a str,
    edits: Vec<Replacement<'a>>,
}

#[derive(Serialize)]
struct Replacement<'a> {
    start_line: u32,
    start_column: u32,
    end_line: u32,
    end_column: u32,
    replacement: &'a str,
}

impl<'a> Document<'a> {
    pub fn new(report: &'a CheckReport, exit_code: u8, cwd: &WorkingDirectory) -> Self {
        let Tally {
            errors,
            warnings,
            unchecked,
        } = Tally::of(&report.diagnostics);
        Self {
            schema_version: "sailfin-check/1",
            command: "sfn check",
            exit_code,
            summary: Summary {
                files_checked: report.files_checked,
                errors,
                warnings,
                duration_ms: 0,
                declarations_unchecked: (unchecked > 0).then_some(unchecked),
            },
            events: report
                .diagnostics
                .iter()
                .map(|it| Event::new(it, cwd))
                .collect(),
        }
    }
}

impl<'a> Event<'a> {
    fn new(diagnostic: &'a Diagnostic, cwd: &WorkingDirectory) -> Self {
        Self {
            kind: "diagnostic",
            code: &diagnostic.code,
            severity: super::severity_name(diagnostic.severity),
            producer: &diagnostic.producer,
            file_path: cwd.shorten(&diagnostic.path),
            message: &diagnostic.message,
            primary: diagnostic.location.as_ref().map(Place::from),
            secondary: diagnostic.related.iter().map(Place::from).collect(),
            suggestion: diagnostic.suggestion.as_ref().map(|it| Suggestion {
                message: &it.message,
                edits: it.edits.iter().map(Replacement::from).collect(),
            }),
        }
    }
}

impl<'a> From<&'a Location> for Place<'a> {
    fn from(location: &'a Location) -> Self {
        Self {
            line: location.start.line,
            column: location.start.column,
            lexeme: &location.marked,
            label: location.label.as_deref(),
        }
    }
}

impl<'a> From<&'a Edit> for Replacement<'a> {
    fn from(edit: &'a Edit) -> Self {
        Self {
            start_line: edit.start.line,
            start_column: edit.start.column,
            end_line: edit.end.line,
            end_column: edit.end.column,
            replacement: &edit.replacement,
        }
    }
}
