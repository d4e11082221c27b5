//! `sfnd build`: programs and libraries, where `sfn build` puts them.

mod report;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use sfnd_protocol::{Goal, Plan};
use sfnd_testing::git;
use sfnd_toolchain::{Layout, Manifest, Programs, Toolchain};

use crate::driving::{CacheArgs, Driver, DriverArgs};
use crate::output::{self, Inert};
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
    /// Build twice and compare, which is left to `sfn`
    #[arg(long)]
    check_determinism: bool,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    driver: DriverArgs,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    arguments.cache.invalidate_trace()?;
    let driver = Driver::open(&arguments.driver, Goal::Build)?;
    if arguments.target.is_some() {
        return driver.hand_over("--target");
    }
    if arguments.check_determinism {
        return driver.hand_over("--check-determinism");
    }
    if let Some(output) = &arguments.output {
        let is_source = output
            .extension()
            .is_some_and(|it| it == "sfn" || it == "toml");
        ensure!(
            !is_source,
            "-o {output:?} would overwrite a source; name the program instead"
        );
    }
    let named = match &arguments.package {
        Some(manifest) if manifest.ends_with("capsule.toml") => Some(manifest.with_file_name(".")),
        package => package.clone().or(arguments.file.clone()),
    };
    driver.drive(named.as_slice(), arguments.json, |plan, toolchain| {
        build(arguments, &driver, plan, toolchain)
    })
}

fn build(
    arguments: &Arguments,
    driver: &Driver,
    plan: &Plan,
    toolchain: &Toolchain,
) -> anyhow::Result<ExitCode> {
    check_targets(arguments, plan)?;
    let layout = Layout::new(arguments.work_dir.as_deref());
    let output = |target| (arguments.output.clone()).unwrap_or_else(|| layout.output(target));
    let paths = Vec::from_iter(plan.targets.iter().map(output));
    let homes = Vec::from_iter(paths.iter().map(|it| Some(it.as_path())));
    let setup = driver.setup(plan, toolchain, arguments.cache.options());
    let recalls = !arguments.json && !arguments.cache.wants_trace();
    let mut programs = Programs::find(setup, &homes, recalls)?;
    let mut code = driver.complete(&mut programs, &arguments.cache)?;

    let statistics = programs.statistics();
    let mut out = output::plain();
    for (index, (target, path)) in plan.targets.iter().zip(&paths).enumerate() {
        let group = &plan.groups[target.group as usize];
        if let Some(member) = group.member.as_ref().filter(|_| !arguments.json) {
            let path = Inert(driver.cwd.shorten(&group.path));
            writeln!(out, "sfn build: member {} ({path})", Inert(member))?;
        }
        if driver.refuses(target)? {
            code = code.or(Some(ExitCode::FAILURE));
        }
        if !programs.has(index) {
            continue;
        }
        let modules = match arguments.json {
            true => programs.write_ir(index, &layout)?,
            false => Vec::new(),
        };
        let is_new = programs.install(index, path)?;
        if let Some(package) = &target.package {
            let manifest = Manifest::new(package, path, toolchain, &modules);
            if is_new || arguments.json || !manifest.is_current(&layout) {
                manifest.write(&layout, git::version_suffix)?;
            }
        }
        if arguments.json {
            let report = Report::new(setup, &driver.cwd, statistics, target, path, &modules);
            output::json_line(&mut out, &report)?;
        } else {
            writeln!(out, "built: {}", Inert(&path.to_string_lossy()))?;
        }
    }
    out.flush()?;
    if !arguments.json && code.is_none() {
        let line = format!(
            "[cache] hits={} misses={}\n",
            statistics.reused, statistics.run
        );
        io::stderr().write_all(line.as_bytes())?;
    }
    Ok(code.unwrap_or(ExitCode::SUCCESS))
}

fn check_targets(arguments: &Arguments, plan: &Plan) -> anyhow::Result<()> {
    ensure!(
        !plan.targets.is_empty(),
        "there is no capsule or workspace here; name a .sfn file, or a capsule with -p"
    );
    ensure!(
        plan.targets.len() == 1 || arguments.output.is_none(),
        "-o names one file, but there are {} members to build; choose one with -p",
        plan.targets.len()
    );
    for package in plan.targets.iter().flat_map(|target| &target.package) {
        match package.kind.as_str() {
            "binary" | "library" => {}
            "runtime" => {
                bail!("a runtime is built as part of each program; build a binary instead")
            }
            kind => bail!("`kind = {kind:?}` is unknown; write \"binary\" or \"library\""),
        }
    }
    Ok(())
}
