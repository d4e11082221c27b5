//! Formatting, with a script in place of `sfn`.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use sfnd_test_support::wait_until;

use crate::*;

const FORMATTING: &str = "textDocument/formatting";
const SQUEEZE: &str = r#"tr -s ' ' <"$3" >"$3.new" && mv "$3.new" "$3""#;

fn with_formatter(script: &str) -> Desk {
    let sandbox = sandbox!();
    sandbox.write(
        "bin/sfn",
        format!("#!/bin/sh\n[ \"$1 $2\" = 'fmt --write' ] || exit 9\n{script}\n"),
    );
    let sfn = sandbox.path("bin/sfn");
    fs::set_permissions(&sfn, Permissions::from_mode(0o755)).unwrap();
    let mut editor = Editor::spawn(sandbox.command(["lsp"]).env("SFND_TOOLCHAIN", sfn));
    editor.initialize(&[], json!({}));
    Desk { editor, sandbox }
}

#[test]
fn only_changed_lines_are_edited_and_their_ends_survive() {
    let mut desk = with_formatter(SQUEEZE);
    desk.sandbox.write("a.sfn", "on disk");
    for end in ["\n", "\r\n"] {
        let text = ["\u{feff}fn  a() {}", "// 😀 kept", "fn b()   {} //  😀"].join(end);
        let uri = desk.open_as("a.sfn", &text);
        let edits = desk.ask("formatting", in_file(&uri));
        assert_eq!(each(&edits, "/range/start/line"), [0, 2]);
        assert_eq!(
            apply(&text, &edits),
            ["\u{feff}fn a() {}", "// 😀 kept", "fn b() {} // 😀"].join(end)
        );
    }
    assert_eq!(desk.read("a.sfn"), "on disk");
}

#[test]
fn a_slow_formatter_blocks_nothing_and_is_overtaken_or_cancelled_in_silence() {
    let wait = "touch began; for _ in $(seq 1200); do [ -e go ] && break; sleep 0.1; done";
    let mut desk = with_formatter(&format!("{wait}\n{SQUEEZE}"));
    let uri = desk.open_as("a.sfn", "fn  a() {}\n");
    let cancelled = desk.editor.begin(FORMATTING, in_file(&uri));
    wait_until("the formatter runs", || desk.sandbox.path("began").exists());
    assert_eq!(
        each(&desk.ask("documentSymbol", in_file(&uri)), "/name"),
        ["a"]
    );
    desk.editor
        .notify("$/cancelRequest", json!({ "id": cancelled }));
    assert_eq!(desk.editor.response(&cancelled)["error"]["code"], -32800);

    let overtaken = desk.editor.begin(FORMATTING, in_file(&uri));
    desk.editor.edit(&uri, Value::Null, FAULTY);
    desk.editor.diagnostics(&uri);
    desk.sandbox.write("go", "");
    assert_eq!(
        desk.editor.response(&overtaken).get("result"),
        Some(&Value::Null)
    );
}

#[test]
fn a_missing_or_failing_formatter_is_named() {
    for (mut desk, cause) in [
        (Desk::new(sandbox!()), "needs `sfn`"),
        (with_formatter("echo no; exit 3"), "3: no"),
    ] {
        let uri = desk.open_as("a.sfn", CLEAN);
        let response = desk.editor.request(FORMATTING, in_file(&uri));
        assert!(
            response["error"]["message"].to_string().contains(cause),
            "{response}"
        );
    }
}
