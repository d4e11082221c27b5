//! What stays between an editor's keystrokes: graphs and findings, and never a tree or a type.
//!
//! Key: the environment and the paths taken in. An unsaved text counts as a change to its file and
//! is undone by the next query that lacks it, so clients can share these and never see each other's.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use sfnd_protocol::evidence::Evidence;
use sfnd_protocol::{Query, Question, question};

use super::polling::{self, Look, Polling};
use super::surveyed::{KeptSurvey, Surveyed};
use crate::kept::Kept;
use crate::questions::{Check, Context, DetachedCheck};
use crate::store::{Slots, lock};
use crate::view::{Change, Stage, Texts};

/// How long a look at the disk serves. The rest of the promised second is for the answer itself.
const LOOK_SERVES: Duration = Duration::from_millis(800);
/// More paths than this are looked at between keystrokes, and not during one.
const MOST_PATHS_TO_WAIT_FOR: usize = 4096;

#[derive(Default)]
pub struct Resident {
    surveys: Slots<Kept<KeptSurvey>, Polling>,
    checks: Slots<Kept<DetachedCheck>, Polling>,
}

/// Something that can outlive its query, and be brought up to date by a later one.
pub trait Keep: Sized + Send + 'static {
    type Live<'a>;

    fn new<'a>(context: Context<'a>, paths: &[String]) -> Self::Live<'a>;

    /// `None` if it has to be made anew.
    fn resume<'a>(
        self,
        context: Context<'a>,
        paths: &[String],
        changes: Vec<Change>,
    ) -> Option<Self::Live<'a>>;

    fn detach(live: Self::Live<'_>) -> Self;

    fn weight(&self) -> usize;
}

/// One query.
pub struct EditorQuery<'a> {
    /// Its view is only for finding out which paths to take in.
    pub context: Context<'a>,
    confirms_disk: Cell<bool>,
    evidence: RefCell<Evidence>,
}

impl Resident {
    pub fn weight(&self) -> u64 {
        self.surveys.weight() + self.checks.weight()
    }

    pub fn evict(&self, budget: u64, superseded: u64) {
        let for_surveys = self.surveys.weight().min(budget / 2);
        self.checks.evict(budget - for_surveys, superseded);
        self.surveys
            .evict(budget.saturating_sub(self.checks.weight()), superseded);
    }
}

impl<'a> EditorQuery<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self {
            context,
            // A client takes evidence that is out of date to be of another tree.
            confirms_disk: Cell::new(context.view.store.is_witness),
            evidence: RefCell::default(),
        }
    }

    /// From here on, every change on disk that was made before the query is seen.
    pub fn confirming(&self) -> &Self {
        self.confirms_disk.set(true);
        self
    }

    pub fn is_confirming(&self) -> bool {
        self.confirms_disk.get()
    }

    pub fn into_evidence(self) -> Evidence {
        self.evidence.into_inner()
    }

    pub fn with_survey<R>(&self, paths: &[String], read: impl Fn(Context, &Surveyed) -> R) -> R {
        self.with(
            &self.context.view.store.editor.surveys,
            paths,
            |context, it| read(context, it),
        )
    }

    pub fn with_check<R>(&self, paths: &[String], read: impl Fn(&Check) -> R) -> R {
        self.with(&self.context.view.store.editor.checks, paths, |_, check| {
            read(check)
        })
    }

    fn with<K: Keep, R>(
        &self,
        slots: &Slots<Kept<K>, Polling>,
        paths: &[String],
        read: impl for<'v> Fn(Context<'v>, &K::Live<'v>) -> R,
    ) -> R {
        let Context {
            view, environment, ..
        } = self.context;
        let slot = slots.slot(&Query {
            environment: environment.clone(),
            unsaved: Vec::new(),
            question: Question::Check {
                paths: paths.to_vec(),
                allow_bare_assert: true,
            },
        });
        let mut place = slot.lock();
        let is_recent = |it: &Look| it.0.elapsed() < LOOK_SERVES && !self.confirms_disk.get();
        let look = Some(*lock(&slot.extra.looked))
            .filter(is_recent)
            .unwrap_or_else(Look::now);
        let resumed = place.take().and_then(|kept| {
            let view = view.anew(Texts::Read);
            let suspects = kept.suspects(&view, look.1)?;
            kept.update(view, suspects, |value, view, changes| {
                let context = Context::new(view, environment);
                let live = value.resume(context, paths, changes)?;
                let answer = view.in_stage(Stage::Discovery, || read(context, &live));
                Some((K::detach(live), answer))
            })
        });
        let (kept, answer) = resumed.unwrap_or_else(|| {
            let ((value, answer), view) = view.anew(Texts::Read).untorn(|view| {
                let context = Context::new(view, environment);
                let live = K::new(context, paths);
                let answer = view.in_stage(Stage::Discovery, || read(context, &live));
                (K::detach(live), answer)
            });
            (Kept::new(value, view.into_record()), answer)
        });
        if view.is_cancelled() {
            return answer;
        }
        if view.store.is_witness {
            (self.evidence.borrow_mut().sightings).extend(kept.record.evidence().sightings);
        }
        let weight = kept.value.weight() + kept.record.weight() + size_of_val(paths);
        slot.note_update(weight, view.store.superseded_bytes());
        (*lock(&slot.extra.looked), *lock(&slot.extra.used)) = (look, Instant::now());
        if kept.record.len() > MOST_PATHS_TO_WAIT_FOR && !self.confirms_disk.get() {
            polling::start(&slot);
        }
        *place = Some(kept);
        answer
    }
}

impl Keep for DetachedCheck {
    type Live<'a> = Check<'a>;

    fn new<'a>(context: Context<'a>, paths: &[String]) -> Check<'a> {
        Check::of_named_files(context, &check_of(paths))
    }

    fn resume<'a>(
        self,
        context: Context<'a>,
        paths: &[String],
        changes: Vec<Change>,
    ) -> Option<Check<'a>> {
        Some(self.update(context, &check_of(paths), changes)?.0)
    }

    fn detach(check: Check<'_>) -> Self {
        check.detach()
    }

    fn weight(&self) -> usize {
        DetachedCheck::weight(self)
    }
}

fn check_of(paths: &[String]) -> question::Check {
    question::Check {
        paths: paths.to_vec(),
        allow_bare_assert: true,
    }
}
