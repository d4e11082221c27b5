//! `test`, `build`, `run` and `cache`.
//!
//! Most tests use the stand-in toolchain, which shows which actions ran. Those in `real` need a
//! real one, and are ignored unless `SFND_TOOLCHAIN` names it when they are built.

#![cfg(target_os = "linux")]

mod affected;
mod affected_property;
mod audit;
mod beside_an_editor;
mod building;
mod cache;
mod coverage;
mod edits;
mod explanations;
mod failures;
mod findings;
mod healing;
mod keys;
mod later;
mod later_settings;
mod limits;
mod link_inputs;
mod namesakes;
mod parts;
mod probes;
mod project;
mod real;
mod saved_forms;
mod setup;
mod stock_settings;
mod testing;
mod verdicts;
mod warnings;
mod watching;
mod wrappers;
