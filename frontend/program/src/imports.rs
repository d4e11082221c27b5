//! How much a faulty import matters.
//!
//! It is an error if `sfn check` says so or if the program cannot be built. `sfn` is lenient: it
//! takes a name from the prelude, a type or a constant from any module that it has loaded, and
//! never looks for a name that no code needs. Such programs get a warning.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use sfnd_profile::{Change, Dialect};
use sfnd_resolve::{ImportFault, ImportFaultKind, Source, is_test_file};
use sfnd_semantics::{Body, Resolution, Semantics};
use sfnd_syntax::ast::ExprKind;
use sfnd_syntax::{Diagnostic, ImportedName, Name, Severity};

use crate::ModuleContext;

pub struct GradedFault {
    pub diagnostic: Diagnostic,
    /// So it is also reported when the file is only imported.
    pub stops_a_build: bool,
    pub is_missing_module: bool,
}

/// How code needs a name whose import is faulty.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Use {
    Called(Name),
    Evaluated(Name),
}

/// The names whose imports are faulty.
pub(crate) struct FaultyNames<'a> {
    names: FxHashSet<&'a str>,
    /// Such a name is not in scope as an import, so only a walk of a body finds its uses.
    has_reexport: bool,
}

struct Grader<'a> {
    context: &'a ModuleContext<'a>,
    dialect: Dialect,
    uses: FxHashSet<Use>,
    visible: OnceCell<Vec<&'a Source>>,
}

/// The faults of a file's imports that need a verdict. Most files have none.
pub fn faults<'a>(context: &ModuleContext<'a>) -> Vec<ImportFault<'a>> {
    let ModuleContext { graph, node, .. } = *context;
    graph.import_faults(node, &mut |read| context.note_read(read))
}

impl<'a> FaultyNames<'a> {
    pub fn of(faults: &[ImportFault<'a>], semantics: &Semantics) -> Self {
        let imported = faults.iter().flat_map(|fault| match fault.kind {
            ImportFaultKind::Module(import) => &import.names[..],
            ImportFaultKind::Name(_, it)
            | ImportFaultKind::Unexported(_, it)
            | ImportFaultKind::Borrowed(it)
            | ImportFaultKind::Builtin(it) => std::slice::from_ref(it),
            ImportFaultKind::Plain => &[],
        });
        let names = FxHashSet::from_iter(imported.map(|it| it.local().as_str()));
        let model = &semantics.model;
        let faulty = model.top_level_names().filter(|it| names.contains(it));
        Self {
            has_reexport: faulty.filter_map(|it| model.imported(it)).count() < names.len(),
            names,
        }
    }

    pub fn uses_in<'s>(&self, semantics: &Semantics<'s>, body: &Body<'s>) -> FxHashSet<Use> {
        let (mut uses, mut callee_in_hand) = (FxHashSet::default(), None);
        let is_faulty = |name: &str| self.names.contains(name);
        if !self.has_reexport
            && !semantics
                .imports_used_by(body)
                .iter()
                .any(|it| is_faulty(it))
        {
            return uses;
        }
        body.for_each_expression(&mut |expression| {
            let name = match (expression.kind, semantics.resolution(expression)) {
                (ExprKind::Call { callee, .. }, _) => return callee_in_hand = Some(callee.id),
                (ExprKind::Name(name), Resolution::Global(_)) => name,
                (ExprKind::Struct(literal), _) => literal.path.first().map_or("", |it| it.name),
                _ => return,
            };
            if is_faulty(name) {
                let is_called =
                    callee_in_hand == Some(expression.id) && expression.as_name().is_some();
                uses.insert(if is_called {
                    Use::Called
                } else {
                    Use::Evaluated
                }(name.into()));
            }
        });
        uses
    }
}

/// `unread` are the uses in the bodies that `semantics` lacks.
pub fn grade(
    context: &ModuleContext,
    faults: Vec<ImportFault>,
    semantics: &Semantics,
    unread: &[&Use],
    dialect: Dialect,
) -> Vec<GradedFault> {
    if faults.is_empty() {
        return Vec::new();
    }
    let names = FaultyNames::of(&faults, semantics);
    let uses = semantics
        .bodies()
        .iter()
        .flat_map(|it| names.uses_in(semantics, it));
    let grader = Grader {
        context,
        dialect,
        uses: uses.chain(unread.iter().copied().cloned()).collect(),
        visible: OnceCell::new(),
    };
    faults
        .into_iter()
        .filter_map(|fault| grader.grade(fault))
        .collect()
}

impl Grader<'_> {
    fn grade(
        &self,
        ImportFault {
            mut diagnostic,
            kind,
        }: ImportFault,
    ) -> Option<GradedFault> {
        let ModuleContext { graph, node, .. } = *self.context;
        let (stops_a_build, is_known_to_sfn) = match kind {
            ImportFaultKind::Plain => (diagnostic.is_error(), false),
            ImportFaultKind::Module(import) => (
                import
                    .names
                    .iter()
                    .any(|name| self.is_needed_and_missing(name)),
                true,
            ),
            ImportFaultKind::Name(_, imported) => {
                if self.is_global(imported) {
                    diagnostic.suggestion = None;
                    diagnostic.help =
                        Some("the prelude has it, so leave it out of the import".into());
                }
                // In a cycle, `sfn` loads the file for its neighbours and then takes its own import
                // as proof of the name. So it accepts the directory, though not the file alone.
                let passes_in_company =
                    || diagnostic.suggestion.is_none() && self.context.reach.is_in_cycle();
                let is_excused =
                    Change::CapsuleImports.may_be_in(self.dialect) && self.is_global(imported);
                let is_nowhere = !is_excused && !self.context.seek_mention(&imported.name);
                (
                    self.is_needed_and_missing(imported),
                    is_nowhere && !passes_in_company(),
                )
            }
            ImportFaultKind::Unexported(_, imported) => (
                self.is_evaluated(imported),
                !self.context.seek_mention(&imported.name),
            ),
            // A test is lowered against its whole set, and any other file against its own imports.
            ImportFaultKind::Borrowed(imported) => {
                let is_visible = || {
                    let find = || graph.visible_sources(node, &mut |it| self.context.note_read(it));
                    let mut sources = self.visible.get_or_init(find).iter();
                    sources.any(|it| it.declaration(&imported.name).is_some())
                };
                let must_be_visible = self.is_called(imported) && !is_test_file(&graph[node].path);
                (
                    must_be_visible && !self.is_global(imported) && !is_visible(),
                    false,
                )
            }
            ImportFaultKind::Builtin(imported)
                if self.is_called(imported) && self.is_needed_and_missing(imported) =>
            {
                (true, false)
            }
            ImportFaultKind::Builtin(_) => return None,
        };
        let checks_capsules = Change::CapsuleImports.must_be_in(self.dialect);
        let is_checked = match (kind.is_relative_import(), kind) {
            (None, _) => false,
            (Some(true), _) => true,
            // It asks only for the capsule, and not for the module in it.
            (Some(false), ImportFaultKind::Module(_)) => {
                let lacks_capsule = checks_capsules && diagnostic.code == "D0104";
                if lacks_capsule {
                    diagnostic.code = "E0430".into();
                }
                lacks_capsule
            }
            (Some(false), _) => checks_capsules,
        };
        let fails_sfn_check = is_known_to_sfn && is_checked;
        if !stops_a_build && !fails_sfn_check {
            diagnostic.severity = Severity::Warning;
        }
        Some(GradedFault {
            diagnostic,
            stops_a_build,
            is_missing_module: matches!(kind, ImportFaultKind::Module(_)),
        })
    }

    /// Whether code needs the name and nothing else can supply it.
    fn is_needed_and_missing(&self, imported: &ImportedName) -> bool {
        let ModuleContext { graph, node, .. } = *self.context;
        let local = imported.local().as_str();
        let is_own = graph[node]
            .source
            .as_ref()
            .is_ok_and(|it| it.declaration(local).is_some());
        let is_needed = || {
            self.is_called(imported)
                || self.is_evaluated(imported) && self.context.seek(&imported.name).is_empty()
        };
        !is_own && !self.is_global(imported) && is_needed()
    }

    fn is_called(&self, imported: &ImportedName) -> bool {
        self.uses.contains(&Use::Called(imported.local().clone()))
    }

    fn is_evaluated(&self, imported: &ImportedName) -> bool {
        self.uses
            .contains(&Use::Evaluated(imported.local().clone()))
    }

    fn is_global(&self, imported: &ImportedName) -> bool {
        sfnd_semantics::builtins::is_ambient(self.context, &imported.name)
    }
}
