//! Counts of arguments.

use sfnd_rules::calls::Problem;

use crate::knowledge::is_intrinsic;
use crate::sfn::{Provenance, Sfn};
use crate::verdict::{Lowering, Verdict};

pub(super) fn call<'a>(sfn: &Sfn<'_, 'a>, problem: &Problem<'a>) -> Option<Verdict> {
    let Problem::ArgumentCount { callee, .. } = problem;
    let (name, callable) = (callee.name.name, callee.callable);
    let is_seen = match sfn.provenance(callee) {
        Provenance::Provided(name) => sfn.knows(name, |signature| {
            (signature.parameters.len(), signature.required())
                == (callable.parameters.len(), callable.required as usize)
        }),
        // They have a rule of their own.
        Provenance::Builtin if name.starts_with("syscall") => return None,
        Provenance::Builtin if is_intrinsic(callee) => {
            name.starts_with("atomic_") || matches!(name, "secure_zero" | "load_byte")
        }
        // The name most likely means that namesake, and was not imported.
        Provenance::Runtime | Provenance::Builtin
            if callee.method.is_none() && !sfn.namesakes(name).is_empty() =>
        {
            return None;
        }
        _ => sfn.is_plain(callee),
    };
    // To any other callee `sfn` passes zeros, or drops what is too many.
    let lowering = match callee.declared.is_none() && !name.is_empty() {
        true => Lowering::Fails,
        false => Lowering::Succeeds,
    };
    Some(Verdict::lowered("E0423", lowering).seen_if(is_seen))
}
