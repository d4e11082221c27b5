//! Calls of functions and of function values, and the names of functions and parameters.

use sfnd_rules::calls::Callee;
use sfnd_rules::{Context, Role, Site};
use sfnd_semantics::{Global, Home, LocalKind, Origin, Resolution, Ty, builtins};
use sfnd_syntax::Type;
use sfnd_syntax::ast::{Expr, ExprKind, Function, ImportedName, Parameter, StmtKind};

use super::limit::{
    Finding, IMPORT_CLASH, RESERVED_NAME, RUNTIME_FUNCTION, UNCALLABLE_VALUE, UNLIFTED_FUNCTION,
};
use super::view::View;
use super::{copies, generics, lambdas, methods, untyped};

/// The functions of the prelude whose signatures the generator has a copy of.
pub(crate) const KNOWN_TO_GENERATOR: [&str; 6] = [
    "char_at",
    "char_code",
    "char_from_code",
    "find_char",
    "record_eq_flag_message",
    "string_starts_with",
];

pub(super) fn call<'a>(
    view: &View<'_, 'a>,
    site: &Site<'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let ExprKind::Call {
        callee: named,
        arguments,
        ..
    } = it.kind
    else {
        return None;
    };
    if let ExprKind::Member { object, member } = named.kind
        && let Some(finding) = methods::call(view, site, it, object, member, role)
    {
        return Some(finding);
    }
    let Some(callee) = Callee::of(view.semantics, it) else {
        return runtime_function(view, named, arguments);
    };
    if callee.declared.is_none() {
        return function_value(view, named).or_else(|| lambdas::shown_result(view, it, role));
    }
    runtime_function(view, named, arguments)
        .or_else(|| generics::call(view, site, &callee, arguments))
        .or_else(|| generics::method_result(view, &callee))
        .or_else(|| copies::passed(view, it, &callee, role))
        .or_else(|| untyped::arguments(view, &callee, arguments))
}

fn runtime_function<'a>(
    view: &View<'_, 'a>,
    callee: &'a Expr<'a>,
    arguments: &[&Expr<'_>],
) -> Option<Finding> {
    let Resolution::Global(global) = view.semantics.resolution(callee) else {
        return None;
    };
    let name = callee.as_name()?.name;
    let is_of_runtime = match global.declared {
        Some(declared) => {
            declared.home == Home::Runtime && declared.declaration.as_function().is_some()
        }
        None => global.origin == Origin::Ambient,
    };
    if !is_of_runtime || builtins::is_helper(name) {
        return None;
    }
    let (limit, message, help) = match (name, arguments.len()) {
        ("find_char", 2) => (
            RUNTIME_FUNCTION.suspected(),
            "`sfn` leaves out the default of `find_char`, so the search may start anywhere"
                .to_owned(),
            "pass `0` as the third argument",
        ),
        _ if global.origin != Origin::Ambient && global.origin != Origin::Imported(name) => {
            return None;
        }
        // Any declaration that is loaded gives it the signature.
        _ if KNOWN_TO_GENERATOR.contains(&name) || !view.sfn.namesakes(name).is_empty() => {
            return None;
        }
        _ => (
            RUNTIME_FUNCTION,
            format!("`sfn` cannot call the runtime's `{name}` from outside the runtime"),
            "import a function that does this from a capsule such as `sfn/strings`, or write your own",
        ),
    };
    Some(limit.at(callee.span, message, help))
}

/// It must be a variable or a field whose type is written out, result and all, or a variable set to a lambda.
fn function_value<'a>(view: &View<'_, 'a>, callee: &'a Expr<'a>) -> Option<Finding> {
    let ty @ Ty::Function(_) = view.semantics.widened_ty(callee) else {
        return None;
    };
    let written = match (callee.kind, view.semantics.resolution(callee)) {
        (ExprKind::Lambda(_), _) => return None,
        (_, Resolution::Local(id)) => match view.semantics[id].kind {
            LocalKind::Let(it) => match it.value.map(|it| it.kind) {
                Some(ExprKind::Lambda(_)) => return None,
                Some(ExprKind::Await(_)) if it.annotation.is_none() => return None,
                _ => it.annotation.map(|it| it.ty),
            },
            LocalKind::Parameter(it) => Some(it.annotation?.ty),
            _ => None,
        },
        (ExprKind::Member { .. }, _) => Some(&view.member(callee)?.as_field()?.ty),
        (_, global @ Resolution::Global(_)) => view.sfn.annotation_of(global).map(|_| None)?,
        (ExprKind::Name(_), _) => return None,
        _ => None,
    };
    let (message, help) = match written {
        Some(Type::Function(function)) if function.return_type.is_some() => return None,
        Some(Type::Function(_)) => (
            "`sfn` cannot call a function whose type names no result",
            "add `-> void` to the type".to_owned(),
        ),
        _ => (
            "`sfn` does not know the type of the function that is called here",
            format!("first bind it to a variable with its type: `let function: {ty} = ..;`"),
        ),
    };
    Some(UNCALLABLE_VALUE.at(callee.span, message, help))
}

/// The name of a nested or an imported function.
#[inline]
pub(super) fn name<'a>(
    view: &View<'_, 'a>,
    context: &Context<'_, 'a>,
    it: &'a Expr<'a>,
    role: Role<'a>,
) -> Option<Finding> {
    let (Ty::Function(_), ExprKind::Name(name)) = (view.ty(it), it.kind) else {
        return None;
    };
    match view.semantics.resolution(it) {
        Resolution::Local(id) if matches!(view.semantics[id].kind, LocalKind::Function(..)) => {
            let place = lambdas::unlifted_place(context)?;
            Some(UNLIFTED_FUNCTION.at(
                it.span,
                format!("`sfn` does not find the nested function `{name}` {place}"),
                "bind its result to a variable first, or move it to the top level",
            ))
        }
        Resolution::Global(Global {
            origin: Origin::Imported(_),
            declared: Some(declared),
            ..
        }) if matches!(role, Role::Argument { .. })
            && declared.defined_function().is_some()
            && matches!(view.semantics.expected(it), Ty::Function(_)) =>
        {
            Some(UNCALLABLE_VALUE.at(
                it.span,
                format!("`sfn` cannot pass the imported function `{name}` as a value"),
                "pass a lambda that calls it",
            ))
        }
        _ => None,
    }
}

pub(super) fn import<'a>(view: &View<'_, 'a>, imported: &'a ImportedName<'a>) -> Option<Finding> {
    let local = imported.local();
    view.own_function("", local.name)?;
    view.sfn.namesakes(imported.name.name).first()?;
    Some(IMPORT_CLASH.at(
        local.span,
        format!(
            "`{}` is both imported and declared in this file, which `sfn` cannot build",
            local.name
        ),
        "remove the import, or rename it with `as`",
    ))
}

/// `sfn` calls its temporaries `t0`, `t1` and so on, and its variables `l0`, `l1`.
#[inline]
pub(super) fn parameter_name<'a>(
    view: &View<'_, 'a>,
    function: &'a Function<'a>,
    parameter: &Parameter<'a>,
) -> Option<Finding> {
    let name = parameter.name.name;
    let (prefix, digits) = name.split_at_checked(1)?;
    let number: usize = digits
        .parse()
        .ok()
        .filter(|it| matches!(prefix, "t" | "l") && format!("{it}") == digits)?;
    let statements = function.body.statements.iter();
    let mut taken = statements
        .filter(|it| matches!(it.kind, StmtKind::Let(_)))
        .count();
    if prefix == "t" {
        taken = 0;
        sfnd_semantics::visit::block(&function.body, &mut |it| {
            let is_loaded = view.variable(it).is_some();
            taken += usize::from(
                is_loaded || matches!(it.kind, ExprKind::Binary { .. } | ExprKind::Index { .. }),
            );
        });
    }
    (number < taken).then(|| {
        RESERVED_NAME.at(
            parameter.name.span,
            format!("`sfn` uses the name `{name}` itself in this function"),
            "rename the parameter",
        )
    })
}
