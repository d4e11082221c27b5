//! `sfnd run`: build a program, and become it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, bail, ensure};
use sfnd_protocol::Goal;
use sfnd_toolchain::Programs;

use crate::driving::{CacheArgs, Driver, DriverArgs, become_program};

#[derive(clap::Args)]
pub struct Arguments {
    /// A source file, or a program that is already built [default: this directory's capsule]
    file: Option<PathBuf>,
    /// For the program
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    driver: DriverArgs,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    arguments.cache.invalidate_trace()?;
    let is_built = |file: &&PathBuf| file.extension() != Some("sfn".as_ref()) && !file.is_dir();
    if let Some(program) = arguments.file.as_ref().filter(is_built) {
        return become_program(Command::new(program).args(&arguments.arguments));
    }
    let driver = Driver::open(&arguments.driver, Goal::Run)?;
    driver.drive(arguments.file.as_slice(), false, |plan, toolchain| {
        let Some(target) = plan.targets.first() else {
            bail!(
                "nothing to run, as this directory is no capsule; give the path of a source file"
            );
        };
        if let Some(package) = &target.package {
            let kind = &package.kind;
            ensure!(
                kind == "binary",
                "this capsule is of kind {kind:?}, and only a binary can run"
            );
        }
        if driver.refuses(target)? {
            return Ok(ExitCode::FAILURE);
        }
        let setup = driver.setup(plan, toolchain, arguments.cache.options());
        let mut programs = Programs::find(setup, &[None], !arguments.cache.wants_trace())?;
        if let Some(code) = driver.complete(&mut programs, &arguments.cache)? {
            return Ok(code);
        }
        driver.cache.close();
        let program = programs
            .leave_only(0)
            .context("the program was removed as it was built")?;
        let mut command = Command::new(program);
        become_program(
            command
                .args(&arguments.arguments)
                .envs(driver.variables_for_children()),
        )
    })
}
