//! `sfnd run`: build a program, and become it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use sfnd_commands::build;
use sfnd_protocol::Goal;
use sfnd_session::sfn::become_program;

use crate::driving::{CacheArgs, DriverArgs};

#[derive(clap::Args)]
pub struct Arguments {
    /// A source file, or a program that is already built [default: this directory's capsule]
    file: Option<PathBuf>,
    /// Run the capsule in this directory
    #[arg(short, value_name = "DIR", conflicts_with = "file")]
    package: Option<PathBuf>,
    /// For the program
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    driver: DriverArgs,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let options = arguments.cache.begin()?;
    let is_built = |file: &&PathBuf| file.extension() != Some("sfn".as_ref()) && !file.is_dir();
    if let Some(program) = arguments.file.as_ref().filter(is_built) {
        return Err(become_program(Command::new(program).args(&arguments.arguments)).into());
    }
    let driver = arguments.driver.open(Goal::Run)?;
    Ok(build::run(
        &driver,
        super::build::named(&arguments.package, &arguments.file),
        &options,
        &arguments.arguments,
    )?
    .into())
}
