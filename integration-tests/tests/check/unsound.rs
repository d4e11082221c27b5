//! Programs that `sfn check` passes, and that then fail to build or do something other than they say.

use std::collections::BTreeMap;

use sfnd_test_support::Txtar;

use crate::report::*;

const RIGHT_ANSWERS: &str = include_str!("../../cases/unsound.answers");

#[test]
fn every_case_has_its_right_answer() {
    let lines = RIGHT_ANSWERS.lines().filter(|line| !line.starts_with('#'));
    let answers: BTreeMap<_, _> = lines.filter_map(|line| line.split_once(": ")).collect();
    let cases = Txtar::cases("unsound");
    assert_eq!(answers.len(), cases.len());
    for_each(cases, |name, case| {
        let sandbox = sandbox_of(case);
        for (name, text) in STANDARD_LIBRARY {
            let manifest =
                format!("[capsule]\nname = \"sfn/{name}\"\n[build]\nentry = \"src/mod.sfn\"\n");
            sandbox.write(format!("std/{name}/capsule.toml"), manifest);
            sandbox.write(format!("std/{name}/src/mod.sfn"), text);
        }
        let workspace = case
            .file("workspace.toml")
            .unwrap_or("[workspace]\nmembers = []");
        sandbox.write("workspace.toml", workspace.replace("= [", "= [\"std/*\", "));
        let report = check(&sandbox, &[DAEMON, "--allow-bare-assert", entry_of(case)]);
        let found = shown(&report.findings);
        (found != answers[name]).then_some(found)
    });
}

/// What the cases import from it.
const STANDARD_LIBRARY: [(&str, &str); 3] = [
    (
        "test",
        "export struct Outcome { ok: boolean; }
        export fn expect_eq_int(found: int, wanted: int) -> Outcome ![pure] { return Outcome { ok: found == wanted }; }",
    ),
    (
        "strings",
        "export fn trim(text: string) -> string { return text; }",
    ),
    (
        "json",
        "export fn string_val(text: string) -> string { return text; }
        export fn stringify(value: string) -> string { return value; }",
    ),
];

fn entry_of(case: &Txtar) -> &'static str {
    let entries = ["main.sfn", "main_test.sfn", "lib/src/mod.sfn"];
    entries
        .into_iter()
        .find(|it| case.file(it).is_some())
        .unwrap()
}
