//! Choosing tests, running them and reporting them.

use std::fs;

use serde_json::json;
use sfnd_test_support::Run;

use crate::project::{Project, SHOP, summary, verdicts};

#[test]
fn events_have_the_fields_and_the_order_of_sfn() {
    let project = Project::new(SHOP);
    project.edit(
        "tests/rates_test.sfn",
        "\"tax\" { assert tax(1) == 2",
        "\"tax\" ![io] { assert tax(1) == 3",
    );
    let run = project.sfnd("test --json --require-daemon").exits(1);
    let lines = Vec::from_iter(run.stdout.lines());
    assert_eq!(
        lines[0],
        r#"{"event":"start","total":3,"schema_version":2}"#
    );
    let (head, tail) = lines[3].split_once(r#","duration_ms":"#).unwrap();
    assert_eq!(
        head,
        r#"{"event":"test","name":"tax","file":"tests/rates_test.sfn","line":2,"status":"fail""#
    );
    let rest = r#""effects":["io"],"assertion":{"file":"","line":1,"col":0,"message":"assertion failed"}}"#;
    assert_eq!(tail.split_once(',').unwrap().1, rest);
    assert!(lines[4].starts_with(r#"{"event":"summary","passed":2,"failed":1,"skipped":0,"#));
    assert!(lines[4].ends_with(
        r#""cache":{"test_bin_hits":0,"test_bin_misses":2,"test_bin_hit_rate":0.0000}}"#
    ));
    assert!(!run.stderr.contains('\x1f'));
}

#[test]
fn filters_act_at_run_time_and_hide_nothing_from_a_later_run() {
    let project = Project::new(SHOP);
    project.edit("tests/cart_test.sfn", "== 16", "== 17");
    assert_eq!(
        verdicts(&project.sfnd("test --json -k adds").exits(0)),
        ["total adds tax: pass"]
    );
    project.actions();
    assert_eq!(
        verdicts(&project.sfnd("test --json --tag slow").exits(1)),
        ["an empty cart: fail"]
    );
    assert_eq!(
        summary(&project.sfnd("test --json tests/cart_test.sfn").exits(1))["failed"],
        1
    );
    assert_eq!(project.actions(), [""; 0]);
    assert!(
        project
            .sfnd("test -k adds --tag slow")
            .exits(1)
            .stderr
            .contains("no tests matched")
    );
}

#[test]
fn arguments_keep_their_order_and_each_has_a_banner() {
    let project = Project::new(SHOP);
    project.write("more tests/é_test.sfn", "");
    project.write("b/deep/a_test.sfn", "test \"deep\" { assert 1 == 1; }\n");
    project.write("b/z_test.sfn", "test \"last\" { assert 1 == 2; }\n");
    let run = project.sfnd("test tests b tests/cart_test.sfn").exits(1);
    let files = Vec::from_iter(
        run.stdout
            .lines()
            .filter_map(|line| line.strip_prefix("test: ")),
    );
    assert_eq!(
        files,
        [
            "tests/cart_test.sfn",
            "tests/rates_test.sfn",
            "b/deep/a_test.sfn",
            "b/z_test.sfn"
        ]
    );
    assert!(
        run.stdout.contains("═══ tests: 2/2 passed, 0 failed ═══"),
        "{}",
        run.stdout
    );
    assert!(
        run.stdout.contains("═══ b: 1/2 passed, 1 failed ═══"),
        "{}",
        run.stdout
    );
    assert!(
        run.stdout
            .contains("[test] FAIL: last (b/z_test.sfn:1:0: assertion failed)"),
        "{}",
        run.stdout
    );
    Run::of(&mut project.command_of(["test", "more tests"])).exits(0);
}

#[test]
fn no_files_is_fine_and_a_missing_path_is_not() {
    let project = Project::new(SHOP);
    assert_eq!(
        project.sfnd("test --json src").exits(0).json_lines()[0]["total"],
        0
    );
    assert!(
        project
            .sfnd("test nowhere")
            .exits(2)
            .stderr
            .contains("nowhere")
    );
}

#[test]
fn a_bare_test_takes_the_default_members() {
    let project = Project::new("");
    project.write(
        "workspace.toml",
        "[workspace]\nmembers = [\"a\", \"b\"]\ndefault-members = [\"b\"]\n",
    );
    for name in ["a", "b"] {
        project.write(
            format!("{name}/capsule.toml"),
            format!("[capsule]\nname = \"acme/{name}\"\n"),
        );
        project.write(
            format!("{name}/x_test.sfn"),
            format!("test \"in {name}\" {{ assert 1 == 1; }}\n"),
        );
    }
    assert_eq!(
        verdicts(&project.sfnd("test --json").exits(0)),
        ["in b: pass"]
    );
}

#[test]
fn a_shard_builds_only_its_own_files() {
    let project = Project::new(SHOP);
    assert_eq!(
        verdicts(&project.sfnd("test --json --shard 2/2").exits(0)),
        ["tax: pass"]
    );
    assert!(
        !project
            .actions()
            .iter()
            .any(|action| action.contains("cart"))
    );
}

#[test]
fn no_test_cache_builds_the_test_file_again_and_nothing_else() {
    let project = Project::new(SHOP);
    project.sfnd("test --no-run").exits(0);
    project.actions();
    let run = project
        .sfnd("test --json --no-test-cache tests/rates_test.sfn")
        .exits(0);
    assert_eq!(
        summary(&run)["cache"],
        json!({"test_bin_hits": 0, "test_bin_misses": 1, "test_bin_hit_rate": 0.0})
    );
    assert_eq!(
        project.actions(),
        ["compile tests/rates_test", "link", "lower tests/rates_test"]
    );
}

#[test]
fn children_get_a_scratch_directory_the_compiler_and_the_daemon() {
    let project = Project::new(SHOP);
    let values = |run: &Run, name: &str| {
        Vec::from_iter(
            run.stdout
                .lines()
                .filter_map(|it| Some(it.strip_prefix(name)?.strip_prefix('=')?.to_owned())),
        )
    };
    let run = Run::of(
        project
            .command("test --require-daemon")
            .env("SAILFIN_UPDATE_SNAPSHOTS", "1"),
    )
    .exits(0);
    let scratch = values(&run, "SAILFIN_TEST_SCRATCH");
    assert!(scratch[0] != scratch[1] && !fs::exists(&scratch[0]).unwrap());
    assert_eq!(
        values(&run, "SAILFIN_BIN")[0],
        project
            .tool("sfn")
            .canonicalize()
            .unwrap()
            .to_str()
            .unwrap()
    );
    assert_eq!(values(&run, "SAILFIN_UPDATE_SNAPSHOTS"), ["", ""]);
    let socket = &values(&run, "SFND_SOCKET")[0];
    Run::of(
        project
            .command("check --require-daemon src/rates.sfn")
            .env("SFND_SOCKET", socket),
    )
    .exits(0);

    let run = project.sfnd("test --no-daemon --update-snapshots").exits(0);
    assert_eq!(values(&run, "SAILFIN_UPDATE_SNAPSHOTS"), ["1", "1"]);
    assert_eq!(values(&run, "SFND_SOCKET"), ["", ""]);
}

#[test]
fn verify_sees_past_the_harnesss_clock_and_the_trace_shows_each_action() {
    let project = Project::new(SHOP);
    let run = project.sfnd("test --verify --trace trace.json").exits(0);
    assert!(
        run.stderr.contains("verified") && !run.stderr.contains("nondeterministic"),
        "{}",
        run.stderr
    );
    let trace = fs::read_to_string(project.path("trace.json")).unwrap();
    assert!(
        ["stage", "lower", "compile", "link", "tests/cart_test.sfn"]
            .iter()
            .all(|it| trace.contains(it))
    );
}
