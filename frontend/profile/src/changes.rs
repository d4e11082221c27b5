//! What `sfn` has changed since 0.10.
//!
//! These versions were read and not run, and which release brought each change is not known. So what
//! a change allows is allowed wherever it may be, and what it forbids is an error only where it must be.

use sfnd_resolve::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Variadic externs, effects on externs, `*fn`, `*const`, `@repr(C)`, and `export { }` with no `;`.
    CInterface,
    /// A function's name in the field of an imported struct, a struct among its parameters, and E0843.
    FunctionValues,
    /// E0310, E0844, E0845 and E1023, for code that went wrong before.
    NewCodes,
    /// `[capabilities]` that require nothing allow nothing.
    EmptyCapabilities,
    /// E0430 and E0431 for imports from capsules.
    CapsuleImports,
}

impl Change {
    pub fn may_be_in(self, dialect: Dialect) -> bool {
        dialect >= Dialect::V0_11
    }

    pub fn must_be_in(self, dialect: Dialect) -> bool {
        match self {
            // The last of it was written when 0.12.0 was already out.
            Change::CInterface => dialect > Dialect::V0_12,
            _ => dialect >= Dialect::V0_12,
        }
    }
}

/// The help for a form that the project's `sfn` is too old for.
pub(crate) fn later_has(form: &str) -> String {
    format!(
        "`sfn` has {form} from about 0.12; if yours does, set `sfn = \"0.12.0\"` under `[toolchain]`"
    )
}
