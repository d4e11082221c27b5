//! A build from the cache says what the build that filled it said.

use crate::project::{Project, SHOP};

const WARNING: &str = "warning: this is slow\n  --> src/rates.sfn:3:1\n";

fn project() -> Project {
    let project = Project::new(SHOP);
    project.edit(
        "src/rates.sfn",
        "cents + 1; }",
        "cents + 1; /* warn: this is slow */ }",
    );
    project
}

#[track_caller]
fn times_warned(project: &Project, command: &str) -> usize {
    project
        .sfnd(command)
        .exits(0)
        .stderr
        .matches(WARNING)
        .count()
}

#[test]
fn a_warning_comes_once_in_each_command_until_its_cause_is_gone() {
    let project = project();
    for command in ["test", "test", "build", "build", "run", "build --json"] {
        assert_eq!(times_warned(&project, command), 1, "{command}");
    }
    project.edit("src/main.sfn", "100", "101");
    project.edit("tests/cart_test.sfn", "adds tax", "adds the tax");
    project.actions();
    for command in ["test", "test", "build", "build"] {
        assert_eq!(times_warned(&project, command), 1, "{command}");
    }
    assert!(!project.actions().contains(&"lower rates".to_owned()));

    project.edit("src/rates.sfn", "/* warn: this is slow */", "");
    assert_eq!(times_warned(&project, "build"), 0);
}

#[test]
fn it_comes_only_for_targets_that_hold_its_module() {
    let project = project();
    project.write(
        "tests/alone_test.sfn",
        "test \"alone\" { assert 1 == 1; }\n",
    );
    assert_eq!(times_warned(&project, "test"), 1);
    assert_eq!(times_warned(&project, "test tests/alone_test.sfn"), 0);
    assert_eq!(times_warned(&project, "test tests/cart_test.sfn"), 1);
}

#[test]
fn another_checkout_is_shown_its_own_file() {
    let (first, mut second) = (project(), project());
    second.cache = Some(first.state().join("cache"));
    assert_eq!(times_warned(&first, "build"), 1);
    assert_eq!(times_warned(&second, "build"), 1);
    assert!(second.actions().iter().all(|it| it.starts_with("ask")));
}
