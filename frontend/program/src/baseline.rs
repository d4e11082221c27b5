//! A whole check of one text, from which a later text of that file is checked by its edited bodies.
//!
//! A declaration is left unread if its text is the same, it had no finding, and it has no
//! [`Ties`] to one that is read. So no finding is ever carried over, and none has to be moved.
//! All the text outside bodies must be the same. That the other modules are is for the caller to see to.

use sfnd_profile::syntax::forms;
use sfnd_profile::{Settings, Ties};
use sfnd_rules::imports::Needs;
use sfnd_semantics::Semantics;
use sfnd_syntax::ast::Item;
use sfnd_syntax::{Parsed, Span, braces_at, parse_around};

use crate::check::{Unread, check_part, infer};
use crate::imports::{self, FaultyNames, Use};
use crate::{Finding, ModuleContext, allow};

/// With more edited declarations than this, a new baseline soon pays for itself.
const MOST_EDITED: usize = 8;

pub struct Baseline {
    text: Box<str>,
    /// One for each item.
    declarations: Vec<Declaration>,
}

#[derive(Default)]
struct Declaration {
    span: Span,
    bodies: Vec<Span>,
    /// What others see of it. An error in a body can change that.
    interface: Option<sfnd_syntax::Declaration>,
    /// It need not be read again unless its text, or a body that was read for it, changes.
    is_settled: bool,
    /// The declarations whose bodies were read for it.
    reads: Vec<usize>,
    needs: Needs,
    uses: Vec<Use>,
}

/// Where a declaration lies in a later text.
struct Moved {
    span: Span,
    is_edited: bool,
}

impl Baseline {
    /// Gives what [`check`](crate::check) does, and a baseline if the text can be one.
    pub fn check(
        context: &ModuleContext,
        text: &str,
        settings: &Settings,
    ) -> (Vec<Finding>, Option<Self>) {
        let (nodes, types) = (sfnd_syntax::Arena::new(), sfnd_semantics::Arena::default());
        let Some(parsed) = parse_around(&nodes, text, forms(settings.dialect), &[]) else {
            return (crate::check(context, text, settings), None);
        };
        let (semantics, unread) = (infer(&types, &parsed, context, settings), Unread::default());
        let (found, ties) = check_part(context, text, &parsed, &semantics, settings, &unread);
        if ties.reads_every_body {
            return (found, None);
        }
        let declarations = parsed
            .module
            .items
            .iter()
            .map(|it| Declaration::new(text, &parsed, it));
        let mut baseline = Self {
            text: text.into(),
            declarations: declarations.collect(),
        };
        baseline.note_ties(&parsed, ties);
        baseline.note_imports(context, &semantics);
        (found, Some(baseline))
    }

    /// Gives what [`check`](crate::check) would, or `None` if that takes more than some bodies.
    /// `context` notes only what those bodies read.
    pub fn check_edited(
        &self,
        context: &ModuleContext,
        text: &str,
        settings: &Settings,
    ) -> Option<Vec<Finding>> {
        let moved = self.follow(text)?;
        let is_read = self.to_read(&moved);
        let (mut bodies, mut unread) = (Vec::new(), Unread::default());
        for ((it, moved), _) in self
            .declarations
            .iter()
            .zip(&moved)
            .zip(is_read)
            .filter(|it| !it.1)
        {
            let shift = |offset: u32| offset - it.span.start + moved.span.start;
            bodies.extend(
                it.bodies
                    .iter()
                    .map(|it| Span::new(shift(it.start), shift(it.end))),
            );
            unread.needs.push(&it.needs);
            unread.uses.extend(&it.uses);
        }
        let (nodes, types) = (sfnd_syntax::Arena::new(), sfnd_semantics::Arena::default());
        let parsed = parse_around(&nodes, text, forms(settings.dialect), &bodies)?;
        let items = parsed.module.items;
        let is_as_before = |((item, moved), before): ((&Item, &Moved), &Declaration)| {
            item.span == moved.span
                && match parsed.module.has_unread_body(item.span) {
                    true => !parsed.module.contains_error(item.span),
                    false => item.declaration() == before.interface,
                }
        };
        let mut pairs = items.iter().zip(&moved).zip(&self.declarations);
        if items.len() != moved.len() || !pairs.all(is_as_before) {
            return None;
        }
        let semantics = infer(&types, &parsed, context, settings);
        let (found, ties) = check_part(context, text, &parsed, &semantics, settings, &unread);
        let is_unread = |offset| {
            item_at(&parsed, offset).is_some_and(|it| parsed.module.has_unread_body(items[it].span))
        };
        let mut needed = ties.reads.iter().map(|it| it.1).chain(ties.unsettled);
        (!ties.reads_every_body && !needed.any(is_unread)).then_some(found)
    }

    pub fn heap_size(&self) -> usize {
        let declarations = self.declarations.iter().map(|it| {
            size_of_val(&*it.bodies)
                + size_of_val(&*it.reads)
                + size_of_val(&*it.uses)
                + it.needs.heap_size()
                + it.interface.as_ref().map_or(0, |it| it.heap_size())
        });
        self.text.len() + size_of_val(&*self.declarations) + declarations.sum::<usize>()
    }

    fn note_ties(&mut self, parsed: &Parsed<'_>, ties: Ties) {
        let errors = parsed
            .errors
            .iter()
            .flat_map(|it| [it.span.start, it.span.end]);
        for item in errors
            .chain(ties.unsettled)
            .filter_map(|it| item_at(parsed, it))
        {
            self.declarations[item].is_settled = false;
        }
        for (reader, read) in ties.reads {
            if let Some((reader, read)) = item_at(parsed, reader).zip(item_at(parsed, read)) {
                self.declarations[reader].reads.push(read);
            }
        }
    }

    fn note_imports(&mut self, context: &ModuleContext, semantics: &Semantics) {
        let faulty = FaultyNames::of(&imports::faults(context), semantics);
        for (body, needs) in semantics.bodies().iter().zip(Needs::of_bodies(semantics)) {
            let index = self
                .declarations
                .partition_point(|it| it.span < body.item.span);
            self.declarations[index].needs = needs;
            self.declarations[index].uses = Vec::from_iter(faulty.uses_in(semantics, body));
        }
    }

    /// `None` unless the texts differ only inside a few bodies.
    fn follow(&self, text: &str) -> Option<Vec<Moved>> {
        let (mut old, mut new) = (0, 0);
        let is_at = |at: u32, part: Span| {
            (text.get(at as usize..)).is_some_and(|it| it.starts_with(part.text(&self.text)))
        };
        u32::try_from(text.len() + self.text.len()).ok()?;
        let mut moved = Vec::with_capacity(self.declarations.len());
        for declaration in &self.declarations {
            let (start, mut is_edited) = (new + declaration.span.start.checked_sub(old)?, false);
            for &body in &declaration.bodies {
                is_at(new, Span::new(old, body.start)).then_some(())?;
                new += body.start.checked_sub(old)?;
                new = match is_at(new, body) {
                    true => new + (body.end - body.start),
                    false => {
                        is_edited = true;
                        braces_at(text, new)?.end
                    }
                };
                old = body.end;
            }
            let span = Span::new(start, new + declaration.span.end.checked_sub(old)?);
            moved.push(Moved { span, is_edited });
        }
        let ends_alike = text.get(new as usize..) == self.text.get(old as usize..);
        (ends_alike && moved.iter().filter(|it| it.is_edited).count() <= MOST_EDITED)
            .then_some(moved)
    }

    /// For each declaration, whether it has to be read.
    fn to_read(&self, moved: &[Moved]) -> Vec<bool> {
        let is_stale = |index: &usize| {
            let it = &self.declarations[*index];
            !it.is_settled
                || it
                    .reads
                    .iter()
                    .chain([index])
                    .any(|it| moved[*it].is_edited)
        };
        let mut pending = Vec::from_iter((0..moved.len()).filter(is_stale));
        let mut is_read = vec![false; moved.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_read[index], true) {
                pending.extend(&self.declarations[index].reads);
            }
        }
        is_read
    }
}

impl Declaration {
    fn new(text: &str, parsed: &Parsed<'_>, item: &Item<'_>) -> Self {
        let is_closed = |it: &Span| braces_at(text, it.start) == Some(*it);
        let bodies = Vec::from_iter(item.bodies().map(|it| it.span).filter(is_closed));
        Self {
            span: item.span,
            is_settled: !bodies.is_empty()
                && bodies.len() == item.bodies().count()
                && !parsed.module.contains_error(item.span)
                // A comment can allow a finding on the line after it.
                && !item.span.text(text).contains(allow::MARK),
            bodies,
            interface: item.declaration(),
            ..Self::default()
        }
    }
}

/// The index of the last item that starts at or before an offset.
fn item_at(parsed: &Parsed<'_>, offset: u32) -> Option<usize> {
    let begun = parsed
        .module
        .items
        .partition_point(|it| it.span.start <= offset);
    begun.checked_sub(1)
}
