//! The resident store, and the answers that come from it.
//!
//! The daemon keeps one [`Engine`]; a command with no daemon makes a new one. Both run this code.
//!
//! Invariants:
//! - **Warm equals cold.** Each query looks at the files afresh through a view of its own. The store
//!   only spares it a read (same settled stamp), a parse (same digest), a check (same fingerprint)
//!   or the whole query (same facts). Each map of the store states its key.
//! - A check is kept with a record of what each of its stages used. The next confirms the record,
//!   and does again the stages that used what has changed, or all of them if it cannot tell.
//! - An editor's questions are the one exception: they look at the disk only once a second.
//! - Only summaries stay: syntax trees go when the query ends. So do texts, but for one of each
//!   file that is being typed in, with which the next is compared.
//! - A fault of the moment, such as a failed read, is never remembered.
//! - Nothing is written and nothing is run. There is no environment but the query's.

mod host;
mod kept;
mod kept_check;
mod parallel;
mod questions;
mod render;
mod store;
mod view;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use sfnd_protocol::{Query, Question, question};

pub use host::{Moment, confine};
use kept_check::CheckRequest;
pub use questions::{Answerable, Inspector};
pub use store::{BadSnapshot, Statistics};
use store::{Memo, Store};
use view::{Texts, View};

/// The stack that a thread needs to answer a query, in any build.
pub const STACK_BYTES: usize = 16 << 20;
/// Of the code that plans. In a key, it stands for all that is derived from the sources.
pub const EDITION: &str = env!("ENGINE_EDITION");

/// About two milliseconds of `stat` calls.
const MOST_FACTS_TO_RECALL: usize = 2048;

pub struct Engine {
    store: Store,
}

/// Lets one thread end a query that another is answering.
#[derive(Debug, Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

#[derive(Debug, thiserror::Error)]
#[error("the query was cancelled")]
pub struct Cancelled;

impl Engine {
    /// What stays between queries is kept within `memory_budget` bytes.
    pub fn new(memory_budget: u64) -> Self {
        let store = Store::new(memory_budget);
        Self { store }
    }

    /// Spares the work that only a later query would gain from, and frees nothing.
    /// It suits only [`answer`](Self::answer).
    pub fn for_one_query(mut self, is_for_one_query: bool) -> Self {
        self.store.is_for_one_query = is_for_one_query;
        self
    }

    /// Makes each encoded answer end with its [`Evidence`](sfnd_protocol::evidence::Evidence).
    pub fn witnessing(mut self, is_witness: bool) -> Self {
        self.store.is_witness = is_witness;
        self
    }

    /// Keeps what it learns of each file, but not the answer.
    pub fn answer<Q: Answerable>(
        &self,
        query: &Query<Q>,
        cancellation: &Cancellation,
    ) -> Result<Q::Answer, Cancelled> {
        let (answer, view) = self.compute(query, cancellation)?;
        match self.store.is_for_one_query {
            true => std::mem::forget(view),
            false => {
                drop(view);
                self.store.enforce_budget();
            }
        }
        Ok(answer)
    }

    /// The answer in its wire encoding, which is kept. It reflects the query's unsaved files, and
    /// every change on disk that was made before `asked`.
    pub fn answer_encoded(
        &self,
        query: &Query,
        asked: Moment,
        cancellation: &Cancellation,
    ) -> Result<Arc<[u8]>, Cancelled> {
        let store = &self.store;
        if let Some(answer) = store.recall(query, asked, usize::MAX) {
            return Ok(answer);
        }
        let answer = match query.question.clone() {
            Question::Check {
                paths,
                allow_bare_assert,
            } => {
                let question = question::Check {
                    paths,
                    allow_bare_assert,
                };
                let request = CheckRequest {
                    store,
                    query,
                    question,
                    cancellation,
                };
                request.answer(asked)?
            }
            Question::Editor { question } => {
                let view = View::new(store, &query.unsaved, cancellation, Texts::None);
                let context = questions::Context::new(&view, &query.environment);
                let answer = questions::editor::answer_encoded(context, &question);
                view.unless_cancelled().map(|_| answer)?
            }
            _ => {
                let (answer, view) = self.compute(query, cancellation)?;
                let record = view.into_record();
                let answer = store.with_evidence(&encode(&answer), &record);
                let memo = Memo::new(&record, &answer).filter(|_| !brings_texts(query));
                drop(record);
                memo.into_iter()
                    .for_each(|memo| store.remember(query.clone(), memo));
                answer
            }
        };
        store.enforce_budget();
        Ok(answer)
    }

    /// A kept answer that a few `stat` calls confirm. It reads and parses nothing.
    /// `asked` must be no earlier than the query's arrival.
    pub fn recall(&self, query: &Query, asked: Moment) -> Option<Arc<[u8]>> {
        (self.store.recall(query, asked, MOST_FACTS_TO_RECALL))
            .or_else(|| self.store.recall_check(query, asked, MOST_FACTS_TO_RECALL))
    }

    /// Shows the semantics of each file that a check names. The calling thread needs [`STACK_BYTES`].
    pub fn inspect(&self, query: &Query<sfnd_protocol::question::Check>, inspector: Inspector) {
        let cancellation = Cancellation::default();
        let view = View::new(&self.store, &query.unsaved, &cancellation, Texts::All);
        let context = questions::Context::new(&view, &query.environment);
        questions::inspect(context, &query.question.paths, inspector);
    }

    pub fn statistics(&self) -> Statistics {
        self.store.statistics()
    }

    /// What another engine of this same build can [`restore`](Self::restore).
    pub fn snapshot(&self) -> Vec<u8> {
        self.store.snapshot()
    }

    /// What it brings is validated against the files when it is used, like all else in the store.
    pub fn restore(&self, snapshot: &[u8]) -> Result<(), BadSnapshot> {
        self.store.restore(snapshot)
    }

    fn compute<'a, Q: Answerable>(
        &'a self,
        query: &'a Query<Q>,
        cancellation: &'a Cancellation,
    ) -> Result<(Q::Answer, View<'a>), Cancelled> {
        let texts = query.question.texts_needed();
        let view = View::new(&self.store, &query.unsaved, cancellation, texts);
        let (answer, view) = view.untorn(|view| questions::answer(view, query));
        self.store.counters.answers_computed.add();
        Ok((answer, view.unless_cancelled()?))
    }
}

/// Such a query is large and seldom repeated, and earlier texts are read in a view that no record covers.
fn brings_texts(query: &Query) -> bool {
    !query.unsaved.is_empty()
        || matches!(&query.question, Question::Impact { baseline: Some(it), .. } if !it.sources.is_empty())
}

fn encode(value: &impl Serialize) -> Arc<[u8]> {
    // Encoding into a vector fails only for types that an answer does not hold.
    postcard::to_stdvec(value).unwrap_or_default().into()
}

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
