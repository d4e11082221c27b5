//! Why a test counts as affected.

use sfnd_git::Granularity;
use sfnd_protocol::{ImpactReason, ImpactedTest};

use crate::output::WorkingDirectory;

#[derive(clap::Args)]
pub struct GranularityArgs {
    /// Select each test that imports a changed module, whether or not it reaches the change
    #[arg(long)]
    by_module: bool,
}

impl GranularityArgs {
    pub fn get(&self) -> Granularity {
        match self.by_module {
            true => Granularity::Module,
            false => Granularity::Declaration,
        }
    }
}

/// In a word for programs, and in a sentence.
pub fn describe(test: &ImpactedTest, cwd: &WorkingDirectory) -> (&'static str, String) {
    let changed = cwd.shorten(&test.changed);
    match &test.reason {
        ImpactReason::Module if test.changed == test.path => {
            ("module", "it has changed".to_owned())
        }
        ImpactReason::Module => ("module", format!("its imports reach {changed}")),
        ImpactReason::Declaration { module, name } => (
            "declaration",
            match *module == test.changed {
                true => format!("it reaches `{name}`, which has changed in {changed}"),
                false => format!(
                    "it reaches `{name}` in {}, whose names now mean something else",
                    cwd.shorten(module)
                ),
            },
        ),
        ImpactReason::Errors { module } => (
            "errors",
            format!(
                "its imports reach {}, which has or had errors",
                cwd.shorten(module)
            ),
        ),
        ImpactReason::Order => (
            "order",
            format!("{changed} changes the order in which variables get their values"),
        ),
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
