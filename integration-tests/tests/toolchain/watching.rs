//! `test --watch`.

use std::fs::{self, File};
use std::path::PathBuf;

use sfnd_test_support::{Screen, wait_until};

use crate::project::{Project, SHOP};

const IDLE: &str = "watching for changes";

fn watch(project: &Project) -> Screen {
    let screen = Screen::show(&mut project.command("test -w"), 80, 24);
    screen.until(&["2 passed, 0 failed", IDLE]);
    screen
}

/// By a rename, so that the watcher cannot see a file half written.
fn save(project: &Project, path: &str, text: &str) {
    project.write("saving", text);
    fs::rename(project.path("saving"), project.path(path)).unwrap();
}

#[test]
fn watch_runs_again_what_an_edit_reaches() {
    let project = Project::new(SHOP);
    let log = project.root().with_file_name("events");
    let mut command = project.command("test --json --watch");
    let mut child = command
        .stdout(File::create(&log).unwrap())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let round = |number: usize| {
        let summaries = || {
            let text = fs::read_to_string(&log).unwrap();
            let complete = text
                .split_inclusive('\n')
                .filter(|it| it.ends_with('\n') && it.contains("summary"));
            Vec::from_iter(
                complete.map(|it| serde_json::from_str::<serde_json::Value>(it).unwrap()),
            )
        };
        wait_until("the run ended", || summaries().len() > number);
        ["passed", "failed"].map(|it| summaries()[number][it].as_u64().unwrap())
    };
    // By a rename, so that the watcher cannot see a file half written.
    let save = |old, new| {
        let text = fs::read_to_string(project.path("src/cart.sfn")).unwrap();
        project.write("saving", text.replace(old, new));
        fs::rename(project.path("saving"), project.path("src/cart.sfn")).unwrap();
    };
    let first = round(0);
    save("tax(5)", "tax(6)");
    let second = round(1);
    save("tax(6)", "tax(5)");
    let third = round(2);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!([first, second, third], [[3, 0], [0, 2], [2, 0]]);
}

#[test]
fn an_edit_runs_only_the_files_that_reach_its_declaration() {
    let project = Project::new(SHOP);
    let screen = watch(&project);
    let edit = |old: &str, new: &str| {
        let text = fs::read_to_string(project.path("src/rates.sfn")).unwrap();
        save(&project, "src/rates.sfn", &text.replace(old, new));
    };
    // Both files import the module. One reaches the constant, and neither the function.
    edit("return 0", "return 1");
    edit("RATE: int = 10", "RATE: int = 11");
    screen.until(&["0 passed, 1 failed", IDLE]);
    edit("RATE: int = 11", "RATE: int = 10");
    screen.until(&["1 passed, 0 failed", IDLE]);
    edit("cents + 1", "1 + cents");
    screen.until(&["2 passed, 0 failed", IDLE]);
}

#[test]
fn an_edit_stops_a_run_that_hangs() {
    let project = Project::new(SHOP);
    let screen = watch(&project);
    save(&project, "tests/a_test.sfn", "test \"a\" { loop { } }\n");
    screen.until(&["running 1 file"]);
    save(
        &project,
        "tests/a_test.sfn",
        "test \"a\" { assert 1 == 1; }\n",
    );
    screen.until(&["1 passed, 0 failed", IDLE]);
}

#[test]
fn the_failure_of_a_deleted_file_leaves_the_screen() {
    let project = Project::new(SHOP);
    let screen = watch(&project);
    save(
        &project,
        "tests/a_test.sfn",
        "test \"a\" { assert 1 == 2; }\n",
    );
    let failure = screen.until(&["0 passed, 1 failed", IDLE]);
    assert!(!failure.contains("scratch kept"), "{failure}");
    fs::remove_file(project.path("tests/a_test.sfn")).unwrap();
    screen.until(&["nothing to run among 2 test files", IDLE]);
}

#[test]
fn enter_runs_every_file() {
    let project = Project::new(SHOP);
    let screen = watch(&project);
    save(
        &project,
        "tests/a_test.sfn",
        "test \"a\" { assert 1 == 1; }\n",
    );
    screen.until(&["1 passed, 0 failed", "Enter runs every file"]);
    screen.press_enter();
    screen.until(&["3 passed, 0 failed", IDLE]);
}

#[test]
fn a_failures_scratch_lasts_until_the_next_run() {
    let project = Project::new(SHOP);
    project.write("litter", "");
    let screen = watch(&project);
    save(
        &project,
        "tests/a_test.sfn",
        "test \"a\" { assert 1 == 2; }\n",
    );
    let failure = screen.until(&["scratch kept in ", IDLE]);
    let (_, rest) = failure.split_once("scratch kept in ").unwrap();
    let scratch = PathBuf::from(rest.lines().next().unwrap());
    assert!(scratch.join("litter").exists());
    save(
        &project,
        "tests/a_test.sfn",
        "test \"a\" { assert 1 == 1; }\n",
    );
    screen.until(&["1 passed, 0 failed", IDLE]);
    assert!(!scratch.parent().unwrap().exists());
}
