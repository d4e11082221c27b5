//! A function named where a value belongs.

use sfnd_syntax::ast::{Annotation, Expr, Ident};
use sfnd_syntax::{Diagnostic, FunctionType, Signature, Type};

use super::externs::is_c_primitive;
use super::names::Meaning;
use super::{Checker, Slot};
use crate::findings::{counted, type_error};
use crate::model::Origin;
use crate::taxonomy::{PURE, effect_covers};

impl<'a> Checker<'a> {
    pub(super) fn function_as_value(
        &mut self,
        name: Ident<'a>,
        meaning: Meaning<'a>,
        expected: Slot<'a>,
    ) {
        if self.context.is_hidden {
            return;
        }
        let slot = match expected.written {
            Some(Type::Function(slot)) => Some(slot),
            _ => None,
        };
        let defined = meaning.declared().and_then(|it| it.defined_function());
        let diagnostic = match (known_function(meaning), slot) {
            (Some(signature), Some(slot))
                if defined.is_some() && signature.type_parameters.is_empty() =>
            {
                misfit(name, signature, slot)
            }
            (Some(_), _) => Some(not_a_value(name)),
            (None, Some(_)) => is_foreign(meaning).then(|| not_a_value(name)),
            (None, None) => None,
        };
        diagnostic.into_iter().for_each(|it| self.reject(it));
    }

    /// Checks `function as T`, and says whether the operand was a function.
    pub(super) fn function_address(
        &mut self,
        operand: &'a Expr<'a>,
        target: &Annotation<'_>,
    ) -> bool {
        let Some(function @ Ident { name, .. }) = operand.as_name() else {
            return false;
        };
        let Some(signature) = known_function(self.meaning(name)) else {
            return false;
        };
        let is_address = matches!(target.ty, Type::Pointer { pointee, mutable: false }
            if matches!(**pointee, Type::Function(_)) || pointee.name() == Some("u8"));
        if !is_address {
            self.reject(not_a_value(function));
        } else if !signature.type_parameters.is_empty() {
            let message = format!("`{name}` is generic, so it has no one address");
            let help = "take the address of a plain function that calls it";
            self.reject(type_error("E0809", operand.span, message).with_help(help));
        }
        true
    }
}

/// To `sfn check`, an imported or prelude name is only a name.
fn is_foreign(meaning: Meaning<'_>) -> bool {
    matches!(meaning, Meaning::Global(it) if matches!(it.origin, Origin::Imported(_) | Origin::Runtime))
}

fn known_function(meaning: Meaning<'_>) -> Option<&Signature> {
    meaning
        .declared()
        .filter(|_| !is_foreign(meaning))?
        .declaration
        .as_function()
}

fn not_a_value(name: Ident<'_>) -> Diagnostic {
    let Ident { name, span } = name;
    type_error(
        "E0808",
        span,
        format!("the function `{name}` cannot be used as a value here"),
    )
    .with_help(format!(
        "wrap it in a lambda, or take its address for C with `{name} as *u8`"
    ))
}

/// Why a function cannot stand for a value of a function type, if it cannot.
fn misfit(name: Ident<'_>, function: &Signature, slot: &FunctionType) -> Option<Diagnostic> {
    if let Some(reason) = signature_difference(name.name, function, slot) {
        let message = format!("`{}` is not a `{slot}`: {reason}", name.name);
        return Some(type_error("E0839", name.span, message));
    }
    let result = function
        .return_type
        .iter()
        .filter(|it| it.name() != Some("void"));
    let mut types = function
        .parameters
        .iter()
        .filter_map(|it| it.ty.as_ref())
        .chain(result);
    let wide = types.find(|it| !fits_a_register(it))?;
    let message = format!(
        "`{}` cannot be a function value, since `{wide}` is in its signature",
        name.name
    );
    let help = "only numbers, booleans and pointers can be; wrap the call in a lambda";
    Some(type_error("E0840", name.span, message).with_help(help))
}

fn signature_difference(name: &str, function: &Signature, slot: &FunctionType) -> Option<String> {
    if function.is_async {
        return Some("it is async".into());
    }
    if name == "main" {
        return Some("it is the program's entry point".into());
    }
    if function.parameters.len() != slot.parameters.len() {
        return Some(format!(
            "it takes {}",
            counted(function.parameters.len(), "argument")
        ));
    }
    let mut pairs = function.parameters.iter().zip(&slot.parameters);
    if let Some((parameter, wanted)) =
        pairs.find(|(it, wanted)| !same(it.ty.as_ref(), Some(wanted)))
    {
        return Some(format!(
            "its parameter `{}` is not a `{wanted}`",
            parameter.name
        ));
    }
    if !same(function.return_type.as_ref(), slot.return_type.as_ref()) {
        return Some("it returns another type".into());
    }
    let is_allowed =
        |effect: &str| effect == PURE || slot.effects.iter().any(|it| effect_covers(it, effect));
    let excess = function.effects.iter().find(|it| !is_allowed(it))?;
    Some(format!("it has the effect `{excess}`"))
}

/// Types are compared as written, but for the two spellings of a boolean and of nothing.
fn same(left: Option<&Type>, right: Option<&Type>) -> bool {
    let synonym = |ty: Option<&Type>| match ty.map(Type::name) {
        None | Some(Some("void")) => Some("void"),
        Some(Some("bool" | "boolean")) => Some("boolean"),
        _ => None,
    };
    left == right || (synonym(left).is_some() && synonym(left) == synonym(right))
}

fn fits_a_register(ty: &Type) -> bool {
    matches!(ty, Type::Pointer { .. })
        || ty
            .name()
            .is_some_and(|it| is_c_primitive(it) || matches!(it, "number" | "boolean" | "ptr"))
}
