//! The declarations that some entries of a survey reach.

use rustc_hash::FxHashSet;
use sfnd_impact::{Extent, Footprint, PartGraph, ScannedModule};
use sfnd_program::{CheckOptions, usable_entries};
use sfnd_protocol::EffectEnforcement;
use sfnd_references::{Receiver, References};
use sfnd_resolve::{EntryId, NodeId, Root, SourceSet};

use crate::parallel;
use crate::questions::Context;
use crate::questions::check::errors_of_build;
use crate::questions::plan::CachingLinker;
use crate::questions::survey::Survey;

pub struct Footprints<'a> {
    survey: &'a Survey<'a>,
    parts: PartGraph<'a>,
}

impl<'a> Footprints<'a> {
    pub fn new(context: Context, survey: &'a Survey<'a>, entries: &[EntryId]) -> Self {
        let graph = &survey.graph;
        let options = CheckOptions {
            allow_bare_assert: true,
            effects_are_warnings: context.environment.effect_enforcement
                != EffectEnforcement::Error,
        };
        let usable = usable_entries(graph, entries.iter().copied());
        let errors = errors_of_build(survey, &usable, options);

        let roots = entries
            .iter()
            .flat_map(|it| graph.roots(*it))
            .map(Root::node);
        let mut nodes = FxHashSet::from_iter(roots.chain(entries.iter().map(|it| graph[*it].node)));
        if context.environment.keep_unreachable {
            nodes.extend(entries.iter().flat_map(|it| graph.source_set(*it).modules));
        }
        nodes.extend(graph.reachable_from(nodes.clone()));
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_unstable();

        let linker = CachingLinker::new(survey);
        let scanned = parallel::map(&nodes, |&node| {
            let is_readable = graph[node].source.is_ok();
            let text = is_readable.then(|| survey.view.text(&graph[node].path));
            let prelude = survey.prelude(&graph.scope(node).workspace);
            let errors = errors.get(&node).map_or(&[][..], |it| it);
            let text = text.flatten().unwrap_or_default();
            let references = references(&linker, node);
            ScannedModule::new(graph, node, &text, prelude, references, errors)
        });
        let parts = PartGraph::new(graph, scanned);
        Self { survey, parts }
    }

    pub fn of(&self, entry: EntryId, set: &SourceSet, extent: Extent) -> Footprint<'_> {
        let workspace = &self.survey.graph[entry].project.workspace;
        (self.parts).footprint(entry, set, self.survey.prelude(workspace), extent)
    }
}

/// With the nodes of this graph in each name and method call.
fn references(linker: &CachingLinker, node: NodeId) -> References {
    let (mut references, renumbering) = linker.references(node);
    let named = references
        .names
        .iter_mut()
        .filter_map(|it| it.symbol.as_mut());
    let receivers = references
        .method_calls
        .iter_mut()
        .filter_map(|it| match &mut it.receiver {
            Receiver::Struct(owner) => Some(owner),
            _ => None,
        });
    for symbol in named.chain(receivers) {
        symbol.module = renumbering.get(&symbol.module).copied().unwrap_or(node);
    }
    references
}
