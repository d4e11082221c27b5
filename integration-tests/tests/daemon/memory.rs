//! What stays resident is bounded, and losing it changes no answer.

use std::time::Duration;

use sfnd_client::Client;
use sfnd_protocol::{Answer, BuildId, Endpoint, Environment, Query, Question};
use sfnd_test_support::Txtar;

use crate::rig::*;

#[test]
fn thousands_of_edits_with_fresh_names_leave_memory_level() {
    let rig = Rig::new();
    let client = Client::managed(Endpoint::at(rig.start().endpoint), BuildId::ANY)
        .with_timeout(Duration::from_secs(60));
    let query = Query {
        environment: Environment::default(),
        unsaved: Vec::new(),
        question: Question::Check {
            paths: vec![rig.path("src/main.sfn").to_str().unwrap().into()],
            allow_bare_assert: false,
        },
    };
    let edit = |numbers: std::ops::Range<u32>| {
        for number in numbers {
            let name = format!("{}{number}", "fresh_".repeat(800));
            rig.write("src/util.sfn", format!("export fn {name}() {{ }}\n"));
            let main = format!("import {{ {name} }} from \"./util\";\nfn main() {{ {name}(); }}\n");
            rig.write("src/main.sfn", main);
            let Answer::Check(report) = client.ask(&query).unwrap() else {
                panic!("not a report");
            };
            assert_eq!(report.diagnostics, []);
        }
        rig.status()
    };
    let (early, late) = (edit(0..400), edit(400..2_000));
    assert_eq!(late.files_parsed, 4_000);
    assert!(
        late.resident_bytes <= 2 * early.resident_bytes,
        "{early:?} {late:?}"
    );
    // The names alone come to 7 MB. `sfnd-bench memory` makes 10,000 edits.
    assert!(
        late.rss_bytes < early.rss_bytes + (5 << 20),
        "{early:?} {late:?}"
    );
}

#[test]
fn under_a_tiny_budget_answers_only_get_slower() {
    for budget in [0, 4096] {
        let rig = Rig::new().with("SFND_MEMORY_BUDGET", budget.to_string());
        for index in 0..30 {
            let next = index + 1;
            let source =
                format!("import {{ f{next} }} from \"./m{next}\";\nexport fn f{index}() {{ }}\n");
            rig.write(format!("src/m{index}.sfn"), source);
        }
        for _ in 0..3 {
            rig.equals_cold(&["check", "src"]).exits(1);
            rig.equals_cold(&["resolve", "--json", "src/m0.sfn"]);
        }
        let status = rig.status();
        assert!(
            status.evictions > 0 && status.resident_bytes <= budget,
            "{status:?}"
        );
    }
}

#[test]
fn ten_projects_share_one_daemon_that_lists_them() {
    let rig = Rig::with_files("");
    for index in 0..10 {
        for (path, contents) in Txtar::parse(PROJECT).files {
            rig.write(format!("project{index}/{path}"), contents);
        }
        rig.equals_cold(&["resolve", &format!("project{index}/src/main.sfn")])
            .exits(0);
    }
    let status = rig.status();
    assert_eq!(status.workspaces.len(), 10);
    assert_eq!(status.started_because, "a query found no daemon");
    assert_eq!(status.files_parsed, 2, "equal files are parsed once");
}
