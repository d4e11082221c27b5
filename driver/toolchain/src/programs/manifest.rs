//! The files that `sfn build` leaves beside a capsule's output, which its other commands read.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sfnd_protocol::Package;

use super::Layout;
use crate::{BuildError, Toolchain};

/// `sfn` takes its own version, and the keys of its caches, from a stamp that this capsule leaves.
pub const COMPILER: &str = "sfn/compiler";

#[derive(Serialize)]
pub struct Manifest<'a> {
    #[serde(flatten)]
    heading: Heading,
    deps: Dependencies<'a>,
    modules: &'a [ListedModule],
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Heading {
    schema_version: String,
    capsule: Option<String>,
    version: String,
    kind: String,
    compiler_version: String,
    entry: String,
    out: String,
}

#[derive(Serialize)]
pub struct Dependencies<'a> {
    count: usize,
    ll_paths: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct ListedModule {
    pub slug: String,
    pub ir_path: String,
    pub cache_key: String,
}

impl<'a> Manifest<'a> {
    pub fn new(
        package: &Package,
        out: &Path,
        toolchain: &Toolchain,
        modules: &'a [ListedModule],
    ) -> Self {
        Self {
            heading: Heading {
                schema_version: "1".to_owned(),
                capsule: package.name.clone(),
                version: package.version.clone(),
                kind: package.kind.clone(),
                compiler_version: toolchain.version().to_owned(),
                entry: package.entry.clone(),
                out: out.to_string_lossy().into_owned(),
            },
            deps: Dependencies::of(modules),
            modules,
        }
    }

    /// Whether what an earlier build of the same output wrote still holds. A new version number
    /// changes no program.
    pub fn is_current(&self, layout: &Layout) -> bool {
        let holds = |path| {
            let written = serde_json::from_slice::<Heading>(&fs::read(path).unwrap_or_default());
            written.is_ok_and(|it| it == self.heading)
        };
        layout
            .manifest(self.heading.capsule.as_deref())
            .is_none_or(holds)
            && (!self.is_of_compiler() || layout.stamp().is_file())
    }

    /// `version_suffix` tells a build of the compiler's work tree from its release.
    pub fn write(
        &self,
        layout: &Layout,
        version_suffix: impl FnOnce() -> String,
    ) -> Result<(), BuildError> {
        if let Some(path) = layout.manifest(self.heading.capsule.as_deref()) {
            write(&path, &serde_json::to_string(self).unwrap_or_default())?;
        }
        if self.is_of_compiler() {
            write(
                &layout.stamp(),
                &format!("{}{}\n", self.heading.version, version_suffix()),
            )?;
        }
        Ok(())
    }

    fn is_of_compiler(&self) -> bool {
        self.heading.capsule.as_deref() == Some(COMPILER)
    }
}

impl<'a> Dependencies<'a> {
    pub fn of(modules: &'a [ListedModule]) -> Self {
        Self {
            count: modules.len(),
            ll_paths: modules.iter().map(|it| it.ir_path.as_str()).collect(),
        }
    }
}

fn write(path: &Path, text: &str) -> Result<(), BuildError> {
    let created = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = created.and_then(|()| fs::write(path, text));
    written.map_err(|error| BuildError::Unwritable(path.to_owned(), error))
}
