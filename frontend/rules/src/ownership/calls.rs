//! Calls, which take their arguments. What a callee does with a nursery's handle is unknown, so passing one is an escape.

use sfnd_syntax::ast::{Expr, ExprKind, Ident};
use sfnd_syntax::{DeclarationKind, Span};

use super::expressions::{Place, Use, anchor};
use super::{Gives, Held, Kind, State, Tracker};

type Arguments<'a> = &'a [&'a Expr<'a>];

/// The first argument that belongs to the current nursery.
type Lent<'a> = Option<(Held<'a>, Span)>;

impl<'a> Tracker<'_, 'a> {
    pub(super) fn call(
        &mut self,
        callee: &'a Expr<'a>,
        arguments: Arguments<'a>,
        span: Span,
    ) -> Held<'a> {
        if let ExprKind::Member { object, member } = callee.kind {
            return self.method_call(object, member, arguments, span);
        }
        let name = match callee.kind {
            ExprKind::Name(name) => name,
            _ => "",
        };
        if let (true, Some(first)) = (is_disposer(name), arguments.first())
            && let ExprKind::Name(_) = first.kind
            && let place = self.place(first)
            && self.free(place)
        {
            return Held::NOTHING;
        }
        let function = self.place(callee);
        self.use_place(
            function,
            if function.held.has_task {
                Use::Move
            } else {
                Use::Read
            },
        );
        let is_extern = function.root.is_none() && self.is_own_extern(callee);
        let lent = self.arguments(arguments, is_extern);
        let joins =
            name == "join_all" && function.root.is_none() && self.function_gives(callee).is_none();
        if !joins {
            self.report_lent(lent);
        }
        self.result(function.held.calls_give, function.held.nursery, lent, span)
    }

    fn method_call(
        &mut self,
        object: &'a Expr<'a>,
        method: Ident<'a>,
        arguments: Arguments<'a>,
        span: Span,
    ) -> Held<'a> {
        let receiver = self.place(object);
        let held = receiver.held;
        let variable = receiver
            .root
            .filter(|_| receiver.is_whole && held.is_unique);
        match (variable, method.name) {
            (Some(_), name) if is_disposer(name) => _ = self.free(receiver),
            (Some((holder, span)), "grow" | "append" | "set") => {
                _ = self.is_live(holder, span, Kind::ChangedAfterMove)
            }
            // A method of a struct that holds a task may consume that task.
            _ if !held.is_bare_task && self.of_type(held.ty).has_task => {
                self.use_place(receiver, Use::Move)
            }
            _ => self.use_place(receiver, Use::Read),
        }
        let lent = self.arguments(arguments, false);
        let holds_channels = held.ty.is_array() && self.of_type(held.ty).has_channel;
        match (lent, receiver.root, method.name) {
            (Some(_), Some((root, _)), "push") if held.is_bare_task => {
                self.store_task(root, method.span)
            }
            (Some(_), Some((root, _)), "push") if holds_channels => {
                self.store_channel(root, method.span)
            }
            _ => self.report_lent(lent),
        }
        let gives = self.method_gives(held.ty, method.name);
        self.result(gives, held.nursery.filter(|_| gives.channel), lent, span)
    }

    fn arguments(&mut self, arguments: Arguments<'a>, is_extern: bool) -> Lent<'a> {
        let mut lent = None;
        for argument in arguments {
            if is_extern {
                self.escape_to_c(argument);
            }
            let held = self.visit(argument, Use::Move);
            lent = lent.or(held.nursery.map(|_| (held, anchor(argument))));
        }
        lent
    }

    fn report_lent(&mut self, lent: Lent<'a>) {
        if let Some((held, span)) = lent {
            self.report_escape(held, span, None);
        }
    }

    /// A result belongs to the nursery if it is new, or may be a handle that went in.
    fn result(
        &self,
        gives: Gives,
        inherited: Option<Span>,
        lent: Lent<'a>,
        span: Span,
    ) -> Held<'a> {
        let passed_through = lent
            .and_then(|it| it.0.nursery)
            .filter(|_| gives.task || gives.channel);
        let made = (gives.is_fresh || inherited.is_some()).then_some(span);
        Held {
            has_task: gives.task,
            is_bare_task: gives.task,
            has_channel: gives.channel,
            nursery: self.nursery_base.and(passed_through.or(made)),
            ..Held::NOTHING
        }
    }

    /// Frees an owned variable, and says whether the place was one.
    fn free(&mut self, place: Place<'a>) -> bool {
        let Some((holder, span)) = place.root.filter(|_| place.held.is_unique) else {
            return false;
        };
        if self.is_live(holder, span, Kind::UsedAfterMove) {
            self.change(holder).state = State::Freed(span);
        }
        true
    }

    fn is_own_extern(&self, callee: &Expr<'_>) -> bool {
        self.semantics
            .resolution(callee)
            .declared()
            .is_some_and(|it| {
                self.semantics.model.is_own(it)
                    && matches!(it.declaration.kind, DeclarationKind::ExternFunction(_))
            })
    }

    fn escape_to_c(&mut self, argument: &'a Expr<'a>) {
        if let Some(index) = self.holder(argument)
            && self.holders[index].held.is_unique
            && self.holders[index].state == State::Live
        {
            self.report(Kind::PassedToC, Some(index), argument.span, None);
        }
    }
}

fn is_disposer(name: &str) -> bool {
    matches!(name, "free" | "drop")
}
