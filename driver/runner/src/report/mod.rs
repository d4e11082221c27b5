//! The one stream of events that every reporter hears, in the same order.

mod file;
mod json;
mod junit;
mod offload;
mod trace;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use file::ReportKind;
pub use json::JsonLines;
pub use junit::JUnit;
pub use offload::{GraphNode, Offload, OffloadResult, Placement};
pub use trace::Trace;

use crate::{Action, Outcome, Receipt, Stopper, SuiteFile, Summary};

/// Reporters run on a thread of their own. An error stops the run, and the others hear its end.
pub trait Reporter: Send {
    fn report(&mut self, plan: &Plan, event: &Event) -> io::Result<()>;

    /// [`Event::Kept`] is sent only if some reporter has a use for it.
    fn wants_graph(&self) -> bool {
        false
    }
}

/// What is known before anything runs. Events give files by their place in `files`.
#[derive(Debug)]
pub struct Plan {
    pub files: Vec<SuiteFile>,
    pub width: usize,
    pub estimates: Vec<Duration>,
    /// If not, the estimates only rank the files.
    pub has_history: bool,
    pub verifying: bool,
    pub started: Instant,
}

#[derive(Debug)]
pub enum Event {
    Started,
    JobStarted(Task),
    JobFinished(Task, Box<Outcome>),
    Offloaded(Box<Offload>),
    /// An action has succeeded, wherever it ran.
    Kept(Box<GraphNode>),
    /// A file has its verdict. These come as they happen.
    Settled {
        file: usize,
        passed: bool,
    },
    /// A file's turn has come. These come in the order of the list.
    Replayed {
        file: usize,
        receipt: Arc<Receipt>,
    },
    Finished(Box<Summary>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Task {
    File(usize),
    /// A file run on its own, for a verification.
    Check(usize),
    Action(Arc<Action>),
}

impl Plan {
    pub fn name_of<'a>(&'a self, task: &'a Task) -> &'a str {
        match task {
            Task::File(file) | Task::Check(file) => &self.files[*file].name,
            Task::Action(action) => &action.name,
        }
    }
}

pub(crate) struct Stream {
    events: Option<Sender<Event>>,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl Stream {
    pub fn start(
        plan: Arc<Plan>,
        mut reporters: Vec<Box<dyn Reporter>>,
        stopper: Stopper,
    ) -> io::Result<Self> {
        let (events, inbox) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let mut first_error = None;
            for event in [Event::Started].into_iter().chain(inbox) {
                reporters.retain_mut(|reporter| {
                    let Err(error) = reporter.report(&plan, &event) else {
                        return true;
                    };
                    stopper.stop();
                    first_error.get_or_insert(error);
                    false
                });
            }
            first_error.map_or(Ok(()), Err)
        })?;
        Ok(Self {
            events: Some(events),
            thread: Some(thread),
        })
    }

    pub fn send(&self, event: Event) {
        if let Some(events) = &self.events {
            let _ = events.send(event);
        }
    }

    /// Waits until every event has been reported.
    pub fn close(&mut self) -> io::Result<()> {
        self.events = None;
        let ended = self.thread.take().map_or(Ok(Ok(())), JoinHandle::join);
        ended.unwrap_or_else(|_| Err(io::Error::other("a reporter panicked")))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
