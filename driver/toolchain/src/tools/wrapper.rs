//! A tool that starts another program, which it chooses each time. No file says which, so every
//! command watches it choose.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use sfnd_cache::{Cache, Hasher};

use super::command::INHERITED;
use super::inspect;
use super::launch::{self, Launch, VERSION};

/// A shell sets these itself, and an action's `TMPDIR` is its sandbox.
const NEVER_PASSED: [&str; 5] = ["_", "PWD", "OLDPWD", "SHLVL", "TMPDIR"];

pub struct Wrapper {
    pub program: PathBuf,
    /// Any of these is part of the real tool's file name.
    pub names: &'static [&'static str],
    pub environment: Vec<(String, OsString)>,
}

impl Wrapper {
    /// `None` if what answers is not the tool itself, but an interpreter or a filter, say.
    pub fn observe(&self, cache: &Cache) -> Option<Launch> {
        let mut command = inspect::command(&self.program);
        command.envs(self.environment.iter().cloned());
        // Version managers look for their settings above the working directory, and sandboxes lie here.
        if let Some(directory) = cache.root().ancestors().find(|it| it.is_dir()) {
            command.current_dir(directory);
        }
        let mut launch = launch::observe(command)?;
        launch.variables.retain(|variable| {
            let name = variable.split('=').next().unwrap_or_default();
            name.starts_with("SAILFIN_") && !INHERITED.contains(&name)
        });
        let name = launch.program.file_name()?.to_string_lossy();
        let is_the_tool = launch.arguments.iter().all(|it| it.starts_with("--"))
            || self.names.iter().any(|it| name.contains(it));
        (is_the_tool && launch.arguments.iter().any(|it| it == VERSION)).then_some(launch)
    }

    /// Whether a binary leaves its work to another.
    pub fn starts_another_than(&self, cache: &Cache, binary: &Path) -> bool {
        let itself = binary.canonicalize().unwrap_or_default();
        self.observe(cache).is_some_and(|it| it.program != itself)
    }
}

impl Launch {
    /// All but the program, whose path belongs in no key.
    pub fn add_settings(&self, hasher: &mut Hasher) {
        for setting in self.arguments.iter().chain(&self.variables) {
            hasher.add(setting);
        }
    }
}

/// The user's variables that a script reads. Without them it would not choose as it does for the user.
pub fn variables_named(words: &[String]) -> Vec<(String, OsString)> {
    let is_passed = |name: &&String| {
        let name = name.as_str();
        !name.starts_with("SFND_") && !NEVER_PASSED.contains(&name) && !INHERITED.contains(&name)
    };
    let names = words.iter().filter(is_passed);
    (names.filter_map(|name| Some((name.clone(), env::var_os(name)?)))).collect()
}
