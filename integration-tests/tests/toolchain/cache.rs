//! The cache under damage, eviction, concurrent commands and edits in mid-build.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::thread;

use sfnd_test_support::Run;
use walkdir::WalkDir;

use crate::project::{Project, SHOP, summary};

fn entries(root: &Path, shelves: &[&str]) -> Vec<PathBuf> {
    let found = shelves
        .iter()
        .flat_map(|shelf| WalkDir::new(root.join(shelf)))
        .flatten();
    found
        .filter(|it| it.file_type().is_file())
        .map(|it| it.into_path())
        .collect()
}

fn open_to_damage(path: &Path) -> Option<File> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o700)).ok()?;
    OpenOptions::new().write(true).open(path).ok()
}

#[test]
fn an_edit_in_mid_build_poisons_nothing() {
    let project = Project::new(SHOP);
    let build = project.spawn_held("run --jobs 1", "stage");
    project.edit("src/rates.sfn", "= 10", "= 99");
    project.edit("src/main.sfn", "100", "200");
    assert_eq!(project.release(build).exits(0).stdout, "123\n");
    assert_eq!(project.output(), "312");

    project.edit("src/rates.sfn", "= 99", "= 10");
    assert_eq!(project.output(), "223");
    project.edit("src/main.sfn", "200", "100");
    assert_eq!(project.output(), "123");
}

#[test]
fn nothing_is_kept_from_a_compiler_that_is_replaced_in_mid_build() {
    let project = Project::new(SHOP);
    fs::hard_link(project.tool("sfn"), project.tool("original")).unwrap();
    let build = project.spawn_held("run --jobs 1", "lower");
    project.rebuild_tool("sfn");
    let run = project.release(build).exits(0);
    assert!(
        run.stderr.contains("the compiler changed"),
        "{}",
        run.stderr
    );

    fs::rename(project.tool("original"), project.tool("sfn")).unwrap();
    project.actions();
    assert_eq!(project.output(), "123");
    assert_eq!(
        project
            .actions()
            .iter()
            .filter(|it| it.starts_with("lower"))
            .count(),
        3
    );
}

#[test]
fn damage_that_keeps_size_and_time_is_only_a_miss() {
    let project = Project::new(SHOP);
    project.sfnd("test").exits(0);
    assert_eq!(project.output(), "123");
    for path in entries(&project.cache_root(), &["blobs"]) {
        let mut file = open_to_damage(&path).unwrap();
        let before = file.metadata().unwrap();
        file.write_all(&vec![b'x'; before.len() as usize]).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
    }
    let run = project.sfnd("test --json").exits(0);
    assert_eq!(summary(&run)["passed"], 3);
    assert_eq!(summary(&run)["cache"]["test_bin_hits"], 0);
    assert_eq!(project.output(), "123");

    project.actions();
    project.sfnd("test").exits(0);
    assert_eq!(project.actions(), [""; 0]);
}

#[test]
fn a_program_that_is_emptied_while_it_waits_does_not_pass_for_that() {
    let project = Project::new(SHOP);
    project.edit("tests/cart_test.sfn", "== 16", "== 17");
    project.sfnd("test --no-run").exits(0);
    project.edit("tests/rates_test.sfn", "tax(1) == 2", "tax(2) == 3");
    let tests = project.spawn_held("test --json --jobs 1", "link");
    for path in entries(&project.cache_root(), &["blobs"]) {
        open_to_damage(&path).unwrap().set_len(0).unwrap();
    }
    let summary = summary(&project.release(tests).exits(1));
    assert_eq!([&summary["passed"], &summary["failed"]], [2, 1]);
    assert_eq!(summary["cache"]["test_bin_hits"], 0);
}

#[test]
fn a_record_under_anothers_name_is_not_believed() {
    let project = Project::new(SHOP);
    assert_eq!(project.output(), "123");
    let records = entries(&project.cache_root(), &["records", "notes"]);
    let contents = Vec::from_iter(records.iter().map(|it| fs::read(it).unwrap()));
    for (path, other) in records.iter().zip(contents.iter().cycle().skip(1)) {
        fs::write(path, other).unwrap();
    }
    assert_eq!(project.output(), "123");
}

#[test]
fn clearing_the_cache_under_a_build_costs_only_time() {
    let project = Project::new(SHOP);
    assert_eq!(project.output(), "123");
    project.edit("src/rates.sfn", "cents + 1", "cents + 2");
    let build = project.spawn_held("run --explain", "compile rates");
    project.sfnd("cache clear").exits(0);
    let run = project.release(build).exits(0);
    assert_eq!(run.stdout, "124\n");
    assert!(
        run.stderr.contains("left the cache during the build"),
        "{}",
        run.stderr
    );
}

#[test]
fn two_daemons_share_a_tiny_cache_while_entries_are_deleted_and_truncated() {
    let (first, mut second) = (Project::new(SHOP), Project::new(SHOP));
    second.cache = Some(first.state().join("cache"));
    let root = first.cache_root();
    let work = |project: &Project| {
        for round in 0..4 {
            project.edit(
                "src/rates.sfn",
                &format!("return {round};"),
                &format!("return {};", round + 1),
            );
            let run = |arguments| {
                Run::of(project.command(arguments).env("SFND_CACHE_BUDGET", "100KB")).exits(0)
            };
            assert_eq!(summary(&run("test --json --require-daemon"))["passed"], 3);
            assert_eq!(run("run --require-daemon").stdout, "123\n");
        }
    };
    thread::scope(|scope| {
        let workers = [scope.spawn(|| work(&first)), scope.spawn(|| work(&second))];
        let mut rng = fastrand::Rng::with_seed(34);
        while !workers.iter().all(|worker| worker.is_finished()) {
            if let Some(path) = rng.choice(entries(&root, &["blobs", "records", "notes"])) {
                match rng.bool() {
                    true => drop(fs::remove_file(path)),
                    false => drop(open_to_damage(&path).map(|file| file.set_len(rng.u64(..40)))),
                }
            }
            thread::sleep(std::time::Duration::from_millis(5));
        }
    });
}

#[test]
fn the_budget_evicts_what_was_used_longest_ago() {
    let project = Project::new(SHOP);
    project.sfnd("test").exits(0);
    assert_eq!(project.output(), "123");
    let bytes = || {
        project.sfnd("cache --json").json()["bytes"]
            .as_u64()
            .unwrap()
    };
    let budget = bytes() / 2;
    project.edit("src/main.sfn", "100", "101");
    Run::of(
        project
            .command("run")
            .env("SFND_CACHE_BUDGET", budget.to_string()),
    )
    .exits(0);
    assert!(bytes() <= budget);

    project.actions();
    assert_eq!(project.output(), "124");
    assert!(project.actions().iter().all(|it| it.starts_with("ask")));
    assert_eq!(
        summary(&project.sfnd("test --json").exits(0))["cache"]["test_bin_hits"],
        0
    );
}

#[test]
fn prune_and_clear_say_what_is_left() {
    let project = Project::new(SHOP);
    assert_eq!(project.sfnd("cache --json").exits(0).json()["results"], 0);
    project.sfnd("test").exits(0);
    let pruned = project
        .sfnd("cache prune --max-size 40KB --json")
        .exits(0)
        .json();
    assert!((1..=40_000).contains(&pruned["bytes"].as_u64().unwrap()));
    assert!(pruned["evicted_bytes"].as_u64() > Some(0));
    assert!(
        project
            .sfnd("cache clear")
            .exits(0)
            .stdout
            .contains("0 results in 0 files")
    );
}

#[test]
fn a_cache_that_cannot_be_written_is_only_a_warning() {
    let mut project = Project::new(SHOP);
    project.cache = Some(project.path("capsule.toml"));
    assert!(
        project
            .sfnd("test")
            .exits(0)
            .stderr
            .contains("results were not kept")
    );
    let run = project.sfnd("run").exits(0);
    assert_eq!(run.stdout, "123\n");
    assert_eq!(run.stderr.matches("results were not kept").count(), 1);
}

#[test]
fn an_interrupted_build_keeps_what_it_finished_and_leaves_no_build_dir() {
    let project = Project::new(SHOP);
    let build = project.spawn_held("build", "link");
    Run::of(std::process::Command::new("sh").args(["-c", "kill -INT $0", &build.id().to_string()]))
        .exits(0);
    Run::from(build.wait_with_output().unwrap()).exits(130);
    assert_eq!(
        fs::read_dir(project.cache_root().join("work"))
            .unwrap()
            .count(),
        0
    );
    assert!(!project.path("build").exists());

    fs::remove_file(project.tool("hold")).unwrap();
    project.actions();
    project.sfnd("build").exits(0);
    assert_eq!(project.actions(), ["link"]);
}

#[test]
fn a_clean_run_of_the_tests_makes_everything_again_and_keeps_it() {
    let project = Project::new(SHOP);
    let work = |command| {
        project.sfnd(command).exits(0);
        let mut actions = project.actions();
        actions.retain(|it| !it.starts_with("ask"));
        actions
    };
    assert_eq!(work("test"), work("test --clean"));
    assert_eq!(work("test"), [""; 0]);
}
