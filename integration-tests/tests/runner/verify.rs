//! `--verify` blames concurrency only for what concurrency does.

use serde_json::{Value, json};
use sfnd_test_support::{Run, Sandbox};

use crate::{assert_has, each, events, read, scripts};

const RANDOM: &str = "od -An -N16 -tx1 /dev/urandom";

/// Writes its name to a path that `left` and `right` share, and reads it back. On its second run,
/// which is the concurrent one, it makes sure that the other has written too.
const FIGHT: &str = r#"me=${0#t/}; echo $me > shared; echo x >> runs-$me
    if [ $(wc -l < runs-$me) = 2 ]; then : > met-$me; await test -e met-left -a -e met-right; fi"#;

fn causes(run: &Run) -> Value {
    let findings = events(run, "difference").into_iter();
    findings
        .map(|it| json!([it["file"], it["cause"], it["aspect"]]))
        .collect()
}

fn racing_scripts(ending: &str, others: &[(&str, &str)]) -> Sandbox {
    let script = format!("{FIGHT}\n{ending}");
    scripts(&[&[("left", &*script), ("right", &*script)], others].concat())
}

#[test]
fn a_random_value_is_told_from_a_fight_over_one_path() {
    let sandbox = racing_scripts("cat shared", &[("random", RANDOM), ("steady", "echo same")]);
    let run = each(&sandbox, "-j4 --verify --json").exits(1);
    let files = events(&run, "file");
    let loser = if files[0]["stdout"] == "left\n" {
        "t/right"
    } else {
        "t/left"
    };
    let found = causes(&run);
    let found = found.as_array().unwrap();
    assert_eq!(found.len(), 2, "{found:?}");
    assert!(found.contains(&json!([loser, "concurrency", "stdout"])));
    assert!(found.contains(&json!(["t/random", "nondeterministic", "stdout"])));
    assert_has(
        &run.stderr,
        &format!("broken by concurrency: {loser} (stdout, line 1)"),
    );
    assert_has(&run.stderr, "nondeterministic by itself: t/random");
    assert_eq!(events(&run, "summary")[0]["verified"], false);
    assert_eq!(
        read(&sandbox, &format!("runs-{}", &loser[2..]))
            .lines()
            .count(),
        4
    );
}

#[test]
fn a_random_value_alone_does_not_fail_the_verification() {
    let sandbox = scripts(&[
        ("random", RANDOM),
        ("steady", "echo x >> runs; echo $TMPDIR/x"),
    ]);
    let run = each(&sandbox, "--verify --json").exits(0);
    assert_eq!(
        causes(&run),
        json!([["t/random", "nondeterministic", "stdout"]])
    );
    assert_eq!(read(&sandbox, "runs"), "x\nx\n");
}

#[test]
fn random_output_does_not_excuse_a_failure_under_concurrency() {
    let sandbox = racing_scripts(&format!("{RANDOM}; [ $(cat shared) = $me ]"), &[]);
    let run = each(&sandbox, "-j2 --verify --junit report.xml").exits(1);
    assert_has(
        &run.stderr,
        "(exit)\n  serial:       exit 0\n  concurrent:   exit 1\n",
    );
    assert_has(&read(&sandbox, "report.xml"), "same under concurrency");
}

#[test]
fn filling_a_cache_is_not_blamed_on_concurrency() {
    let sandbox = scripts(&[("a", "[ -e cache ] || echo compiling >&2; : > cache")]);
    let run = each(&sandbox, "--verify --json").exits(0);
    assert_eq!(causes(&run), json!([["t/a", "nondeterministic", "stderr"]]));
}

#[test]
fn ignored_text_is_not_compared_but_the_rest_of_its_line_is() {
    let sandbox = scripts(&[
        (
            "clock",
            "echo \"passed in $$ms\"; [ -e once ] || echo DEBUG; : > once",
        ),
        ("other", "echo \"$$ passed in $$ms\""),
    ]);
    let run = each(&sandbox, r"--verify --json --ignore \d+ms$ --ignore ^DEBUG").exits(0);
    assert_eq!(
        causes(&run),
        json!([["t/other", "nondeterministic", "stdout"]])
    );
}
