//! Code that the compiler leaves out is an error, and never a pass.

use std::fs;

use sfnd_test_support::{Run, Txtar};

use crate::project::{Project, SHOP, verdicts};

/// The stand-in drops an assert on a string, as `sfn` does when it is compared with a number.
const DROPPED: &str = "assert tax(1) == \"2\";";

/// Runs a command with all that `check` finds allowed, so that only the audit is left to stop it.
fn audited(project: &Project, command: &str) -> Run {
    let report = project.sfnd("check --json --no-daemon").json();
    let codes = report["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["code"].as_str().unwrap());
    let flags = String::from_iter(codes.map(|it| format!(" --allow {it}")));
    project.sfnd(&format!("{command}{flags}"))
}

/// Each as `path:line:column`.
fn dropped(run: &Run) -> Vec<&str> {
    places(run, "error[D0601]")
}

fn places<'r>(run: &'r Run, heading: &str) -> Vec<&'r str> {
    let findings = run.stderr.split(heading).skip(1);
    let places = findings.filter_map(|it| it.split_once("--> ")?.1.lines().next());
    places.collect()
}

/// Each line that is noted must be reported, and no other.
pub fn recorded_cases(project_of: impl Fn(&Txtar) -> Project) {
    for (name, case) in Txtar::cases("dropped-asserts") {
        let lines = case.file("main_test.sfn").unwrap().lines().zip(1..);
        let noted = lines.filter(|it| it.0.ends_with("//~ dropped"));
        let expected = Vec::from_iter(noted.map(|it| format!("main_test.sfn:{}", it.1)));
        let run = audited(&project_of(&case), "test main_test.sfn");
        let found = dropped(&run)
            .into_iter()
            .map(|it| it.rsplit_once(':').unwrap().0);
        assert_eq!(Vec::from_iter(found), expected, "{name}: {}", run.stderr);
        run.exits(i32::from(!expected.is_empty()));
    }
}

/// The same for calls and branches, which can be allowed in three ways.
pub fn dropped_code(project_of: impl Fn(&Txtar) -> Project) {
    for (name, case) in Txtar::cases("dropped-code") {
        let (project, source) = (project_of(&case), case.file("main.sfn").unwrap());
        let noted = source
            .lines()
            .zip(1..)
            .filter(|it| it.0.ends_with("//~ dropped"));
        let expected = Vec::from_iter(noted.map(|it| format!("main.sfn:{}", it.1)));
        let is_found = || {
            let run = audited(&project, "build main.sfn");
            let found = places(&run, "error[D0604]").into_iter();
            let mut found = Vec::from_iter(found.map(|it| it.rsplit_once(':').unwrap().0));
            found.sort_by_key(|it| (it.len(), *it));
            assert_eq!(found, expected, "{name}: {}", run.stderr);
            run.exits(i32::from(!expected.is_empty()));
        };
        is_found();
        audited(&project, "build main.sfn --allow D0604").exits(0);
        is_found();
        project.write("capsule.toml", "[tool.sfnd]\nallow = [\"D0604\"]\n");
        audited(&project, "build main.sfn").exits(0);
        project.write("capsule.toml", "");
        is_found();
        project.write(
            "main.sfn",
            source.replace("//~ dropped", "// sfnd: allow D0604"),
        );
        audited(&project, "build main.sfn").exits(0);
    }
}

#[test]
fn a_dropped_assert_fails_its_test_each_time() {
    let project = Project::new(SHOP);
    let added = format!("test \"two\" {{ assert tax(1) == 2; {DROPPED} }}\ntest \"tax\"");
    project.edit("tests/rates_test.sfn", "test \"tax\"", &added);
    for is_cached in [false, true] {
        let run = audited(&project, "test --json --junit junit.xml").exits(1);
        assert_eq!(dropped(&run), ["tests/rates_test.sfn:2:34"]);
        assert_eq!(
            verdicts(&run)[1..],
            ["an empty cart: pass", "two: fail", "tax: setup_failed"]
        );
        let place = &run.json_lines()[3]["assertion"];
        assert_eq!((&place["line"], &place["col"]), (&2.into(), &34.into()));
        assert!(
            fs::read_to_string(project.path("junit.xml"))
                .unwrap()
                .contains("<failure")
        );
        assert_eq!(project.actions().is_empty(), is_cached);
    }
    audited(&project, "test --no-run").exits(1);
    audited(&project, "test -k tax").exits(1);
    project.edit("tests/rates_test.sfn", "\"2\"", "2");
    audited(&project, "test").exits(0);
}

#[test]
fn an_assert_on_a_missing_import_is_explained() {
    let case = Txtar::cases("dropped-asserts")
        .into_iter()
        .find(|it| it.0.contains("import"));
    let run = Project::with_stand_in(&case.unwrap().1)
        .sfnd("test")
        .exits(1);
    assert_eq!(dropped(&run), ["main_test.sfn:2:12"]);
    assert!(run.stderr.contains("E0431"), "{}", run.stderr);
}

#[test]
fn one_in_a_helper_fails_its_tests_its_program_and_its_library() {
    let project = Project::new(SHOP);
    project.edit(
        "src/cart.sfn",
        "{ return cents",
        &format!("{{ {DROPPED} return cents"),
    );
    let run = audited(&project, "test --json").exits(1);
    assert_eq!(
        verdicts(&run),
        ["total adds tax: fail", "an empty cart: fail", "tax: pass"]
    );
    assert_eq!(dropped(&run), ["src/cart.sfn:2:31"]);
    for command in ["run", "build"] {
        assert_eq!(
            dropped(&audited(&project, command).exits(1)),
            ["src/cart.sfn:2:31"]
        );
    }
    project.edit(
        "capsule.toml",
        "\"binary\"",
        "\"library\"\nentry = \"src/main.sfn\"",
    );
    assert_eq!(
        dropped(&audited(&project, "build").exits(1)),
        ["src/cart.sfn:2:31"]
    );
}

#[test]
fn one_that_cannot_be_reached_is_no_fault() {
    let project = Project::new(SHOP);
    project.edit("src/rates.sfn", "return 0;", "return 0; assert 1 == 1;");
    audited(&project, "test").exits(0);
}

#[test]
fn the_way_that_a_file_is_saved_changes_nothing() {
    let project = Project::new(SHOP);
    let head: &[u8] = b"\xef\xbb\xbftest \"first\" { assert 1 == 1; }\r\n// caf\xe9\r\n";
    let save = |last: &str| {
        let rest = format!(
            "import {{ tax as t }} from \"../src/rates\";\r\n\ttest \"last\" {{\tassert t(1) == {last}; }}"
        );
        project.write("tests/rates_test.sfn", [head, rest.as_bytes()].concat());
    };
    save("2");
    audited(&project, "test").exits(0);
    save("\"2\"");
    let run = audited(&project, "test").exits(1);
    assert!(
        matches!(dropped(&run)[..], [it] if it.starts_with("tests/rates_test.sfn:4:")),
        "{}",
        run.stderr
    );
}

#[test]
fn a_compiler_whose_marks_are_not_known_passes_nothing() {
    let project = Project::new(SHOP);
    fs::write(project.tool("assert-mark"), "assertion_failed").unwrap();
    let run = audited(&project, "test --json").exits(1);
    assert!(verdicts(&run).iter().all(|it| it.ends_with("setup_failed")));
    assert!(run.stderr.contains("error[D0602]"), "{}", run.stderr);
    assert_eq!(project.output(), "123");
}
