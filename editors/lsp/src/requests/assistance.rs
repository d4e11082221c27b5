//! What is shown at the cursor: completions, a call's signature, and what a name is.

use serde_json::{Value, json};
use sfnd_protocol::editor::{
    Complete, Completion, Completions, Description, Hover, Signature, SignatureHelp, SymbolKind,
};

use super::Target;
use crate::failure::Outcome;
use crate::text::Encoding;

const SNIPPET: u8 = 2;

pub fn completion(target: &Target) -> Outcome {
    let (path, offset) = (target.path(), target.start);
    let trigger = &target.context.request.params["context"]["triggerCharacter"];
    target.show(Complete { path, offset }, |mut found: Completions| {
        // These are also a division, a string and an index, where no menu is wanted unasked.
        match trigger.as_str() {
            Some("/" | "\"") => found.items.retain(|it| it.kind == SymbolKind::Module),
            Some("[") => found.items.retain(|it| it.kind == SymbolKind::Effect),
            _ => {}
        }
        let range = json!(target.columns.range(found.range));
        let items = found.items.iter().enumerate();
        let items = items.map(|(rank, it)| completion_item(target, rank, it, &range));
        let mut list = json!({ "isIncomplete": found.is_incomplete });
        list["items"] = items.collect();
        list
    })
}

pub fn signature_help(target: &Target) -> Outcome {
    let (path, offset) = (target.path(), target.start);
    let takes_offsets = target.context.snapshot.editor.takes_label_offsets;
    target.show(
        SignatureHelp { path, offset },
        |found: Option<Signature>| {
            let Some(Signature {
                label,
                parameters,
                active_parameter,
                comment,
            }) = found
            else {
                return Value::Null;
            };
            let part =
                |start: u32, end: u32| label.get(start as usize..end as usize).unwrap_or_default();
            // Editors count these in UTF-16, whatever was agreed for positions.
            let units = |end| Encoding::Utf16.length(part(0, end));
            let parameter = |&(start, end): &(u32, u32)| match takes_offsets {
                true => json!({ "label": [units(start), units(end)] }),
                false => json!({ "label": part(start, end) }),
            };
            let active = active_parameter.unwrap_or(parameters.len() as u32);
            let parameters = Value::from_iter(parameters.iter().map(parameter));
            let mut signature = json!({ "label": label, "parameters": parameters });
            if let Some(comment) = comment {
                signature["documentation"] = comment.into();
            }
            json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": active })
        },
    )
}

pub fn hover(target: &Target) -> Outcome {
    let subject = target.subject();
    target.show(Hover { subject }, |found: Description| {
        let source = as_source(&found);
        let contents = match target.context.snapshot.editor.takes_markdown {
            true => json!({ "kind": "markdown", "value": fenced(&source) }),
            false => json!({ "kind": "plaintext", "value": source }),
        };
        json!({ "contents": contents, "range": target.columns.range(found.range) })
    })
}

fn completion_item(target: &Target, rank: usize, completion: &Completion, range: &Value) -> Value {
    let label = &completion.label;
    let mut item = json!({
        "label": label,
        "kind": completion_kind(completion.kind),
        "detail": completion.detail,
        "sortText": format!("{rank:05}"),
        "textEdit": { "range": range, "newText": label },
    });
    if let Some(parameters) = &completion.parameters
        && target.context.snapshot.editor.takes_snippets
    {
        let stops = parameters.iter().zip(1..);
        let stops =
            Vec::from_iter(stops.map(|(name, stop)| format!("${{{stop}:{}}}", literal(name))));
        item["textEdit"]["newText"] = format!("{}({})", literal(label), stops.join(", ")).into();
        item["insertTextFormat"] = SNIPPET.into();
    }
    if let Some(import) = &completion.import {
        item["labelDetails"] = json!({ "description": import.specifier });
        item["additionalTextEdits"] = json!([target.columns.edit(&import.edit)]);
    }
    item
}

/// As text in a snippet.
fn literal(text: &str) -> String {
    text.replace('\\', r"\\")
        .replace('$', r"\$")
        .replace('}', r"\}")
}

/// Sailfin's comments are not Markdown, so they are shown as comments.
fn as_source(found: &Description) -> String {
    let comment = found.comment.iter().flat_map(|it| it.lines());
    let mut lines = Vec::from_iter(comment.map(|it| format!("// {it}")));
    lines.push(found.signature.clone());
    if !found.effects.is_empty() && !found.signature.contains("![") {
        lines.push(format!("// effects: {}", found.effects.join(", ")));
    }
    lines.extend(found.container.iter().map(|it| format!("// in {it}")));
    lines.join("\n")
}

fn fenced(source: &str) -> String {
    let longest_run = source.split(|it| it != '`').map(str::len).max();
    let fence = "`".repeat(longest_run.unwrap_or(0).max(2) + 1);
    format!("{fence}sailfin\n{source}\n{fence}")
}

/// The protocol's `CompletionItemKind`.
fn completion_kind(kind: SymbolKind) -> u8 {
    match kind {
        SymbolKind::Method => 2,
        SymbolKind::Function | SymbolKind::Test => 3,
        SymbolKind::Field => 5,
        SymbolKind::Global | SymbolKind::Variable | SymbolKind::Parameter => 6,
        SymbolKind::Interface => 8,
        SymbolKind::Module | SymbolKind::Namespace => 9,
        SymbolKind::Enum => 13,
        SymbolKind::Keyword => 14,
        SymbolKind::Variant => 20,
        SymbolKind::Struct => 22,
        SymbolKind::Effect => 23,
        SymbolKind::TypeAlias | SymbolKind::TypeParameter => 25,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_closes_its_fence() {
        assert_eq!(super::fenced("a\n```\nb"), "````sailfin\na\n```\nb\n````");
    }
}
