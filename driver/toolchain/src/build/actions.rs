//! The life of one action: from the cache, or else through a sandbox and into the cache.

use std::fs;
use std::path::PathBuf;

use rustc_hash::FxHashSet;
use sfnd_cache::{BuildDir, Digest};
use sfnd_runner::{Job, Outcome, Suite};

use super::failure::printed;
use super::records::{Records, StepResult};
use super::steps::Step;
use super::{ActionId, Build, StepError};
use crate::tools::Tool;
use crate::warning::Warning;
use crate::{Reuse, recipe};

pub struct Running<'p> {
    id: ActionId,
    key: Digest,
    tool: &'p Tool,
    sandbox: PathBuf,
    /// Steps of other checkouts or projects that came to the same key.
    twins: Vec<ActionId>,
}

impl Build<'_> {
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
        if let Some(result) = bypass
            .is_none()
            .then(|| records.recall(build_dir))
            .flatten()
        {
            self.statistics.reused += 1;
            self.complete(id, result);
            return Ok(());
        }

        let sandbox = build_dir.path().join(id.index().to_string());
        let job = recipe
            .prepare(build_dir, &sandbox)
            .inspect_err(|_| drop(fs::remove_dir_all(&sandbox)))?;
        let job = Job {
            priority: self.graph.get(id).priority,
            memory: self.steps.cost(step, &self.sources, &self.parts).1,
            ..job
        };
        let action = self.describe(step);
        let why = self.why(step, &ingredients);
        let why = bypass.unwrap_or(&why);
        self.setup.observer.started(&action, why);
        suite.submit_action(id, action, job);
        self.statistics.run += 1;
        self.running.push(Running {
            id,
            key,
            tool: recipe.tool,
            sandbox,
            twins: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn finish(&mut self, id: ActionId, outcome: &Outcome, build_dir: &mut BuildDir) {
        let Some(place) = self.running.iter().position(|it| it.id == id) else {
            return;
        };
        let running = self.running.swap_remove(place);
        self.stop_storing_if_changed(running.tool);
        build_dir.make_room();
        // The disk ran low under it, and not every tool notices a write that fails.
        if !running.sandbox.starts_with(build_dir.path()) {
            let _ = fs::remove_dir_all(running.sandbox);
            let all = running.twins.into_iter().chain([id]);
            return all.for_each(|it| self.graph.retry(it));
        }
        if let Step::Link(target) = self.graph.get(id).step
            && !outcome.exit.success()
            && self.has_missed_code(target, outcome)
        {
            let _ = fs::remove_dir_all(running.sandbox);
            let all = running.twins.into_iter().chain([id]);
            return all.for_each(|it| self.graph.retry(it));
        }
        let outputs = match outcome.exit.success() {
            true => {
                let records = self.records(self.graph.get(id).step, running.key, running.tool);
                let kept = records.keep(build_dir, &running.sandbox, printed(outcome));
                kept.map_err(|error| (None, error.to_string()))
            }
            false => Err((
                Some(outcome.exit.code()),
                self.complaint(id, outcome, &running.sandbox),
            )),
        };
        match outputs {
            Ok(outputs) => {
                for id in running.twins.into_iter().chain([id]) {
                    self.complete(id, outputs.clone());
                }
            }
            Err((code, message)) => {
                // Each must fail under its own name.
                running
                    .twins
                    .into_iter()
                    .for_each(|it| self.graph.retry(it));
                self.fail(id, code, message);
            }
        }
        let _ = fs::remove_dir_all(running.sandbox);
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
