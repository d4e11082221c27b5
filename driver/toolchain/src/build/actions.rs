//! The life of one action: from a cache, or else through a sandbox or the executor and into the cache.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use sfnd_cache::{BuildDir, Digest};
use sfnd_relay::Ticket;
use sfnd_runner::{Cancel, GraphNode, Job, Outcome, Suite};

use super::failure::{is_accident, printed};
use super::lookups::whole;
use super::records::{Records, StepResult};
use super::steps::Step;
use super::waiting::Wait;
use super::{ActionId, Build, StepError};
use crate::tools::Tool;
use crate::warning::Warning;
use crate::{Reuse, recipe};

pub struct Running<'p> {
    pub id: ActionId,
    pub key: Digest,
    pub place: Place,
    pub sandbox: PathBuf,
    tool: &'p Tool,
    /// Steps of other checkouts or projects that came to the same key.
    twins: Vec<ActionId>,
    /// For a trace.
    node: Option<GraphNode>,
}

pub enum Place {
    Here(Cancel),
    /// With when it was sent.
    Executor(Ticket, Instant),
}

/// What a tool printed as it succeeded, or its exit code and what the user is to be told.
type Ending = Result<String, (Option<i32>, String)>;

impl Running<'_> {
    pub fn is_here(&self) -> bool {
        matches!(self.place, Place::Here(_))
    }

    pub fn steps(&self) -> impl Iterator<Item = ActionId> {
        self.twins.iter().copied().chain([self.id])
    }
}

impl<'p> Build<'p> {
    pub(super) fn start(
        &mut self,
        id: ActionId,
        step: Step,
        build_dir: &mut BuildDir,
        suite: &mut Suite<ActionId>,
    ) -> Result<(), StepError> {
        let recipe = self.recipe(step, build_dir)?;
        let ingredients = recipe.ingredients();
        let key = recipe::key(&ingredients);
        self.keys.insert(step, key);
        if let Some(running) = self.running.iter_mut().find(|it| it.key == key) {
            running.twins.push(id);
            return Ok(());
        }
        let bypass = self.bypass(id, step, recipe.tool);
        let records = self.records(step, key, recipe.tool);
        if let Some(result) = bypass.map_or_else(|| records.recall(build_dir), |_| None) {
            self.statistics.reused += 1;
            self.complete(id, result);
            return Ok(());
        }

        let portable = self.portable(&recipe, key, build_dir);
        let (for_answer, for_room, has_room) = match portable {
            Some(_) => (Wait::AnswerFirst, Wait::Executor, self.executor_has_room()),
            None => (Wait::Answer, Wait::Pool, self.pool_has_room(suite)),
        };
        for key in records.keys().filter(|_| bypass.is_none()) {
            self.await_answer(id, whole(key), for_answer)?;
        }
        if !has_room {
            return Err(self.wait(id, for_room));
        }

        self.sandboxes += 1;
        let sandbox = build_dir.path().join(self.sandboxes.to_string());
        let action = self.describe(step);
        let place = match portable {
            Some(tool) => self.offload(&recipe, &tool, bypass.is_none(), &sandbox, build_dir)?,
            None => {
                let job = recipe
                    .prepare(build_dir, &sandbox)
                    .inspect_err(|_| drop(fs::remove_dir_all(&sandbox)))?;
                let cancel = Cancel::default();
                let job = Job {
                    priority: self.graph.get(id).priority,
                    memory: self.steps.cost(step, &self.sources, &self.parts).1,
                    cancel: self.setup.remote.map(|_| cancel.clone()),
                    ..job
                };
                suite.submit_action(id, action.clone(), job);
                Place::Here(cancel)
            }
        };
        let why = self.why(step, &ingredients);
        let why = bypass.unwrap_or(&why);
        self.setup.observer.started(&action, why);
        self.statistics.run += 1;
        self.running.push(Running {
            id,
            key,
            place,
            sandbox,
            tool: recipe.tool,
            twins: Vec::new(),
            node: suite.wants_graph().then(|| self.graph_node(id, &recipe)),
        });
        Ok(())
    }

    pub(super) fn pool_has_room(&self, suite: &Suite<ActionId>) -> bool {
        self.running.iter().filter(|it| it.is_here()).count() < suite.pool().width()
    }

    pub(super) fn finish(
        &mut self,
        id: ActionId,
        outcome: &Outcome,
        build_dir: &mut BuildDir,
        suite: &mut Suite<ActionId>,
    ) {
        let Some(index) = self.running.iter().position(|it| it.id == id) else {
            return;
        };
        let running = self.running.swap_remove(index);
        self.was_disturbed |= is_accident(outcome);
        if let Step::Link(target) = self.graph.get(id).step
            && !outcome.exit.success()
            && self.has_missed_code(target, outcome)
        {
            return self.take_again(&running);
        }
        let ending = match outcome.exit.success() {
            true => {
                self.note_local_success(running.key, suite);
                Ok(printed(outcome))
            }
            false => Err((
                Some(outcome.exit.code()),
                self.complaint(id, outcome, &running.sandbox),
            )),
        };
        self.conclude(running, ending, outcome.duration, build_dir, suite);
    }

    pub(super) fn conclude(
        &mut self,
        mut running: Running<'p>,
        ending: Ending,
        duration: Duration,
        build_dir: &mut BuildDir,
        suite: &Suite<ActionId>,
    ) {
        self.stop_storing_if_changed(running.tool);
        build_dir.make_room();
        // The disk ran low under it, and not every tool notices a write that fails.
        if !running.sandbox.starts_with(build_dir.path()) {
            return self.take_again(&running);
        }
        let records = self.records(self.graph.get(running.id).step, running.key, running.tool);
        let kept = ending.and_then(|printed| {
            let kept = records.keep(build_dir, &running.sandbox, printed);
            kept.map_err(|error| (None, error.to_string()))
        });
        match kept {
            Ok(result) => {
                if let Some(node) = running.node.take() {
                    self.traced.insert(running.id);
                    suite.report_kept(GraphNode {
                        microseconds: duration.as_micros() as u64,
                        output_bytes: result.outputs.iter().map(|it| it.size).sum(),
                        ..node
                    });
                }
                (running.steps()).for_each(|id| self.complete(id, result.clone()));
            }
            Err((code, message)) => {
                // Each must fail under its own name.
                running.twins.iter().for_each(|it| self.graph.retry(*it));
                self.fail(running.id, code, message);
            }
        }
        let _ = fs::remove_dir_all(running.sandbox);
    }

    /// Ends the action that a step is waiting for, if there is one.
    pub(super) fn stop(&mut self, id: ActionId, suite: &mut Suite<ActionId>) {
        let index = (self.running.iter()).position(|it| it.steps().any(|step| step == id));
        let Some(running) = index.map(|it| self.running.swap_remove(it)) else {
            return;
        };
        match &running.place {
            Place::Here(cancel) => cancel.set(),
            &Place::Executor(ticket, sent) => self.withdraw(running.id, ticket, sent, suite),
        }
        self.statistics.run -= 1;
        self.take_again(&running);
    }

    /// For an action that has come to nothing.
    pub(super) fn take_again(&mut self, running: &Running) {
        let _ = fs::remove_dir_all(&running.sandbox);
        for id in running.steps() {
            if self.graph.is_open(id) {
                self.graph.retry(id);
            }
        }
    }

    /// Why the cache is not asked, if it is not.
    pub(super) fn bypass(&self, id: ActionId, step: Step, tool: &Tool) -> Option<&'static str> {
        let is_of_test = match step {
            Step::Emit(unit, _) | Step::Lower(unit) | Step::Compile(unit) => unit.test.is_some(),
            _ => matches!(step, Step::Link(_)),
        };
        match self.setup.options.reuse {
            _ if self.graph.get(id).is_redone => Some("its result left the cache during the build"),
            _ if !tool.is_identified() => Some("what its tool runs is not known"),
            Reuse::None => Some("the cache is off"),
            Reuse::Dependencies if is_of_test => Some("the cache is off for test files"),
            _ => None,
        }
    }

    fn stop_storing_if_changed(&mut self, tool: &Tool) {
        if self.setup.options.stores && !tool.is_intact(self.setup.cache) {
            self.setup.options.stores = false;
            self.setup.observer.warned(&format!(
                "warning: {} changed during the build, so no more results are kept\n",
                tool.label
            ));
        }
    }

    fn records(&self, step: Step, key: Digest, tool: &Tool) -> Records {
        let stores = self.setup.options.stores && tool.is_identified();
        Records { step, key, stores }
    }

    fn complete(&mut self, id: ActionId, result: StepResult) {
        let step = self.graph.get(id).step;
        // Only the whole gives its warnings with their true places.
        if !result.warnings.is_empty() && matches!(step, Step::Emit(_, Some(_))) {
            return self.graph.complete(id, Vec::new());
        }
        // Staging says the same things as lowering.
        if !result.warnings.is_empty() && !matches!(step, Step::Stage(..)) {
            let warnings = self.in_users_terms(id, &result.warnings);
            self.setup.observer.warned(&warnings);
            self.warnings.insert(step, warnings);
        }
        self.graph.complete(id, result.outputs);
        if let (Step::Compile(unit), true) = (step, result.warnings.is_empty()) {
            self.record_object(unit);
        }
    }

    /// Those of every step that the delivery of a target needs.
    pub(super) fn warnings_of(&self, delivery: ActionId, target: usize) -> Vec<Warning> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = Vec::from_iter((!self.warnings.is_empty()).then_some(delivery));
        while let Some(id) = pending.pop() {
            let node = self.graph.get(id);
            if let Some(text) = self.warnings.get(&node.step) {
                let module = self.steps.module_of(node.step);
                let module = module.map(|it| self.steps.module(it));
                found.push(Warning::new(
                    self.steps.plan,
                    self.steps.target(target),
                    module,
                    text,
                ));
            }
            pending.extend(node.needs.iter().filter(|it| seen.insert(it.index())));
        }
        found
    }
}
