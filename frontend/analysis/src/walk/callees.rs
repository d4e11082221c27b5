//! What a call goes to, and how much of that `sfn check` knows.

use sfnd_syntax::ast::{Expr, ExprKind, Ident};
use sfnd_syntax::{Signature, Type};

use super::members::calling_unknown_method;
use super::names::{Meaning, names_primitive};
use super::{Checker, Evidence, Fate, Value};
use crate::model::{Callable, Declared, List, Origin, Space, Ty};

#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    pub name: Ident<'a>,
    pub callable: Callable<'a>,
    pub source: Source<'a>,
    /// Absent for a function value.
    pub declared: Option<(Declared<'a>, &'a Signature)>,
}

/// Where a callee comes from, which decides how much `sfn check` knows of it.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Own,
    /// Declared under this name. `sfn check` loses a function that is exported under another, but
    /// then no call of it builds, so a mistake in one is as severe.
    Provided(&'a str),
    Runtime,
    Method,
    /// A variable or a field, with the type that it is annotated with.
    Value(Option<&'a Type>),
}

impl<'a> Callee<'a> {
    pub(super) fn signature(&self) -> Option<&'a Signature> {
        self.declared.map(|(_, signature)| signature)
    }

    /// The functions whose calls `sfn check` checks in full: of this file, not extern and not generic.
    pub(super) fn is_plain(&self) -> bool {
        matches!(self.source, Source::Own)
            && self.declared.is_some_and(|(declared, signature)| {
                declared.defined_function().is_some() && signature.type_parameters.is_empty()
            })
    }

    pub(super) fn written_parameter(&self, index: usize) -> Option<&'a Type> {
        match self.source {
            Source::Own => self.signature()?.parameters.get(index)?.ty.as_ref(),
            Source::Value(Some(Type::Function(function))) => function.parameters.get(index),
            _ => None,
        }
    }

    pub(super) fn result(&self) -> Value {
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
    pub(super) fn callee(&mut self, name: Ident<'a>, meaning: Meaning<'a>) -> Option<Callee<'a>> {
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
                Origin::Imported(_) | Origin::Implicit => Source::Provided(declared.name()),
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

    pub(super) fn instance_callee(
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

    pub(super) fn method(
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

    /// `sfn check` knows a fact of an imported function only if every loaded function of that name shares it.
    pub(super) fn sfn_knows(&mut self, name: &'a str, fact: impl Fn(&Signature) -> bool) -> bool {
        let namesakes = self.model.namesakes(name);
        let mut functions = namesakes
            .iter()
            .filter_map(|it| it.defined_function())
            .peekable();
        functions.peek().is_some() && functions.all(fact)
    }

    pub(super) fn sfn_knows_void(&mut self, call: &'a Expr<'a>, value: Value) -> bool {
        let (Ty::VOID, ExprKind::Call { callee, .. }) = (value.ty, call.kind) else {
            return false;
        };
        let Some(name) = callee.as_name() else {
            return false;
        };
        let meaning = self.meaning(name.name);
        match self.callee(name, meaning).map(|it| it.source) {
            Some(Source::Provided(name)) => self.sfn_knows(name, |signature| {
                (signature.return_type.as_ref()).is_none_or(|it| it.name() == Some("void"))
            }),
            _ => value.evidence == Evidence::Stated,
        }
    }
}
