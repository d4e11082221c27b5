//! What a change costs. No figure here depends on the number of files.

use std::fs;

use sfnd_engine::{Engine, Moment};
use sfnd_fixture::Fixture;

use crate::Tree;

const BYSTANDERS: usize = 20;
const PROJECT: &str = r#"
-- workspace.toml --
[workspace]
members = ["app"]
[workspace.capabilities]
allow = ["io"]
-- app/capsule.toml --
[capsule]
name = "acme/app"
-- app/src/half.sfn --
export fn half(x: int) -> int { return x / 2; }
-- app/src/other.sfn --
export fn other() { }
-- app/src/mod.sfn --
export { half } from "./half";
export { other } from "./other";
-- app/src/user.sfn --
import { half } from "./mod";
fn quarter(x: int) -> int { return half(half(x)); }
"#;
const HALF: &str = "app/src/half.sfn";
const USER: &str = "app/src/user.sfn";

#[derive(Debug, PartialEq)]
enum Cost {
    Nothing,
    /// So many files were checked, and so many results confirmed by their fingerprints.
    Update {
        checked: u64,
        confirmed: u64,
    },
    NewGraph,
}

fn update(checked: u64, confirmed: u64) -> Cost {
    Cost::Update { checked, confirmed }
}

fn checked_project() -> Tree {
    let tree = Tree::new();
    for file in Fixture::parse(PROJECT).files {
        tree.write(&file.path, file.text);
    }
    for index in 0..BYSTANDERS {
        let text = format!("import {{ other }} from \"./mod\";\nfn f{index}() {{ other(); }}\n");
        tree.write(&format!("app/src/b{index}.sfn"), text);
    }
    assert_eq!(cost(&tree), (Cost::NewGraph, vec![]));
    tree
}

/// Of checking the project now, and the files that have findings.
fn cost(tree: &Tree) -> (Cost, Vec<String>) {
    let before = tree.engine.statistics();
    let report = tree.check(&["app"], "after the change");
    let after = tree.engine.statistics();
    let cost = if after.answers_computed > before.answers_computed {
        Cost::NewGraph
    } else if after.answers_updated > before.answers_updated {
        let checked = after.files_checked - before.files_checked;
        update(checked, after.checks_reused - before.checks_reused)
    } else {
        Cost::Nothing
    };
    let names = report
        .diagnostics
        .iter()
        .flat_map(|it| it.path.rsplit('/').next());
    let mut names = Vec::from_iter(names.map(str::to_owned));
    names.dedup();
    (cost, names)
}

fn edited(tree: &Tree, file: &str, old: &str, new: &str) -> String {
    let text = fs::read_to_string(tree.path(file)).unwrap();
    assert!(text.contains(old));
    text.replace(old, new)
}

#[test]
fn a_body_edit_costs_one_file_however_it_is_saved() {
    let tree = checked_project();
    tree.write(HALF, edited(&tree, HALF, "/ 2", "/ 3"));
    assert_eq!(cost(&tree), (update(1, 0), vec![]));
    tree.write_by_renaming(HALF, &edited(&tree, HALF, "/ 3", "/ 4"));
    assert_eq!(cost(&tree), (update(1, 0), vec![]));
}

#[test]
fn saving_what_was_there_costs_nothing() {
    let tree = checked_project();
    for file in [HALF, "app/capsule.toml", "workspace.toml"] {
        tree.write_by_renaming(file, &edited(&tree, file, "\n", "\n"));
    }
    assert_eq!(cost(&tree), (Cost::Nothing, vec![]));
}

#[test]
fn a_signature_edit_costs_the_files_that_use_the_module_and_not_the_barrel_between() {
    let tree = checked_project();
    tree.write(HALF, edited(&tree, HALF, "x: int", "x: int, y: int"));
    assert_eq!(cost(&tree), (update(2, 0), vec!["user.sfn".into()]));
}

#[test]
fn a_renamed_function_costs_the_files_on_its_trail() {
    let tree = checked_project();
    tree.write(HALF, edited(&tree, HALF, "fn half", "fn halve"));
    assert_eq!(
        cost(&tree),
        (update(3, 0), vec!["mod.sfn".into(), "user.sfn".into()])
    );
}

#[test]
fn a_new_export_of_a_barrel_checks_none_of_its_users_again() {
    let tree = checked_project();
    let barrel = "app/src/mod.sfn";
    tree.write(
        barrel,
        edited(&tree, barrel, "{ half }", "{ half, half as halve }"),
    );
    assert_eq!(cost(&tree), (update(1, BYSTANDERS as u64 + 1), vec![]));
}

#[test]
fn an_import_edit_costs_the_importer() {
    let tree = checked_project();
    tree.write(USER, edited(&tree, USER, "./mod", "./half"));
    assert_eq!(cost(&tree), (update(1, 0), vec![]));
}

#[test]
fn a_new_or_deleted_file_costs_itself_and_those_that_import_it() {
    let tree = checked_project();
    tree.write(USER, edited(&tree, USER, "./mod", "./later"));
    assert_eq!(cost(&tree), (update(1, 0), vec!["user.sfn".into()]));
    tree.write(
        "app/src/later.sfn",
        "export fn half(x: int) -> int { return x; }\n",
    );
    assert_eq!(cost(&tree), (update(2, 0), vec![]));
    fs::remove_file(tree.path("app/src/later.sfn")).unwrap();
    // Its earlier result holds again.
    assert_eq!(cost(&tree), (update(0, 1), vec!["user.sfn".into()]));
}

#[test]
fn an_effect_beyond_the_envelope_is_found_without_a_new_graph() {
    let tree = checked_project();
    tree.write(USER, "export fn fetch() ![net] { }\n");
    assert_eq!(cost(&tree), (update(1, 0), vec!["capsule.toml".into()]));
}

#[test]
fn an_edit_to_a_manifest_takes_a_new_graph_and_checks_no_file_again() {
    let tree = checked_project();
    let checked = tree.engine.statistics().files_checked;
    tree.write(
        "app/capsule.toml",
        "[capsule]\nname = 'acme/app'\nversion = '2.0.0'\n",
    );
    assert_eq!(cost(&tree), (Cost::NewGraph, vec![]));
    assert_eq!(tree.engine.statistics().files_checked, checked);
}

#[test]
fn a_buffer_costs_what_a_saved_edit_does_and_is_gone_from_the_next_query() {
    let mut tree = checked_project();
    tree.set_buffer(HALF, Some(edited(&tree, HALF, "x: int", "x: int, y: int")));
    assert_eq!(cost(&tree), (update(2, 0), vec!["user.sfn".into()]));
    assert_eq!(cost(&tree), (Cost::Nothing, vec!["user.sfn".into()]));
    tree.set_buffer(HALF, None);
    assert_eq!(cost(&tree), (update(1, 1), vec![]));
}

#[test]
fn a_query_that_allows_an_earlier_look_at_the_disk_reads_only_its_buffers() {
    let long_ago = Moment::now();
    let mut tree = checked_project();
    let read = tree.engine.statistics().files_read;
    tree.write("app/src/b0.sfn", "fn broken( {");
    tree.set_buffer(USER, Some("fn f() { missing(); }".into()));
    let (report, _) = tree.ask(&tree.engine, &["app"], long_ago);
    assert!(
        report
            .diagnostics
            .iter()
            .map(|it| &it.path)
            .eq([&tree.path(USER).replace('\\', "/")])
    );
    assert_eq!(tree.engine.statistics().files_read, read);
    assert_eq!(
        cost(&tree),
        (update(1, 1), vec!["b0.sfn".into(), "user.sfn".into()])
    );
}

#[test]
fn a_check_that_does_not_fit_the_budget_is_not_kept() {
    let mut tree = checked_project();
    let budget = tree.engine.statistics().resident_bytes / 2;
    tree.engine = Engine::new(budget).witnessing(true);
    for _ in 0..2 {
        tree.write(HALF, edited(&tree, HALF, "x /", "1 + x /"));
        assert_eq!(cost(&tree), (Cost::NewGraph, vec![]));
        assert!(tree.engine.statistics().resident_bytes <= budget);
    }
}

#[test]
fn a_plan_works_out_the_references_only_of_what_an_edit_can_change() {
    let tree = checked_project();
    let plan = |when| tree.plan(&[USER], when);
    assert_eq!(plan("at first"), (4, 4));
    tree.write(HALF, "export fn half(x: int) -> int { return x >> 1; }");
    assert_eq!(plan("after a body edit"), (4, 1));

    tree.write(USER, "import { half } from \"./mod\";\nfn f() { spare(); }");
    assert_eq!(plan("with an unknown name"), (4, 1));
    // Its user reads nothing else of that module.
    tree.write("app/src/other.sfn", "export fn other() { }\nfn spare() { }");
    assert_eq!(plan("once another module declares it"), (4, 3));
}
