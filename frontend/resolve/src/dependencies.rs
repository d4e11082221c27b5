//! Where a capsule's name leads, and the order in which declared capsules are linked.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use semver::{Version, VersionReq};
use sfnd_syntax::Name;

use crate::manifest::{CAPSULE_MANIFEST, Dependency};
use crate::{
    AbsolutePath, BrokenImport, Capsule, Fault, FileError, Files, Project, Setup, Workspace, path,
};

pub(crate) type Located = Result<Arc<Capsule>, BrokenImport>;

/// Which lists of dependencies an entry draws on, beside `[dependencies]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DependencyKinds {
    pub dev_dependencies: bool,
    pub runtime: bool,
}

/// Finds capsules for one project, or with none, for a member's own dependencies.
pub(crate) struct Locator<'a> {
    pub files: &'a dyn Files,
    pub setup: &'a Setup,
    pub workspace: &'a Workspace,
    pub project: Option<&'a Project>,
}

impl Locator<'_> {
    /// The project's dependencies, breadth-first. The first request for a name picks its version.
    pub fn declared(&self, dependency_kinds: DependencyKinds) -> Vec<(Name, Located)> {
        let mut queue: VecDeque<_> = self.seeds(dependency_kinds).collect();
        let mut visited = FxHashSet::default();
        let mut declared = Vec::new();
        while let Some(dependency) = queue.pop_front() {
            if !visited.insert(dependency.name.clone()) {
                continue;
            }
            let located = self.locate(&dependency);
            match &located {
                Ok(capsule) if capsule.is_runtime() => continue,
                Ok(capsule) => queue.extend(capsule.manifest.dependencies.iter().cloned()),
                Err(_) => {}
            }
            declared.push((dependency.name, located));
        }
        declared
    }

    /// Those of [`declared`](Self::declared) that are no members, by name.
    pub fn external(&self, dependency_kinds: DependencyKinds) -> Vec<(Name, Located)> {
        let mut external = (self.external_in_any_order(dependency_kinds))
            .unwrap_or_else(|| self.declared(dependency_kinds));
        external.retain(|(name, _)| !self.workspace.by_name.contains_key(name));
        external.sort_by(|left, right| left.0.cmp(&right.0));
        external
    }

    /// Skips the members, since a walk through them for each project costs their number squared.
    /// `None` if order matters, because two requests for one name lead to different places.
    fn external_in_any_order(
        &self,
        dependency_kinds: DependencyKinds,
    ) -> Option<Vec<(Name, Located)>> {
        let Workspace {
            by_name,
            outside_requests,
            ..
        } = self.workspace;
        let host = self.project.and_then(Project::non_member);
        if host.is_some_and(|host| by_name.contains_key(&host.name)) {
            return None;
        }
        let mut pending = Vec::from_iter(self.seeds(dependency_kinds));
        let mut visited = FxHashSet::default();
        let mut external = FxHashMap::<Name, Located>::default();
        while let Some(request) = pending.pop() {
            if !visited.insert(request.clone()) {
                continue;
            }
            if by_name.contains_key(&request.name) {
                pending.extend(
                    outside_requests
                        .get(&request.name)
                        .into_iter()
                        .flatten()
                        .cloned(),
                );
                continue;
            }
            let located = self.locate(&request);
            match external.entry(request.name) {
                Entry::Occupied(first) if location(first.get()) != location(&located) => {
                    return None;
                }
                Entry::Occupied(_) => {}
                Entry::Vacant(slot) => {
                    let linked = slot.insert(located).iter().filter(|it| !it.is_runtime());
                    pending.extend(linked.flat_map(|it| &it.manifest.dependencies).cloned());
                }
            }
        }
        external.retain(|_, located| !located.as_ref().is_ok_and(|it| it.is_runtime()));
        Some(external.into_iter().collect())
    }

    fn seeds(&self, dependency_kinds: DependencyKinds) -> impl Iterator<Item = Dependency> {
        let manifest = self.project.map(|project| &project.manifest);
        let dev = manifest.filter(|_| dependency_kinds.dev_dependencies);
        let runtime = self
            .workspace
            .runtime_capsule()
            .filter(|_| dependency_kinds.runtime);
        let providers = self
            .workspace
            .providers
            .iter()
            .map(|provider| &provider.name);
        let of_runtime = runtime.into_iter().flat_map(|it| &it.manifest.dependencies);
        let unversioned = providers.chain(of_runtime.map(|it| &it.name));
        (manifest.into_iter().flat_map(|it| &it.dependencies))
            .chain(dev.into_iter().flat_map(|it| &it.dev_dependencies))
            .cloned()
            .chain(unversioned.map(|name| Dependency {
                name: name.clone(),
                version: None,
            }))
    }

    pub fn locate(&self, dependency: &Dependency) -> Located {
        let name = &dependency.name;
        let host = self.project.and_then(|project| project.capsule.as_ref());
        let host = host.filter(|host| host.name == *name);
        if let Some(capsule) = host.or(self.workspace.by_name.get(name)) {
            return Ok(capsule.clone());
        }
        let project_lock = self.project.and_then(|project| project.lock.as_ref());
        let mut locks = self.workspace.lock.iter().chain(project_lock);
        let locked = locks.find_map(|lock| lock.locked_version(name));
        let version = locked.or(dependency.version.as_deref());
        let project_root = self.project.and_then(|project| project.root.as_ref());
        (project_root.and_then(|root| self.vendored(root, name)))
            .or_else(|| self.cached(name, version?))
            .or_else(|| self.beside_runtime(name))
            .or_else(|| {
                // A plain version means that version and no other.
                let range = version.filter(|it| Version::parse(it).is_err())?;
                self.newest_cached(name, Some(&VersionReq::parse(range).ok()?))
            })
            .or_else(|| self.workspace.reason_not_found(name).map(Err))
            .unwrap_or_else(|| {
                Err(BrokenImport::NotInstalled {
                    capsule: name.clone(),
                    version: version.map(Name::from),
                })
            })
    }

    pub fn beside_runtime(&self, name: &Name) -> Option<Located> {
        let runtime = self.workspace.runtime.as_ref()?;
        self.vendored(&runtime.root.directory(), name)
    }

    pub fn newest_cached(&self, name: &Name, range: Option<&VersionReq>) -> Option<Located> {
        let listing = self.files.list(&self.cache_directory(name)?).ok()?;
        let mut versions: Vec<_> = (listing.iter())
            .filter_map(|entry| Some((Version::parse(&entry.name).ok()?, &entry.name)))
            .filter(|(version, _)| range.is_none_or(|range| range.matches(version)))
            .collect();
        versions.sort();
        (versions.iter().rev()).find_map(|(_, version)| self.cached(name, version))
    }

    fn vendored(&self, root: &AbsolutePath, name: &Name) -> Option<Located> {
        let root = root.join("capsules").join(scoped(name)?);
        self.open(name, &root)
    }

    fn cached(&self, name: &Name, version: &str) -> Option<Located> {
        if !path::is_contained(version) || version.contains('/') {
            return None;
        }
        let located = self.open(name, &self.cache_directory(name)?.join(version))?;
        Some(
            located.and_then(|capsule| match capsule.manifest.is_public() {
                true => Ok(capsule),
                false => Err(BrokenImport::Private {
                    capsule: name.clone(),
                }),
            }),
        )
    }

    fn cache_directory(&self, name: &Name) -> Option<AbsolutePath> {
        let home = self.files.canonical(self.setup.home.as_ref()?).ok()?;
        Some(home.join(crate::CAPSULE_CACHE).join(scoped(name)?))
    }

    fn open(&self, name: &Name, root: &AbsolutePath) -> Option<Located> {
        if !self.files.has_directory(&path::join(root, "src")) {
            return None;
        }
        let manifest_path = path::join(root, CAPSULE_MANIFEST);
        Some(match self.files.manifest(&manifest_path) {
            Ok(manifest) => Ok(Capsule::new(name.clone(), root, manifest)),
            Err(FileError::Missing) => Ok(Capsule::new(name.clone(), root, Arc::default())),
            Err(error) => Err(BrokenImport::Unusable {
                capsule: name.clone(),
                cause: Arc::new(Fault::unreadable(&manifest_path, &error)),
            }),
        })
    }
}

/// What tells one outcome of a look-up from another.
pub(crate) fn location(located: &Located) -> Result<AbsolutePath, BrokenImport> {
    located.clone().map(|capsule| capsule.root.clone())
}

/// Hands each request for a capsule that is no member up to every member that leads to it.
pub(crate) fn outside_requests(
    members: &FxHashMap<Name, Arc<Capsule>>,
) -> FxHashMap<Name, Vec<Dependency>> {
    let linked = members.values().filter(|member| !member.is_runtime());
    let edges = linked.flat_map(|it| {
        it.manifest
            .dependencies
            .iter()
            .map(|wanted| (&it.name, wanted))
    });
    let is_outside = |(_, wanted): &(_, &Dependency)| !members.contains_key(&wanted.name);
    let mut pending = Vec::from_iter(edges.clone().filter(is_outside));
    let mut dependents = FxHashMap::<&Name, Vec<&Name>>::default();
    for (member, wanted) in edges.take_while(|_| !pending.is_empty()) {
        dependents.entry(&wanted.name).or_default().push(member);
    }
    let mut visited = FxHashSet::default();
    let mut requests = FxHashMap::<Name, Vec<Dependency>>::default();
    while let Some((member, request)) = pending.pop() {
        if visited.insert((member, request)) {
            requests
                .entry(member.clone())
                .or_default()
                .push(request.clone());
            let above = dependents.get(member).into_iter().flatten();
            pending.extend(above.map(|dependent| (*dependent, request)));
        }
    }
    requests
}

/// A name of the form `scope/name`, which is safe to use as a path.
fn scoped(name: &str) -> Option<&str> {
    (path::is_contained(name) && name.matches('/').count() == 1).then_some(name)
}
