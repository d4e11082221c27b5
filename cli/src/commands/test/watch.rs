//! `sfnd test --watch`.
//!
//! A file is due until it has passed as it now stands. A run that an edit has outdated is stopped,
//! so a test that hangs holds nothing up once it is mended.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use sfnd_cache::Blob;
use sfnd_protocol::{Diagnostic, Target};
use sfnd_runner::Stopper;

use super::run::Ending;
use super::{Arguments, once};
use crate::driving::Driver;
use crate::output::{BAD, DIM};
use crate::watch::{self, ChangeWatcher, Waker};

/// Set by the Enter key. It is for changes that no plan shows, such as those to a fixture.
static WANTS_ALL: AtomicBool = AtomicBool::new(false);
/// What the stopped run left is due even if the edit that stopped it has been undone.
static WAS_STOPPED: AtomicBool = AtomicBool::new(false);

/// All that decides what a run does.
#[derive(PartialEq)]
struct Inputs {
    sfn: Option<Blob>,
    diagnostics: Vec<Diagnostic>,
    targets: HashMap<String, Target>,
}

pub fn run(arguments: &Arguments, driver: &Driver) -> anyhow::Result<ExitCode> {
    let mut watcher = ChangeWatcher::new();
    let keys = match io::stdin().is_terminal() && watch::has_screen() {
        true => listen_for_enter(watcher.waker()).map(|()| "Enter runs every file, Ctrl-C ends")?,
        false => "Ctrl-C ends",
    };
    let mut last: Option<Inputs> = None;
    let mut due = HashSet::new();
    let mut scratches = Vec::new();
    loop {
        let mut inputs = Inputs::now(arguments, driver, &mut watcher)?;
        let wants_all = WANTS_ALL.swap(false, Relaxed);
        let comparable = last
            .as_ref()
            .filter(|it| !wants_all && it.has_setup_of(&inputs));
        let changed = Vec::from_iter(inputs.changed_since(comparable));
        // The failure of a file that is gone must not stay on the screen.
        let lost_any = due
            .extract_if(|it| !inputs.targets.contains_key(it))
            .count()
            > 0;
        let resumes = WAS_STOPPED.swap(false, Relaxed) && !due.is_empty();
        if comparable.is_some() && changed.is_empty() && !lost_any && !resumes {
            last = Some(inputs);
            watcher.wait();
            continue;
        }
        due.extend(changed);
        arguments.runner.invalidate_reports()?;
        scratches.drain(..).for_each(sfnd_runner::discard_scratch);
        watch::clear_screen()?;

        // The run makes a plan of its own, which may catch a file in the middle of being saved.
        let unexpected = RefCell::new(Vec::new());
        let is_due = |target: &Target| {
            if inputs.targets.get(&target.path).map(|it| it.digest) != Some(target.digest) {
                unexpected.borrow_mut().push(target.path.clone());
            }
            due.contains(&target.path)
        };
        match run_until_outdated(arguments, driver, &mut watcher, &inputs, is_due) {
            Ok(ending) if ending.is_cut_short => return Ok(ending.code),
            Ok(ending) => {
                due.retain(|path| !ending.passed.contains(path));
                scratches = ending.failures_scratches;
            }
            // What an edit broke, such as a pin, another can mend.
            Err(error) if last.is_some() => {
                writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {error:#}")?
            }
            Err(error) => return Err(error),
        }
        for path in unexpected.take() {
            inputs.targets.remove(&path);
        }
        last = Some(inputs);
        driver.cache.close();
        writeln!(
            anstream::stderr(),
            "{DIM}watching for changes; {keys}{DIM:#}"
        )?;
    }
}

fn run_until_outdated(
    arguments: &Arguments,
    driver: &Driver,
    watcher: &mut ChangeWatcher,
    inputs: &Inputs,
    is_due: impl Fn(&Target) -> bool,
) -> anyhow::Result<Ending> {
    let (waker, is_over) = (watcher.waker(), &AtomicBool::new(false));
    let (started, stoppers) = mpsc::channel::<Stopper>();
    let watch_inputs = move || {
        loop {
            watcher.wait();
            if is_over.load(Relaxed) {
                return;
            }
            let has_changed = Inputs::now(arguments, driver, watcher).is_ok_and(|it| it != *inputs);
            if has_changed || WANTS_ALL.load(Relaxed) {
                WAS_STOPPED.store(true, Relaxed);
                // The run may be yet to start, and may start over.
                return stoppers.iter().for_each(|it| it.stop());
            }
        }
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, watch_inputs)?;
        let ending = once(arguments, driver, is_due, move |it| _ = started.send(it));
        is_over.store(true, Relaxed);
        waker.wake();
        ending
    })
}

fn listen_for_enter(waker: Waker) -> io::Result<()> {
    let listen = move || {
        for _ in io::stdin().lines().map_while(Result::ok) {
            WANTS_ALL.store(true, Relaxed);
            waker.wake();
        }
    };
    thread::Builder::new().spawn(listen).map(drop)
}

impl Inputs {
    fn now(
        arguments: &Arguments,
        driver: &Driver,
        watcher: &mut ChangeWatcher,
    ) -> anyhow::Result<Self> {
        let (plan, sfn) = driver.plan(&arguments.paths, false)?;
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

    fn changed_since(&self, earlier: Option<&Self>) -> impl Iterator<Item = String> {
        let is_new = move |target: &&Target| {
            earlier.is_none_or(|it| it.targets.get(&target.path) != Some(target))
        };
        self.targets
            .values()
            .filter(is_new)
            .map(|it| it.path.clone())
    }
}
