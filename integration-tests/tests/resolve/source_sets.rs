//! What each purpose adds to a source set, and where capsules come from.

use std::collections::{HashMap, HashSet, VecDeque};

use sfnd_test_support::{Run, Sandbox, sandbox};

use crate::{codes, column, resolve, slugs};

const WITH_RUNTIME: &str = r#"
-- workspace.toml --
[workspace]
members = ["app", "runtime", "libs/*"]
-- runtime/capsule.toml --
[capsule]
name = "sfn/runtime"
[build]
kind = "runtime"
sfn-source-root = "sfn"
sfn-module-prefix = "runtime/sfn"
sfn-sources = ["sfn/io.sfn", "sfn/tls.sfn"]
prelude-entry = "prelude.sfn"
[dependencies]
"sfn/cipher" = "*"
[sfn-source-gates]
net = ["sfn/tls.sfn"]
-- runtime/prelude.sfn --
-- runtime/sfn/io.sfn --
-- runtime/sfn/tls.sfn --
import { seal } from "sfn/cipher";
-- libs/cipher/capsule.toml --
[capsule]
name = "sfn/cipher"
-- libs/cipher/src/mod.sfn --
export fn seal() {}
-- libs/cipher/src/unused.sfn --
-- libs/probe/capsule.toml --
[capsule]
name = "acme/probe"
-- libs/probe/src/mod.sfn --
export fn probe() {}
-- app/capsule.toml --
[capsule]
name = "acme/app"
[build]
kind = "binary"
-- app/src/main.sfn --
import { near } from "./near";
fn main() {}
-- app/src/near.sfn --
export fn near() {}
-- app/src/spare.sfn --
-- app/tests/app_test.sfn --
import { probe } from "acme/probe";
import { near } from "../src/near";
"#;

#[test]
fn a_test_takes_what_the_whole_runtime_imports() {
    let sandbox = sandbox!(WITH_RUNTIME);
    let entry = "app/tests/app_test.sfn";
    assert_eq!(
        slugs(&resolve(&sandbox, "check", entry)),
        ["near", "acme/probe/mod"]
    );
    assert_eq!(
        slugs(&resolve(&sandbox, "test", entry)),
        ["near", "sfn/cipher/mod", "acme/probe/mod"]
    );
}

#[test]
fn a_build_takes_a_gated_part_of_the_runtime_only_on_demand() {
    let sandbox = sandbox!(WITH_RUNTIME);
    assert_eq!(
        slugs(&resolve(&sandbox, "build", "app/src/main.sfn")),
        ["near"]
    );
    sandbox.write("app/src/near.sfn", "export fn near() ![io, net.http] {}");
    assert_eq!(
        slugs(&resolve(&sandbox, "build", "app/src/main.sfn")),
        ["near", "sfn/cipher/mod"]
    );
}

#[test]
fn a_package_build_takes_all_its_sources() {
    let resolved = resolve(&sandbox!(WITH_RUNTIME), "build", "app");
    assert_eq!(resolved["entry"], "app/src/main.sfn");
    assert_eq!(slugs(&resolved), ["near", "spare"]);
}

fn resolve_with(
    sandbox: &Sandbox,
    variable: &str,
    value: &str,
    arguments: &[&str],
) -> serde_json::Value {
    let mut command = sandbox.command(["resolve", "--json", "--require-daemon"]);
    Run::of(command.args(arguments).env(variable, value)).json()
}

#[test]
fn the_switches_of_sfn_travel_with_the_query() {
    let sandbox = sandbox!(WITH_RUNTIME);
    let build = ["--for", "build", "app/src/main.sfn"];
    let ungated = resolve_with(&sandbox, "SAILFIN_RUNTIME_SOURCE_GATES", "off", &build);
    assert_eq!(slugs(&ungated), ["near", "sfn/cipher/mod"]);
    let unfiltered = resolve_with(&sandbox, "SAILFIN_CAPSULE_FILTER", "off", &build);
    assert_eq!(
        slugs(&unfiltered),
        ["near", "sfn/cipher/mod", "sfn/cipher/unused"]
    );
    assert_eq!(
        slugs(&resolve(&sandbox, "build", "app/src/main.sfn")),
        ["near"]
    );
}

#[cfg(unix)]
#[test]
fn the_standard_library_comes_from_the_toolchain() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = sandbox!(
        r#"
-- toolchain/bin/sfn --
-- toolchain/workspace.toml --
[workspace]
members = ["capsules/text"]
-- toolchain/capsules/text/capsule.toml --
[capsule]
name = "sfn/text"
-- toolchain/capsules/text/src/mod.sfn --
export fn trim() {}
-- project/main.sfn --
import { trim } from "sfn/text";
"#
    );
    let without = resolve(&sandbox, "check", "project/main.sfn");
    assert_eq!(codes(&without), ["D0104"]);
    assert_eq!(without["diagnostics"][0]["severity"], "warning");

    let sfn = sandbox.path("toolchain/bin/sfn");
    std::fs::set_permissions(&sfn, std::fs::Permissions::from_mode(0o755)).unwrap();
    let with = resolve_with(
        &sandbox,
        "SFND_TOOLCHAIN",
        sfn.to_str().unwrap(),
        &["project/main.sfn"],
    );
    assert_eq!((slugs(&with), codes(&with)), (vec!["sfn/text/mod"], vec![]));
}

#[test]
fn dev_dependencies_serve_tests_only_and_follow_dependencies() {
    let sandbox = sandbox!(
        r#"
-- capsule.toml --
[capsule]
name = "acme/app"
[dev-dependencies]
"acme/dev" = "1.0.0"
[dependencies]
"acme/zed" = "1.0.0"
-- capsules/acme/dev/src/mod.sfn --
-- capsules/acme/zed/src/mod.sfn --
-- src/main.sfn --
import {} from "acme/dev";
-- tests/a_test.sfn --
import {} from "acme/dev";
import {} from "acme/zed";
"#
    );
    assert_eq!(
        slugs(&resolve(&sandbox, "check", "tests/a_test.sfn")),
        ["acme/zed/mod", "acme/dev/mod"]
    );
    assert_eq!(
        codes(&resolve(&sandbox, "check", "src/main.sfn")),
        ["D0104"]
    );
}

#[test]
fn two_projects_each_get_their_own_version_in_one_query() {
    let sandbox = sandbox!("-- workspace.toml --\n[workspace]\nmembers = ['old', 'new']\n");
    for (project, version) in [("old", "1.0.0"), ("new", "2.0.0")] {
        let manifest = format!(
            "[capsule]\nname = 'acme/{project}'\n[dependencies]\n'acme/util' = '{version}'"
        );
        sandbox.write(format!("{project}/capsule.toml"), manifest);
        sandbox.write(
            format!("{project}/src/mod.sfn"),
            "import {} from \"acme/util\";",
        );
        sandbox.write(
            format!("home/.sfn/cache/capsules/acme/util/{version}/src/mod.sfn"),
            "",
        );
    }
    let arguments = [
        "resolve",
        "--json",
        "--require-daemon",
        "old/src/mod.sfn",
        "new/src/mod.sfn",
    ];
    let lines = sandbox.run(arguments).exits(0).json_lines();
    assert!(column(&lines[0]["modules"], "path")[0].contains("/1.0.0/"));
    assert!(column(&lines[1]["modules"], "path")[0].contains("/2.0.0/"));
}

#[test]
fn a_project_gets_the_version_that_the_nearest_request_names_through_any_members() {
    const MEMBERS: [&str; 6] = ["m0", "m1", "m2", "m3", "m4", "m5"];
    const OUTSIDERS: [&str; 3] = ["x0", "x1", "x2"];
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let sandbox = sandbox!("-- workspace.toml --\n[workspace]\nmembers = ['libs/*']\n");
        let imports = OUTSIDERS.map(|it| format!("import {{}} from \"acme/{it}\";\n"));
        // In half of the rounds every request agrees.
        let versions = &["1.0.0", "2.0.0"][..1 + seed as usize % 2];
        let mut requests = HashMap::new();
        let outsiders = OUTSIDERS
            .iter()
            .flat_map(|name| versions.iter().map(|it| (*name, *it)));
        for (name, version) in MEMBERS.map(|it| (it, "")).into_iter().chain(outsiders) {
            let mut wanted = Vec::new();
            let mut manifest = format!("[capsule]\nname = 'acme/{name}'\n[dependencies]\n");
            for other in MEMBERS.into_iter().chain(OUTSIDERS) {
                if other != name && rng.u8(..5) == 0 {
                    let version = *rng.choice(versions).unwrap();
                    manifest += &format!("'acme/{other}' = '{version}'\n");
                    wanted.push((
                        other,
                        if MEMBERS.contains(&other) {
                            ""
                        } else {
                            version
                        },
                    ));
                }
            }
            let (root, source) = match version {
                "" => (format!("libs/{name}"), imports.concat()),
                _ => (
                    format!("home/.sfn/cache/capsules/acme/{name}/{version}"),
                    String::new(),
                ),
            };
            sandbox.write(format!("{root}/capsule.toml"), manifest);
            sandbox.write(format!("{root}/src/mod.sfn"), source);
            requests.insert((name, version), wanted);
        }

        let lines = sandbox
            .run(["resolve", "--json", "--no-daemon", "libs"])
            .json_lines();
        assert_eq!(lines.len(), MEMBERS.len());
        for (member, line) in MEMBERS.into_iter().zip(&lines) {
            let mut queue = VecDeque::from(requests[&(member, "")].clone());
            let (mut seen, mut expected) = (HashSet::new(), Vec::new());
            while let Some((name, version)) = queue.pop_front() {
                if seen.insert(name) {
                    queue.extend(&requests[&(name, version)]);
                    let path =
                        format!("home/.sfn/cache/capsules/acme/{name}/{version}/src/mod.sfn");
                    expected.extend(OUTSIDERS.contains(&name).then_some(path));
                }
            }
            assert_eq!(
                column(&line["modules"], "path"),
                expected,
                "seed {seed}, {member}"
            );
        }
    }
}

#[test]
fn a_slip_is_recognised_among_hundreds_of_modules_and_members() {
    let sandbox = sandbox!("-- workspace.toml --\n[workspace]\nmembers = ['libs/*']\n");
    for index in 0..300 {
        sandbox.write(format!("part_{index}_of.sfn"), "");
        let manifest = format!("[capsule]\nname = 'acme/part_{index}_of'");
        sandbox.write(format!("libs/{index}/capsule.toml"), manifest);
    }
    let meant = [
        "./part_0",
        "./part_250",
        "./part_99",
        "acme/part_0",
        "acme/part_99",
    ];
    let imports = meant.map(|it| format!("import {{}} from \"{it}_fo\";\n"));
    sandbox.write("main.sfn", imports.concat());
    let resolved = resolve(&sandbox, "check", "main.sfn");
    let helps = column(&resolved["diagnostics"], "help");
    assert_eq!(helps.len(), meant.len());
    for (help, meant) in helps.iter().zip(meant) {
        assert!(help.contains(&format!("{meant}_of")), "{help}");
    }
}

#[test]
fn a_loose_slug_is_relative_to_the_directory_that_holds_its_own_set() {
    let sandbox = sandbox!(
        r#"
-- a/b/near.sfn --
import {} from "./util";
-- a/b/far.sfn --
import {} from "./util";
import {} from "../top";
-- a/b/util.sfn --
-- a/top.sfn --
"#
    );
    let lines = sandbox
        .run(["resolve", "--json", "a/b/near.sfn", "a/b/far.sfn"])
        .json_lines();
    assert_eq!(slugs(&lines[0]), ["util"]);
    assert_eq!(slugs(&lines[1]), ["b/util", "top"]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_directory_is_only_another_spelling() {
    let sandbox = sandbox!(WITH_RUNTIME);
    std::os::unix::fs::symlink("app/tests", sandbox.path("shortcut")).unwrap();
    let plain = resolve(&sandbox, "test", "app/tests/app_test.sfn");
    for spelling in [
        "shortcut/app_test.sfn",
        "./app//src/../tests/app_test.sfn",
        "shortcut/../tests/app_test.sfn",
    ] {
        assert_eq!(resolve(&sandbox, "test", spelling), plain, "{spelling}");
    }
}

#[cfg(unix)]
#[test]
fn a_toolchain_newer_than_the_language_implemented_is_pointed_out() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = sandbox!("-- main.sfn --\n");
    for (version, expected) in [
        ("0.10.9", &[][..]),
        ("0.12.0", &[]),
        ("x86_64-unknown-linux-gnu/0.13.0", &["D0114"]),
    ] {
        let sfn = sandbox.path(format!("versions/{version}/sailfin"));
        sandbox.write(&sfn, "");
        std::fs::set_permissions(&sfn, std::fs::Permissions::from_mode(0o755)).unwrap();
        let mut check = sandbox.command(["check", "--json", "main.sfn"]);
        let report = Run::of(check.env("SFND_TOOLCHAIN", sfn)).exits(0).json();
        assert_eq!(column(&report["events"], "code"), expected);
    }
}
