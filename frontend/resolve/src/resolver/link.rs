//! From an import's specifier to the node that it names.

use std::sync::{Arc, OnceLock};

use sfnd_syntax::{Name, closest};

use super::Resolver;
use crate::dependencies::{Located, Locator};
use crate::discovery::runs_through_loop;
use crate::graph::ScopeId;
use crate::{
    AbsolutePath, BrokenImport, Capsule, Edge, FileError, Files, Graph, Node, NodeId, Scope,
    Source, path,
};

impl Resolver<'_> {
    /// The node for a file, reached by its path or else by the name of `capsule`.
    pub(super) fn node(
        &mut self,
        scope: ScopeId,
        file: &AbsolutePath,
        by: Option<&Arc<Capsule>>,
    ) -> NodeId {
        let view = &self.graph.scopes[scope.0 as usize];
        let by = by.filter(|capsule| view.names_differently(capsule));
        let known = &mut self.graph.tables.nodes[scope.0 as usize][usize::from(by.is_some())];
        if let Some(node) = known.get(file) {
            return *node;
        }
        let capsule = by.or_else(|| view.owner(file));
        let slug = match by {
            Some(capsule) => capsule.library_slug(file),
            None => capsule.and_then(|capsule| capsule.own_slug(file)),
        };
        let id = NodeId(self.graph.nodes.len() as u32);
        known.insert(file.clone(), id);
        self.graph.nodes.push(Node {
            path: file.clone(),
            capsule: capsule.cloned(),
            source: Err(FileError::Missing),
            edges: Vec::new(),
            slug,
            scope,
            by_name: by.is_some(),
            link_digest: OnceLock::new(),
        });
        id
    }

    /// Returns the sources that the nodes had.
    pub(super) fn read(&mut self, nodes: &[NodeId]) -> Vec<Result<Arc<Source>, FileError>> {
        let files = self.graph.files;
        let paths = Vec::from_iter(nodes.iter().map(|node| self.graph[*node].path.clone()));
        let replace = |(source, &node): (_, &NodeId)| {
            let source = match is_behind_loop(files, &self.graph[node].path) {
                true => Err(FileError::LinkLoop),
                false => source,
            };
            self.graph.set_source(node, source)
        };
        files
            .sources(&paths)
            .into_iter()
            .zip(nodes)
            .map(replace)
            .collect()
    }

    pub(super) fn link(&mut self, node: NodeId) -> Vec<Edge> {
        self.graph.tables.searching.remove(&node);
        let Ok(source) = self.graph[node].source.clone() else {
            return Vec::new();
        };
        let specifiers = source.interface().imports.iter().map(|it| &it.specifier);
        let edges = Vec::from_iter(specifiers.map(|specifier| match is_relative(specifier) {
            true => self.link_relative(node, specifier),
            false => self.link_capsule(node, specifier),
        }));
        if edges.iter().any(|edge| matches!(edge, Edge::Broken(_))) {
            self.graph.tables.searching.insert(node);
        }
        edges
    }

    fn link_relative(&mut self, from: NodeId, specifier: &str) -> Edge {
        let from = &self.graph[from];
        let stem = path::join(path::directory(&from.path), specifier);
        let stem = path::without_extension(&stem);
        let file = match module_file(self.graph.files, stem) {
            Some(file) => file,
            None => return no_module(self.graph.files, stem, specifier),
        };
        let by = (from.capsule.clone())
            .filter(|capsule| from.by_name && path::below(&capsule.source_root, &file).is_some());
        Edge::Relative(self.node(from.scope, &file, by.as_ref()))
    }

    fn link_capsule(&mut self, from: NodeId, specifier: &str) -> Edge {
        let scope = self.graph[from].scope;
        let found = self.graph.capsule_for(from, specifier);
        if let Some((Ok(capsule), _)) = &found
            && self.graph.scope(from).capsule(&capsule.name).is_none()
        {
            self.graph.tables.searching.insert(from);
        }
        let (capsule, module) = match found {
            Some((Ok(capsule), module)) if !capsule.is_runtime() => (capsule, module),
            Some((Err(broken), _)) => return Edge::Broken(broken.into()),
            Some((Ok(_), _)) | None => return Edge::Builtin,
        };
        if self.graph.setup.keep_unreachable {
            self.whole_capsule(scope, &capsule);
        }
        let stem = path::join(&capsule.source_root, module.unwrap_or("mod"));
        let file = (module.is_none_or(path::is_contained))
            .then(|| module_file(self.graph.files, &stem))
            .flatten();
        match file {
            Some(file) => Edge::Capsule(self.node(scope, &file, Some(&capsule))),
            None => no_module(self.graph.files, &stem, specifier),
        }
    }
}

impl Graph<'_> {
    /// The capsule that a specifier names and the module's path within it. `None` if built in.
    pub(crate) fn capsule_for<'s>(
        &self,
        from: NodeId,
        specifier: &'s str,
    ) -> Option<(Located, Option<&'s str>)> {
        let scope = self.scope(from);
        let split_at_slash = |nth| match specifier.match_indices('/').nth(nth) {
            Some((at, _)) => (&specifier[..at], Some(&specifier[at + 1..])),
            None => (specifier, None),
        };
        let ((first, rest), (name, module)) = (split_at_slash(0), split_at_slash(1));
        if is_relative(specifier) || first == "runtime" {
            return None;
        }
        if rest.is_some()
            && let Some(located) = scope.capsule(name)
        {
            return Some((located, module));
        }
        match scope.capsule(first) {
            Some(Ok(member)) => Some((Ok(member), rest)),
            _ => rest.map(|_| (self.undeclared_capsule(from, name.into()), module)),
        }
    }

    /// The directory of a capsule's sources that `scope/name` or `scope/name/a` stands for.
    pub fn capsule_directory(&self, from: NodeId, specifier: &str) -> Option<AbsolutePath> {
        let (capsule, module) = self.capsule_for(from, specifier)?;
        let is_contained = module.is_none_or(path::is_contained);
        let sources = &capsule.ok().filter(|_| is_contained)?.source_root;
        Some(sources.join(module.unwrap_or_default()))
    }

    /// A capsule that is neither a member nor declared by the entry's project.
    fn undeclared_capsule(&self, from: NodeId, name: Name) -> Located {
        let scope = self.scope(from);
        let workspace = &scope.workspace;
        let locator = Locator {
            files: self.files,
            setup: &self.setup,
            workspace,
            project: None,
        };
        if let Some(cached) = scope
            .is_loose
            .then(|| locator.newest_cached(&name, None))
            .flatten()
        {
            return cached;
        }
        let mut of_importer = self[from]
            .capsule
            .iter()
            .flat_map(|it| &it.manifest.dependencies);
        if let Some(dependency) = of_importer.find(|dependency| dependency.name == name) {
            return locator.locate(dependency);
        }
        locator.beside_runtime(&name).unwrap_or_else(|| {
            let known = around(scope.capsule_names(), |known| *known < name);
            let similar = closest(&name, known.map(Name::as_str)).map(Name::from);
            let reason_not_found = similar
                .is_none()
                .then(|| workspace.reason_not_found(&name))
                .flatten();
            Err(reason_not_found.unwrap_or(BrokenImport::UnknownCapsule {
                capsule: name,
                similar,
            }))
        })
    }
}

impl Scope {
    /// Of its members and its external capsules, sorted.
    pub fn capsule_names(&self) -> &[Name] {
        self.sorted_names.get_or_init(|| {
            let names = self.workspace.by_name.keys().chain(self.external.keys());
            let mut names = Vec::from_iter(names.cloned());
            names.sort_unstable();
            names
        })
    }

    /// Whether a capsule's files get other slugs when reached by its name than by their paths.
    fn names_differently(&self, capsule: &Arc<Capsule>) -> bool {
        let member = self.workspace.by_name.get(&capsule.name);
        let is_owner = self
            .non_member
            .iter()
            .chain(member)
            .any(|it| Arc::ptr_eq(it, capsule));
        !is_owner || capsule.is_binary()
    }
}

pub(crate) fn is_relative(specifier: &str) -> bool {
    specifier.starts_with("./") || specifier.starts_with("../")
}

fn module_file(files: &dyn Files, stem: &str) -> Option<AbsolutePath> {
    AbsolutePath::module_files(stem).find(|file| files.has_file(file))
}

fn no_module(files: &dyn Files, stem: &str, specifier: &str) -> Edge {
    let name = path::file_name(stem);
    let listing = files.list(path::directory(stem)).unwrap_or_default();
    let neighbours =
        around(&listing, |entry| entry.name.as_str() < name).filter_map(|entry| match entry.kind {
            crate::EntryKind::Directory => Some(entry.name.as_str()),
            _ => entry.name.strip_suffix(path::EXTENSION),
        });
    let similar = (path::without_extension(specifier).strip_suffix(name))
        .and_then(|prefix| Some([prefix, closest(name, neighbours)?].concat()));
    Edge::Broken(Box::new(BrokenImport::NoModule {
        stem: stem.into(),
        similar,
    }))
}

/// The part of a sorted list in which a misspelt name is sought. Were it all of a long list, many
/// mistakes would cost their number times its length.
fn around<T>(sorted: &[T], is_before: impl FnMut(&T) -> bool) -> impl Iterator<Item = &T> {
    const EITHER_SIDE: usize = 128;
    let start = sorted
        .partition_point(is_before)
        .saturating_sub(EITHER_SIDE);
    let start = start.min(sorted.len().saturating_sub(2 * EITHER_SIDE));
    sorted[start..].iter().take(2 * EITHER_SIDE)
}

/// Imports could go round a loop of links for ever. Going round twice repeats a name, and only
/// then is the file system asked.
fn is_behind_loop(files: &dyn Files, file: &str) -> bool {
    let directory = path::directory(file);
    directory.rsplit_once('/').is_some_and(|(above, last)| {
        above.split('/').any(|name| name == last) && runs_through_loop(files, directory)
    })
}
