//! Manifests, source sets and name binding for Sailfin.
