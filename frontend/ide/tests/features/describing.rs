use sfnd_ide::{Description, folds, outline, tests};
use sfnd_syntax::Span;

use crate::memory::{Memory, absolute};

const WHOLE: Span = Span::new(0, u32::MAX);

fn hover(fixture: &str) -> Description {
    Memory::new(fixture)
        .ask(|workspace, cursor| workspace.hover(cursor))
        .unwrap()
}

#[test]
fn hover_gives_the_type_the_effects_and_the_comment_above() {
    let found = hover(
        "import { save as s } from \"./lib\"; fn f() { s$0(1); }\n-- lib.sfn --\n// Apart.\n\n// Writes\n// it.\nexport fn save(n: int) ![io] { }\n",
    );
    assert_eq!(found.signature, "fn save(n: int) ![io]");
    assert_eq!(found.effects, ["io"]);
    assert_eq!(found.comment.as_deref(), Some("Writes\nit."));
    assert_eq!(found.container.as_deref(), Some("lib.sfn"));
    assert_eq!(
        hover("fn f(a: int?) { if a != null { a$0; } }").signature,
        "a: int"
    );
    assert_eq!(
        hover("fn f() { let mut a$0 = [1.5]; }").signature,
        "let mut a: float[]"
    );
    assert_eq!(
        hover("struct B<T> { it: T; } fn f(b: B<int>) { b.it$0; }").signature,
        "it: int"
    );
    assert_eq!(
        hover("enum E$0 { A, B { n: int } }").signature,
        "enum E {\n    A,\n    B { n: int },\n}"
    );
    assert_eq!(hover("fn f() { fs.exists$0(\"\"); }").effects, ["io.fs"]);
}

#[test]
fn signature_help_marks_the_argument_being_written() {
    let active = |body: &str| {
        let fixture = format!(
            "struct S {{ fn m(self, k: int) {{ }} }}\nfn g(a: int, b: int[]) -> int {{ }}\nfn f(s: S, h: fn(string)) {{ {body}\n}}"
        );
        let found = Memory::new(&fixture)
            .ask(|workspace, cursor| workspace.signature_help(cursor))
            .unwrap()?;
        let range = &found.parameters[found.active_parameter? as usize];
        Some(found.label[range.start as usize..range.end as usize].to_owned())
    };
    for (body, parameter) in [
        ("g($0", Some("a: int")),
        ("g(1, $0", Some("b: int[]")),
        ("g(g(1, [2]), [1, 2, $0]);", Some("b: int[]")),
        ("g(1, g(($0", Some("a: int")),
        ("s.m($0);", Some("k: int")),
        ("S.m($0);", Some("self")),
        ("h($0);", Some("string")),
        ("g(1, [], $0);", None),
        ("g(1, []);$0", None),
        ("g(fn() { $0 });", None),
    ] {
        assert_eq!(active(body).as_deref(), parameter, "{body}");
    }
}

#[test]
fn hints_say_only_what_the_source_does_not() {
    let text = "struct P { } fn g(from: int, to: int) { } fn one(n: int) { }\n\
        fn f(to: int) { let a = 1; let b: int = 2; let p = P { }; let u = nothing(); for s in [\"\"] { g(a, to); one(1); } }";
    let hints = Memory::new(text)
        .ask(|workspace, cursor| workspace.inlay_hints(cursor.entry, WHOLE))
        .unwrap();
    let shown = hints.iter().map(|it| {
        format!(
            "{}<{}>",
            &text[it.offset as usize - 2..it.offset as usize],
            it.label
        )
    });
    assert_eq!(
        Vec::from_iter(shown),
        [" a<: int>", " s<: string>", "g(<from:>"]
    );
}

#[test]
fn tokens_tell_names_apart() {
    let memory = Memory::new(
        r#"
fn f<T>(mut a: T) ![io] { print(a.x); fs.exists(""); }
// ^ Function declaration
//   ^ TypeParameter declaration
//          ^ Parameter declaration mutable
//             ^ TypeParameter
//                  ^^ Effect
//                        ^^^^^ Function builtin
//                              ^ Parameter mutable
//                                    ^^ Namespace builtin
//                                       ^^^^^^ Method builtin
"#,
    );
    let tokens = memory
        .ask(|workspace, cursor| workspace.semantic_tokens(cursor.entry, WHOLE))
        .unwrap();
    let shown = tokens.iter().map(|it| {
        let flags = [
            (it.is_declaration, " declaration"),
            (it.is_mutable, " mutable"),
            (it.is_builtin, " builtin"),
        ];
        let flags = String::from_iter(flags.iter().filter(|it| it.0).map(|it| it.1));
        let location = sfnd_ide::Location {
            path: absolute("main.sfn"),
            span: it.span,
        };
        (memory.show(&location), format!("{:?}{flags}", it.kind))
    });
    assert_eq!(Vec::from_iter(shown), memory.notes());
}

#[test]
fn the_outline_nests_members_and_lists_tests() {
    let text = "enum E { A { n: int }, B }\nbefore_each { }\ntest \"adds up\" { }\nfn broken( {\nstruct S { fn m(self) { } x: int; }";
    let path = absolute("main.sfn");
    let shown = outline(&path, text)
        .into_iter()
        .map(|it| (it.symbol.name, it.parent));
    let expected = [
        ("E", None),
        ("A", Some(0)),
        ("n", Some(1)),
        ("B", Some(0)),
        ("before_each", None),
        ("adds up", None),
        ("broken", None),
        ("S", None),
        ("m", Some(7)),
        ("x", Some(7)),
    ];
    assert_eq!(
        Vec::from_iter(shown),
        expected.map(|it| (it.0.to_owned(), it.1))
    );
    assert_eq!(
        Vec::from_iter(tests(&path, text).into_iter().map(|it| it.name)),
        ["adds up"]
    );
}

#[test]
fn folds_are_blocks_comments_and_imports_of_several_lines() {
    let text = "import { a } from \"./a\";\nimport { b } from \"./b\";\n// one\n// two\n\n// alone\nfn f() { // after\n  g(1,\n 2); if a { }\n}\n";
    let shown = folds(text)
        .into_iter()
        .map(|it| format!("{:?} {}", it.kind, it.span.text(text).lines().count()));
    assert_eq!(
        Vec::from_iter(shown),
        ["Imports 2", "Comment 2", "Block 4", "Block 2"]
    );
}

#[test]
fn each_effect_has_a_shortest_chain_to_its_use() {
    let memory = Memory::new(
        r#"import { save, idle, ping } from "./lib";
fn ma$0in() ![io, net, rand] { idle(); ping(); save(); sleep(1); }
-- lib.sfn --
fn idle() ![io, net] { }
fn ping() ![io] { pong(); }
fn pong() ![io] { ping(); save(); }
fn save() ![io.fs] { fs.writeFile("", ""); }
"#,
    );
    let trace = memory
        .ask(|workspace, cursor| workspace.effects(cursor))
        .unwrap();
    let shown = trace.effects.iter().map(|it| {
        let calls = Vec::from_iter(it.calls.iter().map(|it| it.callee.as_str()));
        format!("{} {}: {}", it.effect, it.is_declared, calls.join(" "))
    });
    assert_eq!(
        Vec::from_iter(shown),
        [
            "io true: save fs.writeFile",
            "net true: idle",
            "rand true: ",
            "clock false: sleep"
        ]
    );
}

#[test]
fn the_later_forms_are_described() {
    let report = "extern fn report(text: *const u8, ...) -> i32 ![io];";
    assert_eq!(
        hover(&format!("{report} fn f() {{ report$0(null); }}")).signature,
        report.trim_end_matches(';')
    );
    assert_eq!(
        hover("fn f(p: *u8) { let q$0 = p as *const i32; }").signature,
        "let q: *const i32"
    );
    let found = Memory::new(&format!("{report} fn f() {{ report(null, 1, $0); }}"))
        .ask(|workspace, cursor| workspace.signature_help(cursor));
    let found = found.unwrap().unwrap();
    assert_eq!(found.label, "fn report(text: *const u8, ...) -> i32 ![io]");
    assert_eq!(found.active_parameter, Some(1));
}
