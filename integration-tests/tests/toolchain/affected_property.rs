//! Under random edits, links and deletions, each test whose verdict changes is selected.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use fastrand::Rng;
use walkdir::WalkDir;

use crate::affected::{git, repository_of};
use crate::project::Project;

const WORKSPACE: &str = r#"
-- workspace.toml --
[workspace]
members = ["app", "libs/*"]
-- libs/a/capsule.toml --
[capsule]
name = "t/a"
-- libs/a/src/mod.sfn --
import { part } from "./part";
export fn a() -> int { return part() + 1; }
-- libs/a/src/part.sfn --
export fn part() -> int { return 1; }
-- libs/a/src/part/mod.sfn --
export fn part() -> int { return 7; }
-- libs/a/tests/a_test.sfn --
import { a } from "../src/mod";
test "a" { assert a() == 2; }
-- libs/b/capsule.toml --
[capsule]
name = "t/b"
-- libs/b/src/mod.sfn --
import { deep } from "./inner/deep";
export fn b() -> int { return deep(); }
-- libs/b/src/inner/deep.sfn --
export fn deep() -> int { return 1; }
-- libs/b/generated/made.sfn --
export fn made() -> int { return 1; }
-- libs/b/.gitignore --
generated
-- libs/b/tests/made_test.sfn --
import { made } from "../generated/made";
test "made" { assert made() == 1; }
-- libs/b/tests/data_test.sfn --
test "data" ![io] { assert process.run(["sh", "scripts/read"]) == 0; }
-- app/capsule.toml --
[capsule]
name = "t/app"
[build]
kind = "binary"
[dependencies]
"t/a" = "*"
"t/b" = "*"
-- app/src/main.sfn --
import { a } from "t/a";
fn main() { assert a() == 2; }
-- app/tests/b_test.sfn --
import { b } from "t/b";
test "b" { assert b() == 1; }
-- app/tests/program_test.sfn --
test "program" ![io] { assert process.run(["sh", "scripts/run"]) == 0; }
-- data/number --
return 1
-- scripts/read --
grep -q "return 1" data/number
-- scripts/run --
cd app && "$SFND" run
"#;

/// By file.
fn verdicts(project: &Project) -> BTreeMap<String, String> {
    let events = project.sfnd("test --json app libs").json_lines();
    let tests = events.iter().filter(|it| it["event"] == "test");
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    tests
        .map(|it| (text(&it["file"]), text(&it["status"])))
        .collect()
}

/// Returns what it did. A link always leads into `store/`, to an entry numbered by the step.
fn mutate(project: &Project, random: &mut Rng, step: usize) -> String {
    let walk = WalkDir::new(project.root())
        .min_depth(1)
        .sort_by_file_name();
    let is_fair = |name: &str| !name.starts_with('.') && !["build", "scripts"].contains(&name);
    let entries = walk
        .into_iter()
        .filter_entry(|it| is_fair(it.file_name().to_str().unwrap()));
    let paths = Vec::from_iter(entries.map(|it| it.unwrap().into_path()));
    let has_number = |it: &&PathBuf| fs::read_to_string(it).is_ok_and(|it| it.contains("return 1"));
    let (links, numbered) = (
        paths.iter().filter(|it| it.is_symlink()),
        paths.iter().filter(has_number),
    );
    let (link, numbered) = (
        random.choice(Vec::from_iter(links)),
        random.choice(Vec::from_iter(numbered)),
    );
    let (path, stored) = (
        random.choice(&paths).unwrap(),
        project.path(format!("store/{step}")),
    );
    let edit = |file: &PathBuf| {
        let text = fs::read_to_string(file).unwrap();
        fs::write(file, text.replace("return 1", "return 5")).unwrap();
    };
    match (random.u8(..6), link, numbered) {
        (0 | 1, _, Some(file)) => {
            edit(file);
            format!("edit {file:?}")
        }
        (2, Some(link), _) if link.exists() => {
            let mut copy = std::process::Command::new("cp");
            assert!(
                copy.arg("-RH")
                    .args([link, &stored])
                    .status()
                    .unwrap()
                    .success()
            );
            let copied = WalkDir::new(&stored).into_iter().map(|it| it.unwrap());
            (copied.filter(|it| it.file_type().is_file())).for_each(|it| edit(&it.into_path()));
            fs::remove_file(link)
                .and_then(|()| symlink(&stored, link))
                .unwrap();
            format!("point {link:?} at an edited copy")
        }
        _ if path.ends_with("store") => "nothing".to_owned(),
        (3, ..) => {
            fs::remove_file(path)
                .or_else(|_| fs::remove_dir_all(path))
                .unwrap();
            format!("delete {path:?}")
        }
        _ => {
            fs::rename(path, &stored)
                .and_then(|()| symlink(&stored, path))
                .unwrap();
            format!("move {path:?} behind a link")
        }
    }
}

#[test]
fn each_test_whose_verdict_changes_is_selected() {
    let seeds = std::env::var("PROPERTY_SEEDS").map_or(6, |it| it.parse().unwrap());
    let cache = tempfile::tempdir().unwrap();
    let (mut flipped, mut spared) = (0, 0);
    for seed in 0..seeds {
        let (mut project, mut random) = (repository_of(WORKSPACE), Rng::with_seed(seed));
        project.cache = Some(cache.path().to_owned());
        project.set_variables([("SFND", env!("CARGO_BIN_EXE_sfnd").into())]);
        project.write("store/.keep", "");
        let (mut before, mut log) = (verdicts(&project), Vec::new());
        assert_eq!(Vec::from_iter(before.values()), ["pass"; 5]);
        for step in 0..7 {
            git(&project, &["add -A", "commit --allow-empty -m step"]);
            log.push(mutate(&project, &mut random, step));
            let selected = project.sfnd("affected").stdout;
            let (selected, after) = (BTreeSet::from_iter(selected.lines()), verdicts(&project));
            for (file, verdict) in &after {
                let has_flipped = before.get(file) != Some(verdict);
                let is_selected = selected.contains(&**file);
                assert!(
                    is_selected || !has_flipped,
                    "seed {seed}: {file} after {log:#?}"
                );
                flipped += usize::from(has_flipped);
                spared += usize::from(!is_selected);
            }
            if after.is_empty() {
                break;
            }
            before = after;
        }
    }
    assert!(
        flipped >= 10 && spared >= 10,
        "{flipped} flipped, {spared} spared"
    );
}
