//! `sfnd run`: build a program, and become it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, bail, ensure};
use sfnd_cache::Blob;
use sfnd_protocol::Goal;
use sfnd_toolchain::recall;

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
    let is_built = |file: &&PathBuf| file.extension() != Some("sfn".as_ref()) && !file.is_dir();
    if let Some(program) = arguments.file.as_ref().filter(is_built) {
        return become_program(Command::new(program).args(&arguments.arguments));
    }
    let driver = Driver::open(&arguments.driver, Goal::Run)?;
    driver.drive(arguments.file.as_slice(), false, |plan, toolchain| {
        let Some(target) = plan.targets.first() else {
            bail!("there is no capsule.toml here; name a .sfn file to run");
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
        let options = arguments.cache.options();
        let cached = recall(&driver.cache, toolchain, target, options);
        let mut workshop = driver.workshop()?;
        let is_usable =
            |blob: &Blob| !arguments.cache.wants_trace() && workshop.copy(*blob).is_some();
        let blob = match cached.filter(is_usable) {
            Some(blob) => blob,
            None => {
                let programs = driver.build_programs(
                    plan,
                    &[0],
                    toolchain,
                    &arguments.cache,
                    &mut workshop,
                )?;
                let (None, Some(blob)) = (programs.failure, programs.built[0]) else {
                    return Ok(programs.failure.unwrap_or(ExitCode::FAILURE));
                };
                blob
            }
        };
        driver.cache.close();
        let program = workshop
            .leave_only(blob)
            .context("the program was removed as it was built")?;
        let mut command = Command::new(program);
        become_program(
            command
                .args(&arguments.arguments)
                .envs(driver.variables_for_children()),
        )
    })
}
