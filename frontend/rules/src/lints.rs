//! Decorators, bare assertions and the old form of interpolation.

use sfnd_semantics::{Declared, Model};
use sfnd_syntax::ast::{Decorator, Expr, ExprKind, Ident, Item, ItemKind, Stmt};
use sfnd_syntax::{Diagnostic, Signature, Span};

use crate::wording::{Writer, keyword};
use crate::{Container, Context};

pub(crate) const BUILTIN_DECORATOR_EFFECT: &str = "io";
const BUILTIN_DECORATORS: [&str; 3] = ["logExecution", "logexecution", "trace"];

pub enum Problem<'a> {
    DeprecatedDecorator(&'a Decorator<'a>),
    NotADecorator(&'a Decorator<'a>),
    UndefinedDecorator(&'a Decorator<'a>),
    BareAssert(&'a Stmt<'a>),
    /// `{{ path }}` in a string, where the path starts with a name that is in scope.
    DoubleBraces {
        path: &'a str,
        span: Span,
    },
    /// The same, with a name that is not.
    DoubleBracesOfNothing {
        name: &'a str,
        span: Span,
    },
}

/// What `@name` on a routine refers to.
pub(crate) enum Applied<'a> {
    Imported(&'a Signature),
    Builtin,
    NotADecorator,
    Undefined,
    /// `@decorator` itself, one of this file, or an import that cannot be looked into.
    Other,
}

pub(crate) fn applied<'a>(model: &Model<'a>, name: &'a str) -> Applied<'a> {
    if name == "decorator" {
        return Applied::Other;
    }
    let global = model.global(name);
    let declared = global
        .and_then(|it| it.declared)
        .filter(|it| it.is_in_module());
    let imported = declared.filter(|it| !model.is_own(*it));
    match (imported.and_then(Declared::defined_function), declared) {
        (Some(function), Some(it)) if is_marked(it) && has_decorator_signature(function) => {
            Applied::Imported(function)
        }
        (Some(_), _) => Applied::NotADecorator,
        _ if BUILTIN_DECORATORS.contains(&name) => Applied::Builtin,
        (None, Some(it)) if !is_marked(it) => Applied::NotADecorator,
        _ if global.is_none() => Applied::Undefined,
        _ => Applied::Other,
    }
}

pub(crate) fn item<'a>(context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
    let ItemKind::Function(function) = item.kind else {
        return;
    };
    for decorator in function.decorators {
        context.report(
            match applied(&context.semantics.model, decorator.name.name) {
                Applied::Builtin => Problem::DeprecatedDecorator(decorator),
                Applied::NotADecorator => Problem::NotADecorator(decorator),
                Applied::Undefined => Problem::UndefinedDecorator(decorator),
                Applied::Imported(_) | Applied::Other => continue,
            },
        );
    }
}

pub(crate) fn assertion<'a>(
    context: &mut Context<'_, 'a>,
    statement: &'a Stmt<'a>,
    condition: &Expr<'_>,
) {
    if context.site.container == Container::Test && !is_matcher(condition) {
        context.report(Problem::BareAssert(statement));
    }
}

/// `{{ name }}` was once an interpolation, and is now plain text. `text` starts one byte into `literal`.
#[inline]
pub(crate) fn string<'a>(context: &mut Context<'_, 'a>, text: &'a str, literal: Span) {
    for open in memchr::memchr_iter(b'{', text.as_bytes()) {
        let Some(rest) = text[open..]
            .strip_prefix("{{")
            .filter(|_| !text[..open].ends_with('$'))
        else {
            continue;
        };
        let path = rest.trim_start_matches(' ');
        let after =
            path.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.');
        let path = &path[..path.len() - after.len()];
        let (Some(tail), Some(name)) = (
            after.trim_start_matches(' ').strip_prefix("}}"),
            path.split('.').next(),
        ) else {
            continue;
        };
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            continue;
        }
        let offset = |at: usize| literal.start + 1 + at as u32;
        let span = Span::new(offset(open), offset(text.len() - tail.len()));
        context.report(match context.semantics.is_in_scope(name, span.start) {
            true => Problem::DoubleBraces { path, span },
            false => Problem::DoubleBracesOfNothing { name, span },
        });
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        match *self {
            Problem::DeprecatedDecorator(&Decorator { name, span, .. }) => writer
                .at(span, format!("the built-in `@{}` is deprecated", name.name))
                .with_suggestion(format!("import `{}` from the capsule `sfn/log`", name.name)),
            Problem::NotADecorator(&Decorator { name, span, .. }) => writer
                .at(
                    span,
                    format!(
                        "`{0}` is not a decorator, so `@{0}` does nothing",
                        name.name
                    ),
                )
                .with_suggestion(
                    "a decorator is marked `@decorator` and takes a `string[]` and a `string`",
                ),
            Problem::UndefinedDecorator(&Decorator { name, span, .. }) => {
                let diagnostic = writer
                    .at(
                        span,
                        format!("there is no decorator named `{}` here", name.name),
                    )
                    .with_suggestion(format!("import `{}`, or remove it", name.name));
                (writer.speller).advise(
                    diagnostic,
                    name.name,
                    writer.semantics.model.top_level_names(),
                )
            }
            Problem::BareAssert(statement) => writer
                .at(
                    keyword(statement.span, "assert"),
                    "under `sfn test`, a bare `assert` does not say what went wrong",
                )
                .with_suggestion("run it with `sfnd test`, which shows its values"),
            Problem::DoubleBraces { path, span } => writer
                .at(
                    span,
                    format!("`{{{{ {path} }}}}` is plain text, not an interpolation"),
                )
                .with_edit("interpolate with `${ }`", span, format!("${{{path}}}")),
            Problem::DoubleBracesOfNothing { name, span } => writer
                .at(span, format!("there is no value named `{name}` here"))
                .with_help("`{{ }}` is plain text in any case; `${ }` interpolates"),
        }
    }
}

fn is_marked(declared: Declared<'_>) -> bool {
    declared
        .declaration
        .decorators
        .iter()
        .any(|it| it == "decorator")
}

fn has_decorator_signature(function: &Signature) -> bool {
    let types = function
        .parameters
        .iter()
        .map(|it| it.ty.as_ref().map(ToString::to_string));
    types.eq(["string[]", "string"].map(|it| Some(it.to_owned())))
        && function
            .return_type
            .as_ref()
            .is_none_or(|it| it.name() == Some("void"))
}

/// `expect_..(..).ok` and its like.
fn is_matcher(condition: &Expr<'_>) -> bool {
    if let ExprKind::Member {
        object,
        member: Ident { name: "ok", .. },
    } = condition.kind
        && let ExprKind::Call { callee, .. } = object.kind
        && let ExprKind::Name(name) = callee.kind
    {
        let others = [
            "assert_compiles",
            "assert_does_not_compile",
            "match_fail",
            "match_ok",
            "snapshot_match_in",
        ];
        return name.starts_with("expect_")
            || name.starts_with("matcher_")
            || others.contains(&name);
    }
    false
}
