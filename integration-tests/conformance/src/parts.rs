//! Lowers every module of some tests or packages in parts and whole, and compares the IR.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use sfnd_cache::Cache;
use sfnd_protocol::{BuildPlan, Goal, question};
use sfnd_session::{DaemonUse, Session, absolute, all_absolute, query};
use sfnd_toolchain::{Lowering, Options, Profile, Reuse};
use sfnd_toolchain::{Setup, Silent, Toolchain, difference, lower_all};

#[derive(clap::Args)]
pub struct Arguments {
    /// Test files or directories, from the root
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The paths are packages to build
    #[arg(long)]
    packages: bool,
    /// Give each function a process of its own, and run all of those
    #[arg(long)]
    apart: bool,
    /// Build with this cache [default: a temporary one]
    #[arg(long)]
    cache: Option<PathBuf>,
}

/// Whether every module that can be lowered whole gives the same in parts.
pub fn run(arguments: &Arguments, workspace: &Path, sfn: &Path) -> anyhow::Result<bool> {
    let scratch = tempfile::tempdir()?;
    let root = arguments.cache.as_deref().unwrap_or(scratch.path());
    let cache = Cache::new(std::path::absolute(root)?, u64::MAX);
    let (plan, toolchain) = (
        plan(arguments, workspace, sfn)?,
        Toolchain::find(&cache, Some(sfn))?,
    );
    let setup = |lowering| Setup {
        remote: None,
        plan: &plan,
        toolchain: &toolchain,
        cache: &cache,
        options: Options {
            reports_failures: false,
            profile: if arguments.packages {
                Profile::Release
            } else {
                Profile::Test
            },
            lowering,
            reuse: match arguments.apart && lowering != Lowering::Whole {
                true => Reuse::None,
                false => Reuse::All,
            },
            stores: true,
            counts_calls: false,
            needs_ir: true,
        },
        observer: &Silent,
    };
    let (whole, parts) = (
        lower_all(setup(Lowering::Whole), false)?,
        lower_all(setup(Lowering::Everything), arguments.apart)?,
    );
    let (mut totals, mut functions) = (BTreeMap::<&str, usize>::new(), 0);
    for (whole, parts) in whole.iter().zip(&parts) {
        let (verdict, detail) = match (&whole.ir, &parts.ir) {
            (None, None) => ("not lowered either way", Some(String::new())),
            (None, Some(_)) | (Some(_), None) => {
                ("DIFFERENT", Some("only one way works".to_owned()))
            }
            (Some(of_whole), Some(of_parts)) => match difference(of_whole, of_parts) {
                Err(name) => ("DIFFERENT", Some(name)),
                Ok(_) if parts.is_whole => ("lowered whole", parts.reason.clone()),
                Ok(count) => {
                    functions += count;
                    ("the same in parts", None)
                }
            },
        };
        *totals.entry(verdict).or_default() += 1;
        if let Some(detail) = detail {
            println!("{}: {verdict}: {detail}", whole.path);
        }
    }
    totals
        .iter()
        .for_each(|(verdict, count)| println!("{count} {verdict}"));
    println!("{functions} functions from parts are the same");
    Ok(!totals.contains_key("DIFFERENT"))
}

fn plan(arguments: &Arguments, workspace: &Path, sfn: &Path) -> anyhow::Result<BuildPlan> {
    let paths = Vec::from_iter(arguments.paths.iter().map(|it| workspace.join(it)));
    let mut query = query(question::Build {
        with_code: true,
        sfn_version: None,
        goal: if arguments.packages {
            Goal::Build
        } else {
            Goal::Test
        },
        near: absolute(workspace)?,
        paths: all_absolute(&paths)?,
    })?;
    query.environment.toolchain = Some(absolute(sfn)?);
    let plan = Session::open(DaemonUse::Never, |_| {})?.ask(&query)?;
    ensure!(!plan.targets.is_empty(), "there is nothing to lower");
    Ok(plan)
}
