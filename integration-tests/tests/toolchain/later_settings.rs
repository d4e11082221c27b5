//! What a later `sfn` acts on is followed, or the command is handed to it.

use std::fs;

use sfnd_test_support::Run;

use crate::project::{Project, is_handed_over};

fn host() -> String {
    format!("{}-unknown-linux-gnu", std::env::consts::ARCH)
}

fn configured(version: &str, file: &str, text: &str) -> Project {
    let project = Project::with_version(version);
    project.write(format!("settings/{file}"), text.replace("HOST", &host()));
    project.set_variables([("SAILFIN_CONFIG_DIR", project.path("settings"))]);
    project
}

/// It is built right, or else handed over with one line that holds these words.
#[track_caller]
fn expect(run: Run, words: Option<&str>) {
    assert_eq!(is_handed_over(&run), words.is_some(), "{}", run.stderr);
    match words {
        Some(words) => {
            let mut lines = run.stderr.lines().filter(|it| it.contains("left to sfn"));
            assert!(lines.next().unwrap().contains(words), "{}", run.stderr);
            assert_eq!(lines.next(), None);
        }
        None => assert_eq!(run.stdout, "123\n"),
    }
}

#[test]
fn a_pin_gets_a_right_build_or_a_hand_over() {
    for (table, version, words) in [
        ("sfn = '0.12.0'", "0.12.0", None),
        ("sfn = '0.99.0'", "0.99.1", None),
        (
            "sfn = '0.12.0'",
            "0.10.4",
            Some("needs sfn 0.12.0 or later"),
        ),
        (
            "sfn = '0.99.0'",
            "0.12.0",
            Some("needs sfn 0.99.0 or later"),
        ),
        ("sfn = '0.12.0'\nversion = '0.12.0'", "0.12.0+dev.abc", None),
        ("version = '0.12.0'", "0.12.1", Some("needs sfn 0.12.0,")),
        ("version = '0.10.3'", "0.10.4", None),
    ] {
        let project = Project::with_version(version);
        project.edit(
            "capsule.toml",
            "[build]",
            &format!("[toolchain]\n{table}\n[build]"),
        );
        expect(project.sfnd("run"), words);
    }
}

#[test]
fn a_variable_that_is_not_known_is_left_to_a_later_sfn() {
    let (later, tested) = (
        Project::with_version("0.12.0"),
        Project::with_version("0.10.4"),
    );
    for (project, name, value, words) in [
        (&later, "SAILFIN_OPTIMISE", "3", Some("SAILFIN_OPTIMISE")),
        (&later, "SAILFIN_OPTIMISE", "", None),
        (&tested, "SAILFIN_OPTIMISE", "3", None),
        (&later, "SAILFIN_TEST_SEED", "1", None),
        (&later, "SAILFIN_CC", "cc", None),
        (&later, "SAILFIN_TOOLCHAIN", "0.12.0", None),
        (&later, "SAILFIN_TOOLCHAIN", "auto", None),
        (&later, "SAILFIN_TOOLCHAIN", "0.12.1", Some("=0.12.1")),
    ] {
        expect(Run::of(project.command("run").env(name, value)), words);
    }
    expect(later.sfnd("build --static"), Some("--static"));
}

#[test]
fn so_is_a_key_of_its_configuration() {
    for (version, text, words) in [
        (
            "0.12.0",
            "[build]\njobs = 1\n[target.HOST]\ncc = 'cc'",
            None,
        ),
        (
            "0.12.0",
            "[target.HOST]\nsysroot = '/'",
            Some(".sysroot` in "),
        ),
        ("0.12.0", "[build", Some("config.toml")),
        ("0.10.4", "[build]\nlto = true", None),
    ] {
        expect(configured(version, "config.toml", text).sfnd("run"), words);
    }
}

#[test]
fn the_configuration_names_the_linker_the_cache_and_the_width() {
    let project = configured("0.12.0", "config.toml", "[target.HOST]\nlinker = 'gold'");
    let linked = |command: &mut _| {
        Run::of(command).exits(0);
        fs::read_to_string(project.tool("linked")).unwrap()
    };
    assert!(linked(&mut project.command("build")).contains("--flavour=gold"));
    assert!(
        linked(project.command("build").env("SAILFIN_LINKER", "bfd")).contains("--flavour=bfd")
    );

    let text = format!("[build]\njobs = 1\ncache-dir = {:?}", project.path("fast"));
    project.write("settings/config.toml", text);
    assert_eq!(project.cache_root(), project.path("fast/sfnd-builds"));
    project.sfnd("build --trace trace.json").exits(0);
    let trace = fs::read(project.path("trace.json")).unwrap();
    let trace = serde_json::from_slice::<serde_json::Value>(&trace).unwrap();
    let events = trace
        .get("traceEvents")
        .unwrap_or(&trace)
        .as_array()
        .unwrap()
        .iter();
    let mut lanes = Vec::from_iter(
        events
            .filter(|it| it["cat"] == "lower")
            .map(|it| &it["tid"]),
    );
    lanes.dedup();
    assert_eq!(lanes.len(), 1);
}

#[test]
fn a_default_that_is_another_release_is_left_to_sfn_unless_the_project_has_its_own() {
    let project = |text| configured("0.12.0", "toolchain-default", text);
    expect(project("HOST\t0.12.0\nother\t0.13.0\n").sfnd("run"), None);
    let project = project("HOST\t0.13.0\n");
    expect(project.sfnd("run"), Some("sfn toolchain default"));
    expect(project.sfnd("run --skip-toolchain-check"), None);
    project.edit(
        "capsule.toml",
        "[build]",
        "[toolchain]\nversion = '0.12.0'\n[build]",
    );
    expect(project.sfnd("run"), None);
}

#[test]
fn a_toolchain_in_the_store_has_its_runtime_and_its_library_beside_it() {
    let project = Project::with_version("0.12.0");
    let home = project.tool(&format!("../versions/{}/0.12.0", host()));
    fs::create_dir_all(home.join("stdlib/sums/src")).unwrap();
    fs::rename(project.tool("../runtime"), home.join("runtime")).unwrap();
    fs::hard_link(project.tool("sfn"), home.join("sfn")).unwrap();
    for (path, text) in [
        ("version", "0.12.0"),
        (
            "workspace.toml",
            "[workspace]\nmembers = ['runtime', 'stdlib/*']\n",
        ),
        ("stdlib/sums/capsule.toml", "[capsule]\nname = 'sfn/sums'\n"),
        (
            "stdlib/sums/src/mod.sfn",
            "fn all() -> int { return 123; }\nexport { all };\n",
        ),
    ] {
        fs::write(home.join(path), text).unwrap();
    }
    project.edit(
        "capsule.toml",
        "[build]",
        "[dependencies]\n'sfn/sums' = '*'\n[build]",
    );
    let main = "import { all } from \"sfn/sums\";\nfn main() ![io] { print(\"${all()}\"); }\n";
    project.write("src/main.sfn", main);
    expect(
        Run::of(
            project
                .command("run")
                .env("SFND_TOOLCHAIN", home.join("sfn")),
        ),
        None,
    );
}
