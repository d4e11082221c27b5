//! The calls and branches of each body that some run could reach, in the order in which they run.

use rustc_hash::FxHashMap;
use sfnd_semantics::{LocalKind, Resolution, Semantics};
use sfnd_syntax::ast::{Block, Expr, ExprKind, Function, Item, ItemKind};
use sfnd_syntax::{DeclarationKind, LineIndex, Parsed, Span};

use crate::asserts::{covers, is_generic};
use crate::flow::{Event, Flow};
use crate::linker::Sight;
use crate::table::kind_of;
use crate::{DROPPED_CODE, Operation, References, Trace};

struct Tracer<'t, 'a> {
    sight: &'t Sight<'t>,
    semantics: &'t Semantics<'a>,
    references: &'t References,
    names: FxHashMap<&'t str, u32>,
    /// By the place of the method's name.
    method_calls: FxHashMap<Span, u32>,
}

/// Generic code has none, as which copies there are is for the compiler to say.
pub fn reachable<'a>(
    sight: &Sight,
    semantics: &Semantics<'a>,
    parsed: &Parsed<'a>,
    text: &'a str,
    references: &References,
) -> Vec<Trace> {
    let names = references.names.iter().map(|it| it.name.as_str());
    let method_calls = references.method_calls.iter().map(|it| it.call.span);
    let tracer = Tracer {
        sight,
        semantics,
        references,
        names: names.zip(0..).collect(),
        method_calls: method_calls.zip(0..).collect(),
    };
    let covers = covers(sight, references);
    let allowed = allowed(text, parsed, DROPPED_CODE);
    let is_exempt = |span: Span| {
        let holds = |it: &Span| it.start < span.end && span.start < it.end;
        parsed.module.contains_error(span) || allowed.iter().any(holds)
    };
    let (mut traces, mut nested) = (Vec::new(), Vec::new());
    let items = parsed.module.items.iter();
    for (item, declaration) in items.filter(|it| kind_of(it).is_some()).zip(0..) {
        if is_generic(item) || is_exempt(item.span) {
            continue;
        }
        for (method, body) in bodies(item) {
            let mut flow = Flow::new(&covers);
            flow.body(body);
            nested.extend(tracer.operations(flow.nested_events));
            traces.push(Trace {
                declaration: Some(declaration),
                method: method.map(|it| it.name.name.into()),
                operations: tracer.operations(flow.events),
            });
        }
    }
    traces.push(Trace {
        declaration: None,
        method: None,
        operations: nested,
    });
    traces.retain(|it| it.declaration.is_some() || !it.operations.is_empty());
    traces
}

/// Each with its function, if that is a method.
fn bodies<'a>(item: &Item<'a>) -> Vec<(Option<&'a Function<'a>>, &'a Block<'a>)> {
    match item.kind {
        ItemKind::Function(it) => vec![(None, &it.body)],
        ItemKind::Test(it) => vec![(None, &it.body)],
        ItemKind::Struct(it) => {
            let plain = it.methods.iter().filter(|it| it.type_parameters.is_empty());
            plain.map(|it| (Some(it), &it.body)).collect()
        }
        _ => Vec::new(),
    }
}

/// The lines on which a comment allows the findings with some code.
pub fn allowed<'a>(text: &'a str, parsed: &Parsed<'a>, code: &str) -> Vec<Span> {
    if !text.contains(code) {
        return Vec::new();
    }
    let lines = LineIndex::new(text);
    let allowed = sfnd_program::allowed_lines(text, parsed).into_iter();
    let allowed = allowed.filter(|it| it.1 == code);
    allowed.map(|it| lines.line(it.0)).collect()
}

impl<'a> Tracer<'_, 'a> {
    fn operations(&self, events: Vec<Event<'a>>) -> Vec<(Operation, Span)> {
        let mut operations = Vec::<(Operation, Span)>::new();
        for event in events {
            match event {
                Event::Call(callee) => operations.extend(self.call(callee)),
                Event::Branch(operation, span) => operations.push((operation, span)),
                // `check` reports these, and has the last word on them.
                Event::Assignment(target, span) if self.is_parameter(target) => {
                    while operations.pop_if(|it| it.1.start >= span.start).is_some() {}
                }
                Event::Assignment(..) => {}
            }
        }
        operations
    }

    fn is_parameter(&self, name: &'a Expr<'a>) -> bool {
        let local = self.semantics.local(name);
        local.is_some_and(|it| matches!(it.kind, LocalKind::Parameter(_)))
    }

    /// `None` unless it is sure to be a call of one symbol.
    fn call(&self, callee: &'a Expr<'a>) -> Option<(Operation, Span)> {
        match (callee.kind, self.semantics.resolution(callee)) {
            (ExprKind::Name(name), _) if self.semantics.local(callee).is_none() => {
                let index = *self.names.get(name)?;
                let used = &self.references.names[index as usize];
                let declaration = self.sight.linker.declaration(used.symbol.as_ref()?)?;
                // The compiler may expand these in place.
                let is_known = used.is_built_in || used.is_ambient;
                let is_function = matches!(declaration.kind, DeclarationKind::Function { .. });
                (is_function && !is_known).then_some((Operation::Call(index), callee.span))
            }
            (ExprKind::Member { member, .. }, Resolution::Member(it)) if !it.owner.is_generic() => {
                let index = *self.method_calls.get(&member.span)?;
                Some((Operation::MethodCall(index), member.span))
            }
            _ => None,
        }
    }
}
