//! Seeded workspaces of any size, which check without findings.
//!
//! They hold the shapes that make tools quadratic: capsules that depend on one another in one long
//! chain, a chain of modules as deep as a twentieth of the files, a barrel as wide, import cycles,
//! and one file that grows with the rest. The foot of the chain needs a capsule from outside.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use fastrand::Rng;

const MODULES_PER_CAPSULE: usize = 14;
const TESTS_PER_CAPSULE: usize = 3;
const FUNCTIONS_PER_MODULE: usize = 4;

/// The module that all the capsules, in the end, import.
pub const FOUNDATION: &str = "libs/c0/src/m0.sfn";
/// What `HOME` must be for that capsule to be found.
pub const HOME: &str = "home";
/// A test whose source set is the same at every size.
pub const SMALL_TEST: &str = "libs/c0/tests/t0_test.sfn";

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory that does not exist yet
    directory: PathBuf,
    #[arg(long, default_value_t = 1600)]
    files: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let directory = &arguments.directory;
    ensure!(
        !directory.exists(),
        "{} exists already",
        directory.display()
    );
    workspace(directory, arguments.files, arguments.seed)
}

pub fn workspace(root: &Path, files: usize, seed: u64) -> anyhow::Result<()> {
    let mut writer = Writer {
        root,
        rng: Rng::with_seed(seed),
    };
    writer.file("workspace.toml", "[workspace]\nmembers = [\"libs/*\"]\n")?;
    writer.file(
        &format!("{HOME}/.sfn/cache/capsules/gen/outside/1.0.0/src/mod.sfn"),
        "",
    )?;
    let extreme = (files / 20).max(1);
    let per_capsule = MODULES_PER_CAPSULE + TESTS_PER_CAPSULE + 1;
    for index in 0..(files.saturating_sub(2 * extreme) / per_capsule).max(1) {
        writer.ordinary_capsule(index)?;
    }
    writer.deep_capsule(extreme)?;
    writer.wide_capsule(extreme)?;
    writer.manifest("huge", &[])?;
    let functions: String = (0..extreme)
        .map(|index| writer.module(&format!("h{index}"), &[]))
        .collect();
    writer.file("libs/huge/src/mod.sfn", &functions)
}

struct Writer<'a> {
    root: &'a Path,
    rng: Rng,
}

impl Writer<'_> {
    fn ordinary_capsule(&mut self, index: usize) -> anyhow::Result<()> {
        let name = format!("c{index}");
        let mut dependencies = Vec::from_iter(index.checked_sub(1));
        dependencies.extend((0..2).filter_map(|_| self.rng.choice(0..index)));
        dependencies.sort_unstable();
        dependencies.dedup();
        let dependencies: Vec<_> = dependencies
            .iter()
            .map(|other| format!("c{other}"))
            .collect();
        self.manifest(&name, &dependencies)?;

        let mut barrel = String::new();
        for module in 0..MODULES_PER_CAPSULE {
            // Each module imports the next, and the last the first.
            let next = (module + 1) % MODULES_PER_CAPSULE;
            let mut imports = vec![(format!("{name}_m{next}"), format!("./m{next}"))];
            if let Some(other) = dependencies.get(module % 4) {
                let theirs = self.rng.usize(..MODULES_PER_CAPSULE);
                imports.push((format!("{other}_m{theirs}"), format!("gen/{other}")));
            }
            let prefix = format!("{name}_m{module}");
            let text = self.module(&prefix, &imports);
            self.file(&format!("libs/{name}/src/m{module}.sfn"), &text)?;
            barrel += &format!("export {{ {prefix}_f0, R{prefix} }} from \"./m{module}\";\n");
        }
        self.file(&format!("libs/{name}/src/mod.sfn"), &barrel)?;
        for test in 0..TESTS_PER_CAPSULE {
            let function = format!("{name}_m{test}_f0");
            let text = format!(
                "import {{ {function} }} from \"gen/{name}\";\n\n\
                 test \"{function} returns\" {{\n    let result: int = {function}(0, \"a\");\n}}\n"
            );
            self.file(&format!("libs/{name}/tests/t{test}_test.sfn"), &text)?;
        }
        Ok(())
    }

    fn deep_capsule(&mut self, depth: usize) -> anyhow::Result<()> {
        self.manifest("deep", &[])?;
        for level in 0..depth {
            let below = level
                .checked_sub(1)
                .map(|it| (format!("d{it}"), format!("./d{it}")));
            let text = self.module(&format!("d{level}"), below.as_slice());
            self.file(&format!("libs/deep/src/d{level}.sfn"), &text)?;
        }
        let top = depth - 1;
        let entry = format!("export {{ d{top}_f0 }} from \"./d{top}\";\n");
        self.file("libs/deep/src/mod.sfn", &entry)
    }

    fn wide_capsule(&mut self, width: usize) -> anyhow::Result<()> {
        self.manifest("wide", &[])?;
        let mut barrel = String::new();
        for index in 0..width {
            let sibling = self
                .rng
                .choice(0..index)
                .map(|it| (format!("w{it}"), "./mod".to_owned()));
            let text = self.module(&format!("w{index}"), sibling.as_slice());
            self.file(&format!("libs/wide/src/w{index}.sfn"), &text)?;
            barrel += &format!("export {{ w{index}_f0, Rw{index} }} from \"./w{index}\";\n");
        }
        self.file("libs/wide/src/mod.sfn", &barrel)
    }

    /// Each import is the prefix of a module's names, and its specifier.
    fn module(&mut self, prefix: &str, imports: &[(String, String)]) -> String {
        let mut text = String::new();
        for (theirs, specifier) in imports {
            _ = writeln!(
                text,
                "import {{ {theirs}_f0, R{theirs} }} from \"{specifier}\";"
            );
        }
        _ = writeln!(
            text,
            "\nexport struct R{prefix} {{\n    count: int;\n    name: string;\n}}"
        );
        for function in 0..FUNCTIONS_PER_MODULE {
            let (limit, step) = (self.rng.u32(2..100), self.rng.u32(1..9));
            let theirs = self.rng.choice(imports).map_or(prefix, |import| &import.0);
            _ = write!(
                text,
                "\n// Adds up to {limit} steps of {step}.\n\
                 export fn {prefix}_f{function}(depth: int, name: string) -> int {{\n    \
                 if depth <= 0 {{ return name.length; }}\n    \
                 let record: R{theirs} = R{theirs} {{ count: {limit}, name: \"${{name}}!\" }};\n    \
                 let mut total: int = 0;\n    \
                 loop {{\n        \
                 if total >= record.count {{ break; }}\n        \
                 total += {step};\n    \
                 }}\n    \
                 return total + {theirs}_f0(depth - 1, record.name);\n}}\n"
            );
        }
        text
    }

    fn manifest(&self, name: &str, dependencies: &[String]) -> anyhow::Result<()> {
        let mut text =
            format!("[capsule]\nname = \"gen/{name}\"\nversion = \"1.0.0\"\n\n[dependencies]\n");
        for dependency in dependencies {
            _ = writeln!(text, "\"gen/{dependency}\" = \"*\"");
        }
        if name == "c0" {
            text += "\"gen/outside\" = \"1.0.0\"\n";
        }
        text += "\n[build]\nkind = \"library\"\nentry = \"src/mod.sfn\"\n";
        self.file(&format!("libs/{name}/capsule.toml"), &text)
    }

    fn file(&self, relative: &str, text: &str) -> anyhow::Result<()> {
        let path = self.root.join(relative);
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(path, text)?)
    }
}
