//! From a name to other places.

use serde_json::{Value, json};
use sfnd_protocol::editor::{
    Calls, Definition, Highlights, Implementations, IncomingCalls, OutgoingCalls, Reference,
    References, Role, Symbol, SymbolKind, Targets, TypeDefinition,
};

use super::{Target, symbols};
use crate::failure::Outcome;
use crate::snapshot::Columns;

pub fn definition(target: &Target) -> Outcome {
    let subject = target.subject();
    target.show(Definition { subject }, |it| locations(target, &it))
}

pub fn type_definition(target: &Target) -> Outcome {
    let subject = target.subject();
    target.show(TypeDefinition { subject }, |it| locations(target, &it))
}

pub fn implementations(target: &Target) -> Outcome {
    let (subject, within) = (target.subject(), target.within());
    target.show(Implementations { subject, within }, |it| {
        locations(target, &it)
    })
}

pub fn references(target: &Target) -> Outcome {
    let (subject, within) = (target.subject(), target.within());
    let with_declaration = target.context.request.params["context"]["includeDeclaration"] != false;
    target.show(
        References { subject, within },
        |mut found: Vec<Reference>| {
            found.retain(|it| with_declaration || it.role != Role::Declaration);
            let mut locations = Vec::new();
            for in_file in found.chunk_by(|left, right| left.place.path == right.place.path) {
                let file = target.file(&in_file[0].place.path);
                let ranges = in_file.iter().map(|it| file.columns.range(it.place.range));
                locations.extend(ranges.map(|range| json!({ "uri": file.uri, "range": range })));
            }
            locations.into()
        },
    )
}

pub fn highlights(target: &Target) -> Outcome {
    let highlight = |it: &Reference| {
        let kind = match it.role {
            Role::Declaration | Role::Import => 1,
            Role::Read => 2,
            Role::Write => 3,
        };
        json!({ "range": target.columns.range(it.place.range), "kind": kind })
    };
    let subject = target.subject();
    target.show(Highlights { subject }, |found: Vec<_>| {
        found.iter().map(highlight).collect()
    })
}

pub fn callable(target: &Target) -> Outcome {
    use SymbolKind::{Function, Method, Test};
    let subject = target.subject();
    target.show(Definition { subject }, |found: Targets| {
        let callables =
            (found.symbols.iter()).filter(|it| matches!(it.kind, Function | Method | Test));
        callables.map(|it| item(target, it)).collect()
    })
}

pub fn incoming_calls(target: &Target) -> Outcome {
    let call = |it: &Calls| {
        let columns = target.file(&it.other.place.path).columns;
        json!({ "from": item(target, &it.other), "fromRanges": sites(it, columns) })
    };
    let (subject, within) = (target.subject(), target.within());
    target.show(IncomingCalls { subject, within }, |found: Vec<_>| {
        found.iter().map(call).collect()
    })
}

pub fn outgoing_calls(target: &Target) -> Outcome {
    let call = |it: &Calls| json!({ "to": item(target, &it.other), "fromRanges": sites(it, target.columns) });
    let subject = target.subject();
    target.show(OutgoingCalls { subject }, |found: Vec<_>| {
        found.iter().map(call).collect()
    })
}

fn locations(target: &Target, found: &Targets) -> Value {
    let location = |it: &Symbol| symbols::location(&target.file(&it.place.path), it);
    found.symbols.iter().map(location).collect()
}

fn item(target: &Target, symbol: &Symbol) -> Value {
    let file = target.file(&symbol.place.path);
    let mut item = symbols::described(symbol, file.columns);
    item["uri"] = file.uri.into();
    item
}

fn sites(calls: &Calls, columns: Columns) -> Value {
    calls
        .sites
        .iter()
        .map(|it| json!(columns.range(*it)))
        .collect()
}
