//! A digest of all that a module would be shown of others, made without staging them.

use std::fmt::Write;

use sfnd_cache::{Digest, Hasher};
use sfnd_protocol::{BuildPlan, DefinitionId};

use super::{Methods, Selection, files, symbols};
use crate::BuildError;
use crate::sources::Sources;

/// `lowered_as` is the module's name, and whether it is lowered as a test.
pub fn fingerprint(
    plan: &BuildPlan,
    selection: &Selection,
    methods: &Methods,
    lowered_as: &(String, bool),
    sources: &Sources,
) -> Result<Digest, BuildError> {
    let mut hasher = Hasher::new(&lowered_as.0);
    hasher.add([u8::from(lowered_as.1)]);
    let bare = files(plan, selection, &lowered_as.0, lowered_as.1, |_| {
        String::new()
    });
    hasher.add(Digest::of_value(&(
        bare,
        symbols::corrections(plan, selection),
    )));
    let names = plan.code[selection.module as usize].names.iter();
    let ambient = names.filter(|it| it.is_ambient).map(|it| &it.name);
    hasher.add(Digest::of_value(&Vec::from_iter(ambient)));

    let mut shown = Vec::new();
    for (id, name) in &selection.shown {
        let mut text = format!("{} {name}", plan.modules[id.module as usize].slug);
        let (definition, names) = (plan.definition(*id), &plan.code[id.module as usize].names);
        for used in definition.signature.iter().map(|it| &names[*it as usize]) {
            let home = used
                .meaning
                .map(|it| &plan.modules[it.module as usize].slug);
            let _ = write!(
                text,
                " {:?}",
                (home, used.meaning.and_then(|it| selection.type_name(it)))
            );
        }
        for method in definition
            .methods
            .iter()
            .filter(|it| methods.to_hide.contains(&(*id, it)))
        {
            text.extend([" -", method]);
        }
        shown.push((text, without_bodies(plan, *id, sources)?.0));
    }
    // The plan numbers its modules in another order for each set of targets.
    shown.sort_unstable();
    Ok(hasher.add(Digest::of_value(&shown)).finish())
}

fn without_bodies(
    plan: &BuildPlan,
    id: DefinitionId,
    sources: &Sources,
) -> Result<Digest, BuildError> {
    let (source, extent) = (sources.get(id.module)?, &plan.definition(id).extent);
    if plan.code[id.module as usize].division == sfnd_protocol::Division::Doubted {
        return Ok(Digest(plan.modules[id.module as usize].digest));
    }
    let (whole, mut pieces) = (source.range(extent.range), Vec::new());
    let mut start = whole.start;
    for body in extent.bodies.iter().map(|it| source.range(*it)) {
        pieces.push(source.bytes.get(start..body.start));
        start = body.end;
    }
    pieces.push(source.bytes.get(start..whole.end));
    Ok(Digest::of_value(&pieces))
}
