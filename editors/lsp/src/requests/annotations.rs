//! What an editor draws over a file: hints, colours and folds.

use serde_json::{Value, json};
use sfnd_protocol::editor::{
    Fold, FoldKind, Folds, HintKind, InlayHint, InlayHints, SemanticToken, SemanticTokens,
    SymbolKind,
};

use super::Target;
use crate::failure::Outcome;
use crate::text::{Position, Range};

pub const TOKEN_TYPES: [&str; 14] = [
    "namespace",
    "function",
    "method",
    "struct",
    "enum",
    "interface",
    "type",
    "typeParameter",
    "property",
    "enumMember",
    "variable",
    "parameter",
    "decorator",
    "keyword",
];
pub const TOKEN_MODIFIERS: [&str; 3] = ["declaration", "mutable", "defaultLibrary"];

pub fn inlay_hints(target: &Target) -> Outcome {
    let hint = |it: &InlayHint| {
        let is_parameter = it.kind == HintKind::Parameter;
        json!({
            "position": target.columns.position(it.at),
            "label": it.label,
            "kind": if is_parameter { 2 } else { 1 },
            "paddingRight": is_parameter,
        })
    };
    let (path, start, end) = (target.path(), target.start, target.end);
    target.show(InlayHints { path, start, end }, |found: Vec<_>| {
        found.iter().map(hint).collect()
    })
}

pub fn semantic_tokens(target: &Target) -> Outcome {
    let (path, start, end) = (target.path(), target.start, target.end);
    target.show(
        SemanticTokens { path, start, end },
        |found: Vec<SemanticToken>| {
            let (mut data, mut previous) = (
                Vec::new(),
                Position {
                    line: 0,
                    character: 0,
                },
            );
            for token in found {
                let Range { start, end } = target.columns.range(token.range);
                let margin = if start.line == previous.line {
                    previous.character
                } else {
                    0
                };
                let name = token_type(token.kind);
                data.extend([
                    start.line.saturating_sub(previous.line),
                    start.character.saturating_sub(margin),
                    end.character.saturating_sub(start.character),
                    TOKEN_TYPES.iter().take_while(|it| **it != name).count() as u32,
                    u32::from(token.is_declaration)
                        | u32::from(token.is_mutable) << 1
                        | u32::from(token.is_builtin) << 2,
                ]);
                previous = start;
            }
            json!({ "data": data })
        },
    )
}

pub fn folds(target: &Target) -> Outcome {
    let path = target.path();
    target.show(Folds { path }, |found: Vec<_>| {
        found.iter().filter_map(fold).collect()
    })
}

fn fold(fold: &Fold) -> Option<Value> {
    let (start, end) = (fold.range.start.line, fold.range.end.line);
    let kind = match fold.kind {
        // The closing bracket stays in view, with any `else` after it.
        FoldKind::Block => {
            return (start + 1 < end).then(|| json!({ "startLine": start, "endLine": end - 1 }));
        }
        FoldKind::Comment => "comment",
        FoldKind::Imports => "imports",
    };
    Some(json!({ "startLine": start, "endLine": end, "kind": kind }))
}

fn token_type(kind: SymbolKind) -> &'static str {
    match kind {
        SymbolKind::Module | SymbolKind::Namespace => "namespace",
        SymbolKind::Function | SymbolKind::Test => "function",
        SymbolKind::Method => "method",
        SymbolKind::Struct => "struct",
        SymbolKind::Enum => "enum",
        SymbolKind::Interface => "interface",
        SymbolKind::TypeAlias => "type",
        SymbolKind::TypeParameter => "typeParameter",
        SymbolKind::Field => "property",
        SymbolKind::Variant => "enumMember",
        SymbolKind::Global | SymbolKind::Variable => "variable",
        SymbolKind::Parameter => "parameter",
        SymbolKind::Effect => "decorator",
        SymbolKind::Keyword => "keyword",
    }
}
