//! A method has the signature that its interface gives it.

use sfnd_semantics::{Declared, Member, Ty};
use sfnd_syntax::Diagnostic;
use sfnd_syntax::ast::{self, Annotation, Ident};

use crate::Context;
use crate::wording::Writer;

pub struct Problem<'a> {
    pub method: Ident<'a>,
    /// Where the struct names the interface.
    pub claim: &'a Annotation<'a>,
    pub interface: Declared<'a>,
    pub found: Signature<'a>,
    pub expected: Signature<'a>,
}

/// Without `self`.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub parameters: &'a [Ty<'a>],
    pub result: Ty<'a>,
}

impl<'a> Signature<'a> {
    fn of(method: &Member<'a>, ty: Ty<'a>) -> Option<Self> {
        let callable = ty.callable()?;
        Some(Signature {
            parameters: callable
                .parameters
                .get(usize::from(method.takes_self())..)?,
            result: callable.result,
        })
    }
}

pub(crate) fn conform<'a>(
    context: &mut Context<'_, 'a>,
    owner: &'a ast::Struct<'a>,
    own: &'a Member<'a>,
    claim: &'a Annotation<'a>,
) {
    let model = &context.semantics.model;
    let is_plain = |it: &Member| {
        it.as_method()
            .is_some_and(|it| it.signature.type_parameters.is_empty())
    };
    if let Some(claimed) = context.semantics.annotation(claim).nominal()
        && let Some(required) = model.method(claimed.declared, own.name())
        && is_plain(own)
        && is_plain(required)
        && !claimed.declared.declaration.is_incomplete
        && let Some(found) = Signature::of(own, own.ty)
        && let Some(expected) = Signature::of(required, model.member_type(required, claimed))
    {
        // `Self` in the interface stands for the struct.
        let differ = |found: Ty<'a>, expected: Ty<'a>| {
            model.differ(found, expected) && !mentions(expected, claimed.declared)
        };
        let mut pairs = found.parameters.iter().zip(expected.parameters);
        if (found.parameters.len() != expected.parameters.len()
            || pairs.any(|(found, expected)| differ(*found, *expected))
            || differ(found.result, expected.result))
            && let Some(method) = owner.methods.iter().find(|it| it.name.name == own.name())
        {
            context.report(Problem {
                method: method.name,
                claim,
                interface: claimed.declared,
                found,
                expected,
            });
        }
    }
}

fn mentions<'a>(ty: Ty<'a>, declared: Declared<'a>) -> bool {
    let mut found = ty.declared() == Some(declared);
    ty.for_each_part(&mut |part| found = found || mentions(part, declared));
    found
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let [found, expected] = [self.found, self.expected].map(|it| {
            format!(
                "fn({}) -> {}",
                sfnd_syntax::joined(it.parameters, ", "),
                it.result
            )
        });
        let (method, interface) = (self.method.name, self.interface.name());
        let message =
            format!("`{method}` is a `{found}`, but `{interface}` declares a `{expected}`");
        (writer.at(self.method.span, message))
            .with_related(self.claim.span, "expected because of this")
    }
}
