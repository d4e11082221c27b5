//! Decorators, bare assertions and the old form of interpolation.

use sfnd_syntax::ast::{Decorator, Expr, ExprKind, Ident};
use sfnd_syntax::{Diagnostic, Producer, Signature, Span};

use super::names::Meaning;
use super::{Body, Checker};
use crate::findings::{Pass, keyword, type_error};
use crate::model::Declared;

pub(super) const BUILTIN_DECORATOR_EFFECT: &str = "io";
const BUILTIN_DECORATORS: [&str; 3] = ["logExecution", "logexecution", "trace"];

/// What `@name` on a routine refers to.
pub(super) enum Applied<'a> {
    Imported(&'a Signature),
    Builtin,
    NotADecorator,
    Undefined,
    /// `@decorator` itself, one of this file, or an import that cannot be looked into.
    Other,
}

impl<'a> Checker<'a> {
    pub(super) fn applied(&mut self, name: &'a str) -> Applied<'a> {
        if name == "decorator" {
            return Applied::Other;
        }
        let global = self.model.global(name);
        let declared = global
            .and_then(|it| it.declared)
            .filter(|it| it.module.is_some());
        let imported = declared.filter(|it| !self.model.is_own(*it));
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

    pub(super) fn decorators(&mut self, decorators: &'a [Decorator<'a>]) {
        for &Decorator {
            name: Ident { name, .. },
            span,
            ..
        } in decorators
        {
            match self.applied(name) {
                Applied::Builtin => {
                    let message = format!("the built-in `@{name}` is deprecated");
                    let diagnostic = Diagnostic::warning("W0211", Producer::Lint, message)
                        .at(span)
                        .with_suggestion(format!("import `{name}` from the capsule `sfn/log`"));
                    self.findings.push(Pass::Decorators, diagnostic);
                }
                Applied::NotADecorator => self.warn(
                    type_error(
                        "E0701",
                        span,
                        format!("`{name}` is not a decorator, so `@{name}` does nothing"),
                    )
                    .with_suggestion(
                        "a decorator is marked `@decorator` and takes a `string[]` and a `string`",
                    ),
                ),
                Applied::Undefined => {
                    let diagnostic = type_error(
                        "E0702",
                        span,
                        format!("there is no decorator named `{name}` here"),
                    )
                    .with_suggestion(format!("import `{name}`, or remove it"));
                    self.warn(
                        self.speller
                            .advise(diagnostic, name, self.model.top_level_names()),
                    );
                }
                Applied::Imported(_) | Applied::Other => {}
            }
        }
    }

    /// W0210
    pub(super) fn bare_assert(&mut self, condition: &Expr<'_>, statement: Span) {
        if self.context.body == Body::Test
            && !self.settings.allow_bare_assert
            && !is_matcher(condition)
        {
            let diagnostic = Diagnostic::warning(
                "W0210",
                Producer::Lint,
                "a bare `assert` does not say what went wrong",
            )
            .at(keyword(statement, "assert"))
            .with_suggestion("use a matcher of `sfn/test`: `assert expect_eq_int(a, b).ok;`");
            self.findings.push(Pass::Asserts, diagnostic);
        }
    }

    /// `{{ name }}` was once an interpolation, and is now plain text. `text` starts one byte into `literal`.
    pub(super) fn double_braces(&mut self, text: &'a str, literal: Span) {
        for open in memchr::memchr_iter(b'{', text.as_bytes()) {
            let Some(rest) = text[open..]
                .strip_prefix("{{")
                .filter(|_| !text[..open].ends_with('$'))
            else {
                continue;
            };
            let path = rest.trim_start_matches(' ');
            let after = path
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.');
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
            let diagnostic = match self.meaning(name) {
                Meaning::Undefined => type_error(
                    "E0014",
                    span,
                    format!("there is no value named `{name}` here"),
                )
                .with_help("`{{ }}` is plain text in any case; `${ }` interpolates"),
                _ => type_error(
                    "D0302",
                    span,
                    format!("`{{{{ {path} }}}}` is plain text, not an interpolation"),
                )
                .with_edit("interpolate with `${ }`", span, format!("${{{path}}}")),
            };
            self.warn(diagnostic);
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
