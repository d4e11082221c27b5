//! The resolver alone, on files in memory. A case's expectations stand beside its source.

mod bindings;
mod faults;
mod revision;
mod source_sets;

use sfnd_fixture::{File, Fixture};
use sfnd_resolve::{EntryId, Graph, Meaning, MemoryFiles, NodeId, Purpose, Resolver, Setup, path};

struct Case {
    fixture: Fixture,
    files: MemoryFiles,
}

impl Case {
    fn new(text: &str) -> Self {
        let fixture = Fixture::parse(text);
        let files = fixture.files.iter().map(|it| (&it.path, &it.text));
        Self {
            files: files.collect(),
            fixture,
        }
    }

    /// Of one entry alone.
    fn graph(&self, purpose: Purpose, entry: &str) -> (Graph<'_>, EntryId) {
        let mut resolver = resolver(&self.files, purpose);
        let entry = resolver.add_entry(&MemoryFiles::path(entry));
        (resolver.finish(), entry)
    }

    /// Compares each source's `//~` notes with what `notes` gives of it, by byte offset.
    #[track_caller]
    fn check_notes(&self, notes: impl Fn(&Graph, NodeId) -> Vec<(u32, String)>) {
        let is_source = |file: &&File| file.path.ends_with(path::EXTENSION);
        assert!(
            self.fixture
                .files
                .iter()
                .any(|it| !it.line_notes().is_empty())
        );
        for file in self.fixture.files.iter().filter(is_source) {
            let (graph, entry) = self.graph(Purpose::Check, &file.path);
            let found = notes(&graph, graph[entry].node);
            let line = |offset: u32| file.text[..offset as usize].matches('\n').count() as u32 + 1;
            let mut found = Vec::from_iter(found.iter().map(|(at, note)| (line(*at), &**note)));
            found.sort_by_key(|(line, _)| *line);
            assert_eq!(found, file.line_notes(), "{}", file.path);
        }
    }
}

fn resolver(files: &MemoryFiles, purpose: Purpose) -> Resolver<'_> {
    let setup = Setup {
        home: Some("/home".into()),
        ..Setup::default()
    };
    Resolver::new(files, &setup, purpose)
}

fn describe(graph: &Graph, meaning: Meaning) -> String {
    let path = |module: NodeId| graph[module].path.trim_start_matches('/');
    match meaning {
        Meaning::Declared(it) => format!("{} of {}", it.declaration.name, path(it.module)),
        Meaning::Absent { module, name } => format!("no {name} in {}", path(module)),
        Meaning::Builtin => "built in".into(),
        Meaning::Unknown => "unknown".into(),
        Meaning::Circular => "circular".into(),
    }
}
