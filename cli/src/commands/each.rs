//! `sfnd each`: any command once per file.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{bail, ensure};
use os_str_bytes::OsStrBytesExt;
use sfnd_protocol::Endpoint;
use sfnd_runner::{Glob, Job, JsonLines, Keep, Step, Suite, SuiteFile, Summary, discover};

use crate::runner::{self, RunnerArgs, Slowest, Terminal};

const PLACEHOLDER: &str = "{}";
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];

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
    arguments.runner.invalidate_reports()?;
    let template = Template::new(&arguments.command)?;
    let mut files = arguments.files()?;
    template.refuse_names_as_code(&files)?;
    let options = arguments.runner.options()?;
    let history = arguments.runner.select(&mut files, &template.0)?;

    let mut reporters = arguments.runner.report_files()?;
    if arguments.json {
        reporters.push(Box::new(JsonLines(BufWriter::new(io::stdout()))));
    }
    let slowest = Slowest::Always(arguments.runner.slowest.unwrap_or(0));
    reporters.push(Box::new(Terminal::new(!arguments.json, slowest)));

    let is_sailfin = files.iter().any(|file| file.name.ends_with(".sfn"));
    let endpoint = runner::endpoint_for_children(is_sailfin);
    let mut suite = Suite::<()>::start(files, options, history, reporters)?;
    for file in 0..suite.files().len() {
        let mut job = template.job(&suite.files()[file].path);
        job.scratch_variables = match cfg!(windows) {
            true => vec!["SFND_SCRATCH", "TMP", "TEMP"],
            false => vec!["SFND_SCRATCH", "TMPDIR"],
        };
        if arguments.keep_scratch {
            job.keep_scratch = Keep::OnFailure;
        }
        if let Some(endpoint) = &endpoint {
            job = job.env(Endpoint::VARIABLE, endpoint);
        }
        suite.run_file(file, job);
    }
    while let Some(Step::File(file, outcome)) = suite.next_step() {
        suite.settle(file, outcome.into());
    }
    runner::finish(suite, Summary::exit_code)
}

impl Arguments {
    fn files(&self) -> anyhow::Result<Vec<SuiteFile>> {
        ensure!(
            !self.paths.is_empty(),
            "no files to run; name files or directories before `--`"
        );
        let files = discover(&self.paths, &self.glob)?;
        let matching = if self.glob.is_empty() {
            ""
        } else {
            " that match --glob"
        };
        ensure!(
            !files.is_empty(),
            "no files to run: there are none{matching} in {:?}",
            self.paths
        );
        Ok(files)
    }
}

/// The program and its arguments, at least one of which holds the placeholder.
struct Template(Vec<OsString>);

impl Template {
    fn new(command: &[OsString]) -> anyhow::Result<Self> {
        let Some(program) = command.first() else {
            bail!("no command to run; put one after `--`, as in: sfnd each tests -- sh {{}}");
        };
        if !program.contains(PLACEHOLDER) && which::which(program).is_err() {
            let advice = match program.contains(' ') {
                true => "no shell is involved, so give each word as an argument of its own",
                false => "check its name, its permissions and PATH",
            };
            bail!("command not found: {program:?}; {advice}");
        }
        let mut words = command.to_vec();
        if !words.iter().any(|word| word.contains(PLACEHOLDER)) {
            words.push(PLACEHOLDER.into());
        }
        Ok(Self(words))
    }

    fn job(&self, file: &Path) -> Job {
        let dotted = Path::new(".").join(file);
        let fill = |word: &OsStr, file: &Path| {
            let parts: Vec<_> = word.split(PLACEHOLDER).collect();
            parts.join(file.as_os_str())
        };
        // The file must not be looked for on the PATH, nor be taken for an option.
        let argument = if file.as_os_str().starts_with('-') {
            &dotted
        } else {
            file
        };
        let program = if self.0[0] == PLACEHOLDER {
            &dotted
        } else {
            argument
        };
        let arguments = self.0[1..].iter().map(|word| fill(word, argument));
        Job::new(fill(&self.0[0], program), arguments)
    }

    /// In `sh -c 'cat {}'` the name becomes part of a script, which only a plain name survives.
    fn refuse_names_as_code(&self, files: &[SuiteFile]) -> anyhow::Result<()> {
        let is_shell = |word: &OsString| {
            let stem = Path::new(word).file_stem();
            SHELLS.iter().any(|shell| stem == Some(shell.as_ref()))
        };
        let takes_script = |word: &OsString| {
            word.starts_with('-') && !word.starts_with("--") && word.contains('c')
        };
        let from_shell = self.0.iter().skip_while(|word| !is_shell(word));
        let mut from_option = from_shell.skip_while(|word| !takes_script(word));
        let script = from_option.find(|word| !word.starts_with('-'));
        if !script.is_some_and(|script| script.contains(PLACEHOLDER)) {
            return Ok(());
        }
        let is_plain = |c: char| !c.is_ascii() || c.is_alphanumeric() || "_-./+,:@%".contains(c);
        let is_code = |file: &&SuiteFile| !file.path.to_string_lossy().chars().all(is_plain);
        match files.iter().find(is_code) {
            Some(file) => bail!(
                "the shell would read the name {:?} as code; pass it as an argument instead: \
                 sh -c '... \"$1\"' sh {{}}",
                file.path
            ),
            None => Ok(()),
        }
    }
}
