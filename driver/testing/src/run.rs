//! One run: programs come from the cache or from a build, and each starts as soon as it exists.

use std::collections::HashMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sfnd_cache::{Blob, BuildDir};
use sfnd_protocol::{BuildPlan, Diagnostic, Target};
use sfnd_runner::{Exit, Outcome, Receipt};
use sfnd_toolchain::harness::{self, Results, Token};
use sfnd_toolchain::{ActionId, Build, BuildError, Failure, Progress, Setup, objections};

use crate::{Children, Detail, Filter, Tally, TestError, Tested};

type Suite = sfnd_runner::Suite<ActionId>;

/// Files are known by their place in the suite.
pub struct Run<'a> {
    setup: Setup<'a>,
    files: Vec<File<'a>>,
    /// Without them, programs are only built.
    children: Option<Children>,
    build_dir: BuildDir<'a>,
    /// Until the run begins: the programs that the cache has, and the build of the others.
    recalled: Vec<(usize, Blob, PathBuf)>,
    build: Option<(Build<'a>, FilesByTarget)>,
    /// How many unfinished files share each program.
    users: HashMap<Blob, usize>,
    /// Files whose cached programs turned out to be damaged.
    damaged: Vec<usize>,
    token: Token,
    tally: Tally,
}

type FilesByTarget = HashMap<usize, usize>;

struct File<'a> {
    target: &'a Target,
    /// The places of its selected tests.
    cases: Vec<usize>,
    program: Option<Blob>,
}

impl<'a> Run<'a> {
    /// `wanted` has each file's place in the plan, and how long it should run for. Nothing starts yet.
    pub fn prepare(
        setup: Setup<'a>,
        wanted: &[(usize, Duration)],
        filter: Filter,
        children: Option<Children>,
    ) -> Result<Self, BuildError> {
        let mut build_dir = setup.open_build_dir()?;
        let (mut files, mut recalled) = (Vec::new(), Vec::new());
        let (mut missing, mut by_target) = (Vec::new(), HashMap::new());
        for (file, &(index, estimate)) in wanted.iter().enumerate() {
            let target = &setup.plan.targets[index];
            files.push(File {
                target,
                cases: filter.cases(target),
                program: None,
            });
            if objections(target).next().is_some() {
                continue;
            }
            match setup
                .recall(target)
                .and_then(|it| Some((file, it, build_dir.pin(it)?)))
            {
                Some(found) => recalled.push(found),
                None if target.program.is_none() => return Err(BuildError::NeedsModules),
                None => {
                    missing.push((index, estimate));
                    by_target.insert(index, file);
                }
            }
        }
        Ok(Self {
            build: Some((Build::new(setup, &missing)?, by_target)),
            tally: Tally {
                hits: recalled.len(),
                misses: missing.len(),
                ..Tally::new(setup.plan)
            },
            setup,
            files,
            children,
            build_dir,
            recalled,
            users: HashMap::new(),
            damaged: Vec::new(),
            token: Token::random(),
        })
    }

    /// How many are selected.
    pub fn tests(&self) -> usize {
        self.files.iter().map(|file| file.cases.len()).sum()
    }

    /// Settles every file but those that are [damaged](Self::damaged).
    pub fn drive(&mut self, suite: &mut Suite) -> Result<(), TestError> {
        let Some((build, by_target)) = self.build.take() else {
            return Ok(());
        };
        for file in 0..self.files.len() {
            self.refuse_if_objected(suite, file);
        }
        for (file, blob, program) in mem::take(&mut self.recalled) {
            self.start(suite, file, blob, &program)?;
        }
        self.follow(suite, build, &by_target)
    }

    /// The files that are left for [`Self::rebuild`].
    pub fn damaged(&self) -> Vec<PathBuf> {
        let paths = self.damaged.iter().map(|it| &self.files[*it].target.path);
        paths.map(PathBuf::from).collect()
    }

    /// `plan` is that of the damaged files, with its modules.
    pub fn rebuild(&mut self, suite: &mut Suite, plan: &BuildPlan) -> Result<(), TestError> {
        let files = mem::take(&mut self.damaged);
        let digests = files.iter().map(|it| self.files[*it].target.digest);
        if !digests.eq(plan.targets.iter().map(|it| it.digest)) {
            return Err(TestError::DamagedAndChanged);
        }
        self.tally.hits -= files.len();
        self.tally.misses += files.len();
        let wanted = Vec::from_iter(files.iter().map(|it| suite.estimate(*it)).enumerate());
        let build = Build::new(Setup { plan, ..self.setup }, &wanted)?;
        self.follow(suite, build, &files.into_iter().enumerate().collect())
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    pub fn finish(self) -> Tally {
        self.tally
    }

    fn follow(
        &mut self,
        suite: &mut Suite,
        mut build: Build,
        files: &FilesByTarget,
    ) -> Result<(), TestError> {
        while let Some(progress) = build.next(&mut self.build_dir, suite) {
            match progress {
                Progress::Built(target, blob, path) => {
                    self.start(suite, files[&target], blob, &path)?
                }
                Progress::Failed(target, failure) => self.fail(suite, files[&target], &failure),
                Progress::Ran(file, outcome) => self.judge(suite, file, outcome)?,
            }
        }
        Ok(())
    }

    fn start(
        &mut self,
        suite: &mut Suite,
        file: usize,
        blob: Blob,
        program: &Path,
    ) -> Result<(), TestError> {
        let Some(children) = &self.children else {
            let mut receipt = Receipt::new(Exit::Code(0));
            receipt.detail = Some(Arc::new(Detail::Built(
                self.setup.cache.verified_path(blob),
            )));
            self.build_dir.release(blob);
            suite.settle(file, receipt);
            return Ok(());
        };
        let File { target, cases, .. } = &self.files[file];
        let arguments = harness::arguments(&target.tests, cases, &self.token);
        suite.run_file(file, children.job(file, program, arguments)?);
        self.files[file].program = Some(blob);
        *self.users.entry(blob).or_default() += 1;
        Ok(())
    }

    fn judge(&mut self, suite: &mut Suite, file: usize, outcome: Outcome) -> Result<(), TestError> {
        let first = suite.take_first_attempt(file);
        if let Some(blob) = self.files[file].program.take() {
            let users = self.users.entry(blob).or_insert(1);
            *users -= 1;
            if !self
                .build_dir
                .confirm(blob, outcome.exit.success() && first.is_none())
            {
                self.damaged.push(file);
                return Ok(());
            }
            if *users == 0 && !suite.is_verifying() {
                self.build_dir.release(blob);
            }
        }
        let (mut receipt, mut results) = self.read_attempt(suite, file, outcome)?;
        if let Some(first) = first {
            let (first, first_results) = self.read_attempt(suite, file, first)?;
            results.keep_failures_of(&first_results);
            let first = self.complete(suite, file, first, first_results, Vec::new());
            receipt.first_attempt = Some(Box::new(first));
        }
        self.settle(suite, file, receipt, results, Vec::new());
        Ok(())
    }

    fn read_attempt(
        &mut self,
        suite: &Suite,
        file: usize,
        outcome: Outcome,
    ) -> Result<(Receipt, Results), TestError> {
        if outcome.scratch_kept && !self.children.as_ref().is_some_and(Children::keeps_scratch) {
            (self.tally.failures_scratches).extend(outcome.scratch.clone());
        }
        let File { target, cases, .. } = &self.files[file];
        let mut stderr = suite.pool().capture();
        let results = Results::read(&target.tests, cases, &self.token, &outcome, &mut stderr)?;
        let receipt = Receipt {
            stderr: stderr.finish()?,
            is_partial: cases.len() < target.tests.cases.len(),
            ..outcome.into()
        };
        Ok((receipt, results))
    }

    fn refuse_if_objected(&mut self, suite: &mut Suite, file: usize) {
        let File { target, cases, .. } = &self.files[file];
        let diagnostics = Vec::from_iter(objections(target).cloned());
        if diagnostics.is_empty() {
            return;
        }
        let reason = |it: &Diagnostic| format!("error[{}]: {}", it.code, it.message);
        let reasons = Vec::from_iter(diagnostics.iter().map(reason)).join("\n");
        let results = Results::not_built(cases, &format!("compile failed: {reasons}"));
        let code = if target.unresolved.is_empty() { 1 } else { 2 };
        self.settle(
            suite,
            file,
            Receipt::not_built(code, String::new()),
            results,
            diagnostics,
        );
    }

    fn fail(&mut self, suite: &mut Suite, file: usize, failure: &Failure) {
        let File { target, cases, .. } = &self.files[file];
        let message = format!("{} failed: {}", failure.verb(), failure.message.trim_end());
        let mut results = Results::not_built(cases, &message);
        results.blame(target, failure);
        // For `sfn`, an imported module that it turns down is a fault of the set-up.
        let is_of_import = failure.is_rejection() && failure.path != target.path;
        let code = if is_of_import { 2 } else { 1 };
        let receipt = Receipt::not_built(code, self.setup.observer.describe(failure));
        self.settle(suite, file, receipt, results, failure.hints.clone());
    }

    fn settle(
        &mut self,
        suite: &mut Suite,
        file: usize,
        receipt: Receipt,
        results: Results,
        diagnostics: Vec<Diagnostic>,
    ) {
        let receipt = self.complete(suite, file, receipt, results, diagnostics);
        let (target, name) = (self.files[file].target, &suite.files()[file].name);
        self.tally.add(file, name, target, &receipt);
        suite.settle(file, receipt);
    }

    /// Adds the verdicts to a receipt.
    fn complete(
        &self,
        suite: &Suite,
        file: usize,
        mut receipt: Receipt,
        results: Results,
        diagnostics: Vec<Diagnostic>,
    ) -> Receipt {
        let tested = Tested {
            declared: self.files[file].target.tests.cases.clone(),
            results,
            diagnostics,
        };
        receipt.cases = tested.cases(&suite.files()[file].name);
        receipt.detail = Some(Arc::new(Detail::Tested(tested)));
        if receipt.exit.success() && !receipt.passed() {
            receipt.exit = Exit::Code(1);
        }
        receipt
    }
}
