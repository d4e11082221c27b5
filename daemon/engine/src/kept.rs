//! A check that outlives its query, so that the next one costs only what has changed.

use std::sync::Arc;

use sfnd_protocol::{Query, question};

use crate::host::Moment;
use crate::questions::{Check, Context, DetachedCheck};
use crate::store::{Memo, Store};
use crate::view::{Record, Texts, View};
use crate::{Cancellation, Cancelled, Engine, with_untorn_view};

pub struct KeptCheck {
    check: DetachedCheck,
    record: Record,
    /// The length that the record had at first.
    first_length: usize,
    /// Encoded, and without the evidence.
    report: Arc<[u8]>,
    answer: Arc<[u8]>,
}

impl Engine {
    pub(crate) fn check(
        &self,
        query: &Query,
        question: &question::Check,
        asked: Moment,
        cancellation: &Cancellation,
    ) -> Result<Arc<[u8]>, Cancelled> {
        let store = &self.store;
        let slot = store.kept_checks.slot(query);
        let mut kept = slot.lock();
        let request = Request {
            store,
            query,
            question,
            cancellation,
        };
        // One that is cancelled half-way is of no use, so it is out of its slot meanwhile.
        let check = match kept.take().and_then(|kept| kept.update(&request, asked)) {
            Some(updated) => updated,
            None => KeptCheck::new(&request)?,
        };
        let answer = check.answer.clone();
        slot.note_update(check.weight(), store.superseded_bytes());
        *kept = Some(check);
        Ok(answer)
    }
}

struct Request<'a> {
    store: &'a Store,
    query: &'a Query,
    question: &'a question::Check,
    cancellation: &'a Cancellation,
}

impl KeptCheck {
    fn new(request: &Request) -> Result<Self, Cancelled> {
        let Request { store, query, .. } = *request;
        let work = |view: &View| {
            let check = Check::new(Context::new(view, &query.environment), request.question);
            (check.encoded_report(), check.detach())
        };
        let ((report, check), view) = with_untorn_view(
            store,
            &query.unsaved,
            request.cancellation,
            Texts::Read,
            work,
        )?;
        let record = view.into_record();
        Ok(Self {
            check,
            first_length: record.len(),
            answer: store.with_evidence(&report, &record),
            report,
            record,
        })
    }

    /// `None` if it takes a new check.
    fn update(mut self, request: &Request, asked: Moment) -> Option<Self> {
        let Request { store, query, .. } = *request;
        if self.record.has_outgrown(self.first_length) {
            return None;
        }
        let view = View::new(store, &query.unsaved, request.cancellation, Texts::Read);
        let view = view.after(&self.record);
        let suspects = self.record.suspects(&view, asked)?;
        let has_suspects = !suspects.is_empty();
        let changes = view.changes(&self.record, &suspects);
        let counter = match changes.is_empty() {
            true => &store.counters.answers_recalled,
            false => &store.counters.answers_updated,
        };
        if !changes.is_empty() {
            let context = Context::new(&view, &query.environment);
            let (check, has_other_report) =
                self.check.update(context, request.question, changes)?;
            if has_other_report {
                self.report = check.encoded_report();
            }
            self.check = check.detach();
            if view.is_torn() || view.is_cancelled() {
                return None;
            }
        }
        let later = view.into_record();
        self.record = self.record.merge(later, suspects)?;
        if has_suspects {
            self.answer = store.with_evidence(&self.report, &self.record);
        }
        counter.add();
        Some(self)
    }

    /// The answer, if a look at no more than `most_facts` paths shows that nothing has changed.
    pub fn recall(&self, asked: Moment, most_facts: usize) -> Option<Arc<[u8]>> {
        let now = Moment::now();
        let holds = self.record.len() <= most_facts
            && self.record.is_vouched_for()
            && self.record.facts().all(|fact| fact.held_since(asked, now));
        holds.then(|| self.answer.clone())
    }

    /// Only the answer and its facts, which are far smaller and can go into a snapshot.
    pub fn memo(&self) -> Option<Memo> {
        Memo::new(&self.record, &self.answer)
    }

    fn weight(&self) -> usize {
        let copies = if Arc::ptr_eq(&self.report, &self.answer) {
            0
        } else {
            self.answer.len()
        };
        self.check.weight() + self.record.weight() + self.report.len() + copies
    }
}
