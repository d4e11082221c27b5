//! The project that the probes build, and what it should do.
//!
//! It has one declaration to a line, so that the stand-in toolchain of our tests can read it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use sfnd_protocol::BuildPlan;

use crate::build::Unit;
use crate::harness::Status;

const FILES: [(&str, &str); 6] = [
    // No workspace above it has a say.
    ("workspace.toml", "[workspace]\n"),
    ("capsule.toml", include_str!("capsule.toml.txt")),
    (LEAF, include_str!("prices.sfn")),
    (IMPORTER, include_str!("cart.sfn")),
    (TARGETS[PROGRAM], include_str!("program.sfn")),
    (TARGETS[CASES], include_str!("cases.sfn")),
];
const LEAF: &str = "src/prices.sfn";
const IMPORTER: &str = "src/cart.sfn";
const TARGETS: [&str; 2] = ["probe_program_test.sfn", "probe_cases_test.sfn"];

/// The places of its targets. The first has only a `main`, and so needs no harness.
pub const PROGRAM: usize = 0;
pub const CASES: usize = 1;
/// What the program prints, and the value on which the second test fails.
pub const TOTAL: &str = "8013";
pub const VERDICTS: [Status; 3] = [Status::Passed, Status::Failed, Status::Passed];

#[derive(Clone, Copy)]
pub struct Units {
    /// It imports nothing.
    pub leaf: Unit,
    pub importer: Unit,
    pub cases: Unit,
}

/// Gives the paths of its targets.
pub fn write(root: &Path) -> io::Result<Vec<PathBuf>> {
    fs::create_dir_all(root.join("src"))?;
    for (path, text) in FILES {
        fs::write(root.join(path), text)?;
    }
    Ok(TARGETS.iter().map(|it| root.join(it)).collect())
}

impl Units {
    pub fn of(plan: &BuildPlan) -> Option<Self> {
        let program = plan.targets.get(CASES)?.program.as_ref()?;
        let named = |name| {
            let mut modules = program.modules.iter().copied();
            modules.find(|it| plan.modules[*it as usize].path.ends_with(name))
        };
        Some(Self {
            leaf: Unit::of(named(LEAF)?),
            importer: Unit::of(named(IMPORTER)?),
            cases: Unit {
                module: program.entry,
                test: Some(CASES),
            },
        })
    }

    pub fn all(self) -> [Unit; 3] {
        [self.leaf, self.importer, self.cases]
    }
}
