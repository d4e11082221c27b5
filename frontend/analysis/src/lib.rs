//! Scope, type, effect and ownership checks for Sailfin.
