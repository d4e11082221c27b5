//! The probes that only read what `sfn emit` gives. None of it comes from the cache, where a module
//! that was once lowered whole by accident would stay so.

use rustc_hash::FxHashSet;
use sfnd_protocol::{BuildPlan, Goal};

use super::{Assumption, ProbeError, Probing, Units, reason};
use crate::audit::traces::{self, DROPPED_CODE};
use crate::build::{Step, Survey, Unit};
use crate::context::{Assembly, Declaration, Half, own_name, symbols};
use crate::{LoweredModule, Lowering, Reuse, difference, ir};

type Verdict = Result<(), String>;

impl Probing<'_> {
    /// Gives whether a program can be built at all.
    pub(super) fn read_outputs(&mut self) -> Result<bool, ProbeError> {
        let (plan, units) = (self.plan, self.units);
        let (leaf, all) = (units.leaf.module, units.all());
        let stages = [None, Some(Half::Types), Some(Half::Functions)];
        let stages = stages.map(|it| Step::Stage(leaf, it));
        let goals = [stages, all.map(Step::Audit)].concat();
        let (verdicts, whole) = self.survey(Lowering::Whole, &goals, |survey| {
            let verdicts = [
                (Assumption::Emit, emit(survey, units.leaf)),
                (Assumption::Interfaces, interfaces(survey, plan, units)),
                (
                    Assumption::Symbols,
                    each(units, |it| symbols(survey, plan, it)),
                ),
                (
                    Assumption::Asserts,
                    each(units, |it| audit(survey, it, false)),
                ),
                (Assumption::Branches, branches(survey, units)),
                (
                    Assumption::CutInterfaces,
                    cut_interfaces(survey, plan, leaf),
                ),
            ];
            (verdicts, all.map(|it| survey.module(it)))
        })?;
        for (assumption, verdict) in verdicts {
            if !self.find(assumption, verdict) && assumption.is_needed_for(Goal::Build) {
                return Ok(false);
            }
        }

        let verdict = self.survey(Lowering::Everything, &all.map(Step::Lower), |survey| {
            let mut pairs = whole.iter().zip(all);
            pairs.try_for_each(|(whole, unit)| parts(whole, survey.module(unit)))
        })?;
        self.find(Assumption::Parts, verdict);
        Ok(true)
    }

    fn survey<T>(
        &mut self,
        lowering: Lowering,
        goals: &[Step],
        read: impl FnOnce(&Survey) -> T,
    ) -> Result<T, ProbeError> {
        let (setup, suite) = self.setup(lowering, Reuse::None);
        let survey = Survey::towards(setup, |_, _| goals.to_vec(), true, suite)?;
        let (found, was_disturbed) = (read(&survey), survey.build.was_disturbed);
        drop(survey);
        self.was_disturbed |= was_disturbed;
        self.go_on().map(|()| found)
    }
}

fn each(units: Units, probe: impl FnMut(Unit) -> Verdict) -> Verdict {
    units.all().into_iter().try_for_each(probe)
}

fn succeeded(survey: &Survey, step: Step) -> Verdict {
    survey.failure(step).map_or(Ok(()), |it| Err(reason(it)))
}

fn ir_of(survey: &Survey, unit: Unit) -> Result<String, String> {
    succeeded(survey, Step::Lower(unit))?;
    let ir = survey
        .module(unit)
        .ir
        .filter(|it| ir::functions(it).next().is_some());
    ir.ok_or_else(|| "it gave no LLVM IR".to_owned())
}

fn emit(survey: &Survey, leaf: Unit) -> Verdict {
    succeeded(survey, Step::Stage(leaf.module, None))?;
    ir_of(survey, leaf).map(drop)
}

/// We find each declaration in what it writes, and it takes what we make of those.
fn interfaces(survey: &Survey, plan: &BuildPlan, units: Units) -> Verdict {
    let whole = survey.interface(units.leaf.module, None);
    for id in plan.definitions_of(units.leaf.module) {
        declaration(&whole, &own_name(plan, id))?;
    }
    each(units, |it| ir_of(survey, it).map(drop))
}

fn cut_interfaces(survey: &Survey, plan: &BuildPlan, module: u32) -> Verdict {
    let whole = survey.interface(module, None);
    for id in plan.definitions_of(module) {
        let half = survey.interface(module, Some(Half::of(plan.definition(id).kind)));
        let name = own_name(plan, id);
        if declaration(&half, &name)? != declaration(&whole, &name)? {
            return Err(format!("`{name}` differs"));
        }
    }
    Ok(())
}

fn declaration<'a>(interface: &'a Option<Assembly>, name: &str) -> Result<&'a Declaration, String> {
    let mut declarations = interface.iter().flat_map(|it| &it.declarations);
    (declarations.find(|it| it.name == name)).ok_or_else(|| format!("the interface lacks `{name}`"))
}

fn symbols(survey: &Survey, plan: &BuildPlan, unit: Unit) -> Verdict {
    let (ir, slug) = (ir_of(survey, unit)?, survey.slug(unit));
    let defined = FxHashSet::from_iter(ir::functions(&ir).map(|it| it.symbol));
    let definitions = plan.definitions_of(unit.module);
    let mut predicted = definitions.flat_map(|it| symbols::defined_by(plan, it, &slug));
    let missing = predicted.find(|it| !defined.contains(&**it));
    missing.map_or(Ok(()), |it| Err(format!("the IR lacks `{it}`")))
}

/// The sample drops nothing, so whatever the audit finds is its own mistake.
fn audit(survey: &Survey, unit: Unit, is_of_branches: bool) -> Verdict {
    let failure = survey.failure(Step::Audit(unit));
    let failure =
        failure.filter(|it| it.hints.iter().any(|it| it.code == DROPPED_CODE) == is_of_branches);
    failure.map_or(Ok(()), |it| Err(reason(it)))
}

fn branches(survey: &Survey, units: Units) -> Verdict {
    match traces::is_recognised(&ir_of(survey, units.leaf)?) {
        true => each(units, |it| audit(survey, it, true)),
        false => Err("no function starts with the label that sfnd knows".to_owned()),
    }
}

fn parts(whole: &LoweredModule, parts: LoweredModule) -> Verdict {
    match whole.ir.as_ref().zip(parts.ir.as_ref()) {
        Some((whole, ir)) if !parts.is_whole => difference(whole, ir)
            .map(drop)
            .map_err(|name| format!("`{name}` differs")),
        _ => Err(parts
            .reason
            .unwrap_or_else(|| "a module was not lowered in parts".to_owned())),
    }
}
