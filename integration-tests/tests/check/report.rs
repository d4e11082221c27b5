//! Runs `sfnd check --json` and reads its answer.

use std::fmt;

use serde_json::Value;
use sfnd_test_support::{Run, Sandbox, Txtar};

pub const DAEMON: &str = "--require-daemon";
pub const NO_DAEMON: &str = "--no-daemon";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub exit_code: i32,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// Relative to the sandbox's root.
    pub file: String,
    pub line: Option<u64>,
    pub code: String,
    pub is_error: bool,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error { "error" } else { "warning" };
        write!(
            f,
            "{severity} {} {}:{}",
            self.code,
            self.file,
            self.line.unwrap_or(0)
        )
    }
}

pub fn sandbox_of(case: &Txtar) -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_sfnd"), case)
}

/// The JSON file that a recorded case holds.
pub fn recorded(case: &Txtar, name: &str) -> Value {
    serde_json::from_str(case.file(name).unwrap()).unwrap()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn check(sandbox: &Sandbox, arguments: &[&str]) -> Report {
    check_in(sandbox, ".", arguments)
}

pub fn check_in(sandbox: &Sandbox, directory: &str, arguments: &[&str]) -> Report {
    let directory = sandbox.path(directory);
    let mut command = sandbox.command(["check", "--json"].iter().chain(arguments));
    let run = Run::of(command.current_dir(&directory));
    let json = run.json();
    assert_eq!(run.code.map(i64::from), json["exit_code"].as_i64());
    let finding = |event: &Value| {
        let path = directory.join(text(&event["file_path"]));
        let path = path.strip_prefix(sandbox.root()).unwrap();
        Finding {
            file: path.to_str().unwrap().replace('\\', "/"),
            line: event["primary"]["line"].as_u64(),
            code: text(&event["code"]).to_owned(),
            is_error: event["severity"] == "error",
        }
    };
    Report {
        exit_code: run.code.unwrap(),
        findings: items(&json["events"]).iter().map(finding).collect(),
    }
}

/// Runs every case, and fails with all the complaints together.
pub fn for_each<Case>(
    cases: impl IntoIterator<Item = (String, Case)>,
    complaint: impl Fn(&str, &Case) -> Option<String>,
) {
    let complain =
        |(name, case): (String, Case)| Some(format!("{name}: {}", complaint(&name, &case)?));
    let complaints: Vec<_> = cases.into_iter().filter_map(complain).collect();
    assert!(complaints.is_empty(), "\n{}", complaints.join("\n"));
}

pub fn shown(findings: &[Finding]) -> String {
    let findings: Vec<_> = findings.iter().map(Finding::to_string).collect();
    findings.join("; ")
}
