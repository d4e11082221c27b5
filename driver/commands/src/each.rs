//! Any command once per file.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use os_str_bytes::OsStrBytesExt;
use sfnd_protocol::Endpoint;
use sfnd_runner::{Glob, Job, Keep, Reporter, Step, Suite, SuiteFile, Summary, discover};
use sfnd_session::{Daemons, Warn};

use crate::{Error, RunnerOptions, suite};

const PLACEHOLDER: &str = "{}";
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];

pub struct EachOptions<'a> {
    pub paths: &'a [PathBuf],
    pub globs: &'a [Glob],
    /// Each `{}` stands for the file, which is otherwise added at the end.
    pub command: &'a [OsString],
    /// Of each file that fails.
    pub keeps_scratch: bool,
    pub runner: RunnerOptions,
}

/// Gives the exit code.
pub fn each(
    options: &EachOptions,
    mut reporters: Vec<Box<dyn Reporter>>,
    note: impl Fn(&str) -> io::Result<()>,
    warn: Warn,
) -> Result<u8, Error> {
    let template = Template::new(options.command)?;
    let mut files = options.files()?;
    template.refuse_names_as_code(&files)?;
    let suite_options = options.runner.options()?;
    let history = options.runner.select(&mut files, &template.0, note)?;
    reporters.splice(..0, options.runner.report_files()?);

    let is_sailfin = files.iter().any(|file| file.name.ends_with(".sfn"));
    let endpoint = Daemons::new(warn)
        .ok()
        .and_then(|it| it.endpoint_for_children(is_sailfin));
    let mut suite = Suite::<()>::start(files, suite_options, history, reporters)?;
    for file in 0..suite.files().len() {
        let mut job = template.job(&suite.files()[file].path);
        job.scratch_variables = match cfg!(windows) {
            true => vec!["SFND_SCRATCH", "TMP", "TEMP"],
            false => vec!["SFND_SCRATCH", "TMPDIR"],
        };
        if options.keeps_scratch {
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
    suite::finish(suite, Summary::exit_code)
}

impl EachOptions<'_> {
    fn files(&self) -> Result<Vec<SuiteFile>, Error> {
        match discover(self.paths, self.globs)? {
            _ if self.paths.is_empty() => Err(Error::NoPaths),
            none if none.is_empty() => Err(Error::NoFiles {
                paths: self.paths.to_vec(),
                has_globs: !self.globs.is_empty(),
            }),
            files => Ok(files),
        }
    }
}

/// The program and its arguments, at least one of which holds the placeholder.
struct Template(Vec<OsString>);

impl Template {
    fn new(command: &[OsString]) -> Result<Self, Error> {
        let program = command.first().ok_or(Error::NoCommand)?;
        if !program.contains(PLACEHOLDER) && which::which(program).is_err() {
            let advice = match program.contains(' ') {
                true => "no shell is involved, so give each word as an argument of its own",
                false => "check its name, its permissions and PATH",
            };
            return Err(Error::CommandNotFound(program.clone(), advice));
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
    fn refuse_names_as_code(&self, files: &[SuiteFile]) -> Result<(), Error> {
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
            Some(file) => Err(Error::NameAsCode(file.path.clone())),
            None => Ok(()),
        }
    }
}
