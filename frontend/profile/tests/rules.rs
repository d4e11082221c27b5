//! The cases in `integration-tests/cases/rules`, in memory. A note says what is found on its line:
//!
//! - `//~ E0015`: `sfn check` reports it too.
//! - `//~ unbuildable E0015`: it does not, and `sfn build` fails.
//! - `//~ misbehaves E0015`: it does not, and the program does something other than it says.
//! - `//~ warning E0015`: it does not, and the program may work.

use std::fs;

use sfnd_fixture::Fixture;
use sfnd_profile::{Consequence, Settings};
use sfnd_semantics::{Arena, MemoryProgram, Semantics};
use sfnd_syntax::LineIndex;

const CASES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../integration-tests/cases/rules"
);

/// Each finding in the first file, as its line, its note and its message.
fn findings(fixture: &Fixture) -> Vec<(u32, String, String)> {
    let text = &fixture.files[0].text;
    let program = MemoryProgram::new(fixture.files.iter().map(|it| (&*it.path, &*it.text)));
    let (nodes, types, settings) = (
        sfnd_syntax::Arena::new(),
        Arena::default(),
        Settings::default(),
    );
    let parsed = sfnd_syntax::parse(&nodes, text);
    let syntax_errors = sfnd_profile::syntax::diagnostics(text, &parsed, settings.dialect);
    let semantics = Semantics::of(&types, parsed.module, &program);
    let lines = LineIndex::new(text);
    let found = sfnd_profile::check(text, &semantics, &syntax_errors, &settings).into_iter();
    let noted = found.map(|it| {
        let code = it.diagnostic.code;
        let note = match it.consequence {
            _ if code.as_str().starts_with('W') => code.to_string(),
            Consequence::Rejected => code.to_string(),
            Consequence::Unbuildable => format!("unbuildable {code}"),
            Consequence::Misbehaves => format!("misbehaves {code}"),
            Consequence::Tolerated => format!("warning {code}"),
        };
        let (line, _) = lines.position(it.diagnostic.span.unwrap().start);
        (line, note, it.diagnostic.message)
    });
    noted.collect()
}

#[test]
fn every_note_is_found_and_nothing_else() {
    let mut wrong = Vec::new();
    for entry in fs::read_dir(CASES).unwrap() {
        let path = entry.unwrap().path();
        let case = fs::read_to_string(&path).unwrap();
        let fixture = Fixture::parse(&case[case.find("-- main.sfn --").unwrap()..]);
        let (name, main) = (path.file_stem().unwrap().display(), &fixture.files[0]);
        let source = |line: u32| main.text.lines().nth(line as usize - 1).unwrap().trim();
        let mut missing = main.line_notes();
        for (line, note, message) in findings(&fixture) {
            match missing.iter().position(|it| *it == (line, &note)) {
                Some(index) => _ = missing.remove(index),
                None => wrong.push(format!(
                    "{name}:{line}: found {note} ({message}): {}",
                    source(line)
                )),
            }
        }
        let lacking = missing
            .iter()
            .map(|(line, note)| format!("{name}:{line}: lacks {note}: {}", source(*line)));
        wrong.extend(lacking);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
