//! After any change, and at once, the daemon says what a fresh process says.

use std::fs::{self, File};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use sfnd_test_support::{Sandbox, sandbox};

const CAPSULES: [&str; 3] = ["app", "libs/one", "libs/two"];
const STEMS: [&str; 6] = ["mod", "a", "b", "a/mod", "b/mod", "a/c"];
const NAMES: [&str; 3] = ["get", "put", "run"];
const SPECIFIERS: [&str; 10] = [
    "./a",
    "./b",
    "../a",
    "./a/c",
    "./mod",
    "acme/one",
    "acme/two",
    "acme/two/a",
    "acme/far",
    "acme/app",
];
const QUESTIONS: [&[&str]; 4] = [
    &[
        "resolve",
        "--json",
        "--for",
        "test",
        "app/tests/app_test.sfn",
    ],
    &["resolve", "--json", "app", "libs"],
    &["check", "--json", "app", "libs"],
    &["check", "--json", "app/tests/app_test.sfn"],
];

struct World {
    sandbox: Sandbox,
    rng: Rng,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut world = Self {
            sandbox: sandbox!(),
            rng: Rng::with_seed(seed),
        };
        world.sandbox.write(
            "workspace.toml",
            "[workspace]\nmembers = ['app', 'libs/*']\n",
        );
        for capsule in CAPSULES {
            world.write_manifest(capsule);
            for stem in ["mod", "a", "b/mod"] {
                world.write_source(&format!("{capsule}/src/{stem}.sfn"));
            }
        }
        world.write_source("app/tests/app_test.sfn");
        world
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn some_source(&mut self) -> String {
        format!("{}/src/{}.sfn", self.pick(&CAPSULES), self.pick(&STEMS))
    }

    fn write_source(&mut self, path: &str) {
        let mut text = String::new();
        let mut calls = String::new();
        for index in 0..self.rng.usize(..4) {
            let (keyword, name) = (
                self.pick(&["import", "import", "export"]),
                self.pick(&NAMES),
            );
            let specifier = self.pick(&SPECIFIERS);
            if keyword == "import" {
                text += &format!("import {{ {name} as i{index} }} from \"{specifier}\";\n");
                calls += &format!("i{index}(); ");
            } else {
                text += &format!("export {{ {name} }} from \"{specifier}\";\n");
            }
        }
        for name in NAMES {
            let (parameters, effects) = (
                self.pick(&["", "", "x: int"]),
                self.pick(&["", "![io]", "![net]"]),
            );
            let body = self.pick(&["", &calls, &calls, "get();"]);
            if self.rng.usize(..4) > 0 {
                text += &format!("export fn {name}({parameters}) {effects} {{ {body} }}\n");
            }
        }
        self.sandbox.write(path, text);
    }

    fn write_manifest(&mut self, capsule: &str) {
        let own = capsule.rsplit('/').next().unwrap();
        let manifest = format!(
            "[capsule]\nname = 'acme/{}'\n[build]\nentry = 'src/mod.sfn'\n{}\n[capabilities]\nrequired = [{}]\n[dependencies]\n{}\n",
            self.pick(&[own, own, own, own, own, own, own, "far"]),
            self.pick(&[
                "",
                "",
                "",
                "",
                "kind = 'binary'",
                "kind = 'library'",
                "implicit = true"
            ]),
            self.pick(&["", "'io'"]),
            self.pick(&[
                "",
                "'acme/far' = '1.0.0'",
                "'acme/far' = '^1'",
                "'acme/two' = '*'"
            ]),
        );
        self.sandbox
            .write(format!("{capsule}/capsule.toml"), manifest);
    }

    /// Leaves the file's size and modification time as they were.
    fn edit_in_disguise(&mut self) {
        let path = self.some_source();
        let path = self.sandbox.path(path);
        let Ok(text) = fs::read_to_string(&path) else {
            return;
        };
        let (old, new) = (self.pick(&NAMES), self.pick(&NAMES));
        let modified = fs::metadata(&path).unwrap().modified().unwrap();
        fs::write(&path, text.replacen(old, new, 1)).unwrap();
        File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_modified(modified)
            .unwrap();
    }

    /// As most editors do, which also changes the directory's stamp.
    fn save_by_renaming(&self, source: &str, edit: impl Fn(&str) -> String) {
        let path = self.sandbox.path(source);
        if let Ok(text) = fs::read_to_string(&path) {
            fs::write(path.with_extension("new"), edit(&text)).unwrap();
            fs::rename(path.with_extension("new"), path).unwrap();
        }
    }

    fn change_something(&mut self) {
        let (source, other) = (self.some_source(), self.some_source());
        let (from, to) = (self.sandbox.path(&source), self.sandbox.path(&other));
        let capsule = self.pick(&CAPSULES);
        let version = self.pick(&["1.0.0", "1.2.0"]);
        match self.rng.usize(..16) {
            0..=2 => self.write_source(&source),
            3 => self.write_source("app/tests/app_test.sfn"),
            4 => self.edit_in_disguise(),
            5 => drop(fs::remove_file(from)),
            6 => drop(fs::rename(from, to)),
            7 => self.write_manifest(capsule),
            8 => self.write_source(&format!(
                "home/.sfn/cache/capsules/acme/far/{version}/src/mod.sfn"
            )),
            9 => self.write_source("app/capsules/acme/far/src/mod.sfn"),
            10 => {
                let lock = self.pick(&["workspace.lock", "app/capsule.lock"]);
                self.sandbox
                    .write(lock, format!("[packages]\n'acme/far' = '{version} 0'\n"));
            }
            11 => {
                let exclude = self.pick(&["", "", "'libs/two'"]);
                let manifest =
                    format!("[workspace]\nmembers = ['app', 'libs/*']\nexclude = [{exclude}]\n");
                self.sandbox.write("workspace.toml", manifest);
            }
            12 | 13 => self.save_by_renaming(&source, |text| format!("\n{text}")),
            14 => self.save_by_renaming(&source, |text| text.replacen("()", "(y: int)", 1)),
            _ => {
                let directory = self.sandbox.path(format!("{capsule}/src/a"));
                drop(fs::rename(&directory, directory.with_file_name("moved")));
                drop(fs::remove_dir_all(self.sandbox.path("app/capsules")));
            }
        }
    }

    fn assert_warm_equals_cold(&self, when: &str) {
        for question in QUESTIONS {
            let ask = |mode| self.sandbox.run(question.iter().chain([&mode]));
            let warm = ask("--require-daemon");
            assert!(warm.stdout.starts_with('{'), "{when}: {warm:?}");
            assert_eq!(warm, ask("--no-daemon"), "{when}: {question:?}");
        }
    }
}

#[test]
fn with_no_pause_after_a_change() {
    for seed in 0..3 {
        let mut world = World::new(seed);
        for step in 0..40 {
            world.assert_warm_equals_cold(&format!("seed {seed}, step {step}"));
            world.change_something();
        }
    }
}

/// Only files that have been left alone for a while are trusted by their stamps, and only then are
/// whole answers kept. The pause comes before the changes, never after one.
#[test]
fn when_stamps_are_trusted_and_answers_kept() {
    let worlds = Vec::from_iter((100..130).map(World::new));
    thread::sleep(Duration::from_millis(2100));
    for (index, mut world) in worlds.into_iter().enumerate() {
        for step in 0..3 {
            world.assert_warm_equals_cold(&format!("world {index}, step {step}"));
            world.change_something();
        }
    }
}
