//! Why a test counts as affected.

use sfnd_protocol::{ImpactReason, ImpactedTest};

use crate::output::WorkingDirectory;

/// In a word for programs, and in a sentence.
pub fn describe(test: &ImpactedTest, cwd: &WorkingDirectory) -> (&'static str, String) {
    let changed = cwd.shorten(&test.changed);
    match &test.reason {
        ImpactReason::Module if test.changed == test.path => {
            ("module", "it has changed".to_owned())
        }
        ImpactReason::Module => ("module", format!("its imports reach {changed}")),
        ImpactReason::Link { module } => (
            "link",
            format!(
                "it reaches {} through a link, which {changed} may have moved",
                cwd.shorten(module)
            ),
        ),
        ImpactReason::Untracked => (
            "untracked",
            format!("git cannot tell whether {changed} has changed"),
        ),
        ImpactReason::BrokenImport { module } => (
            "broken-import",
            format!("{} imports something that is missing", cwd.shorten(module)),
        ),
        ImpactReason::Manifest => ("manifest", format!("{changed} configures its sources")),
        ImpactReason::Workspace => (
            "workspace",
            format!("{changed} may change how every test is built"),
        ),
        ImpactReason::Fixture => (
            "fixture",
            format!("{changed} may be a fixture of its capsule"),
        ),
        ImpactReason::Data => (
            "data",
            format!("it reads files or starts processes, and may use {changed}"),
        ),
        ImpactReason::Named => (
            "named",
            format!("it reads files or starts processes, and has a string that leads to {changed}"),
        ),
        ImpactReason::Program { entry } => (
            "program",
            format!(
                "it may run {}, which is built from {changed}",
                cwd.shorten(entry)
            ),
        ),
        ImpactReason::Declared => ("declared", format!("its manifest lists {changed}")),
    }
}
