//! What each kind of change makes run again, and what it does not.

use std::fs;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP, summary};

fn built() -> Project {
    let project = Project::new(SHOP);
    assert_eq!(project.output(), "123");
    project.actions();
    project
}

#[test]
fn each_action_runs_once_however_many_tests_need_it() {
    let project = Project::new(SHOP);
    project.sfnd("test --require-daemon").exits(0);
    let mut actions = project.actions();
    actions.retain(|action| action.starts_with("lower") || action.starts_with("compile"));
    assert!(actions.contains(&"lower rates".to_owned()));
    assert!(
        actions.array_windows().all(|[left, right]| left != right),
        "{actions:?}"
    );
}

#[test]
fn a_second_run_starts_no_tool() {
    let project = Project::new(SHOP);
    let rate =
        || summary(&project.sfnd("test --json").exits(0))["cache"]["test_bin_hit_rate"].as_f64();
    assert_eq!(rate(), Some(0.0));
    project.sfnd("build").exits(0);
    assert_eq!(project.output(), "123");
    project.actions();

    assert_eq!(rate(), Some(1.0));
    project.sfnd("build").exits(0);
    assert_eq!(project.output(), "123");
    assert_eq!(project.actions(), [""; 0]);
}

#[test]
fn a_body_edit_lowers_one_module() {
    let project = built();
    project.edit("src/rates.sfn", "cents + 1", "cents + 2");
    assert_eq!(project.output(), "124");
    assert_eq!(
        project.actions(),
        ["compile rates", "link", "lower rates", "lower rates"]
    );
}

#[test]
fn a_comment_runs_nothing() {
    let project = built();
    project.edit("src/rates.sfn", "let RATE", "// Per cent.\nlet RATE");
    assert_eq!(project.output(), "123");
    assert_eq!(project.actions(), [""; 0]);
}

#[test]
fn a_constant_reaches_the_modules_that_use_it() {
    let project = built();
    project.edit("src/rates.sfn", "= 10", "= 25");
    assert_eq!(project.output(), "138");
    let actions = project.actions();
    assert!(
        actions.contains(&"lower cart".to_owned()) && !actions.contains(&"lower main".to_owned())
    );
}

#[test]
fn a_layout_reaches_a_module_that_never_imports_it() {
    let project = built();
    project.edit(
        "src/rates.sfn",
        "net: int; tax: int;",
        "tax: int; net: int;",
    );
    assert_eq!(project.output(), "123");
    assert!(project.actions().contains(&"compile main".to_owned()));
}

#[test]
fn a_signature_reaches_its_callers_and_no_others() {
    let project = built();
    project.edit("src/rates.sfn", "unused()", "unused(extra: int)");
    assert_eq!(project.output(), "123");
    assert!(!project.actions().contains(&"lower cart".to_owned()));

    project.edit(
        "src/rates.sfn",
        "tax(cents: int)",
        "tax(cents: int, extra: int)",
    );
    assert!(project.sfnd("run").exits(1).stderr.contains("E0423"));
}

#[test]
fn a_namesake_in_an_earlier_import_is_out_of_sight() {
    let project = built();
    project.write(
        "src/other.sfn",
        "fn tax() -> int { return 0; }\nfn one() -> int { return 1; }\n",
    );
    project.edit(
        "src/cart.sfn",
        "import",
        "import { one } from \"./other\";\nimport",
    );
    assert_eq!(project.output(), "123");
}

#[test]
fn a_rebuilt_compiler_keeps_the_objects_of_unchanged_ir() {
    let project = built();
    project.rebuild_tool("sfn");
    assert_eq!(project.output(), "123");
    let actions = project.actions();
    assert!(actions.contains(&"lower main".to_owned()));
    assert!(
        !actions
            .iter()
            .any(|it| it.starts_with("compile") || it == "link"),
        "{actions:?}"
    );
}

#[test]
fn the_program_behind_a_wrapper_script_is_part_of_the_key() {
    let project = Project::new(SHOP);
    let script = r#"printf '#!/bin/sh\nexec "%s" "$@"\n' "$1" > "$2" && chmod +x "$2""#;
    let mut shell = std::process::Command::new("sh");
    Run::of(
        shell
            .args(["-c", script, "sh"])
            .args([project.tool("sfn"), project.tool("wrapper")]),
    )
    .exits(0);
    let run = || {
        Run::of(
            project
                .command("run")
                .env("SFND_TOOLCHAIN", project.tool("wrapper")),
        )
        .exits(0);
        project.actions()
    };
    run();
    assert_eq!(run(), [""; 0]);
    project.rebuild_tool("sfn");
    assert!(run().contains(&"lower main".to_owned()));
}

#[test]
fn a_new_clang_compiles_again_but_lowers_nothing() {
    let project = built();
    project.rebuild_tool("clang");
    assert_eq!(project.output(), "123");
    let actions = project.actions();
    assert!(actions.contains(&"compile main".to_owned()));
    assert!(
        !actions.iter().any(|it| it.starts_with("lower")),
        "{actions:?}"
    );
}

#[test]
fn the_linkers_start_files_are_part_of_the_key() {
    let project = built();
    fs::write(project.tool("start.o"), "; other\n").unwrap();
    assert_eq!(project.output(), "123");
    assert_eq!(project.actions(), ["ask clang", "link"]);
}

#[test]
fn clangs_configuration_files_are_part_of_the_key() {
    let project = built();
    for (name, text) in [
        ("clang.cfg", "@more.options"),
        ("more.options", "-fno-plt"),
        ("sums.cfg", "-fstack-protector"),
    ] {
        fs::write(project.tool(name), text).unwrap();
        assert_eq!(project.output(), "123");
        assert!(
            project.actions().contains(&"compile main".to_owned()),
            "{name}"
        );
    }
}

#[test]
fn each_library_is_part_of_the_key_however_it_is_named() {
    let project = Project::new(SHOP);
    let manifest = project.tool("../runtime/capsule.toml");
    let plain = fs::read_to_string(&manifest).unwrap();
    let ask_for =
        |list: &str| fs::write(&manifest, format!("{plain}link-libs = [{list}]\n")).unwrap();
    let links = || {
        project.sfnd("build").exits(0);
        project.actions().contains(&"link".to_owned())
    };
    project.set_variables([("LIBRARY_PATH", "found".into())]);
    project.write("found/libboth.so", "shared");
    project.write("found/libscript.so", "INPUT(libpart.a -linner)");
    for (list, file) in [
        (r#""-lplain""#, "found/libplain.a"),
        (r#""-l:exact.a""#, "found/exact.a"),
        (r#""-Wl,-Bstatic", "-lboth""#, "found/libboth.a"),
        (r#""-lscript""#, "found/libpart.a"),
        (r#""-lscript""#, "found/libinner.a"),
        (r#""-Lnear", "-lnear""#, "near/libnear.a"),
        (r#""-L", "near", "-lapart""#, "near/libapart.a"),
        (r#""near/object.o""#, "near/object.o"),
    ] {
        project.write(file, format!("old {file}"));
        ask_for(list);
        assert!(links() && !links(), "{list}");
        project.write(file, format!("new {file}"));
        assert!(links(), "{list}");
    }
    for list in [r#""-Wl,-rpath,/one""#, r#""-Wl,-rpath,/two""#] {
        ask_for(list);
        assert!(links(), "{list}");
    }
}

#[test]
fn the_compilers_switches_are_part_of_the_key_and_other_variables_are_not() {
    let project = built();
    Run::of(project.command("run").env("SAILFIN_TRACE_EMIT", "1")).exits(0);
    assert_eq!(project.actions(), [""; 0]);
    Run::of(
        project
            .command("run")
            .env("SAILFIN_EFFECT_ENFORCE", "warning"),
    )
    .exits(0);
    assert!(project.actions().contains(&"lower main".to_owned()));
}

#[test]
fn a_new_name_in_the_runtime_reaches_only_modules_that_mention_it() {
    let project = Project::new(SHOP);
    project.sfnd("build").exits(0);
    project.actions();
    let io = "fn sfn_write() -> int { return 0; }\nfn unused() -> int { return 0; }\n";
    fs::write(project.tool("../runtime/sfn/io.sfn"), io).unwrap();
    project.sfnd("build").exits(0);
    let mut lowered = project.actions();
    lowered.retain(|action| action.starts_with("lower"));
    assert_eq!(lowered, ["lower rates", "lower runtime/sfn/io"]);
}

#[test]
fn another_checkout_with_its_own_toolchain_builds_nothing() {
    let (first, mut second) = (Project::new(SHOP), Project::new(SHOP));
    second.cache = Some(first.state().join("cache"));
    first.sfnd("test").exits(0);
    second.sfnd("test").exits(0);
    assert!(
        second
            .actions()
            .iter()
            .all(|action| action.starts_with("ask"))
    );

    second.edit("tests/rates_test.sfn", "tax(1) == 2", "tax(2) == 3");
    second.sfnd("test").exits(0);
    let mut actions = second.actions();
    actions.dedup();
    assert_eq!(
        actions,
        ["compile tests/rates_test", "link", "lower tests/rates_test"]
    );
}

#[test]
fn explain_names_what_changed() {
    let project = built();
    project.edit("src/rates.sfn", "= 10", "= 11");
    let said = project.sfnd("run --explain").exits(0).stderr;
    for line in [
        "stage rates (types): its source changed",
        "lower cart (total and 1 more): what it uses of rates changed",
        "compile cart: its IR changed",
        "link main: the object of cart changed",
    ] {
        assert!(said.lines().any(|it| it == line), "{line}\n{said}");
    }
}

#[test]
fn a_file_as_people_save_it_builds_the_same() {
    let project = built();
    let text = fs::read_to_string(project.path("src/cart.sfn")).unwrap();
    project.write(
        "src/cart.sfn",
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    assert_eq!(project.output(), "123");
    assert_eq!(project.actions(), [""; 0]);
}
