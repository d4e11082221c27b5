//! Which parameters have a field assigned, by their own function or by another of its module.

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bodies, Body, InScope, Mention, Routine};
use crate::Change;
use crate::TokenKind::*;

/// A routine and one of its parameters, by their places.
type Slot = (usize, usize);

/// Each search passes over the whole text, so past this many it is cheaper to read every body.
const MOST_SEARCHES: usize = 32;

pub(super) fn find(bodies: &Bodies<'_>) -> Vec<(usize, usize, Change)> {
    let routines = &bodies.routines;
    let assigning = (0..routines.len()).filter(|it| may_assign(bodies.text, &routines[*it]));
    let mut assigning = assigning.peekable();
    if assigning.peek().is_none() {
        return Vec::new();
    }
    let mut search = Search::new(bodies);
    assigning.for_each(|it| search.read(it));
    let mut changes = FxHashMap::default();
    while let Some((slot, change)) = search.assigned.pop() {
        if changes.get(&slot) < Some(&change) {
            changes.insert(slot, change);
            search.read_callers(routines[slot.0].function.name.name);
            let givers = search.givers.get(&slot).into_iter().flatten();
            search.assigned.extend(givers.map(|it| (*it, change)));
        }
    }
    Vec::from_iter(changes.into_iter().map(|(it, change)| (it.0, it.1, change)))
}

/// A quick test, which spares most bodies their tokens: an `=` after the field of a parameter.
fn may_assign(text: &str, routine: &Routine<'_>) -> bool {
    const MOST_COMPARED: usize = 32;
    if routine.parameters().next().is_none() {
        return false;
    }
    let body = routine.function.body.span.text(text).as_bytes();
    memchr::memchr_iter(b'=', body).any(|at| {
        let before = match (&body[..at], body.get(at + 1)) {
            (_, Some(b'=' | b'>')) => return false,
            ([.., b'*', b'/'] | [.., b'*', b'/', b' '], _) => return true,
            ([before @ .., b'+' | b'-' | b'*' | b'/'], _) | (before, _) => before.trim_ascii_end(),
        };
        let is_of_path = |it: &&u8| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'.');
        let length = before.iter().rev().take_while(is_of_path).count();
        let (before, path) = before.split_at(before.len() - length);
        match memchr::memchr(b'.', path) {
            // The path is written with gaps.
            None => before.trim_ascii_end().ends_with(b"."),
            Some(0) => true,
            Some(dot) => {
                (routine.parameters().take(MOST_COMPARED)).any(|it| it.0.as_bytes() == &path[..dot])
            }
        }
    })
}

struct Search<'s, 'a> {
    bodies: &'s Bodies<'a>,
    is_read: Vec<bool>,
    /// The names whose callers have been read.
    searched: FxHashSet<&'a str>,
    /// Keyed by a struct and a field: the struct of this module that the field is.
    inner: FxHashMap<(&'a str, &'a str), &'a str>,
    /// Keyed by a struct's name, which is empty for a function, and by its own.
    routines: FxHashMap<(&'a str, &'a str), usize>,
    assigned: Vec<(Slot, Change)>,
    /// Keyed by a parameter: those that are passed on to it, whole or in part.
    givers: FxHashMap<Slot, Vec<Slot>>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(bodies: &'s Bodies<'a>) -> Self {
        let names = FxHashSet::<&str>::from_iter(bodies.structs.iter().map(|it| it.1.name.name));
        let mut inner = FxHashMap::default();
        for (_, owner) in &bodies.structs {
            inner.extend(owner.fields.iter().filter_map(|it| {
                let ty = it.annotation.ty.name().filter(|it| names.contains(it))?;
                (ty != owner.name.name).then_some(((owner.name.name, it.name.name), ty))
            }));
        }
        let key = |it: &Routine<'a>| (it.owner.map_or("", |it| it.0), it.function.name.name);
        Search {
            bodies,
            is_read: vec![false; bodies.routines.len()],
            searched: FxHashSet::default(),
            inner,
            routines: bodies.routines.iter().map(key).zip(0..).collect(),
            assigned: Vec::new(),
            givers: FxHashMap::default(),
        }
    }

    /// Reads at least the bodies that have `name` in their text.
    fn read_callers(&mut self, name: &'a str) {
        let Bodies { text, routines, .. } = self.bodies;
        if self.searched.len() > MOST_SEARCHES || !self.searched.insert(name) {
            return;
        }
        if self.searched.len() > MOST_SEARCHES {
            return (0..routines.len()).for_each(|it| self.read(it));
        }
        for at in memmem::find_iter(text.as_bytes(), name) {
            let begun = routines.partition_point(|it| it.function.body.span.start as usize <= at);
            let holds = |index: &usize| at < routines[*index].function.body.span.end as usize;
            if let Some(index) = begun.checked_sub(1).filter(holds) {
                self.read(index);
            }
        }
    }

    fn read(&mut self, index: usize) {
        let routine = &self.bodies.routines[index];
        if std::mem::replace(&mut self.is_read[index], true) {
            return;
        }
        let mut parameters = InScope::from_iter(routine.parameters());
        if parameters.is_empty() {
            return;
        }
        let body = Body::of(self.bodies.text, routine);
        let declared = routine.function.parameters.iter().map(|it| it.name.name);
        let mut locals = FxHashSet::<&str>::from_iter(declared);
        // Keyed by the `(` of a call: the parameter that takes its first argument.
        let mut calls: FxHashMap<usize, Slot> = FxHashMap::default();
        for mention @ Mention { at, .. } in body.names() {
            let name = body.word(at);
            if mention.may_declare {
                parameters.remove(name);
                locals.insert(name);
                continue;
            }
            let Some(&(parameter, ty)) = parameters.get(name) else {
                if body.kind(at + 1) == OpenParen && !locals.contains(name) {
                    calls.extend(self.routines.get(&("", name)).map(|it| (at + 1, (*it, 0))));
                }
                continue;
            };
            let (slot, last) = ((index, parameter), body.path_end(at));
            let type_before = |end: usize| {
                let mut fields = (at + 2..end).step_by(2);
                fields.try_fold(ty, |ty, it| self.inner.get(&(ty, body.word(it))).copied())
            };
            let taker = match body.kind(last + 1) {
                Assign | PlusAssign | MinusAssign | StarAssign | SlashAssign
                    if last > at && body.before(at) != Star =>
                {
                    let change = type_before(last).map_or(Change::BehindField, |_| Change::Field);
                    self.assigned.push((slot, change));
                    None
                }
                OpenParen if last > at => {
                    let method = type_before(last)
                        .and_then(|it| self.routines.get(&(it, body.word(last))).copied());
                    calls.extend(method.map(|it| (last + 1, (it, 1))));
                    method.map(|it| (it, 0))
                }
                Comma | CloseParen if matches!(body.before(at), OpenParen | Comma) => {
                    type_before(last + 1)
                        .and(calls.get(&mention.bracket))
                        .map(|it| (it.0, it.1 + mention.commas))
                }
                _ => None,
            };
            if let Some(taker) = taker {
                self.givers.entry(taker).or_default().push(slot);
            }
        }
    }
}
