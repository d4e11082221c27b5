//! Drives the steps of some targets through the cache and a suite's pool.

mod actions;
mod auditing;
mod compiling;
mod counting;
mod doomed;
mod emitting;
mod excerpts;
mod explain;
mod failure;
mod graph;
mod instrumenting;
mod linking;
mod lookups;
mod lowering;
mod offering;
mod offload;
mod recipes;
mod records;
mod staging;
mod steps;
mod survey;
mod tracing;
mod waiting;

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_cache::{Blob, BuildDir, Digest};
use sfnd_protocol::Plan;
use sfnd_runner::{Outcome, Suite};

use actions::Running;
pub use auditing::Dropped;
use doomed::Doomed;
use failure::StepError;
pub(crate) use failure::printed;
pub use failure::{Failure, is_accident};
pub use graph::ActionId;
use graph::Graph;
use lookups::Lookups;
use lowering::Attempt;
use offload::Offloading;
use steps::Steps;
pub(crate) use steps::TEST_PREFIX;
pub(crate) use steps::{Step, Unit};
pub(crate) use survey::Survey;
pub use survey::{LoweredModule, lower_all};
use waiting::Waiting;

use crate::context::{Interfaces, Selections, symbols};
use crate::ir::Corrections;
use crate::parts::{Group, MOST_TOKENS};
use crate::reach::{Needs, Reach};
use crate::sources::Sources;
use crate::{BuildError, Lowering, Options, Setup, is_library};

#[derive(Debug)]
pub enum Progress {
    /// A target's program, and where the build directory has it.
    Built(usize, Blob, PathBuf),
    /// With each failure of a step that it needs.
    Failed(usize, Vec<Rc<Failure>>),
    /// One of the suite's own files, which share its pool, has run.
    Ran(usize, Outcome),
}

/// Counts of actions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Statistics {
    pub reused: usize,
    pub run: usize,
    /// Of the targets, those whose programs a cache turned out to have.
    pub programs_found: usize,
}

pub struct Build<'p> {
    setup: Setup<'p>,
    steps: Steps<'p>,
    graph: Graph<Step>,
    sources: Sources<'p>,
    selections: Selections<'p>,
    interfaces: Interfaces<'p>,
    reach: Reach<'p>,
    parts: Vec<Group>,
    most_tokens: u32,
    attempts: FxHashMap<Unit, Attempt>,
    /// Of each unit whose lowering is done.
    lowered: FxHashMap<Unit, Needs>,
    /// The IR from which each unit was last compiled.
    compiled: FxHashMap<Unit, Blob>,
    /// The key of the [record](compiling) in front of that compile, if it has one.
    object_keys: FxHashMap<Unit, Option<Digest>>,
    /// By target: what it is linked from, and the symbols that an earlier link lacked.
    objects: FxHashMap<usize, Vec<Step>>,
    missed: FxHashMap<usize, BTreeSet<String>>,
    failures: FxHashMap<Step, Rc<Failure>>,
    running: Vec<Running<'p>>,
    waiting: Waiting,
    lookups: Lookups,
    offloading: Offloading,
    sandboxes: usize,
    /// The actions that a trace has been told of.
    traced: FxHashSet<ActionId>,
    progress: VecDeque<Progress>,
    statistics: Statistics,
    /// The key under which each step was last looked for.
    keys: FxHashMap<Step, Digest>,
    /// Of the steps that have any, as the user was shown them.
    warnings: FxHashMap<Step, String>,
    doomed: Doomed,
    instrumenting: instrumenting::State,
    /// Some step failed for a reason that may not come again, such as a kill or a full disk.
    pub(crate) was_disturbed: bool,
}

impl<'p> Build<'p> {
    /// `wanted` gives targets by their place in the plan, each with the time that will follow its
    /// link. Their sources are read now.
    pub fn new(setup: Setup<'p>, wanted: &[(usize, Duration)]) -> Result<Self, BuildError> {
        Self::towards(setup, wanted, |_, target| vec![Step::Deliver(target)])
    }

    fn towards(
        setup: Setup<'p>,
        wanted: &[(usize, Duration)],
        goals: impl Fn(Steps, usize) -> Vec<Step>,
    ) -> Result<Self, BuildError> {
        let (
            plan,
            Options {
                profile, lowering, ..
            },
        ) = (setup.plan, setup.options);
        let steps = Steps {
            plan,
            profile,
            lowering,
            reports_failures: setup.options.reports_failures,
        };
        let (mut reach, mut read) = (Reach::new(plan), FxHashSet::default());
        for &(target, _) in wanted {
            let program = plan.targets[target].program.as_ref();
            let program = program.ok_or(BuildError::NeedsModules)?;
            reach.want_program(program);
            for &module in program
                .runtime
                .iter()
                .chain(&program.modules)
                .chain([&program.entry])
            {
                if read.insert(module) && lowering != Lowering::Reached {
                    reach.want_module(module);
                }
            }
            if is_library(&plan.targets[target]) {
                reach.want_whole(program.entry);
            }
        }
        let mut graph = Graph::new();
        for goal in wanted.iter().flat_map(|it| goals(steps, it.0)) {
            graph.add(goal, &|step| steps.needs(step, &reach));
        }
        let sources = Sources::read(&plan.modules, with_imports(plan, read))?;
        let after = FxHashMap::from_iter(wanted.iter().copied());
        graph.start(|step| match step {
            Step::Deliver(target) => after[&target].as_micros() as u64,
            _ => steps.cost(step, &sources, &[]).0,
        });
        let mut build = Self {
            setup,
            steps,
            graph,
            sources,
            selections: Selections::new(plan),
            reach,
            parts: Vec::new(),
            most_tokens: MOST_TOKENS,
            attempts: FxHashMap::default(),
            lowered: FxHashMap::default(),
            compiled: FxHashMap::default(),
            object_keys: FxHashMap::default(),
            objects: FxHashMap::default(),
            missed: FxHashMap::default(),
            failures: FxHashMap::default(),
            interfaces: Interfaces::new(plan),
            running: Vec::new(),
            waiting: Waiting::new(),
            lookups: Lookups::default(),
            offloading: Offloading::default(),
            sandboxes: 0,
            traced: FxHashSet::default(),
            progress: VecDeque::new(),
            statistics: Statistics::default(),
            keys: FxHashMap::default(),
            warnings: FxHashMap::default(),
            doomed: Doomed::default(),
            instrumenting: instrumenting::State::default(),
            was_disturbed: false,
        };
        build.ask_for_programs(wanted.iter().map(|(target, _)| *target));
        Ok(build)
    }

    /// Works until there is something to tell. `None` means that nothing is left to run.
    pub fn next(
        &mut self,
        build_dir: &mut BuildDir,
        suite: &mut Suite<ActionId>,
    ) -> Option<Progress> {
        loop {
            self.fill_pool(build_dir, suite);
            self.send_questions();
            let is_over = suite.pool().is_stopped() || !self.has_work_in_hand();
            (self.progress).extend(self.doomed.take_ready(&self.graph, &self.failures, is_over));
            if let Some(progress) = self.progress.pop_front() {
                return Some(progress);
            }
            match self.next_of_pool(suite)? {
                Some(sfnd_runner::Step::Action(id, outcome)) => {
                    self.finish(id, &outcome, build_dir, suite);
                }
                Some(sfnd_runner::Step::File(file, outcome)) => {
                    return Some(Progress::Ran(file, outcome));
                }
                None => {}
            }
        }
    }

    pub fn statistics(&self) -> Statistics {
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
    /// filled only when an action's turn has come.
    fn fill_pool(&mut self, build_dir: &mut BuildDir, suite: &mut Suite<ActionId>) {
        self.hear_servers(build_dir, suite);
        while !suite.pool().is_stopped()
            && let Some(id) = self.take_next(suite)
        {
            build_dir.make_room();
            let taken = match self.graph.get(id).step {
                Step::Deliver(target) => self.deliver(id, target, build_dir),
                Step::Audit(unit) => {
                    (self.audit(id, unit, build_dir)).map(|()| self.graph.complete(id, Vec::new()))
                }
                Step::Compile(unit) => self.start_compile(id, unit, build_dir, suite),
                Step::Lower(unit) => self.lower(id, unit, build_dir),
                step @ Step::Link(target) => (self.gather_objects(id, target))
                    .and_then(|()| self.start(id, step, build_dir, suite)),
                step => self.start(id, step, build_dir, suite),
            };
            match taken {
                Ok(()) | Err(StepError::Parked) => {}
                Err(StepError::Waiting) => self.graph.retry(id),
                Err(StepError::Doomed(failure)) => self.drop_users(id, failure),
                Err(StepError::Lost(blob)) if self.await_bytes(id, blob) => {}
                Err(StepError::Lost(blob)) if self.graph.redo(id, blob) => {}
                Err(StepError::Lost(_) | StepError::Unrecorded(..)) => {
                    self.was_disturbed = true;
                    let message = format!("cannot keep files in {}", build_dir.path().display());
                    self.fail(id, None, message);
                }
                Err(StepError::Failed(message)) => {
                    self.was_disturbed = true;
                    self.fail(id, None, message);
                }
                Err(StepError::Unsound {
                    dropped,
                    diagnostics,
                }) => {
                    let failure = self.audit_failure(id, dropped, diagnostics);
                    self.drop_users(id, Rc::new(failure));
                }
            }
        }
    }

    /// Goes on only if all of these are done. Otherwise the step is taken again when they are.
    fn wait_for(&mut self, id: ActionId, needed: Vec<Step>) -> Result<(), StepError> {
        let (steps, sources, parts) = (self.steps, &self.sources, &self.parts);
        let needs_of = |step| steps.needs(step, &self.reach);
        (self.graph).extend(id, &needed, &needs_of, |it| {
            steps.cost(it, sources, parts).0
        });
        if let Some(failed) = needed.iter().find_map(|it| self.graph.failed_among(*it)) {
            return Err(StepError::Doomed(self.failures[&failed].clone()));
        }
        match needed.iter().all(|it| self.graph.is_done(*it)) {
            true => Ok(()),
            false => Err(StepError::Waiting),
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
        if code.is_some() && self.forgo_instrumenting(self.graph.get(id).step) {
            return self.graph.retry(id);
        }
        match self.graph.get(id).step.is_tentative() {
            true => self.graph.complete(id, Vec::new()),
            false => self.drop_users(id, Rc::new(self.failure(id, code, message))),
        }
    }

    fn drop_users(&mut self, id: ActionId, failure: Rc<Failure>) {
        self.waiting.may_be_unwanted = true;
        for step in self.graph.fail(id) {
            self.failures.insert(step, failure.clone());
            if let Step::Deliver(target) = step {
                self.doomed.add(target);
            }
        }
    }
}

/// The runtime imports declarations from files that are not linked.
fn with_imports(plan: &Plan, mut modules: FxHashSet<u32>) -> Vec<u32> {
    let mut all = Vec::from_iter(modules.iter().copied());
    all.sort_unstable();
    let mut followed = 0;
    while let Some(&module) = all.get(followed) {
        let imported = plan.modules[module as usize]
            .imports
            .iter()
            .map(|it| it.module);
        all.extend(imported.filter(|it| modules.insert(*it)));
        followed += 1;
    }
    all
}
