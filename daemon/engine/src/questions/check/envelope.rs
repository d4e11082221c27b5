//! The audit of a workspace's members against `[workspace.capabilities]`.

use std::collections::BTreeSet;
use std::sync::Arc;

use sfnd_analysis::{effect_covers, is_known_effect};
use sfnd_resolve::{Capsule, Fault, Files, Manifest, Wanted, Workspace, discover};
use sfnd_syntax::{Arena, Diagnostic, Name, Producer, Severity};

use crate::parallel;
use crate::view::View;

const PRODUCER: Producer = Producer::Effect;
const BEYOND_ENVELOPE: &str = "E0405";
const BAD_ENVELOPE: &str = "E0406";

/// Every member counts, imported or not. An empty `allow` turns the audit off.
pub fn audit(view: &View, workspace: &Workspace) -> Vec<Fault> {
    let envelope = &workspace.manifest.workspace.capabilities;
    let Some(manifest_path) = workspace
        .manifest_path()
        .filter(|_| !envelope.allow.is_empty())
    else {
        return Vec::new();
    };
    let grants = |member: &Capsule| {
        envelope
            .grants
            .get(&member.name)
            .map_or(&[][..], Vec::as_slice)
    };
    let mut faults = Vec::new();
    let lists = [&*envelope.allow, &*envelope.deny].into_iter();
    for list in lists.chain(workspace.members.iter().map(|member| grants(member))) {
        let mut report = |effect, message: String, help: &str| {
            let diagnostic = Diagnostic::error(BAD_ENVELOPE, PRODUCER, message);
            let diagnostic = diagnostic.at(Manifest::span_of(effect)).with_help(help);
            faults.push(Fault::new(&*manifest_path, diagnostic));
        };
        for effect in list
            .iter()
            .filter(|effect| !is_known_effect(effect.get_ref()))
        {
            let message = format!("`{effect}` is not an effect");
            report(
                effect,
                message,
                "the effects are clock, gpu, io, model, net and rand",
            );
        }
        if let Some([_, effect]) = list.array_windows().find(|[left, right]| left >= right) {
            report(
                effect,
                format!("`{effect}` is out of order"),
                "sort the list, each effect once",
            );
        }
    }
    for member in &workspace.members {
        for effect in effects_of(view, member) {
            let is_in = |list: &[_]| {
                list.iter()
                    .any(|it: &_| effect_covers(AsRef::<Name>::as_ref(it), &effect))
            };
            let name = &member.name;
            let help = if is_in(&envelope.deny) {
                format!("the workspace denies `{effect}` to every member, so stop using it")
            } else if !is_in(&envelope.allow) && !is_in(grants(member)) {
                format!("add `\"{name}\" = [\"{effect}\"]` under `[workspace.capabilities.grants]`")
            } else {
                continue;
            };
            let message = format!("`{name}` needs `{effect}`, which the workspace does not allow");
            faults.push(
                member.fault(Diagnostic::error(BEYOND_ENVELOPE, PRODUCER, message).with_help(help)),
            );
        }
    }
    if envelope.mode.as_deref() == Some("warn") {
        faults
            .iter_mut()
            .for_each(|fault| fault.diagnostic.severity = Severity::Warning);
    }
    faults
}

/// Those that its manifest requires, and those that its sources use.
fn effects_of(view: &View, member: &Capsule) -> BTreeSet<Name> {
    let files = discover(view, &member.root.join("src"), Wanted::Sources).into_files();
    let used = parallel::map(&files, |file| {
        effects_used(view, file.as_ref().ok()?.as_shared())
    });
    let used = used.iter().flatten().flat_map(|effects| effects.iter());
    member
        .manifest
        .required_capabilities()
        .chain(used)
        .cloned()
        .collect()
}

fn effects_used(view: &View, file: &Arc<str>) -> Option<Arc<[Name]>> {
    let store = view.store;
    let digest = view.source(file).ok()?.digest;
    if let Some((_, effects)) = store
        .effects
        .get(file, store.tick())
        .filter(|it| it.0 == digest)
    {
        return Some(effects);
    }
    let (arena, text) = (Arena::new(), view.text(file)?);
    let effects = Arc::<[Name]>::from(sfnd_analysis::effects_used(&sfnd_syntax::parse(
        &arena, &text,
    )));
    let weight = size_of_val(&*effects) + file.len();
    store.effects.insert(
        file.clone(),
        (digest, effects.clone()),
        weight,
        store.tick(),
    );
    Some(effects)
}
