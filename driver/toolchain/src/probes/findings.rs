//! What a build assumes of `sfn`, and what follows when a probe shows that it must not.

use serde::{Deserialize, Serialize};
use sfnd_protocol::Goal;

use crate::Lowering;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Assumption {
    Emit,
    Interfaces,
    Symbols,
    Asserts,
    Branches,
    CutInterfaces,
    Parts,
    Programs,
    Unreached,
    Harness,
    Values,
}

/// Of each assumption that was tried, why it does not hold, if it does not.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Findings(Vec<(Assumption, Result<(), String>)>);

impl Assumption {
    /// In the order in which they are tried.
    pub const ALL: [Self; 11] = [
        Self::Emit,
        Self::Interfaces,
        Self::Symbols,
        Self::Asserts,
        Self::Branches,
        Self::CutInterfaces,
        Self::Parts,
        Self::Programs,
        Self::Unreached,
        Self::Harness,
        Self::Values,
    ];

    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    /// What `sfn` is assumed to do, as it would follow "does not".
    pub fn claim(self) -> &'static str {
        self.words()[1]
    }

    /// What follows if it does not.
    pub fn consequence(self) -> &'static str {
        self.words()[2]
    }

    pub fn is_needed_for(self, goal: Goal) -> bool {
        match self {
            Self::Emit | Self::Interfaces | Self::Symbols | Self::Asserts | Self::Programs => true,
            Self::Harness => goal == Goal::Test,
            _ => false,
        }
    }

    /// Whether a command does anything else for want of it.
    pub fn matters_to(self, goal: Goal) -> bool {
        match self {
            Self::Harness => goal == Goal::Test,
            Self::Unreached | Self::Values => goal != Goal::Build,
            _ => true,
        }
    }

    #[rustfmt::skip]
    fn words(self) -> [&'static str; 3] {
        const LEFT: &str = "every build is left to sfn";
        match self {
            Self::Emit => ["emit", "take the flags of `emit`", LEFT],
            Self::Interfaces => ["interfaces", "write and read interfaces as sfnd does", LEFT],
            Self::Symbols => ["symbols", "name symbols as sfnd predicts", LEFT],
            Self::Asserts => ["asserts", "mark each assert in its IR", "every build is left to sfn, and no assert is audited"],
            Self::Branches => ["branches", "label branches as sfnd counts them", "dropped calls and branches are not looked for"],
            Self::CutInterfaces => ["cut-interfaces", "give the same interface without the bodies", "interfaces are made from whole modules"],
            Self::Parts => ["parts", "give the same IR in parts", "modules are lowered whole"],
            Self::Programs => ["programs", "give IR that links and runs", LEFT],
            Self::Unreached => ["unreached", "let unreached code be left out", "all code is lowered"],
            Self::Harness => ["harness", "work with sfnd's test harness", "tests are left to sfn"],
            Self::Values => ["values", "let an assert's values be read", "failed asserts show no values"],
        }
    }
}

impl Findings {
    /// `None` if it was not tried, as another had failed.
    pub fn of(&self, assumption: Assumption) -> Option<&Result<(), String>> {
        let found = self.0.iter().find(|it| it.0 == assumption);
        found.map(|it| &it.1)
    }

    pub fn refute(&self, assumption: Assumption) -> bool {
        self.of(assumption).is_some_and(Result::is_err)
    }

    pub fn refuted(&self) -> impl Iterator<Item = Assumption> {
        Assumption::ALL.into_iter().filter(|it| self.refute(*it))
    }

    /// The nearest to the `wanted` one that can be relied on.
    pub fn lowering(&self, wanted: Lowering) -> Lowering {
        match wanted {
            _ if self.refute(Assumption::Parts) => Lowering::Whole,
            Lowering::Reached if self.refute(Assumption::Unreached) => Lowering::Everything,
            wanted => wanted,
        }
    }

    /// For keys: those that change how a program is made, other than by its [`Lowering`].
    pub(crate) fn changes_to_programs(&self) -> [u8; 3] {
        [
            Assumption::Branches,
            Assumption::CutInterfaces,
            Assumption::Values,
        ]
        .map(|it| self.refute(it).into())
    }

    /// In place of any earlier result. Gives whether it holds.
    pub(super) fn set(&mut self, assumption: Assumption, result: Result<(), String>) -> bool {
        self.forget(assumption);
        self.0.push((assumption, result));
        !self.refute(assumption)
    }

    pub(super) fn forget(&mut self, assumption: Assumption) {
        self.0.retain(|it| it.0 != assumption);
    }
}
