//! What a user is told when a target cannot be built.

use sfnd_cache::Blob;
use sfnd_protocol::{Diagnostic, PlannedBinding};
use sfnd_runner::Outcome;

use super::steps::{Step, TEST_PREFIX};
use super::{ActionId, Build};
use crate::BuildError;
use crate::recipe::{Unready, beside};

/// Bytes of each of a tool's streams.
const LONGEST_MESSAGE: u64 = 64 << 10;

#[derive(Debug)]
pub struct Failure {
    /// `stage`, `lower`, `compile` or `link`.
    action: &'static str,
    /// Of the module, or of the program's entry.
    pub path: String,
    /// `None` if no tool ran.
    code: Option<i32>,
    /// In the tool's own words.
    pub message: String,
    /// Imports that lead nowhere, which are the usual cause of a missing symbol.
    pub hints: Vec<Diagnostic>,
}

/// Why a step cannot go on.
pub enum Hitch {
    /// The cache no longer has one of its inputs.
    Lost(Blob),
    Said(String),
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
        let module = self.steps.module_of(step);
        let mut suspects = Vec::from_iter(module);
        if let Step::Link(target) = step {
            suspects.extend(&self.steps.program(target).modules);
        }
        let hints = suspects
            .iter()
            .flat_map(|it| &self.steps.module(*it).broken_imports);
        let action = self.steps.describe(step);
        Failure {
            action: action.category,
            path: module.map_or(action.name, |it| self.steps.module(it).path.clone()),
            code,
            message,
            hints: hints.cloned().collect(),
        }
    }

    pub(super) fn complaint(&self, id: ActionId, outcome: &Outcome) -> String {
        let mut said = self.words_of(id, outcome);
        if let Step::Lower(unit) = self.graph.get(id).step {
            for binding in self.interfaces.renamed_types(unit.module) {
                let PlannedBinding {
                    local, declared, ..
                } = binding;
                if said.contains(&format!("`{local}")) {
                    said += &format!(
                        "note: `sfn` cannot rename a type; import `{declared}` as it is, not as `{local}`\n"
                    );
                }
            }
        }
        match outcome.exit.code() {
            1 if !said.trim().is_empty() => said,
            _ => format!("{said}the tool ended: {}\n", outcome.exit),
        }
    }

    /// With each object called after its module rather than its digest.
    pub(super) fn words_of(&self, id: ActionId, outcome: &Outcome) -> String {
        let streams = [&outcome.stdout, &outcome.stderr];
        let mut said =
            String::from_iter(streams.map(|it| it.excerpt(LONGEST_MESSAGE).unwrap_or_default()));
        let node = self.graph.get(id);
        let names_objects = matches!(node.step, Step::Link(_)) && !said.is_empty();
        for &need in node.needs.iter().filter(|_| names_objects) {
            let name = self.steps.describe(self.graph.get(need).step).name + ".o";
            for object in self.graph.outputs(need) {
                said = said.replace(&beside(*object), &name);
            }
        }
        said.replace(TEST_PREFIX, "")
    }
}

impl From<Unready> for Hitch {
    fn from(unready: Unready) -> Self {
        match unready {
            Unready::Lost(blob) => Self::Lost(blob),
            Unready::Io(error) => Self::Said(format!("cannot write its inputs: {error}")),
        }
    }
}

impl From<BuildError> for Hitch {
    fn from(error: BuildError) -> Self {
        Self::Said(error.to_string())
    }
}
