//! Holds the editor's questions to a whole workspace. It asks the engine in this process.

mod names;
mod renames;

use std::path::Path;
use std::{panic, thread};

use anyhow::Context;
use sfnd_engine::{Answerable, Cancellation, Engine};
use sfnd_protocol::editor::{SemanticToken, SemanticTokens, Subject};
use sfnd_protocol::{Environment, Query, UnsavedFile};

use crate::copy::WorkspaceCopy;

const MEMORY_BUDGET: u64 = 4 << 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Whether each name has a definition, and references are the inverse of that
    Names {
        /// Directories or files, from the root [default: all]
        paths: Vec<String>,
        /// How many names to follow to their definitions and back
        #[arg(long, default_value_t = 1000)]
        count: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Whether seeded renames, shared equally among the kinds of symbol, leave the findings unchanged
    Renames {
        /// Where the symbols are declared: directories or files, from the root [default: all]
        paths: Vec<String>,
        #[arg(long, default_value_t = 200)]
        count: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Make them one after the other in the workspace itself, so that it can then be built
        #[arg(long)]
        write: bool,
    },
}

pub fn run(command: &Command, workspace: &Path) -> anyhow::Result<bool> {
    let copy = WorkspaceCopy::of(workspace)?;
    let editor = |root, paths| Editor::new(root, &copy.areas(paths)?.concat());
    let work = || match *command {
        Command::Names {
            ref paths,
            count,
            seed,
        } => names::check(&editor(&copy.root, paths)?, count, seed),
        Command::Renames {
            ref paths,
            count,
            seed,
            write,
        } => {
            let root = if write { workspace } else { &copy.root };
            renames::check(&editor(root, paths)?, count, seed, write)
        }
    };
    // The deepest nesting needs more stack than a main thread may have.
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(sfnd_engine::STACK_BYTES);
        let joined = thread.spawn_scoped(scope, work)?.join();
        joined.unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

pub struct Editor {
    engine: Engine,
    root: String,
    /// Absolute.
    files: Vec<String>,
}

impl Editor {
    /// `files` are from the root.
    pub fn new(root: &Path, files: &[String]) -> anyhow::Result<Self> {
        let root = root.canonicalize()?;
        let root = root.to_str().context("the workspace's path is not UTF-8")?;
        Ok(Self {
            engine: Engine::new(MEMORY_BUDGET),
            files: files.iter().map(|it| format!("{root}/{it}")).collect(),
            root: root.to_owned(),
        })
    }

    fn ask<Q: Answerable>(&self, question: Q) -> anyhow::Result<Q::Answer> {
        self.ask_with(Vec::new(), question)
    }

    fn ask_with<Q: Answerable>(
        &self,
        unsaved: Vec<UnsavedFile>,
        question: Q,
    ) -> anyhow::Result<Q::Answer> {
        let query = Query {
            environment: Environment::default(),
            unsaved,
            question,
        };
        Ok(self.engine.answer(&query, &Cancellation::default())?)
    }

    /// The names of a file that mean something known.
    fn known_names(&self, path: &str) -> anyhow::Result<Vec<SemanticToken>> {
        let (path, start, end) = (path.to_owned(), 0, u32::MAX);
        Ok(self.ask(SemanticTokens { path, start, end })??)
    }

    fn shorten<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(&self.root)
            .map_or(path, |it| it.trim_start_matches('/'))
    }
}

fn at(path: &str, offset: u32) -> Subject {
    let path = path.to_owned();
    Subject::Offset { path, offset }
}
