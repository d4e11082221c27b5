//! What a module is compiled from when its calls are counted.

use sfnd_cache::{Blob, BuildDir};
use sfnd_resolve::is_test_file;

use super::recipes::IR;
use super::steps::Unit;
use super::{Build, StepError};
use crate::ir::{self, Corrections};
use crate::recipe::Input;
use crate::{bytes, coverage};

impl Build<'_> {
    /// `None` where nothing is counted, so that the object is that of any other build. `reporting` is
    /// its IR, if that has other additions.
    pub(super) fn counting_ir(
        &self,
        unit: Unit,
        (blob, corrections, table): (Blob, &Corrections, &str),
        reporting: Option<&str>,
        build_dir: &BuildDir,
    ) -> Result<Option<Input>, StepError> {
        if !self.setup.options.counts_calls || is_test_file(&self.steps.module(unit.module).path) {
            return Ok(None);
        }
        let redirected;
        let text = match reporting {
            Some(text) => text.into(),
            None => {
                let lowered = build_dir.read(blob).ok_or(StepError::Lost(blob))?;
                redirected = ir::redirected(lowered, corrections);
                bytes::to_text(&redirected)
            }
        };
        let counting =
            coverage::instrumented(self.steps.plan, unit.module, &self.steps.slug(unit), &text);
        Ok(counting.map(|it| Input::text("its IR, which counts calls", IR, it + table)))
    }
}
