//! Collects the diagnostics of one file, and hands them over in the order of `sfn`'s passes.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use sfnd_rules::wording::Writer;
use sfnd_rules::{Context, Order, Site};
use sfnd_syntax::{Diagnostic, Producer, Severity, Span, Speller};

use crate::verdict::{Pass, Verdict};
use crate::{Consequence, Dialect, Graded, Sfn, limits};

pub(crate) struct Reports<'r, 'a> {
    pub sfn: &'r Sfn<'r, 'a>,
    speller: Speller,
    found: RefCell<Vec<Report>>,
}

struct Report {
    pass: Pass,
    order: Order,
    /// Findings that share it are of one mistake.
    place: Option<Span>,
    graded: Graded,
}

impl<'r, 'a> Reports<'r, 'a> {
    pub fn new(sfn: &'r Sfn<'r, 'a>) -> Self {
        Reports {
            sfn,
            speller: Speller::default(),
            found: RefCell::default(),
        }
    }

    /// Reports what `sfn` refuses at the node in hand, though the language does not.
    #[cold]
    pub fn report(
        &self,
        context: &mut Context<'_, 'a>,
        verdict: Verdict,
        describe: impl FnOnce(&Writer<'_, 'a>) -> Diagnostic,
    ) {
        let order = context.next_order();
        self.add(&context.site, order, verdict, describe);
        self.note_may_change(|_| true);
    }

    pub fn add(
        &self,
        site: &Site<'a>,
        order: Order,
        verdict: Verdict,
        describe: impl FnOnce(&Writer<'_, 'a>) -> Diagnostic,
    ) {
        let diagnostic = describe(&Writer {
            semantics: self.sfn.semantics,
            text: self.sfn.text,
            speller: &self.speller,
            code: verdict.code,
            producer: verdict.producer(),
        });
        let consequence = match verdict.consequence(site) {
            Consequence::Unbuildable | Consequence::Misbehaves if self.sfn.settings.is_foreign => {
                Consequence::Tolerated
            }
            consequence => consequence,
        };
        let severity = match consequence {
            Consequence::Tolerated => Severity::Warning,
            _ => Severity::Error,
        };
        let graded = Graded {
            diagnostic: diagnostic.with_severity(severity),
            consequence,
            not_imported: None,
        };
        self.push(verdict.pass, order, graded);
    }

    fn push(&self, pass: Pass, order: Order, graded: Graded) {
        let place = graded.diagnostic.span.map(|it| it.start);
        (self.sfn.ties.borrow_mut().unsettled).extend(place.into_iter().chain([order.offset]));
        self.found.borrow_mut().push(Report {
            pass,
            order,
            place: graded.diagnostic.span,
            graded,
        });
    }

    /// Notes that the finding that was added last has the same cause as any at `place`.
    pub fn note_same_mistake_as(&self, place: Span) {
        if let Some(last) = self.found.borrow_mut().last_mut() {
            last.place = Some(place);
        }
    }

    /// Makes the finding that was added last a warning, if a version that we do not know may allow it.
    pub fn note_may_change(&self, may_change: impl FnOnce(&Diagnostic) -> bool) {
        if self.sfn.settings.dialect == Dialect::Unknown
            && let Some(Report { graded, .. }) = self.found.borrow_mut().last_mut()
            && may_change(&graded.diagnostic)
        {
            graded.consequence = Consequence::Tolerated;
            graded.diagnostic.severity = Severity::Warning;
        }
    }

    /// Notes that the finding that was added last misses a name that could be imported.
    pub fn note_not_imported(&self, name: &str) {
        if let Some(last) = self.found.borrow_mut().last_mut() {
            last.graded.not_imported = Some(name.into());
        }
    }

    pub fn syntax_error(&self, diagnostic: &Diagnostic) {
        if diagnostic.producer != Producer::Parse {
            let order = Order {
                offset: diagnostic.span.map_or(0, |it| it.start),
                sequence: u32::MAX,
            };
            let graded = Graded::of_syntax(diagnostic.clone(), self.sfn.settings.dialect);
            self.push(Pass::Types, order, graded);
        }
    }

    pub fn into_ordered(self) -> Vec<Graded> {
        let mut found = self.found.into_inner();
        // The code generator never meets a file that `sfn check` rejects.
        let is_rejected = |it: &Report| it.graded.consequence == Consequence::Rejected;
        if found.iter().any(is_rejected) {
            found.retain(|it| !limits::has_code(it.graded.diagnostic.code));
        }
        found.sort_by_key(|it| (it.pass, it.order));
        // One mistake gives one finding: at one place, only the gravest of ours stays.
        let mut gravest = FxHashMap::default();
        for (index, it) in found
            .iter()
            .enumerate()
            .filter(|it| it.1.pass == Pass::Types)
        {
            let rank = (it.graded.consequence, index);
            let best = gravest.entry(it.place).or_insert(rank);
            *best = rank.min(*best);
        }
        let stays = |(index, it): &(usize, Report)| {
            it.pass != Pass::Types || is_rejected(it) || gravest[&it.place].1 == *index
        };
        let found = found.into_iter().enumerate().filter(stays);
        found.map(|it| it.1.graded).collect()
    }
}

impl Graded {
    /// One of [`syntax::diagnostics`](crate::syntax::diagnostics).
    pub fn of_syntax(diagnostic: Diagnostic, dialect: Dialect) -> Graded {
        let consequence = match diagnostic.code.as_str() {
            _ if !diagnostic.is_error() => Consequence::Tolerated,
            // In a later version it may be syntax that we do not know, which stops no build.
            "D0204" if dialect < Dialect::V0_11 => Consequence::Misbehaves,
            ours if ours.starts_with('D') => Consequence::Unbuildable,
            _ => Consequence::Rejected,
        };
        Graded {
            diagnostic,
            consequence,
            not_imported: None,
        }
    }
}
