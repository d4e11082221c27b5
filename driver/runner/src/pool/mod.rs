//! A pool of short-lived processes, driven from one thread.
//!
//! Jobs start only inside [`Pool::next_event`], and only once every finished job has been handed
//! over. So whatever a result makes ready competes for the slot that it freed.

mod capture;
pub(crate) mod control;
mod job;
mod queue;
mod scratch;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::{env, io, mem};

pub use capture::{Capture, Captured};
pub use control::Stopper;
pub use job::{Cancel, Exit, Job, Keep, Outcome};
pub use scratch::discard_scratch;

use crate::os;
pub use crate::os::machine_memory;
use control::Control;
use queue::Queue;
use scratch::RunDirectory;
use worker::Worker;

pub const MAX_WIDTH: usize = 1024;

/// The logical CPUs that the affinity mask and the cgroup's quota allow.
pub fn default_width() -> usize {
    thread::available_parallelism().map_or(1, |count| count.get().min(MAX_WIDTH))
}

#[derive(Debug, Clone, Copy)]
pub struct PoolOptions {
    /// How many jobs run at once, from 1 to [`MAX_WIDTH`].
    pub width: usize,
    /// The most that the [`Job::memory`] of running jobs may add up to.
    pub memory_budget: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum PoolError {
    #[error("cannot create a directory in {}; set TMPDIR to a writable one", .0.display())]
    Directory(PathBuf, #[source] io::Error),
    #[error("cannot set up the process pool")]
    Setup(#[from] io::Error),
}

#[derive(Debug)]
pub enum PoolEvent<T> {
    Started(T),
    Finished(T, Outcome),
}

/// Runs jobs, each known to the caller by a tag. While a pool exists, SIGINT, SIGTERM, SIGHUP and
/// SIGQUIT stop the pool instead of the process. Dropping it kills whatever still runs.
pub struct Pool<T> {
    width: usize,
    queue: Queue<T>,
    slots: Vec<Slot<T>>,
    /// `None` comes from a [`Waker`].
    finished: Receiver<Option<Outcome>>,
    report: Sender<Option<Outcome>>,
    is_woken: bool,
    control: Arc<Control>,
    directory: Arc<RunDirectory>,
}

struct Slot<T> {
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
    /// The tag and memory of the job that runs here.
    running: Option<(T, u64)>,
    cancel: Option<Cancel>,
}

/// Ends a wait in [`Pool::next_event_unless_woken`], from any thread.
pub struct Waker(Sender<Option<Outcome>>);

impl Waker {
    pub fn wake(&self) {
        let _ = self.0.send(None);
    }
}

impl<T: Clone> Pool<T> {
    pub fn new(options: PoolOptions) -> Result<Self, PoolError> {
        let width = options.width.clamp(1, MAX_WIDTH);
        let directory =
            RunDirectory::create().map_err(|error| PoolError::Directory(env::temp_dir(), error))?;
        let (report, finished) = mpsc::channel();
        let mut pool = Self {
            width,
            queue: Queue::new(options.memory_budget),
            slots: Vec::new(),
            finished,
            report,
            is_woken: false,
            control: Control::register(os::Warden::start(width, directory.path())?)?,
            directory: Arc::new(directory),
        };
        pool.add_slot()?;
        Ok(pool)
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn submit(&mut self, tag: T, job: Job) {
        self.queue.push(tag, job);
    }

    /// Waits for a job to start or finish. `None` means that nothing runs and nothing can start;
    /// more may be submitted afterwards. Once stopped, the pool starts nothing ever again.
    pub fn next_event(&mut self) -> Option<PoolEvent<T>> {
        self.wait(false)
    }

    /// For a caller that waits for other things too. This waits even if nothing runs, and gives `None`
    /// when a [`Waker`] is used or a moment has passed.
    pub fn next_event_unless_woken(&mut self) -> Option<PoolEvent<T>> {
        self.wait(true)
    }

    /// Like [`Self::next_event`], for callers that do not care when a job starts.
    pub fn next_finished(&mut self) -> Option<(T, Outcome)> {
        loop {
            if let PoolEvent::Finished(tag, outcome) = self.next_event()? {
                return Some((tag, outcome));
            }
        }
    }

    pub fn waker(&self) -> Waker {
        Waker(self.report.clone())
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::downgrade(&self.control))
    }

    pub fn is_stopped(&self) -> bool {
        self.control.stop_signal().is_some()
    }

    /// The signal that stopped the pool. A command then exits with 128 plus this.
    pub fn interrupt(&self) -> Option<i32> {
        self.control.interrupt()
    }

    /// For output of the caller's own making, such as a child's with some lines taken out.
    pub fn capture(&self) -> Capture {
        Capture::new(&self.directory)
    }

    fn wait(&mut self, can_be_woken: bool) -> Option<PoolEvent<T>> {
        let mut outcome = loop {
            let received = match self.finished.try_recv() {
                Ok(received) => received,
                Err(_) => match self.start_next() {
                    Some(tag) => return Some(PoolEvent::Started(tag)),
                    None if !can_be_woken => {
                        self.slots.iter().find(|slot| slot.running.is_some())?;
                        self.finished.recv().ok()?
                    }
                    None if mem::take(&mut self.is_woken) => return None,
                    None => self.finished.recv_timeout(worker::TICK).ok()?,
                },
            };
            match received {
                Some(outcome) => break outcome,
                None => self.is_woken = true,
            }
        };
        let slot = &mut self.slots[outcome.slot];
        let (tag, memory) = slot.running.take()?;
        if slot.cancel.take().is_some_and(|it| it.is_set()) {
            outcome.exit = Exit::Cancelled;
        }
        self.queue.release(memory);
        Some(PoolEvent::Finished(tag, outcome))
    }

    fn start_next(&mut self) -> Option<T> {
        if self.is_stopped() {
            return None;
        }
        let index = match self.slots.iter().position(|slot| slot.running.is_none()) {
            Some(index) => index,
            // If the system refuses another thread, the job waits for one that we have.
            None if self.slots.len() < self.width => self.add_slot().ok()?,
            None => return None,
        };
        let (tag, job) = self.queue.pop()?;
        let (slot, memory) = (&mut self.slots[index], job.memory);
        slot.cancel = job.cancel.clone();
        slot.jobs.send(job).ok()?;
        slot.running = Some((tag.clone(), memory));
        Some(tag)
    }

    fn add_slot(&mut self) -> io::Result<usize> {
        let slot = self.slots.len();
        let mut worker = Worker {
            slot,
            control: self.control.clone(),
            directory: self.directory.clone(),
            buffer: vec![0; 64 << 10],
        };
        let (jobs, inbox) = mpsc::channel();
        let report = self.report.clone();
        let thread = thread::Builder::new().spawn(move || {
            for job in inbox {
                let _ = report.send(Some(worker.run(&job)));
            }
        })?;
        self.slots.push(Slot {
            jobs,
            thread,
            running: None,
            cancel: None,
        });
        Ok(slot)
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.control.force();
        let threads: Vec<_> = self.slots.drain(..).map(|slot| slot.thread).collect();
        for thread in threads {
            let _ = thread.join();
        }
    }
}
