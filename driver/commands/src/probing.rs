//! Plans the project of the [probes](sfnd_toolchain::probes).

use std::env;
use std::path::{Path, PathBuf};

use sfnd_protocol::{BuildPlan, Goal, question};
use sfnd_session::{DaemonUse, ENGINE_EDITION, Session, absolute, all_absolute, query};
use sfnd_toolchain::probes::Planner;

/// In this process, as a sidecar cannot see the files, and no daemon should keep them.
pub(crate) struct OwnPlanner;

impl Planner for OwnPlanner {
    fn identity(&self) -> String {
        let runtime =
            env::var_os("SAILFIN_RUNTIME_ROOT").and_then(|it| std::path::absolute(it).ok());
        format!("{ENGINE_EDITION} {runtime:?}")
    }

    fn plan(&self, near: &Path, paths: &[PathBuf]) -> Result<BuildPlan, String> {
        let plan = || {
            let query = query(question::Build {
                with_code: true,
                sfn_version: None,
                goal: Goal::Test,
                near: absolute(near)?,
                paths: all_absolute(paths)?,
            })?;
            Session::open(DaemonUse::Never, |_| {})?.ask(&query)
        };
        plan().map_err(|error| error.to_string())
    }
}
