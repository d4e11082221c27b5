//! The main loop, and the threads that it hands work to.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crossbeam_channel::{Receiver, Sender, unbounded};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};
use sfnd_engine::Answerable;
use sfnd_protocol::Query;

use crate::capabilities::Editor;
use crate::diagnostics::{self, Ledger};
use crate::document::Document;
use crate::failure::{Failure, Outcome, guarded};
use crate::requests::{self, Context, RUN_TEST_METHOD};
use crate::snapshot::Snapshot;
use crate::transport::{self, Incoming};
use crate::{Options, notifications};

/// So that a search does not hold up completion.
const QUERY_THREADS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    AfterShutdown,
    WithoutShutdown,
}

/// What the threads share.
pub struct Server {
    pub options: Options,
    outbox: Sender<Value>,
    state: Mutex<State>,
    /// Signalled when there is something to diagnose, or the editor has gone.
    pub changed: Condvar,
}

#[derive(Default)]
pub struct State {
    pub snapshot: Arc<Snapshot>,
    pub ledger: Ledger,
    /// The requests that have no response yet, and whether each is cancelled.
    pending: HashMap<RequestId, bool>,
    pub has_ended: bool,
}

struct Job {
    request: Request,
    snapshot: Arc<Snapshot>,
}

/// Each kind of work has threads of its own, so that no query waits for another program.
struct Queues {
    queries: Sender<Job>,
    formatting: Sender<Job>,
    tests: Sender<Job>,
}

#[derive(PartialEq)]
enum Phase {
    Uninitialized,
    Running,
    ShutDown,
}

/// Serves one editor, until it says `exit` or closes `input`.
pub fn serve(
    options: Options,
    mut input: impl BufRead,
    mut output: impl Write + Send,
) -> io::Result<Ending> {
    let (outbox, outgoing) = unbounded();
    thread::scope(|scope| {
        // An editor that has stopped reading closes our input too.
        let mut outgoing = outgoing.into_iter();
        scope.spawn(move || outgoing.try_for_each(|it| transport::write(&mut output, &it)));
        let server = &Server {
            options,
            outbox,
            state: Mutex::default(),
            changed: Condvar::new(),
        };
        thread::scope(|scope| {
            let queue = |threads| {
                let (queue, jobs) = unbounded();
                for jobs in vec![jobs; threads] {
                    scope.spawn(move || server.work(&jobs));
                }
                queue
            };
            let queues = Queues {
                queries: queue(QUERY_THREADS),
                formatting: queue(1),
                tests: queue(1),
            };
            scope.spawn(|| diagnostics::follow_typing(server));
            scope.spawn(|| diagnostics::follow_workspace(server));
            let ending = server.listen(&mut input, &queues);
            server.state().has_ended = true;
            server.changed.notify_all();
            ending
        })
    })
}

impl Server {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ask<Q: Answerable>(
        &self,
        snapshot: &Snapshot,
        subject: Option<&Document>,
        question: Q,
    ) -> Outcome<Q::Answer> {
        let query = Query {
            environment: self.options.environment.clone(),
            unsaved: snapshot.unsaved(subject),
            question,
        };
        self.options.session.ask(&query).map_err(Failure::refused)
    }

    pub fn send(&self, message: Value) {
        let _ = self.outbox.send(message);
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    pub fn log(&self, message: &str) {
        self.notify(
            "window/logMessage",
            json!({ "type": 3, "message": message }),
        );
    }

    /// Whether nobody waits for this request any more.
    pub fn is_abandoned(&self, id: &RequestId) -> bool {
        let state = self.state();
        state.has_ended || state.pending.get(id) == Some(&true)
    }

    fn listen(&self, input: &mut impl BufRead, queues: &Queues) -> io::Result<Ending> {
        let mut phase = Phase::Uninitialized;
        while let Some(incoming) = transport::read(input)? {
            match incoming {
                Incoming::Malformed(id, failure) => self.respond(id, Err(failure)),
                Incoming::Message(Message::Request(it)) => self.request(it, &mut phase, queues),
                Incoming::Message(Message::Notification(it)) if it.method == "exit" => break,
                Incoming::Message(Message::Notification(it)) if phase == Phase::Running => {
                    self.notification(it);
                }
                Incoming::Message(_) => {}
            }
        }
        Ok(match phase {
            Phase::ShutDown => Ending::AfterShutdown,
            _ => Ending::WithoutShutdown,
        })
    }

    fn request(&self, request: Request, phase: &mut Phase, queues: &Queues) {
        let invalid = |message| Err(Failure::new(ErrorCode::InvalidRequest, message));
        let outcome = match (&*phase, request.method.as_str()) {
            (Phase::Uninitialized, "initialize") => {
                *phase = Phase::Running;
                Ok(self.initialize(&request.params))
            }
            (Phase::Uninitialized, _) => {
                let message = "`initialize` must come first";
                Err(Failure::new(ErrorCode::ServerNotInitialized, message))
            }
            (Phase::ShutDown, _) => invalid("the server is shut down"),
            (Phase::Running, "initialize") => invalid("the server is initialized already"),
            (Phase::Running, "shutdown") => {
                *phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (Phase::Running, method) => {
                let queue = match method {
                    "textDocument/formatting" => &queues.formatting,
                    RUN_TEST_METHOD => &queues.tests,
                    _ => &queues.queries,
                };
                let mut state = self.state();
                state.pending.insert(request.id.clone(), false);
                let snapshot = state.snapshot.clone();
                drop(state);
                let _ = queue.send(Job { request, snapshot });
                return;
            }
        };
        self.respond(json!(request.id), outcome);
    }

    fn initialize(&self, params: &Value) -> Value {
        let mut snapshot = Snapshot {
            editor: Editor::new(&params["capabilities"]),
            ..Snapshot::default()
        };
        let uris = match params["workspaceFolders"].as_array() {
            Some(folders) => folders.iter().map(|it| &it["uri"]).collect(),
            None => vec![&params["rootUri"]],
        };
        for uri in uris.into_iter().filter_map(Value::as_str) {
            notifications::add_folder(&mut snapshot, uri);
        }
        let offer = snapshot.editor.offer();
        self.state().snapshot = Arc::new(snapshot);
        offer
    }

    fn notification(&self, notification: Notification) {
        let mut state = self.state();
        if notification.method == "$/cancelRequest" {
            let id = RequestId::deserialize(&notification.params["id"]).ok();
            if let Some(is_cancelled) = id.and_then(|id| state.pending.get_mut(&id)) {
                *is_cancelled = true;
            }
            return;
        }
        let method = notification.method.clone();
        match guarded(|| notifications::apply(Arc::make_mut(&mut state.snapshot), notification)) {
            Ok(Some(effect)) => {
                diagnostics::note(self, &mut state, effect);
                drop(state);
                self.changed.notify_all();
            }
            Ok(None) => {}
            Err(failure) => self.log(&format!("ignored {method}: {}", failure.message)),
        }
    }

    fn work(&self, jobs: &Receiver<Job>) {
        for Job { request, snapshot } in jobs {
            let context = Context {
                server: self,
                snapshot: &snapshot,
                request: &request,
            };
            let is_cancelled = self.state().pending.get(&request.id) == Some(&true);
            let outcome = match is_cancelled {
                true => Err(Failure::new(ErrorCode::RequestCanceled, "cancelled")),
                false => guarded(|| requests::answer(context)),
            };
            self.state().pending.remove(&request.id);
            self.respond(json!(request.id), outcome);
        }
    }

    fn respond(&self, id: Value, outcome: Outcome) {
        self.send(transport::response(id, outcome));
    }
}
