//! Tests that fail, crash, hang or cannot be built, and what becomes of the others.

use std::fs;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP, case, summary, verdicts};

const OTHERS: [&str; 3] = ["total adds tax: pass", "an empty cart: pass", "tax: pass"];

pub fn an_abort_and_a_hang_spare_their_siblings(project: &Project) {
    let aborts = "extern fn abort() -> void;\n\
        test \"before\" { assert 1 == 1; }\ntest \"aborts\" { abort(); }\ntest \"after\" { assert 1 == 1; }\n";
    project.write("tests/a_test.sfn", aborts);
    let run = project.sfnd("test --json").exits(134);
    let expected = ["before: pass", "aborts: fail", "after: after_failure"];
    assert_eq!(verdicts(&run), [expected, OTHERS].concat());

    project.write("tests/a_test.sfn", "test \"never ends\" { loop { } }\n");
    let run = Run::of(
        project
            .command("test --json")
            .env("SAILFIN_TEST_TIMEOUT", "10"),
    )
    .exits(124);
    assert_eq!(
        verdicts(&run),
        [&["never ends: fail"][..], &OTHERS].concat()
    );
}

#[test]
fn an_abort_and_a_hang_spare_their_siblings_with_the_stand_in() {
    an_abort_and_a_hang_spare_their_siblings(&Project::new(SHOP));
}

#[test]
fn a_compile_failure_fails_the_run_with_the_compilers_message() {
    let project = Project::new(SHOP);
    project.write(
        "tests/a_test.sfn",
        "test \"broken\" { assert nothing() == 1; }\n",
    );
    for _ in 0..2 {
        let run = project.sfnd("test --json --junit junit.xml").exits(1);
        assert_eq!(
            verdicts(&run),
            [&["broken: setup_failed"][..], &OTHERS].concat()
        );
        assert!(
            run.stderr
                .contains("cannot compile tests/a_test.sfn\nerror[E0420]"),
            "{}",
            run.stderr
        );
        let junit = fs::read_to_string(project.path("junit.xml")).unwrap();
        assert!(
            junit.contains("E0420") && (junit.contains("<error") || junit.contains("<failure")),
            "{junit}"
        );
    }
}

#[test]
fn a_broken_module_fails_only_the_tests_that_import_it() {
    let project = Project::new(SHOP);
    project.edit("src/cart.sfn", "export", "gibberish\nexport");
    let run = project.sfnd("test --json").exits(2);
    assert_eq!(
        verdicts(&run),
        [
            "total adds tax: setup_failed",
            "an empty cart: setup_failed",
            "tax: pass"
        ]
    );
    assert!(
        run.stderr.contains("cannot compile src/cart.sfn"),
        "{}",
        run.stderr
    );
    assert!(project.sfnd("build").exits(1).stderr.contains("gibberish"));
}

#[test]
fn a_broken_module_is_explained_once_with_what_check_finds_in_it() {
    let project = Project::new(SHOP);
    project.write("src/other.sfn", "fn one() -> int { return 1; }\n");
    project.edit(
        "src/rates.sfn",
        "let RATE",
        "import { absent } from \"./other\";\nlet RATE",
    );
    project.edit("src/rates.sfn", "return 0", "return nothing()");
    let said = project.sfnd("test --junit report.xml").exits(2).stderr;
    let count = |text| said.matches(text).count();
    let (heading, again) = ("cannot compile src/rates.sfn", "src/rates.sfn (see above)");
    assert_eq!(
        [heading, again, "error[E0420]", "error[E0431]"].map(count),
        [2, 1, 1, 1],
        "{said}"
    );
    let report = fs::read_to_string(project.path("report.xml")).unwrap();
    assert!(!report.contains("see above"), "{report}");
}

#[test]
fn a_broken_import_of_an_import_is_shown() {
    let project = Project::new(SHOP);
    project.write("src/barrel.sfn", "import { show } from \"./txt\";\n");
    project.write(
        "tests/a_test.sfn",
        "import { show } from \"../src/barrel\";\ntest \"t\" { assert nothing() == 1; }\n",
    );
    let said = project.sfnd("test tests/a_test.sfn").exits(1).stderr;
    assert!(said.contains("E0430") && said.contains("./txt"), "{said}");
}

#[test]
fn a_link_failure_shows_the_linkers_message_and_the_broken_import() {
    let project = Project::new(SHOP);
    project.write(
        "tests/a_test.sfn",
        "import { f } from \"./gone\";\ntest \"calls\" { assert f() == 1; }\n",
    );
    let run = project.sfnd("test tests/a_test.sfn").exits(1);
    assert!(
        run.stderr.contains("undefined symbol") && run.stderr.contains("E0430"),
        "{}",
        run.stderr
    );
    assert!(
        run.stdout.contains("[test] FAIL: a_test.sfn (exit code 1)"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_failed_build_leaves_the_last_output_alone() {
    let project = Project::new(SHOP);
    project.sfnd("build -o shop").exits(0);
    let before = fs::read(project.path("shop")).unwrap();
    project.edit("src/main.sfn", "total(100)", "missing(100)");
    project.sfnd("build -o shop").exits(1);
    assert_eq!(fs::read(project.path("shop")).unwrap(), before);
}

#[test]
fn a_test_beyond_its_capabilities_is_refused_even_if_it_was_built_before() {
    let project = Project::with_stand_in(&case("test-beyond-its-capabilities-is-refused"));
    assert!(project.sfnd("test").exits(1).stderr.contains("E0403"));

    project.write(
        "tests/nap_test.sfn",
        "test \"naps\" ![clock] { assert 1 == 1; }\n",
    );
    project.edit("capsule.toml", "[\"io\"]", "[\"clock\"]");
    project.sfnd("test").exits(0);
    project.edit("capsule.toml", "[\"clock\"]", "[\"io\"]");
    assert_eq!(summary(&project.sfnd("test --json").exits(1))["skipped"], 1);
}

#[test]
fn a_build_is_held_to_the_workspaces_envelope() {
    let project = Project::new(SHOP);
    project.edit(
        "capsule.toml",
        "[build]",
        "[capabilities]\nrequired = [\"net\"]\n[build]",
    );
    fs::create_dir(project.path("shop")).unwrap();
    for name in ["capsule.toml", "src"] {
        fs::rename(project.path(name), project.path("shop").join(name)).unwrap();
    }
    project.write(
        "workspace.toml",
        "[workspace]\nmembers = [\"shop\"]\n[workspace.capabilities]\nallow = [\"io\"]\n",
    );
    assert!(
        project
            .sfnd("build -p shop")
            .exits(1)
            .stderr
            .contains("E0405")
    );
}

#[test]
fn tests_that_the_compiler_cannot_tell_apart_are_refused() {
    let project = Project::new(SHOP);
    project.write(
        "tests/a_test.sfn",
        "test \"a b\" { assert 1 == 1; }\ntest \"ab\" { assert 1 == 2; }\n",
    );
    assert!(
        project
            .sfnd("test tests/a_test.sfn")
            .exits(1)
            .stderr
            .contains("line 2")
    );
}
