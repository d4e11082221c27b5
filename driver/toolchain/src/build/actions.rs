//! The life of one action: from the cache, or else through a sandbox and into the cache.

use std::path::{Path, PathBuf};
use std::{fs, io};

use sfnd_cache::{Blob, BuildDir, Digest};
use sfnd_runner::{Job, Outcome, Suite};

use super::steps::Step;
use super::{ActionId, Build, Hitch, explain};
use crate::tools::Tool;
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
    ) -> Result<(), Hitch> {
        let recipe = self.recipe(step, build_dir)?;
        let ingredients = recipe.ingredients();
        let key = recipe::key(&ingredients);
        self.keys.insert(step, key);
        if let Some(running) = self.running.iter_mut().find(|it| it.key == key) {
            running.twins.push(id);
            return Ok(());
        }
        let (cache, bypass) = (self.setup.cache, self.bypass(id, step));
        let cached = bypass.is_none().then(|| cache.lookup(key)).flatten();
        if let Some(outputs) = cached.filter(|it| it.len() == step.output_count()) {
            self.statistics.reused += 1;
            self.graph.complete(id, outputs);
            return Ok(());
        }

        let sandbox = build_dir.path().join(id.index().to_string());
        let job = recipe
            .prepare(build_dir, &sandbox)
            .inspect_err(|_| drop(fs::remove_dir_all(&sandbox)))?;
        let job = Job {
            priority: self.graph.get(id).priority,
            memory: self.steps.cost(step, &self.sources).1,
            ..job
        };
        let action = self.steps.describe(step);
        let why = (self.setup.options.stores)
            .then(|| explain::why(cache, self.steps, step, &ingredients));
        let why = bypass.or(why.as_deref()).unwrap_or_default();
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
        let outputs = match outcome.exit.success() {
            true => {
                self.pass_on_warnings(id, outcome);
                let kept = self.keep(id, running.key, &running.sandbox, build_dir);
                kept.map_err(|error| (None, error.to_string()))
            }
            false => Err((Some(outcome.exit.code()), self.complaint(id, outcome))),
        };
        match outputs {
            Ok(outputs) => {
                for id in running.twins.into_iter().chain([id]) {
                    self.graph.complete(id, outputs.clone());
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
    fn bypass(&self, id: ActionId, step: Step) -> Option<&'static str> {
        let is_of_test = match step {
            Step::Lower(unit) | Step::Compile(unit) => unit.test.is_some(),
            _ => matches!(step, Step::Link(_)),
        };
        match self.setup.options.reuse {
            _ if self.graph.get(id).is_redone => Some("its result left the cache during the build"),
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

    fn pass_on_warnings(&self, id: ActionId, outcome: &Outcome) {
        let said = self.words_of(id, outcome);
        // Staging says the same things as lowering.
        if !said.is_empty() && !matches!(self.graph.get(id).step, Step::Stage(_)) {
            self.setup.observer.warned(&said);
        }
    }

    fn keep(
        &self,
        id: ActionId,
        key: Digest,
        sandbox: &Path,
        build_dir: &mut BuildDir,
    ) -> io::Result<Vec<Blob>> {
        let files = self.graph.get(id).step.outputs(sandbox)?;
        let outputs = files.iter().map(|it| build_dir.adopt(it));
        let outputs = outputs.collect::<io::Result<Vec<_>>>()?;
        if self.setup.options.stores {
            self.setup.cache.store(key, &outputs);
        }
        Ok(outputs.into_iter().map(|(blob, _)| blob).collect())
    }
}
