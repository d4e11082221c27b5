//! Any bytes from an editor: as a stream, and as a buffer that is then edited and asked about.

#![no_main]

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use sfnd_session::{DaemonUse, Session};

const METHODS: [&str; 8] = [
    "codeAction", "completion", "diagnostic", "hover", "inlayHint", "prepareRename",
    "semanticTokens/range", "signatureHelp",
];

static SESSION: LazyLock<Arc<Session>> =
    LazyLock::new(|| Session::open(DaemonUse::Never, |_| {}).unwrap().into());
static DIRECTORY: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[choice, line, character], rest)) = bytes.split_first_chunk() else {
        return;
    };
    let encoding = ["utf-8", "utf-16", "utf-32"][usize::from(choice) % 3];
    let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
    let uri = format!("file://{}/a.sfn", DIRECTORY.path().display());
    let document = json!({ "uri": uri, "text": String::from_utf8_lossy(rest) });
    let position = json!({ "line": line % 8, "character": character });
    let range = json!({ "start": position, "end": { "line": line / 32, "character": choice } });
    let params = json!({
        "textDocument": document,
        "contentChanges": [{ "range": range, "text": "." }],
        "position": position,
        "range": range,
    });
    let method = format!("textDocument/{}", METHODS[usize::from(choice) % METHODS.len()]);
    let frame = |it: Value| format!("Content-Length: {}\r\n\r\n{it}", it.to_string().len());
    let messages = [
        json!({ "id": 0, "method": "initialize", "params": { "capabilities": capabilities } }),
        json!({ "method": "textDocument/didOpen", "params": params }),
        json!({ "method": "textDocument/didChange", "params": params }),
        json!({ "id": "asked", "method": method, "params": params }),
    ];
    let input = [messages.map(frame).concat().as_bytes(), rest].concat();
    let options = sfnd_lsp::Options {
        session: SESSION.clone(),
        environment: Default::default(),
        sfnd: DIRECTORY.path().join("absent"),
        find_sfn: || None,
    };
    let mut output = Vec::new();
    sfnd_lsp::serve(options, &input[..], &mut output).unwrap();
    assert!(String::from_utf8(output).unwrap().contains(r#""id":"asked""#));
});
