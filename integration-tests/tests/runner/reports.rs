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
    assert_has(&text, r#"classname="t.cart""#);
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

#[test]
fn junit_has_only_what_jenkinss_schema_allows() {
    let allowed = |tag| match tag {
        "testsuites" => "name time tests failures errors",
        "testsuite" => "name tests failures errors skipped time file",
        "testcase" => "name time classname",
        "failure" | "skipped" | "flakyFailure" => "type message",
        "property" => "name value",
        "properties" | "system-out" | "system-err" => "",
        _ => panic!("<{tag}>"),
    };
    let flaky = "echo a; [ -e once ] || { : > once; exit 137; }";
    let sandbox = scripts(&[("a", flaky), ("b", "exit 1"), ("c", ":")]);
    each(&sandbox, "-j1 --retry --fail-fast --junit report.xml").exits(1);
    let text = read(&sandbox, "report.xml");
    assert_has(&text, r#"<testsuite name="t/a" file="t/a""#);
    let report = roxmltree::Document::parse(&text).unwrap();
    for element in report.descendants().filter(|it| it.is_element()) {
        let allowed = allowed(element.tag_name().name()).split(' ');
        let mut attributes = element.attributes();
        assert!(
            attributes.all(|it| allowed.clone().any(|name| name == it.name())),
            "{element:?}"
        );
    }
}

#[test]
fn a_first_attempt_is_in_every_report() {
    let script = "[ -e once ] && exec echo second; : > once; echo first; echo why >&2; exit 139";
    let run = |flags| {
        let sandbox = scripts(&[("a", script)]);
        (each(&sandbox, flags).exits(0), read(&sandbox, "report.xml"))
    };
    let (printed, report) = run("--retry --junit report.xml");
    assert_eq!(printed.stdout, "first\nsecond\n");
    assert_has(&printed.stderr, "why\nRETRY t/a (exit 139)\nPASS  t/a");
    assert_has(&report, "first\n\n[retried after: exit 139]\nsecond");
    assert_has(
        &report,
        r#"<flakyFailure type="crash" message="exit 139"/>"#,
    );
    let file = &events(&run("--retry --json").0, "file")[0];
    assert_eq!(
        ["first_stdout", "first_stderr", "stdout"].map(|key| file[key].as_str().unwrap()),
        ["first\n", "why\n", "second\n"]
    );
}

#[test]
fn a_first_attempt_stands_if_the_second_is_stopped() {
    let crashes = "[ -e once ] && { : > again; exec sleep 300; }; : > once; echo first; exit 139";
    let sandbox = scripts(&[("a", crashes), ("b", "await test -e again; exit 1")]);
    let run = each(&sandbox, "-j2 --retry --fail-fast --json").exits(1);
    assert_eq!(column(&run, "exit_code"), json!([139, 1]));
    assert_eq!(column(&run, "stdout"), json!(["first\n", ""]));
}

#[test]
fn a_report_replaces_only_one_of_its_own_kind() {
    let sandbox = scripts(&[("a", ":")]);
    let (junit, trace) = (
        "\u{feff}<?xml version='1.0'?>\r\n<!-- x --><testsuite>",
        "{ \"traceEvents\": [",
    );
    for (flag, contents, code) in [
        ("--junit", "", 0),
        ("--junit", junit, 0),
        ("--junit", trace, 2),
        ("--junit", "<project><testsuites/></project>", 2),
        ("--junit", "notes on <testsuites>", 2),
        ("--trace", trace, 0),
        ("--trace", junit, 2),
        ("--trace", "{\"name\": \"package\"}", 2),
    ] {
        sandbox.write("out", contents);
        each(&sandbox, &format!("{flag} out")).exits(code);
        assert_eq!(read(&sandbox, "out") == contents, code == 2, "{contents}");
    }
    each(&sandbox, "--junit both --trace both").exits(2);
    assert_has(
        &each(&sandbox, "--junit /dev/stdout").exits(0).stdout,
        "failures=\"0\"",
    );
}
