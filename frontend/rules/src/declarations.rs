//! Names are declared once, and some declarations have a fixed shape.

use rustc_hash::FxHashSet;
use sfnd_semantics::{Origin, Resolution};
use sfnd_syntax::ast::{Function, Ident, Item, ItemKind, Parameter, TypeParameter};
use sfnd_syntax::{Diagnostic, Span};

use crate::Context;
use crate::wording::{Writer, up_to};

pub enum Problem<'a> {
    /// Tests share one namespace with all else at the top level. Hooks have their own.
    DuplicateItem(&'a Item<'a>, Ident<'a>),
    /// A member, a parameter or a nested function, with the span that stands for it.
    Duplicate(Ident<'a>, Span),
    ImmutableThreadLocal(Ident<'a>),
    ExtraParameterOfMain(&'a Parameter<'a>),
    MistypedParameterOfMain(&'a Parameter<'a>),
    FieldInInterface(Ident<'a>),
}

pub(crate) fn item<'a>(context: &mut Context<'_, 'a>, item: &'a Item<'a>) {
    let Some(name) = item.name() else { return };
    if !context.declare(item) {
        context.report(Problem::DuplicateItem(item, name));
    }
    match item.kind {
        ItemKind::Global(it) if it.thread_local && !it.mutable => {
            context.report(Problem::ImmutableThreadLocal(name));
        }
        ItemKind::Function(it) if name.name == "main" && !item.is_incomplete => main(context, it),
        ItemKind::Struct(it) => {
            type_parameters(context, it.type_parameters);
            distinct(context, it.fields.iter().map(|it| it.name));
            distinct(context, it.methods.iter().map(|it| it.name));
        }
        ItemKind::Enum(it) => {
            type_parameters(context, it.type_parameters);
            distinct(context, it.variants.iter().map(|it| it.name));
        }
        ItemKind::Interface(it) => {
            type_parameters(context, it.type_parameters);
            distinct(context, it.methods.iter().map(|it| it.name));
            it.fields
                .iter()
                .for_each(|&it| context.report(Problem::FieldInInterface(it)));
        }
        ItemKind::Alias(it) => type_parameters(context, it.type_parameters),
        _ => {}
    }
}

pub(crate) fn type_parameters<'a>(context: &mut Context<'_, 'a>, list: &'a [TypeParameter<'a>]) {
    distinct(context, list.iter().map(|it| it.name));
}

pub(crate) fn parameters<'a>(context: &mut Context<'_, 'a>, list: &'a [Parameter<'a>]) {
    for (index, name) in repeats(list.iter().map(|it| it.name)) {
        context.report(Problem::Duplicate(name, up_to(list[index].span, name)));
    }
}

pub(crate) fn nested_function<'a>(context: &mut Context<'_, 'a>, function: &'a Function<'a>) {
    if let Resolution::Local(id) = context.semantics.resolution_of(function.name)
        && context.semantics[id].duplicates.is_some()
    {
        context.report(Problem::Duplicate(function.name, function.name.span));
    }
}

fn distinct<'a>(
    context: &mut Context<'_, 'a>,
    names: impl ExactSizeIterator<Item = Ident<'a>> + Clone,
) {
    for (_, name) in repeats(names) {
        context.report(Problem::Duplicate(name, name.span));
    }
}

/// The names that an earlier one has, with their positions.
fn repeats<'a>(names: impl ExactSizeIterator<Item = Ident<'a>> + Clone) -> Vec<(usize, Ident<'a>)> {
    let mut seen = FxHashSet::default();
    // Nearly all lists are short, and comparing those costs less than a set.
    let mut is_repeat = |index, name: &'a str| match names.len() {
        ..12 => names.clone().take(index).any(|it| it.name == name),
        _ => !seen.insert(name),
    };
    let written = names.clone().enumerate().filter(|it| !it.1.is_missing());
    written
        .filter(|&(index, it)| is_repeat(index, it.name))
        .collect()
}

fn main<'a>(context: &mut Context<'_, 'a>, function: &'a Function<'a>) {
    if let Some(extra) = function.parameters.get(1) {
        context.report(Problem::ExtraParameterOfMain(extra));
    }
    if let Some(first) = function.parameters.first()
        && first.annotation.is_none_or(|it| it.text != "string[]")
    {
        context.report(Problem::MistypedParameterOfMain(first));
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn describe(&self, writer: &Writer<'_, 'a>) -> Diagnostic {
        const MAIN: &str = "write `fn main()` or `fn main(arguments: string[])`";
        let twice =
            |name: Ident, span| writer.at(span, format!("`{}` is declared twice", name.name));
        match *self {
            Problem::DuplicateItem(item, name) => {
                let diagnostic = match item.kind {
                    ItemKind::Global(global) => twice(name, up_to(global.span, name)),
                    _ => twice(name, name.span),
                };
                match first_declaration(writer, name) {
                    Some(first) => diagnostic.with_related(first, "first declared here"),
                    None => diagnostic,
                }
            }
            Problem::Duplicate(name, span) => twice(name, span),
            Problem::ImmutableThreadLocal(Ident { name, span }) => writer
                .at(span, format!("the thread-local `{name}` must be mutable"))
                .with_help("write `thread_local let mut`, or drop `thread_local`"),
            Problem::ExtraParameterOfMain(it) => {
                (writer.at(it.span, "`main` takes at most one parameter")).with_help(MAIN)
            }
            Problem::MistypedParameterOfMain(it) => {
                (writer.at(it.span, "the parameter of `main` must be a `string[]`")).with_help(MAIN)
            }
            Problem::FieldInInterface(Ident { name, span }) => writer
                .at(
                    span,
                    format!("an interface cannot hold the data field `{name}`"),
                )
                .with_suggestion(
                    "keep the field in a struct, and give the interface a method that reads it",
                ),
        }
    }
}

fn first_declaration<'a>(writer: &Writer<'_, 'a>, name: Ident<'a>) -> Option<Span> {
    let semantics = writer.semantics;
    let own = semantics
        .model
        .global(name.name)
        .and_then(|it| match it.origin {
            Origin::Own(start) => semantics.body_at(start)?.item.name(),
            _ => None,
        });
    // A test has no global name. Its namesake is sought nearby, so that many cost no more than one each.
    let before = semantics
        .bodies()
        .partition_point(|it| it.item.span.end <= name.span.start);
    let nearby = semantics.bodies()[before.saturating_sub(1000)..before].iter();
    let test = || {
        nearby
            .filter_map(|it| it.item.name())
            .find(|it| it.name == name.name)
    };
    Some(own.filter(|it| it.span < name.span).or_else(test)?.span)
}
