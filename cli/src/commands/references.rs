//! `sfnd references`: every name that means one symbol.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::editor::{References, Role};

use super::asking::Asking;
use super::symbol::{JsonPlace, SymbolArgs, listed, refused};
use crate::output::{self, WorkingDirectory};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    symbol: SymbolArgs,
    #[command(flatten)]
    asking: Asking,
}

#[derive(Serialize)]
struct JsonReference<'a> {
    #[serde(flatten)]
    place: JsonPlace<'a>,
    role: &'static str,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let question = References {
        subject: arguments.symbol.subject()?,
        within: Vec::new(),
    };
    let (cwd, as_json) = (WorkingDirectory::current(), arguments.asking.json);
    let references = match arguments.asking.ask(question)? {
        Ok(references) => references,
        Err(refusal) => return Ok(refused(&refusal, as_json, &cwd)?),
    };
    let mut out = output::plain();
    for reference in &references {
        if !as_json {
            writeln!(out, "{}", listed(&reference.place, &cwd))?;
            continue;
        }
        let role = match reference.role {
            Role::Declaration => "declaration",
            Role::Import => "import",
            Role::Read => "read",
            Role::Write => "write",
        };
        let place = JsonPlace::new(&reference.place, &cwd);
        output::json_line(&mut out, &JsonReference { place, role })?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
