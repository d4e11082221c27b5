//! A list of files run through one pool, beside whatever actions it takes to build them.

mod compare;
mod files;
mod history;
mod receipt;
mod retry;
mod shard;
mod verdicts;
mod verify;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use compare::{Difference, Ignore};
pub use files::{DiscoveryError, Glob, SuiteFile, discover};
pub use history::History;
pub use receipt::{Case, CaseStatus, Receipt, Summary};
pub use retry::Retry;
pub use shard::{Shard, ShardError, Weights};
pub use verify::{Cause, Finding};

use crate::report::Stream;
use crate::{Event, Exit, Job, Outcome, Plan, Pool, PoolError, PoolEvent, PoolOptions};
use crate::{GraphNode, Offload, OffloadResult, Reporter, Task};
use retry::Attempts;
use verdicts::Verdicts;
use verify::Verification;

#[derive(Debug, Clone)]
pub struct SuiteOptions {
    pub pool: PoolOptions,
    /// For each file whose job has none of its own.
    pub timeout: Option<Duration>,
    pub retry: Retry,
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
    attempts: Attempts,
    verification: Option<Verification>,
    verdicts: Verdicts,
    actions_run: usize,
    wants_graph: bool,
}

#[derive(Clone)]
struct Tag<A> {
    task: Task,
    action: Option<A>,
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
            actions_run: 0,
            wants_graph: reporters.iter().any(|it| it.wants_graph()),
            stream: Stream::start(plan.clone(), reporters, pool.stopper())?,
            attempts: Attempts::new(options.retry),
            verification: options.verify.clone().map(Verification::ignoring),
            verdicts: Verdicts::new(plan.files.len()),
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
                if self.run_held_files() {
                    continue;
                }
                let (file, first) = self.attempts.take_unrepeated()?;
                self.verdicts.summary.retried.retain(|it| *it != file);
                self.verdicts.summary.cancelled.retain(|it| *it != file);
                return Some(Step::File(file, first));
            };
            if let Some(step) = self.step_of(tag, outcome) {
                return Some(step);
            }
        }
    }

    /// For a caller that has work elsewhere. `None` means only that it should [see to
    /// that](Pool::next_event_unless_woken).
    pub fn next_step_unless_woken(&mut self) -> Option<Step<A>> {
        loop {
            let event = self.pool.next_event_unless_woken()?;
            if let Some((tag, outcome)) = self.report(event) {
                return self.step_of(tag, outcome);
            }
        }
    }

    pub fn report_offload(&mut self, offload: Offload) {
        let placement = self.verdicts.summary.placement.get_or_insert_default();
        placement.fetched += usize::from(offload.result == OffloadResult::Hit);
        placement.executed += usize::from(offload.result == OffloadResult::Executed);
        self.stream.send(Event::Offloaded(Box::new(offload)));
    }

    pub fn wants_graph(&self) -> bool {
        self.wants_graph
    }

    pub fn report_kept(&self, node: GraphNode) {
        self.stream.send(Event::Kept(Box::new(node)));
    }

    /// For a caller that judges it too. Otherwise [`Self::settle`] adds it to the receipt as it is.
    pub fn take_first_attempt(&mut self, file: usize) -> Option<Outcome> {
        self.attempts.take_first(file)
    }

    /// Gives a file its verdict, whether or not it ran. Only the first one counts.
    pub fn settle(&mut self, file: usize, mut receipt: Receipt) {
        if self.verdicts.has(file) {
            return;
        }
        let passed = receipt.passed();
        if let Some(first) = self.take_first_attempt(file) {
            receipt.first_attempt = Some(Box::new(first.into()));
        }
        self.verdicts.enter(file, receipt, &self.stream);
        if !passed && self.options.fail_fast {
            self.pool.stopper().stop();
        }
    }

    /// Call this once [`Self::next_step`] gives `None`. It replays what still waited behind an
    /// unfinished file, completes a verification, saves the history and waits for the reporters.
    pub fn finish(mut self) -> io::Result<Summary> {
        let mut summary = self.verdicts.close(self.plan.width, &self.stream);
        summary.wall = self.plan.started.elapsed();
        if let Err(error) = self.history.save(self.verdicts.observations(self.files())) {
            let warning = format!("timings and failures were not recorded: {error}");
            summary.warnings.push(warning);
        }
        if let Some(verification) = self.verification.take() {
            summary.wall = summary.wall.saturating_sub(verification.serial_time);
            summary.findings = self.verify(&verification)?;
        }
        summary.interrupt = self.pool.interrupt();
        if let Some(placement) = &mut summary.placement {
            placement.local = self.actions_run;
        }

        // With the pool gone, Ctrl-C ends us even if a reporter is stuck behind a pager.
        drop(self.pool);
        self.stream.send(Event::Finished(Box::new(summary.clone())));
        self.stream.close()?;
        Ok(summary)
    }

    fn queue_file(&mut self, file: usize, job: Job) {
        self.attempts.begin(file, &job);
        self.submit_file(file, job);
    }

    fn submit_file(&mut self, file: usize, job: Job) {
        let tag = Tag {
            task: Task::File(file),
            action: None,
        };
        self.pool.submit(tag, job);
    }

    fn next_finished(&mut self) -> Option<(Tag<A>, Outcome)> {
        loop {
            let event = self.pool.next_event()?;
            if let Some(finished) = self.report(event) {
                return Some(finished);
            }
        }
    }

    /// Gives the job back if it has finished.
    fn report(&self, event: PoolEvent<Tag<A>>) -> Option<(Tag<A>, Outcome)> {
        match event {
            PoolEvent::Started(tag) => {
                self.stream.send(Event::JobStarted(tag.task));
                None
            }
            PoolEvent::Finished(tag, outcome) => {
                let event = Event::JobFinished(tag.task.clone(), Box::new(outcome.clone()));
                self.stream.send(event);
                Some((tag, outcome))
            }
        }
    }

    /// `None` if the caller has nothing to do about it.
    fn step_of(&mut self, tag: Tag<A>, outcome: Outcome) -> Option<Step<A>> {
        self.verdicts.summary.work += outcome.duration;
        let cancelled = outcome.exit == Exit::Cancelled;
        match (tag.task, tag.action) {
            (Task::File(file), _) if cancelled => self.verdicts.summary.cancelled.push(file),
            (Task::File(file), _) => {
                if let Some(verification) = &mut self.verification {
                    let first = verification.concurrent.entry(file);
                    first.or_insert_with(|| outcome.clone());
                }
                let Some(job) = self.attempts.finish(file, &outcome) else {
                    return Some(Step::File(file, outcome));
                };
                self.verdicts.summary.retried.push(file);
                self.submit_file(file, job);
            }
            (_, Some(action)) if !cancelled => {
                self.actions_run += 1;
                return Some(Step::Action(action, outcome));
            }
            _ => {}
        }
        None
    }
}
