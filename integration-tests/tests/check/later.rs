//! The cases in `cases/later`, each under the versions that its first line lists.
//!
//! A note says what is found on its line: `//~ E0851`, `//~ warning E0852`, or for only some of
//! those versions `//~ E0843 in 0.11.0 0.12.0`.

use std::fs;

use sfnd_test_support::sandbox;

use crate::report::*;

const CASES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../integration-tests/cases/later"
);

fn files(case: &str) -> impl Iterator<Item = (&str, &str)> {
    (case.split("\n-- ").skip(1)).map(|it| it.split_once(" --\n").unwrap())
}

fn expected(case: &str, version: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    for (file, text) in files(case) {
        for (line, text) in (1..).zip(text.lines()) {
            for note in text.split("//~ ").skip(1).flat_map(|it| it.split(", ")) {
                let (finding, versions) = note.split_once(" in ").unwrap_or((note, version));
                let code = finding.trim_start_matches("warning ");
                found.extend(
                    versions
                        .split(' ')
                        .any(|it| it == version)
                        .then(|| Finding {
                            file: file.to_owned(),
                            line: Some(line),
                            code: code.to_owned(),
                            is_error: code == finding,
                        }),
                );
            }
        }
    }
    found
}

#[test]
fn every_note_is_found_and_nothing_else() {
    let mut runs = Vec::new();
    for entry in fs::read_dir(CASES).unwrap() {
        let path = entry.unwrap().path();
        let case = fs::read_to_string(&path).unwrap();
        for version in case.lines().next().unwrap().split(' ').skip(2) {
            let name = format!("{} in {version}", path.file_stem().unwrap().display());
            runs.push((name, (case.clone(), version.to_owned())));
        }
    }
    assert!(!runs.is_empty());
    for_each(runs, |_, (case, version)| {
        let mut wanted = expected(case, version);
        wanted.sort();
        ["\n", "\r\n"].into_iter().find_map(|line_end| {
            let sandbox = sandbox!();
            for (path, text) in files(case) {
                sandbox.write(path, text.replace('\n', line_end));
            }
            let tables = files(case)
                .find(|it| it.0 == "capsule.toml")
                .map_or("", |it| it.1);
            let pinned =
                format!("[capsule]\nname = 'acme/app'\n[toolchain]\nsfn = '{version}'\n{tables}");
            sandbox.write("capsule.toml", pinned);
            let mut found = check(&sandbox, &[NO_DAEMON, "."]).findings;
            found.retain(|it| it.code != "D0114");
            found.sort();
            let [extra, lacking] = [(&found, &wanted), (&wanted, &found)].map(|(all, others)| {
                Vec::from_iter(all.iter().filter(|it| !others.contains(it)).cloned())
            });
            (found != wanted).then(|| format!("gives {}; lacks {}", shown(&extra), shown(&lacking)))
        })
    });
}
