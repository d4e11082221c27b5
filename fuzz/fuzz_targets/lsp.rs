//! Any session of an editor's, against the real handlers and the real engine.
//!
//! The input is a buffer's text, a zero byte, and then choices: of edits and requests at odd
//! positions, of parameters with a part replaced by any JSON, and last of raw bytes for the stream.

#![no_main]

use std::fs;
use std::sync::{Arc, LazyLock};

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::{Value, json};
use sfnd_session::{DaemonUse, Session};
use tempfile::TempDir;

const REQUESTS: &[&str] = &[
    "callHierarchy/incomingCalls",
    "callHierarchy/outgoingCalls",
    "shutdown",
    "textDocument/codeAction",
    "textDocument/codeLens",
    "textDocument/completion",
    "textDocument/definition",
    "textDocument/diagnostic",
    "textDocument/documentHighlight",
    "textDocument/documentSymbol",
    "textDocument/foldingRange",
    "textDocument/formatting",
    "textDocument/hover",
    "textDocument/implementation",
    "textDocument/inlayHint",
    "textDocument/prepareCallHierarchy",
    "textDocument/prepareRename",
    "textDocument/references",
    "textDocument/rename",
    "textDocument/semanticTokens/full",
    "textDocument/semanticTokens/range",
    "textDocument/signatureHelp",
    "textDocument/typeDefinition",
    "workspace/executeCommand",
    "workspace/symbol",
    "workspace/willRenameFiles",
];
const NOTIFICATIONS: &[&str] = &[
    "textDocument/didChange",
    "textDocument/didOpen",
    "textDocument/didClose",
    "textDocument/didSave",
    "workspace/didChangeWorkspaceFolders",
    "$/cancelRequest",
];
/// The first is the buffer, and the second is on disk.
const FILES: &[&str] = &["a.sfn", "lib.sfn", "a_test.sfn", "gone/%C3%A9.sfn", ""];
const LIBRARY: &str = "import { a } from \"./a\";\n\
    export struct Point { x: int; }\n\
    export fn show(point: Point) ![io] { print(\"é😀\"); a(); }\n";
const MOST_MESSAGES: usize = 16;

static SESSION: LazyLock<Arc<Session>> =
    LazyLock::new(|| Session::open(DaemonUse::Never, |_| {}).unwrap().into());
/// The engine sees nothing else, so that a URI of the fuzzer's starts no search of the whole disk.
static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("lib.sfn"), LIBRARY).unwrap();
    sfnd_engine::confine(&[directory.path().to_owned()]).unwrap();
    directory
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |it| *it == 0);
    let text = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let mut choices = Unstructured::new(parts.next().unwrap_or_default());
    let Ok(messages) = script(&text, &mut choices) else {
        return;
    };
    let frame = |it: &Value| format!("Content-Length: {}\r\n\r\n{it}", it.to_string().len());
    let framed = String::from_iter(messages.iter().map(frame));
    let input = [framed.as_bytes(), choices.take_rest()].concat();
    let options = sfnd_lsp::Options {
        session: SESSION.clone(),
        environment: Default::default(),
        sfnd: DIRECTORY.path().join("absent"),
        find_sfn: || None,
    };
    let mut output = Vec::new();
    sfnd_lsp::serve(options, &input[..], &mut output).unwrap();
    let output = String::from_utf8(output).unwrap();
    for id in messages.iter().filter_map(|it| it.get("id")) {
        assert!(
            output.contains(&format!(r#""id":{id}"#)),
            "{id} got no response"
        );
    }
});

fn script(text: &str, choices: &mut Unstructured) -> Result<Vec<Value>> {
    let has: bool = choices.arbitrary()?;
    let capabilities = json!({
        "general": { "positionEncodings": [choices.choose(&["utf-8", "utf-16", "utf-32"])?] },
        "textDocument": {
            "completion": { "completionItem": { "snippetSupport": has } },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": has },
            "hover": { "contentFormat": [if has { "markdown" } else { "plaintext" }] },
            "signatureHelp": {
                "signatureInformation": { "parameterInformation": { "labelOffsetSupport": has } },
            },
        },
        "workspace": { "workspaceEdit": { "documentChanges": has } },
    });
    let initialize = json!({ "capabilities": capabilities, "rootUri": uri("") });
    let opened = json!({ "textDocument": { "uri": uri(FILES[0]), "text": text } });
    let mut messages = vec![
        json!({ "id": "first", "method": "initialize", "params": initialize }),
        json!({ "method": "textDocument/didOpen", "params": opened }),
    ];
    // With no choices left, each is the first of its list, so even a plain source is asked about.
    for index in 0..choices.int_in_range(1..=MOST_MESSAGES)? {
        let mut params = params(choices)?;
        if choices.int_in_range(0..=7)? == 7 {
            spoil(&mut params, choices)?;
        }
        messages.push(match choices.arbitrary()? {
            true => json!({ "method": choices.choose(NOTIFICATIONS)?, "params": params }),
            false => {
                let method = choices.choose(REQUESTS)?;
                json!({ "id": format!("asked {index}"), "method": method, "params": params })
            }
        });
    }
    Ok(messages)
}

/// Those of every method at once, since each passes over what is not its own.
fn params(choices: &mut Unstructured) -> Result<Value> {
    let (file, other) = (uri(choices.choose(FILES)?), uri(choices.choose(FILES)?));
    let (start, end) = (position(choices)?, position(choices)?);
    let range = json!({ "start": start, "end": end });
    let text = word(choices)?;
    Ok(json!({
        "textDocument": { "uri": file, "text": text, "version": choices.arbitrary::<i8>()? },
        "position": start,
        "range": range,
        "contentChanges": [{ "range": range, "text": text }],
        "context": { "triggerCharacter": text, "includeDeclaration": text.is_empty() },
        "item": { "uri": file, "selectionRange": range },
        "newName": text,
        "query": text,
        "files": [{ "oldUri": file, "newUri": other }],
        "event": { "added": [{ "uri": file }], "removed": [{ "uri": other }] },
        "command": "sfnd.runTest",
        "arguments": [file, text],
        "id": "asked 0",
    }))
}

fn uri(file: &str) -> String {
    format!("file://{}/{file}", DIRECTORY.path().display())
}

/// Mostly near the text, where it may split a character or a line's end.
fn position(choices: &mut Unstructured) -> Result<Value> {
    let mut number = || -> Result<u32> {
        Ok(match choices.arbitrary()? {
            u8::MAX => u32::MAX,
            small => u32::from(small % 64),
        })
    };
    Ok(json!({ "line": number()?, "character": number()? }))
}

fn word(choices: &mut Unstructured) -> Result<String> {
    let length = choices.int_in_range(0..=31)?.min(choices.len());
    Ok(String::from_utf8_lossy(choices.bytes(length)?).into_owned())
}

/// Replaces it, or some part of it, with any JSON.
fn spoil(value: &mut Value, choices: &mut Unstructured) -> Result<()> {
    let mut parts: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(part) = choices
        .choose_index(parts.len() + 1)
        .map(|it| parts.get_mut(it))?
    {
        return spoil(part, choices);
    }
    let text = word(choices)?;
    *value = serde_json::from_str(&text).unwrap_or(Value::String(text));
    Ok(())
}
