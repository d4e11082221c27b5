//! Programs and libraries, put where `sfn build` puts them, or run.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use sfnd_protocol::{BuildPlan, Group, Plan, Target};
use sfnd_session::sfn::become_program;
use sfnd_toolchain::{
    Layout, ListedModule, Lowering, Manifest, Options, Programs, Setup, Statistics, Toolchain,
};

use crate::{Driver, Error, ProgramOptions, crash};

pub struct BuildOptions {
    /// A source or a capsule. By default this directory's capsule, else the default members.
    pub named: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub work_directory: Option<PathBuf>,
    /// Also write each module's IR, and list it.
    pub writes_ir: bool,
    pub programs: ProgramOptions,
}

/// What [`build`] tells as it goes. The work may start over before the first of these.
pub enum BuildEvent<'a> {
    /// The turn of a target from this group has come.
    Reached(&'a Group),
    Installed {
        setup: Setup<'a>,
        statistics: Statistics,
        target: &'a Target,
        path: &'a Path,
        modules: &'a [ListedModule],
    },
    Succeeded(Statistics),
}

/// Gives the exit code.
pub fn build(
    driver: &Driver,
    options: &BuildOptions,
    mut tell: impl FnMut(BuildEvent) -> io::Result<()>,
) -> Result<u8, Error> {
    let is_source = |path: &&PathBuf| {
        path.extension()
            .is_some_and(|it| it == "sfn" || it == "toml")
    };
    if let Some(source) = options.output.as_ref().filter(is_source) {
        return Err(Error::OutputIsSource(source.clone()));
    }
    driver.drive(
        options.named.as_slice(),
        options.writes_ir,
        |plan, toolchain| build_plan(driver, options, plan, toolchain, &mut tell),
    )
}

/// Builds a program and becomes it. Returns only if it cannot, with the exit code.
pub fn run(
    driver: &Driver,
    named: Option<PathBuf>,
    options: &ProgramOptions,
    arguments: &[OsString],
) -> Result<u8, Error> {
    driver.drive(named.as_slice(), false, |plan, toolchain| {
        let target = plan.targets.first().ok_or(Error::NothingToRun)?;
        if let Some(package) = target.package.as_ref().filter(|it| it.kind != "binary") {
            return Err(Error::NotABinary(package.kind.clone()));
        }
        if driver.refuses(target)? {
            return Ok(1);
        }
        let build_options = Options {
            reports_failures: true,
            ..options.options(Lowering::Reached)
        };
        let setup = driver.setup(plan, toolchain, build_options);
        let mut programs = Programs::find(setup, &[None], !options.wants_trace())?;
        if let Some(code) = driver.complete(&mut programs, options)? {
            return Ok(code);
        }
        driver.close_cache();
        let mut command = Command::new(programs.leave_only(0).ok_or(Error::ProgramRemoved)?);
        command
            .args(arguments)
            .envs(driver.variables_for_children())
            .envs(crash::variables(&plan.groups[target.group as usize]));
        Err(become_program(&mut command).into())
    })
}

fn build_plan(
    driver: &Driver,
    options: &BuildOptions,
    plan: &BuildPlan,
    toolchain: &Toolchain,
    tell: &mut impl FnMut(BuildEvent) -> io::Result<()>,
) -> Result<u8, Error> {
    check_targets(options, plan)?;
    let layout = Layout::new(options.work_directory.as_deref());
    let output = |target| (options.output.clone()).unwrap_or_else(|| layout.output(target));
    let paths = Vec::from_iter(plan.targets.iter().map(output));
    let homes = Vec::from_iter(paths.iter().map(|it| Some(it.as_path())));
    let everything = options.programs.options(Lowering::Everything);
    let mut setup = driver.setup(plan, toolchain, everything);
    setup.options.needs_ir = options.writes_ir;
    let recalls = !options.writes_ir && !options.programs.wants_trace();
    let mut programs = Programs::find(setup, &homes, recalls)?;
    let mut code = driver.complete(&mut programs, &options.programs)?;

    let statistics = programs.statistics();
    for (index, (target, path)) in plan.targets.iter().zip(&paths).enumerate() {
        tell(BuildEvent::Reached(&plan.groups[target.group as usize]))?;
        if driver.refuses(target)? {
            code = code.or(Some(1));
        }
        if !programs.has(index) {
            continue;
        }
        let modules = match options.writes_ir {
            true => programs.write_ir(index, &layout)?,
            false => Vec::new(),
        };
        let is_new = programs.install(index, path)?;
        if let Some(package) = &target.package {
            let manifest = Manifest::new(package, path, toolchain, &modules);
            if is_new || options.writes_ir || !manifest.is_current(&layout) {
                manifest.write(&layout, sfnd_git::version_suffix)?;
            }
        }
        tell(BuildEvent::Installed {
            setup,
            statistics,
            target,
            path,
            modules: &modules,
        })?;
    }
    if code.is_none() {
        tell(BuildEvent::Succeeded(statistics))?;
    }
    Ok(code.unwrap_or(0))
}

fn check_targets(options: &BuildOptions, plan: &Plan) -> Result<(), Error> {
    match plan.targets.len() {
        0 => return Err(Error::NothingToBuild),
        many @ 2.. if options.output.is_some() => return Err(Error::OneOutputForMany(many)),
        _ => {}
    }
    for package in plan.targets.iter().flat_map(|target| &target.package) {
        match package.kind.as_str() {
            "binary" | "library" => {}
            "runtime" => return Err(Error::RuntimeAlone),
            kind => return Err(Error::UnknownKind(kind.to_owned())),
        }
    }
    Ok(())
}
