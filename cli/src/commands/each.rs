//! `sfnd each`: any command once per file.

use std::ffi::OsString;
use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::process::ExitCode;

use sfnd_commands::each::{EachOptions, each};
use sfnd_runner::{Glob, JsonLines, Reporter};

use crate::output::{note, warn};
use crate::runner::{RunnerArgs, Slowest, Terminal};

#[derive(clap::Args)]
#[command(after_help = "Example: sfnd each tests --glob 'test_*.py' -- pytest -q {}")]
pub struct Arguments {
    /// Files, and directories to search
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The command. Each {} stands for the file, which is otherwise added at the end
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Take from directories only the files that match; may be repeated
    #[arg(short, long, value_name = "PATTERN")]
    glob: Vec<Glob>,
    /// Print JSON Lines, with each file's output inside them
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    runner: RunnerArgs,
    /// Keep the scratch directory of each file that fails
    #[arg(long)]
    keep_scratch: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let options = EachOptions {
        runner: arguments.runner.begin()?,
        paths: &arguments.paths,
        globs: &arguments.glob,
        command: &arguments.command,
        keeps_scratch: arguments.keep_scratch,
    };
    let mut reporters: Vec<Box<dyn Reporter>> = Vec::new();
    if arguments.json {
        reporters.push(Box::new(JsonLines(BufWriter::new(io::stdout()))));
    }
    let slowest = Slowest::Always(arguments.runner.slowest.unwrap_or(0));
    reporters.push(Box::new(Terminal::new(!arguments.json, slowest)));
    Ok(each(&options, reporters, note, warn)?.into())
}
