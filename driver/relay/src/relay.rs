//! `sfnd`'s side: it starts the helper at the first order, and knows what can still be used.

use std::mem;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sfnd_cache::{Digest, Origin};

use crate::link::{self, Link};
use crate::{Execution, News, Order, PATIENCES_AT_END, Query, Reply, Settings, Ticket};

/// How long the helper may take to exit, beyond its wait for uploads.
const EXIT_GRACE: Duration = Duration::from_secs(10);

pub struct Relay {
    settings: Settings,
    helper: Mutex<(Command, Option<Link>)>,
    state: Arc<Mutex<State>>,
    warn: fn(&str),
}

/// Shared with the thread that hears the helper.
struct State {
    news: Vec<News>,
    wake: Box<dyn Fn() + Send>,
    has_cache: bool,
    has_executor: bool,
    has_warned_of_executor: bool,
    /// So the helper's exit is expected.
    is_closing: bool,
    tickets: u64,
}

impl Relay {
    /// Starts nothing: a command that finds all in the local cache never meets a server.
    pub fn new(mut helper: Command, settings: Settings, warn: fn(&str)) -> Self {
        link::prepare(&mut helper);
        let state = State {
            news: Vec::new(),
            wake: Box::new(|| {}),
            has_cache: settings.cache.is_some(),
            has_executor: settings.executor.is_some(),
            has_warned_of_executor: false,
            is_closing: false,
            tickets: 0,
        };
        Self {
            settings,
            helper: Mutex::new((helper, None)),
            state: Arc::new(Mutex::new(state)),
            warn,
        }
    }

    pub fn has_cache(&self) -> bool {
        lock(&self.state).has_cache
    }

    pub fn writes(&self) -> bool {
        self.has_cache() && self.settings.cache.as_ref().is_some_and(|it| it.writes)
    }

    /// How many actions may be with the executor at once. Zero if there is none, or none any more.
    pub fn width(&self) -> usize {
        let executor = self.settings.executor.as_ref();
        let executor = executor.filter(|_| lock(&self.state).has_executor);
        executor.map_or(0, |it| it.width)
    }

    /// `wake` is called, on another thread, whenever there is news to take.
    pub fn on_news(&self, wake: impl Fn() + Send + 'static) {
        lock(&self.state).wake = Box::new(wake);
    }

    pub fn take_news(&self) -> Vec<News> {
        mem::take(&mut lock(&self.state).news)
    }

    pub fn look_up(&self, query: Query) {
        self.send(Order::LookUp(query));
    }

    /// Tells of a record in the local cache, which is uploaded if this command writes.
    pub fn offer(&self, key: Digest, origin: Origin) {
        if self.writes() {
            self.send(Order::Offer(key, origin));
        }
    }

    pub fn execute(&self, execution: Execution) -> Ticket {
        let ticket = {
            let mut state = lock(&self.state);
            state.tickets += 1;
            Ticket(state.tickets)
        };
        self.send(Order::Execute(ticket, execution));
        ticket
    }

    pub fn cancel(&self, ticket: Ticket) {
        self.send(Order::Cancel(ticket));
    }

    /// Drops every look-up and execution, and with `uploads` those too.
    pub fn cancel_all(&self, uploads: bool) {
        if let Some(link) = &lock(&self.helper).1 {
            link.send(Order::CancelAll { uploads });
        }
    }

    /// Only the first is shown.
    pub fn warn_of_executor(&self, problem: &str) {
        if !mem::replace(&mut lock(&self.state).has_warned_of_executor, true)
            && let Some(executor) = &self.settings.executor
        {
            let url = &executor.url;
            (self.warn)(&format!("the executor at {url} {problem}"));
        }
    }

    pub fn give_up_executor(&self) {
        lock(&self.state).has_executor = false;
    }

    /// Waits for the uploads, and for the helper to exit.
    pub fn close(&self) {
        if let Some(link) = lock(&self.helper).1.take() {
            lock(&self.state).is_closing = true;
            link.end(self.settings.patience * PATIENCES_AT_END + EXIT_GRACE);
            lock(&self.state).is_closing = false;
        }
    }

    fn send(&self, order: Order) {
        let (helper, link) = &mut *lock(&self.helper);
        if link.is_none() {
            let (state, warn) = (Arc::clone(&self.state), self.warn);
            let hear = move |reply| match reply {
                Some(Reply::Warning(warning)) => warn(&warning),
                Some(Reply::News(news)) => lock(&state).add(news),
                None => lose_helper(&state, warn, "has ended, or is of another build"),
            };
            match Link::start(helper, self.settings.clone(), hear) {
                Ok(started) => *link = Some(started),
                Err(error) => lose_helper(&self.state, warn, &format!("cannot run: {error}")),
            }
        }
        if let Some(link) = link {
            link.send(order);
        }
    }
}

impl State {
    fn add(&mut self, news: News) {
        self.has_cache &= !matches!(news, News::CacheLost | News::HelperLost);
        self.has_executor &= !matches!(news, News::HelperLost);
        self.news.push(news);
        if self.news.len() == 1 {
            (self.wake)();
        }
    }
}

fn lose_helper(state: &Mutex<State>, warn: fn(&str), problem: &str) {
    let mut state = lock(state);
    if !state.is_closing && (state.has_cache || state.has_executor) {
        warn(&format!(
            "no remote server is used: sfnd-remote-cache, which belongs beside sfnd, {problem}"
        ));
        state.add(News::HelperLost);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
