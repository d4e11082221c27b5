//! How much a faulty import matters.
//!
//! It is an error if `sfn check` says so or if the program cannot be built. `sfn` is lenient: it
//! takes a name from the prelude, a type or a constant from any module that it has loaded, and
//! never looks for a name that no code needs. Such programs get a warning.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use sfnd_resolve::{ImportFault, ImportFaultKind, Source, is_test_file};
use sfnd_semantics::{Resolution, Semantics};
use sfnd_syntax::ast::ExprKind;
use sfnd_syntax::{Diagnostic, ImportedName, Severity};

use crate::ModuleContext;

pub struct GradedFault {
    pub diagnostic: Diagnostic,
    /// So it is also reported when the file is only imported.
    pub stops_a_build: bool,
    pub is_missing_module: bool,
}

struct Grader<'a> {
    context: &'a ModuleContext<'a>,
    called: FxHashSet<&'a str>,
    evaluated: FxHashSet<&'a str>,
    visible: OnceCell<Vec<&'a Source>>,
}

/// The faults of a file's imports that need a verdict. Most files have none.
pub fn faults<'a>(context: &ModuleContext<'a>) -> Vec<ImportFault<'a>> {
    let ModuleContext { graph, node, .. } = *context;
    graph.import_faults(node, &mut |read| context.note_read(read))
}

pub fn grade(
    context: &ModuleContext,
    faults: Vec<ImportFault>,
    semantics: &Semantics,
) -> Vec<GradedFault> {
    if faults.is_empty() {
        return Vec::new();
    }
    let (mut called, mut evaluated, mut callee_in_hand) =
        (FxHashSet::default(), FxHashSet::default(), None);
    semantics.for_each_expression(|expression| {
        match (expression.kind, semantics.resolution(expression)) {
            (ExprKind::Call { callee, .. }, _) => callee_in_hand = Some(callee.id),
            (ExprKind::Name(name), Resolution::Global(_))
                if callee_in_hand == Some(expression.id) =>
            {
                _ = called.insert(name)
            }
            (ExprKind::Name(name), Resolution::Global(_)) => _ = evaluated.insert(name),
            (ExprKind::Struct(literal), _) => {
                evaluated.extend(literal.path.first().map(|it| it.name))
            }
            _ => {}
        }
    });
    let grader = Grader {
        context,
        called,
        evaluated,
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
                let is_nowhere = !self.context.seek_mention(&imported.name);
                (
                    self.is_needed_and_missing(imported),
                    is_nowhere && !passes_in_company(),
                )
            }
            ImportFaultKind::Unexported(_, imported) => (
                self.evaluated.contains(imported.local().as_str()),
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
        let fails_sfn_check = is_known_to_sfn && kind.is_plain_relative_import();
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
                || self.evaluated.contains(local) && self.context.seek(&imported.name).is_empty()
        };
        !is_own && !self.is_global(imported) && is_needed()
    }

    fn is_called(&self, imported: &ImportedName) -> bool {
        self.called.contains(imported.local().as_str())
    }

    fn is_global(&self, imported: &ImportedName) -> bool {
        sfnd_semantics::builtins::is_ambient(self.context, &imported.name)
    }
}
