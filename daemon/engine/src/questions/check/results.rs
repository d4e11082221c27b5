//! The result of each file that a check covers, and which of them a change touches.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sfnd_program::CoveredFile;
use sfnd_resolve::{Graph, NodeId, Revision};

use super::file::{Checked, Checker, Dependency};
use crate::questions::handles::Handles;
use crate::questions::survey::Survey;
use crate::{encode, parallel, render};

#[derive(Default)]
pub struct Results {
    /// In the order of the report.
    files: Vec<CoveredFile>,
    /// By node. `None` for one that is not covered.
    slots: Vec<Option<Slot>>,
    with_findings: FxHashSet<NodeId>,
    reported_bytes: usize,
    handles: Handles,
    /// Built when an interface first changes, and kept up to date from then on.
    dependents: Option<BTreeSet<(Dependency, NodeId)>>,
}

#[derive(Default)]
struct Slot {
    /// In `files`.
    position: u32,
    /// `None` if the file cannot be read, or is yet to be checked.
    checked: Option<Arc<Checked>>,
    /// Those of its findings that this check reports, so that a new report only has to copy them.
    reported: Box<[Encoded]>,
}

/// One diagnostic, as the wire has it.
type Encoded = Arc<[u8]>;

impl Results {
    pub fn weight(&self) -> usize {
        let dependents = self.dependents.as_ref().map_or(0, BTreeSet::len);
        size_of_val(&*self.files)
            + size_of_val(&*self.slots)
            + self.reported_bytes
            + self.handles.weight()
            + dependents * size_of::<(Dependency, NodeId)>() * 3 / 2
    }

    pub fn covered(&self) -> impl Iterator<Item = NodeId> {
        self.files.iter().map(|file| file.node)
    }

    /// Returns the files that were not covered before, or not in the same way.
    pub fn cover(&mut self, graph: &Graph, files: Vec<CoveredFile>) -> Vec<NodeId> {
        self.handles.extend(graph);
        let mut slots = Vec::from_iter(graph.nodes().map(|_| None));
        let mut new = Vec::new();
        for (position, file) in (0..).zip(&files) {
            let old = self.slots.get_mut(file.node.index());
            let is_same = |old: &mut Slot| self.files[old.position as usize] == *file;
            let slot = old.and_then(|old| old.take_if(is_same)).unwrap_or_else(|| {
                new.push(file.node);
                Slot::default()
            });
            slots[file.node.index()] = Some(Slot { position, ..slot });
        }
        for file in std::mem::replace(&mut self.files, files) {
            if self.slots[file.node.index()].is_some() {
                self.set(file.node, None, Box::default());
                self.with_findings.remove(&file.node);
            }
        }
        self.slots = slots;
        new
    }

    /// All the files whose results may rest on what was revised.
    pub fn touched_by(&mut self, graph: &Graph, revision: &Revision) -> Vec<NodeId> {
        let modules = (revision.relinked.iter()).map(|node| Dependency::on_module(&graph[*node]));
        let names = revision.names.iter().map(|name| Dependency::on_name(name));
        let reach = revision.has_new_targets.then_some(Dependency::ON_REACH);
        let mut touched = revision.edited.clone();
        for changed in modules.chain(names).chain(reach) {
            let dependents = self.dependents.get_or_insert_with(|| {
                let slots = (0..).map(NodeId).zip(&self.slots);
                let results =
                    slots.filter_map(|(node, it)| Some((node, it.as_ref()?.checked.as_ref()?)));
                let pairs =
                    results.flat_map(|(node, it)| it.dependencies().map(move |on| (on, node)));
                pairs.collect()
            });
            let range = (changed, NodeId(0))..=(changed, NodeId(u32::MAX));
            touched.extend(dependents.range(range).map(|(_, node)| *node));
        }
        touched
    }

    /// Checks those of the nodes that are covered, unless the store has a result that still holds.
    /// Returns whether any has other findings than it had.
    pub fn check(&mut self, survey: &Survey, nodes: Vec<NodeId>) -> bool {
        let positions = nodes
            .into_iter()
            .filter_map(|node| Some(self.slot(node)?.position));
        let mut positions = Vec::from_iter(positions);
        positions.sort_unstable();
        positions.dedup();
        let checker = Checker::new(survey, &self.handles);
        let results = parallel::map(&positions, |position| {
            let file = &self.files[*position as usize];
            let checked = checker.check(file.node, &file.settings);
            let findings = checked.iter().flat_map(|it| it.findings());
            let reported = findings
                .filter(|it| file.reports(&survey.graph, &it.diagnostic.code, it.stops_a_build));
            let reported = Box::from_iter(reported.map(|it| encode(&it.diagnostic)));
            (file.node, checked, reported)
        });
        let mut are_others = false;
        for (node, checked, reported) in results {
            let old = self.slot(node).and_then(|slot| slot.checked.as_ref());
            let are_same = old
                .zip(checked.as_ref())
                .is_some_and(|(old, new)| old.finds_same_as(new));
            let has_findings = checked.is_none() || !reported.is_empty();
            let had_findings = match has_findings {
                true => !self.with_findings.insert(node),
                false => self.with_findings.remove(&node),
            };
            are_others |= !are_same && (has_findings || had_findings);
            self.set(node, checked, reported);
        }
        are_others
    }

    /// Calls `take` with each diagnostic, in the order of the report.
    pub fn for_each_diagnostic(&self, survey: &Survey, mut take: impl FnMut(&[u8])) {
        let mut slots = Vec::from_iter(self.with_findings.iter().filter_map(|it| self.slot(*it)));
        slots.sort_unstable_by_key(|slot| slot.position);
        let node = |slot: &Slot| &survey.graph[self.files[slot.position as usize].node];
        let found = Vec::from_iter(slots.iter().map(|slot| {
            match slot.checked {
                Some(_) => Cow::Borrowed(&*slot.reported),
                None => (render::faults(survey.view, node(slot).fault())
                    .iter()
                    .map(encode))
                .collect(),
            }
        }));
        // A file may be checked in several scopes, and mostly with the same result.
        let mut latest = FxHashMap::with_capacity_and_hasher(slots.len(), FxBuildHasher);
        let mut previous = Vec::with_capacity(slots.len());
        for (index, slot) in slots.iter().enumerate() {
            previous.push(latest.insert(&node(slot).path, index));
            let earlier = std::iter::successors(previous[index], |it| previous[*it]);
            let known = FxHashSet::from_iter(earlier.flat_map(|it| &*found[it]));
            let new = found[index].iter().filter(|it| !known.contains(it));
            new.for_each(|it| take(it));
        }
    }

    fn slot(&self, node: NodeId) -> Option<&Slot> {
        self.slots.get(node.index())?.as_ref()
    }

    fn set(&mut self, node: NodeId, checked: Option<Arc<Checked>>, reported: Box<[Encoded]>) {
        let Some(slot) = &mut self.slots[node.index()] else {
            return;
        };
        if let Some(dependents) = &mut self.dependents {
            let old = slot.checked.iter().flat_map(|it| it.dependencies());
            old.for_each(|on| _ = dependents.remove(&(on, node)));
            dependents.extend(
                checked
                    .iter()
                    .flat_map(|it| it.dependencies())
                    .map(|on| (on, node)),
            );
        }
        let bytes = |all: &[Encoded]| all.iter().map(|it| it.len()).sum::<usize>();
        self.reported_bytes = self.reported_bytes + bytes(&reported) - bytes(&slot.reported);
        (slot.checked, slot.reported) = (checked, reported);
    }
}
