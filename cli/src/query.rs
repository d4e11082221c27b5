//! Turns this process's environment and arguments into the parts of a query.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, anyhow};
use sfnd_protocol::{EffectEnforcement, Environment, Query};

pub fn query<Q>(question: Q) -> anyhow::Result<Query<Q>> {
    Ok(Query {
        environment: environment()?,
        unsaved: Vec::new(),
        question,
    })
}

fn environment() -> anyhow::Result<Environment> {
    let optional = |path: Option<PathBuf>| path.as_deref().map(absolute).transpose();
    let is_off = |name| matches!(env::var(name).as_deref(), Ok("off" | "0" | "false"));
    Ok(Environment {
        home: optional(env::home_dir())?,
        runtime_root: optional(path_variable("SAILFIN_RUNTIME_ROOT"))?,
        toolchain: optional(toolchain())?,
        keep_unreachable: is_off("SAILFIN_CAPSULE_FILTER"),
        full_runtime: is_off("SAILFIN_RUNTIME_SOURCE_GATES"),
        effect_enforcement: match env::var("SAILFIN_EFFECT_ENFORCE").as_deref() {
            Ok("off") => EffectEnforcement::Off,
            Ok("warning") => EffectEnforcement::Warning,
            _ => EffectEnforcement::Error,
        },
    })
}

/// The user's `sfn`, links resolved: `SFND_TOOLCHAIN`, else the first on the `PATH` that is no shim.
pub fn toolchain() -> Option<PathBuf> {
    let sfn = dunce::canonicalize(crate::shim::real_sfn()?).ok()?;
    Some(original(&sfn).unwrap_or(sfn))
}

/// Where it cannot link `sfn`, as on Windows, the installer copies it and notes where it came from.
fn original(copy: &Path) -> Option<PathBuf> {
    let note = copy.with_file_name("sailfin-install-root");
    let directory = std::fs::read_to_string(note).ok()?;
    let directory = dunce::canonicalize(directory.trim_start_matches('\u{feff}').trim()).ok()?;
    Some(directory.join(copy.file_name()?)).filter(|original| original.is_file())
}

fn path_variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.into())
}

/// A path as queries carry it.
pub fn absolute(path: &Path) -> anyhow::Result<String> {
    path::absolute(path)
        .with_context(|| format!("cannot locate {path:?}"))?
        .into_os_string()
        .into_string()
        .map_err(|path| anyhow!("{path:?} is not UTF-8, which Sailfin needs; rename it"))
}

pub fn all_absolute(paths: &[PathBuf]) -> anyhow::Result<Vec<String>> {
    paths.iter().map(|path| absolute(path)).collect()
}
