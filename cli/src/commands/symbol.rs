//! What the commands about one symbol have in common: how it is named, and how a refusal is shown.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use sfnd_engine::Answerable;
use sfnd_protocol::editor::{Place, Refusal, RefusalKind, Subject};
use sfnd_session::absolute;

use super::asking::Asking;
use crate::output::{self, BAD, Inert, WorkingDirectory};

const MOST_PLACES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct SymbolArgs {
    /// FILE:LINE:COLUMN; a NAME or TYPE.MEMBER that the workspace declares once; or FILE:NAME
    symbol: String,
    #[command(flatten)]
    asking: Asking,
}

#[derive(Serialize)]
pub struct JsonPlace<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    end_column: u32,
    text: &'a str,
}

#[derive(Serialize)]
struct JsonRefusal<'a> {
    refused: &'static str,
    message: &'a str,
    places: Vec<JsonPlace<'a>>,
}

impl SymbolArgs {
    /// Asks about the symbol. `show` gets any answer but a refusal, and whether it is wanted as JSON.
    pub fn answer<T, Q: Answerable<Answer = Result<T, Refusal>>>(
        &self,
        question: impl FnOnce(Subject) -> Q,
        show: impl FnOnce(T, bool, &WorkingDirectory) -> anyhow::Result<ExitCode>,
    ) -> anyhow::Result<ExitCode> {
        let (cwd, as_json) = (WorkingDirectory::current(), self.asking.json);
        match self.asking.ask(question(self.subject()?))? {
            Ok(answer) => show(answer, as_json, &cwd),
            Err(refusal) => Ok(refused(&refusal, as_json, &cwd)?),
        }
    }

    fn subject(&self) -> anyhow::Result<Subject> {
        let symbol = &self.symbol;
        let path = |file: &str| absolute(Path::new(file));
        let (file, last) = symbol.rsplit_once(':').unwrap_or((".", symbol));
        let position = file
            .rsplit_once(':')
            .and_then(|(file, line)| Some((file, line.parse().ok()?, last.parse().ok()?)));
        if let Some((file, line, column)) = position {
            let path = path(file)?;
            return Ok(Subject::Position { path, line, column });
        }
        let is_name = |it: &str| {
            it.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
                && it.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        anyhow::ensure!(
            last.split('.').all(is_name) && !last.ends_with(".sfn"),
            "{symbol:?} names no symbol; write FILE:LINE:COLUMN, NAME or FILE:NAME"
        );
        let (near, name) = (path(file)?, last.to_owned());
        Ok(Subject::Name { near, name })
    }
}

impl<'a> JsonPlace<'a> {
    pub fn new(place: &'a Place, cwd: &WorkingDirectory) -> Self {
        Self {
            file: cwd.shorten(&place.path),
            line: place.range.start.line + 1,
            column: place.range.start.utf8_column + 1,
            end_column: place.range.end.utf8_column + 1,
            text: &place.line_text,
        }
    }
}

/// `FILE:LINE:COLUMN`, as the commands take it and as a diagnostic counts.
pub fn position(place: &Place, cwd: &WorkingDirectory) -> String {
    let JsonPlace {
        file, line, column, ..
    } = JsonPlace::new(place, cwd);
    format!("{}:{line}:{column}", Inert(file))
}

/// As a compiler or `grep -n` lists it.
pub fn listed(place: &Place, cwd: &WorkingDirectory) -> String {
    format!(
        "{}: {}",
        position(place, cwd),
        Inert(place.line_text.trim())
    )
}

/// What is true of the code exits with 1, and a mistake in the arguments with 2.
fn refused(refusal: &Refusal, as_json: bool, cwd: &WorkingDirectory) -> io::Result<ExitCode> {
    let (name, code) = match refusal.kind {
        RefusalKind::NoSymbol => ("no-symbol", 1),
        RefusalKind::ReadOnly => ("read-only", 1),
        RefusalKind::Conflict => ("conflict", 1),
        RefusalKind::BadPlace => ("bad-place", 2),
        RefusalKind::Ambiguous => ("ambiguous", 2),
        RefusalKind::InvalidName => ("invalid-name", 2),
    };
    if as_json {
        let line = JsonRefusal {
            refused: name,
            message: &refusal.message,
            places: Vec::from_iter(refusal.places.iter().map(|it| JsonPlace::new(it, cwd))),
        };
        output::json_line(&mut io::stdout(), &line)?;
        return Ok(ExitCode::from(code));
    }
    let mut out = anstream::stderr().lock();
    writeln!(out, "{BAD}error{BAD:#}: {}", Inert(&refusal.message))?;
    for place in refusal.places.iter().take(MOST_PLACES_SHOWN) {
        writeln!(out, "  {}", listed(place, cwd))?;
    }
    if refusal.places.len() > MOST_PLACES_SHOWN {
        writeln!(
            out,
            "  and {} more",
            refusal.places.len() - MOST_PLACES_SHOWN
        )?;
    }
    if refusal.kind == RefusalKind::Ambiguous {
        writeln!(out, "name one by FILE:LINE:COLUMN or FILE:NAME")?;
    }
    Ok(ExitCode::from(code))
}
