//! Whatever happens to the files, a daemon that knew them well answers as a fresh process does.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use sfnd_test_support::{Run, Txtar, procfs};

use crate::rig::*;

const QUIET_UTIL: &str = "export fn one() -> int {\n    return 1;\n}\n";

const WORKSPACE: &str = r#"
-- workspace.toml --
[workspace]
members = ["app"]
-- app/capsule.toml --
[capsule]
name = "acme/app"
version = "1.0.0"

[dependencies]
"acme/util" = "1.0.0"
-- app/src/main.sfn --
import { one } from "acme/util";

fn main() {
    one();
}
"#;
const RESOLVE_APP: &[&str] = &["resolve", "--json", "app/src/main.sfn"];

fn write_util(rig: &Rig, directory: &str, version: &str, source: &str) {
    let manifest = format!("[capsule]\nname = \"acme/util\"\nversion = \"{version}\"\n");
    rig.write(format!("{directory}/capsule.toml"), manifest);
    rig.write(format!("{directory}/src/mod.sfn"), source);
}

#[test]
fn an_error_that_is_fixed_and_made_again_is_reported_again() {
    let rig = Rig::new();
    rig.write("src/util.sfn", LOUD_UTIL);
    rig.memoise(CHECK).exits(1);
    let versions = [
        (QUIET_UTIL, 0),
        (LOUD_UTIL, 1),
        ("export fn two() { }\n", 1),
        ("fn (", 1),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for step in 0..40 {
        let (source, code) = versions[if step < 2 { step } else { random.usize(..4) }];
        rig.write("src/util.sfn", source);
        rig.equals_cold(CHECK).exits(code);
    }
}

#[test]
fn switching_between_branches_that_move_directories_is_followed() {
    let rig = Rig::new();
    let branches = [
        "-- src/main.sfn --\nimport { a } from \"./shop\";\n\
         -- src/shop/mod.sfn --\nexport { a } from \"./cart/sum\";\n\
         -- src/shop/cart/sum.sfn --\nexport fn a() { }\n",
        "-- src/main.sfn --\nimport { a } from \"./shop\";\n\
         -- src/shop.sfn --\nexport { a } from \"./store/sum\";\n\
         -- src/store/sum.sfn --\nexport fn a() { }\n",
    ];
    let everything: &[&str] = &["check", "src"];
    rig.memoise(everything);
    let pid = rig.status().pid;
    for branch in branches.iter().cycle().take(12) {
        fs::remove_dir_all(rig.path("src")).unwrap();
        for (path, contents) in Txtar::parse(branch).files {
            rig.write(path, contents);
        }
        rig.equals_cold(RESOLVE).exits(0);
        rig.equals_cold(everything).exits(0);
    }
    assert_eq!(rig.status().pid, pid);
}

#[test]
fn new_content_of_the_same_length_under_the_old_mtime_is_seen() {
    let rig = Rig::new();
    rig.memoise(OTHER);
    let path = rig.path("src/util.sfn");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    for name in ["two", "six", "ten"] {
        fs::write(&path, QUIET_UTIL.replace("one", name)).unwrap();
        File::open(&path).unwrap().set_modified(modified).unwrap();
        assert_eq!(
            rig.equals_cold(OTHER).json()["declarations"][0]["name"],
            name
        );
    }
}

#[test]
fn a_file_that_changes_under_a_query_poisons_nothing() {
    let rig = Rig::new();
    let replace = |source| {
        fs::write(rig.outside("next"), source).unwrap();
        fs::rename(rig.outside("next"), rig.path("src/util.sfn")).unwrap();
    };
    let everything: &[&str] = &["check", "src"];
    let possible = [QUIET_UTIL, LOUD_UTIL].map(|source| {
        replace(source);
        rig.cold(everything)
    });
    let is_done = AtomicBool::new(false);
    let answers: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            let sources = [QUIET_UTIL, LOUD_UTIL].into_iter().cycle().take(500_000);
            sources
                .take_while(|_| !is_done.load(Relaxed))
                .for_each(replace);
        });
        let answers = (0..60).map(|_| rig.warm(everything)).collect();
        is_done.store(true, Relaxed);
        answers
    });
    for answer in answers {
        assert!(possible.contains(&answer), "{answer:?}");
    }
    for (source, expected) in [QUIET_UTIL, LOUD_UTIL].into_iter().zip(possible) {
        replace(source);
        assert_eq!(rig.warm(everything), expected);
    }
}

#[test]
fn a_missing_module_resolves_once_it_exists_and_yields_to_one_that_shadows_it() {
    let rig = Rig::new();
    fs::remove_file(rig.path("src/util.sfn")).unwrap();
    rig.memoise(RESOLVE).exits(1);
    for path in ["src/util/mod.sfn", "src/util.sfn"] {
        rig.write(path, QUIET_UTIL);
        assert_eq!(
            rig.equals_cold(RESOLVE).exits(0).json()["modules"][0]["path"],
            path
        );
        rig.memoise(RESOLVE);
    }
}

#[test]
fn each_manifest_and_lock_file_takes_effect_at_once() {
    let rig = Rig::with_files(WORKSPACE);
    for version in ["1.0.0", "1.1.0", "1.2.0", "1.3.0"] {
        let directory = format!("home/.sfn/cache/capsules/acme/util/{version}");
        write_util(&rig, &directory, version, QUIET_UTIL);
    }
    write_util(&rig, "util", "2.0.0", QUIET_UTIL);
    let lock = |version| {
        format!(
            "[packages]\n\"acme/util\" = \"{version} {}\"\n",
            "ab".repeat(32)
        )
    };
    let manifest = fs::read_to_string(rig.path("app/capsule.toml")).unwrap();
    for (path, contents, expected) in [
        (
            "app/capsule.toml",
            manifest.replace("1.0.0", "1.1.0"),
            "1.1.0/src",
        ),
        ("app/capsule.lock", lock("1.2.0"), "1.2.0/src"),
        ("workspace.lock", lock("1.3.0"), "1.3.0/src"),
        (
            "workspace.toml",
            "[workspace]\nmembers = [\"app\", \"util\"]\n".into(),
            "\"util/src",
        ),
        (
            "util/capsule.toml",
            "[capsule]\nname = \"acme/other\"\n".into(),
            "1.3.0/src",
        ),
    ] {
        rig.memoise(RESOLVE_APP);
        rig.write(path, contents);
        assert_mentions(&rig.equals_cold(RESOLVE_APP).exits(0).stdout, &[expected]);
    }
}

#[test]
fn edits_behind_a_link_and_the_repointing_of_it_are_seen() {
    let rig = Rig::new();
    rig.write(
        "src/main.sfn",
        "import { one } from \"./lib/util\";\nfn main() {\n    one();\n}\n",
    );
    rig.write("a/real.sfn", QUIET_UTIL);
    rig.write("b/util.sfn", QUIET_UTIL);
    symlink("real.sfn", rig.path("a/util.sfn")).unwrap();
    symlink("../a", rig.path("src/lib")).unwrap();
    rig.memoise(CHECK).exits(0);
    rig.write("a/real.sfn", LOUD_UTIL);
    rig.equals_cold(CHECK).exits(1);

    rig.memoise(CHECK);
    fs::remove_file(rig.path("src/lib")).unwrap();
    symlink("../b", rig.path("src/lib")).unwrap();
    rig.equals_cold(CHECK).exits(0);

    fs::hard_link(rig.path("b/util.sfn"), rig.outside("second-name")).unwrap();
    rig.memoise(CHECK);
    fs::write(rig.outside("second-name"), LOUD_UTIL).unwrap();
    rig.equals_cold(CHECK).exits(1);
}

#[test]
fn clients_with_different_surroundings_each_get_their_own_answer() {
    let rig = Rig::with_files(WORKSPACE);
    for (home, source) in [("ann", QUIET_UTIL), ("bob", LOUD_UTIL), ("cat", LOUD_UTIL)] {
        write_util(
            &rig,
            &format!("{home}/.sfn/cache/capsules/acme/util/1.0.0"),
            "1.0.0",
            source,
        );
    }
    let clients = [
        ("ann", "error", ".", "app/src/main.sfn", 0),
        ("bob", "error", "app", "src/main.sfn", 1),
        ("cat", "warning", "app/src", "main.sfn", 0),
    ];
    wait_until("each has had an answer recalled", || {
        for (home, enforcement, directory, entry, code) in clients {
            let run = |mode| {
                let mut command: Command = rig.sfnd(&["check", mode, entry]);
                command
                    .env("HOME", rig.path(home))
                    .env("PATH", rig.path(home));
                command.env("SAILFIN_EFFECT_ENFORCE", enforcement);
                Run::of(command.current_dir(rig.path(directory)))
            };
            assert_eq!(run("--require-daemon").exits(code), run("--no-daemon"));
        }
        rig.status().answers_recalled >= 6
    });
}

#[test]
fn running_out_of_descriptors_is_not_remembered() {
    let rig = Rig::new();
    // Once this has settled, so has the rest of the project, which the daemon has not yet read.
    rig.write("probe.sfn", "");
    rig.memoise(&["interface", "probe.sfn"]);
    let daemon = rig.status();
    let mut raw = crate::wire::Raw::accepted(&daemon.endpoint, &[]);
    let pid = Pid::from_raw(daemon.pid as i32);
    let usual = rustix::process::getrlimit(Resource::Nofile);
    let none = Rlimit {
        current: Some(0),
        ..usual
    };
    let usual = prlimit(pid, Resource::Nofile, none).unwrap();
    let request = crate::wire::interface_request(rig.path("src/util.sfn").to_str().unwrap());
    let mut ask = || {
        std::io::Write::write_all(&mut raw.0, &request).unwrap();
        String::from_utf8_lossy(&raw.frame()).into_owned()
    };
    let starved = ask();
    // This one waits in the backlog, since not even its connection can be accepted.
    let waiting = Process::spawn(&mut rig.warm_command(RESOLVE));
    prlimit(pid, Resource::Nofile, usual).unwrap();
    assert_mentions(&starved, &["Too many open files"]);
    assert_mentions(&ask(), &["fn one() -> int"]);
    assert_eq!(waiting.finish(), rig.cold(RESOLVE));
    assert!(procfs::is_alive(daemon.pid));
}

#[test]
fn a_project_that_is_deleted_and_made_again_is_read_afresh() {
    let rig = Rig::new();
    rig.memoise(CHECK).exits(0);
    let pid = rig.status().pid;
    fs::remove_dir_all(rig.root()).unwrap();
    fs::create_dir(rig.root()).unwrap();
    rig.equals_cold(CHECK).exits(2);
    for (path, contents) in Txtar::parse(PROJECT).files {
        rig.write(path, contents);
    }
    rig.write("src/util.sfn", LOUD_UTIL);
    rig.equals_cold(CHECK).exits(1);
    assert_eq!(rig.status().pid, pid);
}

#[test]
fn alternating_between_configurations_recomputes_nothing() {
    let rig = Rig::new();
    let queries: [&[&str]; 3] = [
        &["check", "src"],
        &["check", "--allow-bare-assert", "src"],
        &["resolve", "--for", "build", "src/main.sfn"],
    ];
    for query in queries {
        rig.memoise(query).exits(0);
    }
    let work = |status: sfnd_protocol::Status| {
        [
            status.files_read,
            status.files_parsed,
            status.files_checked,
            status.answers_computed,
        ]
    };
    let before = work(rig.status());
    for query in queries {
        rig.equals_cold(query);
    }
    assert_eq!(work(rig.status()), before);
}

#[test]
fn every_way_of_saving_is_seen() {
    let rig = Rig::new();
    let (path, aside) = (rig.path("src/util.sfn"), rig.outside("aside"));
    let overwrite = |text| fs::write(&path, text);
    let rename_over = |text| fs::write(&aside, text).and_then(|()| fs::rename(&aside, &path));
    let delete_and_create = |text| fs::remove_file(&path).and_then(|()| fs::write(&path, text));
    let ways: [&dyn Fn(String) -> std::io::Result<()>; 3] =
        [&overwrite, &rename_over, &delete_and_create];
    for save in ways {
        rig.memoise(OTHER);
        for name in ["two", "six"] {
            save(QUIET_UTIL.replace("one", name)).unwrap();
            assert_eq!(
                rig.equals_cold(OTHER).json()["declarations"][0]["name"],
                name
            );
        }
    }
}
