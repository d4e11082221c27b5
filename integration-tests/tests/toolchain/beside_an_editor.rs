//! A build in a terminal while an editor checks: neither waits, and the build sees the disk.

use std::fs;

use serde_json::{Value, json};
use sfnd_test_support::{Editor, uri, wait_until};

use crate::project::*;

const RATES: &str = "src/rates.sfn";

/// With an unsaved text that would change what the program prints.
fn editor_on(project: &Project) -> (Editor, String, String) {
    let mut editor = Editor::spawn(&mut project.command("lsp --require-daemon"));
    editor.initialize(&[project.root()], json!({}));
    let saved = fs::read_to_string(project.path(RATES)).unwrap();
    let (uri, text) = (uri(&project.path(RATES)), saved.replace("= 10;", "= 5000;"));
    editor.open(&uri, &text);
    assert!(editor.diagnostics(&uri).is_empty());
    (editor, uri, text)
}

#[test]
fn an_editor_is_answered_while_a_build_is_under_way() {
    let project = Project::new(SHOP);
    let (mut editor, uri, text) = editor_on(&project);
    let build = project.spawn_held("run --require-daemon", "lower");
    editor.edit(&uri, Value::Null, &text.replace("cents + 1", "pence"));
    assert_eq!(editor.diagnostics(&uri).len(), 1);
    assert_eq!(project.release(build).exits(0).stdout, "123\n");
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "a release build injects no faults")]
fn a_build_ends_while_an_editors_check_is_under_way() {
    let (project, faults) = (Project::new(SHOP), tempfile::tempdir().unwrap());
    project.set_variables([("SFND_FAULTS", faults.path().to_owned())]);
    let (mut editor, uri, text) = editor_on(&project);
    fs::write(faults.path().join("slow"), "pence").unwrap();
    editor.edit(&uri, Value::Null, &text.replace("cents + 1", "pence"));
    wait_until("the editor's check began", || {
        project.sfnd("status --json").json()["running"]
            .as_u64()
            .unwrap()
            > 0
    });
    assert_eq!(project.output(), "123");

    fs::remove_file(faults.path().join("slow")).unwrap();
    assert_eq!(editor.diagnostics(&uri).len(), 1);
}
