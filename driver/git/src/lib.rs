//! Asks git what has changed, and what it would not notice.

mod sources;

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use sfnd_protocol::{Baseline, UnsavedFile};

/// Whatever the user's configuration says, a rename gives both of its paths and a submodule with any
/// change in it gives its own.
const DIFF: [&str; 5] = [
    "diff",
    "--name-only",
    "-z",
    "--no-renames",
    "--ignore-submodules=none",
];
const UNTRACKED: [&str; 4] = ["ls-files", "-z", "--others", "--exclude-standard"];
/// Git sets these for its hooks, and they mislead in any directory but the one in which a hook starts.
const LOCATION_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
];
const MANIFEST: &str = "capsule.toml";
const SUBMODULE_MODE: &str = "160000";
/// Each costs a process. Without its earlier text, a manifest only selects more.
const MOST_EARLIER_MANIFESTS: usize = 64;
const FILES_PER_COMMAND: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run `git`; install it, or name the changed paths instead")]
    NotRun(#[from] io::Error),
    #[error(
        "git cannot say what changed ({0}); run this in a repository, or name the changed paths"
    )]
    Refused(String),
    #[error(
        "git finds no one commit for --since {0:?}; name a commit, or write BRANCH... for where HEAD left that branch"
    )]
    UnknownRevision(String),
    #[error(
        "git finds no one commit for --since {0:?}; this clone is shallow, so fetch more of its history"
    )]
    Shallow(String),
}

/// All paths are absolute.
#[derive(Debug, Default)]
pub struct Changes {
    /// Edited, deleted, renamed or untracked.
    pub paths: Vec<String>,
    pub baseline: Baseline,
    /// How many more bytes of earlier sources are wanted.
    room: usize,
}

/// How finely changes to sources are told apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Granularity {
    Module,
    Declaration,
}

struct Repository {
    root: String,
    /// Only if it cannot be found from its work tree.
    git_directory: Option<String>,
}

/// All that differs from a revision, in the repository of the working directory and in those of
/// which that is a submodule.
pub fn changes_since(revision: &str, granularity: Granularity) -> Result<Changes, GitError> {
    let (mut changes, mut repository) = (Changes::default(), Repository::current()?);
    if granularity == Granularity::Declaration {
        changes.room = sources::MOST_BYTES;
    }
    changes.add(&repository, repository.base(revision)?.as_deref(), None)?;
    while let Some(outer) = repository.superproject() {
        // Its history is its own. If the revision means nothing there, it is left untracked.
        if let Ok(base) = outer.base(revision) {
            changes.add(&outer, base.as_deref(), Some(&repository.root))?;
        }
        repository = outer;
    }
    Ok(changes)
}

/// What follows the version of a build of the working tree: nothing at a tag, else its commit.
pub fn version_suffix() -> String {
    let git = |arguments: &[&str]| Repository::at(".".to_owned()).git(arguments);
    if git(&["describe", "--exact-match", "--tags", "HEAD"]).is_ok() {
        return String::new();
    }
    let Ok(commit) = git(&["rev-parse", "--short", "HEAD"]) else {
        return "+dev".to_owned();
    };
    let is_clean = git(&["diff", "--quiet", "HEAD", "--"]).is_ok();
    format!("+dev.{commit}{}", if is_clean { "" } else { ".dirty" })
}

impl Changes {
    /// `known` is a submodule whose own changes are there already.
    fn add(
        &mut self,
        repository: &Repository,
        base: Option<&str>,
        known: Option<&str>,
    ) -> Result<(), GitError> {
        self.add_differences(repository, base, known)?;
        self.add_blind_spots(repository, known)
    }

    fn add_differences(
        &mut self,
        repository: &Repository,
        base: Option<&str>,
        known: Option<&str>,
    ) -> Result<(), GitError> {
        let tracked = match base {
            Some(base) => repository.git(&[&DIFF[..], &[base, "--"]].concat())?,
            None => repository.git(&["ls-files", "-z"])?,
        };
        let names = tracked + &repository.git(&UNTRACKED)?;
        let names = Vec::from_iter(names.split_terminator('\0'));
        if let Some(base) = base.filter(|_| self.room > 0) {
            let earlier = sources::earlier(repository, base, &names, &mut self.room)?;
            self.baseline.sources.extend(earlier);
        }
        for name in names {
            let path = repository.path(name);
            if Some(&*path) == known {
                continue;
            }
            if name.rsplit('/').next() == Some(MANIFEST)
                && self.baseline.manifests.len() < MOST_EARLIER_MANIFESTS
                && let Some(text) = base.and_then(|it| repository.text_at(it, name))
            {
                let path = path.clone();
                self.baseline.manifests.push(UnsavedFile { path, text });
            }
            if fs::symlink_metadata(&path).is_ok_and(|it| it.is_dir()) {
                // A submodule counts whole, but only its own history tells what it has lost.
                let earlier = base
                    .and_then(|it| repository.git(&["rev-parse", &format!("{it}:{name}")]).ok());
                let inner = Repository::at(path.clone());
                let is_checked_out = Path::new(&path).join(".git").exists();
                if !is_checked_out
                    || self
                        .add_differences(&inner, earlier.as_deref(), None)
                        .is_err()
                {
                    self.paths.push(format!("{path}/{MANIFEST}"));
                }
            }
            self.paths.push(path);
        }
        Ok(())
    }

    /// What `git diff` passes over: ignored files, and those that git was told are unchanged.
    fn add_blind_spots(
        &mut self,
        repository: &Repository,
        known: Option<&str>,
    ) -> Result<(), GitError> {
        self.baseline.tracked.push(repository.root.clone());
        let ignored = repository.git(&[&UNTRACKED[..], &["--ignored", "--directory"]].concat())?;
        let ignored = ignored.split_terminator('\0');
        (self.baseline.ignored).extend(ignored.map(|it| repository.path(it)));

        let index = repository.git(&["ls-files", "-z", "--stage", "-v"])?;
        let mut unwatched = Vec::new();
        for (fields, name) in index.split('\0').filter_map(|it| it.split_once('\t')) {
            let [tag, mode, hash, ..] = Vec::from_iter(fields.split(' '))[..] else {
                continue;
            };
            let path = repository.path(name);
            let (is_assumed, is_sparse) = (tag.starts_with(char::is_lowercase), tag == "S");
            if mode == SUBMODULE_MODE {
                match Path::new(&path).join(".git").exists() {
                    _ if Some(&*path) == known => {}
                    true => self.add_blind_spots(&Repository::at(path), None)?,
                    false => self.baseline.ignored.push(path),
                }
            } else if is_assumed || is_sparse {
                match fs::symlink_metadata(&path) {
                    Ok(metadata) if metadata.is_file() => unwatched.push((name, hash)),
                    Err(_) if is_sparse => {}
                    _ => self.paths.push(path),
                }
            }
        }
        for files in unwatched.chunks(FILES_PER_COMMAND) {
            let names = files.iter().map(|(name, _)| *name);
            let hashes = repository.git(&Vec::from_iter(
                ["hash-object", "--"].into_iter().chain(names),
            ))?;
            let edited = files
                .iter()
                .zip(hashes.lines())
                .filter(|((_, was), is)| was != is);
            (self.paths).extend(edited.map(|((name, _), _)| repository.path(name)));
        }
        Ok(())
    }
}

impl Repository {
    fn at(root: String) -> Self {
        Self {
            root,
            git_directory: None,
        }
    }

    fn current() -> Result<Self, GitError> {
        let found = Self::at(".".to_owned()).git(&["rev-parse", "--show-toplevel"]);
        found.map(Self::at).or_else(|_| {
            // The variables may be the user's own, for a work tree with no `.git`.
            let ask = |question| output(Command::new("git").args(["rev-parse", question]));
            Ok(Self {
                root: ask("--show-toplevel")?,
                git_directory: Some(ask("--absolute-git-dir")?),
            })
        })
    }

    fn superproject(&self) -> Option<Self> {
        let root = self.git(&["rev-parse", "--show-superproject-working-tree"]);
        root.ok().filter(|it| !it.is_empty()).map(Self::at)
    }

    /// One commit, or none before the first. Given a range, `git diff` would compare its ends and
    /// leave out the work tree.
    fn base(&self, revision: &str) -> Result<Option<String>, GitError> {
        let verify = |name: &str| self.git(&["rev-parse", "--verify", "--end-of-options", name]);
        let found = match (revision.strip_suffix("...HEAD")).or(revision.strip_suffix("...")) {
            Some(branch) => self.git(&["merge-base", "--end-of-options", branch, "HEAD"]),
            // A full hash verifies whether or not its object is here.
            None => verify(revision).and_then(|hash| verify(&format!("{hash}^{{tree}}"))),
        };
        let is_shallow = || self.git(&["rev-parse", "--is-shallow-repository"]);
        match found {
            Ok(base) => Ok(Some(base)),
            Err(_) if revision == "HEAD" => Ok(None),
            Err(_) if is_shallow()? == "true" => Err(GitError::Shallow(revision.to_owned())),
            Err(_) => Err(GitError::UnknownRevision(revision.to_owned())),
        }
    }

    /// Empty for a file that was not there.
    fn text_at(&self, base: &str, name: &str) -> Option<String> {
        let text = self.git(&["cat-file", "blob", &format!("{base}:{name}")]);
        let listing = || self.git(&["--literal-pathspecs", "ls-tree", base, "--", name]);
        text.ok()
            .or_else(|| listing().ok().filter(String::is_empty))
    }

    fn path(&self, name: &str) -> String {
        let root = self.root.trim_end_matches('/');
        format!("{root}/{}", name.trim_end_matches('/'))
    }

    fn git(&self, arguments: &[&str]) -> Result<String, GitError> {
        output(&mut self.command(arguments))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        for name in LOCATION_VARIABLES {
            command.env_remove(name);
        }
        command.args(["--no-optional-locks", "-C", &self.root]);
        if let Some(directory) = &self.git_directory {
            command.args(["--git-dir", directory, "--work-tree", &self.root]);
        }
        command.args(arguments);
        command
    }
}

/// Without its last line break.
fn output(command: &mut Command) -> Result<String, GitError> {
    let output = command.output()?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.lines().next().unwrap_or_default();
        return Err(GitError::Refused(complaint.to_owned()));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}
