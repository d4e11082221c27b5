//! The keys of a manifest that we do not know: misspelt ones, and those of a later `sfn`.

use sfnd_syntax::{Diagnostic, closest};
use toml::de::DeTable;

use crate::Manifest;
use crate::host_target::HOST;
use crate::manifest_warnings::warning;

/// The keys that people write themselves, by table.
const KEYS: [(&str, &[&str]); 7] = [
    ("build", &["kind", "entry", "implicit"]),
    ("capabilities", &["required"]),
    ("capsule", &["name", "version"]),
    ("dependencies", &[]),
    ("dev-dependencies", &[]),
    ("toolchain", &["sfn", "channel"]),
    ("workspace", &["members", "default-members", "exclude"]),
];

/// Keys that resemble one of ours which is not there. Others may be those of a later `sfn`.
pub(crate) fn misspelt(document: &DeTable) -> Vec<Diagnostic> {
    let mut found = misspelt_in(document, &KEYS.map(|(table, _)| table));
    for (table, keys) in KEYS {
        if let Some(table) = document.get(table).and_then(|it| it.get_ref().as_table()) {
            found.extend(misspelt_in(table, keys));
        }
    }
    found.sort_by_key(|it| it.span);
    found
}

fn misspelt_in(table: &DeTable, known: &[&str]) -> Vec<Diagnostic> {
    let unknown = table
        .keys()
        .filter(|it| !known.contains(&it.get_ref().as_ref()));
    let warnings = unknown.filter_map(|key| {
        let absent = known.iter().copied().filter(|it| !table.contains_key(*it));
        let meant = closest(key.get_ref(), absent)?;
        let message = format!("`{}` means nothing here, and is ignored", key.get_ref());
        let span = Manifest::span_of(key);
        Some(warning(message, span).with_edit(format!("did you mean `{meant}`?"), span, meant))
    });
    warnings.collect()
}

/// Whether we honour a key or know that it changes no build. `None` for a table whose keys decide.
fn is_known(path: &[&str]) -> Option<bool> {
    let among = |keys: &str, key: &str| Some(keys.split_whitespace().any(|it| it == key));
    match *path {
        ["tool" | "metadata" | "exports" | "sfn-source-gates"] => Some(true),
        ["capsule" | "build" | "capabilities" | "toolchain" | "workspace" | "targets"] => None,
        ["dependencies" | "dev-dependencies"] | ["dependencies" | "dev-dependencies", _] => None,
        ["dependencies" | "dev-dependencies", _, key] => among("version workspace", key),
        ["capsule", key] => among(
            "name version publish description authors license repository homepage documentation \
             readme keywords categories metadata",
            key,
        ),
        ["build", key] => among(
            "kind entry implicit full-runtime sfn-source-root sfn-module-prefix sfn-sources \
             prelude-entry c-sources ll-sources include-dirs link-libs",
            key,
        ),
        ["capabilities", key] => among("required", key),
        ["toolchain", key] => among("sfn version channel", key),
        ["workspace", key] => among(
            "name version description members default-members exclude capabilities dependencies \
             package metadata",
            key,
        ),
        ["targets", triple] => (triple != HOST).then_some(true),
        ["targets", _, key] => among(
            "sfn-sources-replace sfn-sources-add sfn-sources-drop ll-sources-add link-libs-add \
             link-libs-drop",
            key,
        ),
        _ => Some(false),
    }
}

/// Those that could change a build, each with its tables. A table that is unknown stands for its keys.
pub(crate) fn unknown(document: &DeTable) -> Vec<String> {
    let mut found = Vec::new();
    unknown_in(document, &mut Vec::new(), &mut found);
    found
}

fn unknown_in<'t>(table: &'t DeTable, path: &mut Vec<&'t str>, found: &mut Vec<String>) {
    for (key, value) in table {
        path.push(key.get_ref());
        match (is_known(path), value.get_ref().as_table()) {
            (Some(false), _) => found.push(path.join(".")),
            (None, Some(inner)) => unknown_in(inner, path, found),
            _ => {}
        }
        path.pop();
    }
}
