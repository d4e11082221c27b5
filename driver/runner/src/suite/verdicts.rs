//! The verdicts so far, and whose turn it is to be replayed.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use super::history::Observation;
use super::{Receipt, SuiteFile, Summary};
use crate::Event;
use crate::report::Stream;

pub struct Verdicts {
    entries: Vec<Option<Entry>>,
    /// Every file before this one has been replayed.
    replayed: usize,
    pub summary: Summary,
}

struct Entry {
    passed: bool,
    is_partial: bool,
    duration: Option<Duration>,
    /// Kept until its turn comes.
    receipt: Option<Arc<Receipt>>,
}

impl Verdicts {
    pub fn new(files: usize) -> Self {
        Self {
            entries: (0..files).map(|_| None).collect(),
            replayed: 0,
            summary: Summary::default(),
        }
    }

    pub fn has(&self, file: usize) -> bool {
        self.entries[file].is_some()
    }

    pub fn enter(&mut self, file: usize, receipt: Receipt, stream: &Stream) {
        let (passed, duration) = (receipt.passed(), receipt.duration);
        let summary = &mut self.summary;
        match passed {
            true => summary.passed += 1,
            false => summary.failed.push((file, receipt.exit.clone())),
        }
        summary.leaked.extend(receipt.leaked.then_some(file));
        summary.durations.extend(duration.map(|time| (file, time)));
        self.entries[file] = Some(Entry {
            passed,
            is_partial: receipt.is_partial,
            duration,
            receipt: Some(Arc::new(receipt)),
        });
        stream.send(Event::Settled { file, passed });
        while self.replay(self.replayed, stream) {
            self.replayed += 1;
        }
    }

    /// Replays what still waited behind an unfinished file, and sums up the verdicts.
    pub fn close(&mut self, width: usize, stream: &Stream) -> Summary {
        let mut summary = std::mem::take(&mut self.summary);
        for file in self.replayed..self.entries.len() {
            if !self.replay(file, stream) {
                summary.unfinished.push(file);
            }
        }
        summary.failed.sort_by_key(|(file, _)| *file);
        summary.cancelled.sort();
        summary.retried.sort();
        summary.leaked.sort();
        (summary.durations).sort_by_key(|&(file, time)| (Reverse(time), file));
        let longest = summary.durations.first().map_or(Duration::ZERO, |it| it.1);
        summary.floor = longest.max(summary.work / width as u32);
        summary
    }

    pub fn observations<'a>(
        &'a self,
        files: &'a [SuiteFile],
    ) -> impl Iterator<Item = Observation<'a>> {
        files.iter().zip(&self.entries).filter_map(|(file, entry)| {
            entry.as_ref().map(|entry| Observation {
                name: &file.name,
                duration: entry.duration,
                failed: !entry.passed,
                is_partial: entry.is_partial,
            })
        })
    }

    fn replay(&mut self, file: usize, stream: &Stream) -> bool {
        let entry = self.entries.get_mut(file).and_then(Option::as_mut);
        let Some(receipt) = entry.and_then(|it| it.receipt.take()) else {
            return false;
        };
        stream.send(Event::Replayed { file, receipt });
        true
    }
}
