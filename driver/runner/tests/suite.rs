//! A suite whose files must be built first, and hold several cases each.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::time::Duration;

use sfnd_runner::{Action, Case, CaseStatus, History, JUnit, Job, PoolOptions, Receipt};
use sfnd_runner::{Retry, Step, Suite, SuiteFile, SuiteOptions, Trace};

fn case(name: &str, status: CaseStatus) -> Case {
    Case {
        name: name.to_owned(),
        status,
        duration: Duration::from_millis(5),
        message: format!("why {name}"),
    }
}

#[test]
fn actions_make_files_ready_or_settle_them() {
    for verify in [None, Some(Vec::new())] {
        let directory = tempfile::tempdir().unwrap();
        let [junit, trace] = ["junit", "trace"].map(|name| directory.path().join(name));
        let options = SuiteOptions {
            pool: PoolOptions {
                width: 2,
                memory_budget: None,
            },
            timeout: None,
            retry: Retry::AfterKill,
            fail_fast: false,
            verify: verify.clone(),
        };
        let files = ["broken", "sound"].map(|name| SuiteFile::new(name.into(), Path::new("/")));
        let reporters = vec![
            Box::new(JUnit::create(&junit).unwrap()) as _,
            Box::new(Trace::create(&trace).unwrap()) as _,
        ];
        let mut suite = Suite::start(files.into(), options, History::default(), reporters).unwrap();
        for (file, script) in ["echo syntax error >&2; exit 1", ":"]
            .into_iter()
            .enumerate()
        {
            let action = Action {
                category: "compile",
                name: format!("module {file}"),
            };
            suite.submit_action(file, action, Job::new("sh", ["-c", script]));
        }
        while let Some(step) = suite.next_step() {
            match step {
                Step::Action(file, built) if built.exit.success() => {
                    suite.run_file(file, Job::new("sh", ["-c", ":"]));
                }
                Step::Action(file, built) => {
                    suite.settle(file, Receipt::not_built(1, built.stderr))
                }
                Step::File(file, outcome) => {
                    let mut receipt = Receipt::from(outcome);
                    receipt.cases = vec![
                        case("one", CaseStatus::Passed),
                        case("two", CaseStatus::Skipped),
                    ];
                    suite.settle(file, receipt);
                }
            }
        }
        let summary = suite.finish().unwrap();
        assert_eq!(
            (summary.passed, summary.failed[0].0, summary.exit_code()),
            (1, 0, 1)
        );
        assert_eq!(summary.findings.map(|found| found.len()), verify.map(|_| 0));

        let [junit, trace] = [junit, trace].map(|path| fs::read_to_string(path).unwrap());
        for part in [
            r#"<testsuites name="sfnd" tests="3" failures="1" errors="0" time="#,
            r#"<testcase name="one" classname="sound" time="0.005">"#,
            r#"<skipped message="why two">"#,
            "<system-err>syntax error",
        ] {
            assert!(junit.contains(part), "no {part} in {junit}");
        }
        let spans = |category| trace.matches(&format!(r#""cat":"{category}""#)).count();
        assert_eq!((spans("compile"), spans("run")), (2, 1));
    }
}
