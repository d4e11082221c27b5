//! A shortest chain of imports that brings a module into an entry's source set.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sfnd_protocol::{Explanation, Link, Origin, question};
use sfnd_resolve::{Edge, EntryId, Files, Graph, NodeId, Root, SourceSet, Wanted, discover, path};
use sfnd_syntax::closest;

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

/// Of a directory's entries, the first whose set holds the module is explained.
pub fn answer(context: Context, question: &question::Why) -> Explanation {
    let entries = std::slice::from_ref(&question.entry);
    let survey = Survey::new(context, question.purpose, entries, Empty::IsAFault);
    let sought = Sought::new(context, &question.slug, &question.path);
    let mut sets = (survey.entries()).map(|entry| (entry, survey.graph.source_set(entry)));
    let mut slugs = BTreeSet::new();
    let found = sets.find_map(|(entry, set)| {
        let members = set
            .modules
            .iter()
            .copied()
            .chain([survey.graph[entry].node]);
        let members = Vec::from_iter(members.map(|it| (it, survey.graph.slug(&set, it))));
        let targets = sought.among(&survey.graph, &members);
        slugs.extend(members.into_iter().map(|(_, slug)| slug));
        (!targets.is_empty()).then(|| explain(&survey, entry, &set, &targets))
    });
    found.unwrap_or_else(|| Explanation {
        origin: None,
        chain: Vec::new(),
        similar: sought.similar(&slugs).map(str::to_owned),
        diagnostics: survey.all_faults(),
    })
}

/// Whether a module of this slug and path is one that the user meant.
type Reading<'a> = &'a dyn Fn(&str, &str) -> bool;

/// What the user wrote, and the file or directory of that name.
struct Sought<'a> {
    name: &'a str,
    path: Option<Arc<str>>,
}

impl<'a> Sought<'a> {
    fn new(context: Context, name: &'a str, path: &str) -> Self {
        let path = portable(path);
        let path = match context.view.has_directory(&path) {
            true => context.view.canonical(&path).ok(),
            false => (discover(context.view, &path, Wanted::Sources)
                .into_files()
                .pop())
            .and_then(Result::ok),
        };
        Self { name, path }
    }

    /// The modules that the narrowest reading of the name gives.
    fn among(&self, graph: &Graph, members: &[(NodeId, Arc<str>)]) -> Vec<NodeId> {
        let sought = self.path.as_deref();
        let readings: [Reading; 5] = [
            &|slug, _| slug == self.name,
            &|slug, _| slug.strip_suffix("/mod") == Some(self.name),
            &|_, file| sought == Some(file),
            &|_, file| sought.is_some_and(|it| path::below(it, file).is_some()),
            &|slug, _| {
                slug.strip_prefix(self.name)
                    .is_some_and(|it| it.starts_with('/'))
            },
        ];
        let mut found = readings.into_iter().map(|fits| {
            let fitting = members
                .iter()
                .filter(|(node, slug)| fits(slug, &graph[*node].path));
            Vec::from_iter(fitting.map(|(node, _)| *node))
        });
        found.find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// A slug that ends in the name or is spelt much like it. A path that exists was meant.
    fn similar<'s>(&self, slugs: &'s BTreeSet<Arc<str>>) -> Option<&'s str> {
        let names = || slugs.iter().map(|it| it.strip_suffix("/mod").unwrap_or(it));
        let name = path::without_extension(self.name);
        let ends_so = |slug: &&str| slug.strip_suffix(name).is_some_and(|it| it.ends_with('/'));
        let similar = || names().find(ends_so).or_else(|| closest(name, names()));
        self.path.is_none().then(similar)?
    }
}

/// Explains whichever of the `targets` the search comes to first.
fn explain(survey: &Survey, entry: EntryId, set: &SourceSet, targets: &[NodeId]) -> Explanation {
    let graph = &survey.graph;
    let steps = search(graph, entry, set);
    let order = |node: &&NodeId| steps.get(*node).map_or(usize::MAX, |(order, _)| *order);
    let (mut chain, mut origin) = (Vec::new(), Origin::Unfiltered);
    let mut next = targets.iter().min_by_key(order).map(|node| (*node, None));
    while let Some((node, import)) = next.take() {
        chain.push(link(survey, set, node, import));
        match steps.get(&node) {
            Some(&(_, Step::Import { from, index })) => next = Some((from, Some(index))),
            Some(&(_, Step::Start(start))) => origin = start,
            None => {}
        }
    }
    chain.reverse();
    let mut diagnostics = survey.node_faults(graph[entry].node).to_vec();
    diagnostics.extend(survey.set_faults(entry, set));
    Explanation {
        origin: Some(origin),
        chain,
        similar: None,
        diagnostics,
    }
}

/// The entry's own imports are the best explanation, so they are followed to the end first.
/// Steps are numbered in the order taken.
fn search(graph: &Graph, entry: EntryId, set: &SourceSet) -> FxHashMap<NodeId, (usize, Step)> {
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
            let order = steps.len();
            steps.entry(node).or_insert((order, Step::Start(origin)));
            queue.push_back((node, origin == Origin::Runtime));
        }
        while let Some((from, is_runtime)) = queue.pop_front() {
            for (index, edge) in graph[from].edges.iter().enumerate() {
                let order = steps.len();
                if let Some(target) = edge.target()
                    && (!is_runtime || matches!(edge, Edge::Capsule(_)))
                    && let Entry::Vacant(step) = steps.entry(target)
                {
                    step.insert((order, Step::Import { from, index }));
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
