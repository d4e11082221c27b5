//! The names under which modules are linked, and what happens when two have the same.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sfnd_syntax::Diagnostic;

use crate::fault::{PRODUCER, code};
use crate::{EntryId, Fault, Graph, NodeId, SourceSet, path};

impl Graph<'_> {
    pub fn slug(&self, set: &SourceSet, node: NodeId) -> Arc<str> {
        self.slug_below(&set.slug_base, node)
    }

    /// A module's slug where no one source set is meant.
    pub fn usual_slug(&self, node: NodeId) -> Arc<str> {
        let scope = self.scope(node);
        let project_root = scope.outsider.as_ref().map(|capsule| &capsule.root);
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
        let contested = set.modules.iter().filter(|node| self.is_contested(**node));
        contested.filter_map(collision).collect()
    }

    /// Only a set with such a node can hold a collision, and most graphs have none.
    pub fn is_contested(&self, node: NodeId) -> bool {
        let contested = self.contested.get_or_init(|| {
            let mut contested = vec![false; self.nodes.len()];
            let mut first_with = FxHashMap::default();
            let mut contest = |first: NodeId, second: NodeId| {
                if first != second {
                    contested[first.index()] = true;
                    contested[second.index()] = true;
                }
            };
            for (id, node) in self.nodes() {
                if let Some(slug) = &node.slug {
                    contest(*first_with.entry((node.scope, &**slug)).or_insert(id), id);
                }
            }
            for (id, node) in self.nodes().filter(|(_, node)| node.slug.is_none()) {
                let stem = path::without_extension(&node.path);
                let slugs = stem
                    .match_indices('/')
                    .map(|(at, _)| (node.scope, &stem[at + 1..]));
                slugs
                    .filter_map(|slug| first_with.get(&slug))
                    .for_each(|first| contest(*first, id));
            }
            contested
        });
        contested[node.index()]
    }

    /// The workspace root, else the project root, else the entry's directory, or as far above as
    /// it takes to hold every file that has no capsule.
    pub(crate) fn slug_base(&self, entry: EntryId, set: &[NodeId]) -> Arc<str> {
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
        base.into()
    }

    fn slug_below(&self, base: &str, node: NodeId) -> Arc<str> {
        let node = &self[node];
        node.slug.clone().unwrap_or_else(|| {
            let rest = path::below(base, &node.path).unwrap_or(node.path.trim_start_matches('/'));
            path::without_extension(rest).into()
        })
    }
}
