//! Positions, URIs and links: where other language servers have gone wrong.

use std::fs;
use std::os::unix::fs::symlink;

use crate::*;

const DEFINITION: &str = "textDocument/definition";

#[test]
fn positions_beside_an_emoji_are_right_in_each_encoding() {
    for (encoding, width) in [("utf-8", 4), ("utf-16", 2), ("utf-32", 1)] {
        let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
        let mut desk = Desk::with_capabilities(sandbox!(), capabilities);
        let uri = desk.open_as(
            "a.sfn",
            "fn f() -> int { let s = \"😀\"; let n = 1; return n; }",
        );
        let column = |character: u32| json!({ "line": 0, "character": character });
        let after = column(25 + width);
        desk.editor
            .edit(&uri, json!({ "start": after, "end": after }), "😀");
        let found = desk.ask(
            "definition",
            with(in_file(&uri), "position", column(46 + 2 * width)),
        );
        assert_eq!(
            found[0]["range"]["start"],
            column(32 + 2 * width),
            "{encoding}"
        );
    }
}

#[test]
fn a_rename_keeps_line_ends_comments_and_a_byte_order_mark() {
    let text = "\u{feff}fn one() -> int { return 1; } // one\r\nfn two() -> int {\r\n    return one();\r\n}\r\n";
    let mut desk = Desk::new(sandbox!());
    desk.sandbox.write("a.sfn", text);
    let uri = desk.uri("a.sfn");
    let renamed = |desk: &mut Desk, shown: &str| {
        let response = desk.rename(at(&uri, shown, "one();"), "first");
        let edited = apply(shown, &response["result"]["changes"][&uri]);
        assert_eq!(edited, shown.replace("one(", "first("));
    };
    renamed(&mut desk, &text[3..]);
    for shown in [&text[3..], text] {
        desk.open_as("a.sfn", shown);
        renamed(&mut desk, shown);
    }
}

#[test]
fn a_position_past_the_end_is_at_the_end() {
    let mut desk = Desk::new(sandbox!());
    for text in ["", "fn f() {}"] {
        let uri = desk.open_as("a.sfn", text);
        for (line, character) in [(0, 9), (0, 10), (1, 0), (u32::MAX, u32::MAX)] {
            let params = with(
                in_file(&uri),
                "position",
                json!({ "line": line, "character": character }),
            );
            for method in [
                "definition",
                "hover",
                "completion",
                "signatureHelp",
                "references",
            ] {
                desk.ask(method, params.clone());
            }
        }
        let far = json!({ "line": 9, "character": 9 });
        desk.editor
            .edit(&uri, json!({ "start": far, "end": far }), " fn g() {}");
        assert_eq!(
            each(&desk.ask("documentSymbol", in_file(&uri)), "/name")
                .last()
                .unwrap(),
            "g"
        );
    }
}

#[test]
fn two_spellings_of_a_uri_are_one_file() {
    let mut desk = Desk::new(sandbox!());
    let uri = desk.open_as("c:.sfn", CLEAN);
    let text = FAULTY.replace("main", "mainly");
    desk.editor
        .edit(&uri.replace("%3A", ":"), Value::Null, &text);
    desk.wait_until_shown("c:.sfn", true);

    // Answers keep to the spelling by which it was opened.
    let other = uri
        .replace("%3A", "%3a")
        .replace("file://", "FILE://localhost");
    let renamed = desk.rename(at(&other, &text, "main"), "start");
    let changes = renamed["result"]["changes"].as_object();
    assert_eq!(Vec::from_iter(changes.unwrap().keys()), [&uri]);
    desk.editor.close(&other);
    desk.wait_until_shown("c:.sfn", false);
    assert_eq!(desk.editor.published.len(), 1);
}

#[test]
fn the_uri_of_an_unopened_file_is_encoded() {
    let mut desk = Desk::new(sandbox!());
    desk.sandbox.write("é #/b.sfn", "export fn far() {}\n");
    desk.sandbox
        .write("é #/a.sfn", "import { far } from \"./b\";\n");
    let found = desk.ask_at("definition", "é #/a.sfn", "far");
    assert_eq!(
        found[0]["uri"],
        format!("{}/%C3%A9%20%23/b.sfn", uri(desk.sandbox.root()))
    );
}

#[test]
fn a_document_that_is_no_file_causes_no_error() {
    let mut desk = Desk::new(shop());
    for uri in [
        desk.uri(MAIN).replace("file://", "git:"),
        "untitled:Untitled-1".into(),
    ] {
        desk.editor.open(&uri, FAULTY);
        desk.editor.edit(&uri, Value::Null, FAULTY);
        assert_eq!(desk.ask("hover", at(&uri, FAULTY, "main")), Value::Null);
        assert_eq!(desk.ask("diagnostic", in_file(&uri))["items"], json!([]));
    }
    let main = desk.open(MAIN);
    assert!(desk.editor.diagnostics(&main).is_empty());
    assert_eq!(
        (desk.editor.published.len(), desk.editor.heard.len()),
        (1, 0)
    );
}

#[test]
fn two_editors_share_a_daemon_and_each_keeps_its_spelling_and_buffers() {
    let mut desk = Desk::new(shop());
    let link = desk.sandbox.root().with_file_name("link");
    symlink(desk.sandbox.root(), &link).unwrap();
    let (main, text) = (uri(&link.join(MAIN)), desk.read(MAIN));
    desk.open_as(RECEIPT, &format!("\n{}", desk.read(RECEIPT)));
    for folders in [&[&*link][..], &[]] {
        let mut linked = start(&desk.sandbox, folders, json!({}));
        linked.open(&main, &text);
        let own = desk.ask_at("definition", MAIN, "describe(");
        let other = linked.ask(DEFINITION, at(&main, &text, "describe("));
        assert_eq!(own[0]["uri"], desk.uri(RECEIPT));
        assert_eq!(other[0]["uri"], uri(&link.join(RECEIPT)));
        assert_eq!(
            [own, other].map(|it| it[0]["range"]["start"]["line"].clone()),
            [4, 3]
        );
    }
}

#[test]
fn a_workspace_opened_through_a_link_is_spelt_through_it() {
    let sandbox = shop();
    let link = sandbox.root().with_file_name("link");
    symlink(sandbox.root(), &link).unwrap();
    let mut editor = start(&sandbox, &[&link.join("app")], json!({}));
    let (main, text) = (
        uri(&link.join(MAIN)),
        fs::read_to_string(link.join(MAIN)).unwrap(),
    );
    let found = editor.ask(DEFINITION, at(&main, &text, "total(lines"));
    assert_eq!(found[0]["uri"], uri(&link.join(CART)));
}
