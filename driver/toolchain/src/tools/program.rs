//! The files that a program runs from.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use sfnd_cache::Hasher;

use super::evidence::Evidence;
use super::inspect;

/// The libraries that hold most of LLVM's tools, and of GNU's.
const PARTS: [&str; 4] = ["LLVM", "libclang", "liblld", "libbfd"];

impl Evidence<'_> {
    /// A binary and its main libraries, or a script and the programs that it names.
    pub fn add_program(&mut self, program: &Path, hasher: &mut Hasher) {
        if !self.add_file(program, hasher) {
            return;
        }
        let Some(script) = script(program) else {
            let listing = inspect::ask(inspect::command(Path::new("ldd")).arg(program));
            let listing = listing.unwrap_or_default();
            let is_part =
                |path: &&str| path.starts_with('/') && PARTS.iter().any(|it| path.contains(it));
            for library in inspect::words(&listing).filter(is_part) {
                self.add_file(Path::new(library), hasher);
            }
            return;
        };
        let real = fs::canonicalize(program).unwrap_or_else(|_| program.to_owned());
        let body = script.split_once('\n').map_or("", |(_, body)| body);
        for word in body.split(|c: char| c.is_whitespace() || "\"'`;=(){}".contains(c)) {
            // In `"$(dirname "$0")/real"` and `$here/real`, what follows the first `/` lies beside it.
            let beside = word
                .split_once('/')
                .zip(real.parent())
                .map(|((_, rest), at)| at.join(rest));
            let named = word.starts_with('/').then(|| PathBuf::from(word));
            for path in named.into_iter().chain(beside) {
                if which::which(&path).is_ok() {
                    self.add_program(&path, hasher);
                }
            }
        }
    }

    /// The words of the scripts seen so far that could name a variable.
    pub fn words_of_scripts(&self) -> Vec<String> {
        let scripts = Vec::from_iter(self.paths().filter_map(script)).join("\n");
        let words = scripts.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let words = BTreeSet::from_iter(words.filter(|it| !it.is_empty()));
        words.into_iter().map(str::to_owned).collect()
    }
}

/// The binary that a program is, or always starts. `None` for a script that may choose.
pub fn binary_behind(program: &Path) -> Option<PathBuf> {
    /// As many as Linux follows.
    const MOST_SCRIPTS: usize = 4;
    let mut program = program.to_owned();
    for _ in 0..=MOST_SCRIPTS {
        match script(&program) {
            Some(text) => program = only_command(&text)?,
            None => return Some(program),
        }
    }
    None
}

/// Of a shell script that is just `exec /a/path "$@"`.
fn only_command(script: &str) -> Option<PathBuf> {
    let (first, body) = script.split_once('\n')?;
    let (command, _) = (body.trim().split_once(r#" "$@""#)).filter(|(_, rest)| rest.is_empty())?;
    let path = command.strip_prefix("exec ")?.trim_matches(['"', '\'']);
    let is_plain = |it: char| it.is_alphanumeric() || "/._-+".contains(it);
    let is_literal = path.starts_with('/') && path.chars().all(is_plain);
    (first.trim_end().ends_with("sh") && is_literal).then(|| path.into())
}

fn script(program: &Path) -> Option<String> {
    let start = inspect::start_of(program)?;
    (start.starts_with(b"#!")).then(|| String::from_utf8_lossy(&start).into_owned())
}
