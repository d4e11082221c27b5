//! Each entry's own source set, and what its imports are bound to.

use rustc_hash::FxHashMap;
use sfnd_program::imports;
use sfnd_protocol::{self as wire, Binding, BindingTarget, Purpose, Resolution, ResolvedEntry};
use sfnd_resolve::{EntryId, Graph, Meaning, NodeId, Slug, SourceSet};
use sfnd_syntax::{Arena, Severity};

use super::survey::{Empty, Survey};
use super::{Context, strings};
use crate::parallel;
use crate::render::Renderer;

pub fn answer(context: Context, purpose: Purpose, entries: &[String]) -> Resolution {
    let survey = Survey::new(context, purpose, entries, Empty::IsAFault);
    let resolved = parallel::map(&survey.named, |named| match named {
        Ok(entry) if !context.view.is_cancelled() => Some(resolve(&survey, *entry)),
        _ => None,
    });
    let mut table = ModuleTable::new(&survey);
    let entries = (survey.named.iter().zip(resolved)).filter_map(|(named, resolved)| {
        Some(match named {
            Ok(_) => resolved.map(|(set, entry)| table.number(&set, entry))?,
            Err(fault) => {
                let (entry, diagnostics) = survey.missing_module(fault);
                let (modules, bindings) = Default::default();
                ResolvedEntry {
                    entry,
                    modules,
                    bindings,
                    diagnostics,
                }
            }
        })
    });
    Resolution {
        entries: entries.collect(),
        modules: table.modules,
    }
}

/// Its modules are still numbered as the graph numbers them.
fn resolve(survey: &Survey, entry: EntryId) -> (SourceSet, ResolvedEntry) {
    let graph = &survey.graph;
    let node = graph[entry].node;
    let set = graph.source_set(entry);
    let mut diagnostics = own_faults(survey, node);
    diagnostics.extend(survey.set_faults(entry, &set));
    let resolved = ResolvedEntry {
        entry: survey.module(node, graph.slug(&set, node)),
        modules: set.modules.iter().map(|module| module.0).collect(),
        bindings: bindings(graph, node),
        diagnostics,
    };
    (set, resolved)
}

fn own_faults(survey: &Survey, node: NodeId) -> Vec<wire::Diagnostic> {
    let graph = &survey.graph;
    let faults = graph.import_faults(node, &mut |_| {});
    let text = (!faults.is_empty()).then(|| survey.view.text(&graph[node].path));
    let Some(text) = text.flatten() else {
        return survey.node_faults(node).to_vec();
    };
    let arena = Arena::new();
    let module = sfnd_syntax::parse(&arena, &text).module;
    let (context, types) = (
        survey.module_context(node),
        sfnd_semantics::Arena::default(),
    );
    let semantics = sfnd_semantics::Semantics::of(&types, module, &context);
    let graded = imports::grade(&context, faults, &semantics, &[], survey.dialect()).into_iter();
    let renderer = Renderer::new(&graph[node].path, &text);
    // A set that lacks a module is at fault even if the program does without it.
    let diagnostics = graded.map(|graded| match graded.is_missing_module {
        true => graded.diagnostic.with_severity(Severity::Error),
        false => graded.diagnostic,
    });
    survey
        .read_errors(node)
        .into_iter()
        .chain(diagnostics)
        .map(|diagnostic| renderer.render(diagnostic))
        .collect()
}

fn bindings(graph: &Graph, node: NodeId) -> Vec<Binding> {
    let mut bindings = Vec::new();
    for (import, edge) in graph[node].imports() {
        bindings.extend(import.names.iter().map(|imported| Binding {
            name: imported.local().to_string(),
            specifier: import.specifier.to_string(),
            target: match graph.imported(edge, &imported.name) {
                Meaning::Declared(symbol) => Some(BindingTarget {
                    module: symbol.module.0,
                    name: symbol.declaration.name.to_string(),
                    kind: symbol.declaration.kind_name().to_owned(),
                    signature: symbol.declaration.signature(),
                    effects: strings(symbol.declaration.effects()),
                }),
                _ => None,
            },
        }));
    }
    bindings
}

/// Numbers modules in the order in which entries first refer to them.
struct ModuleTable<'a> {
    survey: &'a Survey<'a>,
    modules: Vec<wire::Module>,
    with_fixed_slug: Vec<Option<u32>>,
    others: FxHashMap<(NodeId, Slug), u32>,
}

impl<'a> ModuleTable<'a> {
    fn new(survey: &'a Survey<'a>) -> Self {
        Self {
            survey,
            modules: Vec::new(),
            with_fixed_slug: vec![None; survey.graph.node_count()],
            others: FxHashMap::default(),
        }
    }

    fn number(&mut self, set: &SourceSet, mut entry: ResolvedEntry) -> ResolvedEntry {
        let targets = entry
            .bindings
            .iter_mut()
            .flat_map(|binding| &mut binding.target);
        for module in entry
            .modules
            .iter_mut()
            .chain(targets.map(|target| &mut target.module))
        {
            *module = self.index(set, NodeId(*module));
        }
        entry
    }

    fn index(&mut self, set: &SourceSet, node: NodeId) -> u32 {
        let graph = &self.survey.graph;
        let add = || {
            self.modules
                .push(self.survey.module(node, graph.slug(set, node)));
            self.modules.len() as u32 - 1
        };
        match graph[node].fixed_slug() {
            Some(_) => *self.with_fixed_slug[node.index()].get_or_insert_with(add),
            None => *self
                .others
                .entry((node, graph.slug(set, node)))
                .or_insert_with(add),
        }
    }
}
