//! Mistakes in a manifest that still reads. `sfn` passes over them in silence, so they are warnings.

use sfnd_syntax::{Diagnostic, Span};
use toml::Spanned;

use crate::fault::{PRODUCER, code};
use crate::manifest::library_argument;
use crate::{Fault, Files, Kind, Manifest, PathPattern, language, path};

const KINDS: [&str; 3] = ["binary", "library", "runtime"];

/// Those of the manifest called `name` in `root`.
pub(crate) fn of(files: &dyn Files, root: &str, name: &str, manifest: &Manifest) -> Vec<Fault> {
    let warnings = (manifest.misspelt_keys.iter().cloned())
        .chain(unknown_kind(manifest))
        .chain(missing_entry(files, root, manifest))
        .chain(language::unusable_pins(manifest))
        .chain(unusable_libraries(manifest))
        .chain(missing_test_inputs(files, root, manifest));
    warnings
        .map(|it| Fault::new(path::join(root, name), it))
        .collect()
}

/// `sfn` takes such a capsule for a library, which changes its slugs.
fn unknown_kind(manifest: &Manifest) -> Option<Diagnostic> {
    let kind = manifest.build.kind.as_ref()?;
    (!KINDS.iter().any(|known| manifest.is_kind(known))).then(|| {
        let message = format!("`{kind}` is not a kind of capsule, so this counts as a library");
        warning(message, Manifest::span_of(kind))
            .with_help(format!("write one of: {}", KINDS.join(", ")))
    })
}

fn unusable_libraries(manifest: &Manifest) -> impl Iterator<Item = Diagnostic> {
    let is_unusable = |entry: &&Spanned<String>| {
        !manifest.is_kind("runtime") && library_argument(entry.get_ref(), "").is_none()
    };
    (manifest.build.link_libs.iter().filter(is_unusable)).map(|entry| {
        let message = format!("`{entry}` names no library, and is ignored");
        warning(message, Manifest::span_of(entry)).with_help(
            "write `NAME`, `-lNAME`, `-LDIRECTORY`, or the path of a `.a`, `.o` or `.so` file",
        )
    })
}

fn missing_entry(files: &dyn Files, root: &str, manifest: &Manifest) -> Option<Diagnostic> {
    let entry = manifest.build.entry.as_ref()?;
    (!files.has_file(&path::join(root, entry.get_ref()))).then(|| {
        let message = format!("the entry `{entry}` does not exist");
        warning(message, Manifest::span_of(entry))
            .with_help("create it, or correct the path, which starts at this manifest's directory")
    })
}

fn missing_test_inputs(files: &dyn Files, root: &str, manifest: &Manifest) -> Vec<Diagnostic> {
    let inputs = manifest.tool.sfnd.test_inputs.iter();
    let lists = inputs.flat_map(|it| [Some(&it.tests), it.files.as_ref(), it.programs.as_ref()]);
    let missing = lists.flatten().flatten().filter(|text| {
        files.kind(PathPattern::new(root, text.get_ref()).base()) == Ok(Kind::Missing)
    });
    let describe = |text| {
        warning(
            format!("`{text}` names nothing that exists"),
            Manifest::span_of(text),
        )
        .with_help("correct the path, which starts at this manifest's directory")
    };
    missing.map(describe).collect()
}

pub(crate) fn warning(message: String, span: Span) -> Diagnostic {
    Diagnostic::warning(code::BAD_MANIFEST, PRODUCER, message).at(span)
}
