//! The life of one job, from its scratch directory to the last process of its group.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use super::control::{Control, Stopwatch};
use super::scratch::{RunDirectory, remove_tree};
use super::{Cancel, Capture, Captured, Exit, Job, Keep, Outcome};
use crate::os;

/// How often a quiet job looks whether the pool was stopped. Output and exit wake it at once.
pub const TICK: Duration = Duration::from_millis(50);
/// The same for one that may be cancelled, since another is then waiting for its slot.
const SHORT_TICK: Duration = Duration::from_millis(5);
/// Between asking a group to end and killing it.
const STOP_GRACE: Duration = Duration::from_secs(2);
/// How long output may stay open after exit, before and again after other spawns have settled.
const LEAK_GRACE: Duration = Duration::from_millis(500);

pub struct Worker {
    pub slot: usize,
    pub control: Arc<Control>,
    pub directory: Arc<RunDirectory>,
    pub buffer: Vec<u8>,
}

/// A job's process and what it has printed so far.
struct Running<'a> {
    child: os::Child<'a>,
    control: &'a Control,
    cancel: Option<&'a Cancel>,
    buffer: &'a mut [u8],
    output: [Capture; 2],
    clock: Stopwatch,
    exited_at: Option<Duration>,
}

impl Worker {
    pub fn run(&mut self, job: &Job) -> Outcome {
        let mut outcome = Outcome {
            exit: Exit::Cancelled,
            stdout: Captured::default(),
            stderr: Captured::default(),
            slot: self.slot,
            started: std::time::Instant::now(),
            duration: Duration::ZERO,
            peak_rss: 0,
            leaked: false,
            scratch: None,
            scratch_kept: false,
        };
        if let Err(exit) = self.execute(job, &mut outcome) {
            outcome.exit = exit;
        }
        if let Some(scratch) = &outcome.scratch {
            outcome.scratch_kept = match job.keep_scratch {
                Keep::Never => false,
                Keep::OnFailure => {
                    !matches!(outcome.exit, Exit::Code(0) | Exit::Cancelled)
                        && fs::remove_dir(scratch).is_err()
                }
                Keep::Always => true,
            };
            match outcome.scratch_kept {
                true => self.directory.keep(),
                false => remove_tree(scratch),
            }
        }
        outcome
    }

    fn execute(&mut self, job: &Job, outcome: &mut Outcome) -> Result<(), Exit> {
        if job.cancel.as_ref().is_some_and(Cancel::is_set) {
            return Err(Exit::Cancelled);
        }
        let mut command = job.command();
        if !job.scratch_variables.is_empty() {
            let scratch = self.directory.new_scratch();
            let scratch = scratch.map_err(failure("cannot create a scratch directory"))?;
            command.envs(job.scratch_variables.iter().map(|name| (name, &scratch)));
            outcome.scratch = Some(scratch);
        }
        let clock = Stopwatch::start();
        outcome.started = clock.started;
        let child = os::Child::spawn(command, &self.control.warden, self.slot, job.address_space);
        let mut running = Running {
            child: child.map_err(|error| not_started(Path::new(&job.program), &error))?,
            control: &self.control,
            cancel: job.cancel.as_ref(),
            buffer: &mut self.buffer,
            output: [(); 2].map(|()| Capture::new(&self.directory)),
            clock,
            exited_at: None,
        };
        let stopped = running.supervise(job.timeout);
        outcome.duration = running.exited_at.unwrap_or_else(|| running.clock.elapsed());
        outcome.leaked = matches!(stopped, Ok(None)) && !running.child.output_is_closed();
        let (exit, peak_rss) = running
            .child
            .reap()
            .map_err(failure("cannot wait for it"))?;
        outcome.peak_rss = peak_rss;

        let lost = failure("cannot keep its output");
        let [stdout, stderr] = running.output.map(Capture::finish);
        (outcome.stdout, outcome.stderr) = (stdout.map_err(&lost)?, stderr.map_err(&lost)?);
        outcome.exit = stopped.map_err(&lost)?.unwrap_or(exit);
        Ok(())
    }
}

impl Running<'_> {
    /// Collects output until the job is over. Returns why we ended it, if we did.
    fn supervise(&mut self, timeout: Option<Duration>) -> io::Result<Option<Exit>> {
        let timeout = timeout.unwrap_or(Duration::MAX);
        self.pump_until(timeout, |job| {
            job.exited_at.is_some() || job.stop_signal().is_some()
        })?;
        if self.exited_at.is_some() {
            if !self.wait(LEAK_GRACE)? {
                os::settle_spawns();
                self.wait(LEAK_GRACE)?;
            }
            return Ok(None);
        }
        let (exit, signal) = match self.stop_signal() {
            Some(signal) => (Exit::Cancelled, signal),
            None => (Exit::TimedOut, os::TERMINATE),
        };
        self.child.signal(signal);
        self.wait(STOP_GRACE)?;
        Ok(Some(exit))
    }

    fn stop_signal(&self) -> Option<i32> {
        let cancelled = self.cancel.is_some_and(Cancel::is_set);
        (self.control.stop_signal()).or(cancelled.then_some(os::TERMINATE))
    }

    /// Whether the process exited and its output closed within `grace`.
    fn wait(&mut self, grace: Duration) -> io::Result<bool> {
        let is_over = |job: &Self| job.exited_at.is_some() && job.child.output_is_closed();
        let deadline = self.clock.elapsed() + grace;
        self.pump_until(deadline, |job| is_over(job) || job.control.is_forced())?;
        Ok(is_over(self))
    }

    fn pump_until(&mut self, deadline: Duration, done: impl Fn(&Self) -> bool) -> io::Result<()> {
        let tick = self.cancel.map_or(TICK, |_| SHORT_TICK);
        while !done(self) {
            // One more look after the deadline, in case it was this thread that ran late.
            let left = deadline.saturating_sub(self.clock.elapsed());
            self.child
                .pump(left.min(tick), self.buffer, &mut self.output)?;
            if self.exited_at.is_none() && self.child.has_exited() {
                self.exited_at = Some(self.clock.elapsed());
            }
            if left.is_zero() {
                break;
            }
        }
        Ok(())
    }
}

fn not_started(program: &Path, error: &io::Error) -> Exit {
    Exit::Error {
        code: match error.kind() {
            io::ErrorKind::NotFound => 127,
            _ => 126,
        },
        message: format!("cannot run {}: {error}", program.display()),
    }
}

fn failure(what: &'static str) -> impl Fn(io::Error) -> Exit {
    move |error| Exit::Error {
        code: 125,
        message: format!("{what}: {error}"),
    }
}
