//! Work that outlives its query, so that the next one costs only what has changed.

use crate::host::Moment;
use crate::view::{Change, Record, Suspects, View};

pub struct Kept<T> {
    pub value: T,
    /// All that the value rests on.
    pub record: Record,
    /// The length that the record had at first.
    first_length: usize,
}

impl<T> Kept<T> {
    pub fn new(value: T, record: Record) -> Self {
        Self {
            value,
            first_length: record.len(),
            record,
        }
    }

    /// What [`update`](Self::update) must look at again. `None` if it takes a new start.
    pub fn suspects(&self, view: &View, asked: Moment) -> Option<Suspects> {
        // Nothing is ever taken out of a value, so one that has grown is made anew.
        const SPARE_PATHS: usize = 256;
        if self.record.len() > self.first_length + self.first_length / 4 + SPARE_PATHS {
            return None;
        }
        self.record.suspects(view, asked)
    }

    /// Has `revise` take in the changes. `None` if it takes a new start, as when a file changes
    /// under it or the query is cancelled half-way.
    pub fn update<R>(
        self,
        view: View,
        suspects: Suspects,
        revise: impl FnOnce(T, &View, Vec<Change>) -> Option<(T, R)>,
    ) -> Option<(Self, R)> {
        let view = view.after(&self.record);
        let (value, result) = revise(self.value, &view, view.changes(&self.record, &suspects))?;
        let later = (!view.is_torn() && !view.is_cancelled()).then(|| view.into_record())?;
        let kept = Self {
            value,
            record: self.record.merge(later, suspects)?,
            first_length: self.first_length,
        };
        Some((kept, result))
    }
}
