//! `sfnd references`: every name that means one symbol.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::editor::{Reference, References, Role};

use super::symbol::{JsonPlace, SymbolArgs, listed};
use crate::output::{self, WorkingDirectory};

#[derive(Serialize)]
struct JsonReference<'a> {
    #[serde(flatten)]
    place: JsonPlace<'a>,
    role: &'static str,
}

pub fn run(symbol: &SymbolArgs) -> anyhow::Result<ExitCode> {
    let within = Vec::new();
    symbol.answer(|subject| References { subject, within }, print)
}

fn print(
    references: Vec<Reference>,
    as_json: bool,
    cwd: &WorkingDirectory,
) -> anyhow::Result<ExitCode> {
    let mut out = output::plain();
    for reference in &references {
        if !as_json {
            writeln!(out, "{}", listed(&reference.place, cwd))?;
            continue;
        }
        let role = match reference.role {
            Role::Declaration => "declaration",
            Role::Import => "import",
            Role::Read => "read",
            Role::Write => "write",
        };
        let place = JsonPlace::new(&reference.place, cwd);
        output::json_line(&mut out, &JsonReference { place, role })?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
