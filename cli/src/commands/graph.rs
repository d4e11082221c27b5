//! `sfnd graph`: the import graph as DOT, Mermaid or JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use serde::Serialize;
use sfnd_protocol::{GraphNode, question};
use sfnd_session::all_absolute;

use super::asking::{Asking, JsonDiagnostic, exit_code};
use crate::diagnostics::print_excerpts;
use crate::output::{self, Inert, WorkingDirectory};

const NO_CAPSULE: &str = "(no capsule)";

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and directories to start from
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The language to write it in
    #[arg(long, default_value = "dot", conflicts_with = "json")]
    format: Format,
    /// What a node stands for
    #[arg(long, default_value = "module", value_name = "UNIT")]
    by: Unit,
    #[command(flatten)]
    asking: Asking,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Dot,
    Mermaid,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Unit {
    Module,
    Capsule,
}

#[derive(Serialize)]
struct Drawing<'a> {
    nodes: Vec<Node<'a>>,
    edges: BTreeSet<Edge>,
    diagnostics: Vec<JsonDiagnostic<'a>>,
}

#[derive(Serialize)]
struct Node<'a> {
    id: usize,
    name: &'a str,
    path: Option<&'a str>,
    capsule: Option<&'a str>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    from: usize,
    to: usize,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let paths = all_absolute(&arguments.paths)?;
    let graph = arguments.asking.ask(question::Graph { paths })?;
    let cwd = WorkingDirectory::current();
    let (nodes, edges) = match arguments.by {
        Unit::Module => by_module(&graph.nodes, &cwd),
        Unit::Capsule => by_capsule(&graph.nodes),
    };
    let diagnostics = JsonDiagnostic::all(&graph.diagnostics, &cwd);
    let drawing = Drawing {
        nodes,
        edges,
        diagnostics,
    };
    let mut out = output::plain();
    let format = if arguments.asking.json {
        Format::Json
    } else {
        arguments.format
    };
    match format {
        Format::Json => output::json_line(&mut out, &drawing)?,
        Format::Dot => dot(&mut out, &drawing)?,
        Format::Mermaid => mermaid(&mut out, &drawing)?,
    }
    out.flush()?;
    if !matches!(format, Format::Json) {
        print_excerpts(&graph.diagnostics, &cwd)?;
    }
    Ok(exit_code(&graph.diagnostics))
}

fn by_module<'a>(
    modules: &'a [GraphNode],
    cwd: &WorkingDirectory,
) -> (Vec<Node<'a>>, BTreeSet<Edge>) {
    let nodes = modules.iter().enumerate().map(|(id, node)| Node {
        id,
        name: &node.module.slug,
        path: Some(cwd.shorten(&node.module.path)),
        capsule: node.capsule.as_deref(),
    });
    (nodes.collect(), edges(modules).collect())
}

fn by_capsule(modules: &[GraphNode]) -> (Vec<Node<'_>>, BTreeSet<Edge>) {
    let capsules = BTreeSet::from_iter(modules.iter().map(|node| node.capsule.as_deref()));
    let ids: BTreeMap<_, _> = capsules.into_iter().zip(0..).collect();
    let id = |module: usize| Some(ids[&modules.get(module)?.capsule.as_deref()]);
    let edges = edges(modules).filter_map(|Edge { from, to }| {
        Some(Edge {
            from: id(from)?,
            to: id(to)?,
        })
    });
    let nodes = ids.iter().map(|(&capsule, &id)| Node {
        id,
        name: capsule.unwrap_or(NO_CAPSULE),
        path: None,
        capsule,
    });
    (
        nodes.collect(),
        edges.filter(|edge| edge.from != edge.to).collect(),
    )
}

fn edges(modules: &[GraphNode]) -> impl Iterator<Item = Edge> {
    let imports = modules.iter().map(|node| &node.imports).enumerate();
    imports.flat_map(|(from, imports)| {
        imports.iter().map(move |&to| Edge {
            from,
            to: to as usize,
        })
    })
}

fn dot(out: &mut impl Write, drawing: &Drawing) -> io::Result<()> {
    writeln!(
        out,
        "digraph imports {{\n  rankdir=LR;\n  node [shape=box];"
    )?;
    for node in &drawing.nodes {
        let label = Inert(node.name).to_string();
        let label = label
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;");
        writeln!(out, "  n{} [label=\"{label}\"];", node.id)?;
    }
    for Edge { from, to } in &drawing.edges {
        writeln!(out, "  n{from} -> n{to};")?;
    }
    writeln!(out, "}}")
}

fn mermaid(out: &mut impl Write, drawing: &Drawing) -> io::Result<()> {
    let escape = |c: char| match c.is_alphanumeric() || "/_-. ()".contains(c) {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    };
    writeln!(out, "flowchart LR")?;
    for node in &drawing.nodes {
        writeln!(
            out,
            "  n{}[\"{}\"]",
            node.id,
            String::from_iter(node.name.chars().map(escape))
        )?;
    }
    for Edge { from, to } in &drawing.edges {
        writeln!(out, "  n{from} --> n{to}")?;
    }
    Ok(())
}
