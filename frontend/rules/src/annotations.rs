//! Types as they are written: their shapes, and whether their names exist.

use sfnd_semantics::{Declared, Resolution, Semantics, Ty};
use sfnd_syntax::ast::{Annotation, Ident};
use sfnd_syntax::{Diagnostic, Span, Type};

use crate::Context;
use crate::wording::{Writer, counted};

pub struct Problem<'a> {
    pub kind: Kind<'a>,
    pub annotation: &'a Annotation<'a>,
    /// The name of what has the type.
    pub owner: Span,
}

pub enum Kind<'a> {
    /// The first name in it that is no type.
    UnknownName(&'a str),
    /// `(A) -> B`
    FunctionWithoutFn,
    /// `[T]`, `[]T`
    BracketsFirst,
    Intersection,
    /// With the number that is given.
    TypeArgumentCount(Declared<'a>, usize),
    /// It names a function or a variable.
    NotAType(&'a str),
}

#[inline]
pub(crate) fn annotation<'a>(
    context: &mut Context<'_, 'a>,
    annotation: &'a Annotation<'a>,
    owner: Span,
) {
    let text = annotation.text;
    let problem = |kind| Problem {
        kind,
        annotation,
        owner,
    };
    if lacks_fn(text) {
        context.report(problem(Kind::FunctionWithoutFn));
    }
    if text.starts_with('[') {
        context.report(problem(Kind::BracketsFirst));
    }
    type_names(context, annotation, owner);
    if let Some(kind) = misuse(context.semantics, annotation) {
        context.report(problem(kind));
    }
    if is_intersection(annotation.ty) && !text.starts_with('(') {
        context.report(problem(Kind::Intersection));
    }
}

#[inline]
pub(crate) fn type_names<'a>(
    context: &mut Context<'_, 'a>,
    annotation: &'a Annotation<'a>,
    owner: Span,
) {
    let semantics = context.semantics;
    let body = || semantics.body_at(annotation.span.start);
    let may_be_unknown =
        semantics.has_missing_type() && body().is_some_and(|it| it.has_missing_type);
    if !may_be_unknown && !annotation.names.is_empty() {
        return;
    }
    let mut names = annotation.names.iter().copied();
    if let Some(name) = first_unknown(semantics, annotation, annotation.ty, &mut names) {
        context.report(Problem {
            kind: Kind::UnknownName(name),
            annotation,
            owner,
        });
    }
}

#[inline]
fn misuse<'a>(semantics: &Semantics<'a>, annotation: &Annotation<'a>) -> Option<Kind<'a>> {
    fn miscounted<'a>(ty: Ty<'a>, found: &mut Option<Kind<'a>>) {
        if let Some(it) = ty
            .nominal()
            .filter(|it| !it.arguments.is_empty() && !it.declared.declaration.is_incomplete)
            && it.arguments.len() != it.declared.declaration.type_parameters().len()
        {
            *found = Some(Kind::TypeArgumentCount(it.declared, it.arguments.len()));
        }
        ty.for_each_part(&mut |part| miscounted(part, found));
    }
    let (ty, mut found) = (semantics.annotation(annotation), None);
    match annotation.names {
        [name] if !ty.is_fully_known() => {
            let kind = semantics
                .resolution_of(*name)
                .declared()?
                .declaration
                .kind_name();
            matches!(kind, "function" | "extern" | "global").then_some(Kind::NotAType(name.name))
        }
        [] | [_] => None,
        _ => {
            miscounted(ty, &mut found);
            found
        }
    }
}

/// Takes from `names` those of `ty`.
fn first_unknown<'a>(
    semantics: &Semantics<'a>,
    annotation: &Annotation<'a>,
    ty: &'a Type,
    names: &mut dyn Iterator<Item = Ident<'a>>,
) -> Option<&'a str> {
    let mut unknown = match ty {
        Type::Named { arguments, .. } => names.next().and_then(|name| {
            let is_bare_wrapper = arguments.is_empty() && matches!(name.name, "Affine" | "Linear");
            let is_missing = matches!(semantics.resolution_of(name), Resolution::Missing)
                || (is_bare_wrapper && semantics.model.global(name.name).is_none());
            is_missing.then_some(name.name)
        }),
        Type::Malformed(text) if !text.starts_with('[') => {
            let mut words = text.split(['<', '>', ',', '[', ']', '?']);
            words.find(|word| is_word(word) && !is_type_word(semantics, word, annotation.span))
        }
        _ => None,
    };
    ty.for_each_child(|child| {
        unknown = unknown.or(first_unknown(semantics, annotation, child, names))
    });
    // What a pointer points to may be known only to C.
    unknown.filter(|_| !matches!(ty, Type::Pointer { .. }))
}

fn is_word(word: &str) -> bool {
    !word.is_empty()
        && word
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'_')
}

/// For a word of text that spells no type, and whose names so were not resolved.
fn is_type_word<'a>(semantics: &Semantics<'a>, word: &'a str, at: Span) -> bool {
    Ty::primitive(word).is_some()
        || matches!(word, "opaque" | "Self" | "channel" | "Affine" | "Linear")
        || semantics.model.global(word).is_some()
        || (semantics.locals_at(at.start))
            .any(|(_, it)| it.name.name == word && matches!(it.ty, Ty::Parameter(_)))
}

fn lacks_fn(text: &str) -> bool {
    let mut depth = 0;
    let close = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    text.starts_with('(')
        && (text.split_once(close)).is_some_and(|(_, rest)| rest.trim_start().starts_with("->"))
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

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        let Annotation { text, span, .. } = *self.annotation;
        let shape =
            |message: &str, advice: String| writer.at(self.owner, message).with_suggestion(advice);
        let diagnostic = match self.kind {
            Kind::UnknownName(name) => unknown_type(writer, name, self.owner),
            Kind::FunctionWithoutFn => shape(
                "a function type starts with `fn`",
                format!("write `fn{text}`"),
            ),
            Kind::BracketsFirst => {
                let element = text.trim_matches(['[', ']', ' ']);
                shape(
                    "an array type is written `T[]`",
                    format!("write `{element}[]`"),
                )
            }
            Kind::TypeArgumentCount(declared, given) => {
                let wanted = counted(
                    declared.declaration.type_parameters().len(),
                    "type argument",
                );
                writer.at(
                    span,
                    format!("`{}` takes {wanted}, but is given {given}", declared.name()),
                )
            }
            Kind::NotAType(name) => writer.at(span, format!("`{name}` is a value, and no type")),
            Kind::Intersection => shape(
                "no value has an intersection type",
                "use a struct that implements each part, or a bound: `<T: A + B>`".into(),
            ),
        };
        match diagnostic.span == Some(span) {
            true => diagnostic,
            false => diagnostic.with_related(span, "in this type"),
        }
    }
}

pub(crate) fn unknown_type(writer: &Writer<'_, '_>, name: &str, span: Span) -> Diagnostic {
    let diagnostic = (writer.at(span, format!("there is no type named `{name}` here")))
        .with_suggestion(format!(
            "declare or import `{name}`, or correct its spelling"
        ));
    let common = ["int", "float", "string", "boolean", "void", "Result"];
    let candidates = common.into_iter().chain(writer.names_at(span, true));
    writer.speller.advise(diagnostic, name, candidates)
}
