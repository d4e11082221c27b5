//! JSON Lines, JUnit and the trace.

use serde_json::{Value, json};

use crate::{assert_has, column, each, events, read, scripts};

#[test]
fn a_strict_parser_accepts_junit_whatever_was_printed() {
    let hostile = r"printf '\033[1m\000\377]]><&\357\277\277 end'";
    let failing = format!("{hostile} >&2; exit 3");
    let sandbox = scripts(&[("a<&\"\x01\n", hostile), ("b", &failing), ("c", ":")]);
    each(&sandbox, "-j1 --fail-fast --junit out/report.xml").exits(1);
    let text = read(&sandbox, "out/report.xml");
    let report = roxmltree::Document::parse(&text).unwrap();
    let totals = ["tests", "failures", "skipped"].map(|key| report.root_element().attribute(key));
    assert_eq!(totals, [Some("3"), Some("1"), None]);
    let suites = report
        .root_element()
        .children()
        .filter(|it| it.is_element());
    let skipped = Vec::from_iter(suites.map(|it| it.attribute("skipped")));
    assert_eq!(skipped, ["0", "0", "1"].map(Some));
    let element = |tag| {
        report
            .descendants()
            .find(|node| node.has_tag_name(tag))
            .unwrap()
    };
    assert_eq!(
        element("testcase").attribute("name"),
        Some("t/a<&\"\\u{1}\n")
    );
    assert_eq!(element("failure").attribute("message"), Some("exit 3"));
    for tag in ["system-out", "system-err"] {
        assert_eq!(
            element(tag).text(),
            Some("\\u{1b}[1m\\u{0}\u{fffd}]]><&\\u{ffff} end")
        );
    }
}

#[test]
fn a_junit_failure_holds_its_output_and_its_class_is_no_extension() {
    let sandbox = scripts(&[("cart.sh", "echo said; echo complained >&2; exit 3")]);
    each(&sandbox, "--junit report.xml").exits(1);
    let text = read(&sandbox, "report.xml");
    assert_has(&text, r#"classname="t.cart" file="t/cart.sh""#);
    assert_has(&text, ">exit 3\nsaid\ncomplained\n</failure>");
}

#[test]
fn json_lines_carry_whole_output_in_file_order() {
    let sandbox = scripts(&[
        ("a", "await test -e b; cat text"),
        ("b", "echo no >&2; : > b; exit 4"),
    ]);
    let text = "€\"\n🦀".repeat(50_000);
    sandbox.write("text", &text);
    let run = each(&sandbox, "-j2 --json").exits(1);
    let kinds: Value = run
        .json_lines()
        .iter()
        .map(|line| line["event"].clone())
        .collect();
    assert_eq!(kinds, json!(["start", "file", "file", "summary"]));
    assert!(column(&run, "stdout") == json!([text, ""]));
    assert_eq!(column(&run, "stderr"), json!(["", "no\n"]));
    assert_eq!(column(&run, "status"), json!(["pass", "fail"]));
    assert_eq!(events(&run, "summary")[0]["failed_files"], json!(["t/b"]));
}

#[test]
fn the_trace_has_one_span_a_file_and_no_overlap_within_a_slot() {
    let sandbox = scripts(&["a", "b", "c", "d", "e\"", "f"].map(|name| (name, "sleep 0.02")));
    each(&sandbox, "-j2 --trace trace.json").exits(0);
    let trace: Value = serde_json::from_str(&read(&sandbox, "trace.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    let spans = events.filter(|event| event["ph"] == "X");
    let numbers = |span: &Value| ["tid", "ts", "dur"].map(|key| span[key].as_u64().unwrap());
    let mut spans: Vec<_> = spans.map(numbers).collect();
    spans.sort();
    assert_eq!((spans.len(), spans[0][0], spans[5][0]), (6, 1, 2));
    for [[slot, start, duration], [next_slot, next_start, _]] in spans.array_windows() {
        assert!(*duration >= 20_000);
        assert!(slot != next_slot || start + duration <= *next_start);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_report_that_cannot_be_written_fails_the_command() {
    let run = each(&scripts(&[("a", ":")]), "--junit /dev/full").exits(2);
    assert_has(&run.stderr, "cannot write /dev/full");
}
