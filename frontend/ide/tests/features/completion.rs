use sfnd_ide::{Completions, FileEdit, SymbolKind};

use crate::memory::{INSTALLED, Memory, absolute};

const TYPES: &str =
    "struct Point { x: int; y: int; fn norm(self, by: int) -> int { } fn origin() -> Point { } }
enum Shape { Dot, Circle { radius: int, centre: Point } }
";

fn complete(fixture: &str) -> Completions {
    Memory::new(fixture)
        .ask(|workspace, cursor| workspace.complete(cursor))
        .unwrap()
}

fn labels(fixture: &str) -> Vec<String> {
    complete(fixture)
        .items
        .into_iter()
        .map(|it| it.label)
        .collect()
}

/// The function is left unclosed, as it is while it is being typed.
fn in_body(body: &str) -> Vec<String> {
    let open = format!("{TYPES}fn f(point: Point, shape: Shape) {{\n    {body}");
    let closed = labels(&format!("{open}\n}}\nfn later() {{ }}\n"));
    let unclosed = labels(&format!("{open}\nfn later() {{ }}\n"));
    assert_eq!(closed, unclosed, "{body}");
    closed
}

#[test]
fn members_follow_a_dot_in_unfinished_code() {
    for body in [
        "point.$0",
        "point.$0\n    let z = 1;",
        "if point.$0",
        "print(point.$0",
        "print(\"${point.$0}\");",
        "[point][0].$0",
    ] {
        assert_eq!(in_body(body), ["x", "y", "norm"], "{body}");
    }
    assert_eq!(in_body("point.n$0"), ["norm"]);
    assert_eq!(in_body("Point.$0"), ["origin", "norm"]);
    assert_eq!(in_body("Shape.$0"), ["Dot", "Circle"]);
    assert_eq!(
        in_body("match shape { Shape.C$0 { radius } => { } }"),
        ["Circle"]
    );
    assert_eq!(in_body("if shape.variant == \"$0\" { }"), ["Dot", "Circle"]);
    assert_eq!(in_body("\"\".len$0"), ["length"]);
    assert_eq!(in_body("fs.exi$0"), ["exists"]);
}

#[test]
fn a_literal_that_is_not_closed_gets_its_fields() {
    for body in [
        "let p = Point { $0",
        "let p = Point { $0\n    let z = 1;",
        "let p = Point {\n        $0\n    print(p);",
        "return Point { $0",
        "if true {\n        let p = Point { $0\n    }",
        "f(Point { $0",
        "f(Point { $0);",
        "let all = [Point { $0];",
    ] {
        assert_eq!(in_body(body), ["x", "y"], "{body}");
    }
    for around in [
        "let origin = Point { $0",
        "Point { $0",
        "print(Point { $0",
        "fn f() {\n    let p = Point {\n$0\n}",
        "fn f() -> Point { return Point { $0 }",
        "fn f() -> Point {\n    return Point { $0",
        "fn f() -> Point {\nreturn Point { $0\n}",
        "fn f() -> Point {\nlet p = Point {\n$0\nreturn p;\n}",
        "test \"t\" {\n    let p = Point { $0\n}",
        "struct S {\n    fn m() {\n        let p = Point { $0\n    }\n}",
    ] {
        for after in ["", "\nfn later() { }\n"] {
            let found = labels(&format!("{TYPES}{around}{after}"));
            assert_eq!(found, ["x", "y"], "{around}{after}");
        }
    }
    assert_eq!(in_body("if true { poi$0")[0], "point");
}

#[test]
fn a_literal_or_a_pattern_gets_the_fields_that_it_lacks() {
    assert_eq!(in_body("let p = Point { $0 };"), ["x", "y"]);
    assert_eq!(in_body("let p = Point { x: 1, $0 };"), ["y"]);
    assert_eq!(in_body("let p = Point {\n$0\nx: 1 };"), ["y"]);
    assert_eq!(in_body("let p = Point { x: 1, $0"), ["y"]);
    assert_eq!(in_body("let p: Point = { $0 };"), ["x", "y"]);
    assert_eq!(in_body("let s = Shape.Circle { r$0 };"), ["radius"]);
    assert_eq!(
        in_body("match shape { Shape.Circle { radius, $0 } => { } }"),
        ["centre"]
    );
    assert_eq!(in_body("if true { poi$0 }")[0], "point");
}

#[test]
fn what_is_expected_and_near_comes_first() {
    assert_eq!(
        in_body("let s: Shape = $0")[..3],
        ["Shape.Dot", "Shape.Circle", "shape"]
    );
    assert_eq!(
        in_body("match shape { $0 }")[..2],
        ["Shape.Dot", "Shape.Circle"]
    );
    assert_eq!(
        in_body("let lap = 1; { let lamp = 2; } la$0")[..2],
        ["lap", "later"]
    );
    assert_eq!(in_body("fn inner() { poin$0 }")[0], "Point");
    assert_eq!(in_body("retu$0"), ["return"]);
    assert_eq!(in_body("let p: Poi$0"), ["Point"]);
    assert_eq!(labels("stru$0"), ["struct"]);
}

#[test]
fn nothing_is_offered_for_a_new_name_a_comment_or_a_string() {
    for body in [
        "let p$0",
        "// p$0",
        "print(\"p$0\");",
        "let n = 1$0",
        "fn g(p$0",
    ] {
        assert_eq!(in_body(body), [""; 0], "{body}");
    }
}

#[test]
fn a_function_comes_with_its_parameters_unless_it_is_called_already() {
    let parameters = |body: &str| {
        complete(&format!("{TYPES}fn f(p: Point) {{ {body} }}"))
            .items
            .remove(0)
            .parameters
    };
    assert_eq!(parameters("p.no$0"), Some(vec!["by".to_owned()]));
    assert_eq!(parameters("p.no$0rm(1);"), None);
}

#[test]
fn effects_are_whole_words_with_their_dots() {
    assert_eq!(labels("fn f() ![clo$0] { }"), ["clock"]);
    assert_eq!(labels("fn f() ![net, io.f$0"), ["io.fs"]);
}

#[test]
fn imports_get_paths_and_names() {
    let app = |main: &str| {
        labels(&format!(
            "-- src/main.sfn --\n{main}\n-- src/lib.sfn --\nexport fn a() {{ }} export fn b() {{ }} fn hidden() {{ }}\n-- src/deep/mod.sfn --\n-- src/bare/x.sfn --\n{INSTALLED}"
        ))
    };
    assert_eq!(app("import { a } from \"./$0\";"), ["deep", "lib", "bare/"]);
    assert_eq!(app("import { a } from \"./bare/$0"), ["x"]);
    assert_eq!(app("import { a } from \"ac$0\";"), ["acme/text"]);
    assert_eq!(app("import { a } from \"acme/te$0\";"), ["acme/text"]);
    assert_eq!(app("import { a } from \"acme/text/l$0\";"), ["loud"]);
    assert_eq!(app("import { a, $0 } from \"./lib\";"), ["b"]);
    assert_eq!(app("import { $0 } from \"acme/text\";"), ["Show", "shout"]);
}

#[test]
fn a_name_of_another_module_brings_its_import() {
    let imported = |main: &str| {
        let fixture = format!(
            "-- src/main.sfn --\n{main}-- src/util/lib.sfn --\nfn first() {{ }} fn second() {{ }}\n-- src/user.sfn --\nimport {{ Show }} from \"acme/text\";\n{INSTALLED}"
        );
        let item = complete(&fixture).items.remove(0);
        assert_eq!(item.kind, SymbolKind::Function);
        let edit = FileEdit {
            path: absolute(""),
            edits: vec![item.import.unwrap().edit],
        };
        edit.apply(&main.replace("$0", ""))
    };
    assert_eq!(
        imported("// Head.\n\n// Of f.\nfn f() { secon$0 }\n"),
        "// Head.\n\nimport { second } from \"./util/lib\";\n\n// Of f.\nfn f() { secon }\n"
    );
    assert_eq!(
        imported("import {\r\n    first,\r\n} from \"./util/lib\";\r\nfn f() { secon$0 }\r\n"),
        "import {\r\n    first,\r\n    second,\r\n} from \"./util/lib\";\r\nfn f() { secon }\r\n"
    );
    assert_eq!(
        imported("fn f() { shou$0 }\nimport { first } from \"./util/lib\"; // why\n"),
        "fn f() { shou }\nimport { first } from \"./util/lib\"; // why\nimport { shout } from \"acme/text\";\n"
    );
}
