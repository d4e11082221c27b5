//! What a failure says of itself. Those in `clang` run real machine code, and need no `sfn`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use sfnd_test_support::{Run, Txtar};

use crate::project::{Project, SHOP, verdicts};

/// Each line of `expected` must be one of those printed, in that order.
#[track_caller]
fn assert_shows(printed: &str, expected: &str) {
    let mut lines = printed.lines();
    for wanted in expected.lines() {
        assert!(lines.any(|it| it == wanted), "no {wanted:?} in:\n{printed}");
    }
}

/// The verdicts of tests, with the lines under them.
fn failures(run: &Run) -> String {
    let is_of_file = |line: &&str| line.contains("_test.sfn (");
    let lines = run.stdout.lines().filter(|it| !is_of_file(it));
    let lines = lines.filter(|it| it.starts_with("[test]") || it.starts_with("    "));
    lines.flat_map(|it| [it, "\n"]).collect()
}

/// Needs a real toolchain. Each `shown/NAME` is all that the tests of `tests/NAME_test.sfn` say, and
/// each `among/NAME` a part of what is printed for it.
pub fn gallery() {
    let archive = Txtar::parse(include_str!("fixtures/gallery.txtar"));
    let project = Project::with_real_toolchain(&archive);
    let mut checked = 0;
    for (path, expected) in &archive.files {
        let Some((kind @ ("shown" | "among"), name)) = path.split_once('/') else {
            continue;
        };
        let limit = if name == "timeout" { "2s" } else { "1m" };
        // The second time, the program comes from the cache.
        for _ in 0..2 {
            let run = project.sfnd(&format!("test --timeout {limit} tests/{name}_test.sfn"));
            match kind {
                "shown" => assert_eq!(failures(&run), *expected, "{name}"),
                _ => assert_shows(&(run.stderr + &run.stdout), expected),
            }
        }
        checked += 1;
    }
    assert_eq!(checked, 16);

    let run = project.sfnd("test --json --junit report.xml tests/hostile_test.sfn");
    let report = fs::read_to_string(project.path("report.xml")).unwrap();
    for text in [&run.exits(1).stdout, &report] {
        assert!(
            text.len() < 4000 && text.contains("from byte 1048576 on"),
            "{text}"
        );
        assert!(
            !text.contains(|it: char| it.is_control() && it != '\n'),
            "{text}"
        );
    }
    for name in ["bounds", "assert", "throw"] {
        let said = project.sfnd(&format!("run programs/{name}.sfn")).stderr;
        assert_shows(&said, archive.file(&format!("said/{name}")).unwrap());
    }
}

#[test]
fn a_build_reports_every_module_that_fails() {
    let project = Project::new(SHOP);
    let mut imports = String::new();
    for name in ["a", "b", "c", "d"] {
        let source = format!("fn {name}() -> int {{ return gone_{name}(); }}\n");
        project.write(format!("src/{name}.sfn"), source);
        imports += &format!("import {{ {name} }} from \"../src/{name}\";\n");
    }
    let sum = "a() + b() + c() + d()";
    project.write("src/main.sfn", format!("{imports}fn main() {{ {sum}; }}\n"));
    for file in ["tests/cart_test.sfn", "tests/rates_test.sfn"] {
        project.write(
            file,
            format!("{imports}test \"t\" {{ assert {sum} == 1; }}\n"),
        );
    }
    for (command, code) in [("build -j 1", 1), ("test -j 1 --junit report.xml", 2)] {
        let said = project.sfnd(command).exits(code).stderr;
        for name in ["a", "b", "c", "d"] {
            let heading = format!("error: cannot compile src/{name}.sfn\n");
            assert_eq!(said.matches(&heading).count(), 1, "{said}");
            assert!(
                said.contains(&format!("   1 | fn {name}() -> int {{ return gone_")),
                "{said}"
            );
        }
    }
    let report = fs::read_to_string(project.path("report.xml")).unwrap();
    let event = project.sfnd("test --json").json_lines().remove(1);
    for text in [&report, event["assertion"]["details"].as_str().unwrap()] {
        assert!(text.contains("gone_a") && text.contains("gone_d"), "{text}");
    }
}

#[test]
fn an_assert_that_may_be_dropped_leaves_its_test_unverified() {
    let source = "fn one() -> int { return 1; }\n\
                  test \"dropped\" { assert one() == GONE; }\n\
                  test \"kept\" { assert one() == 1; }\n";
    let test = |project: &Project, flags| {
        project.sfnd(&format!("test --allow E0014 {flags} tests/a_test.sfn"))
    };
    let is_unverified = |project: &Project, flags: &str| {
        // The second time, the program comes from the cache.
        for _ in 0..2 {
            let run = test(project, format!("--json {flags}")).exits(0);
            assert_eq!(verdicts(&run), ["dropped: unverified", "kept: pass"]);
        }
    };
    let project = Project::new(SHOP);
    project.write("tests/a_test.sfn", source);
    is_unverified(&project, "--allow D0601");
    test(&project, String::new()).exits(1);

    let run = test(&project, "--allow D0601 --junit report.xml".to_owned()).exits(0);
    let line = "[test] UNVERIFIED: dropped (tests/a_test.sfn:2:18: `sfn` left this `assert` out";
    assert!(
        run.stdout.contains(line) && !run.stdout.contains("PASS"),
        "{run:?}"
    );
    let totals =
        "tests: 1 passed, 0 failed, 1 unverified\nfiles: 0 passed, 0 failed, 1 unverified (";
    assert!(run.stderr.contains(totals), "{run:?}");
    let report = fs::read_to_string(project.path("report.xml")).unwrap();
    assert!(
        report.contains("skipped=\"1\"") && report.contains("<skipped"),
        "{report}"
    );

    project.edit(
        "tests/a_test.sfn",
        "GONE; }",
        "GONE; } // sfnd: allow D0601",
    );
    is_unverified(&project, "");
    project.write("tests/a_test.sfn", source);
    project.edit(
        "capsule.toml",
        "[build]",
        "[tool.sfnd]\nallow = [\"D0601\"]\n[build]",
    );
    is_unverified(&project, "");

    let said = project.sfnd("test --allow E0014 src tests").exits(0).stdout;
    assert!(
        said.contains("tests: 2/3 passed, 0 failed, 1 unverified"),
        "{said}"
    );

    // Any test may reach a helper.
    project.edit(
        "src/rates.sfn",
        "{ return cents + 1",
        "{ assert cents == GONE; return cents + 1",
    );
    let run = project
        .sfnd("test --allow E0014 --json tests/cart_test.sfn")
        .exits(0);
    assert_eq!(
        verdicts(&run),
        ["total adds tax: unverified", "an empty cart: unverified"]
    );
    assert_eq!(run.json_lines()[1]["assertion"]["file"], "src/rates.sfn");
}

#[test]
fn a_summary_counts_tests_and_files_once() {
    let project = Project::new(SHOP);
    project.edit("tests/cart_test.sfn", "== 16", "== 17");
    let run = project.sfnd("test").exits(1);
    let totals = "tests: 2 passed, 1 failed\nfiles: 1 passed, 1 failed (2 files in ";
    assert!(
        run.stderr.contains(totals) && !run.stdout.contains("passed"),
        "{run:?}"
    );
    let run = project.sfnd("test tests/cart_test.sfn tests/rates_test.sfn");
    assert!(!run.stdout.contains("passed"), "{run:?}");
    let run = project.sfnd("test --no-run").exits(0);
    assert!(run.stderr.contains("2 built, 0 failed"), "{run:?}");
    assert!(!(run.stdout + &run.stderr).contains("passed"));
}

#[test]
fn tests_are_listed_and_nothing_is_built() {
    let project = Project::new(SHOP);
    assert_eq!(
        project.sfnd("test --list").exits(0).stdout,
        "tests/cart_test.sfn:2: total adds tax\ntests/cart_test.sfn:4: an empty cart\n\
         tests/rates_test.sfn:2: tax\n"
    );
    let events = project
        .sfnd("test --list --json --tag slow")
        .exits(0)
        .json_lines();
    assert!(
        matches!(&events[..], [it] if it["name"] == "an empty cart" && it["tags"][0] == "slow")
    );
    assert_eq!(project.sfnd("test --list -k nothing").exits(1).stdout, "");
    assert!(project.actions().iter().all(|it| it.starts_with("ask")));
}

#[test]
fn a_capsule_is_run_by_its_directory() {
    let project = Project::new(SHOP);
    let run = Run::of(
        project
            .command("run -p ..")
            .current_dir(project.path("tests")),
    );
    assert_eq!(run.exits(0).stdout, "123\n");
}

#[test]
fn a_debugger_is_started_on_one_test() {
    let project = Project::new(SHOP);
    assert!(
        project
            .sfnd("test --debug -k tax")
            .exits(2)
            .stderr
            .contains("gdb or lldb")
    );
    // Its last two arguments are the program and its selection.
    let script = "#!/bin/sh\necho \"$@\"\nshift $(($# - 2))\nexec \"$@\"\n";
    let install = |name| {
        fs::write(project.tool("script"), script).unwrap();
        fs::set_permissions(project.tool("script"), fs::Permissions::from_mode(0o755)).unwrap();
        // In another process, as a file that this one had open for writing might not start.
        let mut copy = std::process::Command::new("cp");
        Run::of(copy.args([project.tool("script"), project.tool(name)])).exits(0);
    };
    ["gdb", "lldb"].into_iter().for_each(install);
    let said = project.sfnd("test --debug").exits(2).stderr;
    assert!(
        said.contains("3 are selected, such as \"total adds tax\""),
        "{said}"
    );
    let said = project.sfnd("test --debug -k empty").exits(0).stdout;
    assert!(
        said.starts_with("-ex rbreak ^testanemptycart -ex break "),
        "{said}"
    );
    assert!(said.contains(" 01\nSAILFIN_TEST_SCRATCH=/"), "{said}");
    // It is a part of another test's name.
    let said = project.sfnd("test --debug=lldb -k tax").exits(0).stdout;
    assert!(
        said.starts_with("-o breakpoint set --func-regex ^testtax "),
        "{said}"
    );
}

mod clang {
    use std::env;
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    /// The stand-in is its `sfn` alone. Its IR is that of whole modules.
    fn project() -> (Project, Txtar) {
        let archive = Txtar::parse(include_str!("fixtures/given-ir.txtar"));
        let project = Project::with_stand_in(&archive);
        for (name, ir) in archive.files.iter().filter(|it| it.0.ends_with(".ll")) {
            fs::write(project.tool(name), ir).unwrap();
        }
        for name in ["clang", "ld.lld"] {
            fs::remove_file(project.tool(name)).unwrap();
        }
        let path = env::var_os("PATH").unwrap();
        let path = [project.tool("")]
            .into_iter()
            .chain(env::split_paths(&path));
        project.set_variables([("PATH", env::join_paths(path).unwrap().into())]);
        (project, archive)
    }

    #[test]
    #[ignore = "needs clang"]
    fn asserts_show_their_values_in_every_report() {
        let (project, archive) = project();
        let expected = archive.file("shown/a_test").unwrap();
        assert_eq!(
            failures(&project.sfnd("test --whole-modules a_test.sfn").exits(1)),
            expected
        );
        // Now from the cache, with a plan that has no modules.
        assert_eq!(
            failures(&project.sfnd("test --whole-modules a_test.sfn").exits(1)),
            expected
        );

        let run = project
            .sfnd("test --whole-modules --json --junit report.xml a_test.sfn")
            .exits(1);
        assert_eq!(verdicts(&run)[3], "passes: pass");
        let report = fs::read_to_string(project.path("report.xml")).unwrap();
        let event = run.json_lines().remove(2);
        for text in [&report, event["assertion"]["details"].as_str().unwrap()] {
            assert!(text.contains("\npick(0) = 3\npick(1) = -4"), "{text}");
        }
    }

    #[test]
    #[ignore = "needs clang"]
    fn an_overflow_and_a_timeout_show_where() {
        let (project, _) = project();
        let shown = failures(
            &project
                .sfnd("test --whole-modules deep_test.sfn")
                .exits(139),
        );
        assert!(
            shown.contains("stack overflow") && shown.lines().count() < 9,
            "{shown}"
        );
        assert_shows(
            &shown,
            "    in deeper (deep_test.sfn:1)\n    in test \"overflows\" (deep_test.sfn:2)",
        );
        let shown = failures(
            &project
                .sfnd("test --whole-modules --timeout 2s endless_test.sfn")
                .exits(124),
        );
        assert_shows(
            &shown,
            "    in wait (endless_test.sfn:1)\n    in test \"hangs\" (endless_test.sfn:2)",
        );
    }

    #[test]
    #[ignore = "needs clang"]
    fn a_program_that_is_run_names_what_was_inlined_and_dies_of_its_signal() {
        let output = project()
            .0
            .command("run --whole-modules program.sfn")
            .output()
            .unwrap();
        assert_eq!(output.status.signal(), Some(6));
        assert_shows(
            &String::from_utf8_lossy(&output.stderr),
            "error: the program crashed: index 7 is out of bounds for a length of 2\n    \
             in pick (program.sfn:1)\n    in main (program.sfn:2)\n       at program.sfn:4: pick(7);",
        );
    }

    #[test]
    #[ignore = "needs clang"]
    fn what_clang_refuses_is_shown_in_the_source() {
        let said = project()
            .0
            .sfnd("test --whole-modules --allow D0604 refused_test.sfn")
            .exits(1)
            .stderr;
        assert_shows(
            &said,
            "  --> refused_test.sfn:2:4\n   2 | fn spoilt() { }\n     |    ^^^^^^",
        );
    }
}
