//! Where `sfn check` is wrong, we give the right answer, from any directory and after any other check.

use std::collections::BTreeMap;

use sfnd_test_support::Txtar;

use crate::report::*;

const RIGHT_ANSWERS: &str = include_str!("../../cases/stock-faults.answers");

#[test]
fn every_fault_has_its_right_answer() {
    let lines = RIGHT_ANSWERS.lines().filter(|line| !line.starts_with('#'));
    let answers: BTreeMap<_, _> = lines.filter_map(|line| line.split_once(": ")).collect();
    let cases = Txtar::cases("stock-faults");
    assert_eq!(answers.len(), cases.len());
    for_each(cases, |name, case| {
        let (stock, sandbox) = (recorded(case, "stock.json"), sandbox_of(case));
        let entry = text(&stock["entry"]);
        let mut reports = vec![
            check(&sandbox, &[NO_DAEMON, entry]),
            check(&sandbox, &[DAEMON, entry]),
        ];
        for run in items(&stock["other_runs"]) {
            for earlier in items(&run["after_checking"]) {
                check(&sandbox, &[DAEMON, text(earlier)]);
            }
            let arguments = items(&run["args"]).iter().map(text);
            let arguments: Vec<_> = [DAEMON].into_iter().chain(arguments).collect();
            reports.push(check_in(&sandbox, text(&run["cwd"]), &arguments));
        }
        // These cases import names only to load their modules.
        reports
            .iter_mut()
            .for_each(|it| it.findings.retain(|it| it.code != "D0501"));
        let answer = answers[name];
        let is_right = |report: &Report| {
            shown(&report.findings) == answer.replace("clean", "")
                && report.exit_code == i32::from(answer.contains("error"))
        };
        let wrong = reports.iter().find(|report| !is_right(report))?;
        Some(format!(
            "{} (exit {})",
            shown(&wrong.findings),
            wrong.exit_code
        ))
    });
}

#[test]
fn denying_warnings_fails_a_program_that_builds() {
    let cases = Txtar::cases("stock-faults");
    let (_, case) = cases
        .iter()
        .find(|it| it.0 == "effect-is-lost-through-an-imported-method")
        .unwrap();
    let sandbox = sandbox_of(case);
    assert_eq!(check(&sandbox, &[DAEMON, "src"]).exit_code, 0);
    assert_eq!(
        check(&sandbox, &[DAEMON, "--deny-warnings", "src"]).exit_code,
        1
    );
}
