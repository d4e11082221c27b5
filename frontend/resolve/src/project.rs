//! The nearest capsule and the nearest workspace above an entry.

use std::sync::Arc;

use crate::language::{self, Dialect};
use crate::manifest::{CAPSULE_LOCK, CAPSULE_MANIFEST};
use crate::workspace::read_optional;
use crate::{AbsolutePath, Capsule, Fault, Files, Manifest, Workspace, manifest_warnings};

/// A file with no `capsule.toml` above it has one too, with no root.
#[derive(Debug)]
pub struct Project {
    pub root: Option<AbsolutePath>,
    pub manifest: Arc<Manifest>,
    /// `None` if the manifest gives no name.
    pub capsule: Option<Arc<Capsule>>,
    pub workspace: Arc<Workspace>,
    /// Says so if the project's pin or the toolchain is an `sfn` whose language we do not know.
    pub unknown_language: Option<Fault>,
    /// That of its pin or of the toolchain, whichever is later.
    pub dialect: Dialect,
    /// Of its own manifest and lock file.
    pub own_faults: Vec<Fault>,
    pub(crate) lock: Option<Arc<Manifest>>,
}

impl Project {
    pub(crate) fn load(
        files: &dyn Files,
        root: Option<&AbsolutePath>,
        workspace: Arc<Workspace>,
    ) -> Self {
        let mut own_faults = Vec::new();
        let mut read = |name| read_optional(files, root?, name, &mut own_faults);
        let manifest = read(CAPSULE_MANIFEST).unwrap_or_default();
        let lock = read(CAPSULE_LOCK);
        if let Some(root) = root {
            own_faults.extend(manifest_warnings::of(
                files,
                root,
                CAPSULE_MANIFEST,
                &manifest,
            ));
        }
        let member = (manifest.name())
            .and_then(|name| workspace.by_name.get(name))
            .filter(|member| Some(&member.root) == root);
        let capsule = (member.cloned()).or_else(|| Capsule::named(root?, manifest.clone()));
        let (pinned_in, pinning) = match manifest.toolchain.pins().next() {
            Some(_) => (root.map(|it| it.join(CAPSULE_MANIFEST)), &manifest),
            None => (workspace.manifest_path(), &workspace.manifest),
        };
        let pinned = pinned_in.as_deref().map(|path| (path, &**pinning));
        let (dialect, unknown_language) = language::in_force(pinned, workspace.release.as_ref());
        Self {
            dialect,
            root: root.cloned(),
            manifest,
            capsule,
            workspace,
            unknown_language,
            own_faults,
            lock,
        }
    }

    /// What is wrong with its manifests and its workspace's. An error leaves it unusable.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        let is_own = |fault: &Fault| self.own_faults.iter().any(|own| own.path == fault.path);
        let inherited = self.workspace.faults.iter().filter(move |it| !is_own(it));
        (self.own_faults.iter().chain(inherited)).chain(&self.workspace.warnings)
    }

    /// The outermost directory that a manifest claims.
    pub fn outer_root(&self) -> Option<&AbsolutePath> {
        self.workspace.root.as_ref().or(self.root.as_ref())
    }

    pub(crate) fn is_loose(&self) -> bool {
        self.outer_root().is_none()
    }

    /// Its own capsule, unless the workspace has it already.
    pub(crate) fn non_member(&self) -> Option<&Arc<Capsule>> {
        self.capsule.as_ref().filter(|capsule| {
            let member = self.workspace.by_name.get(&capsule.name);
            !member.is_some_and(|member| Arc::ptr_eq(member, capsule))
        })
    }
}
