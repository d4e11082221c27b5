//! What `check` finds in the user's own modules of a build.

use rustc_hash::FxHashMap;
use sfnd_program::{CheckOptions, covered_files};
use sfnd_protocol as wire;
use sfnd_resolve::{EntryId, NodeId};

use super::file::Checker;
use crate::parallel;
use crate::questions::handles::Handles;
use crate::questions::survey::Survey;

#[derive(Default)]
pub struct BuildFindings {
    /// Code that `sfn` would build and that would then go wrong.
    pub misbehaving: FxHashMap<NodeId, Vec<wire::Diagnostic>>,
    pub warnings: Vec<wire::Diagnostic>,
}

pub fn findings_of_build(
    survey: &Survey,
    entries: &[EntryId],
    options: CheckOptions,
) -> BuildFindings {
    let mut files = covered_files(&survey.graph, entries, options);
    files.retain(|file| file.is_users_own(&survey.graph));
    let mut handles = Handles::default();
    handles.extend(&survey.graph);
    let checker = Checker::new(survey, &handles);
    let findings = parallel::map(&files, |file| {
        let checked = checker.check(file.node, &file.settings);
        checked.map(|it| it.findings()).unwrap_or_default()
    });
    let mut found = BuildFindings::default();
    for (file, findings) in files.iter().zip(findings) {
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
