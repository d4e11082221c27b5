//! Tells a `--watch` loop when to look again, and what room it has for the result.
//!
//! File events only cut a wait short, and say nothing of what changed: the loop asks its question
//! again and compares answers. Every wait also ends by itself, so an event that is lost, or a file
//! system that sends none, costs a second and never a result.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use textwrap::core::display_width;

use crate::output::{CAUTION, Inert};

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
    has_warned: bool,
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
    pub fn new() -> Self {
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
            has_warned: false,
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
        if !std::mem::replace(&mut self.has_warned, true) {
            // Without its paths, of which there may be thousands.
            let error = notify::Error::new(error.kind).to_string();
            let _ = writeln!(
                anstream::stderr(),
                "{CAUTION}warning{CAUTION:#}: file events are not available ({}); looking for changes once a second",
                Inert(&error)
            );
        }
    }
}

/// Whether a person is looking at the results, on a terminal that can be cleared.
pub fn has_screen() -> bool {
    io::stdout().is_terminal()
        && io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|it| it != "dumb")
}

/// The size of that terminal.
#[derive(Clone, Copy, PartialEq)]
pub struct Screen {
    columns: usize,
    pub rows: usize,
}

impl Screen {
    pub fn current() -> Option<Self> {
        let (width, height) = terminal_size::terminal_size_of(io::stderr())?;
        has_screen().then(|| Self {
            columns: width.0.into(),
            rows: height.0.into(),
        })
    }

    pub fn rows_of(self, text: &str) -> usize {
        let rows = |line| display_width(line).div_ceil(self.columns).max(1);
        text.lines().map(rows).sum()
    }
}

/// Makes room for the next result.
pub fn clear_screen() -> io::Result<()> {
    let mut out = io::stdout();
    if has_screen() {
        out.write_all(b"\x1b[2J\x1b[H")?;
    }
    out.flush()
}
