//! The report of `sfn build --json`, with its fields in its order.

use std::borrow::Cow;
use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;
use sfnd_protocol::Target;
use sfnd_toolchain::{Dependencies, ListedModule, Setup, Statistics, is_library};

use crate::output::{WorkingDirectory, hit_rate};

#[derive(Serialize)]
pub struct Report<'a> {
    schema_version: &'a str,
    command: &'a str,
    input: &'a str,
    out: Cow<'a, str>,
    kind: &'a str,
    exit_code: u8,
    compiler_version: &'a str,
    cache: CacheUse<'a>,
    deps: Dependencies<'a>,
    diagnostics: [&'a str; 0],
}

#[derive(Serialize)]
struct CacheUse<'a> {
    hits: usize,
    misses: usize,
    stores: usize,
    invalid_keys: usize,
    copy_failures: usize,
    root: Cow<'a, str>,
    enabled: bool,
    hit_rate: Box<RawValue>,
}

impl<'a> Report<'a> {
    pub fn new(
        setup: Setup<'a>,
        cwd: &WorkingDirectory,
        Statistics { reused, run, .. }: Statistics,
        target: &'a Target,
        out: &'a Path,
        modules: &'a [ListedModule],
    ) -> Self {
        Self {
            schema_version: "1",
            command: "build",
            input: cwd.shorten(&target.path),
            out: out.to_string_lossy(),
            kind: if is_library(target) {
                "library"
            } else {
                "binary"
            },
            exit_code: 0,
            compiler_version: setup.toolchain.version(),
            cache: CacheUse {
                hits: reused,
                misses: run,
                stores: if setup.options.stores { run } else { 0 },
                invalid_keys: 0,
                copy_failures: 0,
                root: setup.cache.root().to_string_lossy(),
                enabled: setup.options.stores,
                hit_rate: hit_rate(reused, run),
            },
            deps: Dependencies::of(modules),
            diagnostics: [],
        }
    }
}
