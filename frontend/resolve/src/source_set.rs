//! One entry's source set: which modules, and in what order.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::Name;

use crate::dependencies::Locator;
use crate::discovery::sources_below;
use crate::{AbsolutePath, Capsule, Edge, EntryId, Graph, NodeId, Purpose, Root};

#[derive(Debug)]
pub struct SourceSet {
    /// In link order, without the entry.
    pub modules: Vec<NodeId>,
    /// The runtime's sources that are linked with it.
    pub runtime: Vec<NodeId>,
    /// Files outside every source root take their slugs from their paths below this directory.
    pub slug_base: AbsolutePath,
}

/// Nodes in the order in which they were first reached.
#[derive(Default)]
struct Reached {
    order: Vec<NodeId>,
    seen: FxHashSet<NodeId>,
}

impl Reached {
    fn add(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        (self.order).extend(nodes.into_iter().filter(|node| self.seen.insert(*node)));
    }
}

impl Graph<'_> {
    /// Files reached by relative imports come first, breadth-first, then the rest of a package,
    /// then each capsule's reachable modules in the order of a walk of its sources.
    pub fn source_set(&self, entry: EntryId) -> SourceSet {
        let start = self[entry].node;
        let mut reached = Reached::default();
        reached.add([start]);
        let mut next = 0;
        while let Some(&node) = reached.order.get(next) {
            reached.add(self[node].edges.iter().filter_map(|edge| match edge {
                Edge::Relative(target) => Some(*target),
                _ => None,
            }));
            next += 1;
        }
        let roots = || self.roots(entry);
        reached.add(
            roots()
                .filter(|it| matches!(it, Root::Package(_)))
                .map(Root::node),
        );
        let local_count = reached.order.len();

        reached.add(
            roots()
                .filter(|it| !matches!(it, Root::Runtime { .. }))
                .map(Root::node),
        );
        self.follow_imports(&mut reached, 0);
        let runtime = self.runtime_sources(entry, &reached.order);
        let without_runtime = reached.order.len();
        for &node in &runtime {
            reached.add(self[node].edges.iter().filter_map(|edge| match edge {
                Edge::Capsule(target) => Some(*target),
                _ => None,
            }));
        }
        self.follow_imports(&mut reached, without_runtime);

        let slug_base = self.slug_base(entry, &reached.order);
        let mut modules = reached.order;
        self.sort_by_capsule(entry, &mut modules[local_count..]);
        modules.retain(|node| self[*node].path != self[start].path);
        SourceSet {
            modules,
            runtime,
            slug_base,
        }
    }

    /// The capsules that an entry's project depends on, directly or not, in link order.
    pub fn declared_capsules(&self, entry: EntryId) -> impl Iterator<Item = &Arc<Capsule>> {
        let entry = &self[entry];
        let locator = Locator {
            files: self.files,
            setup: &self.setup,
            workspace: &entry.project.workspace,
            project: Some(&entry.project),
        };
        let declared = entry
            .declared
            .get_or_init(|| locator.declared(entry.dependency_kinds));
        declared
            .iter()
            .filter_map(|(_, located)| located.as_ref().ok())
    }

    fn follow_imports(&self, reached: &mut Reached, mut next: usize) {
        while let Some(&node) = reached.order.get(next) {
            reached.add(self[node].targets());
            if self.setup.keep_unreachable {
                let whole = &self.scope(node).whole_capsules;
                for edge in &self[node].edges {
                    if let Edge::Capsule(target) = edge
                        && let Some(capsule) = &self[*target].capsule
                    {
                        reached.add(whole.get(&capsule.name).into_iter().flatten().copied());
                    }
                }
            }
            next += 1;
        }
    }

    fn runtime_sources(&self, entry: EntryId, program: &[NodeId]) -> Vec<NodeId> {
        let takes_all = self.purpose != Purpose::Build
            || self.setup.full_runtime
            || self[entry].project.manifest.build.full_runtime;
        let mut demands = FxHashMap::default();
        let mut is_demanded = |gate: &Name| {
            *(demands.entry(gate.clone())).or_insert_with(|| self.demands(entry, program, gate))
        };
        let selected = self.roots(entry).filter_map(|root| match root {
            Root::Runtime { node, gate } => {
                (takes_all || gate.as_ref().is_none_or(&mut is_demanded)).then_some(*node)
            }
            _ => None,
        });
        selected.collect()
    }

    /// Whether the manifest or any source of any capsule in play so much as mentions an effect.
    fn demands(&self, entry: EntryId, program: &[NodeId], effect: &str) -> bool {
        let project = &self[entry].project;
        let counts =
            |capsule: &Capsule| !project.workspace.provider_closure.contains(&capsule.name);
        let mut required = project.manifest.required_capabilities();
        let mut sources = (program.iter().map(|node| &self[*node]))
            .filter(|node| node.capsule.as_deref().is_none_or(counts))
            .flat_map(|node| &node.source);
        let edges = program.iter().flat_map(|node| &self[*node].edges);
        let imported = edges.filter_map(|edge| match edge {
            Edge::Capsule(target) => self[*target].capsule.as_ref(),
            _ => None,
        });
        let mut seen = FxHashSet::default();
        let mut capsules = (self.declared_capsules(entry).chain(imported))
            .filter(|capsule| counts(capsule) && seen.insert(&capsule.source_root));
        required.any(|required| required.split('.').next() == Some(effect))
            || sources.any(|source| source.mentions_effect(effect))
            || capsules.any(|capsule| {
                let sources = self
                    .files
                    .sources(&sources_below(self.files, &capsule.source_root));
                sources
                    .iter()
                    .flatten()
                    .any(|source| source.mentions_effect(effect))
            })
    }

    fn sort_by_capsule(&self, entry: EntryId, modules: &mut [NodeId]) {
        if modules.len() < 2 {
            return;
        }
        let name = |node: NodeId| self[node].capsule.as_ref().map(|capsule| &capsule.name);
        let mut needed: Vec<&Name> = modules.iter().filter_map(|node| name(*node)).collect();
        needed.dedup();
        let ranks = self.capsule_ranks(entry, &needed);
        let walk_order = self.walk_order.get_or_init(|| self.walk_order());
        modules.sort_by_cached_key(|&node| {
            let rank = name(node).and_then(|name| ranks.get(name));
            (
                rank.copied().unwrap_or(usize::MAX),
                walk_order[node.index()],
            )
        });
    }

    /// Declared capsules, then a test's own, then the others as `sfn` comes upon them: it scans the
    /// entry, and then every file of each capsule that it has found that way.
    fn capsule_ranks(&self, entry: EntryId, needed: &[&Name]) -> FxHashMap<Name, usize> {
        let mut order: Vec<Name> = self
            .declared_capsules(entry)
            .map(|it| it.name.clone())
            .collect();
        let mut known: FxHashSet<Name> = order.iter().cloned().collect();
        let mut unplaced: FxHashSet<&Name> = needed.iter().copied().collect();
        unplaced.retain(|name| !known.contains(*name));

        let start = self[entry].node;
        let workspace = &self.scope(start).workspace;
        let host = self[entry].project.capsule.as_ref().map(|host| &host.name);
        let first_undeclared = order.len();
        let mut sources = Vec::from_iter(self[start].source.iter().cloned());
        let mut to_scan = VecDeque::new();
        let mut imports_host = None;
        while !unplaced.is_empty() {
            for import in sources.iter().flat_map(|it| &it.interface().imports) {
                if let Some((Ok(capsule), _)) = self.capsule_for(start, &import.specifier)
                    && known.insert(capsule.name.clone())
                {
                    unplaced.remove(&capsule.name);
                    order.push(capsule.name.clone());
                    to_scan.push_back(capsule);
                }
            }
            imports_host.get_or_insert(order.iter().any(|name| Some(name) == host));
            // One capsule alone has no order to find, which spares reading whole capsules.
            let Some(capsule) = to_scan.pop_front().filter(|_| unplaced.len() > 1) else {
                break;
            };
            let files = sources_below(self.files, &capsule.source_root);
            sources = self.files.sources(&files).into_iter().flatten().collect();
        }
        let unscanned = needed.iter().filter(|name| known.insert(Name::clone(name)));
        order.extend(unscanned.map(|name| Name::clone(name)));
        let host_leads = self.purpose == Purpose::Test && imports_host == Some(true);
        order[first_undeclared..].sort_by_key(|name| {
            let is_host = Some(name) == host;
            (
                !(is_host && host_leads),
                !is_host && !workspace.by_name.contains_key(name),
            )
        });
        order.into_iter().zip(0..).collect()
    }

    fn walk_order(&self) -> Vec<u32> {
        let mut nodes: Vec<_> = (self.nodes())
            .map(|(id, node)| (node.path.matches('/').count(), &*node.path, id))
            .collect();
        nodes.sort_unstable_by(|left, right| {
            (left.0.cmp(&right.0))
                .then_with(|| compare_by_component(left.1, right.1))
                .then_with(|| self[left.2].by_name.cmp(&self[right.2].by_name))
        });
        let mut order = vec![0; nodes.len()];
        for (place, (_, _, node)) in (0..).zip(nodes) {
            order[node.index()] = place;
        }
        order
    }
}

/// A separator sorts before every byte of a name.
fn compare_by_component(left: &str, right: &str) -> std::cmp::Ordering {
    let weight = |byte: u8| if byte == b'/' { 0 } else { byte };
    match left
        .bytes()
        .zip(right.bytes())
        .find(|(left, right)| left != right)
    {
        Some((left, right)) => weight(left).cmp(&weight(right)),
        None => left.len().cmp(&right.len()),
    }
}
