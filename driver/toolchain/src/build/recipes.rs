//! What each step reads, runs and gives.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use sfnd_cache::{Blob, BuildDir};

use super::steps::{Step, Unit};
use super::{Build, Hitch};
use crate::context::{self, Interface};
use crate::recipe::{Content, Input, OUTPUT, Recipe, beside};
use crate::sources::{Source, words};
use crate::tools::RUNTIME_ROOT;
use crate::{Profile, harness};

const SOURCE: &str = "source.sfn";
pub const IR: &str = "source.ll";
const OBJECTS: &str = "objects";

impl<'p> Build<'p> {
    /// Everything that the step needs must be done.
    pub(super) fn recipe(&mut self, step: Step, build_dir: &BuildDir) -> Result<Recipe<'p>, Hitch> {
        match step {
            Step::Stage(module) => {
                let source = self.sources.get(module)?;
                Ok(self.emit(Unit::of(module), &source, &["native"]))
            }
            Step::Lower(unit) => self.lower(unit, build_dir),
            Step::Compile(unit) => self.compile(unit, build_dir),
            Step::Harness => Ok(self.clang(Input::text("its source", IR, harness::MAIN))),
            Step::Link(target) | Step::Deliver(target) => self.link(target, build_dir),
        }
    }

    fn emit(&self, unit: Unit, source: &Source, mode: &[&str]) -> Recipe<'p> {
        let (module, slug) = (self.steps.module(unit.module), self.steps.slug(unit));
        // `sfn` scans the whole runtime for these in every process, which takes longer than most
        // modules do. It is shown a runtime that declares just the ones that this module mentions.
        let prelude = &self.steps.plan.preludes[module.prelude as usize];
        let is_declared =
            |word: &&str| prelude.binary_search_by(|it| it.as_str().cmp(word)).is_ok();
        let mut names = Vec::from_iter(source.words().filter(is_declared));
        names.sort_unstable();
        let prelude = String::from_iter(names.iter().flat_map(|name| ["fn ", name, "\n"]));

        let common = [
            "emit",
            "--module-name",
            &slug,
            "--attempts",
            "1",
            "--no-validate",
        ];
        let arguments = [
            &common[..],
            &["--no-resolve-gate", "-o", OUTPUT],
            mode,
            &[SOURCE],
        ];
        Recipe {
            tool: &self.setup.toolchain.sfn,
            arguments: arguments.concat().into_iter().map(str::to_owned).collect(),
            inputs: vec![
                Input::text("its source", SOURCE, source.text.clone()),
                Input::text(
                    "the runtime's names",
                    format!("{RUNTIME_ROOT}/prelude.sfn"),
                    prelude,
                ),
            ],
        }
    }

    fn lower(&mut self, unit: Unit, build_dir: &BuildDir) -> Result<Recipe<'p>, Hitch> {
        let reach = self.steps.reach(unit);
        for &module in &reach.modules {
            if !self.interfaces.has(module) {
                let blob = self.output(Step::Stage(module), 0)?;
                let interface = build_dir
                    .read(blob)
                    .and_then(|it| postcard::from_bytes(&it).ok());
                self.interfaces
                    .add(module, interface.ok_or(Hitch::Lost(blob))?);
            }
        }
        let source = self.sources.get(unit.module)?;
        // `sfn` would drop such an expression in silence, and with it an `assert`.
        let names_variant = |name: &str, text: &str| {
            let mut variants = text
                .lines()
                .filter_map(|it| it.trim().strip_prefix(".variant "));
            variants.any(|it| {
                words(it)
                    .next()
                    .is_some_and(|(_, it)| source.has_member(name, it))
            })
        };
        if let Some(objection) = self
            .interfaces
            .object_to_renamed_type(unit.module, names_variant)
        {
            return Err(Hitch::Said(objection));
        }
        let mode = ["--import-context", context::ROOT, "llvm"];
        let mut recipe = self.emit(unit, &source, &mode);
        let slug = self.steps.slug(unit);
        let files =
            self.interfaces
                .context(unit.module, &slug, &source, &reach, unit.test.is_some());
        recipe.inputs.extend(files.into_iter().map(|(name, text)| {
            let label = match name.rsplit_once('.') {
                Some((slug, "sfn-asm")) => format!("what it uses of {slug}"),
                Some((_, "layout-manifest")) => "the layout of a type".to_owned(),
                _ => "its imports".to_owned(),
            };
            Input::text(label, format!("{}/{name}", context::ROOT), text)
        }));
        Ok(recipe)
    }

    fn compile(&self, unit: Unit, build_dir: &BuildDir) -> Result<Recipe<'p>, Hitch> {
        let ir = self.output(Step::Lower(unit), 0)?;
        let tests = unit.test.map(|target| &self.steps.target(target).tests);
        let table = match tests {
            None => String::new(),
            Some(tests) => {
                let (slug, source) = (&self.steps.slug(unit), self.sources.get(unit.module)?);
                let text = build_dir.read(ir).ok_or(Hitch::Lost(ir))?;
                let (defined, text) = (
                    self.defined(unit, build_dir)?,
                    String::from_utf8_lossy(&text),
                );
                let table = harness::table(tests, slug, &source, &defined, &text);
                table.map_err(Hitch::Said)?
            }
        };
        let (label, content) = (
            "its IR".to_owned(),
            Content::Extended(IR.to_owned(), ir, table),
        );
        Ok(self.clang(Input { label, content }))
    }

    fn clang(&self, input: Input) -> Recipe<'p> {
        let level = match self.steps.profile {
            Profile::Test => "-O0",
            Profile::Release => "-O2",
        };
        let sections = ["-ffunction-sections", "-fdata-sections"];
        let rest = ["-Wno-override-module", "-c", "-o", OUTPUT, "-x", "ir", IR];
        let arguments = [&[level][..], &sections, &rest].concat();
        Recipe {
            tool: &self.setup.toolchain.clang,
            arguments: arguments.into_iter().map(str::to_owned).collect(),
            inputs: vec![input],
        }
    }

    fn link(&self, target: usize, build_dir: &BuildDir) -> Result<Recipe<'p>, Hitch> {
        let tool = self.setup.toolchain.linker(self.steps.target(target));
        let (mut inputs, mut list) = (Vec::new(), String::new());
        for step in self.steps.objects(target) {
            let object = self.output(step, 0)?;
            list.extend([&beside(object), "\n"]);
            inputs.push(Input {
                label: format!("the object of {}", self.steps.describe(step).name),
                content: Content::Blob(object),
            });
        }
        let mut arguments = vec![format!("@{OBJECTS}")];
        arguments.extend(harness::link_argument(&self.steps.target(target).tests));
        // Like `sfn`, drop what a program does not use, but keep the runtime's interface whole.
        if self.steps.profile == Profile::Release {
            arguments.push("--gc-sections".to_owned());
            for &module in &self.steps.program(target).runtime {
                let defined = self.defined(Unit::of(module), build_dir)?;
                let kept = defined.lines().filter(|name| name.contains("sfn"));
                list.extend(kept.flat_map(|name| ["--undefined=", name, "\n"]));
            }
        }
        inputs.push(Input::text("", OBJECTS, list));
        Ok(Recipe {
            tool: tool.ok_or_else(|| Hitch::Said("no linker was looked for".to_owned()))?,
            arguments,
            inputs,
        })
    }

    fn defined(&self, unit: Unit, build_dir: &BuildDir) -> Result<String, Hitch> {
        let blob = self.output(Step::Lower(unit), 1)?;
        let names = build_dir
            .read(blob)
            .and_then(|it| String::from_utf8(it).ok());
        names.ok_or(Hitch::Lost(blob))
    }

    fn output(&self, step: Step, place: usize) -> Result<Blob, Hitch> {
        let output = self.graph.outputs_of(step).get(place).copied();
        output.ok_or_else(|| {
            Hitch::Said("a cached result is incomplete; run `sfnd cache clear`".to_owned())
        })
    }
}

impl Step {
    /// Whether its [outputs](Self::outputs) are anything but the one file that its process writes.
    pub(super) fn derives_outputs(self) -> bool {
        matches!(self, Self::Stage(_) | Self::Lower(_))
    }

    pub(super) fn output_count(self) -> usize {
        if matches!(self, Self::Lower(_)) { 2 } else { 1 }
    }

    /// The files to keep, once its process has succeeded.
    pub(super) fn outputs(self, sandbox: &Path) -> io::Result<Vec<PathBuf>> {
        let (output, derived) = (sandbox.join(OUTPUT), sandbox.join("derived"));
        if !fs::metadata(&output).is_ok_and(|it| it.len() > 0) {
            return Err(io::Error::other(
                "the tool reported success, but wrote nothing",
            ));
        }
        let text = || fs::read(&output).map(|bytes| crate::bytes::to_text(&bytes).into_owned());
        match self {
            Self::Stage(_) => {
                let interface = postcard::to_stdvec(&Interface::cut(&text()?));
                fs::write(&derived, interface.map_err(io::Error::other)?)?;
                Ok(vec![derived])
            }
            Self::Lower(_) => {
                fs::write(&derived, defined_functions(&text()?))?;
                Ok(vec![output, derived])
            }
            _ => Ok(vec![output]),
        }
    }
}

/// Those that other objects can call, one on each line.
fn defined_functions(ir: &str) -> String {
    let headers = ir.lines().filter_map(|line| line.strip_prefix("define "));
    let public = headers.filter(|it| !it.starts_with("internal ") && !it.starts_with("private "));
    let names = public.filter_map(|header| Some(header.split_once('@')?.1.split_once('(')?.0));
    names.flat_map(|name| [name, "\n"]).collect()
}
