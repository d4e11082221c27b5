//! A record in front of a compile whose recipe is made from the text of the IR. With it an object is
//! found without that text being fetched, read or instrumented.
//!
//! Key: our edition, clang, the IR, and all else that a compile's recipe is made from.

use sfnd_cache::{BuildDir, Digest, Hasher};
use sfnd_runner::Suite;

use super::lookups::whole;
use super::steps::{Step, Unit};
use super::waiting::Wait;
use super::{ActionId, Build, StepError};
use crate::EDITION;
use crate::context::symbols;

impl Build<'_> {
    pub(super) fn start_compile(
        &mut self,
        id: ActionId,
        unit: Unit,
        build_dir: &mut BuildDir,
        suite: &mut Suite<ActionId>,
    ) -> Result<(), StepError> {
        let (step, ir) = (Step::Compile(unit), self.output(Step::Lower(unit))?);
        let key = self.object_key(unit, ir.digest);
        self.object_keys.insert(unit, key);
        let reuses = self.bypass(id, step, &self.setup.toolchain.clang).is_none();
        if let Some(key) = key.filter(|_| reuses) {
            if let Some(object) = self.setup.cache.lookup(key) {
                self.statistics.reused += 1;
                self.compiled.insert(unit, ir);
                self.graph.complete(id, object);
                return Ok(());
            }
            if self.is_absent(ir) {
                self.await_answer(id, whole(key), Wait::AnswerFirst)?;
            }
        }
        self.start(id, step, build_dir, suite)
    }

    /// For a compile that is done, and of which clang had nothing to say.
    pub(super) fn record_object(&self, unit: Unit) {
        let stores = self.setup.options.stores && self.setup.toolchain.clang.is_identified();
        if let Some(key) = self
            .object_keys
            .get(&unit)
            .copied()
            .flatten()
            .filter(|_| stores)
        {
            (self.setup.cache).store_again(key, self.graph.outputs_of(Step::Compile(unit)));
        }
    }

    /// `None` if the recipe needs no text, or rests on more than this covers.
    fn object_key(&self, unit: Unit, ir: Digest) -> Option<Digest> {
        let waived = self.instrumenting.waived.get(&unit);
        let is_covered = !self.setup.options.counts_calls && waived.is_none_or(Vec::is_empty);
        let is_instrumented = self.is_instrumented(unit);
        if !is_covered || !is_instrumented && unit.test.is_none() {
            return None;
        }
        let (plan, module) = (self.steps.plan, self.steps.module(unit.module));
        let code = &plan.code[unit.module as usize];
        let made_from = (
            (module.digest, &module.slug, self.steps.slug(unit)),
            (self.steps.profile as u8, is_instrumented),
            symbols::corrections(plan, self.selections.of(unit.module)),
            (&code.requirements, &code.inspection),
            Vec::from_iter(code.names.iter().map(|it| &it.name)),
            unit.test.map(|it| &self.steps.target(it).tests),
        );
        let mut key = Hasher::new(EDITION);
        key.add(self.setup.toolchain.clang.digest).add(ir);
        Some(key.add(postcard::to_stdvec(&made_from).ok()?).finish())
    }
}
