//! What is printed before and after the files of a run.

use std::io::{self, Write};
use std::path::Path;

use sfnd_commands::test::{Coverage, NoTests, TestConsole};
use sfnd_protocol::{ImpactedTest, Plan, TestCase};
use sfnd_runner::Reporter;
use sfnd_testing::Tally;

use super::report::{FilePrinter, Format};
use crate::impact::describe;
use crate::output::{Inert, WorkingDirectory, count};
use crate::runner::{Counts, Slowest, Terminal};

pub struct TestOutput {
    pub format: Format,
    pub slowest: Slowest,
    /// If so, no file is left to the progress bar.
    pub is_for_programs: bool,
    pub has_bar: bool,
    pub only_builds: bool,
    pub has_banners: bool,
    pub cwd: WorkingDirectory,
}

impl TestConsole for TestOutput {
    fn selected(&self, test: &ImpactedTest) -> io::Result<()> {
        let (name, (_, why)) = (self.cwd.shorten(&test.path), describe(test, &self.cwd));
        writeln!(io::stderr(), "select {}: {}", Inert(name), Inert(&why))
    }

    fn listed(&self, file: &str, test: &TestCase) -> io::Result<()> {
        self.format.list(file, test)
    }

    fn started(&self, tests: usize) -> io::Result<Box<dyn Reporter>> {
        self.format.start(tests)?;
        let mut printer = FilePrinter::new(self.format);
        let terminal = Terminal::new(true, self.slowest)
            .printing_with(
                move |name, receipt| printer.print(name, receipt),
                self.is_for_programs,
            )
            .with_bar(self.has_bar)
            .counting(match self.only_builds {
                true => Counts::Builds,
                false => Counts::Tests(Default::default()),
            });
        Ok(Box::new(terminal))
    }

    fn finished(&self, tally: &Tally, plan: &Plan) -> io::Result<()> {
        self.format.finish(tally, plan, self.has_banners)
    }

    fn covered(&self, coverage: &Coverage, lcov: &Path) -> io::Result<()> {
        super::coverage::print(coverage, lcov, self.format, &self.cwd)
    }

    fn ran_nothing(&self, plan: &Plan, why: NoTests) -> io::Result<()> {
        let (format, files) = (self.format, count(plan.targets.len(), "test file"));
        format.start(0)?;
        format.finish(&Tally::new(plan), plan, false)?;
        match why {
            NoTests::NoFiles => plan.groups.iter().try_for_each(|group| {
                let path = Inert(self.cwd.shorten(&group.path));
                format.note(format_args!(
                    "[test] no *_test.sfn files found under {path}"
                ))
            }),
            NoTests::NoneMatchesFilter => writeln!(
                io::stderr(),
                "[test] no tests matched the filter in {files}"
            ),
            NoTests::NoneSelected => {
                format.note(format_args!("[test] nothing to run among {files}"))
            }
        }
    }
}
