//! A keystroke checks only some bodies of its file, and finds what a check of all of them does.

use std::fs;

use fastrand::Rng;
use sfnd_engine::{Cancellation, Engine};
use sfnd_fixture::Fixture;
use sfnd_protocol::{Query, question};

use crate::{BUDGET, Tree};

const MAIN: &str = "main.sfn";
const RULES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../integration-tests/cases/rules"
);
const PHRASES: [&str; 14] = [
    "let x = ", "f(", ")", "{", "}", "\"${", "\"", "/*", "//", "\nfn ", "[", "<", "return;", "é",
];

/// Each `/*N*/` stands for a place at which [`TIED_EDITS`] write.
const TIED: &str = r#"
-- main.sfn --
import { Size, area, unit, spare, absent, far } from "./size";
import { idle } from "./idle";
let LIMIT: int = 1;
struct Counter { mut n: int; }
struct Slot { mut held: int | string; }
fn bump(counter: Counter) { /*0*/ }
fn pass() -> int { let c: Counter = Counter { n: 0 }; /*1*/ return c.n; }
fn passes() -> int { let c: Counter = Counter { n: 0 }; bump(c); return c.n; }
fn store(slot: Slot) { let v: int | string = 1; /*2*/ }
fn show(slot: Slot) -> string { return "${slot.held}"; }
fn first() { /*3*/ }
fn second() { /*4*/ }
fn measure() -> int { return area(unit()); }
fn distant() -> int { return far().depth; }
fn lost() { absent(); }
fn resize() { unit().fit(unit()); }
fn twin() { }
fn twin() { }
-- size.sfn --
import { Deep } from "./deep";
export struct Size { width: int; fn fit(self, other: Size?) { } }
export fn area(size: Size) -> int { return size.width; }
export fn unit() -> Size { return Size { width: 1 }; }
export fn far() -> Deep { return Deep { depth: 1 }; }
export fn spare() { }
-- deep.sfn --
export struct Deep { depth: int; }
-- idle.sfn --
export fn idle() { }
"#;
const TIED_EDITS: [(usize, &str); 12] = [
    (0, "counter.n += 1;"),
    (1, "bump(c);"),
    (2, "slot.held = v;"),
    (3, "LIMIT = 2;"),
    (4, "LIMIT = 3;"),
    (3, "spare();"),
    (4, "idle();"),
    (3, "unit().fit(null);"),
    (4, "unit().fit(null);"),
    (3, "absent();"),
    (4, "let n: Nowhere = 1;"),
    (3, "let unused = 1; // sfnd: allow D0504\n"),
];

impl Tree {
    fn with_case(case: &str) -> (Self, String) {
        let (tree, fixture) = (
            Tree::new(),
            Fixture::parse(&case[case.find("-- main").unwrap()..]),
        );
        fixture
            .files
            .iter()
            .for_each(|it| tree.write(&it.path, &it.text));
        (tree, fixture.files[0].text.clone())
    }

    /// Returns whether some bodies were left unread.
    #[track_caller]
    fn type_in(&mut self, text: &str) -> bool {
        self.set_buffer(MAIN, Some(text.to_owned()));
        let query = Query {
            environment: self.environment.clone(),
            unsaved: self.buffers.clone(),
            question: question::Check {
                paths: vec![self.path(MAIN)],
                allow_bare_assert: false,
            },
        };
        let ask = |engine: &Engine| engine.answer(&query, &Cancellation::default()).unwrap();
        let before = self.engine.statistics().files_checked_in_part;
        assert_eq!(
            ask(&self.engine),
            ask(&Engine::new(BUDGET).for_one_query(true)),
            "{text}"
        );
        self.engine.statistics().files_checked_in_part > before
    }
}

/// The texts after each key of a phrase, or after a line is deleted or copied.
fn random_edit(rng: &mut Rng, text: &str) -> Vec<String> {
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    let indented = Vec::from_iter((0..lines.len()).filter(|it| lines[*it].starts_with(' ')));
    let mut pick = || rng.choice(&indented).copied().unwrap_or(0);
    let (line, other) = (pick(), pick());
    match rng.usize(..4) {
        0 => _ = lines.remove(line),
        1 => lines.insert(line, lines[other]),
        _ => {
            let start = lines[..line].concat().len();
            let (before, after) =
                text.split_at(text.floor_char_boundary(start + rng.usize(..lines[line].len())));
            let phrase = rng.choice(PHRASES).unwrap();
            let typed = phrase
                .char_indices()
                .map(|(at, key)| &phrase[..at + key.len_utf8()]);
            return typed.map(|it| [before, it, after].concat()).collect();
        }
    }
    vec![lines.concat()]
}

#[test]
fn random_keys_in_the_cases_of_every_rule() {
    let (mut keys, mut in_part) = (0, 0);
    for entry in fs::read_dir(RULES).unwrap() {
        let case = fs::read_to_string(entry.unwrap().path()).unwrap();
        // A body that has a finding is always read, so most of them are taken out.
        let mut rng = Rng::with_seed(case.len() as u64);
        let is_kept =
            |it: &&str| !(it.contains("; //~") && it.starts_with(' ')) || rng.usize(..8) == 0;
        let (mut tree, original) = Tree::with_case(&String::from_iter(
            case.split_inclusive('\n').filter(is_kept),
        ));
        for _ in 0..6 {
            let mut text = original.clone();
            tree.type_in(&text);
            for _ in 0..2 {
                for later in random_edit(&mut rng, &text) {
                    (keys, in_part) = (keys + 1, in_part + u32::from(tree.type_in(&later)));
                    text = later;
                }
            }
        }
    }
    assert!(2 * in_part > keys, "{in_part} of {keys}");
}

#[test]
fn an_edit_to_one_body_changes_what_is_found_elsewhere() {
    let (mut tree, original) = Tree::with_case(TIED);
    tree.write(
        "capsule.toml",
        "[capsule]\nname = 'a/b'\n[tool.sfnd]\nwarn = ['D0504']\n",
    );
    let quiet = original
        .replace("fn twin() { }\n", "")
        .replace("absent();", "");
    let with =
        |text: &str, (place, code): (usize, &str)| text.replace(&format!("/*{place}*/"), code);
    for text in [&original, &quiet] {
        for first in TIED_EDITS {
            for second in TIED_EDITS.into_iter().filter(|it| it.0 > first.0) {
                let (one, other) = (with(text, first), with(text, second));
                // A new comment outside the bodies makes that text the baseline.
                let both = with(&one, second);
                for (mark, texts) in [("", [text, &one, &both]), ("//", [&both, &other, text])] {
                    texts
                        .iter()
                        .for_each(|it| _ = tree.type_in(&format!("{it}{mark}")));
                }
            }
        }
    }
}

#[test]
fn only_an_edit_inside_bodies_is_checked_in_part() {
    let (mut tree, text) = Tree::with_case(TIED);
    let typed = |number: u32| text.replace("/*3*/", &format!("let n = {number};"));
    assert!(!tree.type_in(&typed(1)));
    assert!(tree.type_in(&typed(2)));
    assert!(tree.type_in(&text.replace("/*3*/", "let n = ")));

    tree.write("size.sfn", "export fn area() { }");
    assert!(!tree.type_in(&typed(3)));
    assert!(tree.type_in(&typed(4)));
    assert!(!tree.type_in(&typed(4).replace("fn bump(", "fn bump(by: int, ")));
}
