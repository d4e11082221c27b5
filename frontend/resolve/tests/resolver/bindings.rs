//! What each name means.

use sfnd_resolve::{MemoryFiles, Purpose, Reach};

use crate::{Case, describe, resolver};

/// Each imported name has a note that says where its trail ends.
#[track_caller]
fn check(text: &str) {
    Case::new(text).check_notes(|graph, node| {
        let spans = &graph[node].source.as_ref().unwrap().spans().imports;
        let statements = graph[node].imports().zip(spans);
        let notes = statements.flat_map(|((import, edge), spans)| {
            let meanings = import.names.iter().map(|it| graph.imported(edge, &it.name));
            meanings.map(|it| (spans.specifier.start, describe(graph, it)))
        });
        notes.collect()
    });
}

#[test]
fn a_name_is_followed_through_aliases_and_barrels() {
    check(
        r#"
import { size as length, area } from "./shapes"; //~ count of shapes/list.sfn, area of shapes/mod.sfn
-- shapes/mod.sfn --
export { total as size } from "./list"; //~ count of shapes/list.sfn
export fn area() { }
-- shapes/list.sfn --
fn count() { }
export { count as total };
"#,
    );
}

#[test]
fn a_declaration_hides_an_import_and_a_file_hides_a_directory() {
    check(
        r#"
import { f } from "./a"; //~ f of a.sfn
-- a.sfn --
import { f } from "./a/mod"; //~ f of a/mod.sfn
fn f() { }
-- a/mod.sfn --
fn f() { }
"#,
    );
}

#[test]
fn a_trail_that_finds_nothing_says_where_it_ended() {
    check(
        r#"
import { lost, gone, round } from "./a"; //~ no other in b.sfn, unknown, circular
import { print } from "runtime/prelude"; //~ built in
-- a.sfn --
export { other as lost, round } from "./b"; //~ no other in b.sfn, circular
export { gone } from "./nowhere"; //~ unknown
-- b.sfn --
export { round } from "./a"; //~ circular
"#,
    );
}

#[test]
fn a_provider_gives_way_to_a_module_and_a_reexport_brings_nothing_into_scope() {
    let case = Case::new(
        r#"
export { passed } from "./lib";
fn own() { }
-- lib.sfn --
export fn passed() { }
-- workspace.toml --
[workspace]
members = ["core"]
-- core/capsule.toml --
[capsule]
name = "acme/core"
[build]
entry = "src/mod.sfn"
implicit = true
-- core/src/mod.sfn --
import { hidden } from "./more";
export { shared } from "./more";
fn own() { }
-- core/src/more.sfn --
fn shared() { }
fn hidden() { }
"#,
    );
    let (graph, entry) = case.graph(Purpose::Check, "main.sfn");
    let lookup = |name| {
        Some(describe(
            &graph,
            graph.lookup(graph[entry].node, name, &mut |_| {})?,
        ))
    };
    assert_eq!(lookup("own").unwrap(), "own of main.sfn");
    assert_eq!(lookup("shared").unwrap(), "shared of core/src/more.sfn");
    assert_eq!([lookup("passed"), lookup("hidden")], [None, None]);
}

#[test]
fn a_look_up_through_a_long_chain_reads_only_its_two_ends() {
    const LENGTH: usize = 100;
    let link = |at| {
        (
            format!("m{at}.sfn"),
            format!("export {{ f }} from \"./m{}\";", at + 1),
        )
    };
    let mut files = MemoryFiles::from_iter((0..LENGTH).map(link));
    files.write(&format!("m{LENGTH}.sfn"), "fn f() { }");
    files.write("main.sfn", "import { f } from \"./m0\";");
    let mut resolver = resolver(&files, Purpose::Check);
    let entry = resolver.add_entry(&MemoryFiles::path("main.sfn"));
    let graph = resolver.finish();
    // The second time, the end of the trail is known.
    for _ in 0..2 {
        let mut read = Vec::new();
        let meaning = graph.lookup(graph[entry].node, "f", &mut |it| {
            read.push(&*graph[it].path)
        });
        assert_eq!(describe(&graph, meaning.unwrap()), "f of m100.sfn");
        assert_eq!(read, ["/main.sfn", "/m100.sfn"]);
    }
}

#[test]
fn namesakes_come_in_load_order_and_only_from_what_is_reached() {
    let case = Case::new(
        r#"
import { } from "./near";
import { } from "./next";
-- near.sfn --
import { } from "./far";
-- far.sfn --
fn f() { }
-- next.sfn --
fn f() { }
-- apart.sfn --
import { } from "./main";
fn f() { }
fn g() { }
"#,
    );
    let (graph, _) = case.graph(Purpose::Check, "apart.sfn");
    let main = graph.nodes_at("/main.sfn").next().unwrap();
    // The graph builds an index of names on the way.
    for _ in 0..20 {
        let reach = Reach::new(&graph, main);
        let found = reach.declarations("f").into_iter();
        assert!(
            found
                .map(|it| &*graph[it.module].path)
                .eq(["/next.sfn", "/far.sfn"])
        );
        assert!(reach.declarations("g").is_empty() && !reach.mentions("g"));
        assert!(!reach.is_in_cycle());
    }
}

#[test]
fn only_names_that_some_file_imports_conflict() {
    let case = Case::new(
        r#"
import { parse } from "./json";
import { } from "./toml";
fn write() { }
-- json.sfn --
fn parse() { }
fn write() { }
extern fn puts(text: string);
-- toml.sfn --
fn parse() { }
extern fn puts(text: string);
"#,
    );
    let (graph, _) = case.graph(Purpose::Check, "main.sfn");
    let conflicts = graph.conflicts([]);
    assert!(conflicts.keys().eq(&["parse"]));
    let namesakes = conflicts["parse"].values();
    assert!(
        namesakes
            .map(|it| (&*it.slug, it.importers.len()))
            .eq([("json", 1), ("toml", 0)])
    );
}

#[test]
fn an_import_through_a_barrel_is_not_direct() {
    let case = Case::new(
        r#"
import { near as renamed, far } from "./barrel";
-- barrel.sfn --
export { far } from "./far";
export fn near() { }
-- far.sfn --
export fn far() { }
"#,
    );
    let (graph, entry) = case.graph(Purpose::Check, "main.sfn");
    let is_direct = |name| graph.imports_directly(graph[entry].node, name);
    assert_eq!(
        ["renamed", "far", "near"].map(is_direct),
        [true, false, false]
    );
}
