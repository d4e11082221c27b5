//! A module lowered a few definitions at a time, and only those that are wanted.
//!
//! Each part is one ordinary process, keyed by all that it is shown: its members, and the declarations
//! that they name. How members are grouped changes what a build costs, and never what it gives.

mod comparison;
mod contents;
mod entities;
mod grouping;
mod merge;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sfnd_protocol::{BuildPlan, DefinitionId, DefinitionKind};

pub use comparison::difference;
pub use contents::Contents;
pub use entities::mentions;
pub use grouping::{Group, Groupings, MOST_TOKENS, Reason};
pub use merge::{LoweredPart, Unproven, merge};

use crate::context::default_functions;

/// The least that can be lowered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Member {
    /// What a module has once: its variables, the metadata of its types, and the `main` that
    /// initialises them.
    Shared,
    /// A function, a test, or a struct with its methods.
    Definition(u32),
}

pub type Members = BTreeSet<Member>;

impl Member {
    pub fn of(plan: &BuildPlan, id: DefinitionId) -> Self {
        let definition = plan.definition(id);
        let is_main = definition.kind == DefinitionKind::Function && definition.name == "main";
        let has_code =
            !definition.extent.bodies.is_empty() || default_functions(plan, id).next().is_some();
        match has_code && !is_main {
            true => Self::Definition(id.index),
            false => Self::Shared,
        }
    }

    /// The definitions whose text it holds.
    pub fn definitions(self, plan: &BuildPlan, module: u32) -> Vec<DefinitionId> {
        match self {
            Self::Definition(index) => vec![DefinitionId { module, index }],
            Self::Shared => Vec::from_iter(
                (plan.definitions_of(module)).filter(|it| Self::of(plan, *it) == self),
            ),
        }
    }
}
