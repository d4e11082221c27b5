//! What `sfn build` says of an output: on standard output, and in files that other commands read.

use std::fs;
use std::path::Path;

use anyhow::Context;
use serde::Serialize;
use serde_json::json;
use sfnd_cache::Workshop;
use sfnd_protocol::{Plan, Target};
use sfnd_toolchain::{Build, Options, Statistics, Toolchain, is_library};

use super::install;
use super::layout::Layout;
use crate::driving::{Driver, hit_rate};
use crate::git;
use crate::output::WorkingDirectory;

/// `sfn` takes its own version, and the keys of its caches, from a stamp that this capsule leaves.
const COMPILER: &str = "sfn/compiler";

pub struct Report<'a> {
    target: &'a Target,
    input: &'a str,
    out: String,
    compiler_version: &'a str,
    modules: Vec<Module>,
}

#[derive(Serialize)]
struct Module {
    slug: String,
    ir_path: String,
    cache_key: String,
}

impl<'a> Report<'a> {
    pub fn new(
        target: &'a Target,
        out: &Path,
        toolchain: &'a Toolchain,
        cwd: &WorkingDirectory,
    ) -> Self {
        Self {
            target,
            input: cwd.shorten(&target.path),
            out: out.to_string_lossy().into_owned(),
            compiler_version: toolchain.version(),
            modules: Vec::new(),
        }
    }

    /// Writes out the IR of the target's modules, and lists it.
    pub fn write_ir(
        &mut self,
        plan: &Plan,
        build: &Build,
        layout: &Layout,
        workshop: &mut Workshop,
    ) -> anyhow::Result<()> {
        for &index in self.target.program.iter().flat_map(|it| &it.modules) {
            let module = &plan.modules[index as usize];
            let (key, ir) = build.lowered(index).context("a module was not lowered")?;
            let path = layout.ir(module);
            if !ir.is_in(&path) {
                install(workshop, ir, &path, false)?;
            }
            self.modules.push(Module {
                slug: module.slug.clone(),
                ir_path: path.to_string_lossy().into_owned(),
                cache_key: key.to_string(),
            });
        }
        Ok(())
    }

    pub fn write_beside(&self, layout: &Layout) -> anyhow::Result<()> {
        let Some(package) = &self.target.package else {
            return Ok(());
        };
        if let Some(home) = layout.capsule(package.name.as_deref()) {
            let manifest = json!({
                "schema_version": "1",
                "capsule": package.name,
                "version": package.version,
                "kind": package.kind,
                "compiler_version": self.compiler_version,
                "entry": package.entry,
                "out": self.out,
                "deps": self.dependencies(),
                "modules": self.modules,
            });
            write(&home.join("manifest.json"), &manifest.to_string())?;
        }
        if package.name.as_deref() == Some(COMPILER) {
            write(
                &layout.stamp(),
                &format!("{}{}\n", package.version, git::version_suffix()),
            )?;
        }
        Ok(())
    }

    pub fn json(
        &self,
        statistics: Statistics,
        driver: &Driver,
        options: Options,
    ) -> impl Serialize {
        json!({
            "schema_version": "1",
            "command": "build",
            "input": self.input,
            "out": self.out,
            "kind": if is_library(self.target) { "library" } else { "binary" },
            "exit_code": 0,
            "compiler_version": self.compiler_version,
            "cache": {
                "hits": statistics.reused,
                "misses": statistics.run,
                "stores": if options.stores { statistics.run } else { 0 },
                "invalid_keys": 0,
                "copy_failures": 0,
                "root": driver.cache.root().to_string_lossy(),
                "enabled": options.stores,
                "hit_rate": hit_rate(statistics.reused, statistics.run),
            },
            "deps": self.dependencies(),
            "diagnostics": [],
        })
    }

    fn dependencies(&self) -> serde_json::Value {
        let paths = Vec::from_iter(self.modules.iter().map(|module| &module.ir_path));
        json!({ "count": paths.len(), "ll_paths": paths })
    }
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let created = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = created.and_then(|()| fs::write(path, text));
    written.with_context(|| format!("cannot write {}", path.display()))
}
