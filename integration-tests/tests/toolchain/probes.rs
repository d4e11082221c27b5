//! An `sfn` that we have not run is probed once, and loses only what it fails.

use std::fs;
use std::process::Command;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP, is_handed_over, verdicts};

fn with_quirk(quirk: &str) -> Project {
    let project = Project::with_version("0.12.0");
    fs::write(project.tool("quirk"), quirk).unwrap();
    project
}

/// But for the one that says that it is probed.
fn notes(run: &Run) -> Vec<&str> {
    let notes = run
        .stderr
        .lines()
        .filter_map(|it| it.strip_prefix("note: "));
    notes.filter(|it| !it.starts_with("probing")).collect()
}

/// Since this was last asked.
fn was_probed(project: &Project) -> bool {
    project.actions().iter().any(|it| it.contains("probe"))
}

/// Of each line of this kind, its subject.
fn with_status(run: &Run, kind: &str, status: &str) -> Vec<String> {
    let lines = run.json_lines().into_iter();
    let lines = lines.filter(|it| it["kind"] == kind && it["status"] == status);
    lines
        .map(|it| it["subject"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn only_the_tested_version_is_not_probed() {
    for (version, is_probed) in [
        ("0.10.4", false),
        ("0.10.4+dev.abc", true),
        ("0.10.4-rc.1", true),
        ("0.10.5", true),
        ("0.9.5", true),
        ("nightly", true),
    ] {
        let project = Project::with_version(version);
        assert_eq!(project.output(), "123");
        assert_eq!(was_probed(&project), is_probed, "{version}");
    }
}

#[test]
fn one_that_passes_builds_as_the_tested_one_does() {
    let explained = |project: Project| {
        let run = project.sfnd("run --explain --clean").exits(0);
        assert_eq!((&*run.stdout, notes(&run)), ("123\n", vec![]));
        let actions = run.stderr.lines().filter(|it| !it.starts_with("note"));
        let mut actions = Vec::from_iter(actions.map(str::to_owned));
        actions.sort();
        actions
    };
    let actions = explained(Project::with_version("0.12.0"));
    assert!(
        actions.iter().any(|it| it.starts_with("lower cart (")),
        "{actions:?}"
    );
    assert_eq!(actions, explained(Project::new(SHOP)));
}

#[test]
fn a_runtime_that_names_no_prefix_has_the_usual_one() {
    let project = Project::with_version("0.9.5");
    let manifest = project.tool("../runtime/capsule.toml");
    let text = fs::read_to_string(&manifest).unwrap();
    let lines = text
        .lines()
        .filter(|it| !it.contains("-root") && !it.contains("-prefix"));
    fs::write(manifest, Vec::from_iter(lines).join("\n")).unwrap();
    project.sfnd("build").exits(0);
    let actions = project.actions();
    for module in ["runtime/prelude", "runtime/sfn/io"] {
        assert!(actions.contains(&format!("lower {module}")), "{actions:?}");
    }
}

#[test]
fn it_is_probed_again_only_when_what_the_probe_reads_changes() {
    let project = Project::with_version("0.12.0");
    let probes = |command| {
        let said = project.sfnd(command).exits(0).stderr;
        let is_probed = was_probed(&project);
        assert_eq!(
            said.matches("probing sfn 0.12.0").count(),
            usize::from(is_probed)
        );
        is_probed
    };
    assert!(probes("test"));
    project.edit("src/rates.sfn", "return 0", "return 1");
    assert!(!probes("test") && !probes("build --clean") && !probes("run --no-daemon"));
    let path = format!("{}:/nowhere", project.tool("").display());
    project.set_variables([("PATH", path.into())]);
    assert!(!probes("test"));
    for tool in ["sfn", "clang", "ld.lld"] {
        project.rebuild_tool(tool);
        assert!(probes("test") && !probes("test"), "{tool}");
    }
    let source = "fn sfn_write() -> int { return 1; }\n";
    fs::write(project.tool("../runtime/sfn/io.sfn"), source).unwrap();
    assert!(probes("test") && !probes("test"));
}

#[test]
fn a_needed_probe_that_fails_hands_the_command_over() {
    for (quirk, commands, words) in [
        ("emit", "test build run", "take the flags of `emit`"),
        ("interfaces", "test build run", "write and read interfaces"),
        ("symbols", "test build run", "name symbols"),
        ("asserts", "test build run", "no assert is audited"),
        ("programs", "test build run", "links and runs"),
        ("harness", "test", "tests are left to sfn"),
    ] {
        let project = with_quirk(quirk);
        for (place, command) in ["test", "build", "run"].into_iter().enumerate() {
            let (run, is_left) = (project.sfnd(command), commands.contains(command));
            assert_eq!(is_handed_over(&run), is_left, "{quirk}: {}", run.stderr);
            let said = Vec::from_iter(notes(&run).iter().map(|it| it.contains(words)));
            assert_eq!(said, vec![true; is_left.into()], "{quirk}: {}", run.stderr);
            assert_eq!(was_probed(&project), place == 0, "{quirk}");
        }
    }
}

#[test]
fn another_drops_only_its_own_optimisation() {
    const ALL: [&str; 4] = ["cut-interfaces", "parts", "unreached", "values"];
    for (quirk, words, lost) in [
        ("branches", "are not looked for", &[][..]),
        ("cut-interfaces", "made from whole modules", &ALL[..1]),
        ("parts", "modules are lowered whole", &ALL[..3]),
        ("unreached", "all code is lowered", &ALL[2..3]),
        ("values", "show no values", &ALL[3..]),
    ] {
        let project = with_quirk(quirk);
        let run = project.sfnd("test --json --explain --clean").exits(0);
        assert_eq!(verdicts(&run).len(), 3);
        assert!(
            matches!(notes(&run)[..], [it] if it.contains(words)),
            "{quirk}: {}",
            run.stderr
        );

        let built = project
            .sfnd("test --no-run tests/rates_test.sfn")
            .exits(0)
            .stdout;
        let path = built
            .split_whitespace()
            .rfind(|it| it.contains("blobs"))
            .unwrap();
        let program = fs::read_to_string(path.trim_matches(['(', ')'])).unwrap();
        let is_in_use = [
            run.stderr
                .lines()
                .any(|it| it.starts_with("stage ") && it.contains(" (")),
            run.stderr.contains("lower cart ("),
            !program.contains("@unused"),
            program.contains("@sfnd_assert_failed"),
        ];
        assert_eq!(
            is_in_use,
            ALL.map(|it| !lost.contains(&it)),
            "{quirk}: {}",
            run.stderr
        );
        assert_eq!(project.output(), "123", "{quirk}");
    }
}

#[test]
fn a_probe_whose_compiler_is_killed_is_not_remembered() {
    let project = with_quirk("killed");
    assert!(
        notes(&project.sfnd("run").exits(0))
            .concat()
            .contains("lowered whole")
    );
    fs::remove_file(project.tool("quirk")).unwrap();
    project.actions();
    assert_eq!(notes(&project.sfnd("run").exits(0)), [""; 0]);
    assert!(was_probed(&project));
}

#[test]
fn nor_is_one_that_is_interrupted() {
    for (signal, code) in [("-INT", Some(130)), ("-KILL", None)] {
        let project = Project::with_version("0.12.0");
        let mut child = project.spawn_held("run", "lower sfnd/probe");
        Run::of(Command::new("kill").args([signal, &child.id().to_string()])).exits(0);
        child.wait().unwrap();
        let run = project.release(child);
        assert_eq!((run.code, &*run.stdout, notes(&run)), (code, "", vec![]));
        project.actions();
        assert_eq!(notes(&project.sfnd("run").exits(0)), [""; 0]);
        assert!(was_probed(&project));
    }
}

#[test]
fn first_builds_may_probe_at_once() {
    let project = Project::with_version("0.12.0");
    let first = project.spawn_held("run", "link");
    let others = [project.spawn("run"), project.spawn("run")];
    let others = [project.release(first)]
        .into_iter()
        .chain(others.map(|it| it.wait_with_output().unwrap().into()));
    for run in others {
        assert_eq!(
            (&*run.stdout, notes(&run)),
            ("123\n", vec![]),
            "{}",
            run.stderr
        );
    }
    project.actions();
    assert_eq!(project.output(), "123");
    assert!(!was_probed(&project));
}

#[test]
fn doctor_gives_the_probes_and_then_the_faults() {
    let project = Project::new(SHOP);
    // As the example of D0421 should.
    fs::write(project.tool("prints"), "small").unwrap();
    let run = project.sfnd("doctor --toolchain --json").exits(0);
    assert_eq!(with_status(&run, "probe", "passed").len(), 11);
    assert!(with_status(&run, "fault", "gone").contains(&"D0421".to_owned()));
    assert!(with_status(&run, "fault", "holds").contains(&"D0422".to_owned()));
    assert!(run.json_lines()[1..].is_sorted_by_key(|it| it["kind"] == "fault"));

    let said = project.sfnd("doctor --toolchain").exits(0).stdout;
    assert!(
        said.contains("gone     D0421") && said.ends_with("0 not judged\n"),
        "{said}"
    );

    fs::write(project.tool("quirk"), "symbols").unwrap();
    let run = project.sfnd("doctor --toolchain --json").exits(1);
    assert_eq!(with_status(&run, "probe", "failed"), ["symbols"]);
    assert!(with_status(&run, "probe", "untried").contains(&"parts".to_owned()));
}

#[test]
fn doctor_blames_no_fault_when_nothing_builds() {
    let project = Project::new(SHOP);
    let run = project.sfnd("doctor --toolchain --json").exits(1);
    assert_eq!(with_status(&run, "fault", "holds"), [""; 0]);
    assert!(with_status(&run, "fault", "unknown").contains(&"D0421".to_owned()));
    fs::remove_file(project.tool("sfn")).unwrap();
    project.sfnd("doctor --toolchain").exits(2);
}
