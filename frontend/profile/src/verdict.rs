//! From what `sfn` makes of a mistake to how severe it is.

use sfnd_rules::{Container, Site};
use sfnd_syntax::{Code, Diagnostic, Name, Producer};

pub struct Graded {
    pub diagnostic: Diagnostic,
    pub consequence: Consequence,
    /// The name that it misses, if a module that the file reaches declares that.
    pub not_imported: Option<Name>,
}

/// From the gravest to the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consequence {
    /// `sfn check` reports it as an error.
    Rejected,
    /// `sfn check` passes it, and the build fails.
    Unbuildable,
    /// It builds, and when it is reached does something other than it says.
    Misbehaves,
    /// It builds and may work, or nothing proves otherwise. Only this is a warning.
    Tolerated,
}

/// What `sfn`'s code generator makes of a mistake, in code that it compiles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lowering {
    Succeeds,
    /// The expression yields nothing. That stops the build wherever its value is kept, and
    /// elsewhere its statement is dropped.
    YieldsNothing,
    Fails,
    /// It builds, and does something other than it says.
    Misbehaves,
}

/// The order in which `sfn check` reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pass {
    Asserts,
    Decorators,
    TopLevelNames,
    Types,
    Bounds,
    Ownership,
    Effects,
    Capabilities,
    EffectNames,
    /// Our own lints follow.
    Lints,
}

#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    pub code: Code,
    pub pass: Pass,
    /// Whether `sfn check` reports it, in code that it looks at.
    pub is_seen: bool,
    pub lowering: Lowering,
}

impl Verdict {
    /// One that `sfn check` always reports.
    pub const fn rejected(code: &'static str) -> Verdict {
        Verdict::tolerated(code).seen_if(true)
    }

    /// One that `sfn` does not notice.
    pub const fn tolerated(code: &'static str) -> Verdict {
        Verdict {
            code: Code::new(code),
            pass: Pass::Types,
            is_seen: false,
            lowering: Lowering::Succeeds,
        }
    }

    /// One that only `sfn`'s code generator meets.
    pub const fn lowered(code: &'static str, lowering: Lowering) -> Verdict {
        Verdict {
            lowering,
            ..Verdict::tolerated(code)
        }
    }

    pub const fn seen_if(self, is_seen: bool) -> Verdict {
        Verdict { is_seen, ..self }
    }

    pub const fn in_pass(self, pass: Pass) -> Verdict {
        Verdict { pass, ..self }
    }

    pub fn producer(self) -> Producer {
        match self.pass {
            Pass::Asserts | Pass::Decorators | Pass::Lints => Producer::Lint,
            Pass::Effects | Pass::Capabilities | Pass::EffectNames => Producer::Effect,
            _ => Producer::Typecheck,
        }
    }

    pub fn consequence(self, site: &Site<'_>) -> Consequence {
        match self.lowering {
            _ if self.is_seen && is_checked(site) => Consequence::Rejected,
            _ if !is_compiled(site) => Consequence::Tolerated,
            Lowering::Fails => Consequence::Unbuildable,
            Lowering::YieldsNothing if site.is_kept => Consequence::Unbuildable,
            Lowering::YieldsNothing | Lowering::Misbehaves => Consequence::Misbehaves,
            Lowering::Succeeds => Consequence::Tolerated,
        }
    }
}

/// Whether `sfn check` looks here. It drops all but two arguments of `serve` unread.
pub(crate) fn is_checked(site: &Site<'_>) -> bool {
    !(site.in_interpolation
        || site.serve_argument.is_some_and(|it| it >= 2)
        || (site.in_signature && site.in_lambda))
}

/// Whether `sfn build` is sure to generate code for this.
pub(crate) fn is_compiled(site: &Site<'_>) -> bool {
    !(site.in_generic
        || site.is_dead
        || site.in_default
        || site.in_pattern
        || site.serve_argument.is_some()
        || matches!(site.container, Container::Global(_)))
}
