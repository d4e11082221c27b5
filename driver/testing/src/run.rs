//! One run: programs come from the cache or from a build, and each starts as soon as it exists.

use std::collections::HashMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use sfnd_cache::{Blob, BuildDir};
use sfnd_protocol::{BuildPlan, Diagnostic, Target};
use sfnd_runner::{Exit, Outcome, Receipt};
use sfnd_toolchain::harness::{self, Results, Token};
use sfnd_toolchain::{ActionId, Build, BuildError, Failure, Progress, Setup, objections};

use crate::{Children, Complaint, Detail, Filter, Tally, TestError, Tested};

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
    program: Option<(Blob, PathBuf)>,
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
                Progress::Failed(target, failures) => self.fail(suite, files[&target], &failures),
                Progress::Ran(file, outcome) => self.judge(suite, file, outcome)?,
            }
        }
        let found = build.statistics().programs_found;
        self.tally.hits += found;
        self.tally.misses -= found;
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
        suite.run_file(file, children.job(file, program, arguments, &self.token)?);
        self.files[file].program = Some((blob, program.to_owned()));
        *self.users.entry(blob).or_default() += 1;
        Ok(())
    }

    fn judge(&mut self, suite: &mut Suite, file: usize, outcome: Outcome) -> Result<(), TestError> {
        let first = suite.take_first_attempt(file);
        let Some((blob, program)) = self.files[file].program.take() else {
            return Ok(());
        };
        let users = self.users.entry(blob).or_insert(1);
        *users -= 1;
        let is_last_user = *users == 0;
        if !(self.build_dir).confirm(blob, outcome.exit.success() && first.is_none()) {
            self.damaged.push(file);
            return Ok(());
        }
        let (mut receipt, mut results) = self.read_attempt(suite, file, outcome, &program)?;
        if let Some(first) = first {
            let (first, first_results) = self.read_attempt(suite, file, first, &program)?;
            results.keep_failures_of(&first_results);
            let first = self.complete(suite, file, first, first_results, Vec::new());
            receipt.first_attempt = Some(Box::new(first));
        }
        if is_last_user && !suite.is_verifying() {
            self.build_dir.release(blob);
        }
        self.settle(suite, file, receipt, results, Vec::new());
        Ok(())
    }

    fn read_attempt(
        &mut self,
        suite: &Suite,
        file: usize,
        outcome: Outcome,
        program: &Path,
    ) -> Result<(Receipt, Results), TestError> {
        if outcome.scratch_kept && !self.children.as_ref().is_some_and(Children::keeps_scratch) {
            (self.tally.failures_scratches).extend(outcome.scratch.clone());
        }
        let File { target, cases, .. } = &self.files[file];
        let mut stderr = suite.pool().capture();
        let mut results = Results::read(&target.tests, cases, &self.token, &outcome, &mut stderr)?;
        results.explain(&self.setup, target, program);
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
        let text = self.setup.observer.quote(&diagnostics);
        let results = Results::not_built(cases, &format!("compile failed: {reasons}"), &text);
        let code = if target.unresolved.is_empty() { 1 } else { 2 };
        let complaint = Complaint {
            description: String::new(),
            diagnostics,
        };
        let receipt = Receipt::not_built(code, text);
        self.settle(suite, file, receipt, results, vec![complaint]);
    }

    fn fail(&mut self, suite: &mut Suite, file: usize, failures: &[Rc<Failure>]) {
        let (File { target, cases, .. }, observer) = (&self.files[file], self.setup.observer);
        let complaints = Vec::from_iter(failures.iter().map(|it| Complaint {
            description: observer.describe(it),
            diagnostics: it.hints.clone(),
        }));
        let quote = |it: &Complaint| it.description.clone() + &observer.quote(&it.diagnostics);
        let text = String::from_iter(complaints.iter().map(quote));
        let reason = |it: &Rc<Failure>| format!("{} failed: {}", it.verb(), it.message.trim_end());
        let message = failures.first().map(reason).unwrap_or_default();
        let mut results = Results::not_built(cases, &message, &text);
        failures.iter().for_each(|it| results.blame(target, it));
        // For `sfn`, an imported module that it turns down is a fault of the set-up.
        let is_of_import = |it: &Rc<Failure>| it.is_rejection() && it.path != target.path;
        let code = 1 + i32::from(failures.iter().any(is_of_import));
        self.settle(
            suite,
            file,
            Receipt::not_built(code, text),
            results,
            complaints,
        );
    }

    fn settle(
        &mut self,
        suite: &mut Suite,
        file: usize,
        receipt: Receipt,
        results: Results,
        complaints: Vec<Complaint>,
    ) {
        let receipt = self.complete(suite, file, receipt, results, complaints);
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
        complaints: Vec<Complaint>,
    ) -> Receipt {
        let tested = Tested {
            declared: self.files[file].target.tests.cases.clone(),
            results,
            complaints,
        };
        receipt.cases = tested.cases(&suite.files()[file].name);
        receipt.detail = Some(Arc::new(Detail::Tested(tested)));
        if receipt.exit.success() && !receipt.passed() {
            receipt.exit = Exit::Code(1);
        }
        receipt
    }
}
