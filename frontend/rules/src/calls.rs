//! What a call goes to, and how many arguments it gives.

use sfnd_semantics::{Callable, Declared, LocalKind, Member, Resolution, Semantics};
use sfnd_syntax::ast::{Expr, ExprKind, Ident};
use sfnd_syntax::{Diagnostic, Parameter, Signature, Span};

use crate::Context;
use crate::wording::{Writer, counted};

pub enum Problem<'a> {
    ArgumentCount { callee: Callee<'a>, given: usize },
}

#[derive(Clone, Copy)]
pub struct Callee<'a> {
    /// The name before the parenthesis. Empty if there is none, as in `handlers[0]()`.
    pub name: Ident<'a>,
    pub resolution: Resolution<'a>,
    /// With its type arguments put in, and without `self` where a receiver gives that.
    pub callable: &'a Callable<'a>,
    /// The function, or the type that has the method. Absent for a function value.
    pub declared: Option<(Declared<'a>, &'a Signature)>,
    pub method: Option<&'a Member<'a>>,
}

impl<'a> Callee<'a> {
    /// Of a call or of `serve(..)`, if it is known to be a function.
    pub fn of(semantics: &Semantics<'a>, call: &'a Expr<'a>) -> Option<Self> {
        let (callee, name) = match call.kind {
            ExprKind::Call { callee, .. } => (callee, called_name(callee)),
            ExprKind::Serve(_) => (call, call.last_name()?),
            _ => return None,
        };
        let resolution = semantics.resolution(callee);
        let ty = match (call.kind, resolution) {
            (ExprKind::Serve(_), Resolution::Global(global)) => global.ty,
            (ExprKind::Serve(_), Resolution::Local(id)) => semantics[id].ty,
            _ => semantics.ty(callee),
        };
        let callable = ty.present().callable()?;
        let function = |it: Declared<'a>| Some((it, it.declaration.as_function()?));
        let (declared, method) = match resolution {
            Resolution::Global(global) => (global.declared.and_then(function), None),
            Resolution::Local(id) => match semantics[id].kind {
                LocalKind::Function(_, declared) => (function(declared), None),
                _ => (None, None),
            },
            Resolution::Member(member) => match member.as_method() {
                Some(method) => (Some((member.owner, &method.signature)), Some(member)),
                None => (None, None),
            },
            _ => (None, None),
        };
        Some(Callee {
            name,
            resolution,
            callable,
            declared,
            method,
        })
    }

    pub fn signature(&self) -> Option<&'a Signature> {
        self.declared.map(|(_, signature)| signature)
    }

    /// The declaration of the parameter that takes the argument at `index`.
    pub fn parameter(&self, index: usize) -> Option<&'a Parameter> {
        let declared = &self.signature()?.parameters;
        declared.get(
            index
                + declared
                    .len()
                    .saturating_sub(self.callable.parameters.len()),
        )
    }
}

/// The name that a callee is or ends in.
pub fn called_name<'a>(callee: &Expr<'a>) -> Ident<'a> {
    let (name, span) = ("", callee.span);
    match callee.kind {
        ExprKind::Member { member, .. } => member,
        _ => callee.as_name().unwrap_or(Ident { name, span }),
    }
}

#[inline]
fn takes(callable: &Callable<'_>, arguments: usize) -> bool {
    arguments >= callable.required as usize
        && (callable.is_variadic || arguments <= callable.parameters.len())
}

/// Where the finding stands that a call has too few arguments or too many, if it has.
pub fn miscounted<'a>(semantics: &Semantics<'a>, call: &'a Expr<'a>) -> Option<Span> {
    let ExprKind::Call { arguments, .. } = call.kind else {
        return None;
    };
    let callee = Callee::of(semantics, call)?;
    (!takes(callee.callable, arguments.len())).then_some(callee.name.span)
}

#[inline]
pub(crate) fn argument_count<'a>(
    context: &mut Context<'_, 'a>,
    call: &'a Expr<'a>,
    callee: &Expr<'_>,
) {
    let semantics = context.semantics;
    if let ExprKind::Call { arguments, .. } = call.kind
        && let Some(callable) = semantics.ty(callee).present().callable()
        && !takes(callable, arguments.len())
        && !semantics.module.contains_error(call.span)
        && let Some(callee) = Callee::of(semantics, call)
        && !callee
            .declared
            .is_some_and(|it| it.0.declaration.is_incomplete)
    {
        let given = arguments.len();
        context.report(Problem::ArgumentCount { callee, given });
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let Problem::ArgumentCount { callee, given } = *self;
        let (fewest, most) = (
            callee.callable.required as usize,
            callee.callable.parameters.len(),
        );
        let range = if callee.callable.is_variadic {
            "at least ".to_owned()
        } else if fewest == most {
            String::new()
        } else {
            format!("{fewest} to ")
        };
        let subject = match callee.name.name {
            "" => "this function".to_owned(),
            name => format!("`{name}`"),
        };
        let most = counted(most, "argument");
        writer.at(
            callee.name.span,
            format!("{subject} takes {range}{most}, but is given {given}"),
        )
    }
}
