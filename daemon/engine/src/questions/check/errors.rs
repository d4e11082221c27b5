//! Which modules of a build have errors.

use rustc_hash::FxHashMap;
use sfnd_program::{CheckOptions, covered_files};
use sfnd_resolve::{EntryId, NodeId};

use super::file::Checker;
use crate::parallel;
use crate::questions::handles::Handles;
use crate::questions::survey::Survey;

/// Their codes, for each module that has any.
pub fn errors_of_build(
    survey: &Survey,
    entries: &[EntryId],
    options: CheckOptions,
) -> FxHashMap<NodeId, Vec<String>> {
    let mut handles = Handles::default();
    handles.extend(&survey.graph);
    let checker = Checker::new(survey, &handles);
    let errors = parallel::map(&covered_files(&survey.graph, entries, options), |file| {
        let findings = checker.check(file.node, &file.settings)?.findings();
        let errors = findings.into_iter();
        let errors = errors.filter(|it| it.misbehaves || it.diagnostic.is_error());
        let codes = Vec::from_iter(errors.map(|it| it.diagnostic.code));
        (!codes.is_empty()).then_some((file.node, codes))
    });
    errors.into_iter().flatten().collect()
}
