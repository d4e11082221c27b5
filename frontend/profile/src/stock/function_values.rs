//! A function named where a value belongs.

use sfnd_rules::calls::Callee;
use sfnd_rules::externs::is_c_primitive;
use sfnd_rules::taxonomy::{PURE, effect_covers};
use sfnd_rules::wording::counted;
use sfnd_rules::{Container, Context, Role};
use sfnd_semantics::{Declared, LocalKind, Origin, Resolution};
use sfnd_syntax::ast::{Expr, ExprKind, Ident};
use sfnd_syntax::{FunctionType, Qualifier, Signature, Type};

use super::Stock;
use crate::Change;
use crate::grade::is_c_callback;
use crate::sfn::{Provenance, Sfn};
use crate::verdict::{Verdict, is_checked};

/// A code, a message and a help.
type Refusal = (&'static str, String, Option<String>);

impl<'a> Stock<'_, 'a> {
    #[inline]
    pub(super) fn function_as_value(
        &self,
        context: &mut Context<'_, 'a>,
        expression: &'a Expr<'a>,
        name: Ident<'a>,
        role: Role<'a>,
    ) {
        let semantics = context.semantics;
        let declared = match semantics.resolution(expression) {
            _ if matches!(role, Role::Receiver { .. }) => return,
            Resolution::Local(id) => match semantics[id].kind {
                LocalKind::Function(_, declared) => Some(declared),
                _ => return,
            },
            // To `sfn check`, an imported or prelude name is only a name.
            Resolution::Global(it)
                if matches!(it.origin, Origin::Imported(_) | Origin::Ambient) =>
            {
                None
            }
            Resolution::Global(it) => match it
                .declared
                .filter(|it| it.declaration.as_function().is_some())
            {
                None => return,
                function => function,
            },
            _ => return,
        };
        if let Some((code, message, help)) = self.refusal(context, name, declared, role) {
            self.reports
                .report(context, Verdict::rejected(code), |writer| {
                    let mut diagnostic = writer.at(name.span, message);
                    diagnostic.help = help;
                    diagnostic
                });
        }
    }

    /// `declared` is None for a name that `sfn check` knows nothing about.
    fn refusal(
        &self,
        context: &Context<'_, 'a>,
        name: Ident<'a>,
        declared: Option<Declared<'a>>,
        role: Role<'a>,
    ) -> Option<Refusal> {
        if let Role::Operand { parent } = role
            && let ExprKind::Cast { target, .. } = parent.kind
        {
            return address(
                self.sfn,
                name.name,
                declared?.declaration.as_function()?,
                target.ty,
            );
        }
        if !is_checked(&context.site) || self.is_handler(role) || is_c_callback(self.sfn, role) {
            return None;
        }
        let slot = match self.slot_seen(context) {
            Some(Type::Function(slot)) => Some(slot),
            _ => None,
        };
        let plain = declared
            .and_then(Declared::defined_function)
            .filter(|it| it.type_parameters.is_empty());
        match (plain, slot) {
            (Some(signature), Some(slot)) => misfit(self.sfn, name.name, signature, slot),
            (None, Some(_)) if declared.is_none() && self.sfn.may_have(Change::FunctionValues) => {
                let message = format!(
                    "`{}` is not of this file, so it cannot be a value",
                    name.name
                );
                Some(("E0843", message, Some("pass a lambda that calls it".into())))
            }
            _ => (declared.is_some() || slot.is_some()).then(|| not_a_value(name.name)),
        }
    }

    /// The first argument of the language's own `serve`.
    fn is_handler(&self, role: Role<'a>) -> bool {
        matches!(role, Role::Argument { call, index: 0 } if matches!(call.kind, ExprKind::Serve(_))
            && !matches!(self.sfn.semantics.resolution(call), Resolution::Local(_))
            && !self.sfn.semantics.resolution(call).declared().is_some_and(|it| it.is_in_module()))
    }

    /// The type that `sfn check` expects of the expression in hand.
    fn slot_seen(&self, context: &Context<'_, 'a>) -> Option<&'a Type> {
        let (sfn, mut depth) = (self.sfn, 0);
        let is_outermost = |role: &Role| {
            depth += usize::from(matches!(role, Role::Element { .. }));
            !matches!(role, Role::Element { .. } | Role::Branch { .. })
        };
        let mut written = match context.roles().find(is_outermost)? {
            Role::Initialiser(variable) => variable.annotation?.ty,
            Role::Default(it) if context.site.container == Container::Lambda => it.annotation?.ty,
            Role::Returned(_) => context.site.returns?.ty,
            Role::Assigned { assignment } => match assignment.kind {
                ExprKind::Assign { target, .. } => {
                    sfn.annotation_of(sfn.semantics.resolution(target))?
                }
                _ => return None,
            },
            Role::Argument { call, index } if !matches!(call.kind, ExprKind::Serve(_)) => {
                let callee = Callee::of(sfn.semantics, call)?;
                match (
                    sfn.provenance(&callee),
                    sfn.annotation_of(callee.resolution),
                ) {
                    (Provenance::Own, _) => callee.parameter(index)?.ty.as_ref()?,
                    (Provenance::Value, Some(Type::Function(it))) => it.parameters.get(index)?,
                    _ => return None,
                }
            }
            Role::Field { literal, field } => {
                let is_named =
                    matches!(literal.kind, ExprKind::Struct(it) if it.type_arguments.is_empty());
                let owner = sfn.semantics.ty(literal).declared();
                let is_seen = |it: Declared| sfn.is_own(it) || sfn.may_have(Change::FunctionValues);
                let owner = owner.filter(|it| is_named && it.is_struct() && is_seen(*it))?;
                &sfn.semantics
                    .model
                    .field(owner, None, field.name.name)?
                    .as_field()?
                    .ty
            }
            _ => return None,
        };
        for _ in 0..depth {
            let Type::Array(element) = written else {
                return None;
            };
            written = element;
        }
        Some(written)
    }
}

/// `function as target`
fn address(sfn: &Sfn, name: &str, function: &Signature, target: &Type) -> Option<Refusal> {
    let is_address = matches!(target, Type::Pointer { pointee, qualifier }
        if (matches!(**pointee, Type::Function(_)) || pointee.name() == Some("u8"))
            && (*qualifier == Qualifier::None || sfn.may_have(Change::CInterface)));
    if !is_address {
        return Some(not_a_value(name));
    }
    let help = "take the address of a plain function that calls it";
    (!function.type_parameters.is_empty()).then(|| {
        (
            "E0809",
            format!("`{name}` is generic, so it has no one address"),
            Some(help.into()),
        )
    })
}

fn not_a_value(name: &str) -> Refusal {
    let message =
        format!("`{name}` names a function, and `sfn` allows only a call of it in this place");
    let help = format!("pass a lambda that calls it; for C, `{name} as *u8` is a pointer to it");
    ("E0808", message, Some(help))
}

/// Why a function cannot stand for a value of a function type, if it cannot.
fn misfit<'a>(
    sfn: &Sfn<'_, 'a>,
    name: &str,
    function: &'a Signature,
    slot: &FunctionType,
) -> Option<Refusal> {
    if let Some(reason) = signature_difference(name, function, slot) {
        return Some((
            "E0839",
            format!("`{name}` is not a `{slot}`: {reason}"),
            None,
        ));
    }
    let result = function
        .return_type
        .iter()
        .filter(|it| it.name() != Some("void"));
    let is_struct = |ty: &'a Type| {
        let global = ty.name().and_then(|it| sfn.semantics.model.global(it));
        global.is_some_and(|it| it.declared.is_none_or(Declared::is_struct))
    };
    let mut types = function
        .parameters
        .iter()
        .filter_map(|it| it.ty.as_ref())
        .filter(|it| !(sfn.may_have(Change::FunctionValues) && is_struct(it)))
        .chain(result);
    let wide = types.find(|it| !fits_a_register(it))?;
    let message =
        format!("`{name}` cannot be a function value, since `{wide}` is in its signature");
    let help = "only numbers, booleans and pointers can be; wrap the call in a lambda";
    Some(("E0840", message, Some(help.into())))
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
