//! The names under which modules are linked, and what happens when two have the same.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use sfnd_syntax::Diagnostic;

use crate::fault::{PRODUCER, code};
use crate::{AbsolutePath, EntryId, Fault, Graph, NodeId, Root, SourceSet, path};

/// A module's name in the linked program: its path below some directory, without the extension,
/// and after its capsule's prefix if that has one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Slug(Arc<str>);

impl Slug {
    /// `None` unless the file lies below the directory.
    pub fn new(prefix: Option<&str>, directory: &str, file: &AbsolutePath) -> Option<Self> {
        let rest = path::without_extension(path::below(directory, file)?);
        Some(Self(match prefix {
            Some(prefix) => [prefix, "/", rest].concat().into(),
            None => rest.into(),
        }))
    }

    /// For a file that shares no directory with the rest, as on another drive.
    pub(crate) fn of_whole_path(file: &AbsolutePath) -> Self {
        Self(path::without_extension(file.trim_start_matches('/')).into())
    }
}

impl Deref for Slug {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Graph<'_> {
    pub fn slug(&self, set: &SourceSet, node: NodeId) -> Slug {
        self.slug_below(&set.slug_base, node)
    }

    /// A module's slug where no one source set is meant.
    pub fn usual_slug(&self, node: NodeId) -> Slug {
        let scope = self.scope(node);
        let project_root = scope.non_member.as_ref().map(|capsule| &capsule.root);
        let root = scope.workspace.root.as_ref().or(project_root);
        self.slug_below(
            root.map_or(path::directory(&self[node].path), |root| root),
            node,
        )
    }

    /// Modules of one set whose symbols would get the same names.
    pub fn slug_collisions(&self, set: &SourceSet) -> Vec<Fault> {
        let mut first_with = FxHashMap::default();
        let collision = |&node: &NodeId| {
            let (slug, path) = (self.slug(set, node), &self[node].path);
            let first = *first_with.entry(slug.clone()).or_insert(path);
            (first != path).then(|| {
                let message = format!("this module and `{first}` both have the slug `{slug}`");
                let diagnostic = Diagnostic::error(code::SLUG_COLLISION, PRODUCER, message);
                Fault::new(
                    path.clone(),
                    diagnostic.with_help("rename or move one of them"),
                )
            })
        };
        let colliding = set.modules.iter().filter(|node| self.may_collide(**node));
        colliding.filter_map(collision).collect()
    }

    /// Those of the entries whose sets may hold a collision. Working out a source set for every
    /// entry would cost their number times its size.
    pub fn entries_that_may_collide(&self, entries: &[EntryId]) -> Vec<EntryId> {
        let nodes = self.nodes().map(|(id, _)| id);
        let mut pending = Vec::from_iter(nodes.filter(|it| self.may_collide(*it)));
        if pending.is_empty() {
            return Vec::new();
        }
        let mut at_risk = FxHashSet::default();
        while let Some(node) = pending.pop() {
            let importers = self.imports_of(node).map(|(importer, _)| importer);
            pending.extend(importers.filter(|it| at_risk.insert(*it)));
        }
        let is_at_risk = |entry: &EntryId| {
            let mut roots = self.roots(*entry).map(Root::node);
            at_risk.contains(&self[*entry].node)
                || roots.any(|root| at_risk.contains(&root) || self.may_collide(root))
        };
        entries.iter().copied().filter(is_at_risk).collect()
    }

    /// Only a set with such a node can hold a collision, and most graphs have none.
    fn may_collide(&self, node: NodeId) -> bool {
        let colliding = self.colliding.get_or_init(|| {
            let mut colliding = vec![false; self.nodes.len()];
            let mut first_with = FxHashMap::default();
            let mut collide = |first: NodeId, second: NodeId| {
                if first != second {
                    colliding[first.index()] = true;
                    colliding[second.index()] = true;
                }
            };
            for (id, node) in self.nodes() {
                if let Some(slug) = &node.slug {
                    collide(*first_with.entry((node.scope, &**slug)).or_insert(id), id);
                }
            }
            for (id, node) in self.nodes().filter(|(_, node)| node.slug.is_none()) {
                let stem = path::without_extension(&node.path);
                let slugs = stem
                    .match_indices('/')
                    .map(|(at, _)| (node.scope, &stem[at + 1..]));
                slugs
                    .filter_map(|slug| first_with.get(&slug))
                    .for_each(|first| collide(*first, id));
            }
            colliding
        });
        colliding[node.index()]
    }

    /// The workspace root, else the project root, else the entry's directory, or as far above as
    /// it takes to hold every file that has no capsule.
    pub(crate) fn slug_base(&self, entry: EntryId, set: &[NodeId]) -> AbsolutePath {
        let entry = &self[entry];
        let root = entry.project.outer_root().map(|root| &**root);
        let mut base = root.unwrap_or(path::directory(&self[entry.node].path));
        for node in set
            .iter()
            .map(|node| &self[*node])
            .filter(|it| it.slug.is_none())
        {
            let holds = |directory: &&str| path::below(directory, &node.path).is_some();
            base = path::ancestors(base).find(holds).unwrap_or(base);
        }
        AbsolutePath::of_ancestor(base)
    }

    fn slug_below(&self, base: &str, node: NodeId) -> Slug {
        let node = &self[node];
        node.slug.clone().unwrap_or_else(|| {
            Slug::new(None, base, &node.path).unwrap_or_else(|| Slug::of_whole_path(&node.path))
        })
    }
}
