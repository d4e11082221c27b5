//! `sfnd resolve`: each entry's source set and bindings.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::value::to_raw_value;
use sfnd_protocol::{Binding, Module, Resolution, ResolvedEntry, question};
use sfnd_session::all_absolute;

use super::asking::{Asking, For, JsonDiagnostic, JsonModule, exit_code};
use crate::diagnostics::{print_excerpts, severity_name};
use crate::output::{self, BOLD, DIM, Inert, NAME, WorkingDirectory, count};
use crate::unsaved::{self, Import};

/// One long name should not push a whole column off the screen.
const WIDEST_COLUMN: usize = 36;

#[derive(clap::Args)]
pub struct Arguments {
    /// Source files. A directory stands for its sources, its tests or its package
    #[arg(required = true, value_name = "ENTRY")]
    entries: Vec<PathBuf>,
    /// The command that the source set is for
    #[arg(long = "for", value_name = "COMMAND", default_value = "check")]
    purpose: For,
    /// Take the entry to hold only these imports; may be repeated
    #[arg(long = "import", value_name = "SPECIFIER[:NAME,...]", value_parser = Import::parse)]
    imports: Vec<Import>,
    /// Take the entry's text from standard input
    #[arg(long, conflicts_with = "imports")]
    stdin: bool,
    /// Print tab-separated lines, for programs that read no JSON
    #[arg(long, conflicts_with = "json")]
    tsv: bool,
    #[command(flatten)]
    asking: Asking,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let question = question::Resolve {
        purpose: arguments.purpose.into(),
        entries: all_absolute(&arguments.entries)?,
    };
    let entry = |flag| unsaved::only(&arguments.entries, flag);
    let text = match (arguments.stdin, &arguments.imports[..]) {
        (true, _) => Some(unsaved::from_stdin(entry("--stdin")?)?),
        (false, []) => None,
        (false, imports) => Some(unsaved::from_imports(entry("--import")?, imports)?),
    };
    let resolution = arguments.asking.ask_about(text, question)?;
    let cwd = WorkingDirectory::current();
    if arguments.asking.json {
        print_json(&resolution, &cwd)?;
    } else if arguments.tsv {
        print_table(&resolution)?;
    } else {
        for (index, entry) in resolution.entries.iter().enumerate() {
            print_entry(entry, &resolution.modules, index > 0, &cwd)?;
            print_excerpts(&entry.diagnostics, &cwd)?;
        }
    }
    Ok(exit_code(
        resolution
            .entries
            .iter()
            .flat_map(|entry| &entry.diagnostics),
    ))
}

#[derive(Serialize)]
struct JsonEntry<'a, M> {
    entry: &'a str,
    slug: &'a str,
    modules: Vec<&'a M>,
    bindings: Vec<JsonBinding<'a>>,
    diagnostics: Vec<JsonDiagnostic<'a>>,
}

#[derive(Serialize)]
struct JsonBinding<'a> {
    name: &'a str,
    from: &'a str,
    module: Option<&'a str>,
    path: Option<&'a str>,
    symbol: Option<&'a str>,
    kind: Option<&'a str>,
    signature: Option<&'a str>,
    effects: &'a [String],
}

fn print_json(resolution: &Resolution, cwd: &WorkingDirectory) -> io::Result<()> {
    let modules = resolution.modules.iter().map(|it| JsonModule::new(it, cwd));
    if resolution.entries.len() == 1 {
        return print_json_lines(resolution, &Vec::from_iter(modules), cwd);
    }
    // Most modules are in many sets, so each is encoded once.
    let encoded = modules.map(|module| to_raw_value(&module));
    print_json_lines(resolution, &encoded.collect::<Result<Vec<_>, _>>()?, cwd)
}

fn print_json_lines(
    resolution: &Resolution,
    table: &[impl Serialize],
    cwd: &WorkingDirectory,
) -> io::Result<()> {
    let mut out = output::plain();
    for entry in &resolution.entries {
        let modules = entry
            .modules
            .iter()
            .filter_map(|index| table.get(*index as usize));
        let bindings = entry
            .bindings
            .iter()
            .map(|it| json_binding(it, &resolution.modules, cwd));
        let line = JsonEntry {
            entry: cwd.shorten(&entry.entry.path),
            slug: &entry.entry.slug,
            modules: modules.collect(),
            bindings: bindings.collect(),
            diagnostics: JsonDiagnostic::all(&entry.diagnostics, cwd),
        };
        output::json_line(&mut out, &line)?;
    }
    out.flush()
}

fn json_binding<'a>(
    binding: &'a Binding,
    modules: &'a [Module],
    cwd: &WorkingDirectory,
) -> JsonBinding<'a> {
    let target = binding.target.as_ref();
    let module = target.and_then(|target| modules.get(target.module as usize));
    JsonBinding {
        name: &binding.name,
        from: &binding.specifier,
        module: module.map(|module| module.slug.as_str()),
        path: module.map(|module| cwd.shorten(&module.path)),
        symbol: target.map(|target| target.name.as_str()),
        kind: target.map(|target| target.kind.as_str()),
        signature: target.map(|target| target.signature.as_str()),
        effects: target.map_or(&[], |target| &target.effects),
    }
}

fn print_table(resolution: &Resolution) -> io::Result<()> {
    let mut out = output::plain();
    let mut row = |cells: &[&str]| {
        let escape = |cell: &&str| {
            let cell = cell.replace('\\', r"\\").replace('\t', r"\t");
            cell.replace('\n', r"\n").replace('\r', r"\r")
        };
        writeln!(
            out,
            "{}",
            Vec::from_iter(cells.iter().map(escape)).join("\t")
        )
    };
    let module = |index: u32| resolution.modules.get(index as usize);
    for entry in &resolution.entries {
        row(&["entry", &entry.entry.slug, &entry.entry.path])?;
        for Module { slug, path } in entry.modules.iter().filter_map(|index| module(*index)) {
            row(&["module", slug, path])?;
        }
        for Binding { name, target, .. } in &entry.bindings {
            match target
                .as_ref()
                .and_then(|it| Some((it, module(it.module)?)))
            {
                Some((it, module)) => {
                    row(&["binding", name, &module.slug, &it.name, &it.signature])?
                }
                None => row(&["binding", name, "", "", ""])?,
            }
        }
        for it in &entry.diagnostics {
            let severity = severity_name(it.severity);
            let line = it.location.as_ref().map_or(0, |at| at.start.line);
            row(&[severity, &it.code, &it.path, &line.to_string(), &it.message])?;
        }
    }
    out.flush()
}

fn print_entry(
    entry: &ResolvedEntry,
    table: &[Module],
    is_later: bool,
    cwd: &WorkingDirectory,
) -> io::Result<()> {
    // An entry that was never found has nothing to show but its diagnostic.
    if entry.entry.slug.is_empty() {
        return Ok(());
    }
    let mut out = output::styled();
    let module = |index: u32| table.get(index as usize);
    let (gap, path) = (
        if is_later { "\n" } else { "" },
        Inert(cwd.shorten(&entry.entry.path)),
    );
    let size = count(entry.modules.len(), "module");
    writeln!(out, "{gap}{BOLD}{path}{BOLD:#} takes {size}")?;
    let modules = || entry.modules.iter().filter_map(|index| module(*index));
    let width = column_width(modules().map(|module| &module.slug));
    for Module { slug, path } in modules() {
        writeln!(
            out,
            "  {:width$}  {DIM}{}{DIM:#}",
            Inert(slug),
            Inert(cwd.shorten(path))
        )?;
    }
    if !entry.bindings.is_empty() {
        writeln!(out, "and imports {}", count(entry.bindings.len(), "name"))?;
    }
    let width = column_width(entry.bindings.iter().map(|binding| &binding.name));
    for binding in &entry.bindings {
        write!(out, "  {NAME}{:width$}{NAME:#}  ", Inert(&binding.name))?;
        match binding
            .target
            .as_ref()
            .and_then(|it| Some((it, module(it.module)?)))
        {
            Some((target, module)) => {
                let (signature, slug) = (Inert(&target.signature), Inert(&module.slug));
                writeln!(out, "{signature}  {DIM}in {slug}{DIM:#}")?;
            }
            None => writeln!(
                out,
                "{DIM}from \"{}\", not in the set{DIM:#}",
                Inert(&binding.specifier)
            )?,
        }
    }
    out.flush()
}

fn column_width<'a>(cells: impl Iterator<Item = &'a String>) -> usize {
    let widths = cells.map(|cell| cell.chars().count());
    widths.max().unwrap_or(0).min(WIDEST_COLUMN)
}
