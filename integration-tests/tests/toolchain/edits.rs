//! After each of a seeded series of edits, the incremental result is that of a clean build.

use std::fs;

use fastrand::Rng;
use sfnd_test_support::Txtar;

use crate::project::Project;

const MODULES: usize = 4;

/// A chain of modules. Each uses the constant, function and struct of the one before.
struct Model {
    capsule: usize,
    is_binary: bool,
    modules: [Module; MODULES],
}

#[derive(Clone, Copy, Default)]
struct Module {
    constant: i64,
    addend: i64,
    parameters: usize,
    /// How many fields come before `value` in its struct.
    padding: usize,
}

impl Model {
    fn edit(
        &mut self,
        rng: &mut Rng,
        project: &Project,
        kind: usize,
        change_toolchain: &dyn Fn(&Project),
    ) {
        let module = &mut self.modules[rng.usize(..MODULES)];
        match kind {
            0 => module.addend += rng.i64(1..100),
            1 => module.parameters = (module.parameters + rng.usize(1..3)) % 3,
            2 => module.constant += rng.i64(1..100),
            3 => module.padding = (module.padding + rng.usize(1..3)) % 3,
            // Each changes every slug, and so every symbol.
            4 if self.is_binary => self.is_binary = false,
            4 => self.capsule += 1,
            _ => change_toolchain(project),
        }
    }

    fn write(&self, project: &Project) {
        let kind = if self.is_binary {
            "kind = \"binary\""
        } else {
            ""
        };
        project.write(
            "capsule.toml",
            format!(
                "[capsule]\nname = \"acme/chain{}\"\n[build]\n{kind}\n",
                self.capsule
            ),
        );
        for (place, module) in self.modules.iter().enumerate() {
            let listed =
                |count, text: &dyn Fn(usize) -> String| String::from_iter((0..count).map(text));
            let (import, inherited) = match place.checked_sub(1) {
                Some(at) => (
                    format!("import {{ K{at}, f{at}, make{at} }} from \"./m{at}\";\n"),
                    self.uses(at),
                ),
                None => (String::new(), "0".to_owned()),
            };
            let parameters = listed(module.parameters, &|it| format!("p{it}: int, "));
            let text = format!(
                "{import}let K{place}: int = {};\n\
                 struct S{place} {{ {}value: int; }}\n\
                 fn make{place}() -> S{place} {{ return S{place} {{ {}value: 1000 }}; }}\n\
                 fn f{place}({}) -> int {{ return {}{} + {inherited}; }}\n\
                 export {{ K{place}, S{place}, make{place}, f{place} }};\n",
                module.constant,
                listed(module.padding, &|it| format!("pad{it}: int; ")),
                listed(module.padding, &|it| format!("pad{it}: 7, ")),
                parameters.trim_end_matches(", "),
                listed(module.parameters, &|it| format!("p{it} + ")),
                module.addend,
            );
            project.write(format!("src/m{place}.sfn"), text);
        }
        let last = MODULES - 1;
        let main = format!(
            "import {{ K{last}, f{last}, make{last} }} from \"./m{last}\";\n\
             fn answer() -> int {{ return {}; }}\n\
             fn main() ![io] {{ print(\"${{answer()}}\"); }}\n",
            self.uses(last)
        );
        project.write("src/main.sfn", main);
    }

    fn uses(&self, place: usize) -> String {
        let arguments = vec!["1"; self.modules[place].parameters].join(", ");
        format!("K{place} + f{place}({arguments}) + make{place}().value")
    }

    fn answer(&self) -> i64 {
        let each = |it: &Module| it.constant + it.addend + it.parameters as i64 + 1000;
        self.modules.iter().map(each).sum()
    }
}

/// `build_cleanly` must leave `clean` without the use of anything cached from this project.
pub fn series(
    project: &Project,
    seed: u64,
    rounds: usize,
    change_toolchain: &dyn Fn(&Project),
    build_cleanly: &dyn Fn(&Project),
) {
    let mut rng = Rng::with_seed(seed);
    let mut model = Model {
        capsule: 0,
        is_binary: true,
        modules: [Module::default(); MODULES],
    };
    model.write(project);
    project.sfnd("build -o incremental").exits(0);
    for _ in 0..rounds {
        let mut kinds = [0, 1, 2, 3, 4, 5];
        // The toolchain changes last, as each clean build after it must lower the runtime again.
        rng.shuffle(&mut kinds[..5]);
        for kind in kinds {
            model.edit(&mut rng, project, kind, change_toolchain);
            model.write(project);
            assert_eq!(
                project.output(),
                model.answer().to_string(),
                "seed {seed}, edit {kind}"
            );
            project
                .sfnd("build --require-daemon -o incremental")
                .exits(0);
            build_cleanly(project);
            let read = |name| fs::read(project.path(name)).unwrap();
            assert!(
                read("incremental") == read("clean"),
                "seed {seed}, edit {kind}"
            );
        }
    }
}

#[test]
fn incremental_equals_clean_with_the_stand_in() {
    for seed in 0..2 {
        let project = Project::with_stand_in(&Txtar::default());
        let build_cleanly =
            |it: &Project| drop(it.sfnd("build --no-daemon --no-cache -o clean").exits(0));
        series(
            &project,
            seed,
            2,
            &|it| it.rebuild_tool("sfn"),
            &build_cleanly,
        );
    }
}
