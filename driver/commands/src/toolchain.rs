//! Whether sfnd can build a plan with the user's toolchain, or must leave that to `sfn`.

use std::env;
use std::path::Path;

use sfnd_protocol::{Goal, Plan, Target};
use sfnd_session::sfn_config::{SfnConfig, has_other_default};
use sfnd_toolchain::Toolchain;
use sfnd_toolchain::probes::{Assumption, ProbeError};

use crate::handover::left_to_sfn;
use crate::probing::OwnPlanner;
use crate::programs::build_width;
use crate::{Driver, Error, sfn_settings};

/// Why sfnd does not build.
pub(crate) enum Obstacle {
    /// With the line that says so.
    LeftToSfn(String),
    Interrupted(i32),
    Error(Error),
}

impl<E: Into<Error>> From<E> for Obstacle {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

fn leave<T>(task: &str) -> Result<T, Obstacle> {
    Err(Obstacle::LeftToSfn(left_to_sfn(task)))
}

/// With the settings of the user's that it acts on, and what among those we do not know.
pub(crate) fn find(
    cache: &sfnd_cache::Cache,
    sfn: Option<&Path>,
) -> Result<(Toolchain, Option<String>), Error> {
    let mut toolchain = Toolchain::find(cache, sfn)?;
    if !toolchain.is_later() {
        return Ok((toolchain, None));
    }
    let config = SfnConfig::read();
    if let Some(linker) = &config.linker {
        toolchain.prefer_linker(linker);
    }
    Ok((
        toolchain,
        config.unknown.or_else(sfn_settings::unknown_variable),
    ))
}

impl Driver {
    /// It also tells the user what they should know of it.
    pub(crate) fn toolchain_for(
        &self,
        plan: &Plan,
        sfn: Option<&Path>,
    ) -> Result<Toolchain, Obstacle> {
        let (mut toolchain, unknown) = find(&self.cache, sfn)?;
        if let Some(setting) = unknown {
            return leave(&format!("{setting}, which sfnd does not know,"));
        }
        self.admit(plan, &mut toolchain)?;
        if !toolchain.is_tested() && !plan.targets.is_empty() {
            self.probe(&mut toolchain)?;
        }
        let unmet = plan.targets.iter().filter(|_| !self.checks_pins);
        let unmet = unmet.flat_map(|it| self.unmet(&toolchain, it)).take(1);
        let warnings = toolchain.warnings().chain(unmet);
        (warnings.chain(sfn_settings::ignored_settings())).for_each(|it| (self.warn)(&it));
        Ok(toolchain)
    }

    /// Makes it ready for a plan's targets.
    pub(crate) fn admit(&self, plan: &Plan, toolchain: &mut Toolchain) -> Result<(), Obstacle> {
        for target in &plan.targets {
            if self.checks_pins {
                self.check_selection(toolchain, target)?;
            }
            let runtime = target.runtime.as_ref().ok_or(Error::NoRuntime)?;
            if runtime.has_foreign_sources {
                return leave("a runtime with sources in C or LLVM IR");
            }
            // Only `sfn` can fetch a seed, and verify it.
            if self.goal == Goal::Build
                && !sfn_settings::is_off("SAILFIN_BOOTSTRAP")
                && toolchain.is_other_than_seed_of(target)
            {
                return leave("building the compiler with the seed of bootstrap.toml");
            }
            toolchain.find_linker(&self.cache, target)?;
        }
        Ok(())
    }

    /// `sfn` passes a command on to the release that is asked for, which it may have to fetch.
    fn check_selection(&self, toolchain: &Toolchain, target: &Target) -> Result<(), Obstacle> {
        let selected = sfn_settings::selected_release();
        if let Some(release) = selected.as_ref().filter(|it| !toolchain.is_release(it)) {
            return leave(&format!("SAILFIN_TOOLCHAIN={release}"));
        }
        if let Some(unmet) = self.unmet(toolchain, target) {
            return Err(
                match env::var_os("SAILFIN_TOOLCHAIN").is_some_and(|it| it == "local") {
                    true => Error::UnmetRequirement(unmet).into(),
                    false => {
                        Obstacle::LeftToSfn(format!("{unmet}; {}", left_to_sfn("finding that one")))
                    }
                },
            );
        }
        if toolchain.is_later()
            && selected.is_none()
            && has_other_default(|it| toolchain.is_release(it))
            && toolchain.exact_version(target).is_none()
        {
            return leave("the release that `sfn toolchain default` chose");
        }
        Ok(())
    }

    fn unmet(&self, toolchain: &Toolchain, target: &Target) -> Option<String> {
        let wanted = toolchain.unmet_requirement(target)?;
        let (path, version) = (self.cwd.shorten(&target.path), toolchain.version());
        let unmet = format!("{path} needs {wanted}, and this is {version}");
        Some(unmet.replace(char::is_control, "\u{fffd}"))
    }

    fn probe(&self, toolchain: &mut Toolchain) -> Result<(), Obstacle> {
        let sfn = format!("sfn {}", toolchain.version());
        if !toolchain.recall_findings(&self.cache, &OwnPlanner) {
            (self.console).note(&format!("probing {sfn}, which sfnd has not run before"))?;
            match toolchain.probe(&self.cache, &OwnPlanner, build_width(None)) {
                Ok(()) => {}
                Err(ProbeError::Interrupted(signal)) => return Err(Obstacle::Interrupted(signal)),
                Err(error) => {
                    let note = format!(
                        "{sfn} cannot be probed, as {error}; {}",
                        left_to_sfn("the build")
                    );
                    return Err(Obstacle::LeftToSfn(note));
                }
            }
        }
        let line =
            |it: Assumption| format!("{sfn} does not {}, so {}", it.claim(), it.consequence());
        let refuted = toolchain.findings().refuted();
        let refuted = Vec::from_iter(refuted.filter(|it| it.matters_to(self.goal)));
        if let Some(needed) = refuted.iter().find(|it| it.is_needed_for(self.goal)) {
            return Err(Obstacle::LeftToSfn(line(*needed)));
        }
        Ok(refuted
            .into_iter()
            .try_for_each(|it| self.console.note(&line(it)))?)
    }
}
