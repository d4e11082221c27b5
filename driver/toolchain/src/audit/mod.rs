//! Finds what `sfn` left out of a module's IR.

pub mod asserts;
pub mod traces;
