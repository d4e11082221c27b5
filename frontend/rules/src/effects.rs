//! Effects: those that a routine needs, and those that it and its capsule declare.

use sfnd_semantics::{Home, Resolution, Ty};
use sfnd_syntax::ast::{Decorator, Effects, Expr, ExprKind, Function, Ident, Item, ItemKind, Test};
use sfnd_syntax::{Diagnostic, Name, Span};

use crate::calls::called_name;
use crate::lints::{Applied, BUILTIN_DECORATOR_EFFECT, applied};
use crate::taxonomy::{PURE, ROOTS, effect_covers, is_known_effect};
use crate::wording::{Writer, listed};
use crate::{Context, Site};

pub enum Problem<'a> {
    Undeclared(Routine<'a>, Vec<Need<'a>>),
    NoSuchEffect(Routine<'a>),
    /// With the capabilities that its capsule has.
    BeyondCapabilities(Routine<'a>, &'a [Name]),
}

/// A function, a method, a test or an extern function.
#[derive(Clone, Copy)]
pub struct Routine<'a> {
    pub name: Ident<'a>,
    pub effects: Effects<'a>,
    pub decorators: &'a [Decorator<'a>],
    pub body: Span,
    pub is_extern: bool,
}

/// An effect that is used and not declared.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    pub effect: &'a str,
    pub cause: Ident<'a>,
    pub source: Source<'a>,
    pub site: Site<'a>,
    /// Where its statement starts.
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Builtin,
    /// What the callee refers to.
    Call(Resolution<'a>),
    Decorator,
}

impl<'a> From<&'a Function<'a>> for Routine<'a> {
    fn from(function: &'a Function<'a>) -> Self {
        Routine {
            name: function.name,
            effects: function.effects,
            decorators: function.decorators,
            body: function.body.span,
            is_extern: false,
        }
    }
}

impl<'a> Routine<'a> {
    pub(crate) fn of_test(test: &'a Test<'a>, item: &'a Item<'a>) -> Self {
        Routine {
            name: test.name,
            effects: test.effects,
            decorators: item.decorators,
            body: test.body.span,
            is_extern: false,
        }
    }

    pub fn declared(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.effects.names.iter().map(|it| it.name)
    }

    pub fn declares(&self, effect: &str) -> bool {
        covers(self.effects, effect)
    }
}

fn covers(declared: Effects<'_>, effect: &str) -> bool {
    // No real list is this long, and a longer one must not cost its length at each call.
    const MOST_DECLARED: usize = 256;
    effect == PURE
        || declared.names.len() > MOST_DECLARED
        || declared
            .names
            .iter()
            .any(|it| effect_covers(it.name, effect))
}

impl<'a> Context<'_, 'a> {
    /// Notes that the code in hand has these effects.
    pub fn need(
        &mut self,
        effects: impl IntoIterator<Item = &'a str>,
        cause: Ident<'a>,
        source: Source<'a>,
    ) {
        for effect in effects {
            let is_declared =
                !self.options.ignores_declared_effects && covers(self.site.effects, effect);
            if !is_declared && self.site.is_in_routine() {
                let (site, offset) = (self.site, self.next_order().offset);
                self.needs.push(Need {
                    effect,
                    cause,
                    source,
                    site,
                    offset,
                });
            }
        }
    }
}

#[inline]
pub(crate) fn callee<'a>(context: &mut Context<'_, 'a>, callee: &'a Expr<'a>) {
    let semantics = context.semantics;
    let Some(callable) = semantics
        .ty(callee)
        .present()
        .callable()
        .filter(|it| !it.effects.is_empty())
    else {
        return;
    };
    let resolution = semantics.resolution(callee);
    let (cause, source) = match (callee.kind, resolution) {
        (ExprKind::Member { object, member }, Resolution::Member(it))
            if it.owner.home == Home::Builtin =>
        {
            (object.as_name().unwrap_or(member), Source::Builtin)
        }
        _ => (called_name(callee), source_of(resolution)),
    };
    context.need(callable.effects.iter().map(Name::as_str), cause, source);
}

pub(crate) fn serve<'a>(context: &mut Context<'_, 'a>, call: &'a Expr<'a>) {
    if let resolution @ Resolution::Global(global) = context.semantics.resolution(call)
        && let Ty::Function(callable) = global.ty
        && let Some(keyword) = call.last_name()
    {
        let effects = callable.effects.iter().map(Name::as_str);
        context.need(effects, keyword, source_of(resolution));
    }
}

fn source_of(resolution: Resolution<'_>) -> Source<'_> {
    match resolution.declared() {
        Some(declared) if declared.home == Home::Builtin => Source::Builtin,
        _ => Source::Call(resolution),
    }
}

pub(crate) fn item<'a>(context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
    let external = |function: &'a Function<'a>| Routine {
        is_extern: true,
        ..function.into()
    };
    if let ItemKind::ExternFunction(function) = item.kind
        && !external(function).declared().all(is_known_effect)
    {
        context.report(Problem::NoSuchEffect(external(function)));
    }
    let Some(granted) = context.options.capabilities else {
        return;
    };
    let mut hold = |routine: Routine<'a>| {
        if excess(routine.declared(), granted).next().is_some() {
            context.report(Problem::BeyondCapabilities(routine, granted));
        }
    };
    match item.kind {
        ItemKind::ExternFunction(function) => hold(external(function)),
        ItemKind::Function(function) => hold(function.into()),
        ItemKind::Struct(it) => it.methods.iter().for_each(|it| hold(it.into())),
        ItemKind::Test(test) => hold(Routine::of_test(test, item)),
        _ => {}
    }
}

pub(crate) fn routine_end<'a>(context: &mut Context<'_, 'a>, routine: Routine<'a>) {
    if !routine.declared().all(is_known_effect) {
        context.report(Problem::NoSuchEffect(routine));
    }
    for decorator in routine.decorators {
        let (name, span) = (decorator.name.name, routine.name.span);
        let cause = Ident { name, span };
        match applied(&context.semantics.model, name) {
            Applied::Builtin => context.need([BUILTIN_DECORATOR_EFFECT], cause, Source::Decorator),
            Applied::Imported(function) => {
                context.need(
                    function.effects.iter().map(Name::as_str),
                    cause,
                    Source::Decorator,
                );
            }
            _ => {}
        }
    }
    if context.needs.len() > context.first_need {
        let needs = context.needs.split_off(context.first_need);
        // A syntax error may have swallowed the list of effects.
        if !(context.semantics.module)
            .contains_error(Span::new(routine.name.span.start, routine.body.start))
        {
            context.report(Problem::Undeclared(routine, needs));
        }
    }
}

/// The declared effects that a capsule's capabilities do not cover.
pub fn excess<'e>(
    declared: impl Iterator<Item = &'e str> + Clone,
    granted: &[Name],
) -> impl Iterator<Item = &'e str> {
    let is_exempt = declared.clone().all(|it| it == PURE);
    declared.filter(move |effect| !is_exempt && !granted.iter().any(|it| effect_covers(it, effect)))
}

/// The message and the help for a routine that declares more than its capsule requires.
pub fn excess_in_words<'e>(
    name: &str,
    excess: impl Iterator<Item = &'e str>,
    granted: &[Name],
) -> [String; 2] {
    let excess = listed(excess);
    let granted = match granted {
        [] => "nothing".to_owned(),
        _ => listed(granted.iter().map(Name::as_str)),
    };
    [
        format!("`{name}` declares {excess}, beyond the capabilities of its capsule"),
        format!("`[capabilities] required` in capsule.toml lists {granted}"),
    ]
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match *self {
            Problem::Undeclared(routine, ref needs) => undeclared(writer, routine, needs),
            Problem::NoSuchEffect(routine) => {
                let unknown = || {
                    routine
                        .effects
                        .names
                        .iter()
                        .filter(|it| !is_known_effect(it.name))
                };
                let (name, names) = (routine.name.name, listed(unknown().map(|it| it.name)));
                let first = unknown().next().copied().unwrap_or(routine.name);
                let diagnostic = writer
                    .at(
                        routine.name.span,
                        format!("`{name}` declares {names}, but there is no such effect"),
                    )
                    .with_related(first.span, "unknown")
                    .with_help(format!(
                        "an effect is `pure`, or starts with one of {}",
                        listed(ROOTS)
                    ));
                writer.speller.advise(diagnostic, first.name, ROOTS)
            }
            Problem::BeyondCapabilities(routine, granted) => {
                let [message, help] = excess_in_words(
                    routine.name.name,
                    excess(routine.declared(), granted),
                    granted,
                );
                writer.at(routine.name.span, message).with_help(help)
            }
        }
    }
}

/// It stands at the first of `needs`, and names each effect once.
fn undeclared(writer: &Writer<'_, '_>, routine: Routine<'_>, needs: &[Need<'_>]) -> Diagnostic {
    let mut seen = rustc_hash::FxHashSet::default();
    let needs = Vec::from_iter(needs.iter().filter(|it| seen.insert(it.effect)));
    let effects = Vec::from_iter(needs.iter().map(|it| it.effect)).join(", ");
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
    let because = |need: &Need| format!("`{}` needs `{}`", need.cause.name, need.effect);
    let span = needs.first().map_or(routine.name.span, |it| it.cause.span);
    let mut diagnostic = writer.at(span, message);
    diagnostic.label = needs.first().map(|it| because(it));
    if let Some(other) = needs.iter().find(|it| it.cause.span != span) {
        diagnostic = diagnostic.with_related(other.cause.span, because(other));
    }
    diagnostic.with_edit(
        format!("declare `{effects}` in the signature"),
        Span::new(at, at),
        insertion,
    )
}
