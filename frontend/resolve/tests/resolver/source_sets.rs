//! Which modules an entry takes, in what order, and under which slugs.

use sfnd_resolve::{EntryId, Graph, MemoryFiles, Origin, Purpose, SoughtModule};

use crate::{Case, resolver};

const SHOP: &str = r#"
-- workspace.toml --
[workspace]
members = ["app", "libs/*"]
-- app/capsule.toml --
[capsule]
name = "shop/app"
[build]
kind = "binary"
[dependencies]
"shop/money" = "*"
"shop/cart" = "*"
-- app/src/main.sfn --
import { } from "shop/cart";
import { } from "./report";
-- app/src/report.sfn --
-- app/src/unused.sfn --
-- libs/cart/capsule.toml --
[capsule]
name = "shop/cart"
-- libs/cart/src/mod.sfn --
import { } from "shop/money/rates";
-- libs/cart/tests/cart_test.sfn --
import { } from "shop/cart";
import { } from "./helper";
-- libs/cart/tests/helper.sfn --
-- libs/money/capsule.toml --
[capsule]
name = "shop/money"
-- libs/money/src/mod.sfn --
-- libs/money/src/rates.sfn --
"#;

fn slugs(graph: &Graph, entry: EntryId) -> Vec<String> {
    let set = graph.source_set(entry);
    let slugs = set.modules.iter().map(|module| graph.slug(&set, *module));
    slugs.map(|slug| slug.to_string()).collect()
}

#[test]
fn relative_imports_come_first_and_then_capsules_in_the_order_declared() {
    let case = Case::new(SHOP);
    let (graph, entry) = case.graph(Purpose::Check, "app/src/main.sfn");
    assert_eq!(
        slugs(&graph, entry),
        ["report", "shop/money/rates", "shop/cart/mod"]
    );
}

#[test]
fn a_package_takes_the_sources_that_nothing_imports() {
    let case = Case::new(SHOP);
    let mut resolver = resolver(&case.files, Purpose::Build);
    let entry = resolver.add_package(&MemoryFiles::path("app"));
    assert_eq!(slugs(&resolver.finish(), entry)[..2], ["report", "unused"]);
}

#[test]
fn a_file_outside_every_source_root_is_named_by_its_path_in_the_workspace() {
    let case = Case::new(SHOP);
    let (graph, entry) = case.graph(Purpose::Test, "libs/cart/tests/cart_test.sfn");
    let expected = [
        "libs/cart/tests/helper",
        "shop/cart/mod",
        "shop/money/rates",
    ];
    assert_eq!(slugs(&graph, entry), expected);
}

#[test]
fn entries_that_share_a_graph_get_what_each_would_alone() {
    let case = Case::new(SHOP);
    let paths = case.fixture.files.iter().map(|file| &file.path);
    let paths = Vec::from_iter(paths.filter(|path| path.ends_with(".sfn")).rev());
    let mut resolver = resolver(&case.files, Purpose::Test);
    let entries = Vec::from_iter(
        paths
            .iter()
            .map(|it| resolver.add_entry(&MemoryFiles::path(it))),
    );
    let shared = resolver.finish();
    for (path, entry) in paths.into_iter().zip(entries) {
        let (alone, only) = case.graph(Purpose::Test, path);
        assert_eq!(slugs(&shared, entry), slugs(&alone, only), "{path}");
    }
}

#[test]
fn a_lock_file_picks_the_version_and_else_the_newest_in_range_is_taken() {
    let mut case = Case::new(
        r#"
import { } from "acme/far";
-- capsule.toml --
[dependencies]
"acme/far" = "^1"
-- home/.sfn/cache/capsules/acme/far/1.2.0/src/mod.sfn --
-- home/.sfn/cache/capsules/acme/far/1.10.0/src/mod.sfn --
-- home/.sfn/cache/capsules/acme/far/2.0.0/src/mod.sfn --
"#,
    );
    let version = |case: &Case| {
        let (graph, entry) = case.graph(Purpose::Check, "main.sfn");
        let module = &graph[graph.source_set(entry).modules[0]];
        module.path.rsplit('/').nth(2).unwrap().to_owned()
    };
    assert_eq!(version(&case), "1.10.0");
    case.files
        .write("capsule.lock", "[packages]\n'acme/far' = '1.2.0 0'\n");
    assert_eq!(version(&case), "1.2.0");
}

#[test]
fn two_modules_of_one_set_may_not_have_one_slug() {
    let mut case = Case::new(SHOP);
    case.files.write("app/src/shop/cart/mod.sfn", "");
    let collisions = |case: &Case| {
        let (graph, entry) = case.graph(Purpose::Check, "app/src/main.sfn");
        let collisions = graph.slug_collisions(&graph.source_set(entry));
        (
            graph.entries_that_may_collide(&[entry]).len(),
            collisions.len(),
        )
    };
    assert_eq!(collisions(&case), (0, 0));
    case.files
        .write("app/src/report.sfn", "import { } from \"./shop/cart\";");
    assert_eq!(collisions(&case), (1, 1));
}

#[test]
fn why_gives_a_shortest_chain_or_a_slug_that_may_have_been_meant() {
    let case = Case::new(SHOP);
    let (graph, entry) = case.graph(Purpose::Check, "app/src/main.sfn");
    let why = |name| graph.why([entry], &SoughtModule::new(&case.files, name, "/nowhere"));
    let chain = why("shop/money").unwrap();
    let links = (chain.links.iter()).map(|(module, import)| (&*graph[*module].path, *import));
    assert_eq!(chain.origin, Origin::Entry);
    assert!(links.eq([
        ("/app/src/main.sfn", Some(0)),
        ("/libs/cart/src/mod.sfn", Some(0)),
        ("/libs/money/src/rates.sfn", None),
    ]));
    assert_eq!(
        why("rates").unwrap_err().similar.unwrap(),
        "shop/money/rates"
    );
}
