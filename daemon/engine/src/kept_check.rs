//! A check that is kept whole, with its answer as it is sent.

use std::sync::Arc;

use sfnd_protocol::{Query, question};

use crate::host::Moment;
use crate::kept::Kept;
use crate::questions::{Check, Context, DetachedCheck};
use crate::store::{Memo, Store};
use crate::view::{Texts, View};
use crate::{Cancellation, Cancelled};

pub struct KeptCheck {
    /// With its report, encoded and without the evidence.
    check: Kept<(DetachedCheck, Arc<[u8]>)>,
    answer: Arc<[u8]>,
}

pub struct CheckRequest<'a> {
    pub store: &'a Store,
    pub query: &'a Query,
    pub question: question::Check,
    pub cancellation: &'a Cancellation,
}

impl CheckRequest<'_> {
    pub fn answer(&self, asked: Moment) -> Result<Arc<[u8]>, Cancelled> {
        let slot = self.store.kept_checks.slot(self.query);
        let mut kept = slot.lock();
        // One that is cancelled half-way is of no use, so it is out of its slot meanwhile.
        let check = match kept.take().and_then(|kept| self.update(kept, asked)) {
            Some(updated) => updated,
            None => self.start()?,
        };
        let answer = check.answer.clone();
        slot.note_update(check.weight(), self.store.superseded_bytes());
        *kept = Some(check);
        Ok(answer)
    }

    fn view(&self) -> View<'_> {
        View::new(
            self.store,
            &self.query.unsaved,
            self.cancellation,
            Texts::Read,
        )
    }

    fn start(&self) -> Result<KeptCheck, Cancelled> {
        self.store.counters.answers_computed.add();
        let ((report, check), view) = self.view().untorn(|view| {
            let check = Check::new(Context::new(view, &self.query.environment), &self.question);
            (check.encoded_report(), check.detach())
        });
        let record = view.unless_cancelled()?.into_record();
        Ok(KeptCheck {
            answer: self.store.with_evidence(&report, &record),
            check: Kept::new((check, report), record),
        })
    }

    /// `None` if it takes a new check.
    fn update(&self, kept: KeptCheck, asked: Moment) -> Option<KeptCheck> {
        let (view, counters) = (self.view(), &self.store.counters);
        let suspects = kept.check.suspects(&view, asked)?;
        let has_suspects = !suspects.is_empty();
        let (check, counter) = kept.check.update(view, suspects, |value, view, changes| {
            if changes.is_empty() {
                return Some((value, &counters.answers_recalled));
            }
            let (check, report) = value;
            let context = Context::new(view, &self.query.environment);
            let (check, has_other_report) = check.update(context, &self.question, changes)?;
            let report = match has_other_report {
                true => check.encoded_report(),
                false => report,
            };
            Some(((check.detach(), report), &counters.answers_updated))
        })?;
        counter.add();
        let (_, report) = &check.value;
        let answer = match has_suspects {
            true => self.store.with_evidence(report, &check.record),
            false => kept.answer,
        };
        Some(KeptCheck { check, answer })
    }
}

impl KeptCheck {
    /// The answer, if a look at no more than `most_facts` paths shows that nothing has changed.
    pub fn recall(&self, asked: Moment, most_facts: usize) -> Option<Arc<[u8]>> {
        let (record, now) = (&self.check.record, Moment::now());
        let holds = record.len() <= most_facts
            && record.is_vouched_for()
            && record.facts().all(|fact| fact.held_since(asked, now));
        holds.then(|| self.answer.clone())
    }

    /// Only the answer and its facts, which are far smaller and can go into a snapshot.
    pub fn memo(&self) -> Option<Memo> {
        Memo::new(&self.check.record, &self.answer)
    }

    fn weight(&self) -> usize {
        let (check, report) = &self.check.value;
        let copies = match Arc::ptr_eq(report, &self.answer) {
            true => 0,
            false => self.answer.len(),
        };
        check.weight() + self.check.record.weight() + report.len() + copies
    }
}
