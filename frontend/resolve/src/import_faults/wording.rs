//! What is said of each fault of an import.

use sfnd_syntax::{Diagnostic, Import, ImportedName, Severity, Span};

use crate::fault::{PRODUCER, code};
use crate::{BrokenImport, path};

pub fn misspelt(
    import: &Import,
    imported: &ImportedName,
    span: Span,
    similar: Option<&str>,
) -> Diagnostic {
    let diagnostic = absent(import, imported);
    match similar {
        Some(similar) => diagnostic.with_edit(format!("did you mean `{similar}`?"), span, similar),
        None => diagnostic.with_help("import it from the module that declares it"),
    }
}

/// A trail of re-exports ends at the module `last`, which lacks `last_name`.
pub fn undeclared(
    import: &Import,
    imported: &ImportedName,
    last: &str,
    last_name: &str,
) -> Diagnostic {
    let file = path::file_name(last);
    absent(import, imported).with_help(format!(
        "it passes the name on from `{file}`, which does not declare `{last_name}`"
    ))
}

pub fn not_exported(
    import: &Import,
    imported: &ImportedName,
    declared_in: &str,
    is_own: bool,
) -> Diagnostic {
    let message = format!("`{}` does not export `{}`", import.specifier, imported.name);
    let file = path::file_name(declared_in);
    Diagnostic::error(code::NAME_NOT_FOUND, PRODUCER, message).with_help(match is_own {
        true => format!("put `export` before its declaration in `{file}`"),
        false => format!("it only imports the name itself; take it from `{file}`"),
    })
}

pub fn not_built_in(import: &Import, imported: &ImportedName) -> Diagnostic {
    let Import { specifier, .. } = import;
    let message = format!(
        "`{specifier}` names no module, and `{}` is not built in",
        imported.name
    );
    Diagnostic::error(code::NAME_NOT_FOUND, PRODUCER, message)
        .with_help("a file is imported as `./name`, and a capsule as `scope/name`")
}

pub fn lost_name(import: &Import, imported: &ImportedName) -> Diagnostic {
    absent(import, imported)
        .with_help("it passes the name on from a module that cannot be loaded; mend that import")
}

pub fn circular(import: &Import, imported: &ImportedName) -> Diagnostic {
    absent(import, imported)
        .with_help("the modules that pass the name on form a circle; declare it in one of them")
}

pub fn imported_twice(name: &str, first: Span) -> Diagnostic {
    let message = format!("`{name}` is imported twice, with two meanings");
    Diagnostic::warning(code::IMPORTED_TWICE, PRODUCER, message)
        .with_related(first, "first imported here")
        .with_help(format!("rename one with `{name} as …`"))
}

pub fn broken_import(import: &Import, span: Span, broken: &BrokenImport) -> Diagnostic {
    let specifier = &import.specifier;
    let error = |code, message: String| Diagnostic::error(code, PRODUCER, message).at(span);
    let not_found = |capsule| {
        error(
            code::CAPSULE_NOT_FOUND,
            format!("cannot find the capsule `{capsule}`"),
        )
    };
    let suggest = |diagnostic: Diagnostic, similar: &str| {
        diagnostic.with_edit(
            format!("did you mean `{similar}`?"),
            span,
            format!("\"{similar}\""),
        )
    };
    match broken {
        BrokenImport::NoModule { stem, similar } => {
            let message = format!("cannot find the module `{specifier}`");
            let diagnostic = error(code::MODULE_NOT_FOUND, message);
            let name = path::file_name(stem);
            match similar {
                Some(similar) => suggest(diagnostic, similar),
                None if name == "mod" && path::file_name(specifier) != name => diagnostic
                    .with_help("its capsule has no `src/mod.sfn`; create it, or name a module"),
                None => diagnostic.with_help(format!(
                    "create `{name}.sfn` or `{name}/mod.sfn`, or correct the path"
                )),
            }
        }
        BrokenImport::UnknownCapsule { capsule, similar } => match similar {
            Some(similar) => suggest(
                not_found(capsule),
                &specifier.replacen(&**capsule, similar, 1),
            ),
            None => not_found(capsule).with_help(format!(
                "run `sfn add {capsule}`, or make it a workspace member"
            )),
        },
        BrokenImport::NotInstalled { capsule, version } => {
            let version = version
                .as_ref()
                .map(|it| format!(" at version {it}"))
                .unwrap_or_default();
            not_found(capsule).with_help(format!(
                "it is declared{version} but not installed; run `sfn add {capsule}`"
            ))
        }
        BrokenImport::NoLibrary { capsule } => {
            let message =
                format!("the uses of `{capsule}` go unchecked, as no toolchain was found");
            (error(code::CAPSULE_NOT_FOUND, message).with_severity(Severity::Warning)).with_help(
                "the standard capsules come with it; put `sfn` on the PATH, or set SFND_TOOLCHAIN",
            )
        }
        BrokenImport::Private { capsule } => {
            let message = format!("the cached capsule `{capsule}` is private");
            error(code::PRIVATE_CAPSULE, message).with_help(
                "its manifest does not allow publishing; make it a workspace member to use it",
            )
        }
        BrokenImport::Unusable { capsule, cause } => not_found(capsule).with_help(format!(
            "mend `{}` first: {}",
            cause.path, cause.diagnostic.message
        )),
    }
}

fn absent(import: &Import, imported: &ImportedName) -> Diagnostic {
    let message = format!("`{}` has no `{}`", import.specifier, imported.name);
    Diagnostic::error(code::NAME_NOT_FOUND, PRODUCER, message)
}
