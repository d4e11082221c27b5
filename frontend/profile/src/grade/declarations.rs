//! Problems whose verdict depends little on types: those of declarations, exits and ownership.

use sfnd_rules::{declarations, exits, interfaces, ownership};
use sfnd_semantics::{Declared, Ty};
use sfnd_syntax::ast::Annotation;

use crate::Sfn;
use crate::verdict::{Lowering, Pass, Verdict};

pub(super) fn declaration(problem: &declarations::Problem<'_>) -> Verdict {
    use declarations::Problem::*;
    match problem {
        DuplicateItem(..) => Verdict::rejected("E0001").in_pass(Pass::TopLevelNames),
        ImmutableThreadLocal(_) => Verdict::rejected("E0807").in_pass(Pass::TopLevelNames),
        Duplicate(..) => Verdict::rejected("E0001"),
        ExtraParameterOfMain(_) => Verdict::rejected("E0010"),
        MistypedParameterOfMain(_) => Verdict::rejected("E0011"),
        FieldInInterface(_) => Verdict::rejected("E0827"),
    }
}

pub(super) fn interface<'a>(sfn: &Sfn<'_, 'a>, problem: &interfaces::Problem<'a>) -> Verdict {
    use interfaces::Problem::*;
    // `sfn` finds an interface by its declared name in any loaded module, but not in the prelude.
    let finds = |it: Declared, written: &Annotation| {
        it.is_in_module() && written.ty.name() == Some(it.name())
    };
    match *problem {
        UnknownInterface(_) => Verdict::tolerated("E0013"),
        BoundIsNoInterface {
            declared, bound, ..
        } => Verdict::tolerated("E0821").seen_if(sfn.is_own(declared) && finds(declared, bound)),
        TypeArgumentCount {
            parameter,
            written,
            interface,
        } => Verdict::tolerated(if parameter.is_some() {
            "E0822"
        } else {
            "E0302"
        })
        .seen_if(finds(interface, written)),
        MissingMethod {
            written, interface, ..
        } => Verdict::tolerated("E0301").seen_if(finds(interface, written)),
        UnmetBound { written: None, .. } => Verdict::tolerated("E0820"),
        UnmetBound {
            written: Some(written),
            argument,
            bound,
            generic,
            ..
        } => {
            let is_own = match argument {
                Ty::Nominal(it) => {
                    sfn.is_own(it.declared) && written.name() == Some(it.declared.name())
                }
                _ => true,
            };
            let is_seen = is_own && sfn.is_own(generic) && bound.is_in_module();
            Verdict::tolerated("E0820")
                .seen_if(is_seen)
                .in_pass(Pass::Bounds)
        }
    }
}

/// `sfn check` looks at none of these.
pub(super) fn exit(problem: &exits::Problem<'_>) -> Verdict {
    use exits::Problem::*;
    match problem {
        ReachesItsEnd(_) | ReturnsNothing(..) => Verdict::lowered("D0303", Lowering::Fails),
        OutsideLoop(_) => Verdict::lowered("D0304", Lowering::Fails),
    }
}

pub(super) fn ownership(problem: &ownership::Problem<'_>) -> Verdict {
    use ownership::Kind::*;
    let code = match problem.kind {
        TaskConsumedTwice => "E0837",
        TaskEscapes | ChannelEscapes => "E0838",
        UsedAfterMove => "E0901",
        ChangedAfterMove => "E0902",
        UsedAfterFree => "E0903",
        SecondOwner => "E0904",
        PassedToC => "E0906",
        LinearUnused => "E0907",
    };
    Verdict::rejected(code).in_pass(Pass::Ownership)
}
