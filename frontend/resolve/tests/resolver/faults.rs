//! What is wrong with imports and with manifests.

use sfnd_resolve::Purpose;

use crate::Case;

/// Each fault of an import has a note with its code, and with the text that it suggests.
#[track_caller]
fn check(text: &str) {
    Case::new(text).check_notes(|graph, node| {
        let faults = graph.import_faults(node, &mut |_| {}).into_iter();
        let notes = faults.map(|fault| fault.diagnostic).map(|it| {
            let edits = it.suggestion.iter().flat_map(|it| &it.edits);
            let edits = String::from_iter(edits.map(|edit| format!(" {}", edit.replacement)));
            (it.span.unwrap().start, format!("{}{edits}", it.code))
        });
        notes.collect()
    });
}

#[test]
fn a_missing_module_or_name_suggests_one_that_is_there() {
    check(
        r#"
import { total } from "./prises"; //~ E0430 "./prices"
import { totl } from "./prices"; //~ E0431 total
import { unlike } from "./prices"; //~ E0431
import { } from "acme/absent"; //~ D0104
-- prices.sfn --
fn total() { }
"#,
    );
}

#[test]
fn a_constant_needs_exporting_and_an_import_is_not_passed_on() {
    check(
        r#"
import { OPEN, function } from "./a";
import { CLOSED } from "./a"; //~ E0431
import { borrowed } from "./a"; //~ E0431
-- a.sfn --
import { borrowed, listed } from "./b";
export { listed }; //~ E0600
export let OPEN: int = 1;
let CLOSED: int = 2;
fn function() { }
-- b.sfn --
fn borrowed() { }
fn listed() { }
"#,
    );
}

#[test]
fn a_name_may_be_imported_twice_only_with_one_meaning() {
    check(
        r#"
import { f } from "./a";
import { f } from "./barrel";
import { f } from "./b"; //~ D0111
-- barrel.sfn --
export { f } from "./a";
-- a.sfn --
fn f() { }
-- b.sfn --
fn f() { }
"#,
    );
}

#[test]
fn neither_a_circle_of_reexports_nor_a_module_itself_supplies_a_name() {
    check(
        r#"
import { own } from "./main"; //~ E0431
export { f } from "./other"; //~ E0431
fn own() { }
-- other.sfn --
export { f } from "./main"; //~ E0431
"#,
    );
}

#[test]
fn a_broken_manifest_spoils_its_own_project_and_only_warns_the_others() {
    let case = Case::new(
        r#"
-- workspace.toml --
[workspace]
members = ["sound", "broken", "absent"]
-- sound/capsule.toml --
[capsule]
name = "acme/sound"
-- sound/src/mod.sfn --
-- broken/capsule.toml --
[capsule
-- broken/src/mod.sfn --
"#,
    );
    let faults = |entry| {
        let (graph, entry) = case.graph(Purpose::Check, entry);
        let faults = graph[entry].project.faults();
        Vec::from_iter(
            faults.map(|it| format!("{} {:?}", it.diagnostic.code, it.diagnostic.severity)),
        )
    };
    assert_eq!(
        faults("sound/src/mod.sfn"),
        ["D0103 Warning", "D0107 Warning"]
    );
    assert_eq!(
        faults("broken/src/mod.sfn"),
        ["D0103 Error", "D0107 Warning"]
    );
}
