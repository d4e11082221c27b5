//! Asking the remote cache for a record that the local one lacks.
//!
//! A hit puts the record in the local cache. The step is then taken again, whatever it has begun in
//! the meantime, and finds it there. So the two sides race, and a step has one way to use a record.

use std::mem;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_cache::{Blob, BuildDir, Digest, Need};
use sfnd_relay::Query;
use sfnd_runner::{Offload, OffloadResult, Suite};

use super::steps::{Step, Unit};
use super::waiting::Wait;
use super::{ActionId, Build, Progress, StepError};
use crate::Reuse;

#[derive(Default)]
pub struct Lookups {
    open: FxHashMap<Query, Question>,
    answered: FxHashSet<Query>,
    /// Steps with an open question. What only they need may turn out not to be needed.
    in_doubt: FxHashSet<ActionId>,
    unsent: Vec<Query>,
    /// Those of such steps' needs. They are looked at again after each answer.
    held_back: Vec<Query>,
    /// Steps that are done, and whose first output is known only by its digest.
    without_bytes: FxHashMap<Blob, Vec<ActionId>>,
    /// Steps whose first output has turned out to be needed.
    needed_whole: FxHashSet<ActionId>,
}

struct Question {
    sent: Instant,
    askers: Vec<ActionId>,
}

impl Build<'_> {
    /// For any step, after a miss in the local cache. It gives [`StepError::Parked`] until the answer
    /// has come, or the step is to go on without it.
    pub(super) fn await_answer(
        &mut self,
        id: ActionId,
        query: Query,
        wait: Wait,
    ) -> Result<(), StepError> {
        if !self.ask(id, query) || self.waiting.ahead(id).is_some() {
            return Ok(());
        }
        Err(self.wait(id, wait))
    }

    /// For the record of a unit's IR, which is its first blob.
    pub(super) fn lowering_query(&self, id: ActionId, unit: Unit) -> Query {
        let options = self.setup.options;
        let is_read = options.needs_ir || options.counts_calls;
        Query {
            key: self.keys[&Step::Lower(unit)],
            need: match is_read || self.lookups.needed_whole.contains(&id) {
                true => Need::All,
                false => Need::AllButFirst,
            },
        }
    }

    /// How a step waits for its answer, if to go on is to start compilers.
    pub(super) fn wait_of_compilers(&self) -> Wait {
        match self.setup.remote.is_some_and(|it| it.width() > 0) {
            true => Wait::AnswerFirst,
            false => Wait::Answer,
        }
    }

    /// For a step that has been completed from a record under [`Need::AllButFirst`].
    pub(super) fn note_if_absent(&mut self, id: ActionId, first: Blob) {
        if !self.setup.cache.holds(first) {
            let makers = self.lookups.without_bytes.entry(first).or_default();
            makers.push(id);
        }
    }

    pub(super) fn is_absent(&self, blob: Blob) -> bool {
        self.lookups.without_bytes.contains_key(&blob)
    }

    /// Makes a step wait for an input that was never fetched. False if it is not one of those.
    pub(super) fn await_bytes(&mut self, id: ActionId, blob: Blob) -> bool {
        if !self.is_absent(blob) {
            return false;
        }
        // It went on only because a slot was free, and may yet have no use for the input.
        if self.waiting.ahead(id) == Some(Wait::Answer) {
            self.waiting.answer(id);
            self.wait(id, Wait::AnswerFirst);
            return true;
        }
        for maker in self.lookups.without_bytes.remove(&blob).unwrap_or_default() {
            self.lookups.needed_whole.insert(maker);
            self.statistics.reused -= 1;
            self.graph.retry(maker);
        }
        self.graph.retry(id);
        true
    }

    /// Asks for each target's program, which would make all of its steps needless.
    pub(super) fn ask_for_programs(&mut self, targets: impl Iterator<Item = usize>) {
        let (setup, options) = (self.setup, self.setup.options);
        let Some(relay) = setup.remote.filter(|_| options.reuse == Reuse::All) else {
            return;
        };
        for target in targets {
            let id = self.graph.id(Step::Deliver(target));
            let target = self.steps.target(target);
            // Then it is built only so that each of its steps is offered to the server.
            if relay.writes() && setup.recorded(target).is_some() {
                self.statistics.programs_found += 1;
            } else if let Some(id) = id.filter(|_| !options.needs_ir) {
                self.ask(id, whole(setup.key(target)));
            }
        }
    }

    pub(super) fn send_questions(&mut self) {
        let mut known = FxHashMap::default();
        for query in mem::take(&mut self.lookups.unsent) {
            let Some((question, relay)) = self.lookups.open.get(&query).zip(self.setup.remote)
            else {
                continue;
            };
            let mut askers = question.askers.iter().copied();
            if askers.any(|it| self.graph.is_open(it) && self.is_surely_needed(it, &mut known)) {
                relay.look_up(query);
                (self.lookups.open.entry(query)).and_modify(|it| it.sent = Instant::now());
            } else if question.askers.iter().any(|it| self.graph.is_open(*it)) {
                self.lookups.held_back.push(query);
            } else if let Some(Question { askers, .. }) = self.lookups.open.remove(&query) {
                askers
                    .iter()
                    .for_each(|it| _ = self.lookups.in_doubt.remove(it));
            }
        }
    }

    pub(super) fn hear_answer(
        &mut self,
        query: Query,
        is_hit: bool,
        build_dir: &mut BuildDir,
        suite: &mut Suite<ActionId>,
    ) {
        let Some(Question { sent, askers }) = self.lookups.open.remove(&query) else {
            return;
        };
        self.lookups.answered.insert(query);
        self.lookups.unsent.append(&mut self.lookups.held_back);
        let result = match askers.iter().any(|it| self.graph.is_open(*it)) {
            _ if !is_hit => OffloadResult::Miss,
            true => OffloadResult::Hit,
            false => OffloadResult::Overtaken,
        };
        suite.report_offload(Offload {
            action: self.describe(self.graph.get(askers[0]).step),
            started: sent,
            phases: vec![("look-up", sent.elapsed())],
            result,
            worker: String::new(),
        });
        for id in askers {
            self.lookups.in_doubt.remove(&id);
            let was_waiting = self.waiting.answer(id);
            let is_of_use = is_hit && self.graph.is_open(id);
            // These two run nothing themselves, and may be waiting for steps that do.
            let is_done = match self.graph.get(id).step {
                _ if !is_of_use => false,
                Step::Deliver(target) => self.deliver_recorded(id, target, build_dir).is_some(),
                Step::Lower(unit) => self.lower_from_record(id, unit, build_dir),
                _ => {
                    self.waiting.remove(id);
                    self.stop(id, suite);
                    self.graph.retry(id);
                    continue;
                }
            };
            if is_done {
                self.waiting.may_be_unwanted |= !was_waiting;
            } else if was_waiting && self.graph.is_open(id) {
                self.graph.retry(id);
            }
        }
    }

    pub(super) fn stop_asking(&mut self) {
        for id in self.lookups.open.drain().flat_map(|(_, it)| it.askers) {
            if self.waiting.answer(id) && self.graph.is_open(id) {
                self.graph.retry(id);
            }
        }
    }

    /// Whether an answer is to come.
    fn ask(&mut self, id: ActionId, query: Query) -> bool {
        let lookups = &mut self.lookups;
        if !self.setup.remote.is_some_and(|it| it.has_cache()) || lookups.answered.contains(&query)
        {
            return false;
        }
        let question = lookups.open.entry(query).or_insert_with(|| {
            lookups.unsent.push(query);
            Question {
                sent: Instant::now(),
                askers: Vec::new(),
            }
        });
        lookups.in_doubt.insert(id);
        if !question.askers.contains(&id) {
            question.askers.push(id);
        }
        true
    }

    /// Whether some goal needs it, whatever the answers that are still to come.
    fn is_surely_needed(&self, id: ActionId, known: &mut FxHashMap<ActionId, bool>) -> bool {
        if let Some(is_needed) = known.get(&id) {
            return *is_needed;
        }
        let users = &self.graph.get(id).users;
        let mut sure_users = users
            .iter()
            .filter(|it| !self.lookups.in_doubt.contains(it));
        // The needs of a step that has failed are still tried, for their own errors.
        let is_needed = !self.graph.is_done(self.graph.get(id).step)
            && (users.is_empty() || sure_users.any(|it| self.is_surely_needed(*it, known)));
        known.insert(id, is_needed);
        is_needed
    }

    fn deliver_recorded(
        &mut self,
        id: ActionId,
        target: usize,
        build_dir: &mut BuildDir,
    ) -> Option<()> {
        let blob = self.setup.recorded(self.steps.target(target))?;
        let path = build_dir.copy(blob)?;
        self.graph.complete(id, vec![blob]);
        self.statistics.reused += 1;
        self.statistics.programs_found += 1;
        self.progress.push_back(Progress::Built(target, blob, path));
        Some(())
    }
}

pub fn whole(key: Digest) -> Query {
    let need = Need::All;
    Query { key, need }
}
