//! A capsule on disk, and the slugs of its modules.

use std::sync::Arc;

use sfnd_syntax::{Diagnostic, Name};

use crate::manifest::CAPSULE_MANIFEST;
use crate::{Fault, Manifest, path};

#[derive(Debug)]
pub struct Capsule {
    pub name: Name,
    pub root: Arc<str>,
    pub source_root: Arc<str>,
    pub manifest: Arc<Manifest>,
}

impl Capsule {
    /// `None` if the manifest gives no name.
    pub(crate) fn named(root: &str, manifest: Arc<Manifest>) -> Option<Arc<Self>> {
        Some(Self::new(manifest.name()?.clone(), root, manifest))
    }

    pub(crate) fn new(name: Name, root: &str, manifest: Arc<Manifest>) -> Arc<Self> {
        let sources = match &manifest.build.sfn_source_root {
            Some(sources) if manifest.is_kind("runtime") => sources,
            _ => "src",
        };
        Arc::new(Self {
            name,
            root: root.into(),
            source_root: path::join(root, sources).into(),
            manifest,
        })
    }

    pub fn manifest_path(&self) -> String {
        path::join(&self.root, CAPSULE_MANIFEST)
    }

    pub fn entry_path(&self) -> String {
        path::join(&self.root, self.manifest.entry())
    }

    pub fn is_runtime(&self) -> bool {
        self.manifest.is_kind("runtime")
    }

    pub fn is_binary(&self) -> bool {
        self.manifest.is_kind("binary")
    }

    /// The slug of a file of this capsule that was reached by its path.
    pub fn own_slug(&self, file: &str) -> Option<String> {
        if !self.is_binary() && !self.is_runtime() {
            return self.library_slug(file);
        }
        let build = &self.manifest.build;
        let Some(rest) = path::below(&self.source_root, file).map(path::without_extension) else {
            let prelude = build.prelude_entry.as_ref().filter(|_| self.is_runtime())?;
            let rest = path::below(path::directory(&self.source_root), file)?;
            return (path::join(&self.root, prelude) == file)
                .then(|| format!("runtime/{}", path::without_extension(rest)));
        };
        match self.is_binary() {
            true => Some(rest.to_owned()),
            false => Some(format!("{}/{rest}", build.sfn_module_prefix.as_ref()?)),
        }
    }

    /// The slug of a file of this capsule that was reached by the capsule's name.
    pub(crate) fn library_slug(&self, file: &str) -> Option<String> {
        let rest = path::below(&self.source_root, file)?;
        Some([&self.name, "/", path::without_extension(rest)].concat())
    }

    /// Puts a diagnostic at the capsule's name in its manifest.
    pub fn fault(&self, diagnostic: Diagnostic) -> Fault {
        let span = self.manifest.capsule.name.as_ref().map(Manifest::span_of);
        Fault::new(self.manifest_path(), Diagnostic { span, ..diagnostic })
    }
}
