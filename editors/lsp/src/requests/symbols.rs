//! The declarations of a file and of the workspace.

use serde_json::{Value, json};
use sfnd_protocol::editor::{Outline, OutlineEntry, Symbol, SymbolKind, WorkspaceSymbols};

use super::{Context, Target};
use crate::failure::Outcome;
use crate::snapshot::{Columns, File, wire_path};

pub fn of_file(target: &Target) -> Outcome {
    let path = target.path();
    target.show(Outline { path }, |entries: Vec<OutlineEntry>| {
        if target.context.snapshot.editor.takes_nested_symbols {
            return nested(&entries, target.columns);
        }
        let file = target.file(&target.path());
        entries.iter().map(|it| flat(&file, &it.symbol)).collect()
    })
}

pub fn of_workspace(context: Context) -> Outcome {
    let Context {
        server, snapshot, ..
    } = context;
    let mut within = snapshot.within();
    if within.is_empty() {
        within.extend(
            snapshot
                .documents
                .keys()
                .filter_map(|it| it.parent())
                .map(wire_path),
        );
    }
    let pattern = context.param("query")?;
    let found = server.ask(snapshot, None, WorkspaceSymbols { pattern, within })??;
    Ok(found
        .iter()
        .map(|it| flat(&snapshot.file(&it.place.path, None), it))
        .collect())
}

pub fn location(file: &File, symbol: &Symbol) -> Value {
    json!({ "uri": file.uri, "range": file.columns.range(symbol.place.range) })
}

pub fn described(symbol: &Symbol, columns: Columns) -> Value {
    json!({
        "name": name(symbol),
        "kind": kind(symbol.kind),
        "detail": symbol.signature,
        "range": columns.range(symbol.extent),
        "selectionRange": columns.range(symbol.place.range),
    })
}

fn flat(file: &File, symbol: &Symbol) -> Value {
    json!({
        "name": name(symbol),
        "kind": kind(symbol.kind),
        "containerName": symbol.container.as_deref().unwrap_or_default(),
        "location": location(file, symbol),
    })
}

/// Members follow their parent, so each is complete before it is needed when taken from the end.
fn nested(entries: &[OutlineEntry], columns: Columns) -> Value {
    let (mut members, mut top) = (vec![Vec::new(); entries.len()], Vec::new());
    for (index, entry) in entries.iter().enumerate().rev() {
        let mut symbol = described(&entry.symbol, columns);
        symbol["children"] = members[index].drain(..).rev().collect();
        let siblings = entry.parent.and_then(|it| members.get_mut(it as usize));
        siblings.unwrap_or(&mut top).push(symbol);
    }
    top.into_iter().rev().collect()
}

/// VS Code rejects the whole list if one name is blank, as a test's can be.
fn name(symbol: &Symbol) -> &str {
    match symbol.name.trim() {
        "" => "\"\"",
        _ => &symbol.name,
    }
}

/// The protocol's `SymbolKind`.
fn kind(kind: SymbolKind) -> u8 {
    match kind {
        SymbolKind::Module => 2,
        SymbolKind::Namespace => 3,
        SymbolKind::Method => 6,
        SymbolKind::Field => 8,
        SymbolKind::Enum => 10,
        SymbolKind::Interface => 11,
        SymbolKind::Function | SymbolKind::Test => 12,
        SymbolKind::Global | SymbolKind::Variable | SymbolKind::Parameter => 13,
        SymbolKind::Keyword => 20,
        SymbolKind::Variant => 22,
        SymbolKind::Struct => 23,
        SymbolKind::Effect => 24,
        SymbolKind::TypeAlias | SymbolKind::TypeParameter => 26,
    }
}
