//! A shortest chain of imports that brings a module into an entry's source set.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use sfnd_protocol::{Explanation, Link, Origin, Purpose};
use sfnd_resolve::{Discovered, Edge, EntryId, Graph, NodeId, Root, SourceSet, Wanted, discover};

use super::survey::{Empty, Survey};
use super::{Context, wire_import};
use crate::host::portable;
use crate::render::Renderer;

/// How a search first came to a node.
#[derive(Clone, Copy)]
enum Step {
    Start(Origin),
    Import { from: NodeId, index: usize },
}

pub fn answer(
    context: Context,
    purpose: Purpose,
    entry: &str,
    slug: &str,
    path: &str,
) -> Explanation {
    let survey = Survey::new(context, purpose, &[entry.to_owned()], Empty::IsAFault);
    let graph = &survey.graph;
    let mut explanation = Explanation {
        origin: None,
        chain: Vec::new(),
        diagnostics: Vec::new(),
    };
    let Some(entry) = survey.entries().next() else {
        explanation.diagnostics = survey.all_faults();
        return explanation;
    };
    let set = graph.source_set(entry);
    explanation.diagnostics = survey.node_faults(graph[entry].node).to_vec();
    explanation
        .diagnostics
        .extend(survey.set_faults(entry, &set));

    let file = match discover(context.view, &portable(path), Wanted::Tests) {
        Discovered::File(file) => Some(file),
        _ => None,
    };
    let find = |is_it: &dyn Fn(NodeId) -> bool| {
        set.modules
            .iter()
            .copied()
            .chain([graph[entry].node])
            .find(|node| is_it(*node))
    };
    let target = find(&|node| *graph.slug(&set, node) == *slug)
        .or_else(|| find(&|node| graph.slug(&set, node).strip_suffix("/mod") == Some(slug)))
        .or_else(|| find(&|node| Some(&graph[node].path) == file.as_ref()));

    let steps = search(graph, entry, &set);
    let mut next = target.map(|node| (node, None));
    while let Some((node, import)) = next {
        explanation
            .chain
            .insert(0, link(&survey, &set, node, import));
        next = match steps
            .get(&node)
            .copied()
            .unwrap_or(Step::Start(Origin::Unfiltered))
        {
            Step::Import { from, index } => Some((from, Some(index))),
            Step::Start(origin) => {
                explanation.origin = Some(origin);
                None
            }
        };
    }
    explanation
}

/// The entry's own imports are the best explanation, so they are followed to the end first.
fn search(graph: &Graph, entry: EntryId, set: &SourceSet) -> FxHashMap<NodeId, Step> {
    let roots = graph.roots(entry).filter_map(|root| match root {
        Root::Package(node) => Some((*node, Origin::Package)),
        Root::Provider(node) => Some((*node, Origin::ImplicitProvider)),
        Root::Unfiltered(_) | Root::Runtime { .. } => None,
    });
    let runtime = set.runtime.iter().map(|node| (*node, Origin::Runtime));
    let mut steps = FxHashMap::default();
    for starts in [
        vec![(graph[entry].node, Origin::Entry)],
        roots.collect(),
        runtime.collect(),
    ] {
        let mut queue = VecDeque::new();
        for (node, origin) in starts {
            steps.entry(node).or_insert(Step::Start(origin));
            queue.push_back((node, origin == Origin::Runtime));
        }
        while let Some((from, is_runtime)) = queue.pop_front() {
            for (index, edge) in graph[from].edges.iter().enumerate() {
                if let Some(target) = edge.target()
                    && (!is_runtime || matches!(edge, Edge::Capsule(_)))
                    && let Entry::Vacant(step) = steps.entry(target)
                {
                    step.insert(Step::Import { from, index });
                    queue.push_back((target, false));
                }
            }
        }
    }
    steps
}

fn link(survey: &Survey, set: &SourceSet, node: NodeId, import: Option<usize>) -> Link {
    let graph = &survey.graph;
    let import = import.and_then(|index| {
        let source = graph[node].source.as_ref().ok()?;
        let text = survey.view.text(&graph[node].path)?;
        let start = source.spans().imports.get(index)?.specifier.start;
        let line = Renderer::new(&graph[node].path, &text).position(start).line;
        Some((line, wire_import(source.interface().imports.get(index)?)))
    });
    let module = survey.module(node, graph.slug(set, node));
    Link { module, import }
}
