//! `sfnd build`: programs and libraries, where `sfn build` puts them.

mod layout;
mod report;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use sfnd_cache::Blob;
use sfnd_protocol::{Goal, Plan, Target};
use sfnd_toolchain::{Statistics, Toolchain, is_library, recall};

use crate::driving::{CacheArgs, Driver, DriverArgs, NeedsModules};
use crate::output::{self, Inert};
use layout::Layout;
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
    let output = |target| {
        arguments
            .output
            .clone()
            .unwrap_or_else(|| layout.output(target))
    };
    let is_refused = |target: &Target| !target.unresolved.is_empty() || !target.refused.is_empty();
    let recalls = !arguments.json && !arguments.cache.wants_trace();
    let recalled = |target| recall(&driver.cache, toolchain, target, arguments.cache.options());
    let is_in_place = |target, blob| {
        driver
            .cache
            .identify(&output(target))
            .is_ok_and(|it| it == blob)
    };

    // The workshop is opened only if some output is not already what it should be.
    let mut workshop = None;
    let (mut blobs, mut missing) = (Vec::new(), Vec::new());
    for (index, target) in plan.targets.iter().enumerate() {
        let mut blob = (recalls && !is_refused(target))
            .then(|| recalled(target))
            .flatten();
        if !is_refused(target) && !blob.is_some_and(|blob| is_in_place(target, blob)) {
            ensure!(blob.is_some() || !plan.modules.is_empty(), NeedsModules);
            let workshop = match &mut workshop {
                Some(workshop) => workshop,
                none => none.insert(driver.workshop()?),
            };
            blob = blob.filter(|blob| workshop.copy(*blob).is_some());
            missing.extend(blob.is_none().then_some(index));
        }
        blobs.push(blob);
    }
    let mut programs = None;
    if let Some(workshop) = workshop.as_mut().filter(|_| !missing.is_empty()) {
        programs =
            Some(driver.build_programs(plan, &missing, toolchain, &arguments.cache, workshop)?);
    }

    let mut code = programs.as_ref().and_then(|it| it.failure);
    let mut statistics = programs
        .as_ref()
        .map_or_else(Statistics::default, |it| it.build.statistics());
    statistics.reused += blobs.iter().flatten().count();
    let mut out = output::plain();
    for (index, target) in plan.targets.iter().enumerate() {
        let group = &plan.groups[target.group as usize];
        if let Some(member) = group.member.as_ref().filter(|_| !arguments.json) {
            let path = Inert(driver.cwd.shorten(&group.path));
            writeln!(out, "sfn build: member {} ({path})", Inert(member))?;
        }
        if driver.refuses(target)? {
            code = code.or(Some(ExitCode::FAILURE));
        }
        let Some(blob) = blobs[index].or_else(|| programs.as_ref()?.built[index]) else {
            continue;
        };
        let path = output(target);
        let mut report = Report::new(target, &path, toolchain, &driver.cwd);
        if let Some(workshop) = &mut workshop {
            if let Some(programs) = programs.as_ref().filter(|_| arguments.json) {
                report.write_ir(plan, &programs.build, &layout, workshop)?;
            }
            let is_new = !is_in_place(target, blob);
            if is_new {
                install(workshop, blob, &path, !is_library(target))?;
            }
            if is_new || arguments.json {
                report.write_beside(&layout)?;
            }
        }
        match arguments.json {
            true => output::json_line(
                &mut out,
                &report.json(statistics, driver, arguments.cache.options()),
            )?,
            false => writeln!(out, "built: {}", Inert(&path.to_string_lossy()))?,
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

fn install(
    workshop: &mut sfnd_cache::Workshop,
    blob: Blob,
    path: &Path,
    is_program: bool,
) -> anyhow::Result<()> {
    let installed = workshop.install(blob, path, is_program);
    installed.with_context(|| format!("cannot write {}", path.display()))
}
