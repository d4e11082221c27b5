//! Calls: what is called, with how many arguments, and of what types.

use sfnd_syntax::ast::{Expr, ExprKind, Ident};
use sfnd_syntax::{Signature, Span, Type};

use super::effects::Sight;
use super::members::{Receiver, calling_unknown_method};
use super::names::{Meaning, names_primitive};
use super::{Body, Checker, Evidence, Fate, Slot, Value};
use crate::builtins;
use crate::findings::{counted, keyword, type_error};
use crate::model::{Callable, Declared, List, Origin, Space, Ty};

type Arguments<'a> = &'a [&'a Expr<'a>];

#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    name: Ident<'a>,
    callable: Callable<'a>,
    source: Source<'a>,
    /// Absent for a function value.
    declared: Option<(Declared<'a>, &'a Signature)>,
}

/// Where a callee comes from, which decides how much `sfn check` knows of it.
#[derive(Clone, Copy)]
enum Source<'a> {
    Own,
    /// Known to `sfn` by this bare name.
    Provided(&'a str),
    Runtime,
    Method,
    /// A variable or a field, with the type that it is annotated with.
    Value(Option<&'a Type>),
}

impl<'a> Callee<'a> {
    fn signature(&self) -> Option<&'a Signature> {
        self.declared.map(|(_, signature)| signature)
    }

    /// The functions whose calls `sfn check` checks in full: of this file, not extern and not generic.
    fn is_plain(&self) -> bool {
        matches!(self.source, Source::Own)
            && self.declared.is_some_and(|(declared, signature)| {
                declared.defined_function().is_some() && signature.type_parameters.is_empty()
            })
    }

    fn written_parameter(&self, index: usize) -> Option<&'a Type> {
        match self.source {
            Source::Own => self.signature()?.parameters.get(index)?.ty.as_ref(),
            Source::Value(Some(Type::Function(function))) => function.parameters.get(index),
            _ => None,
        }
    }

    fn result(&self) -> Value {
        let (ty, signature) = (self.callable.result, self.signature());
        let written = signature.and_then(|it| it.return_type.as_ref());
        let is_async = signature.is_some_and(|it| it.is_async);
        match self.source {
            // The code generator has ideas of its own about many of these.
            Source::Runtime => Value::UNKNOWN,
            Source::Own | Source::Provided(_) if is_async && ty != Ty::VOID => Value::UNKNOWN,
            Source::Method if is_async => Value::UNKNOWN,
            _ if self.is_plain() && (ty == Ty::VOID || written.is_some_and(names_primitive)) => {
                Value::new(ty, Evidence::Stated)
            }
            _ => Value::inferred(ty),
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, callee: &'a Expr<'a>, arguments: Arguments<'a>) -> Value {
        match callee.kind {
            ExprKind::Name(name) => self.call_name(
                Ident {
                    name,
                    span: callee.span,
                },
                arguments,
            ),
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

    fn callee(&mut self, name: Ident<'a>, meaning: Meaning<'a>) -> Option<Callee<'a>> {
        let Some((declared, signature)) = meaning
            .declared()
            .and_then(|it| Some((it, it.declaration.as_function()?)))
        else {
            let variable = self.as_variable(meaning)?;
            let written = variable.written;
            return Some(Callee {
                name,
                callable: self.model.callable(variable.value.ty)?,
                source: Source::Value(written),
                declared: None,
            });
        };
        let source = match meaning {
            Meaning::Global(global) => match global.origin {
                Origin::Own(_) => Source::Own,
                Origin::Imported(original) => Source::Provided(original),
                Origin::Implicit => Source::Provided(name.name),
                Origin::Runtime => Source::Runtime,
            },
            _ => Source::Own,
        };
        let ty = self.model.signature(signature, declared, List::default());
        Some(Callee {
            name,
            callable: self.model.callable(ty)?,
            source,
            declared: Some((declared, signature)),
        })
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

    fn instance_callee(
        &mut self,
        object: &Expr<'_>,
        receiver: Ty,
        name: Ident<'a>,
    ) -> Option<Callee<'a>> {
        let nominal = self.model.nominal(self.model.present(receiver))?;
        let owner = nominal.declared.filter(|it| !it.is_enum())?;
        if self.model.method(owner, name.name).is_none()
            && let Some(field) = self.model.field(nominal, Space::All, name.name)
        {
            return Some(Callee {
                name,
                callable: self.model.callable(field)?,
                source: Source::Value(None),
                declared: None,
            });
        }
        let mut callee = self.method(
            owner,
            nominal.arguments,
            name,
            calling_unknown_method(object),
        )?;
        if callee
            .signature()?
            .parameters
            .first()
            .is_some_and(|it| it.name == "self")
        {
            callee.callable.parameters = callee.callable.parameters.without_first();
            callee.callable.required = callee.callable.required.saturating_sub(1);
        }
        Some(callee)
    }

    fn method(
        &mut self,
        owner: Declared<'a>,
        arguments: List,
        name: Ident<'a>,
        fate: Fate,
    ) -> Option<Callee<'a>> {
        let Some(method) = self.model.method(owner, name.name) else {
            self.no_such_method(owner, name, fate);
            return None;
        };
        let ty = self.model.signature(&method.signature, owner, arguments);
        Some(Callee {
            name,
            callable: self.model.callable(ty)?,
            source: Source::Method,
            declared: Some((owner, &method.signature)),
        })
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
            if let (Source::Own | Source::Provided(_), Some((owner, signature))) =
                (callee.source, callee.declared)
            {
                self.argument_meets_bounds(owner, signature, index, value.ty, argument.span);
            }
        }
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

    fn callee_effects(&mut self, callee: &Callee<'a>) {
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
                let all = &signature.parameters;
                let before_defaults = all.iter().take_while(|it| !it.has_default).count();
                (all.len(), before_defaults) == (parameters.len(), required as usize)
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

    /// `sfn check` knows a fact of an imported function only if every loaded function of that name shares it.
    fn sfn_knows(&mut self, name: &'a str, fact: impl Fn(&Signature) -> bool) -> bool {
        let namesakes = self.model.namesakes(name);
        let mut functions = namesakes
            .iter()
            .filter_map(|it| it.defined_function())
            .peekable();
        functions.peek().is_some() && functions.all(fact)
    }

    pub(super) fn sfn_knows_void(&mut self, call: &'a Expr<'a>, value: Value) -> bool {
        if value.ty == Ty::VOID
            && let ExprKind::Call { callee, .. } = call.kind
            && let ExprKind::Name(name) = callee.kind
        {
            let meaning = self.meaning(name);
            return match self
                .callee(
                    Ident {
                        name,
                        span: callee.span,
                    },
                    meaning,
                )
                .map(|it| it.source)
            {
                Some(Source::Provided(name)) => self.sfn_knows(name, |signature| {
                    signature
                        .return_type
                        .as_ref()
                        .is_none_or(|it| it.name() == Some("void"))
                }),
                _ => value.evidence == Evidence::Stated,
            };
        }
        false
    }

    /// `serve(handler, port)` is a form of the language, unless a function of that name is declared or imported.
    pub(super) fn serve(&mut self, arguments: Arguments<'a>, span: Span) -> Value {
        let name = Ident {
            name: "serve",
            span: keyword(span, "serve"),
        };
        let meaning = self.meaning(name.name);
        let is_builtin = match meaning {
            Meaning::Global(global) => global.origin == Origin::Runtime,
            meaning => matches!(meaning, Meaning::Undefined),
        };
        let callee = self.callee(name, meaning).filter(|_| !is_builtin);
        for (index, argument) in arguments.iter().enumerate() {
            // `sfn` drops all but two arguments unread.
            self.within(
                |context| {
                    context.is_hidden |= index >= 2;
                    context.is_lowered = false;
                },
                |checker| match (argument.kind, &callee) {
                    (ExprKind::Name(name), _) if is_builtin && index == 0 => {
                        let meaning = checker.read(name);
                        checker.is_usable(
                            Ident {
                                name,
                                span: argument.span,
                            },
                            meaning,
                        );
                    }
                    (_, Some(callee)) if callee.is_plain() => {
                        let value = checker.infer(argument);
                        let ty = checker.model.nth(callee.callable.parameters, index);
                        let slot = Slot {
                            ty,
                            written: callee.written_parameter(index),
                        };
                        checker.fits(value, slot, name.span, Fate::Builds);
                    }
                    _ => _ = checker.infer(argument),
                },
            );
        }
        match callee {
            Some(callee) => self.callee_effects(&callee),
            None => self.builtin_effects(name, builtins::effects_of_call(name.name)),
        }
        callee.map_or(Value::UNKNOWN, |it| it.result())
    }
}

fn wrong_count(
    name: Ident<'_>,
    fewest: usize,
    most: usize,
    given: usize,
) -> sfnd_syntax::Diagnostic {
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
