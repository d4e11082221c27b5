//! A capsule on disk, and the slugs of its modules.

use std::sync::Arc;

use sfnd_syntax::{Diagnostic, Name};

use crate::manifest::CAPSULE_MANIFEST;
use crate::{AbsolutePath, Fault, Manifest, Slug, path};

#[derive(Debug)]
pub struct Capsule {
    pub name: Name,
    pub root: AbsolutePath,
    pub source_root: AbsolutePath,
    pub manifest: Arc<Manifest>,
}

impl Capsule {
    /// `None` if the manifest gives no name.
    pub(crate) fn named(root: &AbsolutePath, manifest: Arc<Manifest>) -> Option<Arc<Self>> {
        Some(Self::new(manifest.name()?.clone(), root, manifest))
    }

    pub(crate) fn new(name: Name, root: &AbsolutePath, manifest: Arc<Manifest>) -> Arc<Self> {
        let sources = match &manifest.build.sfn_source_root {
            Some(sources) if manifest.is_kind("runtime") => sources,
            None if has_first_runtime_layout(&manifest) => "sfn",
            _ => "src",
        };
        Arc::new(Self {
            name,
            root: root.clone(),
            source_root: root.join(sources),
            manifest,
        })
    }

    pub fn manifest_path(&self) -> AbsolutePath {
        self.root.join(CAPSULE_MANIFEST)
    }

    pub fn entry_path(&self) -> AbsolutePath {
        self.root.join(self.manifest.entry())
    }

    pub fn is_runtime(&self) -> bool {
        self.manifest.is_kind("runtime")
    }

    pub fn is_binary(&self) -> bool {
        self.manifest.is_kind("binary")
    }

    /// The slug of a file of this capsule that was reached by its path.
    pub fn own_slug(&self, file: &AbsolutePath) -> Option<Slug> {
        if self.is_binary() {
            return Slug::new(None, &self.source_root, file);
        }
        if !self.is_runtime() {
            return self.library_slug(file);
        }
        let build = &self.manifest.build;
        if path::below(&self.source_root, file).is_some() {
            let usual = || has_first_runtime_layout(&self.manifest).then_some("runtime/sfn");
            let prefix = build.sfn_module_prefix.as_deref().or_else(usual)?;
            return Slug::new(Some(prefix), &self.source_root, file);
        }
        let slug = Slug::new(Some("runtime"), path::directory(&self.source_root), file)?;
        (self.root.join(build.prelude_entry.as_ref()?) == *file).then_some(slug)
    }

    /// The slug of a file of this capsule that was reached by the capsule's name.
    pub(crate) fn library_slug(&self, file: &AbsolutePath) -> Option<Slug> {
        Slug::new(Some(&self.name), &self.source_root, file)
    }

    /// Puts a diagnostic at the capsule's name in its manifest.
    pub fn fault(&self, diagnostic: Diagnostic) -> Fault {
        let span = self.manifest.capsule.name.as_ref().map(Manifest::span_of);
        Fault::new(self.manifest_path(), Diagnostic { span, ..diagnostic })
    }
}

/// The runtime of `sfn` 0.9 says neither where its sources are nor what their slugs start with.
fn has_first_runtime_layout(manifest: &Manifest) -> bool {
    let build = &manifest.build;
    manifest.is_kind("runtime")
        && build.sfn_source_root.is_none()
        && build.sfn_sources.iter().any(|it| it.starts_with("sfn/"))
}
