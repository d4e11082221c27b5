//! Types as they are written: their shapes, and whether their names exist.

use sfnd_syntax::ast::Annotation;
use sfnd_syntax::{Diagnostic, Span, Type};

use super::names::NOT_IMPORTED;
use super::{Checker, Fate};
use crate::findings::type_error;
use crate::model::Ty;

impl<'a> Checker<'a> {
    /// `anchor` is what the annotation belongs to, which is where `sfn` reports it.
    pub(super) fn annotation(&mut self, annotation: &Annotation<'a>, anchor: Span) {
        let text = annotation.text;
        if Ty::of_primitive_name(text).is_some() {
            return;
        }
        let error = |code, message: &str, suggestion: String| {
            type_error(code, anchor, message)
                .with_related(annotation.span, "in this type")
                .with_suggestion(suggestion)
        };
        if lacks_fn(text) {
            self.reject(error(
                "E0826",
                "a function type starts with `fn`",
                format!("write `fn{text}`"),
            ));
        }
        if text.starts_with('[') {
            let element = text.trim_matches(['[', ']', ' ']);
            self.reject(error(
                "E0830",
                "an array type is written `T[]`",
                format!("write `{element}[]`"),
            ));
        }
        self.type_names(annotation, anchor);
        if is_intersection(annotation.ty) && !text.starts_with('(') {
            let suggestion = "use a struct that implements each part, or a bound: `<T: A + B>`";
            self.reject(error(
                "E0829",
                "no value has an intersection type",
                suggestion.into(),
            ));
        }
    }

    /// E0013, for the first name that is unknown.
    pub(super) fn type_names(&mut self, annotation: &Annotation<'a>, anchor: Span) {
        let Some(name) = self.first_unknown_name(annotation.ty) else {
            return;
        };
        // `sfn check` gives up on a type with anything in it but names, `<>`, `[]` and `?`.
        let text = annotation
            .text
            .strip_prefix("move ")
            .unwrap_or(annotation.text);
        let is_seen = !text.contains(|c: char| c.is_whitespace() || "(&|.{".contains(c));
        let is_reachable = !self.model.namesakes(name).is_empty();
        if is_seen || !(is_reachable || name == "null") {
            let diagnostic = match self.unknown_type(name, anchor) {
                diagnostic if anchor == annotation.span => diagnostic,
                diagnostic => diagnostic.with_related(annotation.span, "in this type"),
            };
            let diagnostic = if is_reachable {
                diagnostic.with_help(NOT_IMPORTED)
            } else {
                diagnostic
            };
            self.report(diagnostic, is_seen, Fate::Builds);
        }
    }

    pub(super) fn unknown_type(&self, name: &str, span: Span) -> Diagnostic {
        let diagnostic = type_error(
            "E0013",
            span,
            format!("there is no type named `{name}` here"),
        )
        .with_suggestion(format!(
            "declare or import `{name}`, or correct its spelling"
        ));
        let common = ["int", "float", "string", "boolean", "void", "Result"];
        let declared = self
            .type_parameters
            .names()
            .chain(self.model.top_level_names());
        self.speller
            .advise(diagnostic, name, common.into_iter().chain(declared))
    }

    fn first_unknown_name(&mut self, ty: &'a Type) -> Option<&'a str> {
        match ty {
            // What a pointer points to may be known only to C.
            Type::Pointer { .. } => return None,
            // `sfn` takes any word for a name, even `1` or `true`.
            Type::Malformed(text) if !text.starts_with('[') => {
                let mut words = text
                    .split(['<', '>', ',', '[', ']', '?'])
                    .filter(|it| !it.is_empty());
                let is_word = |word: &str| {
                    word.bytes()
                        .all(|it| it.is_ascii_alphanumeric() || it == b'_')
                };
                return words.find(|word| is_word(word) && !self.is_type_name(word, true));
            }
            Type::Named { name, arguments } if !self.is_type_name(name, !arguments.is_empty()) => {
                return Some(name);
            }
            _ => {}
        }
        let mut unknown = None;
        ty.for_each_child(|child| unknown = unknown.or_else(|| self.first_unknown_name(child)));
        unknown
    }

    fn is_type_name(&mut self, name: &'a str, has_arguments: bool) -> bool {
        Ty::of_primitive_name(name).is_some()
            || matches!(name, "void" | "any" | "opaque" | "Self" | "channel")
            || (has_arguments && matches!(name, "Affine" | "Linear"))
            || self.type_parameters.find(name).is_some()
            || self.model.global(name).is_some()
            || name.contains('.')
    }
}

/// `(A) -> B`
fn lacks_fn(text: &str) -> bool {
    let mut depth = 0;
    let close = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    text.starts_with('(')
        && text
            .split_once(close)
            .is_some_and(|(_, rest)| rest.trim_start().starts_with("->"))
}

/// Whether an `&` stands outside all brackets.
fn is_intersection(ty: &Type) -> bool {
    match ty {
        Type::Intersection(_) => true,
        Type::Union(members) => members.iter().any(is_intersection),
        Type::Function(function) => function.return_type.as_ref().is_some_and(is_intersection),
        _ => false,
    }
}
