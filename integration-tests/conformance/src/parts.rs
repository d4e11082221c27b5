//! Lowers every module of some tests or packages in parts and whole, and compares the IR.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use sfnd_cache::Cache;
use sfnd_protocol::{BuildPlan, Diagnostic, Goal, question};
use sfnd_runner::Action;
use sfnd_session::{DaemonUse, Session, absolute, all_absolute, query};
use sfnd_toolchain::{Failure, LoweredModule, Lowering, Observer, Options, Profile, Reuse};
use sfnd_toolchain::{Setup, Toolchain, lower_all};

/// What `sfn` numbers through a module.
const NUMBERED: [&str; 3] = ["sfn_lambda_", "sfn_nested_", "sfn_closure_env_"];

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

struct Silent;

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
        let read =
            |it: &LoweredModule| Some(String::from_utf8_lossy(&cache.read(it.ir?)?).into_owned());
        let (verdict, detail) = match (read(whole), read(parts)) {
            (None, None) => ("not lowered either way", Some(String::new())),
            (None, Some(_)) | (Some(_), None) => {
                ("DIFFERENT", Some("only one way works".to_owned()))
            }
            (Some(of_whole), Some(of_parts)) => match difference(&of_whole, &of_parts) {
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

/// The number of functions, or a name on which the two differ. Parts leave out what nothing names,
/// and the functions by which `sfn` passes an import on.
fn difference(whole: &str, parts: &str) -> Result<usize, String> {
    let (whole, parts) = (entities(whole), entities(parts));
    for (name, text) in &parts {
        let is_same = match whole.get(name) {
            Some(in_whole) => in_whole == text,
            // `sfn` declares a type for whatever follows a `%` in a declaration.
            None => text.ends_with("= type opaque"),
        };
        if !is_same {
            return Err(name.clone());
        }
    }
    let named = BTreeSet::from_iter(parts.values().flat_map(|it| words(it)));
    for (name, text) in whole.iter().filter(|it| !parts.contains_key(it.0)) {
        let is_public = (text.starts_with("define ") || text.starts_with('@'))
            && !["internal ", "private ", "external "]
                .iter()
                .any(|it| text.lines().take(1).any(|line| line.contains(it)));
        let is_relay = text.starts_with("define ")
            && text.lines().count() <= 5
            && !text.contains("block.entry");
        let is_named = named.contains(name.as_str());
        if (is_public && !is_relay) || (is_named && !text.ends_with("= type opaque")) {
            return Err(name.clone());
        }
    }
    Ok(parts
        .values()
        .filter(|it| it.starts_with("define "))
        .count())
}

/// By name, with what is numbered renamed in the order in which other functions come to it.
fn entities(ir: &str) -> BTreeMap<String, String> {
    let (mut found, mut lines) = (BTreeMap::new(), ir.lines());
    while let Some(line) = lines.next() {
        let mut text = line.to_owned();
        if line.starts_with("define ") {
            text.extend(
                lines
                    .by_ref()
                    .take_while(|it| *it != "}")
                    .flat_map(|it| ["\n", it]),
            );
        }
        let is_function = line.starts_with("define ") || line.starts_with("declare ");
        let name = words(line).find(|it| !is_function || it.starts_with('@'));
        if let Some(name) = name.filter(|_| !line.starts_with(';')) {
            found.entry(name.to_owned()).or_insert(text);
        }
    }
    let is_numbered = |name: &str| NUMBERED.iter().any(|it| name[1..].starts_with(it));
    let mut order = Vec::from_iter(
        found
            .keys()
            .map(String::as_str)
            .filter(|it| !is_numbered(it)),
    );
    let (mut seen, mut followed, first) = (BTreeSet::new(), 0, order.len());
    while let Some(name) = order.get(followed) {
        let named = found.get(*name).into_iter().flat_map(|it| words(it));
        order.extend(named.filter(|it| is_numbered(it) && seen.insert(*it)));
        followed += 1;
    }
    let new = BTreeMap::from_iter(
        order[first..]
            .iter()
            .zip(0..)
            .map(|(it, place)| (*it, format!("{}numbered{place}", &it[..1]))),
    );
    let rename = |text: &str| {
        let (mut renamed, mut rest) = (String::new(), text);
        for (old, new) in words(text).filter_map(|it| new.get_key_value(it)) {
            let (before, after) = rest.split_once(old).unwrap_or((rest, ""));
            renamed.extend([before, new]);
            rest = after;
        }
        renamed + rest
    };
    found
        .iter()
        .map(|(name, text)| (rename(name), rename(text)))
        .collect()
}

/// Each name with its sigil, outside strings.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |it: char| it.is_ascii_alphanumeric() || "@%!_$.-".contains(it);
    let code = text.lines().flat_map(|line| line.split('"').step_by(2));
    let words = code.flat_map(move |it| it.split(move |it| !is_part(it)));
    words.filter(|it| it.starts_with(['@', '%', '!']))
}

impl Observer for Silent {
    fn started(&self, _: &Action, _: &str) {}

    fn missed(&self, _: &str) {}

    fn warned(&self, _: &str) {}

    fn describe(&self, failure: &Failure) -> String {
        failure.message.clone()
    }

    fn quote(&self, _: &[Diagnostic]) -> String {
        String::new()
    }

    fn shorten(&self, path: &str) -> String {
        path.to_owned()
    }

    fn plan_of(&self, _: &sfnd_protocol::Target) -> Option<sfnd_protocol::BuildPlan> {
        None
    }

    fn diagnose(&self, _: &str) -> Vec<Diagnostic> {
        Vec::new()
    }
}

#[test]
fn only_numbering_and_what_nothing_names_may_differ() {
    let module = |number: u32, value: u32| {
        format!(
            "define void @f() {{\nblock.entry:\n  call void @sfn_lambda_{number}(ptr @s)\n}}\n\
             define void @sfn_lambda_{number}() {{\nblock.entry:\n  ret i64 {value}\n}}\n"
        )
    };
    let constant = "@s = private constant i8 0\n";
    let (whole, parts) = (
        module(4, 1) + constant + "@unused = private constant i8 0\n",
        module(0, 1),
    );
    assert_eq!(difference(&whole, &(parts.clone() + constant)), Ok(2));
    assert_eq!(difference(&whole, &parts), Err("@s".to_owned()));
    assert!(difference(&whole, &(module(0, 2) + constant)).is_err());
    assert!(difference(&whole, "").is_err());
}
