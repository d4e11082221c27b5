//! The effects that each file uses, for the audit of a workspace's envelope.

use std::sync::Arc;

use sfnd_program::envelope;
use sfnd_resolve::{AbsolutePath, Fault, Files, Workspace};
use sfnd_syntax::Name;

use crate::parallel;
use crate::view::View;

pub fn audit_envelope(view: &View, workspace: &Workspace) -> Vec<Fault> {
    envelope::audit(workspace, |member| {
        let files = envelope::sources(view, member);
        let used = parallel::map(&files, |file| effects_used(view, file));
        used.iter()
            .flatten()
            .flat_map(|it| it.iter().cloned())
            .collect()
    })
}

fn effects_used(view: &View, file: &AbsolutePath) -> Option<Arc<[Name]>> {
    let store = view.store;
    let digest = view.source(file).ok()?.digest;
    let kept = store.effects.get(&**file, store.tick());
    if let Some((_, effects)) = kept.filter(|it| it.0 == digest) {
        return Some(effects);
    }
    let effects = Arc::<[Name]>::from(envelope::effects_used(&view.text(file)?));
    let weight = size_of_val(&*effects) + file.len();
    let kept = (digest, effects.clone());
    store
        .effects
        .insert(file.clone().into(), kept, weight, store.tick());
    Some(effects)
}
