//! Every module of a plan lowered and no more, for a tool that compares the ways of lowering.

use std::time::Duration;

use rustc_hash::FxHashSet;
use sfnd_cache::Blob;
use sfnd_runner::{History, PoolOptions, Retry, Suite, SuiteOptions, default_width};

use super::Build;
use super::steps::{Step, Steps, Unit};
use crate::{BuildError, Setup, memory_budget};

pub struct LoweredModule {
    pub path: String,
    /// In the cache. `None` if it cannot be lowered.
    pub ir: Option<Blob>,
    pub is_whole: bool,
    /// Why it is whole, if parts were tried.
    pub reason: Option<String>,
}

/// In an order that depends only on the plan. `apart` gives each function that the cache does not have
/// a process of its own, as edits in time do.
pub fn lower_all(setup: Setup, apart: bool) -> Result<Vec<LoweredModule>, BuildError> {
    let targets = Vec::from_iter((0..setup.plan.targets.len()).map(|it| (it, Duration::ZERO)));
    let units_of = |steps: Steps, target| {
        let program = steps.program(target);
        let others = program.runtime.iter().chain(&program.modules).copied();
        Vec::from_iter(others.map(Unit::of).chain([steps.entry(target)]))
    };
    let goals =
        |steps: Steps, target| Vec::from_iter(units_of(steps, target).into_iter().map(Step::Lower));
    let mut build = Build::towards(setup, &targets, goals)?;
    if apart {
        build.most_tokens = 0;
    }
    let options = SuiteOptions {
        pool: PoolOptions {
            width: default_width(),
            memory_budget: memory_budget(),
        },
        timeout: None,
        retry: Retry::Never,
        fail_fast: false,
        verify: None,
    };
    let no_pool =
        |error| BuildError::NoBuildDir(setup.cache.root().to_owned(), std::io::Error::other(error));
    let mut suite =
        Suite::start(Vec::new(), options, History::default(), Vec::new()).map_err(no_pool)?;
    let mut build_dir = setup.open_build_dir()?;
    while build.next(&mut build_dir, &mut suite).is_some() {}

    let mut seen = FxHashSet::default();
    let units = targets.iter().flat_map(|it| units_of(build.steps, it.0));
    let describe = |unit: Unit| LoweredModule {
        path: build.steps.module(unit.module).path.clone(),
        ir: build.output(Step::Lower(unit)).ok(),
        is_whole: (build.lowered.get(&unit)).is_some_and(|it| it.members.is_none()),
        reason: (build.attempts.get(&unit)).and_then(|it| Some(it.unproven.as_ref()?.to_string())),
    };
    Ok(units.filter(|it| seen.insert(*it)).map(describe).collect())
}
