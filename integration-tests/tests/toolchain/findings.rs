//! What `check` finds stops a build that `sfn` would let through, unless it is allowed.

use crate::project::{Project, SHOP};

#[test]
fn code_that_would_misbehave_stops_every_command_before_a_compiler_runs() {
    let project = Project::new(SHOP);
    let unused = "fn count(text: string) -> int { if text { return 1; } return 0; }\nlet RATE";
    project.edit("src/rates.sfn", "let RATE", unused);
    for command in ["test", "build", "run"] {
        let run = project.sfnd(command).exits(1);
        assert!(run.stderr.contains("error[D0309]"), "{}", run.stderr);
        assert!(!project.actions().iter().any(|it| it.contains("rates")));
    }
    project.sfnd("build --allow D0309");
    assert!(project.actions().iter().any(|it| it.contains("rates")));
}

#[test]
fn a_warning_is_shown_once_when_its_file_changes() {
    let project = Project::new(SHOP);
    project.sfnd("build").exits(0);
    project.edit(
        "src/rates.sfn",
        "let RATE",
        "fn spin() { loop { } }\nlet RATE",
    );
    let is_warned = || {
        project
            .sfnd("build")
            .exits(0)
            .stderr
            .contains("warning[D0503]: src/rates.sfn:")
    };
    assert_eq!([is_warned(), is_warned()], [true, false]);
}
