//! Effects: those that a routine needs, and those that it and its capsule declare.

use rustc_hash::FxHashSet;
use sfnd_syntax::ast::{self, Decorator, Effects, Ident};
use sfnd_syntax::{Diagnostic, Producer, Span};

use super::lints::{Applied, BUILTIN_DECORATOR_EFFECT};
use super::{Checker, severity};
use crate::builtins;
use crate::findings::{Pass, Turn, listed};
use crate::model::{Origin, Ty};
use crate::taxonomy::{PURE, ROOTS, effect_covers, is_known_effect};

/// A function, a method or a test.
#[derive(Clone, Copy)]
pub(super) struct Routine<'a> {
    pub name: Ident<'a>,
    pub effects: Effects<'a>,
    pub decorators: &'a [Decorator<'a>],
    pub body: Span,
}

/// An effect that is used and not declared.
#[derive(Clone, Copy)]
pub(super) struct Need<'a> {
    effect: &'a str,
    cause: Ident<'a>,
    is_imported: bool,
    sight: Sight<'a>,
}

/// Whether `sfn check` sees a need.
#[derive(Clone, Copy)]
pub(super) enum Sight<'a> {
    Seen,
    Unseen,
    /// It goes by the last function of this name that it loads.
    ByName(&'a str),
}

impl<'a> Checker<'a> {
    /// Walks a routine with `contents`, then reports the effects that it lacks.
    pub(super) fn routine(&mut self, routine: Routine<'a>, contents: impl FnOnce(&mut Self)) {
        self.effect_names(routine);
        let (turn, start) = (self.findings.take_turn(), self.needs.len());
        let declared = routine.effects.names.iter();
        self.declared_effects
            .extend(declared.map(|it| (routine.name.span, it.name)));
        self.within(
            |context| context.routine = routine.name.span,
            |checker| {
                contents(checker);
                checker.decorator_effects(routine);
                if checker.needs.len() > start {
                    checker.report_needs(routine, start, turn);
                }
            },
        );
    }

    /// All that `sfn check` finds a function's body to need, whatever the function declares.
    pub fn effects_needed_by(
        &mut self,
        function: &'a ast::Function<'a>,
    ) -> impl Iterator<Item = &'a str> {
        self.scoped(|checker| checker.function_contents(function, Ty::UNKNOWN));
        let needs = self.needs.drain(..);
        needs
            .filter(|it| matches!(it.sight, Sight::Seen))
            .map(|it| it.effect)
    }

    /// Walks the head of a statement and then its body. `sfn` counts the body's effects first.
    pub(super) fn head_and_body<T>(
        &mut self,
        head: impl FnOnce(&mut Self) -> T,
        body: impl FnOnce(&mut Self, T),
    ) {
        let start = self.needs.len();
        let result = head(self);
        let in_head = self.needs.len() - start;
        body(self, result);
        self.needs[start..].rotate_left(in_head);
    }

    pub(super) fn need(
        &mut self,
        effects: impl Iterator<Item = &'a str>,
        cause: Ident<'a>,
        is_imported: bool,
        sight: Sight<'a>,
    ) {
        let sight = if self.context.is_hidden {
            Sight::Unseen
        } else {
            sight
        };
        for effect in effects {
            if !self.is_declared(effect) {
                self.needs.push(Need {
                    effect,
                    cause,
                    is_imported,
                    sight,
                });
            }
        }
    }

    fn is_declared(&self, effect: &str) -> bool {
        let above = effect.match_indices('.').map(|(dot, _)| &effect[..dot]);
        effect == PURE
            || above
                .chain([effect])
                .any(|it| self.declared_effects.contains(&(self.context.routine, it)))
    }

    #[inline]
    pub(super) fn builtin_effects(&mut self, cause: Ident<'a>, effects: &'static [&'static str]) {
        // Where `sfn` does not look, only what is true is worth saying.
        if !effects.is_empty()
            && (!self.context.is_hidden || self.locals.find(cause.name).is_none())
        {
            self.need(effects.iter().copied(), cause, false, Sight::Seen);
        }
    }

    /// `sfn` goes by the spelling of `object.member`: it takes the object for a namespace of that
    /// name, and the member for an imported function of that name.
    pub(super) fn member_effects(&mut self, object: Ident<'a>, member: Ident<'a>) {
        self.builtin_effects(
            object,
            builtins::effects_of_member(object.name, member.name),
        );
        if let Some(global) = self.model.imported(member.name)
            && let (Origin::Imported(original), Some(declared)) = (global.origin, global.declared)
            && let Some(function) = declared.defined_function()
            && declared.name() == original
            && !self.context.is_hidden
            && self.locals.find(member.name).is_none()
        {
            let effects = function.effects.iter().map(|it| it.as_str());
            self.need(effects, member, true, Sight::ByName(original));
        }
    }

    fn decorator_effects(&mut self, routine: Routine<'a>) {
        for decorator in routine.decorators {
            let cause = Ident {
                name: decorator.name.name,
                span: routine.name.span,
            };
            match self.applied(decorator.name.name) {
                Applied::Builtin => self.need(
                    [BUILTIN_DECORATOR_EFFECT].into_iter(),
                    cause,
                    true,
                    Sight::Seen,
                ),
                Applied::Imported(function) => {
                    self.need(
                        function.effects.iter().map(|it| it.as_str()),
                        cause,
                        true,
                        Sight::Seen,
                    );
                }
                _ => {}
            }
        }
    }

    /// One error for what `sfn` finds missing, and one warning for what else is.
    #[cold]
    fn report_needs(&mut self, routine: Routine<'a>, start: usize, turn: Turn) {
        let needs = self.needs.split_off(start);
        let (seen, unseen): (Vec<_>, Vec<_>) = needs.into_iter().partition(|it| self.sfn_sees(it));
        let mut reported = FxHashSet::default();
        for (mut needs, is_seen) in [(seen, true), (unseen, false)] {
            needs.retain(|need| reported.insert(need.effect));
            if let Some(diagnostic) = undeclared(routine, &needs) {
                let is_error = is_seen && !self.settings.effects_are_warnings;
                self.findings.insert(
                    Pass::Effects,
                    turn,
                    diagnostic.with_severity(severity(is_error)),
                );
            }
        }
    }

    fn sfn_sees(&mut self, need: &Need<'a>) -> bool {
        match need.sight {
            Sight::Seen => true,
            Sight::Unseen => false,
            Sight::ByName(name) => {
                let namesakes = self.model.namesakes(name);
                let last = namesakes.iter().rev().find_map(|it| it.defined_function());
                last.is_some_and(|last| last.effects.iter().any(|it| !self.is_declared(it)))
            }
        }
    }

    /// E0403
    pub(super) fn capabilities(&mut self, name: Ident<'a>, effects: Effects<'a>) {
        let declared = effects.names.iter().map(|it| it.name);
        let granted = &self.settings.capabilities;
        if let Some(diagnostic) = beyond_capabilities(name.name, name.span, declared, granted) {
            self.effect_finding(Pass::Capabilities, diagnostic);
        }
    }

    /// E0404
    fn effect_names(&mut self, routine: Routine<'a>) {
        let unknown = || {
            routine
                .effects
                .names
                .iter()
                .filter(|it| !is_known_effect(it.name))
        };
        if let Some(first) = unknown().next() {
            let names = listed(unknown().map(|it| it.name));
            let message = format!(
                "`{}` declares {names}, but there is no such effect",
                routine.name.name
            );
            let diagnostic = effect_error("E0404", routine.name.span, message)
                .with_related(first.span, "unknown")
                .with_help(format!(
                    "an effect is `pure`, or starts with one of {}",
                    listed(ROOTS)
                ));
            let diagnostic = self.speller.advise(diagnostic, first.name, ROOTS);
            self.effect_finding(Pass::EffectNames, diagnostic);
        }
    }

    fn effect_finding(&mut self, pass: Pass, diagnostic: Diagnostic) {
        let is_error = !self.settings.effects_are_warnings;
        self.findings
            .push(pass, diagnostic.with_severity(severity(is_error)));
    }
}

/// E0403, if a routine declares an effect that its capsule does not require.
pub fn beyond_capabilities<'e>(
    name: &str,
    span: Span,
    declared: impl Iterator<Item = &'e str> + Clone,
    granted: &[sfnd_syntax::Name],
) -> Option<Diagnostic> {
    let is_excess = |effect: &&str| !granted.iter().any(|it| effect_covers(it, effect));
    let excess = || declared.clone().filter(is_excess);
    if granted.is_empty() || declared.clone().all(|it| it == PURE) || excess().next().is_none() {
        return None;
    }
    let message = format!(
        "`{name}` declares {}, beyond the capabilities of its capsule",
        listed(excess())
    );
    let help = format!(
        "`[capabilities] required` in capsule.toml lists {}",
        listed(granted.iter().map(|it| it.as_str()))
    );
    Some(effect_error("E0403", span, message).with_help(help))
}

fn effect_error(code: &'static str, span: Span, message: String) -> Diagnostic {
    Diagnostic::error(code, Producer::Effect, message).at(span)
}

fn undeclared(routine: Routine<'_>, needs: &[Need<'_>]) -> Option<Diagnostic> {
    let first = needs.first()?;
    let code = if needs.iter().any(|it| it.is_imported) {
        "E0402"
    } else {
        "E0400"
    };
    let effects = needs
        .iter()
        .map(|it| it.effect)
        .collect::<Vec<_>>()
        .join(", ");
    let message = format!(
        "`{}` needs `![{effects}]`, which it does not declare",
        routine.name.name
    );
    // A signature has one list, so an existing one is extended.
    let (at, insertion) = match routine.effects.names.last() {
        Some(last) => (last.span.end, format!(", {effects}")),
        None if routine.effects.span.range().is_empty() => {
            (routine.body.start, format!("![{effects}] "))
        }
        None => (routine.effects.span.end - 1, effects.clone()),
    };
    let diagnostic = effect_error(code, first.cause.span, message)
        .with_label(format!("`{}` needs `{}`", first.cause.name, first.effect))
        .with_edit(
            format!("declare `{effects}` in the signature"),
            Span::new(at, at),
            insertion,
        );
    Some(
        match needs.iter().find(|it| it.cause.span != first.cause.span) {
            Some(other) => diagnostic.with_related(
                other.cause.span,
                format!("`{}` needs `{}`", other.cause.name, other.effect),
            ),
            None => diagnostic,
        },
    )
}
