//! Gives each failure of a test file its place and its details.

use std::fs;
use std::path::Path;

use sfnd_protocol::Target;

use super::{Assertion, Details, Results, Status};
use crate::Setup;
use crate::report::Explainer;

impl Results {
    /// It reads nothing, and asks nothing, unless the `program` has told of a failure.
    pub fn explain(&mut self, setup: &Setup, target: &Target, program: &Path) {
        for verdict in self
            .verdicts
            .iter_mut()
            .filter(|it| it.status == Status::Failed)
        {
            if let Some(assertion) = verdict.assertion.as_mut().filter(|it| it.line == 0) {
                (assertion.line, assertion.column) = (target.tests.cases[verdict.case].line, 1);
            }
        }
        let is_due = |it: &Details| it.evidence.is_some() || it.module.is_some();
        let assertions = self.verdicts.iter_mut().flat_map(|it| &mut it.assertion);
        let assertions = assertions.chain(self.crash.as_deref_mut());
        let assertions = Vec::from_iter(assertions.filter(|it| is_due(&it.details)));
        let hooks = Vec::from_iter(
            self.hook_failures
                .iter_mut()
                .filter(|it| is_due(&it.details)),
        );
        if assertions.is_empty() && hooks.is_empty() {
            return;
        }

        let asked = target
            .program
            .is_none()
            .then(|| setup.observer.plan_of(target));
        let asked = asked.flatten();
        let (plan, target) = (asked.as_ref())
            .and_then(|plan| Some((plan, plan.targets.first()?)))
            .filter(|it| it.1.digest == target.digest)
            .unwrap_or((setup.plan, target));
        let program = fs::read(program).unwrap_or_default();
        let shorten = |path: &str| setup.observer.shorten(path);
        let explainer = Explainer::new(plan, target, &program, &shorten);
        assertions.into_iter().for_each(|it| it.explain(&explainer));
        for details in hooks.into_iter().map(|it| &mut it.details) {
            let evidence = details.evidence.take().unwrap_or_default();
            details.text = explainer.explain(&evidence).text;
        }
    }
}

impl Assertion {
    fn explain(&mut self, explainer: &Explainer) {
        self.file = (self.details.module.take())
            .map(|it| explainer.path_of(&it))
            .or(self.file.take());
        let Some(evidence) = self.details.evidence.take() else {
            return;
        };
        let explanation = explainer.explain(&evidence);
        if let Some((path, position)) = explanation.place {
            (self.file, self.line, self.column) = (Some(path), position.line, position.column);
        }
        self.details.text = explanation.text;
    }
}
