//! The import graph, with one node for each file.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sfnd_protocol::{GraphNode, ImportGraph, Purpose};

use super::Context;
use super::survey::{Empty, Survey};

pub fn answer(context: Context, paths: &[String]) -> ImportGraph {
    let survey = Survey::new(context, Purpose::Check, paths, Empty::IsAFault);
    let graph = &survey.graph;
    // A test lies outside its capsule's source root, and still belongs to it.
    let hosts: FxHashMap<_, _> = (survey.entries())
        .filter_map(|entry| Some((graph[entry].node, graph[entry].project.capsule.as_ref()?)))
        .collect();
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for (id, node) in graph.nodes() {
        by_path.entry(&node.path).or_default().push(id);
    }
    let numbers: FxHashMap<_, u32> = by_path.keys().copied().zip(0..).collect();
    let nodes = by_path.values().map(|twins| {
        let targets = twins.iter().flat_map(|twin| graph[*twin].targets());
        let mut imports: Vec<_> = targets.map(|target| numbers[&graph[target].path]).collect();
        imports.sort_unstable();
        imports.dedup();
        let node = twins[0];
        let capsule = graph[node].capsule.as_ref().or(hosts.get(&node).copied());
        GraphNode {
            module: survey.module(node, graph.usual_slug(node)),
            capsule: capsule.map(|capsule| capsule.name.to_string()),
            imports,
        }
    });
    ImportGraph {
        nodes: nodes.collect(),
        diagnostics: survey.all_faults(),
    }
}
