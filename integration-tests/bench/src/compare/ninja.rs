//! A graph like ours for ninja, whose no-op is the yardstick for a build with nothing to do.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Context;
use tempfile::TempDir;

use crate::measure::succeed;

pub struct Graph(TempDir);

impl Graph {
    /// Three steps for each module and one link, already built. It has none of the edges between
    /// modules, nor the runtime, which can only make ninja quicker.
    pub fn of(modules: impl Iterator<Item = PathBuf>) -> anyhow::Result<Self> {
        let mut steps = "rule make\n  command = touch $out\n".to_owned();
        let mut link = "build program: make".to_owned();
        for (index, path) in modules.enumerate() {
            let source = path.to_string_lossy().replace('$', "$$");
            let source = source.replace(' ', "$ ").replace(':', "$:");
            writeln!(steps, "build {index}.asm: make {source}")?;
            writeln!(steps, "build {index}.ll: make {source} {index}.asm")?;
            writeln!(steps, "build {index}.o: make {index}.ll")?;
            write!(link, " {index}.o")?;
        }
        let graph = Self(TempDir::with_prefix("sfnd-bench-")?);
        fs::write(graph.0.path().join("build.ninja"), steps + &link + "\n")?;
        graph.build().context("the `build` workload needs ninja")?;
        Ok(graph)
    }

    pub fn build(&self) -> anyhow::Result<()> {
        succeed(Command::new("ninja").arg("-C").arg(self.0.path()))
    }
}
