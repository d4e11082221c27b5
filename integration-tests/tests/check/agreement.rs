//! Where `sfn check` is right, we give what it gave.

use serde_json::Value;
use sfnd_test_support::Txtar;

use crate::report::*;

/// `sfn check` passes these and they fail to build or misbehave, so the right answer is an error with this code.
const HOLD_A_STOCK_FAULT: &[(&str, &str)] = &[
    ("field-is-checked-only-on-an-annotated-name", "E0015"),
    ("method-may-be-a-free-function", "E0012"),
    ("syntax-async-aliases-and-globals", "D0457"),
    ("syntax-interpolation-with-quotes-and-braces", "D0203"),
];

#[test]
fn every_recorded_answer_is_given_by_the_daemon_and_without_it() {
    for_each(Txtar::cases("agree"), |name, case| {
        let expected = recorded(case, "expect.json");
        let (sandbox, entry) = (sandbox_of(case), text(&expected["entry"]));
        let report = check(&sandbox, &[DAEMON, entry]);
        assert_eq!(
            report,
            check(&sandbox, &[NO_DAEMON, entry]),
            "{}",
            case.comment
        );
        let complaint = format!("exit {}, {}", report.exit_code, shown(&report.findings));
        let is_right = match HOLD_A_STOCK_FAULT.iter().find(|it| it.0 == name) {
            Some((_, code)) => {
                report.exit_code == 1
                    && report
                        .findings
                        .iter()
                        .all(|it| !it.is_error || it.code == *code)
            }
            None => agrees(&report, &expected),
        };
        (!is_right).then_some(complaint)
    });
}

fn agrees(report: &Report, expected: &Value) -> bool {
    let has_code = |code: &Value| report.findings.iter().any(|it| *code == *it.code);
    let on_stderr = items(&expected["stderr_codes"]);
    // `sfn` gave no report here, so ours need only name the cause and fail or pass with it.
    if expected["exit_code"] == 2 || !on_stderr.is_empty() {
        return (report.exit_code == 0) == (expected["exit_code"] == 0)
            && !report.findings.is_empty()
            && on_stderr.iter().all(has_code);
    }
    let shared = report
        .findings
        .iter()
        .filter(|it| it.is_error || it.code.starts_with('W'));
    let (shared, recorded) = (Vec::from_iter(shared), items(&expected["diagnostics"]));
    let is_same = |(ours, theirs): (&&Finding, &Value)| {
        theirs["code"] == *ours.code
            && theirs["file"] == *ours.file
            && (theirs["line"].is_null() || theirs["line"].as_u64() == ours.line)
    };
    expected["exit_code"] == report.exit_code
        && shared.len() == recorded.len()
        && shared.iter().zip(recorded).all(is_same)
}
