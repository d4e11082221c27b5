//! One run: programs come from the cache or from a build, and each starts as soon as it exists.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal};
use std::mem;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use sfnd_cache::{Blob, Workshop};
use sfnd_protocol::{Diagnostic, Plan, Target};
use sfnd_runner::{Exit, Outcome, Receipt, Step, Suite, Summary};
use sfnd_toolchain::harness::{self, Results};
use sfnd_toolchain::{
    ActionId, Build, Failure, Options, Profile, Progress, Reuse, Toolchain, recall,
};

use super::child::{Children, suite_options};
use super::report::{FileReport, Tally};
use super::{Arguments, Selection};
use crate::driving::{Driver, NeedsModules};
use crate::runner::{self, Terminal};

const DEFAULT_SLOWEST: usize = 5;

#[derive(Default)]
pub struct Ending {
    pub code: ExitCode,
    pub passed: HashSet<String>,
    /// By a signal, or by a reader that went away.
    pub is_cut_short: bool,
}

struct Run<'a> {
    arguments: &'a Arguments,
    driver: &'a Driver,
    plan: &'a Plan,
    chosen: Vec<(usize, Vec<usize>)>,
    children: Children,
    suite: Suite<ActionId>,
    workshop: Workshop<'a>,
    /// The program of each file that has one, and how many unfinished files share each.
    programs: HashMap<usize, Blob>,
    users: HashMap<Blob, usize>,
    /// Files whose cached programs turned out to be damaged.
    damaged: Vec<usize>,
    tally: Tally,
    passed: HashSet<String>,
}

pub fn run(
    arguments: &Arguments,
    driver: &Driver,
    plan: &Plan,
    toolchain: &Toolchain,
    Selection {
        files,
        chosen,
        history,
    }: Selection,
) -> anyhow::Result<Ending> {
    let options = Options {
        profile: Profile::Test,
        reuse: if arguments.no_test_cache {
            Reuse::Dependencies
        } else {
            Reuse::All
        },
        stores: true,
    };
    let suite_options = suite_options(arguments)?;
    let mut workshop = driver.workshop()?;
    let (mut cached, mut missing, mut refused) = (Vec::new(), Vec::new(), Vec::new());
    for (file, (target, _)) in chosen.iter().enumerate() {
        let target = &plan.targets[*target];
        if objections(target).next().is_some() {
            refused.push(file);
            continue;
        }
        let blob = recall(&driver.cache, toolchain, target, options);
        match blob.and_then(|blob| Some((file, blob, workshop.pin(blob)?))) {
            Some(found) => cached.push(found),
            None if target.program.is_none() => return Err(NeedsModules.into()),
            None => missing.push(file),
        }
    }
    let (estimates, _) = history.estimates(&files);
    let wanted = Vec::from_iter(
        missing
            .iter()
            .map(|file| (chosen[*file].0, estimates[*file])),
    );
    let mut build = Build::new(plan, &wanted, toolchain, options)?;
    let file_of = HashMap::from_iter(missing.iter().map(|file| (chosen[*file].0, *file)));

    let format = arguments.format();
    let children = Children::new(arguments, driver, toolchain, files.len())?;
    let slowest = arguments
        .runner
        .slowest
        .unwrap_or(if files.len() > DEFAULT_SLOWEST {
            DEFAULT_SLOWEST
        } else {
            0
        });
    let terminal = Terminal::new(true, slowest)
        .printing_with(
            FileReport::print,
            arguments.json || arguments.no_run || !io::stdout().is_terminal(),
        )
        .with_bar(!driver.explains());
    let mut reporters = arguments.runner.report_files()?;
    reporters.push(Box::new(terminal));
    format.start(chosen.iter().map(|(_, cases)| cases.len()).sum())?;
    let mut run = Run {
        suite: Suite::start(files, suite_options, history, reporters)?,
        tally: Tally {
            hits: cached.len(),
            misses: missing.len(),
            ..Tally::new(plan)
        },
        arguments,
        driver,
        plan,
        chosen,
        children,
        workshop,
        programs: HashMap::new(),
        users: HashMap::new(),
        damaged: Vec::new(),
        passed: HashSet::new(),
    };
    refused.into_iter().for_each(|file| run.refuse(file));
    for (file, blob, program) in cached {
        run.start(file, blob, &program)?;
    }
    run.drive(&mut build, &file_of)?;
    run.rebuild_damaged(toolchain, options)?;
    run.finish()
}

fn objections(target: &Target) -> impl Iterator<Item = &Diagnostic> {
    target.unresolved.iter().chain(&target.refused)
}

impl<'a> Run<'a> {
    /// `file_of` gives the file for each target of the build's plan.
    fn drive(&mut self, build: &mut Build, file_of: &HashMap<usize, usize>) -> anyhow::Result<()> {
        loop {
            for progress in build.advance(&mut self.workshop, &mut self.suite) {
                match progress {
                    Progress::Started { action, why } => self.driver.explain(&action, &why),
                    Progress::Warned(warning) => self.driver.pass_on(&warning),
                    Progress::Built(target, blob, path) => {
                        self.start(file_of[&target], blob, &path)?
                    }
                    Progress::Failed(target, failure) => self.fail(file_of[&target], &failure),
                }
            }
            match self.suite.next_step() {
                Some(Step::Action(id, outcome)) => build.finish(id, &outcome, &mut self.workshop),
                Some(Step::File(file, outcome)) => self.judge(file, outcome)?,
                None => return Ok(()),
            }
        }
    }

    fn rebuild_damaged(&mut self, toolchain: &Toolchain, options: Options) -> anyhow::Result<()> {
        let files = mem::take(&mut self.damaged);
        if files.is_empty() {
            return Ok(());
        }
        self.tally.hits -= files.len();
        self.tally.misses += files.len();
        let paths = Vec::from_iter(
            files
                .iter()
                .map(|file| PathBuf::from(&self.target(*file).path)),
        );
        let (plan, _) = self.driver.plan(&paths, true)?;
        let is_same = |(new, file): (&Target, &usize)| new.digest == self.target(*file).digest;
        ensure!(
            plan.targets.len() == files.len() && plan.targets.iter().zip(&files).all(is_same),
            "a cached program was damaged, and its sources have changed since; run the tests again"
        );
        let wanted = Vec::from_iter((0..).zip(files.iter().map(|file| self.suite.estimate(*file))));
        let mut build = Build::new(&plan, &wanted, toolchain, options)?;
        self.drive(&mut build, &files.into_iter().enumerate().collect())
    }

    fn target(&self, file: usize) -> &'a Target {
        &self.plan.targets[self.chosen[file].0]
    }

    fn start(&mut self, file: usize, blob: Blob, program: &Path) -> anyhow::Result<()> {
        if self.arguments.no_run {
            let receipt = Receipt {
                exit: Exit::Code(0),
                ..Receipt::not_run(String::new())
            };
            let report = FileReport::built(
                &self.suite.files()[file].name,
                self.driver.cache.verified_path(blob),
            );
            self.workshop.release(blob);
            self.suite.settle(
                file,
                Receipt {
                    detail: Some(Arc::new(report)),
                    ..receipt
                },
            );
            return Ok(());
        }
        let selection = harness::selection(&self.target(file).tests, &self.chosen[file].1);
        self.suite
            .run_file(file, self.children.job(file, program, selection)?);
        self.programs.insert(file, blob);
        *self.users.entry(blob).or_default() += 1;
        Ok(())
    }

    fn judge(&mut self, file: usize, outcome: Outcome) -> io::Result<()> {
        if let Some(blob) = self.programs.remove(&file) {
            let users = self.users.entry(blob).or_insert(1);
            *users -= 1;
            if !self.workshop.confirm(blob, outcome.exit.success()) {
                self.damaged.push(file);
                return Ok(());
            }
            if *users == 0 && !self.arguments.runner.verify {
                self.workshop.release(blob);
            }
        }
        let mut stderr = self.suite.pool().capture();
        let results = Results::read(
            &self.target(file).tests,
            &self.chosen[file].1,
            &outcome,
            &mut stderr,
        )?;
        let receipt = Receipt {
            stderr: stderr.finish()?,
            ..outcome.into()
        };
        self.settle(file, receipt, &results, Vec::new());
        Ok(())
    }

    fn refuse(&mut self, file: usize) {
        let target = self.target(file);
        let diagnostics = Vec::from_iter(objections(target).cloned());
        let reasons = diagnostics
            .iter()
            .map(|it| format!("error[{}]: {}", it.code, it.message));
        let message = format!("compile failed: {}", Vec::from_iter(reasons).join("\n"));
        let code = if target.unresolved.is_empty() { 1 } else { 2 };
        self.settle_unbuilt(file, code, &message, String::new(), diagnostics);
    }

    fn fail(&mut self, file: usize, failure: &Failure) {
        let stage = if failure.is_link() { "link" } else { "compile" };
        let message = format!("{stage} failed: {}", failure.message.trim_end());
        // For `sfn`, an imported module that it turns down is a fault of the set-up.
        let is_of_import = failure.is_rejection() && failure.path != self.target(file).path;
        let text = self.driver.describe(failure);
        self.settle_unbuilt(
            file,
            1 + i32::from(is_of_import),
            &message,
            text,
            failure.hints.clone(),
        );
    }

    fn settle_unbuilt(
        &mut self,
        file: usize,
        code: i32,
        message: &str,
        text: String,
        diagnostics: Vec<Diagnostic>,
    ) {
        let mut receipt = Receipt::not_run(text);
        if let Exit::Error { code: given, .. } = &mut receipt.exit {
            *given = code;
        }
        let results = Results::not_built(&self.chosen[file].1, message);
        self.settle(file, receipt, &results, diagnostics);
    }

    fn settle(
        &mut self,
        file: usize,
        mut receipt: Receipt,
        results: &Results,
        diagnostics: Vec<Diagnostic>,
    ) {
        let (target, name) = (self.target(file), &self.suite.files()[file].name);
        let format = self.arguments.format();
        let report = FileReport::new(format, name, target, results, &mut receipt, diagnostics);
        self.tally
            .add(file, name, target, results, receipt.passed());
        self.passed
            .extend(receipt.passed().then(|| target.path.clone()));
        receipt.detail = Some(Arc::new(report));
        self.suite.settle(file, receipt);
    }

    fn finish(self) -> anyhow::Result<Ending> {
        let mut is_cut_short = true;
        let code = runner::finish(self.suite, |summary: &Summary| {
            is_cut_short = summary.interrupt.is_some();
            match summary.failed.first().filter(|_| !is_cut_short) {
                Some((_, exit)) => u8::try_from(exit.code()).unwrap_or(1).max(1),
                None => summary.exit_code(),
            }
        })?;
        let is_one_file =
            matches!(&self.arguments.paths[..], [path] if path.extension() == Some("sfn".as_ref()));
        let has_banners = !is_one_file && !self.arguments.no_run;
        let printed = self
            .arguments
            .format()
            .finish(&self.tally, self.plan, has_banners);
        // A reader that has gone must not turn a failure into a success.
        if !printed
            .as_ref()
            .is_err_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
        {
            printed?;
        }
        let passed = self.passed;
        Ok(Ending {
            code,
            passed,
            is_cut_short,
        })
    }
}
