//! Fields, methods and variants exist, and a literal gives each field.

use rustc_hash::FxHashSet;
use sfnd_semantics::{Declared, Fit, Home, Resolution, Semantics, Ty};
use sfnd_syntax::ast::{Expr, ExprKind, FieldValue, Ident, Pattern, PatternKind, StructLiteral};
use sfnd_syntax::{Diagnostic, Span};

use crate::annotations::unknown_type;
use crate::wording::{Writer, listed};
use crate::{Context, Role};

pub enum Problem<'a> {
    NoField {
        object: &'a Expr<'a>,
        name: Ident<'a>,
    },
    MethodAsField {
        object: &'a Expr<'a>,
        name: Ident<'a>,
    },
    /// Of a value, a type or a namespace.
    NoMethod {
        object: &'a Expr<'a>,
        name: Ident<'a>,
    },
    /// `text.trim()`, where `trim` is a function in scope.
    FunctionAsMethod {
        call: &'a Expr<'a>,
        object: &'a Expr<'a>,
        name: Ident<'a>,
        function: Declared<'a>,
    },
    NoVariant {
        owner: Declared<'a>,
        name: Ident<'a>,
    },
    /// In a literal or a pattern.
    NoFieldToFill { shape: Shape<'a>, name: Ident<'a> },
    FieldsLeftOut {
        shape: Shape<'a>,
        literal: &'a Expr<'a>,
        name: Ident<'a>,
        given: &'a [FieldValue<'a>],
    },
    /// The name before the braces of a literal.
    UnknownStruct(Ident<'a>),
}

/// A struct, or one variant of an enum.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub owner: Declared<'a>,
    pub variant: Option<u32>,
}

#[inline]
pub(crate) fn member<'a>(
    context: &mut Context<'_, 'a>,
    expression: &'a Expr<'a>,
    object: &'a Expr<'a>,
    name: Ident<'a>,
    role: Role<'a>,
) {
    let is_called = matches!(role, Role::Callee { .. });
    let (exists, is_builtin) = match context.semantics.resolution(expression) {
        Resolution::Missing => (false, false),
        Resolution::Member(it) if it.as_method().is_some() && !is_called => {
            (true, it.owner.home == Home::Builtin)
        }
        // `items.length()`
        Resolution::Member(it)
            if it.as_field().is_some() && is_called && it.owner.home == Home::Builtin =>
        {
            (false, true)
        }
        _ => return,
    };
    context.report(match context.semantics.ty(object) {
        Ty::Static(owner) if exists || owner.declaration.is_incomplete => return,
        Ty::Static(&owner) if owner.is_enum() => Problem::NoVariant { owner, name },
        ty if is_called => match (
            role,
            context
                .semantics
                .model
                .global(name.name)
                .and_then(|it| it.declared),
        ) {
            (Role::Callee { call }, Some(function))
                if !matches!(ty, Ty::Static(_)) && function.declaration.as_function().is_some() =>
            {
                Problem::FunctionAsMethod {
                    call,
                    object,
                    name,
                    function,
                }
            }
            _ => Problem::NoMethod { object, name },
        },
        _ if exists && !is_builtin => Problem::MethodAsField { object, name },
        _ => Problem::NoField { object, name },
    });
}

pub(crate) fn struct_literal<'a>(
    context: &mut Context<'_, 'a>,
    expression: &'a Expr<'a>,
    literal: &'a StructLiteral<'a>,
) {
    let semantics = context.semantics;
    let resolution = semantics.resolution(expression);
    match (semantics.ty(expression).declared(), literal.path) {
        (Some(owner), &[.., name]) => {
            let variant = variant_of(resolution);
            fields(
                context,
                expression,
                Shape { owner, variant },
                name,
                literal.fields,
            );
        }
        (None, &[name]) if matches!(resolution, Resolution::Missing) => {
            context.report(Problem::UnknownStruct(name));
        }
        _ => variant_path(context, literal.path, resolution),
    }
}

pub(crate) fn object_literal<'a>(
    context: &mut Context<'_, 'a>,
    expression: &'a Expr<'a>,
    given: &'a [FieldValue<'a>],
) {
    if let Some(owner) = context.semantics.ty(expression).declared() {
        let name = Ident {
            name: owner.name(),
            span: crate::wording::keyword(expression.span, "{"),
        };
        let variant = None;
        fields(context, expression, Shape { owner, variant }, name, given);
    }
}

pub(crate) fn pattern<'a>(context: &mut Context<'_, 'a>, pattern: &'a Pattern<'a>) {
    let semantics = context.semantics;
    let PatternKind::Destructure {
        path: path @ &[.., last],
        fields,
    } = pattern.kind
    else {
        return;
    };
    let resolution = semantics.resolution_of(last);
    let Some(shape) = Shape::named(resolution) else {
        return variant_path(context, path, resolution);
    };
    for name in fields.iter().map(|it| it.name) {
        if shape.lacks(semantics, name) {
            context.report(Problem::NoFieldToFill { shape, name });
        }
    }
}

fn variant_path<'a>(context: &mut Context<'_, 'a>, path: &[Ident<'a>], last: Resolution<'a>) {
    if let (&[first, name], Resolution::Missing) = (path, last)
        && let Some(Shape { owner, .. }) = Shape::of_type(context.semantics.resolution_of(first))
        && !owner.declaration.is_incomplete
    {
        context.report(Problem::NoVariant { owner, name });
    }
}

fn fields<'a>(
    context: &mut Context<'_, 'a>,
    literal: &'a Expr<'a>,
    shape: Shape<'a>,
    name: Ident<'a>,
    given: &'a [FieldValue<'a>],
) {
    let semantics = context.semantics;
    let mut known = 0;
    for field in given {
        // A field that exists has told its value what to be, unless its own type is unknown.
        if semantics.expected(field.value).is_unknown() && shape.lacks(semantics, field.name) {
            context.report(Problem::NoFieldToFill {
                shape,
                name: field.name,
            });
        } else {
            known += 1;
        }
    }
    if !context.site.in_pattern
        && shape.owner.fields(shape.variant).nth(known).is_some()
        && !semantics.module.contains_error(literal.span)
        && shape.left_out(given).next().is_some()
    {
        context.report(Problem::FieldsLeftOut {
            shape,
            literal,
            name,
            given,
        });
    }
}

fn variant_of(resolution: Resolution<'_>) -> Option<u32> {
    match resolution {
        Resolution::Member(member) => member.variant_index(),
        _ => None,
    }
}

impl<'a> Shape<'a> {
    /// What the last name of a pattern's or a literal's path stands for.
    pub(crate) fn named(resolution: Resolution<'a>) -> Option<Self> {
        match resolution {
            Resolution::Member(member) => Some(Shape {
                owner: member.owner,
                variant: Some(member.variant_index()?),
            }),
            _ => Shape::of_type(resolution).filter(|it| it.owner.is_struct()),
        }
    }

    fn of_type(resolution: Resolution<'a>) -> Option<Self> {
        match resolution {
            Resolution::Global(&sfnd_semantics::Global {
                ty: Ty::Static(&owner),
                ..
            }) => Some(Shape {
                owner,
                variant: None,
            }),
            _ => None,
        }
    }

    fn lacks(self, semantics: &Semantics<'a>, name: Ident<'a>) -> bool {
        !self.owner.declaration.is_incomplete
            && !name.is_missing()
            && (semantics.model.field(self.owner, self.variant, name.name)).is_none()
    }

    fn field_names(self) -> impl Iterator<Item = &'a str> {
        self.owner.fields(self.variant).map(|it| it.name.as_str())
    }

    fn left_out(self, given: &[FieldValue<'a>]) -> impl Iterator<Item = &'a str> {
        let given: FxHashSet<_> = given.iter().map(|it| it.name.name).collect();
        self.field_names().filter(move |it| !given.contains(it))
    }

    pub fn name(self) -> String {
        match self
            .variant
            .and_then(|it| self.owner.variants().get(it as usize))
        {
            Some(variant) => format!("{}.{}", self.owner.name(), variant.name),
            None => self.owner.name().to_owned(),
        }
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match *self {
            Problem::NoField { object, name } => {
                let (subject, owner) = subject(writer.semantics, object);
                if owner.is_some_and(|it| writer.semantics.model.method(it, name.name).is_some()) {
                    return uncalled(writer, &subject, name);
                }
                let fields = || owner.into_iter().flat_map(|it| it.fields(None));
                absent(writer, &subject, "field", name, || {
                    fields().map(|it| it.name.as_str())
                })
            }
            Problem::MethodAsField { object, name } => {
                uncalled(writer, &subject(writer.semantics, object).0, name)
            }
            Problem::NoMethod { object, name } => {
                let (subject, owner) = subject(writer.semantics, object);
                absent(writer, &subject, "method", name, || {
                    owner.into_iter().flat_map(Declared::method_names)
                })
            }
            Problem::FunctionAsMethod {
                call,
                object,
                name,
                function,
            } => {
                let (subject, _) = subject(writer.semantics, object);
                let message = format!(
                    "`{subject}` has no method `{0}`; `{0}` is a function",
                    name.name
                );
                as_function_call(
                    writer,
                    writer.at(name.span, message),
                    call,
                    object,
                    name,
                    function,
                )
            }
            Problem::NoVariant { owner, name } => {
                absent(writer, owner.name(), "variant", name, || {
                    owner.variant_names()
                })
            }
            Problem::NoFieldToFill { shape, name } => {
                absent(writer, &shape.name(), "field", name, || shape.field_names())
            }
            Problem::FieldsLeftOut {
                shape, name, given, ..
            } => {
                let message = format!(
                    "this `{}` leaves out {}",
                    name.name,
                    listed(shape.left_out(given))
                );
                (writer.at(name.span, message))
                    .with_help("fields have no defaults; give each a value")
            }
            Problem::UnknownStruct(name) => unknown_type(writer, name.name, name.span),
        }
    }
}

fn uncalled(writer: &Writer<'_, '_>, subject: &str, Ident { name, span }: Ident<'_>) -> Diagnostic {
    (writer.at(
        span,
        format!("`{name}` is a method of `{subject}`, and is not called"),
    ))
    .with_help(format!("call it as `{name}(..)`"))
}

/// Offers `name(object, ..)`, where that is sure to be the call that was meant.
fn as_function_call<'a>(
    writer: &Writer<'_, 'a>,
    diagnostic: Diagnostic,
    call: &'a Expr<'a>,
    object: &'a Expr<'a>,
    name: Ident<'a>,
    function: Declared<'a>,
) -> Diagnostic {
    let (semantics, advice) = (writer.semantics, format!("call it as `{}(..)`", name.name));
    let ExprKind::Call { arguments, .. } = call.kind else {
        return diagnostic;
    };
    let takes_it = semantics
        .model
        .type_of(function)
        .callable()
        .is_some_and(|it| {
            (it.required as usize..=it.parameters.len()).contains(&(arguments.len() + 1))
                && semantics.model.fit(semantics.ty(object), it.parameter(0)) == Fit::Yes
        });
    let head = Span::new(call.span.start, name.span.end + 1);
    let receiver = object.span.text(writer.text);
    let is_hidden = semantics.has_local(name.name, name.span.start);
    match takes_it && !is_hidden && head.text(writer.text) == format!("{receiver}.{}(", name.name) {
        true => {
            let comma = if arguments.is_empty() { "" } else { ", " };
            diagnostic.with_edit(advice, head, format!("{}({receiver}{comma}", name.name))
        }
        false => diagnostic.with_suggestion(advice),
    }
}

/// What to call the thing before a dot, and the declaration that lists its members.
fn subject<'a>(semantics: &Semantics<'a>, object: &Expr<'_>) -> (String, Option<Declared<'a>>) {
    let ty = semantics.ty(object).target();
    let mut last = None;
    semantics
        .model
        .for_each_owner(ty, &mut |it| last = Some(it.declared));
    match ty {
        Ty::Static(&owner)
        | Ty::Nominal(&sfnd_semantics::Nominal {
            declared: owner, ..
        }) => (owner.name().to_owned(), Some(owner)),
        _ => (ty.to_string(), last),
    }
}

fn absent<'a, Names: Iterator<Item = &'a str>>(
    writer: &Writer<'_, 'a>,
    subject: &str,
    noun: &str,
    Ident { name, span }: Ident<'a>,
    present: impl Fn() -> Names,
) -> Diagnostic {
    let advice = match listed(present()) {
        names if names.is_empty() => format!("it has no {noun}s"),
        names if !names.contains(',') => format!("its only {noun} is {names}"),
        names => format!("its {noun}s are {names}"),
    };
    let diagnostic = writer.at(span, format!("`{subject}` has no {noun} `{name}`"));
    (writer.speller).advise(diagnostic.with_suggestion(advice), name, present())
}
