//! A list of files run through one pool, beside whatever actions it takes to build them.

mod compare;
mod files;
mod history;
mod ledger;
mod receipt;
mod shard;
mod verify;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use compare::{Difference, Ignore};
pub use files::{DiscoveryError, Glob, SuiteFile, discover};
pub use history::History;
pub use receipt::{Case, CaseStatus, Receipt, Summary};
pub use shard::{Shard, ShardError, Weights};
pub use verify::{Cause, Finding};

use crate::report::Stream;
use crate::{Event, Exit, Job, Outcome, Plan, Pool, PoolError, PoolEvent, PoolOptions};
use crate::{Reporter, Task};
use ledger::Ledger;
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
    retries: Vec<Retry>,
    verification: Option<Verification>,
    ledger: Ledger,
}

#[derive(Clone)]
struct Tag<A> {
    task: Task,
    action: Option<A>,
}

#[derive(Default)]
struct Retry {
    /// Kept while a retry is still allowed.
    job: Option<Box<Job>>,
    /// How the first attempt ended, once there is a second.
    after: Option<Exit>,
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
            retries: plan.files.iter().map(|_| Retry::default()).collect(),
            verification: options.verify.clone().map(Verification::ignoring),
            ledger: Ledger::new(plan.files.len()),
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

    /// If so, a file may run again until the suite is finished.
    pub fn is_verifying(&self) -> bool {
        self.plan.verifying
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
            1 => (self.files().len() - file) as u64,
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
            self.ledger.summary.work += outcome.duration;
            let cancelled = outcome.exit == Exit::Cancelled;
            match (tag.task, tag.action) {
                (Task::File(file), _) if cancelled => self.ledger.summary.cancelled.push(file),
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
        if self.ledger.has(file) {
            return;
        }
        let passed = receipt.passed();
        receipt.retried_after = self.retries[file].after.take();
        self.ledger.enter(file, receipt, &self.stream);
        if !passed && self.options.fail_fast {
            self.pool.stopper().stop();
        }
    }

    /// Call this once [`Self::next_step`] gives `None`. It replays what still waited behind an
    /// unfinished file, completes a verification, saves the history and waits for the reporters.
    pub fn finish(mut self) -> io::Result<Summary> {
        let mut summary = self.ledger.close(self.plan.width, &self.stream);
        summary.wall = self.plan.started.elapsed();
        if let Err(error) = self.history.save(self.ledger.observations(self.files())) {
            let warning = format!("timings and failures were not recorded: {error}");
            summary.warnings.push(warning);
        }
        if let Some(verification) = self.verification.take() {
            summary.wall = summary.wall.saturating_sub(verification.serial_time);
            summary.findings = self.verify(&verification)?;
        }
        summary.interrupt = self.pool.interrupt();

        // With the pool gone, Ctrl-C ends us even if a reporter is stuck behind a pager.
        drop(self.pool);
        self.stream.send(Event::Finished(Box::new(summary.clone())));
        self.stream.close()?;
        Ok(summary)
    }

    fn queue_file(&mut self, file: usize, job: Job) {
        let retry = &mut self.retries[file];
        if self.options.retry && retry.after.is_none() {
            retry.job = Some(Box::new(job.clone()));
        }
        let tag = Tag {
            task: Task::File(file),
            action: None,
        };
        self.pool.submit(tag, job);
    }

    fn retry(&mut self, file: usize, exit: &Exit) -> bool {
        let worth_it = RETRIED_CODES.contains(&exit.code()) && !self.pool.is_stopped();
        let Some(job) = self.retries[file].job.take().filter(|_| worth_it) else {
            return false;
        };
        self.retries[file].after = Some(exit.clone());
        self.ledger.summary.retried.push(file);
        self.queue_file(file, *job);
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
