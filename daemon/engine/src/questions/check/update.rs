//! Brings an earlier check up to date, by doing again only the parts that used what has changed.

use std::sync::Arc;

use sfnd_protocol::{Purpose, question};
use sfnd_resolve::{FileChanges, path};

use super::{Audit, Check, Parts, Projects, paths};
use crate::questions::Context;
use crate::questions::survey::{DetachedSurvey, Empty};
use crate::view::{Aspect, Change, Stage};

/// A check between two queries.
pub struct DetachedCheck {
    survey: DetachedSurvey,
    parts: Parts,
}

/// The changes, sorted by what they call for.
#[derive(Default)]
pub struct Work {
    pub finds_files: bool,
    pub linking: FileChanges,
    pub loads_preludes: bool,
    audits_envelope: bool,
    /// Sources that the audit of the envelope read.
    audited: Vec<Arc<str>>,
    /// Sources that were read to put a source set in order.
    scanned: Vec<Arc<str>>,
}

impl Check<'_> {
    pub fn detach(self) -> DetachedCheck {
        DetachedCheck {
            survey: self.survey.detach(),
            parts: self.parts,
        }
    }
}

impl DetachedCheck {
    pub fn weight(&self) -> usize {
        let Parts {
            projects, results, ..
        } = &self.parts;
        self.survey.weight() + size_of_val(&*projects.entries) + results.weight()
    }

    /// Also returns whether the report may be another. `None` if it takes a new check.
    pub fn update<'a>(
        self,
        context: Context<'a>,
        question: &question::Check,
        changes: Vec<Change>,
    ) -> Option<(Check<'a>, bool)> {
        let view = context.view;
        let work = Work::for_changes(changes, context.environment.keep_unreachable)?;
        let paths = work.finds_files.then(|| paths(context, question));
        let find_again = (paths.as_deref()).map(|it| (Purpose::Check, it, Empty::IsFine));
        let (survey, revision, has_other_files) =
            self.survey.revise(view, &work.linking, find_again);
        let mut check = Check {
            survey,
            parts: self.parts,
        };
        let are_preludes_others = work.loads_preludes && check.survey.reload_preludes();
        let mut audits_envelope = work.audits_envelope;
        if has_other_files {
            let old = std::mem::replace(&mut check.parts.projects, Projects::new(&check.survey));
            let new = check.parts.projects.workspaces.iter();
            audits_envelope |= !new
                .map(Arc::as_ptr)
                .eq(old.workspaces.iter().map(Arc::as_ptr));
        }
        let has_other_shape = has_other_files || revision.has_new_targets;
        let mut has_other_report = has_other_shape;

        let mut stale = match has_other_shape {
            true => check.cover_files(),
            false => Vec::new(),
        };
        let is_module = |path: &Arc<str>| check.survey.graph.nodes_at(path).next().is_some();
        if has_other_shape || !revision.relinked.is_empty() || !work.scanned.iter().all(is_module) {
            has_other_report |= check.find_linking_faults();
        }
        let Check { survey, parts } = &mut check;
        if parts.is_whole && (audits_envelope || !parts.envelope.holds_for(view, &work.audited)) {
            parts.envelope = Audit::new(view, &parts.projects.workspaces);
            has_other_report = true;
        }
        match are_preludes_others {
            true => stale.extend(parts.results.covered()),
            false => stale.extend(parts.results.touched_by(&survey.graph, &revision)),
        }
        has_other_report |= parts.results.check(survey, stale);
        Some((check, has_other_report))
    }
}

impl Work {
    /// `None` if one of them is to something that cannot be done again by itself.
    pub fn for_changes(changes: Vec<Change>, keeps_unreachable: bool) -> Option<Self> {
        let mut work = Self::default();
        for Change { path, uses } in changes {
            for used in uses.pairs() {
                match used {
                    (Stage::Discovery, _) => work.finds_files = true,
                    (Stage::Prelude, _) => work.loads_preludes = true,
                    (Stage::Envelope, Aspect::Source) => work.audited.push(path.clone()),
                    (Stage::Envelope, _) => work.audits_envelope = true,
                    (Stage::Collisions, Aspect::Source) => work.scanned.push(path.clone()),
                    (Stage::Linking, Aspect::Source) => work.linking.edited.push(path.clone()),
                    (Stage::Linking, Aspect::Existence) if path.ends_with(path::EXTENSION) => {
                        work.linking.created_or_deleted.push(path.clone());
                    }
                    (Stage::Linking, Aspect::Listing) if !keeps_unreachable => {
                        work.linking.has_new_listing = true;
                    }
                    (Stage::Setup | Stage::Linking | Stage::Collisions, _) => return None,
                }
            }
        }
        Some(work)
    }
}
