//! The facts about files that an answer rests on, and how they are confirmed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use serde::{Deserialize, Serialize};
use sfnd_fingerprint::{Identity, Stamp};

use super::{Stat, canonical, stat};

/// One thing that a query found to be so.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fact {
    pub path: Arc<str>,
    pub state: State,
    /// The latest moment after which it was seen to hold.
    #[serde(skip)]
    confirmed: AtomicU64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Missing,
    File(Stamp),
    /// A directory whose contents were not looked at.
    Directory(Identity),
    Listed(Stamp),
    Canonical(Arc<str>),
}

/// A place in the order of this process's events. No two are equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        static CLOCK: AtomicU64 = AtomicU64::new(1);
        Self(CLOCK.fetch_add(1, SeqCst))
    }
}

impl Fact {
    pub fn new(path: Arc<str>, state: State) -> Arc<Self> {
        Arc::new(Self {
            path,
            state,
            confirmed: AtomicU64::new(0),
        })
    }

    /// Whether it has held at some time since `asked`. A look that began later than that has seen
    /// every edit made before the question, so one look serves all the queries that were waiting.
    pub fn held_since(&self, asked: Moment, now: Moment) -> bool {
        if self.confirmed.load(SeqCst) > asked.0 {
            return true;
        }
        let holds = self.holds();
        if holds {
            self.confirmed.fetch_max(now.0, SeqCst);
        }
        holds
    }

    pub fn holds(&self) -> bool {
        if let State::Canonical(was) = &self.state {
            return canonical(&self.path).is_ok_and(|is| is == *was);
        }
        match (&self.state, stat(&self.path)) {
            (State::Missing, Ok(Stat::Missing)) => true,
            (State::File(was), Ok(Stat::File(is))) => *was == is,
            (State::Listed(was), Ok(Stat::Directory(is))) => *was == is,
            (State::Directory(was), Ok(Stat::Directory(is))) => *was == is.identity(),
            _ => false,
        }
    }
}

#[test]
fn a_look_serves_only_the_queries_that_came_before_it_began() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("new.sfn");
    let fact = Fact::new(path.to_str().unwrap().into(), State::Missing);
    let [first, second, look, during_the_look] = [(); 4].map(|()| Moment::now());
    assert!(fact.held_since(first, look));
    std::fs::write(&path, "").unwrap();
    assert!(fact.held_since(second, Moment::now()));
    assert!(!fact.held_since(during_the_look, Moment::now()));
    assert!(!fact.held_since(Moment::now(), Moment::now()));
}
