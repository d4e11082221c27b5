//! Drives the steps of some targets through the cache and a suite's pool.

mod actions;
mod auditing;
mod counting;
mod emitting;
mod explain;
mod failure;
mod graph;
mod recipes;
mod records;
mod steps;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sfnd_cache::{Blob, BuildDir, Digest};
use sfnd_runner::{Outcome, Suite};

use actions::Running;
pub use auditing::Dropped;
pub use failure::Failure;
use failure::StepError;
pub use graph::ActionId;
use graph::Graph;
use steps::{Step, Steps, Unit};

use crate::context::{Interfaces, Selections, symbols};
use crate::ir::Corrections;
use crate::sources::Sources;
use crate::{BuildError, Setup};

#[derive(Debug)]
pub enum Progress {
    /// A target's program, and where the build directory has it.
    Built(usize, Blob, PathBuf),
    Failed(usize, Rc<Failure>),
    /// One of the suite's own files, which share its pool, has run.
    Ran(usize, Outcome),
}

/// Counts of actions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Statistics {
    pub reused: usize,
    pub run: usize,
}

pub struct Build<'p> {
    setup: Setup<'p>,
    steps: Steps<'p>,
    graph: Graph<Step>,
    sources: Sources<'p>,
    selections: Selections<'p>,
    interfaces: Interfaces<'p>,
    running: Vec<Running<'p>>,
    progress: VecDeque<Progress>,
    statistics: Statistics,
    /// The key under which each step was last looked for.
    keys: FxHashMap<Step, Digest>,
    /// Of the steps that have any, as the user was shown them.
    warnings: FxHashMap<Step, String>,
}

impl<'p> Build<'p> {
    /// `wanted` gives targets by their place in the plan, each with the time that will follow its
    /// link. Their sources are read now.
    pub fn new(setup: Setup<'p>, wanted: &[(usize, Duration)]) -> Result<Self, BuildError> {
        let (plan, profile) = (setup.plan, setup.options.profile);
        let steps = Steps { plan, profile };
        let (mut graph, selections) = (Graph::new(), Selections::new(plan));
        for &(target, _) in wanted {
            if plan.targets[target].program.is_none() {
                return Err(BuildError::NeedsModules);
            }
            graph.add(Step::Deliver(target), &|step| {
                steps.needs(step, &selections)
            });
        }
        let modules = graph.steps().filter_map(|it| steps.module_of(it));
        let sources = Sources::read(&plan.modules, modules)?;
        let after = FxHashMap::from_iter(wanted.iter().copied());
        graph.start(|step| match step {
            Step::Deliver(target) => after[&target].as_micros() as u64,
            _ => steps.cost(step, &sources).0,
        });
        Ok(Self {
            setup,
            steps,
            graph,
            sources,
            selections,
            interfaces: Interfaces::new(plan),
            running: Vec::new(),
            progress: VecDeque::new(),
            statistics: Statistics::default(),
            keys: FxHashMap::default(),
            warnings: FxHashMap::default(),
        })
    }

    /// Works until there is something to tell. `None` means that nothing is left to run.
    pub fn next(
        &mut self,
        build_dir: &mut BuildDir,
        suite: &mut Suite<ActionId>,
    ) -> Option<Progress> {
        loop {
            self.fill_pool(build_dir, suite);
            if let Some(progress) = self.progress.pop_front() {
                return Some(progress);
            }
            match suite.next_step()? {
                sfnd_runner::Step::Action(id, outcome) => self.finish(id, &outcome, build_dir),
                sfnd_runner::Step::File(file, outcome) => {
                    return Some(Progress::Ran(file, outcome));
                }
            }
        }
    }

    pub(crate) fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// The key under which a module was lowered, its IR, and the calls in that to redirect.
    pub(crate) fn lowered(&self, module: u32) -> Option<(Digest, Blob, Corrections)> {
        let step = Step::Lower(Unit::of(module));
        let ir = self.graph.outputs_of(step).first()?;
        let corrections = symbols::corrections(self.steps.plan, self.selections.of(module));
        Some((*self.keys.get(&step)?, *ir, corrections))
    }

    /// Takes what it can from the cache, and submits no more than the pool can run: a sandbox is
    /// filled, and the cache asked, only when an action's turn has come.
    fn fill_pool(&mut self, build_dir: &mut BuildDir, suite: &mut Suite<ActionId>) {
        while self.running.len() < suite.pool().width()
            && !suite.pool().is_stopped()
            && let Some(id) = self.graph.take_next()
        {
            build_dir.make_room();
            let taken = match self.graph.get(id).step {
                Step::Deliver(target) => self.deliver(id, target, build_dir),
                Step::Audit(unit) => {
                    (self.audit(unit, build_dir)).map(|()| self.graph.complete(id, Vec::new()))
                }
                step => self.start(id, step, build_dir, suite),
            };
            match taken {
                Ok(()) => {}
                Err(StepError::Lost(blob)) if self.graph.redo(id, blob) => {}
                Err(StepError::Lost(_)) => {
                    let message = format!("cannot keep files in {}", build_dir.path().display());
                    self.fail(id, None, message);
                }
                Err(StepError::Failed(message)) => self.fail(id, None, message),
                Err(StepError::Unsound {
                    dropped,
                    diagnostics,
                }) => {
                    self.drop_users(id, self.audit_failure(id, dropped, diagnostics));
                }
            }
        }
    }

    fn deliver(
        &mut self,
        id: ActionId,
        target: usize,
        build_dir: &mut BuildDir,
    ) -> Result<(), StepError> {
        let maker = self.graph.get(id).needs.first();
        let made = maker.and_then(|it| self.graph.outputs(*it).first());
        let blob = *made.ok_or_else(|| StepError::Failed("nothing was made".to_owned()))?;
        let path = build_dir.copy(blob).ok_or(StepError::Lost(blob))?;
        let warnings = self.warnings_of(id, target);
        (self.setup).record(
            self.steps.target(target),
            (blob, path.clone()),
            &warnings,
            build_dir,
        );
        self.graph.complete(id, vec![blob]);
        self.progress.push_back(Progress::Built(target, blob, path));
        Ok(())
    }

    fn fail(&mut self, id: ActionId, code: Option<i32>, message: String) {
        self.drop_users(id, self.failure(id, code, message));
    }

    fn drop_users(&mut self, id: ActionId, failure: Failure) {
        let failure = Rc::new(failure);
        for step in self.graph.fail(id) {
            if let Step::Deliver(target) = step {
                self.progress
                    .push_back(Progress::Failed(target, failure.clone()));
            }
        }
    }
}
