//! Output for people.

use sfnd_test_support::Run;

use crate::{BROKEN, check, with_main};

fn excerpts(source: &str) -> String {
    check(&with_main(source), &[]).stderr
}

#[test]
fn a_cause_on_the_same_line_shares_the_excerpt() {
    let expected = "\
error[E0818]: this expression is malformed
 --> main.sfn:2:17
  |
2 |     let total = 1 2;
  |                 ^^-
  |                   |
  |                   expected an operator, found `2`

";
    assert_eq!(excerpts(BROKEN), expected);
}

#[test]
fn a_cause_on_another_line_gets_its_own() {
    let expected = "\
error[E0505]: the body of `main` is not closed
 --> main.sfn:1:1
  |
1 | fn main() {
  | ^^
  |
 ::: main.sfn:3:14
  |
3 |     if ready {
  |              - by the indentation, this is not closed

";
    assert_eq!(
        excerpts("fn main() {\n    let ready = true;\n    if ready {\n        return;\n}\n"),
        expected
    );
}

#[test]
fn carets_stay_under_their_text_after_tabs_and_wide_characters() {
    let shown = excerpts("fn main() {\n\tlet a = \"é日\"; let = 1;\n}\n");
    assert!(
        shown.contains("2 |     let a = \"é日\"; let = 1;\n  |                    ^^^ -"),
        "{shown}"
    );
}

#[test]
fn a_byte_order_mark_and_carriage_returns_change_nothing() {
    assert_eq!(
        excerpts(&format!("\u{feff}{}", BROKEN.replace('\n', "\r\n"))),
        excerpts(BROKEN)
    );
}

#[test]
fn source_text_cannot_control_the_terminal() {
    let sandbox = with_main("\u{1b}]0;title\u{7} \u{9b}2J \u{202e} \r x;");
    let run = Run::of(
        sandbox
            .command(["check", "--no-daemon"])
            .env("CLICOLOR_FORCE", "1"),
    )
    .exits(1);
    assert!(run.stderr.contains("\u{1b}[1m"), "colour is on: {run:?}");
    assert!(
        !run.stderr.contains("\u{1b}]")
            && !run.stderr.contains(['\u{7}', '\u{9b}', '\u{202e}', '\r']),
        "{run:?}"
    );
}

#[test]
fn a_very_long_line_is_cut_around_the_finding() {
    let shown = excerpts(&format!(
        "let a = \"{0}\"; let = \"{0}\";",
        "x".repeat(5_000)
    ));
    assert!(
        shown.contains("main.sfn:1:5013") && shown.lines().all(|line| line.len() < 200),
        "{shown}"
    );
}
