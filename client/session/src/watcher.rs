//! Tells a `--watch` loop when to look again.
//!
//! File events only cut a wait short, and say nothing of what changed: the loop asks its question
//! again and compares answers. Every wait also ends by itself, so an event that is lost, or a file
//! system that sends none, costs a second and never a result.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::Warn;

const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// Saving can take several steps. They are over when no event has come for this long.
const QUIET: Duration = Duration::from_millis(15);
/// A stream of events must not put off the answer for ever.
const LONGEST_BURST: Duration = Duration::from_millis(250);

pub struct ChangeWatcher {
    watcher: Option<RecommendedWatcher>,
    roots: BTreeSet<PathBuf>,
    events: Receiver<()>,
    /// Also keeps the channel open without a watcher, so that a wait still takes its time.
    waker: Waker,
    /// Until it has been used.
    warn: Option<Warn>,
}

/// Ends a watcher's wait, or else its next one.
#[derive(Clone)]
pub struct Waker(SyncSender<()>);

impl Waker {
    pub fn wake(&self) {
        let _ = self.0.try_send(());
    }
}

impl ChangeWatcher {
    pub fn new(warn: Warn) -> Self {
        let (sender, events) = mpsc::sync_channel(1);
        let waker = Waker(sender);
        let events_waker = waker.clone();
        // Reads raise no event, or looking would wake us. An error, such as an overflow, wakes it too.
        let config = Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let watcher = RecommendedWatcher::new(move |_| events_waker.wake(), config);
        let mut this = Self {
            watcher: None,
            roots: BTreeSet::new(),
            events,
            waker,
            warn: Some(warn),
        };
        match watcher {
            Ok(watcher) => this.watcher = Some(watcher),
            Err(error) => this.warn_once(error),
        }
        this
    }

    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// Listens below these directories too. A new one wakes it at once, as it may have changed unheard.
    pub fn listen(&mut self, roots: impl IntoIterator<Item: AsRef<Path>>) {
        for root in roots {
            let root = root.as_ref();
            if root
                .ancestors()
                .any(|directory| self.roots.contains(directory))
                || !root.exists()
            {
                continue;
            }
            self.roots.insert(root.to_owned());
            match self
                .watcher
                .as_mut()
                .map(|it| it.watch(root, RecursiveMode::Recursive))
            {
                Some(Err(error)) => self.warn_once(error),
                _ => self.waker.wake(),
            }
        }
    }

    /// Returns when something may have changed.
    pub fn wait(&self) {
        if self.events.recv_timeout(LONGEST_WAIT).is_ok() {
            let first = Instant::now();
            while first.elapsed() < LONGEST_BURST && self.events.recv_timeout(QUIET).is_ok() {}
        }
    }

    fn warn_once(&mut self, error: notify::Error) {
        if let Some(warn) = self.warn.take() {
            // Without its paths, of which there may be thousands.
            let error = notify::Error::new(error.kind);
            warn(&format!(
                "file events are not available ({error}); looking for changes once a second"
            ));
        }
    }
}
