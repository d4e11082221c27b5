//! A list of files run through one pool, beside whatever actions it takes to build them.

mod compare;
mod files;
mod history;
mod receipt;
mod shard;
mod verify;

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

pub use compare::{Difference, Ignore};
pub use files::{DiscoveryError, Glob, SuiteFile, discover};
pub use history::History;
pub use receipt::{Case, CaseStatus, Receipt, Summary};
pub use shard::{Shard, ShardError, Weights};
pub use verify::{Cause, Finding};

use crate::report::Stream;
use crate::{Event, Exit, Job, Outcome, Plan, Pool, PoolError, PoolEvent, PoolOptions};
use crate::{Reporter, Task};
use history::Observation;
use verify::Verification;

/// SIGKILL and SIGSEGV, as a shell reports them.
const RETRIED_CODES: [i32; 2] = [137, 139];

#[derive(Debug, Clone)]
pub struct SuiteOptions {
    pub pool: PoolOptions,
    /// For each file whose job has none of its own.
    pub timeout: Option<Duration>,
    /// Run a file once more after exit 137 or 139.
    pub retry: bool,
    pub fail_fast: bool,
    /// Also run the files serially and compare, apart from these patterns.
    pub verify: Option<Vec<Ignore>>,
}

/// How reports name a job that is not one of the files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Action {
    pub category: &'static str,
    pub name: String,
}

/// A result for the caller to act on. Jobs that were cancelled are not handed back.
#[derive(Debug)]
pub enum Step<A> {
    Action(A, Outcome),
    /// A file's last attempt. The caller must [`Suite::settle`] it.
    File(usize, Outcome),
}

/// Files are known by their place in the list, and actions by the caller's tag `A`.
pub struct Suite<A> {
    pool: Pool<Tag<A>>,
    plan: Arc<Plan>,
    options: SuiteOptions,
    history: History,
    stream: Stream,
    files: Vec<FileState>,
    /// Every file before this one has been replayed.
    replayed: usize,
    verification: Option<Verification>,
    summary: Summary,
}

#[derive(Clone)]
struct Tag<A> {
    task: Task,
    action: Option<A>,
}

#[derive(Default)]
struct FileState {
    /// Kept while a retry is still allowed.
    retry: Option<Box<Job>>,
    retried_after: Option<Exit>,
    /// Kept from the verdict until its turn comes.
    receipt: Option<Arc<Receipt>>,
    passed: Option<bool>,
    duration: Option<Duration>,
}

impl<A: Clone> Suite<A> {
    /// Files are replayed in the order given.
    pub fn start(
        files: Vec<SuiteFile>,
        options: SuiteOptions,
        history: History,
        reporters: Vec<Box<dyn Reporter>>,
    ) -> Result<Self, PoolError> {
        let started = Instant::now();
        let pool = Pool::new(options.pool)?;
        let (estimates, has_history) = history.estimates(&files);
        let plan = Arc::new(Plan {
            files,
            width: pool.width(),
            estimates,
            has_history,
            verifying: options.verify.is_some(),
            started,
        });
        Ok(Self {
            stream: Stream::start(plan.clone(), reporters, pool.stopper())?,
            files: plan.files.iter().map(|_| FileState::default()).collect(),
            replayed: 0,
            verification: options.verify.clone().map(Verification::ignoring),
            summary: Summary::default(),
            pool,
            plan,
            options,
            history,
        })
    }

    pub fn files(&self) -> &[SuiteFile] {
        &self.plan.files
    }

    /// How long the file should take to run. Priorities are such times, in microseconds.
    pub fn estimate(&self, file: usize) -> Duration {
        self.plan.estimates[file]
    }

    /// For [`Pool::capture`], [`Pool::stopper`] and the like.
    pub fn pool(&self) -> &Pool<impl Clone> {
        &self.pool
    }

    pub fn submit_action(&mut self, tag: A, action: Action, job: Job) {
        let tag = Tag {
            task: Task::Action(Arc::new(action)),
            action: Some(tag),
        };
        self.pool.submit(tag, job);
    }

    /// Queues a file's job. Its priority is set here: longest first, or at width 1, where order
    /// saves nothing, the order of the list.
    pub fn run_file(&mut self, file: usize, mut job: Job) {
        job.timeout = job.timeout.or(self.options.timeout);
        job.priority = match self.plan.width {
            1 => (self.files.len() - file) as u64,
            _ => self.estimate(file).as_micros() as u64,
        };
        match &mut self.verification {
            Some(verification) => drop(verification.held.insert(file, job)),
            None => self.queue_file(file, job),
        }
    }

    /// Waits for the next result. `None` means that nothing is left to run.
    pub fn next_step(&mut self) -> Option<Step<A>> {
        loop {
            let Some((tag, outcome)) = self.next_finished() else {
                match self.run_held_files() {
                    true => continue,
                    false => return None,
                }
            };
            self.summary.work += outcome.duration;
            let cancelled = outcome.exit == Exit::Cancelled;
            match (tag.task, tag.action) {
                (Task::File(file), _) if cancelled => self.summary.cancelled.push(file),
                (Task::File(file), _) => {
                    if let Some(verification) = &mut self.verification {
                        let first = verification.concurrent.entry(file);
                        first.or_insert_with(|| outcome.clone());
                    }
                    if !self.retry(file, &outcome.exit) {
                        return Some(Step::File(file, outcome));
                    }
                }
                (_, Some(action)) if !cancelled => return Some(Step::Action(action, outcome)),
                _ => {}
            }
        }
    }

    /// Gives a file its verdict, whether or not it ran. Only the first one counts.
    pub fn settle(&mut self, file: usize, mut receipt: Receipt) {
        let state = &mut self.files[file];
        if state.passed.is_some() {
            return;
        }
        let passed = receipt.passed();
        receipt.retried_after = state.retried_after.take();
        let summary = &mut self.summary;
        match passed {
            true => summary.passed += 1,
            false => summary.failed.push((file, receipt.exit.clone())),
        }
        summary.leaked.extend(receipt.leaked.then_some(file));
        summary
            .durations
            .extend(receipt.duration.map(|time| (file, time)));
        (state.passed, state.duration) = (Some(passed), receipt.duration);
        state.receipt = Some(Arc::new(receipt));

        self.stream.send(Event::Settled { file, passed });
        while self.replay(self.replayed) {
            self.replayed += 1;
        }
        if !passed && self.options.fail_fast {
            self.pool.stopper().stop();
        }
    }

    /// Call this once [`Self::next_step`] gives `None`. It replays what still waited behind an
    /// unfinished file, completes a verification, saves the history and waits for the reporters.
    pub fn finish(mut self) -> io::Result<Summary> {
        let mut summary = mem::take(&mut self.summary);
        summary.wall = self.plan.started.elapsed();
        for file in self.replayed..self.files.len() {
            if !self.replay(file) {
                summary.unfinished.push(file);
            }
        }
        if let Err(error) = self.history.save(self.observations()) {
            let warning = format!("timings and failures were not recorded: {error}");
            summary.warnings.push(warning);
        }
        if let Some(verification) = self.verification.take() {
            summary.wall = summary.wall.saturating_sub(verification.serial_time);
            summary.findings = self.verify(&verification)?;
        }
        summary.interrupt = self.pool.interrupt();
        summary.failed.sort_by_key(|(file, _)| *file);
        summary.cancelled.sort();
        summary.retried.sort();
        summary.leaked.sort();
        summary
            .durations
            .sort_by_key(|&(file, time)| (Reverse(time), file));
        let longest = summary.durations.first().map_or(Duration::ZERO, |it| it.1);
        summary.floor = longest.max(summary.work / self.plan.width as u32);

        // With the pool gone, Ctrl-C ends us even if a reporter is stuck behind a pager.
        drop(self.pool);
        self.stream.send(Event::Finished(Box::new(summary.clone())));
        self.stream.close()?;
        Ok(summary)
    }

    fn observations(&self) -> impl Iterator<Item = Observation<'_>> {
        let files = self.plan.files.iter().zip(&self.files);
        files.filter_map(|(file, state)| {
            Some(Observation {
                name: &file.name,
                duration: state.duration,
                failed: !state.passed?,
            })
        })
    }

    fn queue_file(&mut self, file: usize, job: Job) {
        let state = &mut self.files[file];
        if self.options.retry && state.retried_after.is_none() {
            state.retry = Some(Box::new(job.clone()));
        }
        let tag = Tag {
            task: Task::File(file),
            action: None,
        };
        self.pool.submit(tag, job);
    }

    fn retry(&mut self, file: usize, exit: &Exit) -> bool {
        let worth_it = RETRIED_CODES.contains(&exit.code()) && !self.pool.is_stopped();
        let Some(job) = self.files[file].retry.take().filter(|_| worth_it) else {
            return false;
        };
        self.files[file].retried_after = Some(exit.clone());
        self.summary.retried.push(file);
        self.queue_file(file, *job);
        true
    }

    fn replay(&mut self, file: usize) -> bool {
        let Some(receipt) = self.files.get_mut(file).and_then(|it| it.receipt.take()) else {
            return false;
        };
        self.stream.send(Event::Replayed { file, receipt });
        true
    }

    fn next_finished(&mut self) -> Option<(Tag<A>, Outcome)> {
        loop {
            match self.pool.next_event()? {
                PoolEvent::Started(tag) => self.stream.send(Event::JobStarted(tag.task)),
                PoolEvent::Finished(tag, outcome) => {
                    let event = Event::JobFinished(tag.task.clone(), Box::new(outcome.clone()));
                    self.stream.send(event);
                    return Some((tag, outcome));
                }
            }
        }
    }
}
