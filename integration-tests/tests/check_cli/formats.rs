//! Output for programs.

use serde_json::json;

use crate::{BROKEN, CLEAN, check, with_main};

#[test]
fn a_clean_document_is_byte_for_byte_that_of_sfn() {
    let expected = r#"{"schema_version":"sailfin-check/1","command":"sfn check","exit_code":0,"summary":{"files_checked":1,"errors":0,"warnings":0,"duration_ms":0},"events":[]}"#;
    let sandbox = with_main(CLEAN);
    assert_eq!(
        check(&sandbox, &["--json"]).exits(0).stdout.trim_end(),
        expected
    );
    assert_eq!(
        check(&sandbox, &["--format", "json"]).stdout.trim_end(),
        expected
    );
}

#[test]
fn an_event_has_every_field_of_the_schema() {
    let run = check(&with_main(BROKEN), &["--json"]).exits(1);
    assert_eq!(run.stderr, "");
    let cause = "expected an operator, found `2`";
    let expected = json!([{
        "kind": "diagnostic",
        "code": "E0818",
        "severity": "error",
        "producer": "typecheck",
        "file_path": "main.sfn",
        "message": "this expression is malformed",
        "primary": { "line": 2, "column": 17, "lexeme": "1 2", "label": null },
        "secondary": [{ "line": 2, "column": 19, "lexeme": "2", "label": cause }],
        "suggestion": null,
    }]);
    assert_eq!(run.json()["events"], expected);
}

#[test]
fn a_suggestion_carries_its_edits() {
    let run = check(&with_main("let limit = 1"), &["--json"]).exits(0);
    let edit = json!({ "start_line": 1, "start_column": 14, "end_line": 1, "end_column": 14, "replacement": ";" });
    assert_eq!(
        run.json()["events"][0]["suggestion"],
        json!({ "message": "add `;`", "edits": [edit] })
    );
}

#[test]
fn a_setup_error_still_gives_a_document() {
    let document = check(&with_main(CLEAN), &["--json", "absent.sfn"])
        .exits(2)
        .json();
    assert_eq!(
        (&document["exit_code"], &document["summary"]["errors"]),
        (&json!(2), &json!(1))
    );
}

#[test]
fn each_finding_is_one_github_annotation() {
    let run = check(&with_main(BROKEN), &["--format", "github"]).exits(1);
    assert_eq!(
        run.stdout,
        "::error file=main.sfn,line=2,endLine=2,col=17,endColumn=19,title=E0818::this expression is malformed\
         %0Aline 2: expected an operator, found `2`\nchecked 1 file: 1 error\n"
    );
}

#[cfg(unix)]
#[test]
fn a_file_name_cannot_start_a_workflow_command() {
    let sandbox = with_main(CLEAN);
    sandbox.write("a,b%\n::stop-commands::x.sfn", BROKEN);
    let run = check(&sandbox, &["--format", "github"]).exits(1);
    assert!(
        run.stdout
            .starts_with("::error file=a%2Cb%25%0A%3A%3Astop-commands%3A%3Ax.sfn,line=2"),
        "{run:?}"
    );
    assert_eq!(run.stdout.lines().count(), 2);
}

#[test]
fn an_annotation_has_its_path_from_the_top_of_the_repository() {
    let sandbox = with_main(CLEAN);
    sandbox.write("repo/vendor/app/main.sfn", BROKEN);
    let annotated = |workspace: Option<&str>| {
        let mut command = sandbox.command(["check", "--format", "github"]);
        command.envs(workspace.map(|it| ("GITHUB_WORKSPACE", sandbox.path(it))));
        let run = sfnd_test_support::Run::of(command.current_dir(sandbox.path("repo/vendor/app")));
        let stdout = run.exits(1).stdout;
        stdout.split(['=', ',']).nth(1).unwrap().to_owned()
    };
    assert_eq!(annotated(Some("repo")), "vendor/app/main.sfn");
    sandbox.write("repo/.git/HEAD", "");
    assert_eq!(annotated(None), "vendor/app/main.sfn");
    sandbox.write("repo/vendor/.git", "gitdir: ../.git/modules/vendor");
    assert_eq!(annotated(Some(".")), "vendor/app/main.sfn");
}
