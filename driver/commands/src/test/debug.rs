//! `test --debug`: builds one test's program, and becomes a debugger that is stopped in that test.

use std::path::PathBuf;
use std::process::Command;

use sfnd_session::sfn::become_program;
use sfnd_toolchain::{Programs, harness};

use super::TestOptions;
use super::run::{build_options, children};
use crate::{Driver, Error, ProgramOptions};

/// The function of the runtime that a failed `assert` calls.
const ASSERT_FAILURE: &str = "runtime_assert_fail_fn";
/// Of the tests that an error names.
const MOST_NAMED: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Debugger {
    Gdb,
    Lldb,
}

/// Without a `wanted` one, it takes the first that is installed. Returns only if it cannot start
/// that, with the exit code.
pub fn debug(
    driver: &Driver,
    options: &TestOptions,
    wanted: Option<Debugger>,
) -> Result<u8, Error> {
    let mut known = [Debugger::Gdb, Debugger::Lldb].into_iter();
    let (debugger, executable) = known
        .find_map(|it| {
            let found = which::which(it.name()).ok();
            Some((
                it,
                found.filter(|_| wanted.is_none_or(|wanted| wanted == it))?,
            ))
        })
        .ok_or(Error::NoDebugger(
            wanted.map_or("gdb or lldb", Debugger::name),
        ))?;

    let mut chosen = None;
    let code = driver.drive(options.paths, false, |plan, _| {
        let tests = plan.targets.iter().flat_map(|target| {
            let cases = options.filter.cases(target).into_iter();
            cases.map(move |it| (target, &target.tests.cases[it].name))
        });
        let mut tests = Vec::from_iter(tests);
        // One name may be a part of another.
        if tests.iter().any(|it| it.1 == options.filter.name) {
            tests.retain(|it| it.1 == options.filter.name);
        }
        let [(target, name)] = tests[..] else {
            let named = tests.iter().take(MOST_NAMED).map(|it| it.1.clone());
            return Err(Error::NotOneTest {
                count: tests.len(),
                named: named.collect(),
            });
        };
        chosen = Some((PathBuf::from(&target.path), name.clone()));
        Ok(0)
    })?;
    let Some((file, name)) = chosen else {
        return Ok(code);
    };

    driver.drive(&[file], false, |plan, toolchain| {
        let target = plan.targets.first().ok_or(Error::NothingToRun)?;
        let case = target.tests.cases.iter().position(|it| it.name == name);
        let case = case.ok_or(Error::NotOneTest {
            count: 0,
            named: Vec::new(),
        })?;
        if driver.refuses(target)? {
            return Ok(1);
        }
        let setup = driver.setup(plan, toolchain, build_options(options));
        let mut programs = Programs::find(setup, &[None], true)?;
        let limits = ProgramOptions {
            no_cache: false,
            clean: false,
            jobs: options.runner.jobs,
            trace: None,
        };
        if let Some(code) = driver.complete(&mut programs, &limits)? {
            return Ok(code);
        }
        driver.close_cache();
        let program = programs.leave_only(0).ok_or(Error::ProgramRemoved)?;
        let mut command = Command::new(&executable);
        // The scratch directory goes with the program's, once the debugger has ended.
        let scratch = program.with_file_name("scratch");
        children(options, driver, toolchain, 1, None)?.prepare(&mut command, &scratch)?;
        command
            .args(debugger.arguments(&harness::symbol_pattern(&name)))
            .arg(program)
            .arg(harness::selection(&target.tests, &[case]));
        Err(become_program(&mut command).into())
    })
}

impl Debugger {
    fn name(self) -> &'static str {
        match self {
            Self::Gdb => "gdb",
            Self::Lldb => "lldb",
        }
    }

    /// Up to the program. It stops where the test begins, and where an assert fails.
    fn arguments(self, test: &str) -> Vec<String> {
        let (flag, breakpoints, end) = match self {
            Self::Gdb => (
                "-ex",
                [format!("rbreak {test}"), format!("break {ASSERT_FAILURE}")],
                &["--quiet", "--args"][..],
            ),
            Self::Lldb => (
                "-o",
                [
                    format!("breakpoint set --func-regex {test}"),
                    format!("breakpoint set --name {ASSERT_FAILURE}"),
                ],
                &["--"][..],
            ),
        };
        let commands = breakpoints.into_iter().chain(["run".to_owned()]);
        let commands = commands.flat_map(|it| [flag.to_owned(), it]);
        commands
            .chain(end.iter().map(|it| (*it).to_owned()))
            .collect()
    }
}
