//! Buffers and disks that change under the server: where other language servers have gone wrong.

use crate::*;

#[test]
fn the_diagnostics_of_a_deleted_file_go() {
    let mut desk = Desk::new(shop());
    desk.open_as(RATES, "");
    desk.wait_until_shown(CART, true);
    fs::remove_file(desk.sandbox.path(CART)).unwrap();
    desk.wait_until_shown(CART, false);

    let uri = desk.open_as("gone.sfn", FAULTY);
    desk.wait_until_shown("gone.sfn", true);
    desk.editor.close(&uri);
    desk.wait_until_shown("gone.sfn", false);
}

#[test]
fn a_file_reopened_at_version_zero_is_checked_afresh() {
    let mut desk = Desk::new(sandbox!());
    let uri = desk.open_as("a.sfn", CLEAN);
    desk.editor.edit(&uri, Value::Null, CLEAN);
    assert!(desk.editor.diagnostics(&uri).is_empty());
    desk.editor.close(&uri);
    desk.open_as("a.sfn", FAULTY);
    assert_eq!(desk.editor.diagnostics(&uri).len(), 1);
}

#[test]
fn the_buffer_wins_over_a_file_that_is_changed_or_deleted() {
    let mut desk = Desk::new(shop());
    let main = desk.open(MAIN);
    desk.open(RECEIPT);
    // Until the file has settled, its buffer travels whatever the disk holds.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    assert_eq!(desk.ask("diagnostic", in_file(&main))["items"], json!([]));
    desk.sandbox
        .write(RECEIPT, desk.read(RECEIPT).replace("describe", "renounce"));
    for is_deleted in [false, true] {
        if is_deleted {
            fs::remove_file(desk.sandbox.path(RECEIPT)).unwrap();
        }
        // A rename confirms the disk.
        let response = desk.rename(desk.at(MAIN, "describe("), "tell");
        assert!(
            response["result"]["changes"][desk.uri(RECEIPT)].is_array(),
            "{response}"
        );
        assert_eq!(desk.ask("diagnostic", in_file(&main))["items"], json!([]));
    }
}

#[test]
fn a_buffer_is_checked_though_its_directory_is_deleted() {
    let mut desk = Desk::new(shop());
    let text = "import { describe } from \"../../receipt\";\nfn f() { describe(); }\n";
    desk.sandbox.write("app/src/old/views/a.sfn", text);
    let uri = desk.open("app/src/old/views/a.sfn");
    let codes = |desk: &mut Desk| each(&desk.ask("diagnostic", in_file(&uri))["items"], "/code");
    assert_eq!(codes(&mut desk), ["E0423"]);

    fs::remove_dir_all(desk.sandbox.path("app/src/old")).unwrap();
    // The disk is looked at again within a second.
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(codes(&mut desk), ["E0423"]);
    let found = desk.ask("definition", at(&uri, text, "describe()"));
    assert_eq!(found[0]["uri"], desk.uri(RECEIPT));
}

#[test]
fn diagnostics_keep_coming_when_folders_and_settings_change() {
    let mut desk = Desk::new(sandbox!(
        "-- one/a.sfn --\nfn first() {}\n-- two/b.sfn --\nfn second() {}\n"
    ));
    let file = desk.open("one/a.sfn");
    let folder = |name| json!({ "uri": uri(&desk.sandbox.root().join(name)), "name": name });
    let event = json!({ "added": [folder("one"), folder("two")], "removed": [folder("")] });
    desk.editor.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({ "event": event }),
    );
    desk.editor.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": null }),
    );
    let symbols = desk.editor.ask("workspace/symbol", json!({ "query": "s" }));
    assert_eq!(each(&symbols, "/name"), ["second", "first"]);
    desk.editor.edit(&file, Value::Null, FAULTY);
    assert_eq!(desk.editor.diagnostics(&file).len(), 1);
}

#[test]
fn outside_edits_are_seen_though_the_editor_watches_nothing() {
    let mut desk = Desk::new(shop());
    let main = desk.open(MAIN);
    assert!(desk.editor.diagnostics(&main).is_empty());
    desk.sandbox.write(RECEIPT, "");
    desk.wait_until_shown(MAIN, true);
}

#[test]
fn importers_see_an_unsaved_edit_whether_they_are_open_or_not() {
    let mut desk = Desk::new(shop());
    let receipt = desk.open(RECEIPT);
    desk.open(MAIN);
    desk.editor
        .edit(&receipt, span(&desk.read(RECEIPT), "describe"), "tell");
    let test = "app/tests/receipt_test.sfn";
    desk.wait_until_shown(MAIN, true);
    desk.wait_until_shown(test, true);
    desk.editor.close(&receipt);
    desk.wait_until_shown(MAIN, false);
    desk.wait_until_shown(test, false);
}

#[test]
fn a_terminal_sees_the_disk_while_the_editor_checks() {
    let mut desk = Desk::new(shop());
    let main = desk.open_as(MAIN, FAULTY);
    let pulls = [(); 20].map(|()| desk.editor.begin("textDocument/diagnostic", in_file(&main)));
    desk.sandbox
        .run(["check", "--require-daemon", MAIN])
        .exits(0);
    let plan = desk
        .sandbox
        .run(["resolve", "--require-daemon", "--for", "build", MAIN]);
    assert!(plan.exits(0).stdout.contains("receipt"));
    for id in pulls {
        assert_eq!(
            each(&desk.editor.response(&id)["result"]["items"], "/severity"),
            [1]
        );
    }
}

#[test]
fn the_editor_finds_what_check_does_but_for_bare_asserts() {
    let text = format!("{FAULTY}test \"t\" {{\n    assert 1 == 1;\n}}\n");
    let mut desk = Desk::new(sandbox!());
    desk.sandbox.write("a_test.sfn", &text);
    let report = desk.sandbox.run(["check", "--json", "a_test.sfn"]).json();
    let mut codes = each(&report["events"], "/code");
    assert!(codes.contains(&"W0210".into()), "{report}");
    codes.retain(|it| it != "W0210");
    let uri = desk.open("a_test.sfn");
    assert_eq!(each(&desk.editor.diagnostics(&uri).into(), "/code"), codes);
}

#[test]
fn a_burst_takes_effect_in_order_and_typing_fails_no_request() {
    let mut desk = Desk::new(sandbox!());
    let uri = desk.open_as("a.sfn", "");
    let start = span("", "");
    let ids = Vec::from_iter((0..40).map(|number| {
        desk.editor
            .edit(&uri, start.clone(), &format!("fn f{number}() {{}}\n"));
        desk.editor
            .begin("textDocument/documentSymbol", in_file(&uri))
    }));
    for (number, id) in ids.iter().enumerate() {
        let names = each(&desk.editor.response(id)["result"], "/name");
        assert_eq!(
            (names.len(), &names[0]),
            (number + 1, &json!(format!("f{number}")))
        );
    }
    assert!(desk.editor.heard.is_empty());
}

#[test]
fn a_rename_of_an_alias_changes_only_the_alias_and_never_a_dependency() {
    let text = "import { tool as gadget } from \"far/kit\";\nfn f() { gadget(); }\n";
    let sandbox = sandbox!(
        "-- app/capsule.toml --\n[capsule]\nname = \"my/app\"\nversion = \"1.0.0\"\n\
         [dependencies]\n\"far/kit\" = \"1.0.0\"\n\
         -- home/.sfn/cache/capsules/far/kit/1.0.0/src/mod.sfn --\nexport fn tool() {}\n"
    );
    sandbox.write(MAIN, text);
    let editor = start(&sandbox, &[&sandbox.path("app")], json!({}));
    let mut desk = Desk { editor, sandbox };
    let changes = desk.rename(desk.at(MAIN, "gadget("), "widget")["result"]["changes"].take();
    assert_eq!(changes.as_object().unwrap().len(), 1);
    assert_eq!(
        apply(text, &changes[desk.uri(MAIN)]),
        text.replace("gadget", "widget")
    );
    assert_eq!(
        desk.rename(desk.at(MAIN, "tool"), "other")["error"]["code"],
        -32803
    );
}

#[test]
fn completion_and_rename_work_on_broken_text_or_refuse() {
    let text = "struct P { x: int; }\nfn f(point: P) -> int {\n    let n = point.\n";
    let mut desk = Desk::new(sandbox!());
    let uri = desk.open_as("a.sfn", text);
    let cursor = with(in_file(&uri), "position", position(text, text.len() - 1));
    assert_eq!(
        each(&desk.ask("completion", cursor)["items"], "/label"),
        ["x"]
    );
    let response = desk.rename(at(&uri, text, "point"), "p");
    match response.get("result") {
        Some(edit) => assert_eq!(
            apply(text, &edit["changes"][&uri]),
            text.replace("point", "p")
        ),
        None => assert_eq!(response["error"]["code"], -32803),
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_daemon_goes_unnoticed() {
    use rustix::process::{Pid, Signal, kill_process};
    let mut desk = Desk::new(shop());
    desk.open_as(RECEIPT, &format!("\n{}", desk.read(RECEIPT)));
    let before = desk.ask_at("definition", MAIN, "describe(");
    let pid = desk.sandbox.run(["start", "--json"]).json()["pid"]
        .as_i64()
        .unwrap();
    kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL).unwrap();
    assert_eq!(desk.ask_at("definition", MAIN, "describe("), before);
    assert_eq!(before[0]["range"]["start"]["line"], 4);
    assert!(desk.editor.heard.is_empty());
}
