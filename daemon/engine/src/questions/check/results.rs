//! The result of each file that a check covers, and which of them a change touches.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_program::CoveredFile;
use sfnd_protocol as wire;
use sfnd_resolve::{Graph, NodeId, Revision};

use super::file::{Checked, Checker, Dependency};
use crate::questions::handles::Handles;
use crate::questions::survey::Survey;
use crate::{parallel, render};

#[derive(Default)]
pub struct Results {
    /// In the order of the report.
    files: Vec<CoveredFile>,
    /// By node. `None` for one that is not covered.
    slots: Vec<Option<Slot>>,
    with_findings: FxHashSet<NodeId>,
    handles: Handles,
    /// Built when an interface first changes, and kept up to date from then on.
    dependents: Option<BTreeSet<(Dependency, NodeId)>>,
}

struct Slot {
    /// In `files`.
    position: u32,
    /// `None` if the file cannot be read, or is yet to be checked.
    checked: Option<Arc<Checked>>,
}

impl Results {
    pub fn weight(&self) -> usize {
        let dependents = self.dependents.as_ref().map_or(0, BTreeSet::len);
        size_of_val(&*self.files)
            + size_of_val(&*self.slots)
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
            let checked = match old.and_then(|old| old.take_if(is_same)) {
                Some(old) => old.checked,
                None => {
                    new.push(file.node);
                    None
                }
            };
            slots[file.node.index()] = Some(Slot { position, checked });
        }
        for file in std::mem::replace(&mut self.files, files) {
            if self.slots[file.node.index()].is_some() {
                self.set(file.node, None, false);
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
            let has_findings = (checked.as_ref())
                .is_none_or(|it| reported(&survey.graph, file, it).next().is_some());
            (file.node, checked, has_findings)
        });
        let mut are_others = false;
        for (node, checked, has_findings) in results {
            let old = self.slot(node).and_then(|slot| slot.checked.as_ref());
            let are_same = old
                .zip(checked.as_ref())
                .is_some_and(|(old, new)| old.finds_same_as(new));
            are_others |= !are_same && (has_findings || self.with_findings.contains(&node));
            self.set(node, checked, has_findings);
        }
        are_others
    }

    pub fn diagnostics(&self, survey: &Survey) -> Vec<wire::Diagnostic> {
        let graph = &survey.graph;
        let mut slots = Vec::from_iter(self.with_findings.iter().filter_map(|it| self.slot(*it)));
        slots.sort_unstable_by_key(|slot| slot.position);
        let findings = parallel::map(&slots, |slot| {
            let file = &self.files[slot.position as usize];
            let found = match &slot.checked {
                Some(checked) => reported(graph, file, checked).collect(),
                None => render::faults(survey.view, graph[file.node].fault()),
            };
            (&graph[file.node].path, found)
        });
        let mut diagnostics = Vec::new();
        let mut earlier = FxHashMap::<_, Vec<Range<usize>>>::default();
        for (path, mut found) in findings {
            // A file may be checked in several scopes, and mostly with the same result.
            let earlier = earlier.entry(path).or_default();
            let known =
                FxHashSet::from_iter(earlier.iter().flat_map(|it| &diagnostics[it.clone()]));
            found.retain(|diagnostic| known.is_empty() || !known.contains(diagnostic));
            earlier.push(diagnostics.len()..diagnostics.len() + found.len());
            diagnostics.extend(found);
        }
        diagnostics
    }

    fn slot(&self, node: NodeId) -> Option<&Slot> {
        self.slots.get(node.index())?.as_ref()
    }

    fn set(&mut self, node: NodeId, checked: Option<Arc<Checked>>, has_findings: bool) {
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
        slot.checked = checked;
        match has_findings {
            true => self.with_findings.insert(node),
            false => self.with_findings.remove(&node),
        };
    }
}

fn reported(
    graph: &Graph,
    file: &CoveredFile,
    checked: &Checked,
) -> impl Iterator<Item = wire::Diagnostic> {
    let findings = checked.findings().into_iter();
    let reported = findings.filter(|it| file.reports(graph, &it.diagnostic.code, it.stops_a_build));
    reported.map(|finding| finding.diagnostic)
}
