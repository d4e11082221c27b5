//! Calls: how many arguments they give, and of what types.

use sfnd_syntax::Diagnostic;
use sfnd_syntax::ast::{Expr, ExprKind, Ident};

use super::callees::{Callee, Source};
use super::effects::Sight;
use super::members::Receiver;
use super::names::Meaning;
use super::{Body, Checker, Evidence, Fate, Slot, Value};
use crate::builtins;
use crate::findings::{counted, type_error};
use crate::model::{Callable, List, Origin, Ty};

type Arguments<'a> = &'a [&'a Expr<'a>];

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, callee: &'a Expr<'a>, arguments: Arguments<'a>) -> Value {
        if let Some(name) = callee.as_name() {
            return self.call_name(name, arguments);
        }
        match callee.kind {
            ExprKind::Member { object, member } => self.call_member(object, member, arguments),
            _ => {
                self.infer(callee);
                self.unchecked_arguments(arguments)
            }
        }
    }

    fn call_name(&mut self, name: Ident<'a>, arguments: Arguments<'a>) -> Value {
        let meaning = self.read(name.name);
        self.builtin_effects(name, builtins::effects_of_call(name.name));
        let callee = self.callee(name, meaning);
        let intrinsic = match callee.map(|it| it.source) {
            Some(Source::Runtime) | None => builtins::intrinsic(name.name),
            Some(_) => None,
        };
        if let Some(intrinsic) = intrinsic {
            self.syscall(name, arguments);
            self.unchecked_arguments(arguments);
            if let Some(arity) = intrinsic.arity.filter(|&it| it != arguments.len()) {
                self.reject(wrong_count(name, arity, arity, arguments.len()));
            }
            let ty = if intrinsic.returns_nothing {
                Ty::VOID
            } else {
                Ty::UNKNOWN
            };
            return Value::new(ty, Evidence::Stated);
        }
        match meaning {
            Meaning::Undefined => self.undefined(name, "E0420", "function", Fate::Stops),
            Meaning::Uncapturable => self.uncapturable(name),
            _ => self.call_from_initialiser(name, meaning),
        }
        match callee {
            Some(callee) => self.apply(&callee, arguments),
            None => self.unchecked_arguments(arguments),
        }
    }

    /// A global's initialiser can call only what is imported or declared above it.
    fn call_from_initialiser(&mut self, name: Ident<'a>, meaning: Meaning<'a>) {
        let (Body::Global(start), Meaning::Global(global)) = (self.context.body, meaning) else {
            return;
        };
        let help = match global.origin {
            Origin::Own(declared_at) if declared_at >= start => "declare it above this global",
            Origin::Runtime => "call it from a function of your own, declared above this global",
            _ => return,
        };
        let message = format!(
            "the initialiser of a global cannot call `{}` here",
            name.name
        );
        self.reject(type_error("E0420", name.span, message).with_help(help));
    }

    fn call_member(
        &mut self,
        object: &'a Expr<'a>,
        member: Ident<'a>,
        arguments: Arguments<'a>,
    ) -> Value {
        let receiver = match self.receiver(object, member) {
            Receiver::Value(value) => value,
            Receiver::Type(owner) if owner.is_enum() => {
                let ty = self.variant_value(owner, member);
                self.unchecked_arguments(arguments);
                return Value::inferred(ty);
            }
            Receiver::Type(owner) => {
                return match self.method(owner, List::default(), member, Fate::Stops) {
                    Some(callee) => self.apply(&callee, arguments),
                    None => self.unchecked_arguments(arguments),
                };
            }
        };
        if let Some(callee) = self.instance_callee(object, receiver.ty, member) {
            return self.apply(&callee, arguments);
        }
        match (member.name, arguments) {
            ("push", &[pushed]) => {
                let element = Slot::inferred(self.model.element(receiver.ty));
                let value = self.argument(pushed, element);
                self.fits(value, element, pushed.span, Fate::Builds);
            }
            _ => _ = self.unchecked_arguments(arguments),
        }
        self.channel_or_task_method(object, member, arguments);
        self.builtin_method(object, receiver, member);
        Value::UNKNOWN
    }

    fn apply(&mut self, callee: &Callee<'a>, arguments: Arguments<'a>) -> Value {
        self.callee_effects(callee);
        let Callable {
            parameters,
            required,
            ..
        } = callee.callable;
        if !(required as usize..=parameters.len()).contains(&arguments.len()) {
            self.miscounted(callee, arguments.len());
        }
        self.checked_arguments(callee, arguments);
        callee.result()
    }

    fn checked_arguments(&mut self, callee: &Callee<'a>, arguments: Arguments<'a>) {
        let parameters = callee.callable.parameters;
        for (index, argument) in arguments.iter().enumerate() {
            let slot = Slot {
                ty: self.model.nth(parameters, index),
                written: callee.written_parameter(index),
            };
            let value = self.argument(argument, slot);
            match callee.source {
                _ if callee.is_plain() => self.fits(value, slot, callee.name.span, Fate::Builds),
                Source::Runtime => {}
                _ => self.fits(value, Slot::inferred(slot.ty), argument.span, Fate::Builds),
            }
            if value.ty == Ty::FLOAT && !matches!(callee.source, Source::Runtime) {
                let fate = self.fate_of_rounding(callee);
                self.needs_no_rounding(value, slot.ty, argument.span, fate);
            }
            if let (Source::Own | Source::Provided(_), Some((owner, signature))) =
                (callee.source, callee.declared)
            {
                self.argument_meets_bounds(owner, signature, index, value.ty, argument.span);
            }
        }
    }

    /// `sfn` may take a namesake for the callee, and may not know the parameters of a generic one.
    fn fate_of_rounding(&mut self, callee: &Callee<'a>) -> Fate {
        let is_unsure = callee.declared.is_some_and(|(owner, signature)| {
            !signature.type_parameters.is_empty()
                || !owner.declaration.type_parameters().is_empty()
                || (!self.model.is_own(owner) && self.model.is_ambiguous(owner))
        });
        if is_unsure { Fate::Builds } else { Fate::Stops }
    }

    fn argument(&mut self, argument: &'a Expr<'a>, slot: Slot<'a>) -> Value {
        self.needing(true, |checker| {
            let value = checker.expression(argument, slot);
            checker.used(argument, value, true);
            value
        })
    }

    fn unchecked_arguments(&mut self, arguments: Arguments<'a>) -> Value {
        for argument in arguments {
            self.argument(argument, Slot::ANY);
        }
        Value::UNKNOWN
    }

    pub(super) fn callee_effects(&mut self, callee: &Callee<'a>) {
        if callee.callable.effects.is_empty() {
            return;
        }
        let is_local = self.locals.find(callee.name.name).is_some();
        let sight = match callee.source {
            Source::Own => Sight::Seen,
            Source::Value(Some(_)) if is_local => Sight::Seen,
            Source::Provided(name) => Sight::ByName(name),
            _ => Sight::Unseen,
        };
        let is_imported = callee
            .declared
            .is_some_and(|(owner, _)| owner.module.is_some() && !self.model.is_own(owner));
        let effects = callee.callable.effects.iter().map(|it| it.as_str());
        self.need(effects, callee.name, is_imported, sight);
    }

    #[cold]
    fn miscounted(&mut self, callee: &Callee<'a>, given: usize) {
        let Callable {
            parameters,
            required,
            ..
        } = callee.callable;
        let diagnostic = wrong_count(callee.name, required as usize, parameters.len(), given);
        let is_seen = match callee.source {
            Source::Provided(name) => self.sfn_knows(name, |signature| {
                (signature.parameters.len(), signature.required())
                    == (parameters.len(), required as usize)
            }),
            Source::Runtime if !self.model.namesakes(callee.name.name).is_empty() => return,
            _ => callee.is_plain(),
        };
        // To any other callee `sfn` passes zeros, or drops what is too many.
        let fate = if callee.declared.is_none() {
            Fate::Stops
        } else {
            Fate::Builds
        };
        self.report(diagnostic, is_seen, fate);
    }
}

fn wrong_count(name: Ident<'_>, fewest: usize, most: usize, given: usize) -> Diagnostic {
    let range = if fewest == most {
        String::new()
    } else {
        format!("{fewest} to ")
    };
    let message = format!(
        "`{}` takes {range}{}, but is given {given}",
        name.name,
        counted(most, "argument")
    );
    type_error("E0423", name.span, message)
}
