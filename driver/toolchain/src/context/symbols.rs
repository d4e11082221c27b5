//! The symbols that `sfn` will call for what it is shown, and those that it should.

use sfnd_protocol::{BuildPlan, DefinitionId, DefinitionKind};

use super::Selection;
use super::rewrite::{default_functions, given_name, own_name};
use crate::harness;
use crate::ir::Corrections;

/// Each call then goes straight to the definition, whatever names and barrels lie between.
pub fn corrections(plan: &BuildPlan, selection: &Selection) -> Corrections {
    let code = &plan.code[selection.module as usize];
    let slug = |module: u32| plan.modules[module as usize].slug.as_str();
    let of_function = |id: DefinitionId| {
        let definition = plan.definition(id);
        match definition.kind {
            DefinitionKind::ExternFunction => Some(definition.name.clone()),
            DefinitionKind::Function | DefinitionKind::Unknown => {
                Some(symbol(&definition.name, slug(id.module)))
            }
            _ => None,
        }
    };
    let mut corrections = Corrections::new();
    let mut imported = Vec::new();
    for import in &code.imports {
        let used = &code.names[import.name as usize];
        let name = given_name(plan, code, used);
        if let Some(meant) = used.meaning.and_then(of_function) {
            corrections.insert(symbol(&name, slug(import.module)), meant);
        }
        imported.push(name);
    }
    imported.sort_unstable();
    for (id, name) in &selection.shown {
        let (definition, slug) = (plan.definition(*id), slug(id.module));
        for method in &definition.methods {
            let of = |owner: &str| symbol(&format!("{owner}{method}"), slug);
            corrections.insert(of(name), of(&own_name(plan, *id)));
        }
        if imported.binary_search(name).is_err()
            && let Some(meant) = of_function(*id)
        {
            // The second is for that of an implicit provider.
            corrections.insert(name.to_string(), meant.clone());
            corrections.insert(symbol(name, slug), meant);
        }
    }
    corrections.retain(|called, meant| called != meant);
    corrections
}

/// Those of the functions that a definition becomes, in a module that is lowered as `slug`.
pub fn defined_by(plan: &BuildPlan, id: DefinitionId, slug: &str) -> Vec<String> {
    let definition = plan.definition(id);
    let mut names = match definition.kind {
        DefinitionKind::Function | DefinitionKind::Unknown => vec![definition.name.clone()],
        DefinitionKind::Test => {
            // A hook's name is its first word.
            let is_hook = definition.range.start == definition.extent.range.start;
            let kind = if is_hook { "hook" } else { "test" };
            vec![format!("{kind}{}", harness::symbol_name(&definition.name))]
        }
        _ => Vec::from_iter(
            (definition.methods.iter()).map(|it| format!("{}{it}", own_name(plan, id))),
        ),
    };
    names.extend(default_functions(plan, id).map(|it| it.0));
    names.iter().map(|it| symbol(it, slug)).collect()
}

/// That of a function which a module defines.
pub fn symbol(name: &str, slug: &str) -> String {
    let is_plain = name.contains("__") || matches!(name, "main" | "native_cli_main");
    match is_plain || slug.starts_with("runtime/") {
        true => name.to_owned(),
        false => format!("{name}__{}", suffix(slug)),
    }
}

/// What `sfn` makes of a slug in a symbol.
pub fn suffix(slug: &str) -> String {
    let bytes = slug.replace('/', "__").into_bytes().into_iter();
    let character = |byte: u8| match byte.is_ascii_alphanumeric() {
        true => char::from(byte),
        false => '_',
    };
    bytes.map(character).collect()
}
