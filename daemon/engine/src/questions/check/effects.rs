//! The effects that each file uses, for the audit of a workspace's envelope.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sfnd_program::envelope;
use sfnd_resolve::{Capsule, Fault, Files, Workspace};
use sfnd_syntax::Name;

use crate::parallel;
use crate::view::{Stage, View};

/// The audit of some workspaces, and what it rests on.
pub struct Audit {
    faults: Vec<Fault>,
    /// Without the files that use none.
    effects: FxHashMap<Arc<str>, Arc<[Name]>>,
}

pub fn audit_envelope(view: &View, workspace: &Arc<Workspace>) -> Vec<Fault> {
    Audit::new(view, std::slice::from_ref(workspace)).faults
}

impl Audit {
    pub fn new(view: &View, workspaces: &[Arc<Workspace>]) -> Self {
        let mut effects = FxHashMap::default();
        let mut used_by = |member: &Capsule| {
            let files = envelope::sources(view, member);
            let used = parallel::map(&files, |file| effects_used(view, file.as_shared()));
            let all = used.iter().flat_map(|it| it.iter().cloned()).collect();
            let by_file = files.into_iter().map(Arc::from).zip(used);
            effects.extend(by_file.filter(|(_, used)| !used.is_empty()));
            all
        };
        let faults = workspaces
            .iter()
            .flat_map(|it| envelope::audit(it, &mut used_by));
        let faults = view.in_stage(Stage::Envelope, || faults.collect());
        Self { faults, effects }
    }

    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// Whether these sources, which have been edited, use the effects that they did.
    pub fn holds_for(&self, view: &View, edited: &[Arc<str>]) -> bool {
        let is_same = |file: &Arc<str>| {
            *effects_used(view, file) == *self.effects.get(file).map_or(&[][..], |it| it)
        };
        view.in_stage(Stage::Envelope, || edited.iter().all(is_same))
    }
}

/// A file that cannot be read uses none.
fn effects_used(view: &View, file: &Arc<str>) -> Arc<[Name]> {
    read_effects(view, file).unwrap_or_default()
}

fn read_effects(view: &View, file: &Arc<str>) -> Option<Arc<[Name]>> {
    let store = view.store;
    let digest = view.source(file).ok()?.digest;
    let kept = store.effects.get(file, store.tick());
    if let Some((_, effects)) = kept.filter(|it| it.0 == digest) {
        return Some(effects);
    }
    let effects = Arc::<[Name]>::from(envelope::effects_used(&view.text(file)?));
    let weight = size_of_val(&*effects) + file.len();
    let kept = (digest, effects.clone());
    store
        .effects
        .insert(file.clone(), kept, weight, store.tick());
    Some(effects)
}
