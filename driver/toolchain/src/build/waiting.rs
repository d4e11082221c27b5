//! Steps whose needs are done, and that cannot go on yet. Each is taken again from its start.
//!
//! With no server, a step is taken only when the pool has room, and none waits here. With one, every
//! step is taken as soon as it can be, so that its question or its action is on the way.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sfnd_cache::BuildDir;
use sfnd_relay::News;
use sfnd_runner::Suite;

use super::{ActionId, Build, StepError};

/// How long steps are taken for before the pool and the servers are seen to again.
const TURN: Duration = Duration::from_millis(10);
/// How long an answer is waited for, where going on without it has a cost.
const PATIENCE: Duration = Duration::from_secs(1);

/// What a step waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Pool,
    Executor,
    /// The remote cache's answer, or a slot of the pool that nothing else wants.
    Answer,
    /// The same, but to go on would take a download or a worker, so the answer has a head start.
    AnswerFirst,
}

/// Higher goes first.
type Rank = (u64, Reverse<ActionId>);

pub struct Waiting {
    queues: [BTreeSet<Rank>; 4],
    places: FxHashMap<ActionId, (Wait, Rank)>,
    /// Those that go on without their answers, and what they had been waiting as.
    ahead: FxHashMap<ActionId, Wait>,
    began: Instant,
    turn_ends: Instant,
    /// The last turn ended with steps left to take.
    has_more: bool,
    /// Some step has ended without its needs.
    pub may_be_unwanted: bool,
}

impl Waiting {
    pub fn new() -> Self {
        Self {
            queues: Default::default(),
            places: FxHashMap::default(),
            ahead: FxHashMap::default(),
            began: Instant::now(),
            turn_ends: Instant::now(),
            has_more: false,
            may_be_unwanted: false,
        }
    }

    pub fn ahead(&self, id: ActionId) -> Option<Wait> {
        self.ahead.get(&id).copied()
    }

    /// One of its questions has been answered. Whether it was waiting for that.
    pub fn answer(&mut self, id: ActionId) -> bool {
        self.ahead.remove(&id);
        let wait = self.places.get(&id).map(|(wait, _)| *wait);
        matches!(wait, Some(Wait::Answer | Wait::AnswerFirst)) && self.remove(id)
    }

    pub fn remove(&mut self, id: ActionId) -> bool {
        let place = self.places.remove(&id);
        place.is_some_and(|(wait, rank)| self.queues[wait as usize].remove(&rank))
    }

    fn add(&mut self, id: ActionId, wait: Wait, priority: u64) {
        self.remove(id);
        let order = match wait {
            Wait::AnswerFirst => u64::MAX - self.microseconds(),
            _ => priority,
        };
        self.queues[wait as usize].insert((order, Reverse(id)));
        self.places.insert(id, (wait, (order, Reverse(id))));
    }

    fn pop(&mut self, wait: Wait) -> Option<ActionId> {
        let &(order, Reverse(id)) = self.queues[wait as usize].last()?;
        if wait == Wait::AnswerFirst
            && Duration::from_micros(self.microseconds() - (u64::MAX - order)) < PATIENCE
        {
            return None;
        }
        self.remove(id);
        if matches!(wait, Wait::Answer | Wait::AnswerFirst) {
            self.ahead.insert(id, wait);
        }
        Some(id)
    }

    fn microseconds(&self) -> u64 {
        self.began.elapsed().as_micros() as u64
    }
}

impl Build<'_> {
    /// A step returns this, and is taken again when the wait is over.
    pub(super) fn wait(&mut self, id: ActionId, wait: Wait) -> StepError {
        self.waiting.add(id, wait, self.graph.get(id).priority);
        self.graph.park(id);
        StepError::Parked
    }

    /// Comes before each round of [`Self::take_next`].
    pub(super) fn hear_servers(&mut self, build_dir: &mut BuildDir, suite: &mut Suite<ActionId>) {
        let Some(relay) = self.setup.remote else {
            return;
        };
        let waker = suite.pool().waker();
        relay.on_news(move || waker.wake());
        if suite.pool().is_stopped() {
            return;
        }
        for news in relay.take_news() {
            match news {
                News::Hit(query) => self.hear_answer(query, true, build_dir, suite),
                News::Miss(query) => self.hear_answer(query, false, build_dir, suite),
                News::Executed(ticket, report) => {
                    self.hear_report(ticket, report, build_dir, suite)
                }
                News::CacheLost => self.stop_asking(),
                News::HelperLost => {
                    self.stop_asking();
                    self.withdraw_all(suite);
                }
            }
        }
        self.stop_unwanted(suite);
        self.waiting.turn_ends = Instant::now() + TURN;
        self.waiting.has_more = false;
    }

    pub(super) fn take_next(&mut self, suite: &Suite<ActionId>) -> Option<ActionId> {
        let has_room = self.pool_has_room(suite);
        let Some(relay) = self.setup.remote else {
            return has_room.then(|| self.graph.take_next())?;
        };
        // With the executor gone, its queue is taken only to join the pool's.
        let executor_takes = relay.width() == 0 || self.executor_has_room();
        let may_go_on = has_room && relay.width() == 0 || self.executor_has_room();
        if !self.waiting.has_more && Instant::now() > self.waiting.turn_ends {
            self.waiting.has_more = true;
            suite.pool().waker().wake();
        }
        let has_time = !self.waiting.has_more;
        (self.resume(Wait::Pool, has_room))
            .or_else(|| self.resume(Wait::Executor, executor_takes && has_time))
            .or_else(|| has_time.then(|| self.graph.take_next())?)
            .or_else(|| self.resume(Wait::Answer, has_room))
            .or_else(|| self.resume(Wait::AnswerFirst, may_go_on && has_time))
    }

    pub(super) fn has_work_in_hand(&self) -> bool {
        self.waiting.has_more || !self.waiting.places.is_empty() || !self.running.is_empty()
    }

    /// Waits for the pool, and for the servers too if they have anything to tell. The outer `None`
    /// means that nothing is left to run.
    pub(super) fn next_of_pool(
        &mut self,
        suite: &mut Suite<ActionId>,
    ) -> Option<Option<sfnd_runner::Step<ActionId>>> {
        match self.setup.remote {
            Some(_) if self.has_work_in_hand() && !suite.pool().is_stopped() => {
                Some(suite.next_step_unless_woken())
            }
            Some(relay) => {
                relay.cancel_all(suite.pool().interrupt().is_some());
                suite.next_step().map(Some)
            }
            None => suite.next_step().map(Some),
        }
    }

    fn stop_unwanted(&mut self, suite: &mut Suite<ActionId>) {
        if !std::mem::take(&mut self.waiting.may_be_unwanted) {
            return;
        }
        self.graph.shelve_unwanted();
        let is_closed = |id: &ActionId| !self.graph.is_open(*id);
        let parked = self.waiting.places.keys().copied().filter(is_closed);
        let running = (self.running.iter()).filter(|it| it.steps().all(|id| is_closed(&id)));
        for id in Vec::from_iter(parked.chain(running.map(|it| it.id))) {
            self.waiting.remove(id);
            self.stop(id, suite);
        }
    }

    fn resume(&mut self, wait: Wait, may: bool) -> Option<ActionId> {
        while may && let Some(id) = self.waiting.pop(wait) {
            if self.graph.resume(id) {
                return Some(id);
            }
        }
        None
    }
}
