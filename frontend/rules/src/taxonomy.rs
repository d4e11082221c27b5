//! Which effects exist, and which cover which.

pub const ROOTS: [&str; 6] = ["clock", "gpu", "io", "model", "net", "rand"];

/// Declares the absence of effects, so no caller needs it.
pub const PURE: &str = "pure";

/// Whether `granted` is `needed` or lies above it, as `io` lies above `io.fs`.
pub fn effect_covers(granted: &str, needed: &str) -> bool {
    needed
        .strip_prefix(granted)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether `name` is `pure`, one of the six roots, or a refinement of a root.
pub fn is_known_effect(name: &str) -> bool {
    name == PURE || ROOTS.iter().any(|root| effect_covers(root, name))
}
