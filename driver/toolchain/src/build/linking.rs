//! What a program is linked from: the modules that it reaches, each lowered as far as it does.

use sfnd_runner::Outcome;

use super::failure::printed;
use super::steps::{Step, Unit};
use super::{ActionId, Build, StepError};
use crate::{Lowering, Profile, harness, ir, parts, report};

impl Build<'_> {
    /// Makes a link wait until it has its objects, and notes them.
    pub(super) fn gather_objects(&mut self, id: ActionId, target: usize) -> Result<(), StepError> {
        let (program, entry) = (self.steps.program(target), self.steps.entry(target));
        let unit_of = |module| {
            Some(entry)
                .filter(|it| it.module == module)
                .unwrap_or(Unit::of(module))
        };
        let mut roots = Vec::from_iter(
            self.missed
                .get(&target)
                .into_iter()
                .flatten()
                .map(|it| &**it),
        );
        match self.steps.profile {
            Profile::Test => roots.extend(parts::mentions(harness::MAIN)),
            // It need not be in the entry.
            Profile::Release => roots.push("main"),
        }
        if self.steps.reports_failures {
            roots.extend(report::NEEDED);
        }
        let closure = (self.reach).closure(program, &roots, |it| self.lowered.get(&unit_of(it)));
        let mut lacking = Vec::from_iter(closure.lacking);
        lacking.sort_unstable();
        for unit in lacking.iter().copied().map(unit_of) {
            if self.lowered.remove(&unit).is_some() {
                self.graph.reopen(Step::Lower(unit), id);
                self.graph.reopen(Step::Audit(unit), id);
            }
        }
        self.wait_for(
            id,
            lacking
                .into_iter()
                .map(|it| Step::Lower(unit_of(it)))
                .collect(),
        )?;

        let mut objects = self.steps.objects(target);
        objects.retain(|step| match (step, self.steps.lowering) {
            (Step::Compile(unit), Lowering::Reached) => closure.used.contains(&unit.module),
            _ => true,
        });
        for &step in &objects {
            if let Step::Compile(unit) = step
                && self.compiled.get(&unit) != self.graph.outputs_of(Step::Lower(unit)).first()
            {
                self.graph.reopen(step, id);
            }
        }
        self.wait_for(id, objects.clone())?;
        self.objects.insert(target, objects);
        Ok(())
    }

    /// Whether a link that failed named code that was left out, as it does when a library calls the
    /// program. That code is then reached from the start.
    pub(super) fn has_missed_code(&mut self, target: usize, outcome: &Outcome) -> bool {
        let said = printed(outcome);
        let lines = said.lines().filter(|it| it.contains("undefined"));
        let words = lines.flat_map(|it| it.split([' ', '`'])).map(ir::symbol_at);
        let missed = self.missed.entry(target).or_default();
        let before = missed.len();
        missed.extend(words.filter(|it| self.reach.knows(it)).map(str::to_owned));
        self.steps.lowering == Lowering::Reached && missed.len() > before
    }
}
