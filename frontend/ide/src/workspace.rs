//! The modules that a question may look at, and the host that supplies their texts.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use sfnd_resolve::{AbsolutePath, EntryId, Graph, NodeId, Prelude};
use sfnd_syntax::{Interface, Name};

use crate::file::{File, Focus};
use crate::{Cursor, Refusal, RefusalKind, Words};

/// All that is needed besides the graph. Asked twice, it gives the same answer.
pub trait Host: Sync {
    /// The text that a source was parsed from, without a byte order mark.
    fn text(&self, path: &str) -> Option<Arc<String>>;

    fn words(&self, node: &sfnd_resolve::Node) -> Option<Arc<Words>>;

    fn prelude(&self, workspace: &sfnd_resolve::Workspace) -> Option<&Prelude>;

    /// Whether a file is the user's own, as one in the capsule cache or the toolchain is not.
    fn is_editable(&self, path: &str) -> bool;

    /// Calls `work` with each number below `count`, on any threads.
    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync));

    /// Calls `then` with a workspace of these entries, in which `texts` stand in for their files.
    fn with_texts(
        &self,
        texts: &[(AbsolutePath, String)],
        entries: &[AbsolutePath],
        then: &mut dyn FnMut(&Workspace),
    );
}

/// Each question is a method. A search covers the entries and all that they import.
pub struct Workspace<'w> {
    pub(crate) graph: &'w Graph<'w>,
    pub(crate) host: &'w dyn Host,
    pub(crate) entries: &'w [EntryId],
    modules: OnceLock<Vec<NodeId>>,
}

impl<'w> Workspace<'w> {
    pub fn new(graph: &'w Graph<'w>, entries: &'w [EntryId], host: &'w dyn Host) -> Self {
        Self {
            graph,
            host,
            entries,
            modules: OnceLock::new(),
        }
    }

    /// One node for each file. An entry's is the one that its own project sees.
    pub(crate) fn modules(&self) -> &[NodeId] {
        self.modules.get_or_init(|| {
            let graph = self.graph;
            let mut modules = Vec::from_iter(self.entries.iter().map(|it| graph[*it].node));
            let providers = modules.iter().flat_map(|it| &graph.scope(*it).providers);
            let providers = FxHashSet::from_iter(providers.copied());
            modules.extend(providers);
            modules.extend(graph.reachable_from(modules.clone()));
            let mut seen = FxHashSet::default();
            modules.retain(|it| seen.insert(&graph[*it].path));
            modules
        })
    }

    pub(crate) fn interfaces(&self) -> impl Iterator<Item = (NodeId, &'w Interface)> {
        (self.modules().iter()).filter_map(|&node| Some((node, self.interface(node)?)))
    }

    pub(crate) fn interface(&self, node: NodeId) -> Option<&'w Interface> {
        Some(self.graph[node].source.as_ref().ok()?.interface())
    }

    pub(crate) fn module_at(&self, path: &str) -> Option<NodeId> {
        let mut modules = self.modules().iter().copied();
        modules.find(|it| *self.graph[*it].path == *path)
    }

    pub(crate) fn prelude(&self, node: NodeId) -> Option<&'w Prelude> {
        self.host.prelude(&self.graph.scope(node).workspace)
    }

    pub(crate) fn text(&self, node: NodeId) -> Result<Arc<String>, Refusal> {
        let node = &self.graph[node];
        let unreadable = |cause: &dyn std::fmt::Display| {
            let message = format!("cannot read {}: {cause}", node.path);
            Refusal::new(RefusalKind::BadPlace, message)
        };
        node.source.as_ref().map_err(|error| unreadable(error))?;
        (self.host.text(&node.path)).ok_or_else(|| unreadable(&"it has just changed"))
    }

    /// Infers the declaration around the cursor, and hands its file to `read`.
    pub(crate) fn at<R>(
        &self,
        cursor: Cursor,
        read: impl FnOnce(&File<'_>, u32) -> Result<R, Refusal>,
    ) -> Result<R, Refusal> {
        let node = self.graph[cursor.entry].node;
        let text = self.text(node)?;
        let offset = text.floor_char_boundary(cursor.offset as usize) as u32;
        File::with_text(self, node, &text, Focus::at(offset), |file| {
            read(file, offset)
        })
    }

    pub(crate) fn with_file<R>(
        &self,
        node: NodeId,
        focus: Focus,
        read: impl FnOnce(&File<'_>) -> R,
    ) -> Result<R, Refusal> {
        Ok(File::with_text(self, node, &self.text(node)?, focus, read))
    }

    /// What `read` makes of each file that may hold one of `words`, with the declarations that do inferred.
    pub(crate) fn search<R: Send + Sync>(
        &self,
        modules: &[NodeId],
        words: &[Name],
        read: impl Fn(&File<'_>) -> R + Sync,
    ) -> Result<Vec<R>, Refusal> {
        let results = Vec::from_iter(modules.iter().map(|_| OnceLock::new()));
        self.host.for_each(modules.len(), &|index| {
            let node = modules[index];
            let may_hold = |held: Arc<Words>| words.iter().any(|it| held.may_hold(it));
            if self.graph[node].source.is_ok()
                && self.host.words(&self.graph[node]).is_none_or(may_hold)
            {
                results[index].get_or_init(|| self.with_file(node, Focus::Words(words), &read));
            }
        });
        let results = results.into_iter().filter_map(OnceLock::into_inner);
        results.collect()
    }
}
