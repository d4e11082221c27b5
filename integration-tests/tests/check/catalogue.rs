//! Each example of `sfnd explain` gives its code.

use sfnd_profile::catalogue::{Entry, entries};
use sfnd_test_support::sandbox;

use crate::report::*;

#[test]
fn each_example_gives_its_code_and_no_other() {
    let needs_links = |entry: &Entry| entry.example[0].1.starts_with("-> ");
    let cases = entries()
        .iter()
        .filter(|it| !it.example.is_empty())
        .filter(|it| cfg!(unix) || !needs_links(it))
        .map(|entry| (entry.code.to_owned(), entry));
    for_each(cases, |code, entry| {
        let findings = findings_of(&entry.example);
        // A removed block is also no declaration, and unknown syntax needs an unknown version.
        let companions = [("E0410", "E0500"), ("D0205", "D0114")];
        let is_expected = |it: &Finding| it.code == code || companions.contains(&(code, &it.code));
        let gives_it =
            findings.iter().any(|it| it.code == code) && findings.iter().all(is_expected);
        (!gives_it).then(|| shown(&findings))
    });
}

#[test]
fn what_is_advised_instead_gets_no_finding() {
    let advised = entries().iter().filter_map(|entry| {
        let mut files = entry.example.clone();
        files[0].1 = entry.instead?;
        // The standard library comes with a toolchain.
        (!files[0].1.contains("from \"sfn/")).then(|| (entry.code.to_owned(), files))
    });
    for_each(advised, |_, files| {
        let findings = findings_of(files);
        (!findings.is_empty()).then(|| shown(&findings))
    });
}

fn findings_of(files: &[(&str, &str)]) -> Vec<Finding> {
    let sandbox = sandbox!();
    for (path, contents) in files {
        #[cfg(unix)]
        if let Some(target) = contents.strip_prefix("-> ") {
            std::os::unix::fs::symlink(target, sandbox.path(path)).unwrap();
            continue;
        }
        let pieces: Vec<_> = contents.split("\\xFF\\xFE").map(str::as_bytes).collect();
        sandbox.write(path.replace('~', "home"), pieces.join(&b"\xFF\xFE"[..]));
    }
    check(&sandbox, &[NO_DAEMON, files[0].0]).findings
}

#[test]
fn every_code_in_the_sources_is_explained_once() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut pending = vec![
        root.join("frontend"),
        root.join("daemon/engine"),
        root.join("driver/toolchain"),
    ];
    let mut codes = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let source = std::fs::read_to_string(path).unwrap();
            codes.extend(
                source
                    .split('"')
                    .filter(|it| is_code(it))
                    .map(str::to_owned),
            );
        }
    }
    codes.sort();
    codes.dedup();
    let explained = entries().iter().map(|it| it.code);
    assert!(explained.clone().is_sorted_by(|left, right| left < right));
    // Those of `sfn`'s generator are only passed on.
    codes.retain(|it| !it.starts_with("E10"));
    assert_eq!(
        codes,
        Vec::from_iter(explained.filter(|it| !it.starts_with("E10")))
    );
}

fn is_code(text: &str) -> bool {
    let digits = text.strip_prefix(['D', 'E', 'W']).unwrap_or_default();
    digits.len() == 4 && digits.bytes().all(|it| it.is_ascii_digit())
}
