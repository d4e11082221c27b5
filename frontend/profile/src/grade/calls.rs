//! Counts of arguments.

use sfnd_rules::calls::{Callee, Problem};

use crate::Change;
use crate::knowledge::is_intrinsic;
use crate::sfn::{Provenance, Sfn};
use crate::verdict::{Lowering, Verdict};

pub(super) fn call<'a>(sfn: &Sfn<'_, 'a>, problem: &Problem<'a>) -> Option<Verdict> {
    let Problem::ArgumentCount { callee, given } = problem;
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
    let lowering = match callee.declared {
        None if !name.is_empty() => Lowering::Fails,
        // `sfn` may take a namesake for it.
        Some((owner, _)) if owner.is_in_module() && sfn.is_ambiguous(owner) => Lowering::Succeeds,
        // It passes zeros for what is missing, and drops what is too many.
        _ if *given < callable.required as usize || name == "print" => Lowering::Misbehaves,
        _ => Lowering::Succeeds,
    };
    if takes_callback(sfn, callee) {
        return Some(Verdict::lowered("E0844", lowering).seen_if(sfn.must_have(Change::NewCodes)));
    }
    Some(Verdict::lowered("E0423", lowering).seen_if(is_seen))
}

/// `map`, `filter` or `reduce`, in a version that has codes for their arguments.
pub(super) fn takes_callback<'a>(sfn: &Sfn<'_, 'a>, callee: &Callee<'a>) -> bool {
    matches!(callee.name.name, "map" | "filter" | "reduce")
        && callee.method.is_some()
        && sfn.provenance(callee) == Provenance::Builtin
        && sfn.may_have(Change::NewCodes)
}
