//! Runs the tests again after each edit.
//!
//! A file is due from an edit that it can reach until it has passed. A run that an edit has outdated
//! is stopped, so a test that hangs holds nothing up once it is mended.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;

use sfnd_cache::Blob;
use sfnd_git::Granularity;
use sfnd_protocol::{BuildPlan, Diagnostic, Target};
use sfnd_runner::Stopper;
use sfnd_session::{ChangeWatcher, Waker};

use super::fingerprints::Fingerprints;
use super::run::Ending;
use super::{TestConsole, TestOptions, once};
use crate::{Driver, Error};

pub struct Watch<'a> {
    driver: &'a Driver,
    options: &'a TestOptions<'a>,
    console: &'a dyn TestConsole,
    wants_all: Arc<AtomicBool>,
    /// What the stopped run left is due even if the edit that stopped it has been undone.
    was_stopped: AtomicBool,
}

/// Has every file run, for changes that no plan shows, such as those to a fixture.
pub struct RunAll(Arc<AtomicBool>, Waker);

pub enum WatchEvent<'a> {
    RunBegins,
    /// What an edit broke, such as a pin, another can mend.
    RunNotSetUp(&'a Error),
    Waiting,
}

/// All that decides what a run does.
#[derive(PartialEq)]
struct Inputs {
    sfn: Option<Blob>,
    diagnostics: Vec<Diagnostic>,
    targets: HashMap<String, Target>,
}

impl RunAll {
    pub fn request(&self) {
        self.0.store(true, Relaxed);
        self.1.wake();
    }
}

impl<'a> Watch<'a> {
    pub fn new(driver: &'a Driver, options: &'a TestOptions, console: &'a dyn TestConsole) -> Self {
        Self {
            driver,
            options,
            console,
            wants_all: Arc::default(),
            was_stopped: false.into(),
        }
    }

    pub fn run_all(&self, watcher: &ChangeWatcher) -> RunAll {
        RunAll(self.wants_all.clone(), watcher.waker())
    }

    /// Returns when a run is cut short, with its exit code.
    pub fn run(
        &self,
        mut watcher: ChangeWatcher,
        tell: impl Fn(WatchEvent) -> io::Result<()>,
    ) -> Result<u8, Error> {
        let (driver, options) = (self.driver, self.options);
        let mut last: Option<Inputs> = None;
        let mut due = HashSet::new();
        let mut scratches = Vec::new();
        let mut fingerprints = Fingerprints::default();
        loop {
            let mut inputs = Inputs::now(options, driver, &mut watcher)?;
            let wants_all = self.wants_all.swap(false, Relaxed);
            let comparable = last
                .as_ref()
                .filter(|it| !wants_all && it.has_setup_of(&inputs));
            let mut changed = Vec::from_iter(inputs.changed_since(comparable));
            let is_edited = !changed.is_empty();
            if options.granularity == Granularity::Declaration {
                let earlier = |path: &str| comparable?.targets.get(path);
                fingerprints.keep_reached(driver, &mut changed, earlier)?;
            }
            let changed = Vec::from_iter(changed.into_iter().map(|it| it.path.clone()));
            // The failure of a file that is gone must not stay on the screen.
            let lost_any = due
                .extract_if(|it| !inputs.targets.contains_key(it))
                .count()
                > 0;
            let resumes = self.was_stopped.swap(false, Relaxed) && !due.is_empty();
            // What failed runs again after any edit, as the places that it showed may have moved.
            let retries = is_edited && !due.is_empty();
            if comparable.is_some() && changed.is_empty() && !lost_any && !resumes && !retries {
                last = Some(inputs);
                watcher.wait();
                continue;
            }
            due.extend(changed);
            options.runner.invalidate_reports()?;
            scratches.drain(..).for_each(sfnd_runner::discard_scratch);
            tell(WatchEvent::RunBegins)?;

            // The run makes a plan of its own, which may catch a file in the middle of being saved.
            let unexpected = RefCell::new(Vec::new());
            let is_due = |target: &Target| {
                if inputs.targets.get(&target.path).map(|it| it.digest) != Some(target.digest) {
                    unexpected.borrow_mut().push(target.path.clone());
                }
                due.contains(&target.path)
            };
            match self.run_until_outdated(&mut watcher, &inputs, is_due) {
                Ok(ending) if ending.is_cut_short => return Ok(ending.code),
                Ok(ending) => {
                    due.retain(|path| !ending.passed.contains(path));
                    scratches = ending.failures_scratches;
                }
                Err(error) if last.is_some() => tell(WatchEvent::RunNotSetUp(&error))?,
                Err(error) => return Err(error),
            }
            for path in unexpected.take() {
                inputs.targets.remove(&path);
            }
            last = Some(inputs);
            driver.cache.close();
            tell(WatchEvent::Waiting)?;
        }
    }

    fn run_until_outdated(
        &self,
        watcher: &mut ChangeWatcher,
        inputs: &Inputs,
        is_due: impl Fn(&Target) -> bool,
    ) -> Result<Ending, Error> {
        let (driver, options) = (self.driver, self.options);
        let (waker, is_over) = (watcher.waker(), &AtomicBool::new(false));
        let (started, stoppers) = mpsc::channel::<Stopper>();
        let watch_inputs = move || {
            loop {
                watcher.wait();
                if is_over.load(Relaxed) {
                    return;
                }
                let has_changed =
                    Inputs::now(options, driver, watcher).is_ok_and(|it| it != *inputs);
                if has_changed || self.wants_all.load(Relaxed) {
                    self.was_stopped.store(true, Relaxed);
                    // The run may be yet to start, and may start over.
                    return stoppers.iter().for_each(|it| it.stop());
                }
            }
        };
        thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, watch_inputs)?;
            let ending = once(options, driver, self.console, is_due, move |it| {
                _ = started.send(it)
            });
            is_over.store(true, Relaxed);
            waker.wake();
            ending
        })
    }
}

impl Inputs {
    fn now(
        options: &TestOptions,
        driver: &Driver,
        watcher: &mut ChangeWatcher,
    ) -> Result<Self, Error> {
        let (BuildPlan { plan, .. }, sfn) = driver.plan(options.paths, false)?;
        watcher.listen(&plan.roots);
        watcher.listen(plan.groups.iter().map(|it| &it.path));
        // A new member moves the groups after it, and changes none of their files.
        let entry = |target: Target| (target.path.clone(), Target { group: 0, ..target });
        Ok(Self {
            sfn: sfn.and_then(|path| driver.cache.identify(&path).ok()),
            diagnostics: plan.diagnostics,
            targets: plan.targets.into_iter().map(entry).collect(),
        })
    }

    fn has_setup_of(&self, other: &Self) -> bool {
        self.sfn == other.sfn && self.diagnostics == other.diagnostics
    }

    fn changed_since(&self, earlier: Option<&Self>) -> impl Iterator<Item = &Target> {
        let is_new = move |target: &&Target| {
            earlier.is_none_or(|it| it.targets.get(&target.path) != Some(target))
        };
        self.targets.values().filter(is_new)
    }
}
