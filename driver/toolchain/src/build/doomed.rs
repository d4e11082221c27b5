//! Targets that cannot be built. Each is reported once all else that it needs has been tried.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::steps::Step;
use super::{ActionId, Failure, Progress};

/// Each target that is yet to be reported, with steps that may still add a failure.
#[derive(Default)]
pub struct Doomed(Vec<(usize, Vec<ActionId>)>);

impl Doomed {
    pub fn add(&mut self, target: usize) {
        self.0.push((target, Vec::new()));
    }

    /// Nothing is waited for once the build `is_over`.
    pub fn take_ready(
        &mut self,
        graph: &Graph<Step>,
        failures: &FxHashMap<Step, Rc<Failure>>,
        is_over: bool,
    ) -> Vec<Progress> {
        let is_ready = |(target, awaited): &mut (usize, Vec<ActionId>)| {
            while awaited.pop_if(|it| graph.is_settled(*it)).is_some() {}
            if awaited.is_empty() {
                *awaited = graph.undone_from(Step::Deliver(*target));
                awaited.retain(|it| !graph.is_settled(*it));
            }
            is_over || awaited.is_empty()
        };
        let ready = self.0.extract_if(.., is_ready).map(|(target, _)| {
            let steps = graph.undone_from(Step::Deliver(target)).into_iter();
            let causes = steps.filter_map(|it| failures.get(&graph.get(it).step).cloned());
            let mut causes = Vec::from_iter(causes);
            // Several steps can turn one module down, mostly in the same words.
            causes.sort_by(|a, b| a.path.cmp(&b.path));
            causes.dedup_by(|a, b| a.path == b.path);
            Progress::Failed(target, causes)
        });
        ready.collect()
    }
}
