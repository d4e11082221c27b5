//! A shortest chain of imports that brings a module into an entry's source set.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use sfnd_syntax::closest;

use crate::{
    AbsolutePath, Edge, EntryId, Files, Graph, NodeId, Root, Slug, SourceSet, Wanted, discover,
    path,
};

#[derive(Debug)]
pub struct ImportChain {
    pub entry: EntryId,
    pub set: SourceSet,
    pub origin: Origin,
    /// From the origin to the module. Each but the last has the index of the import that leads on.
    pub links: Vec<(NodeId, Option<usize>)>,
}

/// Why the first module of a chain is there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Entry,
    Runtime,
    ImplicitProvider,
    Package,
    Unfiltered,
}

/// No entry's source set holds the module.
#[derive(Debug)]
pub struct NotReached {
    /// A slug that may have been meant.
    pub similar: Option<String>,
}

/// How a search first came to a node.
#[derive(Clone, Copy)]
enum Step {
    Start(Origin),
    Import { from: NodeId, index: usize },
}

impl Graph<'_> {
    /// Of several entries, the first whose set holds the module is explained.
    pub fn why(
        &self,
        entries: impl IntoIterator<Item = EntryId>,
        sought: &SoughtModule,
    ) -> Result<ImportChain, NotReached> {
        let mut slugs = BTreeSet::new();
        for entry in entries {
            let set = self.source_set(entry);
            let members = set.modules.iter().copied().chain([self[entry].node]);
            let members = Vec::from_iter(members.map(|it| (it, self.slug(&set, it))));
            let targets = sought.among(self, &members);
            if !targets.is_empty() {
                return Ok(chain(self, entry, set, &targets));
            }
            slugs.extend(members.into_iter().map(|(_, slug)| slug));
        }
        let similar = sought.similar(&slugs).map(str::to_owned);
        Err(NotReached { similar })
    }
}

/// Whether a module of this slug and path is one that the user meant.
type Reading<'a> = &'a dyn Fn(&str, &str) -> bool;

/// What the user wrote, and the file or directory of that name.
pub struct SoughtModule<'a> {
    name: &'a str,
    path: Option<AbsolutePath>,
}

impl<'a> SoughtModule<'a> {
    pub fn new(files: &dyn Files, name: &'a str, path: &str) -> Self {
        let path = match files.has_directory(path) {
            true => files.canonical(path).ok(),
            false => {
                (discover(files, path, Wanted::Sources).into_files().pop()).and_then(Result::ok)
            }
        };
        Self { name, path }
    }

    /// The modules that the narrowest reading of the name gives.
    fn among(&self, graph: &Graph, members: &[(NodeId, Slug)]) -> Vec<NodeId> {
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
    fn similar<'s>(&self, slugs: &'s BTreeSet<Slug>) -> Option<&'s str> {
        let names = || slugs.iter().map(|it| it.strip_suffix("/mod").unwrap_or(it));
        let name = path::without_extension(self.name);
        let ends_so = |slug: &&str| slug.strip_suffix(name).is_some_and(|it| it.ends_with('/'));
        let similar = || names().find(ends_so).or_else(|| closest(name, names()));
        self.path.is_none().then(similar)?
    }
}

/// To whichever of the `targets` the search comes to first.
fn chain(graph: &Graph, entry: EntryId, set: SourceSet, targets: &[NodeId]) -> ImportChain {
    let steps = search(graph, entry, &set);
    let order = |node: &&NodeId| steps.get(*node).map_or(usize::MAX, |(order, _)| *order);
    let (mut links, mut origin) = (Vec::new(), Origin::Unfiltered);
    let mut next = targets.iter().min_by_key(order).map(|node| (*node, None));
    while let Some((node, import)) = next.take() {
        links.push((node, import));
        match steps.get(&node) {
            Some(&(_, Step::Import { from, index })) => next = Some((from, Some(index))),
            Some(&(_, Step::Start(start))) => origin = start,
            None => {}
        }
    }
    links.reverse();
    ImportChain {
        entry,
        set,
        origin,
        links,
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
