//! The remote cache: what is sent to it, and when it is given up on.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use sfnd_cache::{Blob, Cache, Digest as Key, Origin};
use sfnd_relay::{News, Query, Reply};
use tokio::sync::{OnceCell, Semaphore};
use tonic::Code;

use crate::cas::Cas;
use crate::fault::Fault;
use crate::helper::reply;
use crate::lock;
use crate::records::Records;
use crate::server::Server;

/// The API has no batch of look-ups, so they share the connection instead.
const LOOK_UPS_AT_ONCE: usize = 1024;
const UPLOADS_AT_ONCE: usize = 256;
/// After so many calls in a row have failed, each with its retries, the rest would too.
const MOST_FAILURES: u32 = 32;

pub struct RemoteCache {
    url: String,
    server: Arc<Server>,
    cache: Arc<Cache>,
    cas: OnceCell<Cas>,
    look_ups: Semaphore,
    uploads: Semaphore,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_stopped_reading: bool,
    has_stopped_writing: bool,
    has_told_of_reading: bool,
    has_told_of_writing: bool,
    failures_in_a_row: u32,
    damaged: HashSet<Key>,
    /// Keys that the server has, or is being sent.
    settled: HashSet<Key>,
    /// What was last sent under each key. A record may be replaced, so its uploads take turns.
    sent: HashMap<Key, Arc<tokio::sync::Mutex<Vec<Blob>>>>,
}

impl RemoteCache {
    pub fn new(url: String, server: Server, cache: Arc<Cache>) -> Self {
        Self {
            url,
            server: Arc::new(server),
            cache,
            cas: OnceCell::new(),
            look_ups: Semaphore::new(LOOK_UPS_AT_ONCE),
            uploads: Semaphore::new(UPLOADS_AT_ONCE),
            state: Mutex::default(),
        }
    }

    pub async fn look_up(&self, query: Query) {
        let _slot = self.look_ups.acquire().await;
        let Some(records) = self.records().await else {
            return;
        };
        let fetched = records.fetch(query).await;
        let mut state = lock(&self.state);
        match &fetched {
            Ok(true) => drop(state.settled.insert(query.key)),
            Ok(false) => {}
            // Its blobs were evicted.
            Err(fault) if fault.code() == Some(Code::NotFound) => {}
            Err(fault) if fault.is_general() || state.failures_in_a_row >= MOST_FAILURES => {
                self.give_up(&mut state, fault);
            }
            Err(fault) => {
                state.damaged.insert(query.key);
                if !std::mem::replace(&mut state.has_told_of_reading, true) {
                    self.tell(
                        "has damaged entries or fails, so some are built here",
                        fault,
                    );
                }
            }
        }
        state.count(fetched.as_ref().err());
        reply(&Reply::News(match fetched {
            Ok(true) => News::Hit(query),
            _ => News::Miss(query),
        }));
    }

    pub async fn offer(&self, key: Key, origin: Origin) {
        if !lock(&self.state).settled.insert(key) && origin == Origin::Found {
            return;
        }
        let last_sent = Arc::clone(lock(&self.state).sent.entry(key).or_default());
        let mut last_sent = last_sent.lock().await;
        let _slot = self.uploads.acquire().await;
        let records = self.records().await;
        let Some(records) = records.filter(|_| !lock(&self.state).has_stopped_writing) else {
            return;
        };
        let Some(blobs) = self.cache.lookup(key).filter(|it| *it != *last_sent) else {
            return;
        };
        let repairs = lock(&self.state).damaged.contains(&key);
        let sent = async {
            if !records.cas.limits.accepts_results {
                return Err(Fault::Unsuitable("it takes no results from us"));
            }
            if origin == Origin::Found && !repairs && records.is_there(key).await? {
                return Ok(());
            }
            records.publish(key, &blobs, repairs).await
        };
        let sent = sent.await;
        let mut state = lock(&self.state);
        state.count(sent.as_ref().err());
        match sent {
            Ok(()) => *last_sent = blobs,
            Err(fault) if fault.code() == Some(Code::Unavailable) => {
                self.give_up(&mut state, &fault);
            }
            Err(fault) => {
                let is_hopeless = fault.is_general() || state.failures_in_a_row > MOST_FAILURES;
                state.has_stopped_writing |= is_hopeless;
                self.tell_of_writing(&mut state, &fault);
            }
        }
    }

    /// The command is over. A quick one ends before the retries of its first call do.
    pub fn end(&self, has_unsent: bool) {
        let mut state = lock(&self.state);
        if let Some(fault) = self.server.unreached() {
            self.give_up(&mut state, &fault);
        } else if has_unsent {
            self.tell_of_writing(&mut state, &Fault::Other("it is too slow".to_owned()));
        }
    }

    /// `None` once the server has been given up on.
    async fn records(&self) -> Option<Records<'_>> {
        let cas = self.cas.get_or_try_init(|| Cas::open(&self.server)).await;
        let mut state = lock(&self.state);
        let cas = cas.map_err(|it| self.give_up(&mut state, &it)).ok()?;
        (!state.has_stopped_reading).then_some(Records {
            server: &self.server,
            cas,
            cache: &self.cache,
        })
    }

    fn give_up(&self, state: &mut State, fault: &Fault) {
        if !state.has_stopped_reading {
            self.tell("is not used for the rest of this command", fault);
            reply(&Reply::News(News::CacheLost));
        }
        state.has_stopped_reading = true;
        (state.has_told_of_reading, state.has_told_of_writing) = (true, true);
    }

    fn tell_of_writing(&self, state: &mut State, fault: &Fault) {
        if !std::mem::replace(&mut state.has_told_of_writing, true) {
            self.tell("is not sent all of this command's results", fault);
        }
    }

    fn tell(&self, news: &str, fault: &Fault) {
        let (url, fault) = (&self.url, self.server.describe(fault));
        reply(&Reply::Warning(format!(
            "the remote cache at {url} {news}: {fault}"
        )));
    }
}

impl State {
    /// A bad entry says nothing about the next.
    fn count(&mut self, fault: Option<&Fault>) {
        self.failures_in_a_row = match fault.is_some_and(Fault::is_transient) {
            true => self.failures_in_a_row + 1,
            false => 0,
        };
    }
}
