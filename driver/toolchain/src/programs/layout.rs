//! Where `sfn build` puts things, relative to the working directory.

use std::path::{Component, Path, PathBuf};

use sfnd_protocol::{PlannedModule, Target};

use crate::is_library;

pub struct Layout<'a> {
    work_dir: Option<&'a Path>,
}

impl<'a> Layout<'a> {
    pub fn new(work_dir: Option<&'a Path>) -> Self {
        Self { work_dir }
    }

    pub fn output(&self, target: &Target) -> PathBuf {
        let name = target.package.as_ref().and_then(|it| it.name.as_deref());
        let home = self.capsule(name).filter(|_| self.work_dir.is_none());
        match (home, is_library(target)) {
            (Some(home), true) => home.join("obj/mod.o"),
            (Some(home), false) => home.join("bin").join(home.file_name().unwrap_or_default()),
            (None, true) => self.root().join("sailfin/program.o"),
            (None, false) if self.work_dir.is_some() => self.root().join("native/sailfin"),
            (None, false) => self.root().join("sailfin/program"),
        }
    }

    pub(super) fn ir(&self, module: &PlannedModule) -> PathBuf {
        let name = module.capsule.as_deref();
        let rest = name.and_then(|name| module.slug.strip_prefix(name)?.strip_prefix('/'));
        match self.capsule(name) {
            Some(home) => home.join(format!("ir/{}.ll", rest.unwrap_or(&module.slug))),
            None => (self.root()).join(format!(
                "sailfin/capsules/{}.ll",
                module.slug.replace('/', "__")
            )),
        }
    }

    pub(super) fn manifest(&self, capsule: Option<&str>) -> Option<PathBuf> {
        Some(self.capsule(capsule)?.join("manifest.json"))
    }

    pub(super) fn stamp(&self) -> PathBuf {
        self.root().join("native/.build-stamp")
    }

    /// Only a capsule called `scope/name` has a directory of its own.
    fn capsule(&self, name: Option<&str>) -> Option<PathBuf> {
        let name = Path::new(name?);
        let is_plain = name
            .components()
            .all(|it| matches!(it, Component::Normal(_)));
        (is_plain && name.components().count() > 1).then(|| self.root().join("capsules").join(name))
    }

    fn root(&self) -> &Path {
        self.work_dir.unwrap_or(Path::new("build"))
    }
}
