//! A graph that has been revised says what a new one does, and tells which nodes have changed.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use sfnd_resolve::{FileChanges, Files, Graph, MemoryFiles, NodeId, Purpose, Reach, Resolver};

use crate::{describe, resolver};

/// Enough for trails so long that their ends are kept.
const MODULES: usize = 14;
const NAMES: [&str; 3] = ["f", "g", "H"];

fn source(rng: &mut Rng, index: usize) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(..3) {
        let [name, alias] = [(); 2].map(|()| NAMES[rng.usize(..NAMES.len())]);
        let other = rng.usize(..MODULES);
        text += &match rng.usize(..6) {
            0 => format!("import {{ {name} }} from \"./m{other}\";\n"),
            1 => format!("export {{ {name} as {alias} }} from \"./m{other}\";\n"),
            2 => format!("export {{ {name} as {alias} }};\n"),
            3 => format!("{} let H: int = 1;\n", ["", "export"][rng.usize(..2)]),
            _ => format!("fn g(p{other}: int) {{ }}\n"),
        };
    }
    match rng.usize(..16) {
        0 => text + "fn f() { }\n",
        _ => text + &format!("export {{ f }} from \"./m{}\";\n", (index + 1) % MODULES),
    }
}

/// All that can be asked of a node, without the numbers of nodes.
fn facts(graph: &Graph, node: NodeId) -> String {
    let lookups = NAMES.map(|name| {
        let meaning = graph.lookup(node, name, &mut |_| {});
        // Each is new, so that an index is used as soon as there is one.
        let namesakes = Reach::new(graph, node).declarations(name).into_iter();
        (
            meaning.map(|it| describe(graph, it)),
            Vec::from_iter(namesakes.map(|it| &graph[it.module].path)),
            Reach::new(graph, node).mentions(name),
        )
    });
    let faults = graph.import_faults(node, &mut |_| {}).into_iter();
    let faults = Vec::from_iter(faults.map(|fault| fault.diagnostic));
    format!("{lookups:?} {faults:?} {:?}", graph.link_digest(node))
}

#[test]
fn after_any_change_to_sources() {
    let main = MemoryFiles::path("main.sfn");
    for seed in 0..10 {
        let rng = &mut Rng::with_seed(seed);
        let modules = (0..MODULES).map(|index| (format!("m{index}.sfn"), source(rng, index)));
        let mut files = MemoryFiles::from_iter(modules);
        files.write(&main, "import { f, g, H } from \"./m0\";");
        let mut first = resolver(&files, Purpose::Check);
        let entry = first.add_entry(&main);
        let mut kept = first.finish().with_files(());
        let mut digests = FxHashMap::default();

        for step in 0..20 {
            let mut changes = FileChanges::default();
            for _ in 0..rng.usize(1..3) {
                let index = rng.usize(..MODULES);
                let path = format!("/m{index}{}", [".sfn", ".sfn", "/mod.sfn"][rng.usize(..3)]);
                let existed = files.has_file(&path);
                match rng.usize(..8) {
                    0 => files.remove(&path),
                    _ => files.write(&path, source(rng, index)),
                }
                if existed != files.has_file(&path) {
                    changes.created_or_deleted.push(path.as_str().into());
                    changes.has_new_listing = true;
                }
                changes.edited.push(path.into());
            }
            let (graph, revision) =
                Resolver::resume(kept.with_files(&files as &dyn Files)).revise(&changes);
            for (node, _) in graph.nodes() {
                let old = digests.insert(node, graph.link_digest(node));
                let is_same = old.is_none_or(|old| old == graph.link_digest(node));
                assert!(
                    is_same || revision.relinked.contains(&node),
                    "seed {seed}, step {step}"
                );
            }
            let start = graph[entry].node;
            for node in graph.reachable_from([start]).into_iter().chain([start]) {
                let mut alone = resolver(&files, Purpose::Check);
                let only = alone.add_entry(&graph[node].path);
                let alone = alone.finish();
                let (new, path) = (alone[only].node, &graph[node].path);
                assert_eq!(
                    facts(&graph, node),
                    facts(&alone, new),
                    "seed {seed}, step {step}: {path}"
                );
                let is_in_cycle = (graph.reachable_from([node]).into_iter())
                    .any(|it| it != node && graph[it].targets().any(|target| target == node));
                assert_eq!(Reach::new(&graph, node).is_in_cycle(), is_in_cycle);
            }
            kept = graph.with_files(());
        }
    }
}
