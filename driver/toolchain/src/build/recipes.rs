//! What each step reads, runs and gives.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};
use sfnd_cache::{Blob, BuildDir};

use super::steps::{Step, Unit};
use super::{Build, StepError};
use crate::context::{Assembly, symbols};
use crate::recipe::{Content, Input, OUTPUT, Recipe, beside};
use crate::{Lowering, Profile, bytes, harness};

pub const IR: &str = "source.ll";
const OBJECTS: &str = "objects";

impl<'p> Build<'p> {
    /// Everything that the step needs must be done.
    pub(super) fn recipe(
        &mut self,
        step: Step,
        build_dir: &BuildDir,
    ) -> Result<Recipe<'p>, StepError> {
        match step {
            Step::Stage(module, half) => self.stage(module, half),
            Step::Emit(unit, None) => self.emit_whole(unit),
            Step::Emit(unit, Some(part)) => {
                self.emit_part(unit, &self.parts[part as usize].members)
            }
            Step::Compile(unit) => {
                self.compiled.insert(unit, self.output(Step::Lower(unit))?);
                self.compile(unit, build_dir)
            }
            Step::Harness => Ok(self.clang(Input::text("its source", IR, harness::MAIN))),
            Step::Reporter => Ok(self.compile_reporter()),
            Step::Link(target) => self.link(target, build_dir),
            Step::Lower(_) | Step::Audit(_) | Step::Deliver(_) => {
                Err(StepError::Failed("it runs no tool".to_owned()))
            }
        }
    }

    /// What this reads must be part of the key in [`compiling`](super::compiling).
    fn compile(&self, unit: Unit, build_dir: &BuildDir) -> Result<Recipe<'p>, StepError> {
        let (plan, ir) = (self.steps.plan, self.output(Step::Lower(unit))?);
        let table = match unit.test {
            None => String::new(),
            Some(target) => {
                let (tests, slug) = (&self.steps.target(target).tests, self.steps.slug(unit));
                let text = build_dir.read(ir).ok_or(StepError::Lost(ir))?;
                let code = &plan.code[unit.module as usize];
                harness::table(tests, &slug, code, &bytes::to_text(&text))
                    .map_err(StepError::Failed)?
            }
        };
        let corrections = symbols::corrections(plan, self.selections.of(unit.module));
        let reporting = self.instrumented(unit, ir, &corrections, build_dir)?;
        let lowered = (ir, &corrections, table.as_str());
        if let Some(counting) = self.counting_ir(unit, lowered, reporting.as_deref(), build_dir)? {
            return Ok(self.clang(counting));
        }
        Ok(self.clang(Input {
            label: "its IR".to_owned(),
            content: match reporting {
                Some(text) => Content::Text(IR.to_owned(), (text + &table).into()),
                None => Content::Ir(IR.to_owned(), ir, corrections, table),
            },
        }))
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

    fn link(&self, target: usize, build_dir: &BuildDir) -> Result<Recipe<'p>, StepError> {
        let tool = self.setup.toolchain.linker(self.steps.target(target));
        let (mut inputs, mut list) = (Vec::new(), String::new());
        for &step in self.objects.get(&target).into_iter().flatten() {
            let object = self.output(step)?;
            list.extend([&beside(object), "\n"]);
            inputs.push(Input {
                label: format!("the object of {}", self.steps.describe(step).name),
                content: Content::Blob(object),
            });
        }
        let mut arguments = vec![format!("@{OBJECTS}")];
        arguments.extend(harness::link_argument(&self.steps.target(target).tests));
        arguments.extend(self.reporter_link_arguments());
        // An object may hold functions that only other programs reach, without what those call.
        if self.steps.profile == Profile::Release || self.steps.lowering == Lowering::Reached {
            arguments.push("--gc-sections".to_owned());
        }
        // Like `sfn`, keep the runtime's interface whole.
        if self.steps.profile == Profile::Release && self.steps.lowering != Lowering::Reached {
            for &module in &self.steps.program(target).runtime {
                let defined = self.defined(module, build_dir)?;
                let kept = defined.iter().filter(|name| name.contains("sfn"));
                list.extend(kept.flat_map(|name| ["--undefined=", name, "\n"]));
            }
        }
        inputs.push(Input::text("", OBJECTS, list));
        Ok(Recipe {
            tool: tool.ok_or_else(|| StepError::Failed("no linker was looked for".to_owned()))?,
            arguments,
            inputs,
        })
    }

    /// The symbols that a module's object gives to others.
    fn defined(&self, module: u32, build_dir: &BuildDir) -> Result<Vec<String>, StepError> {
        let blob = self.output(Step::Compile(Unit::of(module)))?;
        let bytes = build_dir.read(blob).ok_or(StepError::Lost(blob))?;
        let read = object::File::parse(&*bytes).and_then(|object| {
            let defined = object
                .symbols()
                .filter(|it| it.is_global() && !it.is_undefined());
            defined.map(|it| it.name().map(str::to_owned)).collect()
        });
        read.map_err(|error| {
            let slug = &self.steps.module(module).slug;
            StepError::Failed(format!("clang's object for {slug} cannot be read: {error}"))
        })
    }

    pub(super) fn output(&self, step: Step) -> Result<Blob, StepError> {
        let output = self.graph.outputs_of(step).first().copied();
        output.ok_or_else(|| {
            StepError::Failed("a cached result is incomplete; run `sfnd cache clear`".to_owned())
        })
    }
}

impl Step {
    /// Whether its [output](Self::output) is anything but the file that its process writes.
    pub(super) fn derives_output(self) -> bool {
        matches!(self, Self::Stage(..))
    }

    /// The file to keep, once its process has succeeded.
    pub(super) fn output(self, sandbox: &Path) -> io::Result<PathBuf> {
        let (output, derived) = (sandbox.join(OUTPUT), sandbox.join("derived"));
        if !fs::metadata(&output).is_ok_and(|it| it.len() > 0) {
            return Err(io::Error::other(
                "the tool reported success, but wrote nothing",
            ));
        }
        if !self.derives_output() {
            return Ok(output);
        }
        let assembly = Assembly::read(&bytes::to_text(&fs::read(&output)?));
        fs::write(
            &derived,
            postcard::to_stdvec(&assembly).map_err(io::Error::other)?,
        )?;
        Ok(derived)
    }
}
