//! Modules staged and lowered and no more, so that the ways of doing that can be compared.

use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashSet;
use sfnd_cache::BuildDir;
use sfnd_runner::{Suite, default_width};

use super::steps::{Step, Steps, Unit};
use super::{ActionId, Build, Failure};
use crate::context::{Assembly, Half};
use crate::{BuildError, Setup, action_suite, bytes};

pub struct LoweredModule {
    pub path: String,
    /// `None` if it cannot be lowered.
    pub ir: Option<String>,
    pub is_whole: bool,
    /// Why it is whole, if parts were tried.
    pub reason: Option<String>,
}

/// A build that has gone as far as it can towards some steps.
pub struct Survey<'p> {
    pub build: Build<'p>,
    build_dir: BuildDir<'p>,
}

/// In an order that depends only on the plan. `apart` gives each function that the cache does not have
/// a process of its own, as edits in time do.
pub fn lower_all(setup: Setup, apart: bool) -> Result<Vec<LoweredModule>, BuildError> {
    let units_of = |steps: Steps, target| {
        let program = steps.program(target);
        let others = program.runtime.iter().chain(&program.modules).copied();
        Vec::from_iter(others.map(Unit::of).chain([steps.entry(target)]))
    };
    let goals =
        |steps: Steps, target| Vec::from_iter(units_of(steps, target).into_iter().map(Step::Lower));
    let mut suite = action_suite(default_width(), Vec::new())?;
    let survey = Survey::towards(setup, goals, apart, &mut suite)?;

    let mut seen = FxHashSet::default();
    let units = (0..setup.plan.targets.len()).flat_map(|it| units_of(survey.build.steps, it));
    let units = units.filter(|it| seen.insert(*it));
    Ok(units.map(|it| survey.module(it)).collect())
}

impl<'p> Survey<'p> {
    /// `goals` gives the steps for each target.
    pub fn towards(
        setup: Setup<'p>,
        goals: impl Fn(Steps, usize) -> Vec<Step>,
        apart: bool,
        suite: &mut Suite<ActionId>,
    ) -> Result<Self, BuildError> {
        let targets = Vec::from_iter((0..setup.plan.targets.len()).map(|it| (it, Duration::ZERO)));
        let mut build = Build::towards(setup, &targets, goals)?;
        if apart {
            build.most_tokens = 0;
        }
        let mut build_dir = setup.open_build_dir()?;
        while build.next(&mut build_dir, suite).is_some() {}
        Ok(Self { build, build_dir })
    }

    pub fn module(&self, unit: Unit) -> LoweredModule {
        let attempt = self.build.attempts.get(&unit);
        LoweredModule {
            path: self.build.steps.module(unit.module).path.clone(),
            ir: (self.read(Step::Lower(unit))).map(|it| bytes::to_text(&it).into_owned()),
            is_whole: (self.build.lowered.get(&unit)).is_some_and(|it| it.members.is_none()),
            reason: attempt.and_then(|it| Some(it.unproven.as_ref()?.to_string())),
        }
    }

    pub fn interface(&self, module: u32, half: Option<Half>) -> Option<Assembly> {
        postcard::from_bytes(&self.read(Step::Stage(module, half))?).ok()
    }

    pub fn failure(&self, step: Step) -> Option<&Failure> {
        self.build.failures.get(&step).map(Rc::as_ref)
    }

    /// The name under which a unit is lowered.
    pub fn slug(&self, unit: Unit) -> String {
        self.build.steps.slug(unit)
    }

    fn read(&self, step: Step) -> Option<Vec<u8>> {
        self.build_dir.read(self.build.output(step).ok()?)
    }
}
