use sfnd_ide::{Calls, Cursor, Refusal, RefusalKind, Targets, Workspace};

use crate::memory::{INSTALLED, Memory};

fn targets(fixture: &str, ask: fn(&Workspace, Cursor) -> Result<Targets, Refusal>) -> Vec<String> {
    let memory = Memory::new(fixture);
    let targets = memory.ask(ask).unwrap();
    targets
        .symbols
        .iter()
        .map(|it| memory.show(&it.location))
        .collect()
}

fn definition(fixture: &str) -> Vec<String> {
    targets(fixture, |workspace, cursor| workspace.definition(cursor))
}

/// The notes give each reference and its role.
#[track_caller]
fn check_references(fixture: &str) {
    let memory = Memory::new(fixture);
    let found = memory
        .ask(|workspace, cursor| workspace.references(cursor))
        .unwrap();
    let found = found
        .iter()
        .map(|it| (memory.show(&it.location), format!("{:?}", it.role)));
    assert_eq!(Vec::from_iter(found), memory.notes());
}

const BARREL: &str = r#"-- shapes/mod.sfn --
export { area as size } from "./area";
-- shapes/area.sfn --
export fn area() -> int { return 1; }
"#;

#[test]
fn definition_goes_through_aliases_and_barrels() {
    for main in [
        r#"import { size as s } from "./shapes"; fn f() { s$0(); }"#,
        r#"import { si$0ze as s } from "./shapes";"#,
        r#"import { size as $0s } from "./shapes";"#,
        r#"import { size } from "./shapes"; fn f() { print("${ $0size() }"); }"#,
    ] {
        assert_eq!(
            definition(&format!("{main}\n{BARREL}")),
            ["shapes/area.sfn:1 area"]
        );
    }
    let specifier = format!("import {{ size }} from \"./sh$0apes\";\n{BARREL}");
    assert_eq!(definition(&specifier), ["shapes/mod.sfn:1 "]);
}

#[test]
fn definition_goes_into_dependencies_and_the_runtime() {
    let in_app = |main: &str| definition(&format!("-- src/main.sfn --\n{main}\n{INSTALLED}"));
    assert_eq!(
        in_app(r#"import { shout } from "acme/text"; fn f() { sho$0ut(""); }"#),
        ["home/.sfn/cache/capsules/acme/text/1.0.0/src/loud.sfn:2 shout"]
    );
    assert_eq!(
        in_app("fn f() { cl$0amp(1); }"),
        ["home/runtime/prelude.sfn:2 clamp"]
    );
    assert_eq!(
        in_app(r#"import { clamp } from "runtime/prelude"; fn f() { cl$0amp(1); }"#),
        ["home/runtime/prelude.sfn:2 clamp"]
    );
    assert_eq!(
        in_app("fn f(r: Result<int, int>) { match r { Result.Ok { val$0ue } => { } } }"),
        ["home/runtime/prelude.sfn:1 value"]
    );
    assert_eq!(in_app("fn f() { fs.exi$0sts(\"\"); }"), [""; 0]);
}

#[test]
fn a_field_of_an_enum_is_that_of_the_variant_where_that_is_known() {
    let with = |body: &str| {
        definition(&format!(
            "enum E {{\nA {{ n: int }},\nB {{ n: int }} }}\nfn f(e: E) {{ {body} }}"
        ))
    };
    assert_eq!(with("e.n$0;"), ["main.sfn:2 n", "main.sfn:3 n"]);
    assert_eq!(with("if e.variant == \"B\" { e.n$0; }"), ["main.sfn:3 n"]);
    assert_eq!(with("if e.variant == \"$0B\" { }"), ["main.sfn:3 B"]);
    assert_eq!(with("if e is $0B { }"), ["main.sfn:3 B"]);
}

#[test]
fn a_name_that_was_never_imported_is_found_where_sfn_finds_it() {
    let fixture =
        "import { a } from \"./lib\"; fn f() { b$0(); }\n-- lib.sfn --\nfn a() { }\nfn b() { }\n";
    assert_eq!(definition(fixture), ["lib.sfn:2 b"]);
}

#[test]
fn type_definition_gives_each_declared_type() {
    let fixture = "struct A { }\nstruct Box<T> { it: T; }\nfn f(all: Box<A>[]) { al$0l; }";
    let found = targets(fixture, |workspace, cursor| {
        workspace.type_definition(cursor)
    });
    assert_eq!(found, ["main.sfn:2 Box", "main.sfn:1 A"]);
}

#[test]
fn implementations_are_of_this_interface_and_no_namesake() {
    let others = r#"
-- a.sfn --
import { Show as S } from "./main";
struct A implements S {
    fn show(self) { } }
-- b.sfn --
interface Show { fn show(self); }
struct B implements Show { fn show(self) { } }
"#;
    let of = |main: &str| {
        targets(&format!("{main}{others}"), |workspace, cursor| {
            workspace.implementations(cursor)
        })
    };
    assert_eq!(of("interface Sh$0ow { fn show(self); }"), ["a.sfn:2 A"]);
    assert_eq!(of("interface Show { fn sh$0ow(self); }"), ["a.sfn:3 show"]);
}

#[test]
fn references_follow_aliases_and_leave_namesakes() {
    check_references(
        r#"
import { size as s } from "./barrel";
//       ^^^^ Import
//               ^ Import
fn f(area: int) { s$0(); area; "s area"; }
//                ^ Read
-- barrel.sfn --
export { area as size } from "./lib";
//       ^^^^ Import
//               ^^^^ Import
-- lib.sfn --
fn area() { }
// ^^^^ Declaration
export { area };
//       ^^^^ Import
-- other.sfn --
fn area() { area(); }
"#,
    );
}

#[test]
fn references_of_a_field_need_no_import_of_its_type() {
    check_references(
        r#"
struct P { mut x$0: int; }
//             ^ Declaration
struct Q { x: int; }
fn make() -> P { return { x: 1 }; }
//                        ^ Read
-- user.sfn --
import { make } from "./main";
fn f(x: int) { make().x = x; }
//                    ^ Write
"#,
    );
}

#[test]
fn references_of_a_local_stop_at_its_shadow() {
    check_references(
        r#"
fn f(n$0: int) { print("${n}"); { let n = n; n; } }
//   ^ Declaration
//                      ^ Read
//                                      ^ Read
"#,
    );
}

#[test]
fn highlights_of_a_shorthand_are_the_field_and_the_local() {
    let memory =
        Memory::new("enum E { A { n: int } }\nfn f(e: E) { match e {\nE.A { n$0 } => {\nn; } } }");
    let found = memory
        .ask(|workspace, cursor| workspace.highlights(cursor))
        .unwrap();
    let found = Vec::from_iter(found.iter().map(|it| memory.show(&it.location)));
    assert_eq!(found, ["main.sfn:1 n", "main.sfn:3 n", "main.sfn:4 n"]);
}

#[test]
fn calls_are_grouped_by_the_innermost_routine() {
    let fixture = r#"import { leaf } from "./lib";
struct S { fn m(self) { leaf(); } }
fn top(s: S) { leaf(); s.m(); leaf(); print(1); fn inner() { leaf(); } let f = leaf; }
test "works" { leaf(); }
-- lib.sfn --
fn leaf() { }
"#;
    let show = |calls: Vec<Calls>| {
        Vec::from_iter(
            calls
                .iter()
                .map(|it| format!("{} x{}", it.other.name, it.sites.len())),
        )
    };
    let incoming = Memory::new(&fixture.replacen("leaf", "leaf$0", 1))
        .ask(|it, cursor| it.incoming_calls(cursor));
    assert_eq!(
        show(incoming.unwrap()),
        ["m x1", "top x2", "inner x1", "works x1"]
    );
    let outgoing = |name: &str| {
        let memory = Memory::new(&fixture.replacen(name, &format!("{name}$0"), 1));
        show(memory.ask(|it, cursor| it.outgoing_calls(cursor)).unwrap())
    };
    assert_eq!(outgoing("top"), ["leaf x2", "m x1"]);
    assert_eq!(outgoing("work"), ["leaf x1"]);
}

#[test]
fn symbols_are_found_by_pattern_and_by_name() {
    let memory = Memory::new(
        "import { Token as T } from \"./lib\";\nfn tokenize() { }\nfn twin() { }\n-- lib.sfn --\nenum Token { Word {\ntext: string } }\nfn twin() { }\nfn next_token() { }\n",
    );
    memory.ask(|workspace, cursor| {
        let names = Vec::from_iter(
            workspace
                .workspace_symbols("token")
                .into_iter()
                .map(|it| it.name),
        );
        assert_eq!(names, ["tokenize", "Token", "next_token"]);
        assert_eq!(
            memory.show(&workspace.find("Token.Word.text").unwrap()),
            "lib.sfn:2 text"
        );
        assert_eq!(
            memory.show(&workspace.find_in(cursor.entry, "T.Word").unwrap()),
            "lib.sfn:1 Word"
        );
        assert_eq!(
            memory.show(&workspace.find_in(cursor.entry, "twin").unwrap()),
            "main.sfn:3 twin"
        );
        let twins = workspace.find("twin").unwrap_err();
        assert_eq!(
            (twins.kind, twins.places.len()),
            (RefusalKind::Ambiguous, 2)
        );
        assert!(
            workspace
                .find("Word")
                .unwrap_err()
                .message
                .ends_with("did you mean `Token.Word`?")
        );
        assert!(
            workspace
                .find("tokenise")
                .unwrap_err()
                .message
                .ends_with("did you mean `tokenize`?")
        );
    });
}

#[test]
fn references_of_a_local_reach_other_bodies_of_its_declaration() {
    check_references(
        r#"
struct S<T$0> { fn a(self) { } fn b(self) { fn c() { let t: T = 1; } } }
//       ^ Declaration
//                                                        ^ Read
"#,
    );
}

#[test]
fn a_broken_body_elsewhere_hides_no_declaration() {
    for broken in [
        "fn a() { if x {\n}",
        "fn a() { } let y = 1; }",
        "fn a() { \"\n}",
    ] {
        let fixture = format!("fn f() {{ la$0st(); }}\n{broken}\nfn last() {{ }}\n");
        assert_eq!(definition(&fixture).len(), 1, "{broken}");
    }
}
