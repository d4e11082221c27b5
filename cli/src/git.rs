//! Asks git what has changed.

use std::process::Command;

use anyhow::{Context, bail};

/// Absolute paths of all that differs from a revision: edited, deleted, renamed or untracked.
pub fn changed_since(revision: &str) -> anyhow::Result<Vec<String>> {
    let root = git(".", &["rev-parse", "--show-toplevel"])?;
    let root = root.trim_end_matches(['\r', '\n']);
    let diff = [
        "diff",
        "--name-only",
        "-z",
        "--no-renames",
        "--end-of-options",
        revision,
        "--",
    ];
    let tracked = git(root, &diff)?;
    let untracked = git(root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
    let paths = tracked
        .split_terminator('\0')
        .chain(untracked.split_terminator('\0'));
    Ok(paths.map(|path| format!("{root}/{path}")).collect())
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
            "git cannot say what changed ({complaint}); give --since a revision of this repository, or name the changed paths"
        );
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
