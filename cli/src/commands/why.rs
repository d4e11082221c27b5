//! `sfnd why`: the chain of imports that brings a module into a source set.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::{Explanation, Import, Origin, question};
use sfnd_session::absolute;

use super::asking::{Asking, For, JsonDiagnostic, JsonModule, exit_code};
use super::interface::statement;
use crate::diagnostics::print_excerpts;
use crate::output::{self, BOLD, DIM, Inert, WorkingDirectory};

const MOST_NAMES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file whose source set is meant, or a directory of them
    entry: PathBuf,
    /// A module's slug or path. For a capsule or a directory, its nearest module
    module: String,
    /// The command that the source set is for
    #[arg(long = "for", value_name = "COMMAND", default_value = "check")]
    purpose: For,
    #[command(flatten)]
    asking: Asking,
}

#[derive(Serialize)]
struct JsonExplanation<'a> {
    entry: &'a str,
    module: &'a str,
    origin: Option<&'a str>,
    chain: Vec<JsonLink<'a>>,
    diagnostics: Vec<JsonDiagnostic<'a>>,
}

#[derive(Serialize)]
struct JsonLink<'a> {
    #[serde(flatten)]
    module: JsonModule<'a>,
    line: Option<u32>,
    import: Option<&'a Import>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let entry = absolute(&arguments.entry)?;
    let question = question::Why {
        purpose: arguments.purpose.into(),
        entry: entry.clone(),
        slug: arguments.module.clone(),
        path: absolute(Path::new(&arguments.module))?,
    };
    let explanation = arguments.asking.ask(question)?;
    let cwd = WorkingDirectory::current();
    let (entry, module) = (cwd.shorten(&entry), &arguments.module);
    if arguments.asking.json {
        let chain = explanation.chain.iter().map(|link| JsonLink {
            module: JsonModule::new(&link.module, &cwd),
            line: link.import.as_ref().map(|(line, _)| *line),
            import: link.import.as_ref().map(|(_, import)| import),
        });
        let line = JsonExplanation {
            entry,
            module,
            origin: explanation.origin.map(|origin| describe(origin).0),
            chain: chain.collect(),
            diagnostics: JsonDiagnostic::all(&explanation.diagnostics, &cwd),
        };
        output::json_line(&mut io::stdout(), &line)?;
    } else {
        print_excerpts(&explanation.diagnostics, &cwd)?;
        if arguments.entry.exists() {
            print(&explanation, Inert(entry), Inert(module), &cwd)?;
        }
    }
    Ok(match explanation.origin {
        Some(_) => exit_code(&explanation.diagnostics),
        None => ExitCode::FAILURE,
    })
}

fn print(
    explanation: &Explanation,
    entry: Inert,
    module: Inert,
    cwd: &WorkingDirectory,
) -> io::Result<()> {
    let mut out = output::styled();
    let Some(origin) = explanation.origin else {
        writeln!(
            out,
            "{BOLD}{module}{BOLD:#} is not in the source set of {entry}"
        )?;
        if let Some(similar) = &explanation.similar {
            writeln!(out, "did you mean {BOLD}{}{BOLD:#}?", Inert(similar))?;
        }
        return out.flush();
    };
    writeln!(
        out,
        "{BOLD}{module}{BOLD:#} is in the set {}:",
        describe(origin).1
    )?;
    for link in &explanation.chain {
        let path = Inert(cwd.shorten(&link.module.path));
        let Some((line, import)) = &link.import else {
            writeln!(out, "  {BOLD}{path}{BOLD:#}")?;
            continue;
        };
        let mut import = import.clone();
        if import.names.len() > MOST_NAMES_SHOWN {
            import.names.splice(MOST_NAMES_SHOWN.., ["…".to_owned()]);
        }
        writeln!(
            out,
            "  {path}:{line}\n    {DIM}{}{DIM:#}",
            Inert(&statement(&import))
        )?;
    }
    out.flush()
}

/// For programs, and for people.
fn describe(origin: Origin) -> (&'static str, &'static str) {
    match origin {
        Origin::Entry => ("entry", "through the entry's own imports"),
        Origin::Runtime => ("runtime", "because the runtime needs it"),
        Origin::ImplicitProvider => ("implicit-provider", "through an implicit provider"),
        Origin::Package => ("package", "because a package build takes all its sources"),
        Origin::Unfiltered => ("unfiltered", "because SAILFIN_CAPSULE_FILTER is off"),
    }
}
