//! `sfnd build`: programs and libraries, where `sfn build` puts them.

mod report;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use sfnd_commands::build::{BuildEvent, BuildOptions, build};
use sfnd_protocol::Goal;

use crate::driving::{CacheArgs, DriverArgs};
use crate::output::{self, Inert, WorkingDirectory};
use report::Report;

#[derive(clap::Args)]
pub struct Arguments {
    /// A source file [default: this directory's capsule, else the workspace's default members]
    file: Option<PathBuf>,
    /// Build the capsule in this directory
    #[arg(short, value_name = "DIR", conflicts_with = "file")]
    package: Option<PathBuf>,
    /// Write the program, or a library's object, here
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print a report in JSON, and write each module's IR where it says
    #[arg(long)]
    json: bool,
    /// Put the outputs below this directory instead of build/
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,
    /// Cross-compile, which is left to `sfn`
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Link statically, which is left to `sfn`
    #[arg(long = "static")]
    links_statically: bool,
    /// Build twice and compare, which is left to `sfn`
    #[arg(long)]
    check_determinism: bool,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    driver: DriverArgs,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let programs = arguments.cache.begin()?;
    let driver = arguments.driver.open(Goal::Build)?;
    let only_for_sfn = [
        ("--target", arguments.target.is_some()),
        ("--static", arguments.links_statically),
        ("--check-determinism", arguments.check_determinism),
    ];
    if let Some((flag, _)) = only_for_sfn.into_iter().find(|it| it.1) {
        return Ok(driver.hand_over(flag)?.into());
    }
    let options = BuildOptions {
        named: named(&arguments.package, &arguments.file),
        output: arguments.output.clone(),
        work_directory: arguments.work_dir.clone(),
        writes_ir: arguments.json,
        programs,
    };
    let cwd = WorkingDirectory::current();
    let show = |event: BuildEvent| match arguments.json {
        true => print_json(event, &cwd),
        false => print_text(event, &cwd),
    };
    Ok(build(&driver, &options, show)?.into())
}

/// By `-p`, or else as a file.
pub fn named(package: &Option<PathBuf>, file: &Option<PathBuf>) -> Option<PathBuf> {
    match package {
        Some(manifest) if manifest.ends_with("capsule.toml") => Some(manifest.with_file_name(".")),
        package => package.clone().or(file.clone()),
    }
}

fn print_text(event: BuildEvent, cwd: &WorkingDirectory) -> io::Result<()> {
    match event {
        BuildEvent::Reached(group) => group.member.iter().try_for_each(|member| {
            let path = Inert(cwd.shorten(&group.path));
            writeln!(io::stdout(), "sfn build: member {} ({path})", Inert(member))
        }),
        BuildEvent::Installed { path, .. } => {
            writeln!(io::stdout(), "built: {}", Inert(&path.to_string_lossy()))
        }
        BuildEvent::Succeeded(statistics) => {
            let line = format!(
                "[cache] hits={} misses={}\n",
                statistics.reused, statistics.run
            );
            io::stderr().write_all(line.as_bytes())
        }
    }
}

fn print_json(event: BuildEvent, cwd: &WorkingDirectory) -> io::Result<()> {
    let BuildEvent::Installed {
        setup,
        statistics,
        target,
        path,
        modules,
    } = event
    else {
        return Ok(());
    };
    let mut out = output::plain();
    output::json_line(
        &mut out,
        &Report::new(setup, cwd, statistics, target, path, modules),
    )?;
    out.flush()
}
