//! What is wrong with one module's import and export statements.

mod wording;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::{
    Declaration, DeclarationKind, Diagnostic, Import, ImportedName, Producer, Span, Speller,
};

use crate::binding::OnRead;
use crate::fault::code;
use crate::resolver::is_relative;
use crate::source::Item;
use crate::{BrokenImport, Edge, Graph, Meaning, NodeId, Source};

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
    /// Whether it is of an `import` of a file. `None` for a statement that `sfn check` never looks at.
    pub fn is_relative_import(&self) -> Option<bool> {
        match self {
            Self::Module(import) | Self::Name(import, _) | Self::Unexported(import, _) => {
                (!import.reexport).then(|| is_relative(&import.specifier))
            }
            _ => None,
        }
    }
}

impl Graph<'_> {
    /// Statements that name no module. Finding these reads no other module.
    pub fn broken_imports(&self, module: NodeId) -> impl Iterator<Item = ImportFault<'_>> {
        let node = &self[module];
        let spans = node.source.iter().flat_map(|it| &it.spans().imports);
        (node.imports().zip(spans)).filter_map(|((import, edge), spans)| match edge {
            Edge::Broken(broken) => Some(ImportFault {
                diagnostic: wording::broken_import(import, spans.specifier, broken),
                kind: match **broken {
                    BrokenImport::NoLibrary { .. } => ImportFaultKind::Plain,
                    _ => ImportFaultKind::Module(import),
                },
            }),
            _ => None,
        })
    }

    /// All of a module's faults: those of its exports, then those of its imports in source order.
    pub fn import_faults(&self, module: NodeId, on_read: OnRead<'_>) -> Vec<ImportFault<'_>> {
        on_read(module);
        let node = &self[module];
        let Ok(source) = &node.source else {
            return Vec::new();
        };
        let mut faults: Vec<_> = self.broken_imports(module).collect();
        let speller = Speller::default();
        let mut bound = FxHashMap::default();
        for ((import, edge), spans) in node.imports().zip(&source.spans().imports) {
            for (imported, &span) in import.names.iter().zip(&spans.names) {
                let meaning = match edge.target() {
                    // A module's own names do not satisfy an import of itself.
                    Some(target) if target == module => Meaning::Absent {
                        module,
                        name: &imported.name,
                    },
                    _ => self.imported(edge, &imported.name),
                };
                if let Meaning::Absent { module, .. } = meaning {
                    on_read(module);
                }
                let (diagnostic, kind) = match meaning {
                    Meaning::Circular => (
                        wording::circular(import, imported),
                        ImportFaultKind::Name(import, imported),
                    ),
                    Meaning::Absent { module: last, name } => (
                        self.absent_name((import, edge), (imported, span), (last, name), &speller),
                        ImportFaultKind::Name(import, imported),
                    ),
                    Meaning::Unknown if self.is_readable(edge) => (
                        wording::lost_name(import, imported),
                        ImportFaultKind::Name(import, imported),
                    ),
                    Meaning::Builtin if edge.target().is_none() => (
                        wording::not_built_in(import, imported),
                        ImportFaultKind::Builtin(imported),
                    ),
                    Meaning::Declared(symbol) if self.lacks_export(edge, &imported.name) => {
                        let is_own = edge.target() == Some(symbol.module);
                        let kind = match is_own {
                            true => ImportFaultKind::Unexported(import, imported),
                            false => ImportFaultKind::Borrowed(imported),
                        };
                        (
                            wording::not_exported(
                                import,
                                imported,
                                &self[symbol.module].path,
                                is_own,
                            ),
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
                            wording::imported_twice(imported.local(), first.1),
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
            source.declaration(name).is_some_and(is_importable) || source.listed_as(name).is_some()
        })
    }

    /// The modules in which `sfn` looks for declarations when it lowers `importer`: the direct
    /// imports, and all that they re-export.
    pub fn visible_sources(&self, importer: NodeId, on_read: OnRead<'_>) -> Vec<&Source> {
        let mut seen = FxHashSet::from_iter(self[importer].targets());
        let mut pending = Vec::from_iter(seen.iter().copied());
        while let Some(next) = pending.pop() {
            on_read(next);
            let passed_on = self[next].imports().filter(|(import, _)| import.reexport);
            pending.extend(
                passed_on
                    .filter_map(|(_, edge)| edge.target())
                    .filter(|it| seen.insert(*it)),
            );
        }
        let sources = seen.into_iter().flat_map(|module| &self[module].source);
        sources.map(|source| &**source).collect()
    }

    /// Whether the module at the end of an edge knows a name and yet does not offer it.
    pub fn lacks_export(&self, edge: &Edge, name: &str) -> bool {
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
            !is_offered && !source.lists_as_exported(name)
        })
    }

    pub(crate) fn is_readable(&self, edge: &Edge) -> bool {
        edge.target()
            .is_some_and(|target| self[target].source.is_ok())
    }

    fn absent_name(
        &self,
        (import, edge): (&Import, &Edge),
        (imported, span): (&ImportedName, Span),
        (last, last_name): (NodeId, &str),
        speller: &Speller,
    ) -> Diagnostic {
        if edge.target() != Some(last) || last_name != imported.name {
            return wording::undeclared(import, imported, &self[last].path, last_name);
        }
        let names = self[last].source.iter().flat_map(|it| it.names());
        let similar = speller.closest(last_name, names.map(|(name, _)| name.as_str()));
        wording::misspelt(import, imported, span, similar)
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
                diagnostic: Diagnostic::error(code::IMPLICIT_REEXPORT, Producer::Reexport, message)
                    .at(span)
                    .with_help(format!("write `export {{ {name} }} from \"{specifier}\";`")),
                kind: ImportFaultKind::Plain,
            }
        })
    })
}
