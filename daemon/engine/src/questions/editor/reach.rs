//! Which files a question takes in, and which of them it may edit.

use std::sync::OnceLock;

use sfnd_ide::{self as ide, Workspace};
use sfnd_protocol::editor::{Refusal, RefusalKind};
use sfnd_resolve::{
    AbsolutePath, CAPSULE_MANIFEST, EntryKind, FileError, Files, WORKSPACE_MANIFEST, path,
};

use super::convert::Converter;
use super::host::{Host, file_length};
use super::resident::EditorQuery;
use super::surveyed::Surveyed;
use crate::host::portable;
use crate::questions::{Context, outermost};

/// A file outside any capsule's sources is taken with those beside it, unless there are more than this.
const MOST_NEIGHBOURS: usize = 256;

#[derive(Clone, Copy)]
pub enum Reach<'r> {
    /// The sources of the subject's capsule, which all its open files share.
    Nearby,
    /// All that could refer to the subject, and these directories.
    Search(&'r [String]),
}

/// Tells the user's own files from those that were installed, or that no search has covered.
pub struct Editable<'a> {
    context: Context<'a>,
    /// `None` if nothing is searched.
    roots: Option<Vec<AbsolutePath>>,
    within: Vec<AbsolutePath>,
    installed: OnceLock<Vec<AbsolutePath>>,
}

impl EditorQuery<'_> {
    /// A question about all that is around some paths, and in some directories.
    pub fn search<R>(
        &self,
        around: &[AbsolutePath],
        within: &[String],
        answer: impl Fn(&Workspace, &Converter) -> Result<R, ide::Refusal>,
    ) -> Result<R, Refusal> {
        self.with_workspace(around, Reach::Search(within), |_, workspace, converter| {
            answer(workspace, converter)
        })
    }

    pub fn with_workspace<R>(
        &self,
        around: &[AbsolutePath],
        reach: Reach,
        answer: impl Fn(&Surveyed, &Workspace, &Converter) -> Result<R, ide::Refusal>,
    ) -> Result<R, Refusal> {
        let mut editable = Editable {
            context: self.context,
            roots: None,
            within: Vec::new(),
            installed: OnceLock::new(),
        };
        let paths = match reach {
            Reach::Nearby => around.iter().flat_map(|it| self.nearby(it)).collect(),
            Reach::Search(within) => {
                editable.within = self.real_directories(within);
                let roots = around.iter().map(|it| self.root_of(it));
                let roots = editable
                    .roots
                    .insert(outermost(roots.chain(editable.within.clone())));
                self.with_strays(roots, around)
            }
        };
        self.with_survey(&paths, |context, surveyed| {
            let host = Host::new(context, &surveyed.survey, &editable);
            let workspace = Workspace::new(&surveyed.survey.graph, surveyed.entries(), &host);
            let converter = Converter::new(&host);
            answer(surveyed, &workspace, &converter).map_err(|it| converter.refusal(it))
        })
    }

    /// With the links in its directory resolved, as far as that exists.
    pub fn real_path(&self, given: &str) -> Result<AbsolutePath, Refusal> {
        let given = portable(given);
        if self.files().has_directory(&given)
            && let Ok(directory) = self.files().canonical(&given)
        {
            return Ok(directory);
        }
        let real = path::ancestors(&given).skip(1).find_map(|ancestor| {
            Some(
                self.files()
                    .canonical(ancestor)
                    .ok()?
                    .join(path::below(ancestor, &given)?),
            )
        });
        real.ok_or_else(|| unreadable(&given, &FileError::Missing))
    }

    pub fn real_directories(&self, given: &[String]) -> Vec<AbsolutePath> {
        let real = given
            .iter()
            .filter_map(|it| self.files().canonical(&portable(it)).ok());
        real.filter(|it| self.files().has_directory(it)).collect()
    }

    /// The workspace around a path, or else its capsule.
    pub fn project_of(&self, path: &str) -> Option<AbsolutePath> {
        self.nearest(path, WORKSPACE_MANIFEST)
            .or_else(|| self.nearest(path, CAPSULE_MANIFEST))
    }

    pub fn root_of(&self, path: &AbsolutePath) -> AbsolutePath {
        self.project_of(path)
            .unwrap_or_else(|| match self.files().has_directory(path) {
                true => path.clone(),
                false => path.directory(),
            })
    }

    fn nearest(&self, path: &str, manifest: &str) -> Option<AbsolutePath> {
        let mut directories =
            path::ancestors(path).skip(usize::from(path.ends_with(path::EXTENSION)));
        AbsolutePath::new(directories.find(|it| self.files().has_file(&path::join(it, manifest)))?)
    }

    fn nearby(&self, file: &AbsolutePath) -> Vec<String> {
        let sources = self
            .nearest(file, CAPSULE_MANIFEST)
            .map(|root| root.join("src"));
        let mut paths = Vec::from_iter(sources.filter(|it| self.files().has_directory(it)));
        if !paths.iter().any(|it| path::below(it, file).is_some()) {
            paths.extend(self.neighbours(file));
        }
        self.with_strays(&paths, std::slice::from_ref(file))
    }

    /// The sources in a file's own directory.
    pub fn neighbours(&self, file: &AbsolutePath) -> Vec<AbsolutePath> {
        let listing = self.files().list(path::directory(file)).unwrap_or_default();
        let sources = listing
            .iter()
            .filter(|it| it.kind != EntryKind::Directory && it.name.ends_with(path::EXTENSION));
        match sources.clone().count() {
            0..=MOST_NEIGHBOURS => sources.map(|it| file.sibling(&it.name)).collect(),
            _ => vec![file.clone()],
        }
    }

    /// `roots`, and the files that a walk of them does not find: those of `around` that lie
    /// elsewhere, and unsaved ones that are not on the disk yet.
    pub fn with_strays(&self, roots: &[AbsolutePath], around: &[AbsolutePath]) -> Vec<String> {
        let is_walked = |rest: &str| !rest.split('/').any(|it| it.starts_with('.'));
        let is_covered = |file: &str| {
            (roots.iter()).any(|it| **it == *file || path::below(it, file).is_some_and(is_walked))
        };
        let is_wanted = |file: &str| is_covered(file) || around.iter().any(|it| **it == *file);
        let unsaved = self.context.view.unsaved_paths();
        let unwritten = unsaved.filter(|it| is_wanted(it) && file_length(it).is_none());
        let outside = around.iter().map(|it| &**it).filter(|it| !is_covered(it));
        let strays = std::collections::BTreeSet::from_iter(outside.chain(unwritten));
        roots
            .iter()
            .map(|it| &**it)
            .chain(strays)
            .map(str::to_owned)
            .collect()
    }

    pub fn files(&self) -> &dyn Files {
        self.context.view
    }
}

impl Editable<'_> {
    pub fn holds(&self, file: &str) -> bool {
        let is_in = |directories: &[AbsolutePath]| {
            directories.iter().any(|it| path::below(it, file).is_some())
        };
        self.roots.as_deref().is_none_or(is_in)
            && !is_in(self.installed.get_or_init(|| self.installed()))
    }

    /// The capsule cache, and the toolchain unless the user works on it: its workspace is then under
    /// version control, or is open in the editor.
    fn installed(&self) -> Vec<AbsolutePath> {
        let view = self.context.view;
        let (cache, toolchain) = sfnd_resolve::installed_roots(view, &self.context.setup());
        let is_worked_on = |root: &AbsolutePath| {
            let repository = root.join(".git");
            self.within.contains(root)
                || view.has_file(&repository)
                || view.has_directory(&repository)
        };
        cache
            .into_iter()
            .chain(toolchain.into_iter().filter(|it| !is_worked_on(it)))
            .collect()
    }
}

pub fn unreadable(path: &str, cause: &FileError) -> Refusal {
    Refusal {
        kind: RefusalKind::BadPlace,
        message: format!("cannot read {path}: {cause}"),
        places: Vec::new(),
    }
}
