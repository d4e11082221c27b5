//! A workspace: its members, the toolchain's library behind them, its runtime and its providers.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::{Diagnostic, Name};
use toml::Spanned;

use crate::dependencies::outside_requests;
use crate::fault::{PRODUCER, code};
use crate::language::Release;
use crate::manifest::{CAPSULE_MANIFEST, Dependency, WORKSPACE_LOCK, WORKSPACE_MANIFEST};
use crate::{
    AbsolutePath, BrokenImport, Capsule, EntryKind, Fault, FileError, Files, Manifest, Setup,
    manifest_warnings, path,
};

/// A file with no `workspace.toml` above it has one too, with no root and only the library.
#[derive(Debug, Default)]
pub struct Workspace {
    pub root: Option<AbsolutePath>,
    pub manifest: Arc<Manifest>,
    /// Its own members, in the order listed.
    pub members: Vec<Arc<Capsule>>,
    pub runtime: Option<Runtime>,
    /// Members whose entry module is visible without an import, by name.
    pub providers: Vec<Arc<Capsule>>,
    /// The providers and the members that they depend on.
    pub provider_closure: FxHashSet<Name>,
    pub faults: Vec<Fault>,
    pub(crate) warnings: Vec<Fault>,
    pub(crate) release: Option<Release>,
    pub(crate) lock: Option<Arc<Manifest>>,
    /// Its own members, then those of the toolchain that none of them hides.
    pub(crate) by_name: FxHashMap<Name, Arc<Capsule>>,
    pub(crate) by_source_root: FxHashMap<AbsolutePath, Arc<Capsule>>,
    /// For each member, what it and the members below it ask for that is no member.
    pub(crate) outside_requests: FxHashMap<Name, Vec<Dependency>>,
    /// Whether there is a toolchain to say which `sfn/…` capsules exist.
    has_library: bool,
}

#[derive(Debug)]
pub struct Runtime {
    pub root: AbsolutePath,
    /// `None` if it has no manifest. It then gives prelude names, but no modules.
    pub capsule: Option<Arc<Capsule>>,
}

impl Workspace {
    pub(crate) fn load(files: &dyn Files, setup: &Setup, root: Option<&AbsolutePath>) -> Self {
        let mut workspace = Self {
            root: root.cloned(),
            release: Release::of(setup),
            ..Self::default()
        };
        let mut faults = Vec::new();
        if let Some(root) = root {
            let manifest = read_optional(files, root, WORKSPACE_MANIFEST, &mut faults);
            workspace.manifest = manifest.unwrap_or_default();
            workspace.warnings =
                manifest_warnings::of(files, root, WORKSPACE_MANIFEST, &workspace.manifest);
            workspace.lock = read_optional(files, root, WORKSPACE_LOCK, &mut faults);
            workspace.members = members(files, root, &workspace.manifest, &mut faults);
        }
        workspace.runtime = find_runtime(files, setup, &workspace.members, &mut faults);

        let library_root = library_root(files, setup);
        workspace.has_library = library_root.is_some() || workspace.runtime.is_some();
        let library = (library_root.as_ref())
            .filter(|library_root| Some(*library_root) != root)
            .and_then(|library_root| {
                let manifest = read_optional(files, library_root, WORKSPACE_MANIFEST, &mut faults)?;
                Some(members(files, library_root, &manifest, &mut faults))
            });
        for capsule in workspace.members.iter().chain(library.iter().flatten()) {
            if let Entry::Vacant(slot) = workspace.by_name.entry(capsule.name.clone()) {
                slot.insert(capsule.clone());
                (workspace.by_source_root).insert(capsule.source_root.clone(), capsule.clone());
            }
        }
        workspace.outside_requests = outside_requests(&workspace.by_name);

        // A member that hides one of the toolchain's providers takes over its role.
        let implicit = (workspace.members.iter().chain(library.iter().flatten()))
            .filter(|capsule| capsule.manifest.build.implicit);
        let mut providers: Vec<_> = implicit
            .map(|it| workspace.by_name[&it.name].clone())
            .collect();
        providers.sort_by(|left, right| left.name.cmp(&right.name));
        providers.dedup_by(|left, right| left.name == right.name);
        workspace.providers = providers;
        workspace.close_over_providers(&mut faults);
        workspace.faults = faults;
        workspace
    }

    pub fn manifest_path(&self) -> Option<AbsolutePath> {
        Some(self.root.as_ref()?.join(WORKSPACE_MANIFEST))
    }

    /// What a bare `build` or `test` in the root takes.
    pub fn default_members(&self, files: &dyn Files) -> Vec<Arc<Capsule>> {
        let table = &self.manifest.workspace;
        let Some(root) = self
            .root
            .as_ref()
            .filter(|_| !table.default_members.is_empty())
        else {
            return self.members.clone();
        };
        let chosen: FxHashSet<AbsolutePath> = (table.default_members.iter())
            .flat_map(|pattern| expand(files, root, pattern.get_ref(), &table.exclude))
            .collect();
        let is_chosen = |member: &&Arc<Capsule>| chosen.contains(&*member.root);
        self.members.iter().filter(is_chosen).cloned().collect()
    }

    pub(crate) fn runtime_capsule(&self) -> Option<&Arc<Capsule>> {
        self.runtime.as_ref()?.capsule.as_ref()
    }

    /// Why a capsule that was not found may exist all the same. A member whose manifest is broken
    /// has no name, so it could be any; and without a toolchain the standard ones are unknown.
    pub(crate) fn reason_not_found(&self, capsule: &Name) -> Option<BrokenImport> {
        let capsule = capsule.clone();
        match self
            .faults
            .iter()
            .find(|fault| fault.diagnostic.code == code::BAD_MANIFEST)
        {
            Some(cause) => Some(BrokenImport::Unusable {
                capsule,
                cause: Arc::new(cause.clone()),
            }),
            None => (capsule.starts_with("sfn/") && !self.has_library)
                .then_some(BrokenImport::NoLibrary { capsule }),
        }
    }

    /// Providers are linked into everything, so their dependencies must have an order.
    fn close_over_providers(&mut self, faults: &mut Vec<Fault>) {
        for provider in &self.providers {
            let mut open = FxHashSet::from_iter([&provider.name]);
            let mut stack = vec![(provider, provider.manifest.dependencies.iter())];
            while let Some((capsule, dependencies)) = stack.last_mut() {
                let Some(dependency) = dependencies.next() else {
                    open.remove(&capsule.name);
                    self.provider_closure.insert(capsule.name.clone());
                    stack.pop();
                    continue;
                };
                let Some(next) = self.by_name.get(&dependency.name) else {
                    continue;
                };
                if open.contains(&next.name) {
                    let message = format!(
                        "`{}` and `{}` depend on each other, below the implicit provider `{}`",
                        capsule.name, next.name, provider.name
                    );
                    let help = "remove one of the dependencies, or `implicit = true`";
                    let diagnostic = Diagnostic::error(code::PROVIDER_CYCLE, PRODUCER, message);
                    faults.push(capsule.fault(diagnostic.with_help(help)));
                } else if !self.provider_closure.contains(&next.name) {
                    open.insert(&next.name);
                    stack.push((next, next.manifest.dependencies.iter()));
                }
            }
        }
    }
}

/// A manifest that need not exist.
pub(crate) fn read_optional(
    files: &dyn Files,
    directory: &str,
    name: &str,
    faults: &mut Vec<Fault>,
) -> Option<Arc<Manifest>> {
    let path = path::join(directory, name);
    let manifest = files.manifest(&path);
    if let Some(error) = manifest
        .as_ref()
        .err()
        .filter(|it| **it != FileError::Missing)
    {
        faults.push(Fault::unreadable(&path, error));
    }
    manifest.ok()
}

fn members(
    files: &dyn Files,
    root: &AbsolutePath,
    manifest: &Manifest,
    faults: &mut Vec<Fault>,
) -> Vec<Arc<Capsule>> {
    let skipped = |pattern: &Spanned<String>, member: &str, reason: &str, help: &str| {
        let message = format!("the workspace member `{member}` is skipped: {reason}");
        let diagnostic = Diagnostic::warning(code::MEMBER_SKIPPED, PRODUCER, message);
        let diagnostic = diagnostic.at(Manifest::span_of(pattern)).with_help(help);
        Fault::new(path::join(root, WORKSPACE_MANIFEST), diagnostic)
    };
    let mut members: Vec<Arc<Capsule>> = Vec::new();
    let mut directories = FxHashSet::default();
    let mut names = FxHashMap::default();
    for pattern in &manifest.workspace.members {
        let text = pattern.get_ref();
        if !path::is_contained(text.strip_suffix('/').unwrap_or(text)) {
            let help = "write a relative path with `/`, and without `.` or `..`";
            faults.push(skipped(pattern, text, "its path is not plain", help));
            continue;
        }
        for directory in expand(files, root, text, &manifest.workspace.exclude) {
            if !directories.insert(directory.clone()) {
                continue;
            }
            let member = path::below(root, &directory).unwrap_or(text);
            let manifest_path = path::join(&directory, CAPSULE_MANIFEST);
            match files
                .manifest(&manifest_path)
                .map(|it| Capsule::named(&directory, it))
            {
                Ok(Some(capsule)) => match names.entry(capsule.name.clone()) {
                    Entry::Vacant(slot) => {
                        slot.insert(member.to_owned());
                        members.push(capsule);
                    }
                    Entry::Occupied(first) => faults.push(duplicate(&capsule, first.get(), member)),
                },
                Ok(None) => {
                    let help = "set `name` under `[capsule]` in its manifest";
                    faults.push(skipped(pattern, member, "it has no name", help));
                }
                Err(FileError::Missing) => {
                    let help = "name a capsule's directory; the only pattern is a final `/*`";
                    faults.push(skipped(pattern, member, "it has no `capsule.toml`", help));
                }
                // It is an error for the entries that belong to it or import it.
                Err(error) => faults.push(Fault::unreadable(&manifest_path, &error).into_warning()),
            }
        }
    }
    members
}

fn duplicate(capsule: &Capsule, first: &str, second: &str) -> Fault {
    let name = &capsule.name;
    let message = format!("the members `{first}` and `{second}` are both named `{name}`");
    let diagnostic = Diagnostic::error(code::DUPLICATE_MEMBER, PRODUCER, message);
    capsule.fault(diagnostic.with_help("rename one of them, or leave it out of the workspace"))
}

/// The directories that one element of `members` stands for.
fn expand(
    files: &dyn Files,
    root: &AbsolutePath,
    pattern: &str,
    exclude: &[String],
) -> Vec<AbsolutePath> {
    let Some(parent) = pattern.strip_suffix("/*") else {
        return vec![root.join(pattern)];
    };
    let listing = files.list(&path::join(root, parent)).unwrap_or_default();
    (listing.iter())
        .filter(|entry| entry.kind != EntryKind::File && !entry.is_hidden())
        .map(|entry| format!("{parent}/{}", entry.name))
        .filter(|member| !exclude.contains(member))
        .map(|member| root.join(&member))
        .filter(|directory| files.has_file(&path::join(directory, CAPSULE_MANIFEST)))
        .collect()
}

fn find_runtime(
    files: &dyn Files,
    setup: &Setup,
    members: &[Arc<Capsule>],
    faults: &mut Vec<Fault>,
) -> Option<Runtime> {
    let root = if let Some(root) = &setup.runtime_root {
        let canonical = files.canonical(root);
        faults.extend(canonical.as_ref().err().map(|error| {
            let mut fault = Fault::unreadable(root, error);
            fault.diagnostic.help = Some("correct or unset SAILFIN_RUNTIME_ROOT".to_owned());
            fault
        }));
        canonical.ok()?
    } else if let Some(member) = members.iter().find(|member| member.is_runtime()) {
        member.root.clone()
    } else {
        let beside = path::ancestors(path::directory(setup.toolchain.as_ref()?)).take(3);
        let mut candidates = beside.map(|directory| path::join(directory, "runtime"));
        AbsolutePath::new(&candidates.find(|candidate| files.has_directory(candidate))?)?
    };
    let manifest = read_optional(files, &root, CAPSULE_MANIFEST, faults);
    let capsule = manifest.and_then(|manifest| Capsule::named(&root, manifest));
    Some(Runtime { root, capsule })
}

/// Where files lie that were installed: the capsule cache, and the toolchain's own directories.
pub fn installed_roots(
    files: &dyn Files,
    setup: &Setup,
) -> (Option<AbsolutePath>, Vec<AbsolutePath>) {
    let home = setup.home.as_ref().and_then(|it| files.canonical(it).ok());
    let runtime = || find_runtime(files, setup, &[], &mut Vec::new());
    let toolchain = match library_root(files, setup) {
        Some(root) => vec![root],
        None => runtime().map_or(Vec::new(), |it| vec![it.root.sibling("capsules"), it.root]),
    };
    (home.map(|it| it.join(crate::CAPSULE_CACHE)), toolchain)
}

/// The workspace in which the toolchain ships its standard library.
fn library_root(files: &dyn Files, setup: &Setup) -> Option<AbsolutePath> {
    let runtime = || files.canonical(setup.runtime_root.as_ref()?).ok();
    let toolchain = setup.toolchain.as_deref().map(path::directory);
    let start = toolchain.and_then(AbsolutePath::new).or_else(runtime)?;
    let mut ancestors = path::ancestors(&start);
    let root = ancestors.find(|it| files.has_file(&path::join(it, WORKSPACE_MANIFEST)))?;
    Some(AbsolutePath::of_ancestor(root))
}
