//! `sfnd interface`: a module's declarations, without bodies.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::{Answer, Declaration, Import, ModuleInterface, Question};

use super::asking::{Asking, JsonDiagnostic, exit_code, wrong_answer};
use crate::diagnostics::print_excerpts;
use crate::output::{self, DIM, Inert, WorkingDirectory};
use crate::query::all_absolute;

#[derive(clap::Args)]
pub struct Arguments {
    /// Source files, or directories of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    asking: Asking,
}

#[derive(Serialize)]
struct JsonInterface<'a> {
    file: &'a str,
    slug: &'a str,
    imports: &'a [Import],
    declarations: Vec<&'a Declaration>,
    /// Apart, because `sfn` counts them neither as externs nor as globals.
    extern_variables: Vec<&'a Declaration>,
    diagnostics: Vec<JsonDiagnostic<'a>>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let files = all_absolute(&arguments.files)?;
    let Answer::Interface(interfaces) = arguments.asking.ask(Question::Interface { files })? else {
        return Err(wrong_answer());
    };
    let cwd = WorkingDirectory::current();
    if arguments.asking.json {
        let mut out = output::plain();
        for interface in &interfaces {
            let (extern_variables, declarations) = interface
                .declarations
                .iter()
                .partition(|it| it.kind == "extern-variable");
            let line = JsonInterface {
                file: cwd.shorten(&interface.module.path),
                slug: &interface.module.slug,
                imports: &interface.imports,
                declarations,
                extern_variables,
                diagnostics: JsonDiagnostic::all(&interface.diagnostics, &cwd),
            };
            output::json_line(&mut out, &line)?;
        }
        out.flush()?;
    } else {
        for (index, interface) in interfaces.iter().enumerate() {
            if !interface.module.slug.is_empty() {
                print(interface, index > 0, &cwd)?;
            }
            print_excerpts(&interface.diagnostics, &cwd)?;
        }
    }
    Ok(exit_code(interfaces.iter().flat_map(|it| &it.diagnostics)))
}

fn print(interface: &ModuleInterface, is_later: bool, cwd: &WorkingDirectory) -> io::Result<()> {
    let mut out = output::styled();
    let (slug, path) = (
        Inert(&interface.module.slug),
        Inert(cwd.shorten(&interface.module.path)),
    );
    writeln!(
        out,
        "{}{DIM}// {slug} ({path}){DIM:#}",
        if is_later { "\n" } else { "" }
    )?;
    for import in interface.imports.iter().filter(|import| import.reexport) {
        writeln!(out, "{}", Inert(&statement(import)))?;
    }
    for declaration in &interface.declarations {
        let signature = Inert(&declaration.signature);
        if declaration.members.is_empty() {
            writeln!(out, "{signature};")?;
            continue;
        }
        writeln!(out, "{signature} {{")?;
        let end = if declaration.kind == "enum" { ',' } else { ';' };
        for member in &declaration.members {
            writeln!(out, "    {}{end}", Inert(member))?;
        }
        writeln!(out, "}}")?;
    }
    out.flush()
}

/// An import as it would be written.
pub fn statement(import: &Import) -> String {
    let keyword = if import.reexport { "export" } else { "import" };
    format!(
        "{keyword} {{ {} }} from \"{}\";",
        import.names.join(", "),
        import.specifier
    )
}
