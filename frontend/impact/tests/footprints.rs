//! The cases in `edits/`. Each is a project, whose comment lists edits to it: a line
//! `FILE: OLD => NEW`, or several, and then `= ` and what the program `main_test.sfn` can tell of them.

use sfnd_fixture::Fixture;
use sfnd_impact::{Difference, Extent, Footprint, PartGraph, ScannedModule};
use sfnd_references::Linker;
use sfnd_resolve::{MemoryFiles, Prelude, Purpose, Resolver, Setup};

const RUNTIME: &str = r#"
-- runtime/capsule.toml --
[capsule]
name = "sfn/runtime-native"
[build]
kind = "runtime"
sfn-source-root = "sfn"
sfn-module-prefix = "runtime/sfn"
sfn-sources = ["sfn/io.sfn", "sfn/http.sfn"]
prelude-entry = "prelude.sfn"
[sfn-source-gates]
net = ["sfn/http.sfn"]
-- runtime/prelude.sfn --
fn sfn_resolve_type(name: string) -> int { return 0; }
-- runtime/sfn/io.sfn --
extern fn malloc(size: int) -> *u8;
fn sfn_print() -> int { return 100; }
-- runtime/sfn/http.sfn --
extern fn malloc(size: int) -> *u8;
fn sfn_http_get() -> int ![net] { return 200; }
fn sfn_http_post() -> int ![net] { return 300; }
"#;

fn with_footprint<T>(files: &[(String, String)], read: impl FnOnce(&Footprint) -> T) -> T {
    let setup = Setup {
        runtime_root: Some(MemoryFiles::path("runtime").to_string()),
        ..Setup::default()
    };
    let mut memory = MemoryFiles::default();
    files.iter().for_each(|it| memory.write(&it.0, &it.1));
    let mut resolver = Resolver::new(&memory, &setup, Purpose::Test);
    let entry = resolver.add_entry(&MemoryFiles::path("main_test.sfn"));
    let graph = resolver.finish();
    let prelude = Prelude::load(&memory, &graph[entry].project.workspace);
    let linker = Linker::new(&graph);
    let scanned = graph.nodes().map(|(id, node)| {
        let file = files
            .iter()
            .find(|it| MemoryFiles::path(&it.0) == node.path);
        let (text, prelude) = (&file.unwrap().1, prelude.as_ref());
        let (references, _) = linker.references(id, text, prelude);
        ScannedModule::new(&graph, id, text, prelude, references, &[])
    });
    let parts = PartGraph::new(&graph, scanned.collect());
    let set = graph.source_set(entry);
    read(&parts.footprint(entry, &set, prelude.as_ref(), Extent::Reached))
}

fn describe(difference: Option<Difference>) -> String {
    let name = |part: &sfnd_impact::Part| match part.name.is_empty() {
        true => format!("{:?}", part.kind),
        false => part.name.to_string(),
    };
    match difference {
        None => "nothing".to_owned(),
        Some(Difference::Reaches(part)) => name(part),
        Some(Difference::NoLongerReaches(part)) => format!("lost {}", name(part)),
        Some(other) => format!("{other:?}"),
    }
}

#[track_caller]
fn check(case: &str) {
    let (edits, project) = case.split_once("\n-- ").unwrap();
    let fixture = Fixture::parse(&format!("-- {project}{RUNTIME}"));
    let before = Vec::from_iter(
        fixture
            .files
            .iter()
            .map(|it| (it.path.clone(), it.text.clone())),
    );
    let (mut after, mut faults, mut count) = (before.clone(), Vec::new(), 0);
    let mut last = "";
    for line in edits
        .lines()
        .filter(|it| !it.is_empty() && !it.starts_with('#'))
    {
        if let Some(expected) = line.strip_prefix("= ") {
            let found = with_footprint(&before, |then| {
                with_footprint(&after, |now| describe(now.difference(then)))
            });
            faults
                .extend((found != expected).then(|| format!("{last}\n  {found}, not {expected}")));
            (after, count) = (before.clone(), count + 1);
            continue;
        }
        let (file, edit) = line.split_once(": ").unwrap();
        let edit = edit.replace("\\n", "\n");
        let (old, new) = edit.split_once(" =>").unwrap();
        let (_, text) = after.iter_mut().find(|it| it.0 == file).unwrap();
        assert!(text.contains(old), "{line}");
        (*text, last) = (text.replacen(old, new.trim_start_matches(' '), 1), line);
    }
    assert!(count > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! cases {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("edits/", stringify!($name), ".txtar")));
        }
    )*};
}

cases!(
    functions,
    names,
    methods,
    variables,
    comments,
    runtime,
    used_effect,
    declared_effect
);

#[test]
fn methods_are_listed_with_their_struct_and_inner_functions_are_not() {
    let text = "extern fn c();\nfn a() { fn inner() { } }\nstruct S {\n  fn m(self) { }\n}\n\
                interface I { fn m(self); }\ntest \"t\" { }\n";
    let functions = sfnd_impact::functions(text);
    let listed = Vec::from_iter(functions.iter().map(|it| (&*it.name, it.line)));
    assert_eq!(listed, [("a", 2), ("S.m", 4)]);
}
