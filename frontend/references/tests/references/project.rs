//! A fixture's files, resolved in memory.

use sfnd_fixture::{File, Fixture};
use sfnd_references::{Linker, References};
use sfnd_resolve::{Graph, MemoryFiles, Prelude, Purpose, Resolver, Setup};

const RUNTIME_MANIFEST: &str = "
-- runtime/capsule.toml --
[capsule]
name = 'sfn/runtime-native'
[build]
kind = 'runtime'
prelude-entry = 'prelude.sfn'
";

pub struct Project(Fixture);

impl Project {
    pub fn new(text: &str) -> Self {
        Self(Fixture::parse(&format!("{text}{RUNTIME_MANIFEST}")))
    }

    pub fn main(&self) -> &File {
        &self.0.files[0]
    }

    pub fn references(&self) -> References {
        self.with_graph(|_, references| references)
    }

    /// `name = file declaration` for each name that means one.
    pub fn meanings(&self) -> Vec<String> {
        self.with_graph(|graph, references| {
            let meanings = references.names.into_iter().filter_map(|it| {
                let symbol = it.symbol?;
                let file = graph[symbol.module].path.rsplit('/').next()?;
                Some(format!("{} = {file} {}", it.name, symbol.name))
            });
            meanings.collect()
        })
    }

    fn with_graph<T>(&self, read: impl FnOnce(&Graph, References) -> T) -> T {
        let setup = Setup {
            runtime_root: Some(MemoryFiles::path("runtime").to_string()),
            ..Setup::default()
        };
        let mut files = MemoryFiles::default();
        self.0
            .files
            .iter()
            .for_each(|it| files.write(&it.path, &it.text));
        let mut resolver = Resolver::new(&files, &setup, Purpose::Build);
        let entry = resolver.add_entry(&MemoryFiles::path("main.sfn"));
        let graph = resolver.finish();
        let prelude = Prelude::load(&files, &graph[entry].project.workspace);
        let linker = Linker::new(&graph);
        read(
            &graph,
            linker
                .references(graph[entry].node, &self.main().text, prelude.as_ref())
                .0,
        )
    }
}
