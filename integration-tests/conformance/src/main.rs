//! Runs `sfnd check` and `sfn check` on a workspace's files and on one-edit mutants of them, and
//! lists each disagreement. It works in a copy, and never writes in the workspace itself.
//! `namesakes` and `programs` instead build and run programs of their own making, and `documents`
//! builds the code blocks of a manual. `names` and `renames` hold an editor's questions to the
//! workspace, and only `renames --write` writes in it. `selection` runs tests in a clone of it.
//!
//! Exit codes: 0 if they agree on what passes, 1 if not, 2 for usage or set-up.

mod case;
mod checkers;
mod copy;
mod documents;
mod editor;
mod events;
mod mutate;
mod namesakes;
mod parts;
mod process;
mod programs;
mod record;
mod scratch;
mod selection;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};

use case::{Answered, Case};
use checkers::{Ours, Stock};
use copy::WorkspaceCopy;
use record::Record;
use verdict::{Totals, Verdict};

#[derive(Parser)]
#[command(name = "sfnd-conformance", about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The root of the workspace
    #[arg(long, global = true, default_value = ".")]
    workspace: PathBuf,
    /// The `sfn` to compare with; not needed for what is recorded
    #[arg(long, global = true)]
    sfn: Option<PathBuf>,
    /// The `sfnd` binary [default: the one beside this program]
    #[arg(long, global = true)]
    sfnd: Option<PathBuf>,
    /// Take `sfn`'s answers from this JSON Lines file, and add new ones to it
    #[arg(long, global = true)]
    record: Option<PathBuf>,
    /// Where only sfnd finds a fault, ask whether `sfn` can build the file
    #[arg(long, global = true, requires = "sfn")]
    build: bool,
    /// Only record `sfn`'s answers
    #[arg(long, global = true, requires = "record", conflicts_with = "build")]
    only_record: bool,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Compare(Cases),
    #[command(flatten)]
    Editor(editor::Command),
    /// Build and run seeded programs that reuse names, and whose output is known
    Namesakes(namesakes::Options),
    /// Lower modules in parts and whole, and compare their IR
    Parts(parts::Arguments),
    /// Check, build and run seeded programs that cross each type with each construct
    Programs(programs::Options),
    /// Build the code blocks of Markdown pages that `sfnd check` passes
    Documents(documents::Options),
    /// Run the test files that `--affected` spares and `--by-module` does not, for commits and mutants
    Selection(selection::Options),
}

#[derive(Subcommand)]
enum Cases {
    /// Each source as it is
    Files {
        /// Directories or files, from the root [default: all]
        paths: Vec<String>,
    },
    /// Seeded mutants, shared equally among the paths and among the kinds
    Mutants {
        /// Directories or files, from the root [default: all]
        paths: Vec<String>,
        #[arg(long, default_value_t = 100)]
        count: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Only these kinds of edit
        #[arg(long = "kind", value_delimiter = ',', value_parser = mutate::kind_names())]
        kinds: Vec<String>,
    },
    /// The cases of a record, with the answers in it
    Replay { file: PathBuf },
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(agreed) => ExitCode::from(u8::from(!agreed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments) -> anyhow::Result<bool> {
    let with_tools = |run: &dyn Fn(&Path, &Path) -> anyhow::Result<bool>| {
        let sfn = (arguments.sfn.as_deref()).context("name a compiler with --sfn")?;
        let sfnd = checkers::locate_sfnd(arguments.sfnd.as_deref())?;
        run(&sfnd, &checkers::locate(sfn)?)
    };
    match &arguments.command {
        Command::Compare(cases) => compare(arguments, cases),
        Command::Editor(command) => editor::run(command, &arguments.workspace),
        Command::Namesakes(options) => with_tools(&|sfnd, sfn| namesakes::run(options, sfnd, sfn)),
        Command::Parts(parts) => with_tools(&|_, sfn| parts::run(parts, &arguments.workspace, sfn)),
        Command::Programs(options) => with_tools(&|sfnd, sfn| programs::run(options, sfnd, sfn)),
        Command::Selection(options) => {
            with_tools(&|sfnd, sfn| selection::run(options, &arguments.workspace, sfnd, sfn))
        }
        Command::Documents(options) => with_tools(&|sfnd, sfn| documents::run(options, sfnd, sfn)),
    }
}

fn compare(arguments: &Arguments, cases: &Cases) -> anyhow::Result<bool> {
    let copy = WorkspaceCopy::of(&arguments.workspace)?;
    let stock = arguments
        .sfn
        .as_deref()
        .map(|sfn| Stock::new(sfn, &copy))
        .transpose()?;
    let ours = (!arguments.only_record)
        .then(|| Ours::new(arguments.sfnd.as_deref(), stock.as_ref(), &copy))
        .transpose()?;
    let mut record = Record::new(&copy, stock.as_ref());
    if let Some(path) = &arguments.record {
        record.keep_in(path)?;
    }
    let cases = match cases {
        Cases::Files { paths } => copy
            .areas(paths)?
            .concat()
            .into_iter()
            .map(Case::unchanged)
            .collect(),
        Cases::Mutants {
            paths,
            count,
            seed,
            kinds,
        } => mutate::mutants(&copy, &copy.areas(paths)?, kinds, *count, *seed)?,
        Cases::Replay { file } => record.replay(file)?,
    };
    let mut totals = Totals::default();
    for case in cases {
        let edited = copy.apply(&case)?;
        let mut theirs = match record.find(&case) {
            Some(answered) => answered,
            None => {
                let stock = stock.as_ref().with_context(|| {
                    format!("{} is not recorded; name a compiler with --sfn", case.file)
                })?;
                record.add(Answered::new(case.clone(), stock.check(&case.file)?))?
            }
        };
        let Some(ours) = &ours else { continue };
        let found = ours.check(&case.file)?;
        let line = edited.line();
        drop(edited);
        let only_we_object =
            theirs.outcome.passes() && (!found.passes() || found.warnings_on(line) > 0);
        if let Some(stock) = stock
            .as_ref()
            .filter(|_| arguments.build && only_we_object && theirs.build.is_none())
        {
            theirs.build = Some(stock.build(&case)?);
            theirs = record.add(theirs)?;
        }
        let verdict = Verdict::of(&theirs, &found);
        verdict.print(&theirs, &found, line);
        totals.add(verdict);
    }
    totals.print();
    Ok(totals.agreed())
}
