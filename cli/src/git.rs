//! Asks git what has changed.

use std::process::Command;

use anyhow::{Context, anyhow, bail};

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

/// Absolute paths of all that differs from a revision: edited, deleted, renamed or untracked.
pub fn changed_since(revision: &str) -> anyhow::Result<Vec<String>> {
    let root = git(".", &["rev-parse", "--show-toplevel"])?;
    let root = root.strip_suffix('\n').unwrap_or(&root);
    let tracked = match base(revision) {
        Ok(base) => git(root, &[&DIFF[..], &[base.trim_end(), "--"]].concat())?,
        // Before the first commit, every file is new.
        Err(_) if revision == "HEAD" => git(root, &["ls-files", "-z"])?,
        Err(error) => return Err(error),
    };
    let listed = tracked + &git(root, &UNTRACKED)?;
    let paths = listed.split_terminator('\0');
    Ok(paths
        .map(|path| format!("{root}/{}", path.trim_end_matches('/')))
        .collect())
}

/// One commit. Given a range, `git diff` would compare its ends and leave out the work tree.
fn base(revision: &str) -> anyhow::Result<String> {
    let found = match revision
        .strip_suffix("...HEAD")
        .or(revision.strip_suffix("..."))
    {
        Some(branch) => git(".", &["merge-base", "--end-of-options", branch, "HEAD"]),
        None => git(
            ".",
            &["rev-parse", "--verify", "--end-of-options", revision],
        ),
    };
    found.map_err(|_| {
        let is_shallow = git(".", &["rev-parse", "--is-shallow-repository"]);
        let advice = match is_shallow.is_ok_and(|it| it.trim() == "true") {
            true => "this clone is shallow, so fetch more of its history",
            false => "name a commit, or write BRANCH... for where HEAD left that branch",
        };
        anyhow!("git finds no one commit for --since {revision:?}; {advice}")
    })
}

/// What follows the version of a build of the working tree: nothing at a tag, else its commit.
pub fn version_suffix() -> String {
    if git(".", &["describe", "--exact-match", "--tags", "HEAD"]).is_ok() {
        return String::new();
    }
    let Ok(commit) = git(".", &["rev-parse", "--short", "HEAD"]) else {
        return "+dev".to_owned();
    };
    let is_clean = git(".", &["diff", "--quiet", "HEAD", "--"]).is_ok();
    format!(
        "+dev.{}{}",
        commit.trim(),
        if is_clean { "" } else { ".dirty" }
    )
}

fn git(directory: &str, arguments: &[&str]) -> anyhow::Result<String> {
    let output = Command::new("git")
        .args(["--no-optional-locks", "-C", directory])
        .args(arguments)
        .output()
        .context("cannot run `git`; install it, or name the changed paths instead")?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.lines().next().unwrap_or_default();
        bail!(
            "git cannot say what changed ({complaint}); run this in a repository, or name the changed paths"
        );
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
