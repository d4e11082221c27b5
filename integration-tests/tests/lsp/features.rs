//! Each request once, in the protocol's own terms. What the answers hold is tested in `frontend/ide`.

use crate::*;

const SHAPES: &str = "\
interface Shape {
    fn area(self) -> int;
}
struct Square implements Shape {
    side: int;
    fn area(self) -> int { return self.side * self.side; }
}
// Twice as *long*.
fn grow(square: Square, by: int) -> Square {
    let side = square.side * by;
    return Square { side: side };
}
test \"it grows\" {
    assert grow(Square { side: 1 }, 2).side == 2;
}
";

fn shapes(capabilities: Value) -> (Desk, String) {
    let mut desk = Desk::with_capabilities(sandbox!(), capabilities);
    desk.sandbox.write("a.sfn", SHAPES);
    let uri = desk.open("a.sfn");
    (desk, uri)
}

fn lines(locations: &Value) -> Vec<Value> {
    each(locations, "/range/start/line")
}

#[test]
fn names_lead_to_their_types_implementations_and_uses() {
    let (mut desk, _) = shapes(json!({}));
    assert_eq!(
        lines(&desk.ask_at("typeDefinition", "a.sfn", "square.side")),
        [3]
    );
    assert_eq!(lines(&desk.ask_at("implementation", "a.sfn", "area")), [5]);
    assert_eq!(
        lines(&desk.ask_at("documentHighlight", "a.sfn", "by:")),
        [8, 9]
    );
    assert_eq!(lines(&desk.ask_at("references", "a.sfn", "grow(")), [8, 13]);
    let uses = with(
        desk.at("a.sfn", "grow("),
        "context",
        json!({ "includeDeclaration": false }),
    );
    assert_eq!(lines(&desk.ask("references", uses)), [13]);
    assert_eq!(desk.ask_at("definition", "a.sfn", "Twice"), Value::Null);
}

#[test]
fn calls_are_followed_both_ways() {
    let mut desk = Desk::new(shop());
    let item = json!({ "item": desk.ask_at("prepareCallHierarchy", MAIN, "total(lines")[0] });
    let callers = desk.editor.ask("callHierarchy/incomingCalls", item.clone());
    assert_eq!(
        each(&callers, "/from/name"),
        ["main", "tax is added to the subtotal"]
    );
    let callees = desk.editor.ask("callHierarchy/outgoingCalls", item);
    assert_eq!(each(&callees, "/to/uri"), [desk.uri(CART), desk.uri(RATES)]);
    assert_eq!(
        callees[1]["fromRanges"][0]["start"],
        desk.at(CART, "percent_of(")["position"]
    );
}

#[test]
fn a_file_has_an_outline_folds_hints_tokens_and_lenses() {
    let nested = json!({ "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } });
    let (mut desk, uri) = shapes(json!({ "textDocument": nested }));
    let outline = desk.ask("documentSymbol", in_file(&uri));
    assert_eq!(
        each(&outline, "/name"),
        ["Shape", "Square", "grow", "it grows"]
    );
    assert_eq!(each(&outline[1]["children"], "/name"), ["side", "area"]);
    let folds = desk.ask("foldingRange", in_file(&uri));
    assert!(
        folds
            .as_array()
            .unwrap()
            .contains(&json!({ "startLine": 8, "endLine": 10 }))
    );

    let line = with(
        in_file(&uri),
        "range",
        span(SHAPES, "let side = square.side * by;"),
    );
    assert_eq!(
        each(&desk.ask("inlayHint", line.clone()), "/label"),
        [": int"]
    );
    let tokens = [
        [9, 8, 4, 10, 1],
        [0, 7, 6, 11, 0],
        [0, 7, 4, 8, 0],
        [0, 7, 2, 11, 0],
    ];
    assert_eq!(
        desk.ask("semanticTokens/range", line)["data"],
        json!(tokens.concat())
    );
    assert_eq!(
        desk.ask("semanticTokens/full", in_file(&uri))["data"][1],
        10
    );
    let lenses = desk.ask("codeLens", in_file(&uri));
    assert_eq!(
        each(&lenses, "/command/arguments"),
        [json!([uri, "it grows"])]
    );
}

#[test]
fn the_lens_runs_the_saved_test_and_reports_a_failure() {
    let (mut desk, uri) = shapes(json!({}));
    let run = desk.ask("codeLens", in_file(&uri))[0]["command"].take();
    // There is no toolchain here.
    assert_eq!(
        desk.editor.ask("workspace/executeCommand", run.clone())["passed"],
        false
    );
    let shown = desk.editor.heard.last().unwrap()["params"]["message"].to_string();
    assert!(
        shown.contains("it grows: failed") && shown.contains("sfn"),
        "{shown}"
    );
    desk.editor.edit(&uri, span(SHAPES, "== 2"), "== 3");
    let refusal = desk.editor.request("workspace/executeCommand", run);
    assert!(
        refusal["error"]["message"]
            .to_string()
            .contains("save the file")
    );
}

#[test]
fn hover_and_signature_help_describe_a_function() {
    let (mut desk, _) =
        shapes(json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } }));
    assert_eq!(
        desk.ask_at("hover", "a.sfn", "grow(Square")["contents"]["value"],
        "```sailfin\n// Twice as *long*.\nfn grow(square: Square, by: int) -> Square\n```"
    );
    let help = desk.ask_at("signatureHelp", "a.sfn", "2).side");
    assert_eq!(help["activeParameter"], 1);
    assert_eq!(help["signatures"][0]["parameters"][1]["label"], "by: int");
}

#[test]
fn a_completion_brings_its_import_and_its_parameters() {
    let snippets = json!({ "completion": { "completionItem": { "snippetSupport": true } } });
    let mut desk = Desk::with_capabilities(shop(), json!({ "textDocument": snippets }));
    let text = "fn f() -> int {\n    return percent_;\n}\n";
    let uri = desk.open_as("app/src/new.sfn", text);
    let item = desk.ask("completion", at(&uri, text, ";"))["items"][0].take();
    assert_eq!(
        item["textEdit"]["newText"],
        "percent_of(${1:cents}, ${2:percent})"
    );
    assert_eq!(item["textEdit"]["range"], span(text, "percent_"));
    let edited = apply(text, &item["additionalTextEdits"]);
    assert!(
        edited.starts_with("import { percent_of } from \"shop/money\";"),
        "{edited}"
    );
}

#[test]
fn a_suggestion_is_a_quick_fix() {
    let mut desk = Desk::new(sandbox!());
    let uri = desk.open_as("a.sfn", FAULTY);
    let range = desk.editor.diagnostics(&uri)[0]["range"].take();
    let params = with(in_file(&uri), "range", range);
    let actions = desk.ask("codeAction", params.clone());
    assert_eq!(apply(FAULTY, &actions[0]["edit"]["changes"][&uri]), CLEAN);
    let others = with(params, "context", json!({ "only": ["refactor"] }));
    assert_eq!(desk.ask("codeAction", others), json!([]));
}

#[test]
fn a_rename_crosses_capsules_with_versions_and_refuses_a_clash() {
    let versioned = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
    let mut desk = Desk::with_capabilities(shop(), versioned);
    desk.open(CART);
    assert_eq!(
        desk.ask_at("prepareRename", CART, "total(lines: Line[], ")["placeholder"],
        "total"
    );
    let response = desk.rename(desk.at(MAIN, "total(lines"), "sum");
    let files = &response["result"]["documentChanges"];
    assert_eq!(
        each(files, "/textDocument/version"),
        [Value::Null, json!(0), Value::Null]
    );
    let clash = desk.rename(desk.at(MAIN, "total(lines"), "subtotal");
    assert!(
        clash["error"]["message"].to_string().contains("subtotal"),
        "{clash}"
    );
}

#[test]
fn moving_a_file_updates_its_importers() {
    let mut desk = Desk::new(shop());
    let files =
        json!([{ "oldUri": desk.uri(RECEIPT), "newUri": desk.uri("app/src/print/bill.sfn") }]);
    let edit = desk
        .editor
        .ask("workspace/willRenameFiles", json!({ "files": files }));
    let text = desk.read(MAIN);
    assert_eq!(
        apply(&text, &edit["changes"][desk.uri(MAIN)]),
        text.replace("./receipt", "./print/bill")
    );
}

#[test]
fn an_editor_that_pulls_is_told_to_pull_again_and_is_not_sent_duplicates() {
    let pulls = json!({
        "textDocument": { "diagnostic": {} },
        "workspace": { "diagnostics": { "refreshSupport": true } },
    });
    let mut desk = Desk::with_capabilities(shop(), pulls);
    let main = desk.open(MAIN);
    assert_eq!(desk.ask("diagnostic", in_file(&main))["items"], json!([]));
    desk.open_as(RECEIPT, "");
    desk.editor.wait_for("a refresh is asked for", |editor| {
        (editor.heard.pop()).filter(|it| it["method"] == "workspace/diagnostic/refresh")
    });
    assert_ne!(desk.ask("diagnostic", in_file(&main))["items"], json!([]));
    desk.wait_until_shown("app/tests/receipt_test.sfn", true);
    assert!(!desk.editor.published.contains_key(&main));
}
