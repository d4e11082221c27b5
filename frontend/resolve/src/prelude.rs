//! The runtime's top-level names, which every module sees without an import.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use sfnd_syntax::{Declaration, Name};

use crate::discovery::sources_below;
use crate::{AbsolutePath, Digest, Files, Slug, Source, Workspace};

#[derive(Debug)]
pub struct Prelude {
    pub modules: Vec<(AbsolutePath, Arc<Source>)>,
    root: AbsolutePath,
    digest: OnceLock<Digest>,
    /// The first module that declares each name.
    names: OnceLock<FxHashMap<Name, usize>>,
}

impl Prelude {
    /// `None` if the workspace has no runtime with a prelude.
    pub fn load(files: &dyn Files, workspace: &Workspace) -> Option<Self> {
        let root = &workspace.runtime.as_ref()?.root;
        let prelude = root.join("prelude.sfn");
        if !files.has_file(&prelude) {
            return None;
        }
        let mut paths = vec![prelude];
        paths.extend(sources_below(files, &root.join("sfn")));
        let sources = files.sources(&paths);
        let modules: Vec<_> = (paths.into_iter().zip(sources))
            .filter_map(|(path, source)| Some((path, source.ok()?)))
            .collect();
        Some(Self {
            digest: OnceLock::new(),
            modules,
            root: root.clone(),
            names: OnceLock::new(),
        })
    }

    /// Of the interfaces, so that an edit to a body of the runtime changes nothing.
    pub fn digest(&self) -> Digest {
        let interfaces = || Vec::from_iter(self.modules.iter().map(|it| it.1.interface_digest()));
        *self.digest.get_or_init(|| Digest::of_value(&interfaces()))
    }

    /// The slug of one of its modules.
    pub(crate) fn slug(&self, file: &AbsolutePath) -> Slug {
        Slug::new(Some("runtime"), &self.root, file).unwrap_or_else(|| Slug::of_whole_path(file))
    }

    /// A name's declaration, and the path of its module.
    pub fn get(&self, name: &str) -> Option<(&AbsolutePath, &Declaration)> {
        let names = self.names.get_or_init(|| {
            let modules = self.modules.iter().enumerate().rev();
            let declared = modules.flat_map(|(index, (_, source))| {
                let declarations = source.interface().declarations.iter();
                (declarations.filter(|it| it.is_nameable())).map(move |it| (it.name.clone(), index))
            });
            declared.collect()
        });
        let (path, source) = &self.modules[*names.get(name)?];
        Some((path, source.declaration(name)?))
    }
}
