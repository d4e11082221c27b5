//! The audit of a workspace's members against `[workspace.capabilities]`.

use std::collections::BTreeSet;

use sfnd_resolve::{AbsolutePath, Capsule, Fault, Files, Manifest, Wanted, Workspace, discover};
use sfnd_rules::taxonomy::{effect_covers, is_known_effect};
use sfnd_syntax::{Arena, Diagnostic, Name, Producer, Severity};

const PRODUCER: Producer = Producer::Effect;
const BEYOND_ENVELOPE: &str = "E0405";
const BAD_ENVELOPE: &str = "E0406";

/// Every member counts, imported or not. An empty `allow` turns the audit off.
pub fn audit(
    workspace: &Workspace,
    mut effects_used_by: impl FnMut(&Capsule) -> BTreeSet<Name>,
) -> Vec<Fault> {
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
        let mut effects = effects_used_by(member);
        effects.extend(member.manifest.required_capabilities().cloned());
        for effect in effects {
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

/// The files whose effects count as a member's.
pub fn sources(files: &dyn Files, member: &Capsule) -> Vec<AbsolutePath> {
    let found = discover(files, &member.root.join("src"), Wanted::Sources);
    found.into_files().into_iter().flatten().collect()
}

/// The effects that one of those [`sources`] uses.
pub fn effects_used(text: &str) -> Vec<Name> {
    sfnd_profile::effects_used(text, sfnd_syntax::parse(&Arena::new(), text).module)
}
