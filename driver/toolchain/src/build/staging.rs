//! Interfaces are staged when some process is about to be shown them, and without their bodies.

use sfnd_cache::BuildDir;
use sfnd_protocol::Division;

use super::steps::Step;
use super::{ActionId, Build, StepError};
use crate::Lowering;
use crate::context::Half;
use crate::probes::Assumption;

impl Build<'_> {
    /// Makes a step wait until these can be shown.
    pub(super) fn stage_all(
        &mut self,
        id: ActionId,
        mut halves: Vec<(u32, Half)>,
        build_dir: &BuildDir,
    ) -> Result<(), StepError> {
        halves.retain(|it| !self.interfaces.has(*it));
        halves.sort_unstable();
        halves.dedup();
        // The second time, for the whole of each module of which `sfn` refused a half.
        for _ in 0..2 {
            self.wait_for(id, halves.iter().map(|it| self.staging(*it)).collect())?;
        }
        for half in halves {
            let blob = self.output(self.staging(half))?;
            let assembly = build_dir.read(blob);
            let assembly = assembly.and_then(|it| postcard::from_bytes(&it).ok());
            (self.interfaces).add(half, assembly.ok_or(StepError::Lost(blob))?);
        }
        Ok(())
    }

    fn staging(&self, (module, half): (u32, Half)) -> Step {
        let step = Step::Stage(module, Some(half));
        let is_whole = self.steps.lowering == Lowering::Whole
            || self
                .setup
                .toolchain
                .findings
                .refute(Assumption::CutInterfaces)
            || self.steps.plan.code[module as usize].division == Division::Doubted
            || (self.graph.is_done(step) && self.graph.outputs_of(step).is_empty());
        if is_whole {
            Step::Stage(module, None)
        } else {
            step
        }
    }
}
