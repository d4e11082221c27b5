//! The cases in `cases/rules`, whose lines say what is found on them:
//!
//! - `//~ E0015`: `sfn check` reports it too.
//! - `//~ unbuildable E0015`: it does not, and `sfn build` fails. An error.
//! - `//~ misbehaves E0015`: it does not, and the program does something other than it says. An error.
//! - `//~ warning E0015`: it does not, and the program may work.

use sfnd_test_support::Txtar;

use crate::report::*;

const ENTRY: &str = "main.sfn";

#[test]
fn every_marked_line_is_found_and_no_other() {
    for_each(Txtar::cases("rules"), |_, case| {
        let mut found = check(&sandbox_of(case), &[NO_DAEMON, ENTRY]).findings;
        let mut missing = marks(case.file(ENTRY).unwrap());
        found.retain(|finding| {
            let marked = missing.iter().position(|mark| mark == finding);
            marked.map(|index| missing.remove(index)).is_none()
        });
        let complaint = format!(
            "not found: [{}], not marked: [{}]",
            shown(&missing),
            shown(&found)
        );
        (!missing.is_empty() || !found.is_empty()).then_some(complaint)
    });
}

fn marks(source: &str) -> Vec<Finding> {
    let mut marks = Vec::new();
    for (text, line) in source.lines().zip(1..) {
        let Some((_, marked)) = text.split_once("//~ ") else {
            continue;
        };
        for mark in marked.split(", ") {
            let (kind, code) = mark.split_once(' ').unwrap_or(("", mark));
            marks.push(Finding {
                file: ENTRY.to_owned(),
                line: Some(line),
                code: code.to_owned(),
                is_error: kind != "warning" && !code.starts_with('W'),
            });
        }
    }
    marks
}
