//! Warm equals cold, after each of a long run of small changes.

use std::time::Duration;
use std::{fs, thread};

use fastrand::Rng;

use crate::Tree;

const CAPSULES: [&str; 3] = ["app", "libs/one", "libs/two"];
const STEMS: [&str; 7] = ["mod", "a", "b", "a/mod", "b/mod", "a/c", "deep/er/d"];
const OTHER_SOURCES: [&str; 7] = [
    "app/tests/app_test.sfn",
    "libs/one/tests/one_test.sfn",
    "loose.sfn",
    "runtime/prelude.sfn",
    "runtime/sfn/more.sfn",
    "home/.sfn/cache/capsules/acme/far/1.0.0/src/mod.sfn",
    "home/.sfn/cache/capsules/acme/far/1.2.0/src/mod.sfn",
];
const NAMES: [&str; 5] = ["get", "put", "Item", "Kind", "LIMIT"];
const SPECIFIERS: [&str; 14] = [
    "./a",
    "./b",
    "./mod",
    "./a",
    "../a",
    "./a/c",
    "./aa",
    "./deep/er/d",
    "acme/one",
    "acme/two",
    "acme/two/a",
    "acme/far",
    "acme/app",
    "acme/chain",
];
const QUESTIONS: [&[&str]; 3] = [
    &["app", "libs"],
    &["app/tests/app_test.sfn"],
    &["loose.sfn", "libs/two/src/a.sfn", "app/src"],
];
const SEEDS: u64 = 8;
/// Longer than the trails whose ends are not kept.
const CHAIN: usize = 11;

struct World {
    tree: Tree,
    rng: Rng,
    /// With a `workspace.toml` that lists the capsules.
    is_workspace: bool,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut world = Self {
            tree: Tree::new(),
            rng: Rng::with_seed(seed),
            is_workspace: !seed.is_multiple_of(5),
        };
        world.tree.environment.keep_unreachable = seed.is_multiple_of(7);
        world.write_workspace();
        for capsule in CAPSULES {
            world.write_manifest(capsule);
            for stem in ["mod", "a", "b/mod"] {
                world.write_source(&format!("{capsule}/src/{stem}.sfn"));
            }
        }
        for source in &OTHER_SOURCES[..4] {
            world.write_source(source);
        }
        world.tree.environment.runtime_root = Some(world.tree.path("runtime"));
        world.tree.write(
            "libs/chain/capsule.toml",
            "[capsule]\nname = 'acme/chain'\n",
        );
        world.tree.write(
            "libs/chain/src/mod.sfn",
            passing_on("./c0", "get, put, Item"),
        );
        for link in 0..CHAIN {
            let text = passing_on(&format!("./c{}", link + 1), "get, put, Item");
            world
                .tree
                .write(&format!("libs/chain/src/c{link}.sfn"), text);
        }
        world.write_source(&format!("libs/chain/src/c{CHAIN}.sfn"));
        world
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn some_source(&mut self) -> String {
        match self.rng.usize(..8) {
            0 | 1 => self.pick(&OTHER_SOURCES).to_owned(),
            2 => format!("libs/chain/src/c{CHAIN}.sfn"),
            _ => format!("{}/src/{}.sfn", self.pick(&CAPSULES), self.pick(&STEMS)),
        }
    }

    /// A source is made of lines that stand alone, so that one can change and leave the rest.
    fn line(&mut self) -> String {
        let (name, other) = (self.pick(&NAMES), self.pick(&NAMES));
        let (specifier, export) = (self.pick(&SPECIFIERS), self.pick(&["", "export "]));
        match self.rng.usize(..16) {
            0..=2 => format!("import {{ {name} }} from \"{specifier}\";"),
            3 => format!("import {{ {name} as {other} }} from \"{specifier}\";"),
            4 | 5 => passing_on(specifier, name),
            6 => passing_on(specifier, &format!("{name} as {other}")),
            7 => format!("export {{ {name} as {other} }};"),
            8 => format!("{export}struct Item {{ {}: int; }}", self.pick(&["x", "y"])),
            9 => format!("{export}enum Kind {{ {} }}", self.pick(&["One", "Two"])),
            10 => format!("{export}let LIMIT: int = {};", self.rng.u8(..3)),
            11 | 12 => format!(
                "{export}fn {}({}) {} {} {{ }}",
                self.pick(&["get", "put"]),
                self.pick(&["", "x: int", "x: Item"]),
                self.pick(&["", "", "-> Item"]),
                self.pick(&["", "![io]", "![net]"]),
            ),
            _ => format!(
                "export fn user() {{ {} {} }}",
                self.statement(),
                self.statement()
            ),
        }
    }

    fn statement(&mut self) -> &'static str {
        self.pick(&[
            "get();",
            "put(1);",
            "let a = get().x;",
            "let b = Item { x: 1 };",
            "let c: Kind = Kind.One;",
            "let d: Item | int = LIMIT;",
            "print(\"hello\");",
            "",
        ])
    }

    fn write_source(&mut self, path: &str) {
        let lines = Vec::from_iter((0..self.rng.usize(2..8)).map(|_| self.line()));
        self.tree.write(path, lines.join("\n"));
    }

    /// The text of a source, with one line added, changed or deleted.
    fn edited(&mut self, path: &str) -> String {
        let path = self.tree.path(path);
        let buffer = self.tree.buffers.iter().find(|it| it.path == path);
        let text = buffer
            .map(|it| it.text.clone())
            .or(fs::read_to_string(path).ok());
        let mut lines = Vec::from_iter(text.iter().flat_map(|it| it.lines()).map(str::to_owned));
        let at = self.rng.usize(..=lines.len());
        match self.rng.usize(..5) {
            0 if at < lines.len() => drop(lines.remove(at)),
            1 | 2 if at < lines.len() => lines[at] = self.line(),
            3 => lines.insert(at, "// Only moves what follows.".into()),
            _ => lines.insert(at, self.line()),
        }
        lines.join("\n")
    }

    fn write_manifest(&mut self, capsule: &str) {
        let manifest = format!(
            "[capsule]\nname = 'acme/{}'\n[build]\n{}\n[capabilities]\nrequired = [{}]\n[dependencies]\n{}\n",
            capsule.rsplit('/').next().unwrap(),
            self.pick(&[
                "",
                "",
                "kind = 'binary'",
                "entry = 'src/mod.sfn'\nimplicit = true"
            ]),
            self.pick(&["", "'io'"]),
            self.pick(&["", "", "'acme/far' = '^1'", "'acme/two' = '*'"]),
        );
        self.tree
            .write(&format!("{capsule}/capsule.toml"), manifest);
    }

    fn write_workspace(&mut self) {
        let envelope = self.pick(&["", "[workspace.capabilities]\nallow = ['io']\n"]);
        if self.is_workspace {
            let members = "[workspace]\nmembers = ['app', 'libs/*']\n";
            self.tree
                .write("workspace.toml", [members, envelope].concat());
        }
    }

    fn change_something(&mut self) {
        let (source, other) = (self.some_source(), self.some_source());
        let (path, text) = (self.tree.path(&source), self.edited(&source));
        let capsule = self.pick(&CAPSULES);
        match self.rng.usize(..40) {
            0..=13 => self.tree.write(&source, text),
            14..=17 => self.tree.write_by_renaming(&source, &text),
            18..=23 => self.tree.set_buffer(&source, Some(text)),
            24 | 25 => self.tree.buffers.clear(),
            26..=28 => drop(fs::remove_file(path)),
            29 => drop(fs::rename(path, self.tree.path(&other))),
            30 => self.tree.write(&source, b"\xff\xfef\0n\0"),
            31 => drop(fs::remove_dir_all(
                self.tree.path(&format!("{capsule}/src/a")),
            )),
            32 => self.tree.write(&format!("{capsule}/src/.a.sfn.swp"), text),
            33 => self.write_manifest(capsule),
            34 => self.write_workspace(),
            35 => self.tree.write(
                "libs/two/src/deep/capsule.toml",
                "[capsule]\nname = 'acme/in'",
            ),
            _ => {
                let link = self.rng.usize(..CHAIN);
                let next = [link + 1, link + 1, 0, CHAIN + 1].map(|it| format!("./c{it}"));
                let names = self.pick(&["get, put, Item", "get as put, put as get, Item", "get"]);
                let text = passing_on(&next[self.rng.usize(..next.len())], names);
                self.tree
                    .write(&format!("libs/chain/src/c{link}.sfn"), text);
            }
        }
    }

    /// Not every question follows every change, so that some meet several at once.
    fn run(&mut self, seed: u64, steps: usize) {
        for step in 0..steps {
            self.change_something();
            for (index, paths) in QUESTIONS.iter().enumerate() {
                if step % (index + 1) == 0 {
                    self.tree.check(paths, &format!("seed {seed}, step {step}"));
                }
            }
        }
    }
}

fn passing_on(specifier: &str, names: &str) -> String {
    format!("export {{ {names} }} from \"{specifier}\";")
}

#[test]
fn with_no_pause_after_a_change() {
    let (mut updated, mut made_anew) = (0, 0);
    for seed in 0..SEEDS {
        let mut world = World::new(seed);
        world.run(seed, 40);
        let statistics = world.tree.engine.statistics();
        updated += statistics.answers_updated;
        made_anew += statistics.answers_computed;
    }
    assert!(updated > 2 * made_anew, "{updated} and {made_anew}");
}

#[test]
fn the_references_of_a_build_follow_every_change() {
    let (mut planned, mut linked) = (0, 0);
    for seed in 2000..2000 + SEEDS {
        let mut world = World::new(seed);
        for step in 0..40 {
            world.change_something();
            // The other order numbers the modules otherwise.
            let mut tests = [OTHER_SOURCES[0], OTHER_SOURCES[1], "app/src/mod.sfn"];
            tests.rotate_left(step % 3);
            let cost = world
                .tree
                .plan(&tests, &format!("seed {seed}, step {step}"));
            (planned, linked) = (planned + cost.0 as u64, linked + cost.1);
        }
    }
    assert!(planned > 2 * linked, "{planned} and {linked}");
}

/// Only then is a file passed over because its stamp is the same.
#[test]
fn when_stamps_are_trusted() {
    let worlds = Vec::from_iter((1000..1000 + SEEDS).map(|seed| (seed, World::new(seed))));
    thread::sleep(Duration::from_millis(2100));
    for (seed, mut world) in worlds {
        QUESTIONS
            .iter()
            .for_each(|paths| drop(world.tree.check(paths, "at first")));
        world.run(seed, 12);
    }
}
