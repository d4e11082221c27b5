//! What is wrong with one module's import and export statements.

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::{
    Declaration, DeclarationKind, Diagnostic, Import, ImportedName, Name, Severity, Span,
};

use crate::binding::Witness;
use crate::fault::{PRODUCER, closest, code};
use crate::resolver::is_relative;
use crate::source::Item;
use crate::{BrokenImport, Edge, Graph, Meaning, NodeId, Source, path};

/// An error as it stands. Whether the program can still be built depends on how the names are
/// used, which callers that have the bodies can tell from `kind`.
#[derive(Debug)]
pub struct ImportFault<'g> {
    pub diagnostic: Diagnostic,
    pub kind: ImportFaultKind<'g>,
}

#[derive(Debug, Clone, Copy)]
pub enum ImportFaultKind<'g> {
    /// The statement names no module.
    Module(&'g Import),
    /// The module is there, but one name is not.
    Name(&'g Import, &'g ImportedName),
    /// The module has the constant or the alias, but does not export it.
    Unexported(&'g Import, &'g ImportedName),
    /// The module only imports the name itself.
    Borrowed(&'g ImportedName),
    /// A fault only if the compiler does not in fact supply the name.
    Builtin(&'g ImportedName),
    /// Its severity does not depend on anything else.
    Plain,
}

impl ImportFaultKind<'_> {
    /// Whether `sfn check` looks at this statement at all.
    pub fn is_plain_relative_import(&self) -> bool {
        match self {
            Self::Module(import) | Self::Name(import, _) | Self::Unexported(import, _) => {
                !import.reexport && is_relative(&import.specifier)
            }
            _ => false,
        }
    }
}

impl Graph<'_> {
    /// Statements that name no module. Finding these reads no other module.
    pub fn broken_imports(&self, module: NodeId) -> impl Iterator<Item = ImportFault<'_>> {
        let node = &self[module];
        let spans = node.source.iter().flat_map(|it| &it.spans().imports);
        (node.imports().zip(spans)).filter_map(|((import, edge), spans)| match edge {
            Edge::Broken(broken) => Some(broken_import(import, spans.specifier, broken)),
            _ => None,
        })
    }

    /// All of a module's faults: those of its exports, then those of its imports in source order.
    pub fn import_faults(&self, module: NodeId, witness: Witness<'_>) -> Vec<ImportFault<'_>> {
        witness(module);
        let node = &self[module];
        let Ok(source) = &node.source else {
            return Vec::new();
        };
        let mut faults: Vec<_> = self.broken_imports(module).collect();
        let mut bound = FxHashMap::default();
        for ((import, edge), spans) in node.imports().zip(&source.spans().imports) {
            for (imported, &span) in import.names.iter().zip(&spans.names) {
                let meaning = match edge.target() {
                    // A module's own names do not satisfy an import of itself.
                    Some(target) if target == module => Meaning::Absent {
                        module,
                        name: &imported.name,
                    },
                    _ => self.imported(edge, &imported.name, witness),
                };
                let (diagnostic, kind) = match meaning {
                    Meaning::Absent { module: last, name } => (
                        self.absent_name(import, edge, (imported, span), (last, name)),
                        ImportFaultKind::Name(import, imported),
                    ),
                    Meaning::Unknown if self.is_readable(edge) => (
                        lost_name(import, imported),
                        ImportFaultKind::Name(import, imported),
                    ),
                    Meaning::Builtin if edge.target().is_none() => (
                        not_built_in(import, imported),
                        ImportFaultKind::Builtin(imported),
                    ),
                    Meaning::Declared(symbol) if self.withholds(edge, &imported.name) => {
                        let is_own = edge.target() == Some(symbol.module);
                        let kind = match is_own {
                            true => ImportFaultKind::Unexported(import, imported),
                            false => ImportFaultKind::Borrowed(imported),
                        };
                        (
                            withheld(import, imported, &self[symbol.module].path, is_own),
                            kind,
                        )
                    }
                    Meaning::Declared(symbol) if !import.reexport => {
                        let meant = (&self[symbol.module].path, &symbol.declaration.name);
                        let first = *bound.entry(imported.local()).or_insert((meant, span));
                        if first.0 == meant {
                            continue;
                        }
                        (
                            imported_twice(imported.local(), first.1),
                            ImportFaultKind::Plain,
                        )
                    }
                    _ => continue,
                };
                let diagnostic = diagnostic.at(span);
                faults.push(ImportFault { diagnostic, kind });
            }
        }
        faults.sort_by_key(|fault| fault.diagnostic.span);
        implicit_reexports(source).chain(faults).collect()
    }

    /// Whether `sfn check` would take a module to vouch for a name: it asks only whether any
    /// module that it has loaded mentions it.
    pub fn mentions(&self, module: NodeId, name: &str) -> bool {
        self[module].source.as_ref().is_ok_and(|source| {
            let interface = source.interface();
            let listed = interface.imports.iter().flat_map(|import| &import.names);
            let is_listed = || {
                (listed.chain(&interface.exports)).any(|it| it.name == name || it.local() == name)
            };
            source.declaration(name).is_some_and(is_importable) || is_listed()
        })
    }

    /// Whether `sfn` finds some declaration of a name when it lowers `importer`: it reads the
    /// direct imports, and all that they re-export.
    pub fn is_in_sight(&self, importer: NodeId, name: &str, witness: Witness<'_>) -> bool {
        let mut pending = Vec::from_iter(self[importer].targets());
        let mut seen = FxHashSet::from_iter(pending.iter().copied());
        while let Some(next) = pending.pop() {
            witness(next);
            let passed_on = self[next].imports().filter(|(import, _)| import.reexport);
            pending.extend(
                passed_on
                    .filter_map(|(_, edge)| edge.target())
                    .filter(|it| seen.insert(*it)),
            );
        }
        let mut sources = seen.iter().flat_map(|module| &self[*module].source);
        sources.any(|source| source.declaration(name).is_some())
    }

    /// Whether the module at the end of an edge knows a name and yet does not offer it.
    fn withholds(&self, edge: &Edge, name: &str) -> bool {
        let source = edge
            .target()
            .and_then(|target| self[target].source.as_ref().ok());
        source.is_some_and(|source| {
            let interface = source.interface();
            let is_offered = match source.item(name) {
                Some(Item::Declaration(index)) => {
                    is_importable(&interface.declarations[index as usize])
                }
                Some(Item::Import { import, .. }) => interface.imports[import as usize].reexport,
                _ => true,
            };
            let passed_on =
                (interface.imports.iter().filter(|it| it.reexport)).flat_map(|it| &it.names);
            !is_offered
                && !interface
                    .exports
                    .iter()
                    .chain(passed_on)
                    .any(|it| it.local() == name)
        })
    }

    fn is_readable(&self, edge: &Edge) -> bool {
        edge.target()
            .is_some_and(|target| self[target].source.is_ok())
    }

    fn absent_name(
        &self,
        import: &Import,
        edge: &Edge,
        (imported, span): (&ImportedName, Span),
        (last, last_name): (NodeId, &str),
    ) -> Diagnostic {
        let message = format!("`{}` has no `{}`", import.specifier, imported.name);
        let diagnostic = Diagnostic::error(code::NAME_NOT_FOUND, PRODUCER, message);
        if edge.target() != Some(last) || last_name != imported.name {
            let file = path::file_name(&self[last].path);
            return diagnostic.with_help(format!(
                "it passes the name on from `{file}`, which does not declare `{last_name}`"
            ));
        }
        let names = self[last].source.iter().flat_map(|it| it.names().keys());
        match closest(last_name, names.map(Name::as_str)) {
            Some(similar) => {
                diagnostic.with_edit(format!("did you mean `{similar}`?"), span, similar)
            }
            None => diagnostic.with_help("import it from the module that declares it"),
        }
    }
}

/// Functions and nominal types can be imported whether or not they are exported.
fn is_importable(declaration: &Declaration) -> bool {
    let needs_export = matches!(
        declaration.kind,
        DeclarationKind::Global(_) | DeclarationKind::Alias { .. }
    );
    declaration.exported || !needs_export
}

fn withheld(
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

fn not_built_in(import: &Import, imported: &ImportedName) -> Diagnostic {
    let Import { specifier, .. } = import;
    let message = format!(
        "`{specifier}` names no module, and `{}` is not built in",
        imported.name
    );
    Diagnostic::error(code::NAME_NOT_FOUND, PRODUCER, message)
        .with_help("a file is imported as `./name`, and a capsule as `scope/name`")
}

fn lost_name(import: &Import, imported: &ImportedName) -> Diagnostic {
    let message = format!("`{}` has no `{}`", import.specifier, imported.name);
    Diagnostic::error(code::NAME_NOT_FOUND, PRODUCER, message)
        .with_help("it passes the name on from a module that cannot be loaded; mend that import")
}

fn imported_twice(name: &str, first: Span) -> Diagnostic {
    let message = format!("`{name}` is imported twice, with two meanings");
    Diagnostic::warning(code::IMPORTED_TWICE, PRODUCER, message)
        .with_related(first, "first imported here")
        .with_help(format!("rename one with `{name} as …`"))
}

fn broken_import<'g>(import: &'g Import, span: Span, broken: &BrokenImport) -> ImportFault<'g> {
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
    let diagnostic = match broken {
        BrokenImport::NoModule { stem, similar } => {
            let message = format!("cannot find the module `{specifier}`");
            let diagnostic = error(code::MODULE_NOT_FOUND, message);
            let name = path::file_name(stem);
            match similar {
                Some(similar) => suggest(diagnostic, similar),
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
            let diagnostic = not_found(capsule).with_severity(Severity::Warning).with_help(
                "it comes with the toolchain, so its names go unchecked; put `sfn` on the PATH or \
                 set SFND_TOOLCHAIN",
            );
            let kind = ImportFaultKind::Plain;
            return ImportFault { diagnostic, kind };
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
    };
    let kind = ImportFaultKind::Module(import);
    ImportFault { diagnostic, kind }
}

/// `export { x };` where `x` came from a relative import.
fn implicit_reexports(source: &Source) -> impl Iterator<Item = ImportFault<'_>> {
    let interface = source.interface();
    (interface.exports.iter().zip(&source.spans().exports)).filter_map(|(export, &span)| {
        let Item::Import { import, .. } = source.item(&export.name)? else {
            return None;
        };
        let Import {
            specifier,
            reexport,
            ..
        } = &interface.imports[import as usize];
        (!reexport && is_relative(specifier)).then(|| {
            let name = &export.name;
            let message = format!("`{name}` is imported, so it cannot be exported without `from`");
            ImportFault {
                diagnostic: Diagnostic::error(code::IMPLICIT_REEXPORT, "reexport", message)
                    .at(span)
                    .with_help(format!("write `export {{ {name} }} from \"{specifier}\";`")),
                kind: ImportFaultKind::Plain,
            }
        })
    })
}
