//! Optimised programs and libraries, each from the nearest place that has it: where it belongs,
//! the cache, or a build.

mod layout;
mod manifest;

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use sfnd_cache::{Blob, BuildDir};
use sfnd_protocol::Target;
use sfnd_runner::Suite;

pub use layout::Layout;
pub use manifest::{COMPILER, Dependencies, ListedModule, Manifest};

use crate::ir::{self, Corrections};
use crate::{ActionId, Build, BuildError, Failure, Progress, Setup, Statistics};
use crate::{is_library, objections};

pub struct Programs<'a> {
    setup: Setup<'a>,
    /// Opened only if some program is not already where it belongs.
    build_dir: Option<BuildDir<'a>>,
    /// By target. One that is refused, or has not been built, has none.
    blobs: Vec<Option<Blob>>,
    recalled: usize,
    build: Option<Build<'a>>,
}

impl<'a> Programs<'a> {
    /// `homes` has an item for each target that is wanted, from the first: the path where it belongs,
    /// if any. Unless it `recalls`, every action is looked at.
    pub fn find(
        setup: Setup<'a>,
        homes: &[Option<&Path>],
        recalls: bool,
    ) -> Result<Self, BuildError> {
        let mut programs = Self {
            setup,
            build_dir: None,
            blobs: vec![None; homes.len()],
            recalled: 0,
            build: None,
        };
        let mut missing = Vec::new();
        for (index, (target, home)) in setup.plan.targets.iter().zip(homes).enumerate() {
            if objections(target).next().is_some() {
                continue;
            }
            match recalls.then(|| setup.recall(target)).flatten() {
                Some(blob) if programs.is_at_hand(target, blob, *home)? => {
                    programs.blobs[index] = Some(blob);
                    programs.recalled += 1;
                }
                _ => missing.push((index, Duration::ZERO)),
            }
        }
        if !missing.is_empty() {
            programs.build = Some(Build::new(setup, &missing)?);
            programs.build_dir()?;
        }
        Ok(programs)
    }

    pub fn needs_build(&self) -> bool {
        self.build.is_some()
    }

    /// Gives the failures in the order of their targets.
    pub fn build(&mut self, suite: &mut Suite<ActionId>) -> Vec<Rc<Failure>> {
        let mut failures = Vec::new();
        while let Some((build, build_dir)) = self.build.as_mut().zip(self.build_dir.as_mut())
            && let Some(progress) = build.next(build_dir, suite)
        {
            match progress {
                Progress::Built(target, blob, _) => self.blobs[target] = Some(blob),
                Progress::Failed(target, causes) => {
                    failures.extend(causes.into_iter().map(|it| (target, it)))
                }
                Progress::Ran(..) => {}
            }
        }
        failures.sort_by_key(|(target, _)| *target);
        failures.into_iter().map(|(_, failure)| failure).collect()
    }

    pub fn has(&self, target: usize) -> bool {
        self.blobs[target].is_some()
    }

    /// A program that was recalled counts as one action.
    pub fn statistics(&self) -> Statistics {
        let mut statistics = self
            .build
            .as_ref()
            .map(Build::statistics)
            .unwrap_or_default();
        statistics.reused += self.recalled;
        statistics
    }

    /// Returns whether the file had to be written.
    pub fn install(&mut self, target: usize, path: &Path) -> Result<bool, BuildError> {
        let is_program = !is_library(&self.setup.plan.targets[target]);
        let is_due = |blob: &Blob| !self.setup.cache.is_installed(*blob, path, is_program);
        let Some(blob) = self.blobs[target].filter(is_due) else {
            return Ok(false);
        };
        self.write(blob, path, is_program)?;
        Ok(true)
    }

    /// Writes out the IR of the modules of a target that was not recalled.
    pub fn write_ir(
        &mut self,
        target: usize,
        layout: &Layout,
    ) -> Result<Vec<ListedModule>, BuildError> {
        let plan = self.setup.plan;
        let mut listed = Vec::new();
        for &index in plan.targets[target]
            .program
            .iter()
            .flat_map(|it| &it.modules)
        {
            let module = &plan.modules[index as usize];
            let path = layout.ir(module);
            let Some((key, ir, corrections)) = self.build.as_ref().and_then(|it| it.lowered(index))
            else {
                let error = io::Error::other("its module was not lowered");
                return Err(BuildError::Unwritable(path, error));
            };
            let ir = self.redirected(ir, &corrections, &path)?;
            if !ir.is_in(&path) {
                self.write(ir, &path, false)?;
            }
            listed.push(ListedModule {
                slug: module.slug.clone(),
                ir_path: path.to_string_lossy().into_owned(),
                cache_key: key.to_string(),
            });
        }
        Ok(listed)
    }

    /// Where a command that is about to become this program finds it.
    pub fn leave_only(&mut self, target: usize) -> Option<PathBuf> {
        self.build_dir.as_mut()?.leave_only(self.blobs[target]?)
    }

    fn redirected(
        &mut self,
        ir: Blob,
        corrections: &Corrections,
        path: &Path,
    ) -> Result<Blob, BuildError> {
        if corrections.is_empty() {
            return Ok(ir);
        }
        let build_dir = self.build_dir()?;
        let lowered = build_dir
            .read(ir)
            .ok_or_else(|| io::Error::other("it has left the cache"));
        let added = lowered.and_then(|it| build_dir.add(&ir::redirected(it, corrections)));
        Ok(added
            .map_err(|error| BuildError::Unwritable(path.to_owned(), error))?
            .0)
    }

    fn is_at_hand(
        &mut self,
        target: &Target,
        blob: Blob,
        home: Option<&Path>,
    ) -> Result<bool, BuildError> {
        let is_installed = |path| {
            self.setup
                .cache
                .is_installed(blob, path, !is_library(target))
        };
        Ok(home.is_some_and(is_installed) || self.build_dir()?.copy_with_room(blob).is_some())
    }

    fn write(&mut self, blob: Blob, path: &Path, is_program: bool) -> Result<(), BuildError> {
        let written = self.build_dir()?.install(blob, path, is_program);
        written.map_err(|error| BuildError::Unwritable(path.to_owned(), error))
    }

    fn build_dir(&mut self) -> Result<&mut BuildDir<'a>, BuildError> {
        Ok(match &mut self.build_dir {
            Some(build_dir) => build_dir,
            none => none.insert(self.setup.open_build_dir()?),
        })
    }
}
