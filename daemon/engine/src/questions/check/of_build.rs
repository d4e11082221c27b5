//! What `check` finds in the modules of a build.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_program::{CheckOptions, covered_files};
use sfnd_protocol as wire;
use sfnd_resolve::{EntryId, NodeId};

use super::file::Checker;
use crate::parallel;
use crate::questions::handles::Handles;
use crate::questions::survey::Survey;

#[derive(Default)]
pub struct BuildFindings {
    /// The user's own code that `sfn` would build and that would then go wrong.
    pub misbehaving: FxHashMap<NodeId, Vec<wire::Diagnostic>>,
    pub warnings: Vec<wire::Diagnostic>,
    /// The modules that have an error.
    pub faulty: FxHashSet<NodeId>,
}

/// Others' modules matter only to a build that has something to compile.
pub fn findings_of_build(
    survey: &Survey,
    entries: &[EntryId],
    options: CheckOptions,
    with_others: bool,
) -> BuildFindings {
    let mut files = covered_files(&survey.graph, entries, options);
    files.retain(|file| with_others || file.is_users_own(&survey.graph));
    let mut handles = Handles::default();
    handles.extend(&survey.graph);
    let checker = Checker::new(survey, &handles);
    let findings = parallel::map(&files, |file| {
        let checked = checker.check(file.node, &file.settings);
        checked.map(|it| it.findings()).unwrap_or_default()
    });
    let mut found = BuildFindings::default();
    for (file, findings) in files.iter().zip(findings) {
        if findings.iter().any(|it| it.diagnostic.is_error()) {
            found.faulty.insert(file.node);
        }
        if !file.is_users_own(&survey.graph) {
            continue;
        }
        for finding in findings {
            if finding.misbehaves {
                found
                    .misbehaving
                    .entry(file.node)
                    .or_default()
                    .push(finding.diagnostic);
            } else if !finding.diagnostic.is_error() {
                found.warnings.push(finding.diagnostic);
            }
        }
    }
    found
}
