//! Projects whose `sfn` is older or newer than those that we follow.

use sfnd_test_support::Sandbox;

use crate::{BROKEN, CLEAN, check, with_main};

fn pin(sandbox: &Sandbox, capsule: &str, version: &str) {
    let manifest =
        format!("[capsule]\nname = \"acme/{capsule}\"\n\n[toolchain]\nsfn = \"{version}\"\n");
    sandbox.write(format!("{capsule}/capsule.toml"), manifest);
}

fn pinned(version: &str, source: &str) -> Sandbox {
    let sandbox = with_main(CLEAN);
    pin(&sandbox, "app", version);
    sandbox.write("app/src/main.sfn", source);
    sandbox
}

#[test]
fn a_pin_on_either_side_of_the_range_is_pointed_out() {
    let inside = [
        "0.8.4",
        "v0.9.0",
        "0.10.99",
        "0.11.0-rc.1",
        "0.12.7",
        "latest",
    ];
    let (older, newer) = (
        ["0.8.2", "0.8.0-alpha.3", "v0.7.0"],
        ["0.13.0-rc.1", "V9.0.0"],
    );
    for version in inside.into_iter().chain(older).chain(newer) {
        let run = check(&pinned(version, CLEAN), &[]).exits(0);
        assert_eq!(
            ["D0109", "D0114"].map(|it| run.stderr.contains(it)),
            [older.contains(&version), newer.contains(&version)],
            "{version}"
        );
    }
}

#[test]
fn one_message_stands_for_the_findings_of_an_old_version_and_the_check_still_fails() {
    for version in ["0.8.0", "0.6.1"] {
        let sandbox = pinned(version, BROKEN);
        pin(&sandbox, "other", version);
        sandbox.write("other/src/main.sfn", BROKEN);
        let shown = check(&sandbox, &[]).exits(1).stderr;
        let note = "note: 2 findings in that code not shown; use --skip-toolchain-check\n";
        assert_eq!(shown.matches("D0109").count(), 1, "{shown}");
        assert!(shown.ends_with(note) && !shown.contains("E0818"), "{shown}");

        let shown = check(&sandbox, &["--skip-toolchain-check"]).exits(1).stderr;
        assert!(
            shown.contains("E0818") && !shown.contains("D0109"),
            "{shown}"
        );
        assert!(check(&sandbox, &["--json"]).stdout.contains("E0818"));
    }
}

#[test]
fn the_findings_of_other_projects_are_shown() {
    let sandbox = pinned("0.7.0", CLEAN);
    sandbox.write("apple/main.sfn", BROKEN);
    assert!(check(&sandbox, &[]).exits(1).stderr.contains("E0818"));
}

#[test]
fn a_newer_version_shows_its_findings_and_counts_what_was_not_checked() {
    let unknown = "const A = 1;\nfn f() { defer g(); defer h(); }\n";
    let sandbox = pinned("0.99.0", unknown);
    let run = check(&sandbox, &[]).exits(0);
    assert!(
        run.stdout
            .ends_with("no errors, 3 warnings; 2 declarations not checked\n"),
        "{run:?}"
    );
    assert_eq!(run.stderr.matches("warning[D0205]").count(), 2, "{run:?}");
    assert_eq!(
        check(&sandbox, &["--json"]).json()["summary"]["declarations_unchecked"],
        2
    );

    sandbox.write("app/src/main.sfn", "fn f() -> int { return totl; }\n");
    let run = check(&sandbox, &[]).exits(1);
    assert!(
        run.stderr.contains("error[E0014]") && !run.stdout.contains("not checked"),
        "{run:?}"
    );
    assert!(
        !check(&sandbox, &["--json"])
            .stdout
            .contains("declarations_unchecked")
    );
}

#[test]
fn a_form_that_is_too_new_names_the_version_that_has_it() {
    for source in [
        "extern fn report(count: i32, ...);",
        "extern fn now() -> i64 ![clock];",
        "extern fn each(visit: *fn (i32) -> void);",
        "fn f(raw: *u8) -> *u8 { return raw as *mut u8; }",
    ] {
        let run = check(&pinned("0.10.4", source), &[]).exits(1);
        assert_eq!(run.stderr.matches("from about 0.12").count(), 1, "{run:?}");
        assert_eq!(check(&pinned("0.12.0", source), &[]).exits(0).stderr, "");
    }
}

#[test]
fn an_exact_version_counts_as_a_pin() {
    let sandbox = pinned("0.10.4", "extern fn now() -> i64 ![clock];");
    sandbox.write(
        "app/capsule.toml",
        "[toolchain]\nsfn = '0.10.4'\nversion = '0.12.0'\n",
    );
    assert_eq!(check(&sandbox, &[]).exits(0).stderr, "");
}

#[cfg(unix)]
#[test]
fn the_later_of_the_pin_and_the_toolchain_decides() {
    use std::os::unix::fs::PermissionsExt;
    for (pin, toolchain, said) in [
        ("0.7.0", "0.10.4", None),
        ("0.9.0", "0.7.0", None),
        ("0.7.0", "0.8.1", Some("the toolchain is sfn 0.8.1")),
        ("0.8.2", "0.8.1", Some("this asks for sfn 0.8.2")),
    ] {
        let sandbox = pinned(pin, BROKEN);
        let sfn = sandbox.path(format!("versions/{toolchain}/sailfin"));
        sandbox.write(&sfn, "");
        std::fs::set_permissions(&sfn, std::fs::Permissions::from_mode(0o755)).unwrap();
        let mut command = sandbox.command(["check", "--no-daemon", "app"]);
        let run = sfnd_test_support::Run::of(command.env("SFND_TOOLCHAIN", sfn)).exits(1);
        assert!(run.stderr.contains(said.unwrap_or("E0818")), "{run:?}");
        assert_eq!(run.stderr.contains("E0818"), said.is_none(), "{run:?}");
    }
}
