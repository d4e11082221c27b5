use sfnd_ide::RefusalKind::{self, *};

use crate::memory::{INSTALLED, Memory, absolute};

/// The fixture is the result. Before the rename, each `NEW` in it read `old`.
#[track_caller]
fn check(old: &str, fixture: &str) {
    let memory = Memory::new(&fixture.replace("NEW", old));
    let renaming = memory
        .ask(|workspace, cursor| workspace.rename(cursor, "NEW"))
        .unwrap();
    for (before, after) in memory
        .fixture
        .files
        .iter()
        .zip(Memory::new(fixture).fixture.files)
    {
        let edit = renaming
            .files
            .iter()
            .find(|it| it.path == absolute(&before.path));
        assert_eq!(
            edit.map_or(before.text.clone(), |it| it.apply(&before.text)),
            after.text
        );
    }
}

#[track_caller]
fn refused(fixture: &str, new_name: &str, kind: RefusalKind, says: &str) {
    let refusal = Memory::new(fixture)
        .ask(|workspace, cursor| workspace.rename(cursor, new_name))
        .unwrap_err();
    assert!(
        refusal.kind == kind && refusal.message.contains(says),
        "{refusal:?}"
    );
}

#[test]
fn a_function_changes_across_capsules_and_in_templates() {
    check(
        "area",
        r#"
-- workspace.toml --
[workspace]
members = ["app", "geo"]
-- app/capsule.toml --
[capsule]
name = "me/app"
-- app/src/main.sfn --
import { NEW } from "me/geo";
// area
fn main() { print("area: ${ $0NEW() }"); }
-- app/src/other.sfn --
fn area() { area(); }
-- geo/capsule.toml --
[capsule]
name = "me/geo"
-- geo/src/mod.sfn --
export { NEW } from "./area";
-- geo/src/area.sfn --
fn NEW() -> int { let area = 1; return area; }
export { NEW };
"#,
    );
}

#[test]
fn an_alias_and_what_it_stands_for_change_apart() {
    let fixture = |alias: &str, exported: &str, declared: &str| {
        format!(
            r#"import {{ {exported} as {alias} }} from "./barrel"; fn f() {{ {}(); }}
-- plain.sfn --
import {{ {} }} from "./barrel"; fn f() {{ {1}(); }}
-- barrel.sfn --
export {{ {declared} as {1} }} from "./lib";
-- lib.sfn --
fn {}() {{ }}
"#,
            alias.replace("$0", ""),
            exported.replace("$0", ""),
            declared.replace("$0", ""),
        )
    };
    check("a", &fixture("$0NEW", "b", "c"));
    check("b", &fixture("a", "$0NEW", "c"));
    check("c", &fixture("a", "b", "$0NEW"));
    // An alias that gives the first name back is still an alias.
    check("c", &fixture("c", "b", "$0NEW"));
    // The alias that a file exports is not the name that it uses itself.
    check(
        "c",
        "import { NEW } from \"./a\"; export { d as c } from \"./a\"; fn f() { $0NEW(); }\n-- a.sfn --\nfn NEW() { } fn d() { }\n",
    );
}

#[test]
fn a_type_changes_in_annotations_literals_and_patterns() {
    check(
        "Shape",
        r#"
enum $0NEW { Dot, Circle { r: int } }
type All = NEW[];
fn f(s: NEW?, g: fn(NEW) -> NEW) -> NEW {
    if s is Dot { return NEW.Dot; }
    match s { NEW.Circle { r } => { return NEW.Circle { r: r }; } }
}"#,
    );
}

#[test]
fn a_field_takes_the_locals_of_its_patterns_with_it() {
    let fixture = r#"
enum Shape { Circle { @NEW: int }, Ring { NEW: int } }
struct Other { radius: int; }
fn f(s: Shape, o: Other) -> int {
    match s { Shape.Circle { NEW } if NEW > 0 => { print("${#NEW}"); return o.radius; } }
    let radius = Shape.Ring { NEW: 1 };
    return s.NEW;
}"#;
    check("radius", &fixture.replace('@', "$0").replace('#', ""));
    check("radius", &fixture.replace('#', "$0").replace('@', ""));
}

#[test]
fn a_variant_changes_in_the_strings_that_it_is_compared_with() {
    check(
        "Red",
        r#"
enum Color { $0NEW, Blue }
enum Team { Red }
fn f(c: Color, t: Team) -> string {
    if c.variant == "NEW" || "NEW" != c.variant || t.variant == "Red" || c is NEW { }
    let kind = c.variant;
    if kind == "NEW" { print(c.variant); }
    match c.variant { "NEW" => { return "Red"; } }
    match c { Color.NEW => { } }
}"#,
    );
    let passed_on = r#"enum Color { $0Red } fn is(name: string) -> boolean { return name == "Red"; } fn f(c: Color) { check(c.variant); } fn check(s: string) { }"#;
    refused(passed_on, "Pink", Conflict, "is passed on");
    let to_another_file = "import { is_red } from \"./lib\"; enum Color { $0Red } fn f(c: Color) { is_red(c.variant); }
-- lib.sfn --
fn is_red(name: string) -> boolean { return name == \"Red\"; }";
    refused(to_another_file, "Pink", Conflict, "is passed on");
}

#[test]
fn a_method_changes_with_its_interfaces_and_their_structs() {
    check(
        "show",
        r#"
import { Show } from "./show";
interface Also { fn NEW(self); }
struct A implements Show, Also { fn $0NEW(self) { } }
struct B implements Also { fn NEW(self) { } }
struct Apart { fn show(self) { } }
fn f<T: Show>(a: A, s: Show, t: T, apart: Apart) { a.NEW(); s.NEW(); t.NEW(); apart.show(); }
-- show.sfn --
interface Show { fn NEW(self); }
struct C implements Show { fn NEW(self) { } }
"#,
    );
}

#[test]
fn locals_and_type_parameters_change_in_their_scope() {
    check(
        "n",
        "fn f($0NEW: int) { let g = fn() -> int { return NEW; }; { let n = NEW; n; } }\r\nfn h(n: int) { }\r\n",
    );
    check(
        "T",
        "struct Box<NEW> { it: $0NEW; fn get(self) -> NEW { return self.it; } } fn f<T>(t: T) { }",
    );
}

#[test]
fn a_clash_or_a_capture_is_refused() {
    let already = "there is already";
    refused("fn $0a() { } fn b() { }", "b", Conflict, already);
    refused(
        "import { $0a } from \"./lib\"; struct b { }\n-- lib.sfn --\nfn a() { }\n",
        "b",
        Conflict,
        already,
    );
    refused(
        "struct S { $0a: int; fn b(self) { } }",
        "b",
        Conflict,
        already,
    );
    refused(
        "enum E { A { $0a: int }, B { b: int } }",
        "b",
        Conflict,
        already,
    );
    refused("fn f($0a: int) { let b = 1; }", "b", Conflict, already);
    refused(
        "enum E { A { $0a: int } } fn f(e: E, b: int) { match e { E.A { a } => { b; } } }",
        "b",
        Conflict,
        already,
    );
    refused("fn $0a() { }", "print", Conflict, "of the language");
    refused("struct $0A { }", "int", Conflict, "of the language");
    let captured = "would mean something else";
    refused(
        "fn $0a() { } fn f(b: int) { a(); }",
        "b",
        Conflict,
        captured,
    );
    refused(
        "fn b() { } fn f($0a: int) { b(); }",
        "b",
        Conflict,
        captured,
    );
    refused(
        "enum E { A { $0a: int } } fn f(e: E) { e.tag; }",
        "tag",
        Conflict,
        captured,
    );
}

#[test]
fn what_cannot_be_told_is_refused() {
    refused(
        "struct S { $0a: int; } fn f(it: any) { it.a; }",
        "b",
        Conflict,
        "type is not known",
    );
    refused(
        "struct S { $0a: int; } struct T { a: int; } fn f(it: S | T) { it.a; }",
        "b",
        Conflict,
        "type is not known",
    );
    refused(
        "fn $0a() { }\nfn f() { let x = ) a ( ; }",
        "b",
        Conflict,
        "syntax error",
    );
    // An error elsewhere, or an unknown type in a file that cannot have ours, is no doubt.
    check(
        "a",
        "struct S { $0NEW: int; }\nfn f(s: S) { let x = ; s.NEW; s. }\n-- other.sfn --\nfn g(it: any) { it.a; }\n",
    );
}

#[test]
fn dependencies_are_never_edited() {
    let app = |main: &str| format!("-- src/main.sfn --\n{main}\n{INSTALLED}");
    refused(
        &app(r#"import { $0shout } from "acme/text";"#),
        "b",
        ReadOnly,
        "dependency",
    );
    refused(&app("fn f() { $0clamp(1); }"), "b", ReadOnly, "runtime");
    refused(
        &app("fn f(r: Result<int, int>) { match r { Result.Ok { value } => { $0value; } } }"),
        "b",
        ReadOnly,
        "add a `let`",
    );
    let implements = r#"import { Show } from "acme/text"; struct S implements Show { fn $0show(self) -> string { } }"#;
    refused(&app(implements), "b", ReadOnly, "dependency");
    check(
        "yell",
        &app(r#"import { shout as NEW } from "acme/text"; fn f() { $0NEW(""); }"#),
    );
    let vendored = "-- capsule.toml --\n[capsule]\nname = \"me/app\"\n[dependencies]\n\"a/b\" = \"1.0.0\"\n\
        -- src/main.sfn --\nimport { $0f } from \"a/b\";\n-- capsules/a/b/src/mod.sfn --\nfn f() { }\n";
    refused(vendored, "g", ReadOnly, "dependency");
}

#[test]
fn names_that_the_language_fixes_or_forbids_are_refused() {
    refused("fn $0main() { }", "b", ReadOnly, "starts");
    refused(
        "extern fn $0puts(text: *u8) -> i32;",
        "b",
        ReadOnly,
        "linker",
    );
    refused("struct S { fn m($0self) { } }", "b", ReadOnly, "method");
    refused("fn f() { $0print(1); }", "b", ReadOnly, "built in");
    refused("fn f() { $0 }", "b", NoSymbol, "no name");
    for name in [
        "", "1a", "a b", " a", "é", "match", "true", "self", "a.b", "a//",
    ] {
        refused("fn $0a() { }", name, InvalidName, "");
    }
}

#[test]
fn a_struct_that_stands_in_for_its_twin_must_stay_like_it() {
    let lib = "\n-- lib.sfn --\nstruct Buf { len: int; } fn read() -> Buf { }\n";
    let main = "import { read } from \"./lib\"; struct Buf { $0NEW: int; }";
    let exchanged = format!("{main} fn f() {{ let b: Buf = read(); }}{lib}");
    refused(
        &exchanged.replace("NEW", "len"),
        "size",
        Conflict,
        "exchanged",
    );
    check(
        "len",
        &format!("{main} fn f(b: Buf) {{ read().len; }}{lib}"),
    );
}
