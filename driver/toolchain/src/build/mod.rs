//! Drives the steps of some targets through the cache and a suite's pool.

mod explain;
mod failure;
mod graph;
mod recipes;
mod steps;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use std::{fs, io, mem};

use rustc_hash::FxHashMap;
use sfnd_cache::{Blob, Cache, Digest, Hasher, Workshop};
use sfnd_protocol::{Plan, Target};
use sfnd_runner::{Action, Job, Outcome, Suite};

pub use failure::Failure;
pub use graph::ActionId;
use graph::Graph;
use steps::{Step, Steps, Unit};

use crate::context::Interfaces;
use crate::recipe::{self, Unready};
use crate::sources::Sources;
use crate::tools::Tool;
use crate::{SourceChanged, Toolchain, harness};

/// Part of each target's key, which stands for all of its actions' keys. Raise it when the same
/// plan would get other actions.
const EDITION: &str = concat!("target 3 of ", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub profile: Profile,
    pub reuse: Reuse,
    /// Put results in the cache.
    pub stores: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    /// Unoptimised, and linked with the harness.
    Test,
    Release,
}

/// Which results may be taken from the cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    All,
    /// All but those of the test files themselves.
    Dependencies,
    None,
}

#[derive(Debug)]
pub enum Progress {
    Started {
        action: Action,
        why: String,
    },
    /// Whole lines, mostly from a tool that succeeded.
    Warned(String),
    /// A target's program, and where the workshop has it.
    Built(usize, Blob, PathBuf),
    Failed(usize, Rc<Failure>),
}

/// Counts of actions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Statistics {
    pub reused: usize,
    pub run: usize,
}

/// Call [`Self::advance`], and again after handing each of its actions to [`Self::finish`].
pub struct Build<'p> {
    steps: Steps<'p>,
    toolchain: &'p Toolchain,
    options: Options,
    graph: Graph<Step>,
    sources: Sources<'p>,
    interfaces: Interfaces<'p>,
    running: Vec<Running<'p>>,
    progress: Vec<Progress>,
    statistics: Statistics,
    /// The key under which each step was last looked for.
    keys: FxHashMap<Step, Digest>,
}

struct Running<'p> {
    id: ActionId,
    key: Digest,
    tool: &'p Tool,
    sandbox: PathBuf,
    /// Steps of other checkouts or projects that came to the same key.
    twins: Vec<ActionId>,
}

/// Why a step cannot go on.
enum Hitch {
    /// The cache no longer has one of its inputs.
    Lost(Blob),
    Said(String),
}

pub fn is_library(target: &Target) -> bool {
    target
        .package
        .as_ref()
        .is_some_and(|it| it.kind == "library")
}

/// A target's program, if nothing that it is made from has changed. This reads one record.
pub fn recall(
    cache: &Cache,
    toolchain: &Toolchain,
    target: &Target,
    options: Options,
) -> Option<Blob> {
    if options.reuse != Reuse::All {
        return None;
    }
    cache
        .lookup(target_key(toolchain, target, options.profile))?
        .first()
        .copied()
}

fn target_key(toolchain: &Toolchain, target: &Target, profile: Profile) -> Digest {
    let mut key = Hasher::new(EDITION);
    key.add(target.digest)
        .add(toolchain.sfn.digest)
        .add(toolchain.clang.digest);
    if let Some(linker) = toolchain.linker(target) {
        key.add(linker.digest);
    }
    if profile == Profile::Test {
        key.add(harness::MAIN);
    }
    key.finish()
}

impl<'p> Build<'p> {
    /// `wanted` gives targets by their place in a plan that has its modules, each with the time that
    /// will follow its link. Their sources are read now.
    pub fn new(
        plan: &'p Plan,
        wanted: &[(usize, Duration)],
        toolchain: &'p Toolchain,
        options: Options,
    ) -> Result<Self, SourceChanged> {
        let profile = options.profile;
        let steps = Steps { plan, profile };
        let mut graph = Graph::new();
        for (target, _) in wanted {
            graph.add(Step::Deliver(*target), &|step| steps.needs(step));
        }
        let sources = Sources::read(
            &plan.modules,
            graph.steps().filter_map(|it| steps.module_of(it)),
        )?;
        let after = FxHashMap::from_iter(wanted.iter().copied());
        graph.start(|step| match step {
            Step::Deliver(target) => after[&target].as_micros() as u64,
            _ => steps.cost(step, &sources).0,
        });
        Ok(Self {
            steps,
            toolchain,
            options,
            graph,
            sources,
            interfaces: Interfaces::new(&plan.modules),
            running: Vec::new(),
            progress: Vec::new(),
            statistics: Statistics::default(),
            keys: FxHashMap::default(),
        })
    }

    /// Takes what it can from the cache, and submits no more than the pool can run: a sandbox is
    /// filled, and the cache asked, only when an action's turn has come.
    pub fn advance(
        &mut self,
        workshop: &mut Workshop,
        suite: &mut Suite<ActionId>,
    ) -> Vec<Progress> {
        while self.running.len() < suite.pool().width() && !suite.pool().is_stopped() {
            let Some(id) = self.graph.take_next() else {
                break;
            };
            let taken = match self.graph.get(id).step {
                Step::Deliver(target) => self.deliver(id, target, workshop),
                step => self.start(id, step, workshop, suite),
            };
            match taken {
                Ok(()) => {}
                Err(Hitch::Lost(blob)) if self.graph.redo(id, blob) => {}
                Err(Hitch::Lost(_)) => {
                    let message = format!("cannot keep files in {}", workshop.path().display());
                    self.fail(id, None, message);
                }
                Err(Hitch::Said(message)) => self.fail(id, None, message),
            }
        }
        mem::take(&mut self.progress)
    }

    pub fn finish(&mut self, id: ActionId, outcome: &Outcome, workshop: &mut Workshop) {
        let Some(place) = self.running.iter().position(|it| it.id == id) else {
            return;
        };
        let Running {
            key,
            tool,
            sandbox,
            twins,
            ..
        } = self.running.swap_remove(place);
        let step = self.graph.get(id).step;
        if self.options.stores && !tool.is_intact(workshop.cache()) {
            self.options.stores = false;
            let label = tool.label;
            let warning =
                format!("warning: {label} changed during the build, so no more results are kept\n");
            self.progress.push(Progress::Warned(warning));
        }
        // Staging says the same things as lowering.
        if outcome.exit.success() && !matches!(step, Step::Stage(_)) {
            let said = self.words_of(id, outcome);
            self.progress
                .extend((!said.is_empty()).then_some(Progress::Warned(said)));
        }
        let mut adopt = || -> io::Result<Vec<_>> {
            step.outputs(&sandbox)?
                .iter()
                .map(|it| workshop.adopt(it))
                .collect()
        };
        match outcome.exit.success().then(&mut adopt) {
            Some(Ok(outputs)) => {
                if self.options.stores {
                    workshop.cache().store(key, &outputs);
                }
                for id in twins.into_iter().chain([id]) {
                    self.graph
                        .complete(id, outputs.iter().map(|(blob, _)| *blob).collect());
                }
            }
            failed => {
                twins.into_iter().for_each(|twin| self.graph.retry(twin));
                match failed {
                    Some(Err(error)) => self.fail(id, None, error.to_string()),
                    _ => self.fail(id, Some(outcome.exit.code()), self.complaint(id, outcome)),
                }
            }
        }
        let _ = fs::remove_dir_all(sandbox);
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// The key under which a module was lowered, and its IR.
    pub fn lowered(&self, module: u32) -> Option<(Digest, Blob)> {
        let step = Step::Lower(Unit::of(module));
        Some((
            *self.keys.get(&step)?,
            *self.graph.outputs_of(step).first()?,
        ))
    }

    fn start(
        &mut self,
        id: ActionId,
        step: Step,
        workshop: &mut Workshop,
        suite: &mut Suite<ActionId>,
    ) -> Result<(), Hitch> {
        let recipe = self.recipe(step, workshop)?;
        let ingredients = recipe.ingredients();
        let key = recipe::key(&ingredients);
        self.keys.insert(step, key);
        if let Some(running) = self.running.iter_mut().find(|it| it.key == key) {
            running.twins.push(id);
            return Ok(());
        }
        let cache = workshop.cache();
        let bypass = self.bypass(id, step);
        let cached = bypass.is_none().then(|| cache.lookup(key)).flatten();
        if let Some(outputs) = cached.filter(|it| it.len() == step.output_count()) {
            self.statistics.reused += 1;
            self.graph.complete(id, outputs);
            return Ok(());
        }

        let sandbox = workshop.path().join(id.index().to_string());
        let job = recipe
            .prepare(workshop, &sandbox)
            .inspect_err(|_| drop(fs::remove_dir_all(&sandbox)))?;
        let job = Job {
            priority: self.graph.get(id).priority,
            memory: self.steps.cost(step, &self.sources).1,
            ..job
        };
        let action = self.steps.describe(step);
        let why = self
            .options
            .stores
            .then(|| explain::why(cache, self.subject(step, &action), &ingredients));
        let why = bypass.map(str::to_owned).or(why).unwrap_or_default();
        suite.submit_action(id, action.clone(), job);
        self.progress.push(Progress::Started { action, why });
        self.statistics.run += 1;
        let twins = Vec::new();
        self.running.push(Running {
            id,
            tool: recipe.tool,
            key,
            sandbox,
            twins,
        });
        Ok(())
    }

    /// Why the cache is not asked, if it is not.
    fn bypass(&self, id: ActionId, step: Step) -> Option<&'static str> {
        let is_of_test = match step {
            Step::Lower(unit) | Step::Compile(unit) => unit.test.is_some(),
            _ => matches!(step, Step::Link(_)),
        };
        match self.options.reuse {
            _ if self.graph.get(id).is_redone => Some("its result left the cache during the build"),
            Reuse::None => Some("the cache is off"),
            Reuse::Dependencies if is_of_test => Some("the cache is off for test files"),
            _ => None,
        }
    }

    /// What an action is, whatever its inputs are this time.
    fn subject(&self, step: Step, action: &Action) -> Digest {
        let path = self
            .steps
            .module_of(step)
            .map_or("", |it| &self.steps.module(it).path);
        let is_optimised = self.options.profile == Profile::Release
            && matches!(step, Step::Compile(_) | Step::Link(_));
        let mut subject = Hasher::new(action.category);
        subject
            .add(&action.name)
            .add(path)
            .add([u8::from(is_optimised)])
            .finish()
    }

    fn deliver(
        &mut self,
        id: ActionId,
        target: usize,
        workshop: &mut Workshop,
    ) -> Result<(), Hitch> {
        let made = self
            .graph
            .get(id)
            .needs
            .first()
            .and_then(|it| self.graph.outputs(*it).first());
        let blob = *made.ok_or_else(|| Hitch::Said("nothing was made".to_owned()))?;
        let path = workshop.copy(blob).ok_or(Hitch::Lost(blob))?;
        if self.options.stores {
            let key = target_key(
                self.toolchain,
                self.steps.target(target),
                self.options.profile,
            );
            workshop.cache().store(key, &[(blob, path.clone())]);
        }
        self.graph.complete(id, vec![blob]);
        self.progress.push(Progress::Built(target, blob, path));
        Ok(())
    }

    fn fail(&mut self, id: ActionId, code: Option<i32>, message: String) {
        let failure = Rc::new(self.failure(id, code, message));
        for step in self.graph.fail(id) {
            if let Step::Deliver(target) = step {
                self.progress
                    .push(Progress::Failed(target, failure.clone()));
            }
        }
    }
}

impl From<Unready> for Hitch {
    fn from(unready: Unready) -> Self {
        match unready {
            Unready::Lost(blob) => Self::Lost(blob),
            Unready::Io(error) => Self::Said(format!("cannot write its inputs: {error}")),
        }
    }
}

impl From<SourceChanged> for Hitch {
    fn from(changed: SourceChanged) -> Self {
        Self::Said(changed.to_string())
    }
}
