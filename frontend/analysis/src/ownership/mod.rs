//! Who holds each owned value, task and channel, followed through the control flow of each routine.
//!
//! `sfn` builds whatever its own pass accepts, so this one tracks just what that does: variables that
//! are annotated with an owned type or moved from one, and handles whose types this file declares.

mod calls;
mod expressions;
mod flow;
mod handles;
mod statements;
mod stores;

use rustc_hash::FxHashSet;
use sfnd_syntax::ast::{self, Ident, ItemKind, Module};
use sfnd_syntax::{Diagnostic, Span};

use crate::findings::{Findings, Pass, type_error, up_to};
use crate::model::{List, Model, Ty};
use crate::scope::Scope;

pub(crate) fn check<'a>(module: Module<'a>, model: &mut Model<'a>, findings: &mut Findings) {
    let mut tracker = Tracker {
        model,
        findings,
        handles: handles::Handles::new(module),
        holders: Scope::new(),
        trail: Vec::new(),
        mentions: Vec::new(),
        reported: FxHashSet::default(),
        nursery_base: None,
        is_muted: true,
        is_replaying: false,
    };
    for item in module.items {
        if let ItemKind::Global(global) = item.kind {
            tracker.global(global);
        }
    }
    tracker.is_muted = false;
    for item in module.items {
        match item.kind {
            ItemKind::Function(function) if !function.is_unsafe => {
                tracker.function(function, Ty::UNKNOWN)
            }
            ItemKind::Test(test) => tracker.routine(&[], &test.body, Ty::UNKNOWN),
            ItemKind::Struct(it) => {
                let declared = tracker
                    .model
                    .global(it.name.name)
                    .and_then(|it| it.declared);
                let receiver = declared.map_or(Ty::UNKNOWN, |it| {
                    tracker.model.instance(it, List::default())
                });
                it.methods
                    .iter()
                    .for_each(|method| tracker.function(method, receiver));
            }
            _ => {}
        }
    }
}

struct Tracker<'t, 'a> {
    model: &'t mut Model<'a>,
    findings: &'t mut Findings,
    handles: handles::Handles<'a>,
    holders: Scope<'a, Holder>,
    /// What holders were before each change, so that a branch can be taken back.
    trail: Vec<(usize, Holder)>,
    /// The holder of each name that is mentioned, from which a lambda learns what it captures.
    mentions: Vec<(usize, Span)>,
    /// A loop is walked twice, and each finding reported once.
    reported: FxHashSet<(&'static str, Span, &'a str)>,
    /// Inside `routine { }`, the holders below this height outlive it.
    nursery_base: Option<usize>,
    is_muted: bool,
    is_replaying: bool,
}

/// A variable.
#[derive(Clone)]
struct Holder {
    declared_at: Span,
    held: Held,
    state: State,
    /// The variables whose channels this one is another name for; empty if it is only itself.
    aliases: Vec<usize>,
}

/// What is known of a value.
#[derive(Clone, Copy)]
struct Held {
    ty: Ty,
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

impl Held {
    const NOTHING: Held = Held {
        ty: Ty::UNKNOWN,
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

    fn noun(self) -> &'static str {
        if self.has_channel { "channel" } else { "task" }
    }

    /// A value that contains this one and `other`, or is one of the two.
    fn with(self, other: Held) -> Held {
        Held {
            ty: if self.ty == Ty::UNKNOWN {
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
    fn function(&mut self, function: &'a ast::Function<'a>, receiver: Ty) {
        self.routine(function.parameters, &function.body, receiver);
    }

    fn routine(
        &mut self,
        parameters: &'a [ast::Parameter<'a>],
        body: &'a ast::Block<'a>,
        receiver: Ty,
    ) {
        let (nursery_base, mentions) = (self.nursery_base.take(), self.mentions.len());
        self.path(|tracker| {
            let height = tracker.holders.height();
            tracker.parameters(parameters, receiver);
            tracker.statements(body);
            tracker.report_unused_linear(height);
        });
        self.nursery_base = nursery_base;
        self.mentions.truncate(mentions);
    }

    fn parameters(&mut self, parameters: &'a [ast::Parameter<'a>], receiver: Ty) {
        for parameter in parameters {
            let held = match parameter.annotation {
                Some(annotation) => self.annotated(annotation.ty),
                None if parameter.name.name == "self" => self.of_type(receiver),
                None => Held::NOTHING,
            };
            self.bind(parameter.name, parameter.span, held);
        }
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

    fn bind(&mut self, name: Ident<'a>, declaration: Span, held: Held) {
        let holder = Holder {
            declared_at: up_to(declaration, name),
            held: Held {
                is_unique: held.is_unique || held.has_task,
                ..held
            },
            state: State::Live,
            aliases: Vec::new(),
        };
        self.holders.bind(name.name, holder);
    }

    fn report(&mut self, subject: &'a str, diagnostic: Diagnostic) {
        let key = (
            diagnostic.code.as_str(),
            diagnostic.span.unwrap_or_default(),
            subject,
        );
        if !self.is_muted && self.reported.insert(key) {
            self.findings.push(Pass::Ownership, diagnostic);
        }
    }

    /// Reports a use of a holder that is no longer live. `moved_code` is for one that is no task and was moved.
    fn is_live(&mut self, holder: usize, span: Span, moved_code: &'static str) -> bool {
        let (name, Holder { held, state, .. }) = (self.holders.name(holder), &self.holders[holder]);
        let (code, earlier, note) = match *state {
            _ if !held.is_unique => return true,
            State::Live => return true,
            State::Freed(at) => ("E0903", at, "freed here"),
            State::Moved(at) | State::MaybeMoved(at) if held.has_task && moved_code != "E0902" => {
                ("E0837", at, "first consumed here")
            }
            State::Moved(at) | State::MaybeMoved(at) => (moved_code, at, "moved here"),
        };
        let message = match code {
            "E0903" => format!("`{name}` is used after it was freed"),
            "E0837" => format!("the task in `{name}` is consumed more than once"),
            "E0902" => format!("`{name}` is changed in place after it was moved"),
            "E0904" => format!("`{name}` is given a second owner"),
            _ => format!("`{name}` is used after it was moved"),
        };
        let note = if earlier == span {
            "in an earlier turn of the loop"
        } else {
            note
        };
        self.report(
            name,
            type_error(code, span, message).with_related(earlier, note),
        );
        false
    }

    fn report_unused_linear(&mut self, from_height: usize) {
        for index in from_height..self.holders.height() {
            let (name, holder) = (self.holders.name(index), &self.holders[index]);
            if holder.held.is_linear && holder.state == State::Live {
                let diagnostic = type_error(
                    "E0907",
                    holder.declared_at,
                    format!("the linear value `{name}` is never used"),
                )
                .with_help("return it, pass it on or free it, in the block that declares it");
                self.report(name, diagnostic);
            }
        }
    }

    /// E0838. `holder` is the variable that the handle is left in, if it is left in one.
    fn report_escape(&mut self, held: Held, span: Span, holder: Option<usize>) {
        let message = format!("a {} escapes the `routine` that made it", held.noun());
        let diagnostic = type_error("E0838", span, message)
            .with_help("await each task, and finish with each channel, inside that `routine`");
        match holder {
            Some(holder) => {
                let declared_at = self.holders[holder].declared_at;
                self.report(
                    self.holders.name(holder),
                    diagnostic.with_related(declared_at, "this outlives it"),
                );
            }
            None => self.report("", diagnostic),
        }
    }
}
