//! Running a recipe on the executor.
//!
//! Only a success is believed. Whatever else comes of an action there, it runs here, and that is its
//! result. So a worker's fault fails no build, and is never cached.

use std::path::Path;
use std::ptr;
use std::rc::Rc;
use std::time::Instant;

use rustc_hash::FxHashMap;
use sfnd_cache::{BuildDir, Digest};
use sfnd_relay::{Execution, Failure, InputFile, Report, Ticket};
use sfnd_runner::{Offload, OffloadResult, Suite};

use super::actions::Place;
use super::{ActionId, Build, StepError};
use crate::recipe::{Content, Input, OUTPUT, Recipe};
use crate::tools::Portable;
use crate::{bytes, ir};

/// After so many faults in a row, the executor is given up on.
const MOST_FAULTS: u32 = 8;

#[derive(Default)]
pub struct Offloading {
    /// By tool, and for clang by its arguments. `None` if it must stay here.
    portables: FxHashMap<(Digest, Vec<String>), Option<Rc<Portable>>>,
    /// By key, the actions that must run here, and what the tool said if it failed there.
    returned: FxHashMap<Digest, Option<String>>,
    faults_in_a_row: u32,
}

impl Build<'_> {
    /// Links read this machine's libraries, so they stay here.
    pub(super) fn is_portable(&self, recipe: &Recipe) -> bool {
        let toolchain = self.setup.toolchain;
        (ptr::eq(recipe.tool, &toolchain.sfn) || ptr::eq(recipe.tool, &toolchain.clang))
            && recipe.tool.is_identified()
            && recipe.inputs.iter().all(|it| path_of(it).is_some())
    }

    /// The recipe's tool as the executor would run it, if the action is to go there.
    pub(super) fn portable(
        &mut self,
        recipe: &Recipe,
        key: Digest,
        build_dir: &BuildDir,
    ) -> Option<Rc<Portable>> {
        let relay = self.setup.remote.filter(|it| it.width() > 0)?;
        if !self.is_portable(recipe) || self.offloading.returned.contains_key(&key) {
            return None;
        }
        let (tool, is_clang) = (recipe.tool, self.is_clangs(recipe));
        let arguments = Vec::from_iter(recipe.arguments.iter().filter(|_| is_clang).cloned());
        let portable = self.offloading.portables.entry((tool.digest, arguments));
        let portable = portable.or_insert_with(|| {
            let inputs = recipe.inputs.iter().filter_map(path_of);
            let made = match is_clang {
                true => tool.portable_compiler(&recipe.arguments, inputs, build_dir.path()),
                false => tool.portable(),
            };
            let warn = |why| {
                relay.warn_of_executor(&format!("is not sent {}, as {why}", tool.label));
            };
            made.map_err(warn).ok().map(Rc::new)
        });
        portable.clone()
    }

    /// The output will be in `sandbox`, as if the tool had run there.
    pub(super) fn offload(
        &self,
        recipe: &Recipe,
        portable: &Portable,
        accepts_cached: bool,
        sandbox: &Path,
        build_dir: &BuildDir,
    ) -> Result<Place, StepError> {
        let relay = self.setup.remote;
        let relay = relay.ok_or_else(|| StepError::Failed("there is no executor".to_owned()))?;
        let inputs = recipe.inputs.iter().map(|it| input_file(it, build_dir));
        let own = recipe.arguments.iter().filter(|_| !self.is_clangs(recipe));
        let execution = Execution {
            tool: portable.files.clone(),
            arguments: portable.start.iter().chain(own).cloned().collect(),
            environment: portable.environment.clone(),
            inputs: inputs.collect::<Result<_, _>>()?,
            output: OUTPUT.to_owned(),
            destination: sandbox.into(),
            accepts_cached,
        };
        Ok(Place::Executor(relay.execute(execution), Instant::now()))
    }

    pub(super) fn executor_has_room(&self) -> bool {
        let there = self.running.iter().filter(|it| !it.is_here()).count();
        there < self.setup.remote.map_or(0, |it| it.width())
    }

    pub(super) fn hear_report(
        &mut self,
        ticket: Ticket,
        Report { outcome, timing }: Report,
        build_dir: &mut BuildDir,
        suite: &mut Suite<ActionId>,
    ) {
        let found = self
            .running
            .iter()
            .enumerate()
            .find_map(|(index, it)| match it.place {
                Place::Executor(its, sent) if its == ticket => Some((index, sent)),
                _ => None,
            });
        let Some((index, started)) = found else {
            return;
        };
        let running = self.running.swap_remove(index);
        let (result, worker) = match &outcome {
            Ok(it) if it.was_cached => (OffloadResult::Hit, it.worker.clone()),
            Ok(it) => (OffloadResult::Executed, it.worker.clone()),
            Err(_) => (OffloadResult::Failed, String::new()),
        };
        suite.report_offload(Offload {
            action: self.describe(self.graph.get(running.id).step),
            started,
            phases: vec![
                ("upload", timing.upload),
                ("queue", timing.queue),
                ("execution", timing.execution),
                ("download", timing.download),
            ],
            result,
            worker,
        });
        let failure = match outcome {
            Ok(success) => {
                self.offloading.faults_in_a_row = 0;
                let printed = Ok(success.printed);
                return self.conclude(running, printed, timing.execution, build_dir, suite);
            }
            Err(failure) => failure,
        };
        self.offloading.returned.insert(running.key, None);
        self.statistics.run -= 1;
        self.take_again(&running);
        match failure {
            Failure::Tool(said) => drop(self.offloading.returned.insert(running.key, Some(said))),
            Failure::Action(problem) => self.blame_executor(&problem, false, suite),
            Failure::Executor(problem) => self.blame_executor(&problem, true, suite),
        }
    }

    /// If the tool failed on the executor, that was no fault of its input.
    pub(super) fn note_local_success(&mut self, key: Digest, suite: &mut Suite<ActionId>) {
        if let Some(Some(said)) = self.offloading.returned.remove(&key) {
            let problem = format!("a tool that succeeds here failed there, with {said}");
            self.blame_executor(&problem, false, suite);
        }
    }

    pub(super) fn withdraw(
        &self,
        id: ActionId,
        ticket: Ticket,
        sent: Instant,
        suite: &mut Suite<ActionId>,
    ) {
        if let Some(relay) = self.setup.remote {
            relay.cancel(ticket);
        }
        suite.report_offload(Offload {
            action: self.describe(self.graph.get(id).step),
            started: sent,
            phases: vec![("cancelled", sent.elapsed())],
            result: OffloadResult::Overtaken,
            worker: String::new(),
        });
    }

    /// Cancels all that the executor has. Those steps are taken again.
    pub(super) fn withdraw_all(&mut self, suite: &mut Suite<ActionId>) {
        while let Some(running) = self.running.iter().find(|it| !it.is_here()) {
            self.stop(running.id, suite);
        }
    }

    fn blame_executor(&mut self, problem: &str, is_general: bool, suite: &mut Suite<ActionId>) {
        let Some(relay) = self.setup.remote else {
            return;
        };
        self.offloading.faults_in_a_row += 1;
        if is_general || self.offloading.faults_in_a_row >= MOST_FAULTS {
            relay.warn_of_executor(&format!(
                "is not used for the rest of this command: {problem}"
            ));
            relay.give_up_executor();
            return self.withdraw_all(suite);
        }
        relay.warn_of_executor(&format!("failed, so some actions run here: {problem}"));
    }

    fn is_clangs(&self, recipe: &Recipe) -> bool {
        ptr::eq(recipe.tool, &self.setup.toolchain.clang)
    }
}

/// In the sandbox. `None` for one that lies beside it.
fn path_of(input: &Input) -> Option<&str> {
    match &input.content {
        Content::Text(path, _) | Content::Ir(path, ..) => Some(path),
        Content::Blob(_) => None,
    }
}

/// The bytes that [`Recipe::prepare`] writes for it.
fn input_file(input: &Input, build_dir: &BuildDir) -> Result<InputFile, StepError> {
    let read = |blob| build_dir.read(blob).ok_or(StepError::Lost(blob));
    let bytes = match &input.content {
        Content::Text(_, text) => bytes::from_text(text).to_vec(),
        Content::Blob(blob) => read(*blob)?,
        Content::Ir(_, blob, corrections, text) => {
            let mut ir = ir::redirected(read(*blob)?, corrections);
            ir.extend_from_slice(&bytes::from_text(text));
            ir
        }
    };
    let path = path_of(input).unwrap_or_default().to_owned();
    Ok(InputFile { path, bytes })
}
