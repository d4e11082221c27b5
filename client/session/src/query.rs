//! Turns this process's environment into the parts of a query.

use std::env;
use std::path::PathBuf;

use sfnd_protocol::{EffectEnforcement, Environment, Query};

use crate::sfn::toolchain;
use crate::{Error, absolute};

pub fn query<Q>(question: Q) -> Result<Query<Q>, Error> {
    Ok(Query {
        environment: environment()?,
        unsaved: Vec::new(),
        question,
    })
}

fn environment() -> Result<Environment, Error> {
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

fn path_variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.into())
}
