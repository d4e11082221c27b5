//! One module's references, unless an earlier result rests on nothing that has changed.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sfnd_references::{Linker, References, Search};
use sfnd_resolve::{Digest, NodeId, Prelude};

use crate::questions::handles::{Handles, handle, place};
use crate::questions::survey::Survey;

/// A result, and what is needed to work out its key again in a later graph.
pub struct Linked {
    references: References,
    text: Digest,
    /// Each that was read, as it is numbered in `references` and as any graph knows it.
    modules: Box<[(NodeId, u64)]>,
    searches: Vec<Search>,
    /// Of the prelude, the providers, those modules and what the searches find.
    fingerprint: Digest,
}

/// The node of today's graph for each that some [`References`] name.
pub type Renumbering = FxHashMap<NodeId, NodeId>;

pub struct CachingLinker<'a> {
    survey: &'a Survey<'a>,
    linker: Linker<'a>,
    handles: Handles,
}

impl<'a> CachingLinker<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        let mut handles = Handles::default();
        handles.extend(&survey.graph);
        Self {
            survey,
            linker: Linker::new(&survey.graph),
            handles,
        }
    }

    pub fn references(&self, node: NodeId) -> (References, Renumbering) {
        let Survey { view, graph, .. } = self.survey;
        let (store, path) = (view.store, graph[node].path.as_shared());
        let digest = graph[node].source.as_ref().ok().map(|it| it.digest);
        let prelude = self.survey.prelude(&graph.scope(node).workspace);
        let kept = store.references.get(path, store.tick());
        if let Some(kept) = kept.filter(|it| Some(it.text) == digest)
            && let Some(modules) = self.find(node, &kept)
            && self.fingerprint(node, prelude, &modules, &kept.searches) == kept.fingerprint
        {
            let earlier = kept.modules.iter().map(|it| it.0);
            return (kept.references.clone(), earlier.zip(modules).collect());
        }

        store.counters.files_linked.add();
        let text = view.text(path);
        let source = text.as_deref().map_or("", String::as_str);
        let (references, reads) = self.linker.references(node, source, prelude);
        let modules = Vec::from_iter(reads.modules);
        if let Some(text) = digest.filter(|_| text.is_some()) {
            let linked = Linked {
                references: references.clone(),
                text,
                modules: (modules.iter().map(|it| (*it, handle(&graph[*it])))).collect(),
                fingerprint: self.fingerprint(node, prelude, &modules, &reads.searches),
                searches: reads.searches,
            };
            let weight = linked.weight() + path.len();
            (store.references).insert(path.clone(), Arc::new(linked), weight, store.tick());
        }
        (references, modules.into_iter().map(|it| (it, it)).collect())
    }

    fn find(&self, node: NodeId, kept: &Linked) -> Option<Vec<NodeId>> {
        let scope = self.survey.graph[node].scope;
        let modules = kept.modules.iter();
        modules.map(|it| self.handles.find(scope, it.1)).collect()
    }

    fn fingerprint(
        &self,
        node: NodeId,
        prelude: Option<&Prelude>,
        modules: &[NodeId],
        searches: &[Search],
    ) -> Digest {
        let graph = &self.survey.graph;
        let of_module = |&module: &NodeId| {
            let is_damaged = graph[module]
                .source
                .as_ref()
                .is_ok_and(|it| it.is_damaged());
            (graph.link_digest(module), is_damaged)
        };
        let found = self.linker.repeat(node, prelude, searches).into_iter();
        let found = found.map(|it| (it.0, it.1.map(|it| Some(graph[it?].key()))));
        Digest::of_value(&(
            place(&graph[node]),
            prelude.map(Prelude::digest),
            Vec::from_iter(
                graph
                    .scope(node)
                    .providers
                    .iter()
                    .map(|it| graph[*it].key()),
            ),
            Vec::from_iter(modules.iter().map(of_module)),
            Vec::from_iter(found),
        ))
    }
}

impl Linked {
    fn weight(&self) -> usize {
        size_of::<Self>()
            + self.references.heap_size()
            + size_of_val(&*self.modules)
            + size_of_val(&*self.searches)
    }
}
