//! The step that holds a module's IR to its source. It runs no process and keeps no result, so IR from
//! the cache is audited as new IR is.

use sfnd_cache::BuildDir;
use sfnd_protocol::{DefinitionKind, Diagnostic, Position, Requirement, RequirementKind, Severity};

use super::steps::{Step, Unit};
use super::{Build, StepError};
use crate::audit::{Finding, audit};
use crate::bytes;
use crate::context::{Methods, Rewritten};
use crate::sources::Lines;

/// Code that can be reached, and that `sfn` left out.
#[derive(Debug)]
pub struct Dropped {
    pub position: Position,
    /// The name of the test that holds it.
    pub test: Option<String>,
    pub message: String,
}

impl Build<'_> {
    pub(super) fn audit(&self, unit: Unit, build_dir: &BuildDir) -> Result<(), StepError> {
        let (plan, selection) = (self.steps.plan, self.selections.of(unit.module));
        let blob = self.output(Step::Lower(unit))?;
        let ir = build_dir.read(blob).ok_or(StepError::Lost(blob))?;
        let source = self.sources.get(unit.module)?;
        let given = Rewritten::of(
            plan,
            unit.module,
            &source,
            &Methods::of(plan, selection).to_qualify,
        );
        let (code, lines) = (&plan.code[unit.module as usize], Lines::of(&given.bytes));
        let findings = audit(code, &bytes::to_text(&ir), |it| {
            lines.position(given.offset(source.range(it).start))
        });
        if findings.is_empty() {
            return Ok(());
        }

        let (mut dropped, mut diagnostics) = (Vec::new(), Vec::new());
        let lines = Lines::of(&source.bytes);
        for finding in findings {
            let (requirement, error_code, message, help) = describe(&finding);
            let location = lines.location(source.range(requirement.range));
            let holder = &code.definitions[requirement.definition as usize];
            if matches!(finding, Finding::Dropped { .. }) {
                dropped.push(Dropped {
                    position: location.start,
                    test: (holder.kind == DefinitionKind::Test).then(|| holder.name.clone()),
                    message: message.clone(),
                });
            }
            diagnostics.push(Diagnostic {
                code: error_code.to_owned(),
                severity: Severity::Error,
                producer: "audit".to_owned(),
                path: self.steps.module(unit.module).path.clone(),
                message,
                location: Some(location),
                related: None,
                help: Some(help.to_owned()),
                suggestion: None,
            });
        }
        Err(StepError::Unsound {
            dropped,
            diagnostics,
        })
    }
}

/// Its code, message and help.
fn describe<'p>(finding: &Finding<'p>) -> (&'p Requirement, &'static str, String, &'static str) {
    match *finding {
        Finding::Dropped {
            requirement,
            ref instance,
        } => {
            let what = match requirement.kind {
                RequirementKind::Assert => "this `assert`",
            };
            let copy = instance.as_ref().map(|it| format!(" for `<{it}>`"));
            let message = format!(
                "`sfn` leaves {what} out{}, so it would never run",
                copy.unwrap_or_default()
            );
            let help = "`sfn` cannot compile its condition, or that of a statement around it; check the \
                        types, or compute the condition in a `let` to get its error";
            (requirement, "D0601", message, help)
        }
        Finding::Unmarked(requirement) => {
            let message = "this `sfn` marks an `assert` in a way that sfnd does not know, so nothing \
                           shows that it would run";
            let help = "upgrade sfnd, or use the command of `sfn` itself";
            (requirement, "D0602", message.to_owned(), help)
        }
    }
}
