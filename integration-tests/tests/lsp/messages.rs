//! Messages that are malformed or out of turn.

use crate::*;

#[test]
fn a_malformed_message_gets_an_error_and_the_server_lives() {
    let mut desk = Desk::new(sandbox!());
    let uri = desk.open_as("a.sfn", CLEAN);
    let framed = |body: &str| format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let cases = [
        (framed("{"), Value::Null, -32700),
        (framed(&"[".repeat(100_000)), Value::Null, -32700),
        (framed("[]"), Value::Null, -32600),
        (framed(r#"{"id":"a","method":7}"#), json!("a"), -32600),
        (
            framed(r#"{"id":1.5,"method":"shutdown"}"#),
            json!(1.5),
            -32600,
        ),
        (
            framed(r#"{"id":"b","method":"no/such"}"#),
            json!("b"),
            -32601,
        ),
        (
            framed(r#"{"id":"c","method":"textDocument/hover"}"#),
            json!("c"),
            -32602,
        ),
        (
            framed(r#"{"id":"d","method":"workspace/symbol","params":[]}"#),
            json!("d"),
            -32602,
        ),
        (
            "Content-Length: 99999999999999\r\n\r\n{}".into(),
            Value::Null,
            -32700,
        ),
        ("Content-Length: 1\r\n\r\n{}".into(), Value::Null, -32700),
        ("no header\r\n\r\n".into(), Value::Null, -32700),
    ];
    for (bytes, id, code) in cases {
        desk.editor.send_unframed(bytes.as_bytes());
        assert_eq!(
            desk.editor.response(&id)["error"]["code"],
            code,
            "{bytes:.60}"
        );
        desk.editor.notify("textDocument/didChange", json!(7));
        assert_eq!(
            each(&desk.ask("documentSymbol", in_file(&uri)), "/name"),
            ["main"]
        );
    }
}

#[test]
fn an_edit_with_half_a_character_is_not_lost() {
    let mut desk = Desk::new(sandbox!());
    let uri = desk.open_as("a.sfn", CLEAN);
    let changes = json!([{ "text": "// HALF\nfn other() {}" }]);
    let message = json!({ "method": "textDocument/didChange", "params": with(in_file(&uri), "contentChanges", changes) });
    desk.editor.send(
        message
            .to_string()
            .replace("HALF", r"\ud83d \ud83d\ude00 \\ud83d"),
    );
    assert_eq!(
        each(&desk.ask("documentSymbol", in_file(&uri)), "/name"),
        ["other"]
    );
}

#[test]
fn a_request_for_an_unknown_file_gets_an_error() {
    let mut desk = Desk::new(shop());
    for file in ["no/such.sfn", "app"] {
        let response = desk
            .editor
            .request("textDocument/hover", at(&desk.uri(file), "", ""));
        assert_eq!(response["error"]["code"], -32602);
    }
    assert!(desk.ask_at("hover", MAIN, "describe(").is_object());
}

#[test]
fn requests_are_taken_only_between_initialize_and_shutdown() {
    let sandbox = sandbox!();
    let mut editor = Editor::spawn(&mut sandbox.command(["lsp", "--stdio"]));
    assert_eq!(
        editor.request("shutdown", Value::Null)["error"]["code"],
        -32002
    );
    assert_eq!(
        editor.initialize(&[], Value::Null)["positionEncoding"],
        "utf-16"
    );
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    assert_eq!(
        editor.request("workspace/symbol", Value::Null)["error"]["code"],
        -32600
    );
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(start(&sandbox, &[], json!({})).exit(), Some(1));
    sandbox.run(["lsp"]).exits(1);
}
