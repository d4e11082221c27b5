//! What a user is told when a target cannot be built.

use std::path::Path;
use std::rc::Rc;

use sfnd_cache::{Blob, Digest};
use sfnd_protocol::{Diagnostic, PlannedModule};
use sfnd_runner::{Exit, Outcome};

use super::recipes::IR;
use super::steps::{Step, TEST_PREFIX, Unit};
use super::{ActionId, Build, Dropped};
use crate::BuildError;
use crate::recipe::{PrepareError, beside};

/// Bytes of each of a tool's streams.
const LONGEST_MESSAGE: u64 = 64 << 10;
/// As lld and mold say it, and as GNU ld does.
const NO_MAIN: [&str; 2] = ["undefined symbol: main\n", "undefined reference to `main'"];

#[derive(Debug)]
pub struct Failure {
    /// `stage`, `lower`, `audit`, `compile` or `link`.
    action: &'static str,
    /// Of the module, or of the program's entry.
    pub path: String,
    /// `None` if no tool ran.
    code: Option<i32>,
    /// In the tool's own words.
    pub message: String,
    /// What may be the cause, where the tool has only met its effect.
    pub hints: Vec<Diagnostic>,
    /// What the audit found to be missing.
    pub dropped: Vec<Dropped>,
}

/// Why a step cannot go on.
pub enum StepError {
    /// The cache no longer has one of its inputs.
    Lost(Blob),
    /// The same, where a record under this key would do instead.
    Unrecorded(Digest, Blob),
    /// It is in a [queue](super::waiting), for a server or a slot.
    Parked,
    Failed(String),
    /// For more steps, which it has only now found that it needs.
    Waiting,
    /// One of those has failed.
    Doomed(Rc<Failure>),
    /// The audit cannot vouch for its IR.
    Unsound {
        dropped: Vec<Dropped>,
        diagnostics: Vec<Diagnostic>,
    },
}

impl Failure {
    /// What could not be done, as a user thinks of it.
    pub fn verb(&self) -> &'static str {
        if self.action == "link" {
            "link"
        } else {
            "compile"
        }
    }

    /// That of `sfn build`, which passes on only the linker's.
    pub fn exit_code(&self) -> u8 {
        self.code
            .filter(|_| self.action == "link")
            .map_or(1, |it| it as u8)
    }

    /// Whether `sfn` itself turned the module down.
    pub fn is_rejection(&self) -> bool {
        matches!(self.action, "stage" | "lower") && self.code.is_some()
    }
}

impl Build<'_> {
    pub(super) fn failure(&self, id: ActionId, code: Option<i32>, message: String) -> Failure {
        let step = self.graph.get(id).step;
        let action = self.steps.describe(step);
        let module = self.steps.module_of(step).map(|it| self.steps.module(it));
        let mut failure = Failure {
            action: action.category,
            path: module.map_or(action.name, |it| it.path.clone()),
            code,
            message,
            hints: self.broken_imports(step),
            dropped: Vec::new(),
        };
        if failure.is_rejection() {
            self.add_findings(&mut failure);
        }
        failure
    }

    pub(super) fn audit_failure(
        &self,
        id: ActionId,
        dropped: Vec<Dropped>,
        diagnostics: Vec<Diagnostic>,
    ) -> Failure {
        let lines = Vec::from_iter(dropped.iter().map(|it| it.position.line.to_string()));
        let message = match lines.as_slice() {
            [] => "what `sfn` made of it cannot be audited".to_owned(),
            [line] => format!("`sfn` left out code on line {line}"),
            lines => format!("`sfn` left out code on lines {}", lines.join(", ")),
        };
        let mut failure = self.failure(id, None, message);
        failure.dropped = dropped;
        failure.hints.splice(..0, diagnostics);
        self.add_findings(&mut failure);
        failure
    }

    /// Those of `check` that have not been given yet.
    fn add_findings(&self, failure: &mut Failure) {
        let mut found = self.setup.observer.diagnose(&failure.path);
        found.retain(|it| {
            !failure.message.contains(&it.code)
                && failure.hints.iter().all(|hint| hint.code != it.code)
        });
        failure.hints.extend(found);
    }

    /// An import that leads nowhere is the usual cause of a missing symbol or signature.
    fn broken_imports(&self, step: Step) -> Vec<Diagnostic> {
        let own = self.steps.module_of(step);
        let mut others = match step {
            Step::Link(target) => self.steps.program(target).modules.clone(),
            Step::Emit(unit, _) | Step::Lower(unit) => self.steps.reached(unit),
            _ => Vec::new(),
        };
        others.retain(|it| Some(*it) != own);
        let modules = own
            .into_iter()
            .chain(others)
            .map(|it| self.steps.module(it));
        modules.flat_map(|it| it.broken_imports.clone()).collect()
    }

    pub(super) fn complaint(&self, id: ActionId, outcome: &Outcome, sandbox: &Path) -> String {
        let mut said = self.in_users_terms(id, &printed(outcome));
        if outcome.exit.code() != 1 || said.trim().is_empty() {
            return format!("{said}the tool ended: {}\n", outcome.exit);
        }
        let step = self.graph.get(id).step;
        if let Some(note) = self.note(step, &said) {
            said = format!("{}\nnote: {note}\n", said.trim_end());
        }
        self.with_excerpts(step, said, sandbox)
    }

    /// For messages that make no sense to someone who has only written Sailfin.
    fn note(&self, step: Step, said: &str) -> Option<String> {
        match step {
            Step::Compile(_) if said.contains(IR) => Some(why_clang_refuses(said)),
            Step::Link(_) if NO_MAIN.iter().any(|it| said.contains(it)) => {
                Some("a program needs a `fn main`, and this file has none".to_owned())
            }
            _ => None,
        }
    }

    /// With the user's names for what the tool knows by a digest or a slug.
    pub(super) fn in_users_terms(&self, id: ActionId, said: &str) -> String {
        let mut said = said.replace(TEST_PREFIX, "");
        let node = self.graph.get(id);
        match node.step {
            _ if said.is_empty() => {}
            Step::Stage(module, _) | Step::Emit(Unit { module, .. }, _) => {
                let PlannedModule { slug, path, .. } = self.steps.module(module);
                for ending in [".sfn:", ":"] {
                    said = said.replace(&format!("--> {slug}{ending}"), &format!("--> {path}:"));
                }
            }
            Step::Link(_) => {
                for &need in &node.needs {
                    let name = self.steps.describe(self.graph.get(need).step).name + ".o";
                    for object in self.graph.outputs(need) {
                        said = said.replace(&beside(*object), &name);
                    }
                }
            }
            _ => {}
        }
        said
    }
}

pub fn printed(outcome: &Outcome) -> String {
    let streams = [&outcome.stdout, &outcome.stderr];
    String::from_iter(streams.map(|it| it.excerpt(LONGEST_MESSAGE).unwrap_or_default()))
}

/// Whether a process failed through no doing of its own, and so may succeed the next time.
pub fn is_accident(outcome: &Outcome) -> bool {
    /// Hang-up, interrupt, quit, kill, terminate, and the limits of time and of a file's size.
    const SENT: [i32; 7] = [1, 2, 3, 9, 15, 24, 25];
    const SHORTAGES: [&str; 3] = ["No space left", "quota exceeded", "Cannot allocate memory"];
    match outcome.exit {
        Exit::Code(0) => false,
        // A shell or the loader could not start it.
        Exit::Code(126 | 127) => true,
        Exit::Code(_) | Exit::Signal(_) => {
            let said = printed(outcome);
            SENT.contains(&(outcome.exit.code() - 128))
                || SHORTAGES.iter().any(|it| said.contains(it))
        }
        Exit::TimedOut | Exit::Cancelled | Exit::Error { .. } => true,
    }
}

impl From<PrepareError> for StepError {
    fn from(error: PrepareError) -> Self {
        match error {
            PrepareError::Lost(blob) => Self::Lost(blob),
            PrepareError::Io(error) => Self::Failed(format!("cannot write its inputs: {error}")),
        }
    }
}

impl From<BuildError> for StepError {
    fn from(error: BuildError) -> Self {
        Self::Failed(error.to_string())
    }
}

fn why_clang_refuses(said: &str) -> String {
    match said.contains("-opaque-pointers") {
        true => {
            "this clang is too old for `sfn`'s IR; put clang 15 or later on the PATH".to_owned()
        }
        false => format!("{IR} is what `sfn` made of this file, and clang refuses it"),
    }
}

#[test]
fn a_clang_without_opaque_pointers_is_called_too_old() {
    let of_14 = "source.ll:1:26: warning: ptr type is only supported in -opaque-pointers mode";
    assert!(why_clang_refuses(of_14).contains("clang 15 or later"));
    assert!(why_clang_refuses("source.ll:1:26: error: expected type").contains("refuses it"));
}
