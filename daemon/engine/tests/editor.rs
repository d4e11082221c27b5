//! The editor's questions, asked of one engine about files on disk.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use sfnd_engine::{Answerable, Cancellation, Engine};
use sfnd_protocol::editor::*;
use sfnd_protocol::{Diagnostic, Environment, Query, UnsavedFile, question};
use tempfile::TempDir;

const LIB: &str =
    "export struct Point { x: int; }\nexport fn origin() -> Point { return Point { x: 0 }; }\n";
const MIDDLE: &str =
    "import { Point, origin } from \"./lib\";\nexport fn start() -> Point { return origin(); }\n";
const MAIN: &str = "import { start } from \"./middle\";\nfn main() ![io] { print(start().x); }\n";

struct Rig {
    engine: Engine,
    root: String,
    _directory: TempDir,
}

impl Rig {
    fn new(memory_budget: u64) -> Self {
        let directory = TempDir::new().unwrap();
        let root = directory.path().canonicalize().unwrap();
        fs::create_dir(root.join("src")).unwrap();
        fs::write(root.join("capsule.toml"), "[capsule]\nname = \"me/app\"\n").unwrap();
        let rig = Self {
            engine: Engine::new(memory_budget),
            root: root.to_str().unwrap().replace('\\', "/"),
            _directory: directory,
        };
        [("lib", LIB), ("middle", MIDDLE), ("main", MAIN)]
            .into_iter()
            .for_each(|it| rig.write(it.0, it.1));
        rig
    }

    fn path(&self, name: &str) -> String {
        format!("{}/src/{name}.sfn", self.root)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn query<Q>(&self, unsaved: &[(&str, &str)], question: Q) -> Query<Q> {
        let file = |it: &(&str, &str)| UnsavedFile {
            path: self.path(it.0),
            text: it.1.into(),
        };
        Query {
            environment: Environment::default(),
            unsaved: unsaved.iter().map(file).collect(),
            question,
        }
    }

    fn ask<Q: Answerable>(&self, unsaved: &[(&str, &str)], question: Q) -> Q::Answer {
        (self
            .engine
            .answer(&self.query(unsaved, question), &Cancellation::default()))
        .unwrap()
    }

    fn at(&self, name: &str, text: &str, word: &str) -> Subject {
        Subject::Offset {
            path: self.path(name),
            offset: text.find(word).unwrap() as u32,
        }
    }

    /// Each file that is reported, with how many findings it has.
    fn diagnose(
        &self,
        unsaved: &[(&str, &str)],
        name: &str,
        with_importers: bool,
    ) -> Vec<(String, usize)> {
        let question = Diagnose {
            files: vec![self.path(name)],
            with_importers,
            within: Vec::new(),
        };
        let short = |it: FileFindings| {
            (
                it.path.rsplit('/').next().unwrap().to_owned(),
                it.findings.len(),
            )
        };
        self.ask(unsaved, question)
            .unwrap()
            .into_iter()
            .map(short)
            .collect()
    }

    fn count_references(&self, unsaved: &[(&str, &str)]) -> usize {
        let subject = self.at("lib", LIB, "origin");
        self.ask(
            unsaved,
            References {
                subject,
                within: Vec::new(),
            },
        )
        .unwrap()
        .len()
    }
}

fn rig() -> Rig {
    Rig::new(1 << 30)
}

#[test]
fn an_unsaved_edit_breaks_importers_for_its_own_client_alone() {
    let rig = rig();
    rig.write("apart", "fn broken( {");
    let edited = LIB.replace("x:", "y:");
    let named =
        |pairs: &[(&str, usize)]| Vec::from_iter(pairs.iter().map(|it| (it.0.to_owned(), it.1)));
    for _ in 0..2 {
        assert_eq!(
            rig.diagnose(&[("lib", &edited)], "lib", true),
            named(&[("lib.sfn", 0), ("main.sfn", 1)])
        );
        assert_eq!(rig.diagnose(&[], "lib", true), named(&[("lib.sfn", 0)]));
        assert_eq!(
            rig.diagnose(&[("lib", &edited)], "main", false),
            named(&[("main.sfn", 1)])
        );
        assert_eq!(rig.diagnose(&[], "main", false), named(&[("main.sfn", 0)]));
    }
}

#[test]
fn a_buffer_needs_no_file() {
    let rig = rig();
    let new = "import { origin } from \"./lib\";\nfn f() { origin(); }\n";
    assert_eq!(rig.count_references(&[("new", new)]), 5);
    assert_eq!(rig.count_references(&[]), 3);
    fs::remove_file(rig.path("middle")).unwrap();
    let subject = rig.at("middle", MIDDLE, "origin()");
    let found = rig
        .ask(
            &[("middle", MIDDLE)],
            Definition {
                subject: subject.clone(),
            },
        )
        .unwrap();
    assert_eq!(found.symbols[0].place.path, rig.path("lib"));
    assert_eq!(
        rig.ask(&[], Definition { subject }).unwrap_err().kind,
        RefusalKind::BadPlace
    );
}

#[test]
fn a_file_can_be_asked_about_as_soon_as_it_is_written() {
    let rig = rig();
    fs::create_dir(format!("{}/src/.hidden", rig.root)).unwrap();
    for name in ["first", "second", ".hidden/third"] {
        rig.write(name, LIB);
        assert_eq!(
            rig.ask(
                &[],
                Outline {
                    path: rig.path(name)
                }
            )
            .unwrap()
            .len(),
            3
        );
    }
}

#[test]
fn the_disk_is_followed_within_a_second_and_by_a_rename_at_once() {
    let rig = rig();
    let user = "import { origin } from \"./lib\";\n";
    assert_eq!(
        (
            rig.count_references(&[]),
            rig.diagnose(&[], "main", false)[0].1
        ),
        (3, 0)
    );
    rig.write("first", user);
    let question = Rename {
        subject: rig.at("lib", LIB, "origin"),
        new_name: "zero".into(),
        within: Vec::new(),
    };
    assert_eq!(rig.ask(&[], question).unwrap().files.len(), 3);
    rig.write("second", user);
    rig.write("middle", &MIDDLE.replace("start", "begin"));
    sleep(Duration::from_secs(1));
    assert_eq!(
        (
            rig.count_references(&[]),
            rig.diagnose(&[], "main", false)[0].1
        ),
        (5, 1)
    );
}

#[test]
fn a_place_in_an_unopened_file_is_counted_in_every_encoding() {
    let rig = rig();
    let lib = format!("\u{feff}/* é😀 */ {}", LIB.replace('\n', "\r\n"));
    rig.write("lib", &lib);
    let subject = rig.at("middle", MIDDLE, "Point");
    let start = rig.ask(&[], Definition { subject }).unwrap().symbols[0]
        .place
        .range
        .start;
    assert_eq!(start.offset as usize, lib.find("Point").unwrap());
    assert_eq!(
        (
            start.line,
            start.utf8_column,
            start.utf16_column,
            start.utf32_column
        ),
        (0, 27, 24, 23)
    );
    let subject = Subject::Offset {
        path: rig.path("lib"),
        offset: start.offset,
    };
    assert_eq!(
        rig.ask(&[], PrepareRename { subject }).unwrap().range.start,
        start
    );
}

#[test]
fn a_broken_manifest_is_shown_in_the_file_that_it_leaves_unchecked() {
    let rig = rig();
    fs::write(format!("{}/capsule.toml", rig.root), "[capsule\n").unwrap();
    let question = Diagnose {
        files: vec![rig.path("main")],
        with_importers: false,
        within: Vec::new(),
    };
    let findings = rig.ask(&[], question).unwrap().remove(0).findings;
    assert!(
        findings[0].diagnostic.message.contains("capsule.toml:1: "),
        "{findings:?}"
    );
}

#[test]
fn a_keystroke_parses_one_file_and_memory_stays_level_and_within_the_budget() {
    for budget in [1 << 30, 4096] {
        let rig = Rig::new(budget);
        let keystroke = |count: usize| {
            let text = format!("{MAIN}fn f{count:04}() {{ start(). }}\n");
            rig.diagnose(&[("main", &text)], "main", false);
            let question = Complete {
                path: rig.path("main"),
                offset: text.rfind('.').unwrap() as u32 + 1,
            };
            assert_eq!(
                rig.ask(&[("main", &text)], question).unwrap().items[0].label,
                "x"
            );
            rig.engine.statistics()
        };
        let all = Vec::from_iter((0..220).map(keystroke));
        let (early, late) = (&all[19], &all[219]);
        assert!(
            late.resident_bytes <= budget.min(early.resident_bytes + 1024),
            "{early:?} {late:?}"
        );
        if budget > 4096 {
            assert_eq!(late.files_parsed - early.files_parsed, 200);
        }
    }
}

/// Types and deletes at random, in a file and in one that it imports.
#[test]
fn the_findings_are_those_of_a_fresh_check_after_every_keystroke() {
    let rig = rig();
    let mut rng = fastrand::Rng::with_seed(14);
    let mut texts = [
        ("main", MAIN.to_owned()),
        ("middle", MIDDLE.to_owned()),
        ("lib", LIB.to_owned()),
    ];
    let mut with_findings = 0;
    for keystroke in 0..300 {
        let (name, text) = &mut texts[rng.usize(..3)];
        let at = text.floor_char_boundary(rng.usize(..text.len()));
        match rng
            .choice(['x', '(', ')', '{', '}', '"', '.', ';', 'é', ' ', '\n'])
            .filter(|_| rng.bool())
        {
            Some(typed) => text.insert(at, typed),
            None => _ = text.remove(at),
        }
        let name = *name;
        let unsaved = texts.each_ref().map(|it| (it.0, it.1.as_str()));
        let check = question::Check {
            paths: vec![rig.root.clone()],
            allow_bare_assert: true,
        };
        let fresh =
            Engine::new(1 << 30).answer(&rig.query(&unsaved, check), &Cancellation::default());
        let fresh = fresh.unwrap().diagnostics;
        let files = vec![rig.path(name), rig.path("main")];
        for file in rig
            .ask(
                &unsaved,
                Diagnose {
                    files,
                    with_importers: true,
                    within: Vec::new(),
                },
            )
            .unwrap()
        {
            let expected: Vec<&Diagnostic> =
                fresh.iter().filter(|it| it.path == file.path).collect();
            assert_eq!(
                Vec::from_iter(file.findings.iter().map(|it| &it.diagnostic)),
                expected,
                "{unsaved:?}"
            );
            with_findings += usize::from(!expected.is_empty());
        }
        if keystroke % 5 == 4 {
            (texts[0].1, texts[1].1, texts[2].1) = (MAIN.into(), MIDDLE.into(), LIB.into());
        }
    }
    assert!(with_findings > 100);
}
