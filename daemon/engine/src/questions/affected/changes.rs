//! The changed paths, indexed in each of the ways in which one can matter.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_protocol::question;
use sfnd_resolve::{AbsolutePath, EntryKind, Files, Identity, Kind, Manifest, path};

use crate::host::portable;

/// Stands in for a source that was not there. Like a missing module it is an error, so no program
/// that held it then is equal to one that holds it now.
const NO_SOURCE: &str = "?";

#[derive(Clone)]
pub struct Changes<'a> {
    files: &'a dyn Files,
    /// Each spelling, and the changed path that it stands for. A link has its target's too.
    paths: BTreeMap<String, String>,
    by_identity: FxHashMap<Identity, String>,
    /// Those that are gone or are links: either may have taken anything with it.
    removals: BTreeMap<String, String>,
    /// Whether version control follows what lies below a path. Empty if it was not asked.
    followed: FxHashMap<String, bool>,
    earlier_manifests: FxHashMap<String, &'a str>,
    earlier_sources: Arc<[(AbsolutePath, String)]>,
}

impl<'a> Changes<'a> {
    pub fn new(files: &'a dyn Files, question: &'a question::Impact) -> Self {
        let own = |path: &String| own_spelling(files, &portable(path));
        let mut changes = Self {
            files,
            paths: BTreeMap::new(),
            by_identity: FxHashMap::default(),
            removals: BTreeMap::new(),
            followed: FxHashMap::default(),
            earlier_manifests: FxHashMap::default(),
            earlier_sources: Arc::default(),
        };
        for changed in question.changed.iter().map(own) {
            let (kind, is_link) = (files.kind(&changed), is_link(files, &changed));
            if let Ok(Kind::File(identity)) = kind {
                changes.by_identity.insert(identity, changed.clone());
            }
            if is_link || !matches!(kind, Ok(Kind::File(_) | Kind::Directory(_))) {
                changes.removals.insert(changed.clone(), changed.clone());
            }
            if let Some(Ok(target)) = is_link.then(|| files.canonical(&changed)) {
                (changes.paths.entry(target.to_string())).or_insert(changed.clone());
            }
            changes.paths.insert(changed.clone(), changed);
        }
        if let Some(baseline) = &question.baseline {
            let tracked = baseline
                .tracked
                .iter()
                .map(|it| (respell(files, &portable(it)), true));
            let ignored = baseline.ignored.iter().map(|it| (own(it), false));
            changes.followed = ignored.chain(tracked).collect();
            let manifests = baseline.manifests.iter();
            changes.earlier_manifests = manifests.map(|it| (own(&it.path), &*it.text)).collect();
            let sources = baseline.sources.iter().filter_map(|it| {
                let text = it.text.as_deref().unwrap_or(NO_SOURCE);
                Some((AbsolutePath::new(&own(&it.path))?, text.to_owned()))
            });
            changes.earlier_sources = sources.collect();
        }
        changes
    }

    pub fn earlier_sources(&self) -> &[(AbsolutePath, String)] {
        &self.earlier_sources
    }

    pub fn new_sources(&self) -> impl Iterator<Item = &str> {
        let new = self.earlier_sources.iter().filter(|it| it.1 == NO_SOURCE);
        new.map(|it| &*it.0)
    }

    /// As if these files, which exist and are no links, had not changed.
    pub fn without(&self, files: &FxHashSet<&str>) -> Self {
        let mut rest = self.clone();
        (rest.paths).retain(|_, changed| !files.contains(&**changed));
        (rest.by_identity).retain(|_, changed| !files.contains(&**changed));
        rest
    }

    /// Each spelling, with the changed path that it stands for.
    pub fn paths(&self) -> impl Iterator<Item = (&str, &str)> {
        self.paths
            .iter()
            .map(|(path, changed)| (&**path, &**changed))
    }

    pub fn removals(&self) -> impl Iterator<Item = &str> {
        self.removals.keys().map(String::as_str)
    }

    /// A change to a path or to a directory above it.
    pub fn covering(&self, path: &str) -> Option<&str> {
        let mut ancestors = path::ancestors(path);
        ancestors.find_map(|it| self.paths.get(it).map(String::as_str))
    }

    /// A change to a file, by this name or by any other.
    pub fn touching(&self, file: &str) -> Option<&str> {
        let by_identity = || match self.files.kind(file) {
            Ok(Kind::File(identity)) => self.by_identity.get(&identity).map(String::as_str),
            _ => None,
        };
        (self.covering(file).or_else(by_identity))
            .or_else(|| self.covering(&real_spelling(self.files, file)))
    }

    pub fn below(&self, directory: &str) -> Option<&str> {
        first_below(&self.paths, directory)
    }

    pub fn removal_below(&self, directory: &str) -> Option<&str> {
        first_below(&self.removals, directory)
    }

    pub fn has_baseline(&self) -> bool {
        !self.followed.is_empty()
    }

    /// Whether a file could have changed without being listed.
    pub fn is_untracked(&self, file: &str) -> bool {
        let is_followed =
            |path: &str| path::ancestors(path).find_map(|it| self.followed.get(it)) == Some(&true);
        self.has_baseline() && !(is_followed(file) && is_followed(&real_spelling(self.files, file)))
    }

    /// Whether a changed `capsule.toml` can matter only to modules that are now in its capsule. If
    /// it was a provider's or has lost its name, no import shows who relied on it.
    pub fn is_local_manifest_change(&self, file: &str) -> bool {
        let earlier = self
            .earlier_manifests
            .get(file)
            .map(|it| Manifest::parse(it));
        let (Some(Ok(earlier)), Ok(now)) = (earlier, self.files.manifest(file)) else {
            return false;
        };
        !earlier.build.implicit
            && !earlier.is_kind("runtime")
            && earlier.name().is_none_or(|it| now.name() == Some(it))
    }
}

fn first_below<'m>(paths: &'m BTreeMap<String, String>, directory: &str) -> Option<&'m str> {
    let prefix = format!("{}/", directory.trim_end_matches('/'));
    let mut after = paths.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
    let (path, changed) = after.next()?;
    path.starts_with(&prefix).then_some(changed)
}

pub fn is_link(files: &dyn Files, file: &str) -> bool {
    let (entries, name) = (files.list(path::directory(file)), path::file_name(file));
    entries.is_ok_and(|entries| {
        let place = entries.binary_search_by(|it| it.name.as_str().cmp(name));
        place.is_ok_and(|it| entries[it].kind == EntryKind::Link)
    })
}

/// With every link resolved, as far as the path exists.
pub fn real_spelling(files: &dyn Files, file: &str) -> String {
    let target = is_link(files, file).then(|| files.canonical(file).ok());
    (target.flatten()).map_or_else(|| own_spelling(files, file), |it| it.to_string())
}

/// With the links above it resolved, but not its own.
fn own_spelling(files: &dyn Files, given: &str) -> String {
    match path::file_name(given) {
        "" | "." | ".." => respell(files, given),
        name => path::join(&respell(files, path::directory(given)), name),
    }
}

/// The canonical spelling of a directory that may be gone, with those that held it.
pub fn respell(files: &dyn Files, given: &str) -> String {
    let respelt = path::ancestors(given).find_map(|directory| {
        let canonical = files.canonical(directory).ok()?;
        Some(path::join(&canonical, &given[directory.len()..]))
    });
    respelt.unwrap_or_else(|| given.to_owned())
}
