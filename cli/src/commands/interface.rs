//! `sfnd interface`: a module's declarations, without bodies.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;
use sfnd_protocol::{Declaration, Import, Module, ModuleInterface, Purpose, question};
use sfnd_session::absolute;

use super::asking::{Asking, JsonDiagnostic, exit_code};
use crate::column::Column;
use crate::diagnostics::print_excerpts;
use crate::output::{self, DIM, Inert, WorkingDirectory};
use crate::unsaved;

/// It need not exist. As a test, it sees dev-dependencies too.
const IMPORTER: &str = "interface_test.sfn";

#[derive(clap::Args)]
pub struct Arguments {
    /// Source files, directories of them, or what an import would name, such as sfn/json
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
    let files = arguments
        .files
        .iter()
        .map(|it| locate(it, &arguments.asking));
    let files = files.collect::<anyhow::Result<_>>()?;
    let interfaces = arguments.asking.ask(question::Interface { files })?;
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

/// Where there is no such path, the module that a file in this directory would import by that name.
fn locate(argument: &Path, asking: &Asking) -> anyhow::Result<String> {
    let name = argument.to_str().filter(|_| !argument.exists());
    if let Some(name) = name
        && let Ok(import) = unsaved::Import::parse(name)
    {
        let importer = unsaved::from_imports(Path::new(IMPORTER), &[import])?;
        let question = question::Resolve {
            purpose: Purpose::Check,
            entries: vec![importer.path.clone()],
        };
        let resolution = asking.ask_about(Some(importer), question)?;
        let is_named = |it: &Module| matches!(it.slug.strip_prefix(name), Some("" | "/mod"));
        if let Some(module) = resolution.modules.into_iter().find(is_named) {
            return Ok(module.path);
        }
    }
    Ok(absolute(argument)?)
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
        writeln!(out, "{}", wrapped(&statement(import)))?;
    }
    for declaration in &interface.declarations {
        let signature = &declaration.signature;
        if declaration.members.is_empty() {
            writeln!(out, "{}", wrapped(&format!("{signature};")))?;
            continue;
        }
        writeln!(out, "{}", wrapped(&format!("{signature} {{")))?;
        let end = if declaration.kind == "enum" { ',' } else { ';' };
        for member in &declaration.members {
            writeln!(out, "    {}", wrapped(&format!("{member}{end}")))?;
        }
        writeln!(out, "}}")?;
    }
    out.flush()
}

fn wrapped(text: &str) -> Column<'_> {
    Column { indent: 4, text }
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
