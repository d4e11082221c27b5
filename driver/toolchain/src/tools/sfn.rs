//! The compiler: its version, and the variables that decide what it gives.

use std::env;
use std::path::Path;

use sfnd_cache::Cache;

use super::command::ToolCommand;
use super::launch::VERSION;
use super::tool::Kind;
use super::{RUNTIME_ROOT, Tool, ToolchainError, inspect};

/// The switches that change what `sfn emit` accepts or gives.
const SWITCHES: [&str; 3] = [
    "SAILFIN_EFFECT_ENFORCE",
    "SAILFIN_SKIP_TYPECHECK",
    "SAILFIN_SKIP_MODULE_GLOBALS",
];
/// Left to itself, `sfn` takes any host that can also run aarch64 programs for one.
const ARCHITECTURE: &str = match cfg!(target_arch = "aarch64") {
    true => "aarch64",
    false => "x86_64",
};
const FIXED: [(&str, &str); 6] = [
    ("SAILFIN_RUNTIME_ROOT", RUNTIME_ROOT),
    // No such directory, so that no key need cover the user's own.
    ("SAILFIN_CONFIG_DIR", "no-config"),
    ("SAILFIN_NO_LEGACY_PROBE", "1"),
    ("SAILFIN_TOOLCHAIN", "off"),
    ("SAILFIN_TARGET_OS", "Linux"),
    ("SAILFIN_TARGET_ARCH", ARCHITECTURE),
];
/// Beside the binary. It takes its version from the first of these that it finds.
const VERSION_FILES: [&str; 2] = [".build-stamp", "../../compiler/capsule.toml"];

/// With its version.
pub fn find(cache: &Cache, sfn: &Path) -> Result<(Tool, String), ToolchainError> {
    let switches = SWITCHES.into_iter().filter_map(|name| {
        Some((
            name.to_owned(),
            env::var_os(name).filter(|it| !it.is_empty())?,
        ))
    });
    let fixed = FIXED.map(|(name, value)| (name.to_owned(), value.into()));
    let kind = Kind {
        label: "the compiler",
        names: &["sfn", "sailfin"],
        environment: fixed.into_iter().chain(switches).collect(),
    };
    Tool::find(cache, kind, ToolCommand::of(sfn), |evidence, _| {
        for name in VERSION_FILES {
            evidence.watch(&sfn.with_file_name(name));
        }
        let said = inspect::ask(evidence.command(sfn).arg(VERSION))?;
        let mut words = said.split_whitespace();
        let version = words.find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        Ok(version.unwrap_or("of no known version").to_owned())
    })
}
