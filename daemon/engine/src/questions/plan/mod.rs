//! `test`, `build` and `run`: which files are meant, and all that building each one reads.

mod code;
mod findings;
mod inspection;
mod linked;
mod table;
mod test_file;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use sfnd_program::{CheckOptions, usable_entries};
use sfnd_protocol::{
    BuildPlan, EffectEnforcement, Goal, Group, Package, Plan, Purpose, RuntimeNeeds, Target,
    UnknownKey,
};
use sfnd_resolve::{
    AbsolutePath, CAPSULE_MANIFEST, Discovered, EntryId, Fault, FileError, Files, Project, Wanted,
    discover, path,
};

use super::check::{audit_envelope, findings_of_build};
use super::survey::{Empty, Survey};
use super::{Context, strings};
use crate::host::portable;
use crate::{parallel, render};
pub use linked::{CachingLinker, Linked};
use table::Table;

/// A file, or a package's directory, that is to be built.
struct Subject {
    path: String,
    group: u32,
    package: Option<Package>,
}

/// How much a plan says. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Targets,
    Modules,
    Code,
}

pub fn answer(
    context: Context,
    goal: Goal,
    near: &str,
    paths: &[String],
    detail: Detail,
) -> BuildPlan {
    let with_modules = detail != Detail::Targets;
    let view = context.view;
    let groups = groups(context, goal, near, paths);
    let (subjects, mut faults) = subjects(context, goal, &groups);
    let purpose = match goal {
        Goal::Test => Purpose::Test,
        Goal::Build | Goal::Run => Purpose::Build,
    };
    let paths = Vec::from_iter(subjects.iter().map(|subject| subject.path.clone()));
    let survey = Survey::new(context, purpose, &paths, Empty::IsFine);
    let graph = &survey.graph;
    faults.extend(survey.setup_faults());
    if goal != Goal::Test {
        let mut audited = FxHashSet::default();
        let workspaces = survey.projects().map(|project| &project.workspace);
        for workspace in workspaces.filter(|it| audited.insert(&it.root)) {
            faults.extend(audit_envelope(view, workspace));
        }
    }

    let found = (subjects.into_iter().zip(&survey.named))
        .filter_map(|(subject, named)| Some((subject, *named.as_ref().ok()?)));
    let found = Vec::from_iter(found);
    let examined = parallel::map(&found, |(_, entry)| {
        let tests = (goal == Goal::Test).then(|| test_file::read(view, &graph[graph[*entry].node]));
        (graph.source_set(*entry), tests.flatten())
    });
    let options = CheckOptions {
        allow_bare_assert: true,
        effects_are_warnings: context.environment.effect_enforcement != EffectEnforcement::Error,
    };
    let entries = usable_entries(graph, found.iter().map(|it| it.1));
    let of_check = findings_of_build(&survey, &entries, options, detail == Detail::Code);
    let mut table = Table::new(&survey);
    let (mut unknown_keys, mut warned) = (BTreeSet::new(), FxHashSet::default());
    for ((_, entry), (set, _)) in found.iter().zip(&examined) {
        unknown_keys.extend(
            graph
                .unknown_keys(*entry, set)
                .into_iter()
                .map(|(path, key)| UnknownKey {
                    path: path.to_string(),
                    key: key.to_owned(),
                }),
        );
        let ignored = graph.ignored_libraries(*entry, set).into_iter();
        faults.extend(ignored.filter(|it| warned.insert(it.path.clone())));
    }
    let targets = found.into_iter().zip(examined);
    let targets = targets.map(|((subject, entry), (set, tests))| {
        let (program, digest) = table.add(entry, &set);
        let enforcement = context.environment.effect_enforcement;
        let mut refused = findings::refused(&survey, enforcement, goal, entry, &set);
        let nodes = [&graph[entry].node].into_iter().chain(&set.modules);
        refused.extend(
            nodes
                .filter_map(|it| of_check.misbehaving.get(it))
                .flatten()
                .cloned(),
        );
        Target {
            path: graph[graph[entry].node].path.to_string(),
            group: subject.group,
            digest,
            package: subject.package,
            pin: pin(&graph[entry].project),
            runtime: runtime_needs(&survey, entry),
            tests: tests.unwrap_or_default(),
            unresolved: findings::unresolved(&survey, entry, &set),
            refused,
            program: with_modules.then_some(program),
        }
    });
    let targets = targets.collect();
    let code = (detail == Detail::Code).then(|| table.code(&of_check.faulty));
    let (modules, preludes) = match with_modules {
        true => table.finish(),
        false => Default::default(),
    };
    let plan = Plan {
        groups,
        targets,
        modules,
        preludes,
        diagnostics: render::faults(view, faults),
        roots: strings(survey.roots()),
    };
    let code = code.unwrap_or_default();
    let warnings = match detail {
        Detail::Code => of_check.warnings,
        _ => Vec::new(),
    };
    BuildPlan {
        plan,
        code,
        warnings,
        unknown_keys: Vec::from_iter(unknown_keys),
    }
}

/// With no path, `test` takes the workspace's default members, else the directory. `build` takes
/// the directory's capsule, else the default members, and `run` only the former.
fn groups(context: Context, goal: Goal, near: &str, paths: &[String]) -> Vec<Group> {
    let view = context.view;
    let plain = |path: &str| Group {
        path: portable(path),
        member: None,
    };
    if !paths.is_empty() {
        return paths.iter().map(|path| plain(path)).collect();
    }
    let near = portable(near);
    let Some(near) = view
        .canonical(&near)
        .ok()
        .or_else(|| AbsolutePath::new(&near))
    else {
        return Vec::new();
    };
    if goal != Goal::Test && view.has_file(&path::join(&near, CAPSULE_MANIFEST)) {
        return vec![plain(&near)];
    }
    let project = context.resolver(Purpose::Check).project(&near);
    let workspace = &project.workspace;
    let is_broken = workspace.faults.iter().any(Fault::is_error);
    match (goal, &workspace.root) {
        (Goal::Run, _) | (Goal::Build, None) => Vec::new(),
        (Goal::Test, None) => vec![plain(&near)],
        // Its members are not known, and looking at it is what reports that.
        (_, Some(root)) if is_broken => vec![plain(root)],
        (_, Some(_)) => (workspace.default_members(view).iter())
            .filter(|member| goal == Goal::Test || !member.is_runtime())
            .map(|member| Group {
                path: member.root.to_string(),
                member: Some(member.name.to_string()),
            })
            .collect(),
    }
}

fn subjects(context: Context, goal: Goal, groups: &[Group]) -> (Vec<Subject>, Vec<Fault>) {
    let view = context.view;
    let (mut subjects, mut faults) = (Vec::new(), Vec::new());
    let mut seen = FxHashSet::<AbsolutePath>::default();
    let mut projects = context.resolver(Purpose::Check);
    for (group, Group { path, .. }) in (0..).zip(groups) {
        let mut add = |path: String, package| {
            subjects.push(Subject {
                path,
                group,
                package,
            });
        };
        if goal != Goal::Test && view.has_directory(path) {
            let manifest = path::join(path, CAPSULE_MANIFEST);
            let Some(root) = view
                .canonical(path)
                .ok()
                .filter(|_| view.has_file(&manifest))
            else {
                faults.push(Fault::unreadable(&manifest, &FileError::Missing));
                continue;
            };
            let project = projects.project(&root);
            let is_usable = !project.faults().any(Fault::is_error);
            // Unlike `build`, `run` takes only what the entry imports.
            let path = match goal == Goal::Run && is_usable {
                true => path::join(&root, project.manifest.entry()),
                false => root.to_string(),
            };
            add(path, Some(package(&project)));
            continue;
        }
        let mut files = Vec::new();
        for found in Discovered::into_files(discover(view, path, Wanted::Tests)) {
            match found {
                Ok(file) => files.extend(seen.insert(file.clone()).then_some(file)),
                Err(fault) => faults.push(fault),
            }
        }
        files.sort();
        files.iter().for_each(|file| add(file.to_string(), None));
    }
    (subjects, faults)
}

fn package(project: &Project) -> Package {
    let manifest = &project.manifest;
    Package {
        name: manifest.name().map(|name| name.to_string()),
        version: manifest.version().to_owned(),
        kind: (manifest.build.kind.as_ref())
            .map_or("binary", |kind| kind.get_ref())
            .to_owned(),
        entry: manifest.entry().to_owned(),
    }
}

fn pin(project: &Project) -> Option<String> {
    let inherited = &project.workspace.manifest.toolchain.sfn;
    let pin = (project.manifest.toolchain.sfn.as_ref()).or(inherited.as_ref())?;
    Some(pin.get_ref().clone())
}

fn runtime_needs(survey: &Survey, entry: EntryId) -> Option<RuntimeNeeds> {
    let project = &survey.graph[entry].project;
    let runtime = project.workspace.runtime.as_ref()?;
    let manifest = &runtime.capsule.as_ref()?.manifest;
    let own = project
        .root
        .iter()
        .filter(|_| !project.manifest.is_kind("runtime"));
    let own = own.flat_map(|root| project.manifest.link_arguments(root));
    let build = &manifest.build;
    Some(RuntimeNeeds {
        link_libraries: own.chain(manifest.link_arguments(&runtime.root)).collect(),
        has_foreign_sources: !build.c_sources.is_empty() || !build.ll_sources.is_empty(),
    })
}
