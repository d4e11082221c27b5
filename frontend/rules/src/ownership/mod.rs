//! Who holds each owned value, task and channel, followed through the control flow of each routine.
//!
//! It follows variables that are annotated with an owned type or moved from one, and handles whose
//! types this file declares.

mod calls;
mod expressions;
mod flow;
mod handles;
mod problem;
mod statements;
mod stores;

use rustc_hash::FxHashSet;
use sfnd_semantics::{Body, LocalId, Resolution, Scope, Semantics, Ty};
use sfnd_syntax::Span;
use sfnd_syntax::ast::{self, Expr, Ident, ItemKind};

pub use problem::{Kind, Problem};

use crate::Context;
use crate::wording::up_to;

pub(crate) fn check<'a>(context: &mut Context<'_, 'a>) {
    let semantics = context.semantics;
    let mut tracker = Tracker {
        semantics,
        problems: Vec::new(),
        handles: handles::Handles::new(semantics.module),
        holders: Scope::default(),
        trail: Vec::new(),
        mentions: Vec::new(),
        reported: FxHashSet::default(),
        nursery_base: None,
        is_muted: true,
        is_replaying: false,
    };
    for body in semantics.bodies() {
        if let ItemKind::Global(global) = body.item.kind {
            tracker.global(global);
        }
    }
    tracker.is_muted = false;
    let is_read = |it: &&Body| !semantics.module.has_unread_body(it.item.span);
    for body in semantics.bodies().iter().filter(is_read) {
        match body.item.kind {
            ItemKind::Function(function) if !function.is_unsafe => tracker.function(function),
            ItemKind::Test(test) => tracker.routine(&[], &test.body),
            ItemKind::Struct(it) => it.methods.iter().for_each(|it| tracker.function(it)),
            _ => {}
        }
    }
    let is_sound = |it: &Problem| {
        !semantics.body_at(it.span.start).is_some_and(|body| {
            it.kind == Kind::LinearUnused && semantics.module.contains_error(body.item.span)
        }) && !semantics.module.is_recovered(it.span)
    };
    tracker
        .problems
        .into_iter()
        .filter(is_sound)
        .for_each(|it| context.report(it));
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable<'a> {
    Local(LocalId),
    Global(&'a str),
}

struct Tracker<'t, 'a> {
    semantics: &'t Semantics<'a>,
    problems: Vec<Problem<'a>>,
    handles: handles::Handles<'a>,
    holders: Scope<Variable<'a>, Holder<'a>>,
    /// What holders were before each change, so that a branch can be taken back.
    trail: Vec<(usize, Holder<'a>)>,
    /// The holder of each name that is mentioned, from which a lambda learns what it captures.
    mentions: Vec<(usize, Span)>,
    /// A loop is walked twice, and each finding reported once.
    reported: FxHashSet<(Kind, Span, &'a str)>,
    /// Inside `routine { }`, the holders below this height outlive it.
    nursery_base: Option<usize>,
    is_muted: bool,
    is_replaying: bool,
}

/// A variable.
#[derive(Clone)]
struct Holder<'a> {
    name: &'a str,
    declared_at: Span,
    held: Held<'a>,
    state: State,
    /// The variables whose channels this one is another name for; empty if it is only itself.
    aliases: Vec<usize>,
}

/// What is known of a value.
#[derive(Clone, Copy)]
struct Held<'a> {
    ty: Ty<'a>,
    /// Has one owner at a time.
    is_unique: bool,
    /// Must be used exactly once.
    is_linear: bool,
    /// Is or contains a task.
    has_task: bool,
    has_channel: bool,
    /// Is a task or an array of them, and no struct or closure that holds one.
    is_bare_task: bool,
    /// Where it took in a handle that must not outlive the current nursery.
    nursery: Option<Span>,
    calls_give: Gives,
}

/// What a call gives.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Gives {
    task: bool,
    channel: bool,
    /// The handle is made by the call, and so belongs to the caller's nursery.
    is_fresh: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Live,
    Moved(Span),
    /// On some paths only.
    MaybeMoved(Span),
    Freed(Span),
}

impl<'a> Held<'a> {
    const NOTHING: Held<'a> = Held {
        ty: Ty::Unknown,
        is_unique: false,
        is_linear: false,
        has_task: false,
        has_channel: false,
        is_bare_task: false,
        nursery: None,
        calls_give: Gives {
            task: false,
            channel: false,
            is_fresh: false,
        },
    };

    fn has_handle(self) -> bool {
        self.has_task || self.has_channel
    }

    /// A value that contains this one and `other`, or is one of the two.
    fn with(self, other: Held<'a>) -> Held<'a> {
        Held {
            ty: if self.ty == Ty::Unknown {
                other.ty
            } else {
                self.ty
            },
            has_task: self.has_task || other.has_task,
            has_channel: self.has_channel || other.has_channel,
            is_bare_task: self.is_bare_task || other.is_bare_task,
            nursery: self.nursery.or(other.nursery),
            ..Held::NOTHING
        }
    }
}

impl<'a> Tracker<'_, 'a> {
    fn function(&mut self, function: &'a ast::Function<'a>) {
        self.routine(function.parameters, &function.body);
    }

    fn routine(&mut self, parameters: &'a [ast::Parameter<'a>], body: &'a ast::Block<'a>) {
        let (nursery_base, mentions) = (self.nursery_base.take(), self.mentions.len());
        self.path(|tracker| {
            let height = tracker.holders.height();
            tracker.parameters(parameters);
            tracker.statements(body);
            tracker.report_unused_linear(height);
        });
        self.nursery_base = nursery_base;
        self.mentions.truncate(mentions);
    }

    fn parameters(&mut self, parameters: &'a [ast::Parameter<'a>]) {
        for parameter in parameters {
            let held = match (&parameter.annotation, self.variable_named(parameter.name)) {
                (Some(annotation), _) => self.annotated(annotation),
                (None, Variable::Local(id)) if parameter.name.name == "self" => {
                    self.of_type(self.semantics[id].ty)
                }
                _ => Held::NOTHING,
            };
            self.bind(parameter.name, parameter.span, held);
        }
    }

    /// The variable that a name declares.
    fn variable_named(&self, name: Ident<'a>) -> Variable<'a> {
        match self.semantics.resolution_of(name) {
            Resolution::Local(id) => Variable::Local(id),
            _ => Variable::Global(name.name),
        }
    }

    /// The holder of the variable that an expression names.
    fn holder(&self, expression: &Expr<'a>) -> Option<usize> {
        let name = expression.as_name()?.name;
        self.holders
            .find(match self.semantics.resolution(expression) {
                Resolution::Local(id) | Resolution::Uncapturable(id) => Variable::Local(id),
                _ => Variable::Global(name),
            })
    }

    fn global(&mut self, global: &'a ast::Let<'a>) {
        let mut held = Held::NOTHING;
        self.path(|tracker| held = tracker.initial_value(global));
        let held = Held {
            is_unique: false,
            is_linear: false,
            ..held
        };
        self.bind(global.name, global.span, held);
    }

    fn bind(&mut self, name: Ident<'a>, declaration: Span, held: Held<'a>) {
        let holder = Holder {
            name: name.name,
            declared_at: up_to(declaration, name),
            held: Held {
                is_unique: held.is_unique || held.has_task,
                ..held
            },
            state: State::Live,
            aliases: Vec::new(),
        };
        self.holders.bind(self.variable_named(name), holder);
    }

    fn report(&mut self, kind: Kind, holder: Option<usize>, span: Span, other: Option<Span>) {
        let name = holder.map_or("", |it| self.holders[it].name);
        if !self.is_muted && self.reported.insert((kind, span, name)) {
            self.problems.push(Problem {
                kind,
                name,
                span,
                other,
            });
        }
    }

    /// Reports a use of a holder that is no longer live. `if_moved` is for one that is no task.
    fn is_live(&mut self, holder: usize, span: Span, if_moved: Kind) -> bool {
        let Holder { held, state, .. } = self.holders[holder];
        let (kind, earlier) = match state {
            _ if !held.is_unique => return true,
            State::Live => return true,
            State::Freed(at) => (Kind::UsedAfterFree, at),
            State::Moved(at) | State::MaybeMoved(at)
                if held.has_task && if_moved != Kind::ChangedAfterMove =>
            {
                (Kind::TaskConsumedTwice, at)
            }
            State::Moved(at) | State::MaybeMoved(at) => (if_moved, at),
        };
        self.report(kind, Some(holder), span, Some(earlier));
        false
    }

    fn report_unused_linear(&mut self, from_height: usize) {
        for index in from_height..self.holders.height() {
            let holder = &self.holders[index];
            if holder.held.is_linear && holder.state == State::Live {
                self.report(Kind::LinearUnused, Some(index), holder.declared_at, None);
            }
        }
    }

    /// `holder` is the variable that the handle is left in, if it is left in one.
    fn report_escape(&mut self, held: Held<'a>, span: Span, holder: Option<usize>) {
        let kind = if held.has_channel {
            Kind::ChannelEscapes
        } else {
            Kind::TaskEscapes
        };
        let declared_at = holder.map(|it| self.holders[it].declared_at);
        self.report(kind, holder, span, declared_at);
    }
}
