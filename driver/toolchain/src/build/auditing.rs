//! The step that holds a module's IR to its source. It runs no process, and IR from the cache is
//! audited as new IR is.
//!
//! A clean result is recorded, so that the IR need not be read or fetched again. Key: our edition, the
//! IR, and all that is asked of it.

use sfnd_cache::{Blob, BuildDir, Digest, Hasher};
use sfnd_protocol::{
    ByteRange, DefinitionId, DefinitionKind, Diagnostic, Location, ModuleCode, OperationKind,
    Position, Severity,
};

use super::lookups::whole;
use super::steps::{Step, Unit};
use super::waiting::Wait;
use super::{ActionId, Build, StepError};
use crate::audit::asserts::{self, Finding};
use crate::audit::traces::{self, DROPPED_CODE, Missing};
use crate::context::{Methods, Rewritten, symbols};
use crate::parts::{Member, Members};
use crate::probes::Assumption;
use crate::sources::Lines;
use crate::{EDITION, bytes};

/// Code that can be reached, and that `sfn` left out.
#[derive(Debug)]
pub struct Dropped {
    pub position: Position,
    /// The name of the test that holds it.
    pub test: Option<String>,
    pub message: String,
}

struct Fault {
    code: &'static str,
    range: ByteRange,
    definition: Option<u32>,
    /// Unset where we cannot tell.
    is_dropped: bool,
    alternative: Option<ByteRange>,
    message: String,
    help: &'static str,
}

impl Build<'_> {
    pub(super) fn audit(
        &mut self,
        id: ActionId,
        unit: Unit,
        build_dir: &BuildDir,
    ) -> Result<(), StepError> {
        let members = self.lowered.get(&unit).and_then(|it| it.members.as_ref());
        let waived = match self.audit_ir(unit, self.output(Step::Lower(unit))?, members, build_dir)
        {
            Err(StepError::Unrecorded(key, ir)) => {
                self.await_answer(id, whole(key), Wait::AnswerFirst)?;
                return Err(StepError::Lost(ir));
            }
            audited => audited?,
        };
        self.instrumenting.waived.insert(unit, waived);
        Ok(())
    }

    /// Whether some IR lacks nothing, not even what it is allowed to.
    pub(super) fn is_complete(
        &self,
        unit: Unit,
        blob: Blob,
        members: Option<&Members>,
        build_dir: &BuildDir,
    ) -> bool {
        (self.audit_ir(unit, blob, members, build_dir)).is_ok_and(|waived| waived.is_empty())
    }

    /// `members` are those that the IR has, unless it is of the whole. Gives the places of the asserts
    /// that it lacks, and is allowed to.
    fn audit_ir(
        &self,
        unit: Unit,
        blob: Blob,
        members: Option<&Members>,
        build_dir: &BuildDir,
    ) -> Result<Vec<usize>, StepError> {
        let (plan, selection) = (self.steps.plan, self.selections.of(unit.module));
        let (code, module) = (
            &plan.code[unit.module as usize],
            self.steps.module(unit.module),
        );
        if code.requirements.is_empty() && code.traces.is_empty() {
            return Ok(Vec::new());
        }
        let is_lowered = |range: ByteRange| {
            members.is_none_or(|members| {
                let next =
                    (code.definitions).partition_point(|it| it.extent.range.end <= range.start);
                let (module, index) = (unit.module, next as u32);
                next == code.definitions.len()
                    || members.contains(&Member::of(plan, DefinitionId { module, index }))
            })
        };
        let requirements =
            Vec::from_iter(code.requirements.iter().filter(|it| is_lowered(it.range)));
        let is_counted = !self.setup.toolchain.findings.refute(Assumption::Branches);
        let (expected, corrections) = (
            traces::expected(plan, unit.module, |it| is_counted && is_lowered(it)),
            symbols::corrections(plan, selection),
        );
        let asked = (blob, module.digest, &requirements, &expected, &corrections);
        let key = Hasher::new(EDITION).add(Digest::of_value(&asked)).finish();
        if self.setup.cache.lookup(key).is_some() {
            return Ok(Vec::new());
        }

        let ir = build_dir
            .read(blob)
            .ok_or(StepError::Unrecorded(key, blob))?;
        let (ir, source) = (bytes::to_text(&ir), self.sources.get(unit.module)?);
        let (mut faults, mut waived) = (Vec::new(), Vec::new());
        if !requirements.is_empty() {
            let to_qualify = &Methods::of(plan, selection).to_qualify;
            let given = Rewritten::of(plan, unit.module, &source, to_qualify);
            let lines = Lines::of(&given.bytes);
            let position = |it| lines.position(given.offset(source.range(it).start));
            for finding in asserts::audit(code, &ir, position) {
                match finding.waived(code) {
                    Some(place) => waived.push(place),
                    None => faults.push(of_assert(&finding)),
                }
            }
            waived.retain(|it| is_lowered(code.requirements[*it].range));
            faults.retain(|it| !it.is_dropped || is_lowered(it.range));
        }
        // One statement that is dropped is one fault, whatever it holds.
        if faults.is_empty() {
            let mut missing = traces::audit(&expected, &ir, &corrections);
            missing.retain(|it| !is_among(code, it, &waived));
            faults.extend(missing.iter().map(|it| of_operation(code, it)));
        }
        if faults.is_empty() {
            if self.setup.options.stores && waived.is_empty() {
                self.setup.cache.mark(key);
            }
            return Ok(waived);
        }

        let (mut dropped, mut diagnostics) = (Vec::new(), Vec::new());
        let lines = Lines::of(&source.bytes);
        for fault in faults {
            let location = lines.location(source.range(fault.range));
            let holder = fault.definition.map(|it| &code.definitions[it as usize]);
            if fault.is_dropped {
                let test = holder.filter(|it| it.kind == DefinitionKind::Test);
                dropped.push(Dropped {
                    position: location.start,
                    test: test.map(|it| it.name.clone()),
                    message: fault.message.clone(),
                });
            }
            diagnostics.push(Diagnostic {
                code: fault.code.to_owned(),
                severity: Severity::Error,
                producer: "audit".to_owned(),
                path: module.path.clone(),
                message: fault.message,
                location: Some(location),
                related: fault.alternative.map(|it| Location {
                    label: Some(
                        "or one as early as this, which looks the same in its output".to_owned(),
                    ),
                    ..lines.location(source.range(it))
                }),
                help: Some(fault.help.to_owned()),
                suggestion: None,
            });
        }
        Err(StepError::Unsound {
            dropped,
            diagnostics,
        })
    }
}

fn of_assert(finding: &Finding) -> Fault {
    let (requirement, code, message, help) = match *finding {
        Finding::Dropped {
            requirement,
            ref instance,
        } => {
            let copy = instance.as_ref().map(|it| format!(" for `<{it}>`"));
            let message = format!(
                "`sfn` leaves this `assert` out{}, so it would never run",
                copy.unwrap_or_default()
            );
            let help = "`sfn` cannot compile its condition, or that of a statement around it; check the \
                        types, or compute the condition in a `let` to get its error";
            (requirement, asserts::DROPPED_ASSERT_CODE, message, help)
        }
        Finding::Unmarked(requirement) => {
            let message = "this `sfn` marks an `assert` in a way that sfnd does not know, so nothing \
                           shows that it would run";
            let help = "upgrade sfnd, or use the command of `sfn` itself";
            (requirement, "D0602", message.to_owned(), help)
        }
    };
    Fault {
        code,
        range: requirement.range,
        definition: Some(requirement.definition),
        is_dropped: matches!(finding, Finding::Dropped { .. }),
        alternative: None,
        message,
        help,
    }
}

/// Whether an operation may have gone with one of some asserts, given by their places.
fn is_among(code: &ModuleCode, missing: &Missing, asserts: &[usize]) -> bool {
    let last = missing.operation.range;
    let first = missing.alternative.unwrap_or(last);
    let mut ranges = asserts.iter().map(|it| code.requirements[*it].range);
    ranges.any(|it| it.start < last.end && first.start < it.end)
}

fn of_operation(code: &ModuleCode, missing: &Missing) -> Fault {
    let what = match missing.operation.kind {
        OperationKind::Call(_) | OperationKind::MethodCall(_) => "this call",
        OperationKind::Condition => "the code under this condition",
        OperationKind::Loop => "this loop",
        OperationKind::Arm => "this arm",
    };
    Fault {
        code: DROPPED_CODE,
        range: missing.operation.range,
        definition: code.traces[missing.trace].definition,
        is_dropped: true,
        alternative: missing.alternative,
        message: format!("`sfn` leaves out {what}, so it would never run"),
        help: "`sfn` cannot compile some part of the statement; compute each part in a `let` with a \
               type, which either works or gives its error",
    }
}
