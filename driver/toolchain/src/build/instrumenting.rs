//! What a build adds to a program so that it can [report](crate::report) its failures.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_cache::{Blob, BuildDir};
use sfnd_protocol::DefinitionKind;

use super::steps::{Step, Unit};
use super::{Build, StepError};
use crate::ir::{self, Corrections};
use crate::probes::Assumption;
use crate::recipe::{Input, OUTPUT, Recipe};
use crate::report::{self, Unverified};
use crate::sources::Lines;
use crate::{Profile, bytes, instrument, places};

const REPORTER: &str = "reporter.c";

#[derive(Default)]
pub struct State {
    /// The places of the asserts that `sfn` left out, and was allowed to.
    pub waived: FxHashMap<Unit, Vec<usize>>,
    /// Those that clang has refused. They are compiled as `sfn` wrote them, which gives either an
    /// object or an error that is not of our making.
    refused: FxHashSet<Unit>,
}

impl<'p> Build<'p> {
    /// A unit's IR with its calls redirected and our additions, if it gets any.
    pub(super) fn instrumented(
        &self,
        unit: Unit,
        lowered: Blob,
        corrections: &Corrections,
        build_dir: &BuildDir,
    ) -> Result<Option<String>, StepError> {
        let unverified = self.unverified(unit)?;
        let is_instrumented = self.is_instrumented(unit);
        if !is_instrumented && unverified.is_empty() {
            return Ok(None);
        }
        let ir = build_dir.read(lowered).ok_or(StepError::Lost(lowered))?;
        let ir = ir::redirected(ir, corrections);
        let mut ir = bytes::to_text(&ir).into_owned();
        if is_instrumented {
            let code = &self.steps.plan.code[unit.module as usize];
            let (slug, source) = (
                &self.steps.module(unit.module).slug,
                self.sources.get(unit.module)?,
            );
            ir = instrument::asserts(&ir, slug, code, &source);
            if self.steps.profile == Profile::Release {
                ir = instrument::with_line_tables(&ir);
            }
        }
        Ok(Some(ir + &instrument::unverified(&unverified)))
    }

    /// Whether a step that has failed is worth running again, without our additions.
    pub(super) fn forgo_instrumenting(&mut self, step: Step) -> bool {
        matches!(step, Step::Compile(unit)
            if self.is_instrumented(unit) && self.instrumenting.refused.insert(unit))
    }

    pub(super) fn compile_reporter(&self) -> Recipe<'p> {
        let language = ["-x", "c", "-std=gnu11", "-nostdinc", "-ffreestanding"];
        let code = [
            "-O1",
            "-funwind-tables",
            "-ffunction-sections",
            "-fno-stack-protector",
            "-w",
        ];
        let arguments = [&code[..], &["-c", "-o", OUTPUT], &language, &[REPORTER]].concat();
        Recipe {
            tool: &self.setup.toolchain.clang,
            arguments: arguments.into_iter().map(str::to_owned).collect(),
            inputs: vec![Input::text("its source", REPORTER, report::REPORTER)],
        }
    }

    pub(super) fn reporter_link_arguments(&self) -> impl Iterator<Item = String> {
        let wrapped = report::WRAPPED.iter();
        let wrapped = wrapped.filter(|_| self.steps.reports_failures);
        wrapped.map(|it| format!("--wrap={it}"))
    }

    pub(super) fn is_instrumented(&self, unit: Unit) -> bool {
        let code = &self.steps.plan.code[unit.module as usize];
        self.steps.reports_failures
            && !self.setup.toolchain.findings.refute(Assumption::Values)
            && !self.instrumenting.refused.contains(&unit)
            && !places::is_runtime(self.steps.module(unit.module))
            && (self.steps.profile == Profile::Release || !code.requirements.is_empty())
    }

    fn unverified(&self, unit: Unit) -> Result<Vec<Unverified>, StepError> {
        let waived = self.instrumenting.waived.get(&unit);
        let Some(waived) =
            waived.filter(|it| !it.is_empty() && self.steps.profile == Profile::Test)
        else {
            return Ok(Vec::new());
        };
        let code = &self.steps.plan.code[unit.module as usize];
        let source = self.sources.get(unit.module)?;
        let lines = Lines::of(&source.bytes);
        let cases = unit.test.map(|it| &self.steps.target(it).tests.cases);
        let unverified = waived.iter().filter_map(|place| {
            let requirement = &code.requirements[*place];
            let holder = &code.definitions[requirement.definition as usize];
            let is_test = holder.kind == DefinitionKind::Test;
            // No test of an imported file runs.
            (!is_test || cases.is_some()).then(|| Unverified {
                module: self.steps.module(unit.module).slug.clone(),
                position: lines.position(source.range(requirement.range).start),
                case: (cases.filter(|_| is_test))
                    .and_then(|all| all.iter().position(|it| it.name == holder.name)),
            })
        });
        Ok(unverified.collect())
    }
}
