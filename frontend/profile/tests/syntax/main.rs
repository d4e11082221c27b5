//! What malformed source is reported as.

use sfnd_profile::{Dialect, syntax};
use sfnd_syntax::{Arena, Diagnostic, LineIndex, parse_with};

fn diagnostics(text: &str) -> Vec<Diagnostic> {
    let (arena, dialect) = (Arena::new(), Dialect::Tried);
    syntax::diagnostics(
        text,
        &parse_with(&arena, text, syntax::forms(dialect)),
        dialect,
    )
}

fn findings(text: &str) -> String {
    let lines = LineIndex::new(text);
    let finding = |it: &Diagnostic| {
        assert_eq!(it.is_error(), it.code != "D0202", "{it:?}");
        let (line, column) = lines.position(it.span.unwrap().start);
        format!("{}:{line}:{column}", it.code)
    };
    diagnostics(text)
        .iter()
        .map(finding)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_fault_has_its_code_and_place_with_either_line_ending() {
    let mut wrong = Vec::new();
    for case in include_str!("findings.txt").split("\n==").skip(1) {
        let (expected, source) = case.split_once('\n').unwrap();
        for source in [source.to_owned(), source.replace('\n', "\r\n")] {
            let found = findings(&source);
            if found != expected.trim() {
                wrong.push(format!("{source:?} gives {found}, not{expected}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_error_far_from_its_cause_points_to_the_cause() {
    for (source, place, label) in [
        (
            "fn f() {\n    if a {\n        b();\n    c();\n}\n",
            (2, 10),
            "by the indentation",
        ),
        (
            "fn f() {\n    let a = g(1;\n}\n",
            (2, 16),
            "expected `,` or `)`, found `;`",
        ),
        (
            "fn f() {\n    let a = \"b;\n}\n",
            (2, 13),
            "this string runs past",
        ),
        ("fn f() {\n    g(1;\n}\n", (2, 6), "never closed"),
        (
            "let a = [1,\n    2 3];",
            (2, 7),
            "expected `,` or `]`, found `3`",
        ),
        ("struct A {\n    a: ;\n}", (2, 8), "expected a type"),
        (
            "struct A {\n    a: int;\nstruct B { }",
            (1, 10),
            "never closed",
        ),
        (
            "export { a }\nfn a() { }",
            (2, 1),
            "expected `;`, found `fn`",
        ),
        (
            "import { a } from \"b;\nfn c() { }",
            (1, 19),
            "this string runs past",
        ),
    ] {
        let related = diagnostics(source).remove(0).related.unwrap();
        assert_eq!(
            LineIndex::new(source).position(related.span.start),
            place,
            "{source}"
        );
        assert!(related.label.contains(label), "{source}: {}", related.label);
    }
}

#[test]
fn a_fix_leaves_nothing_to_report() {
    for source in [
        "import { a } from \"b\"\nfn c() { }",
        "export { a }\nfn a() { }",
        "fn f() {\n    let a = 1\n    let b = 2;\n}",
        "let a = \"${HOME:-/tmp}\";",
    ] {
        let edit = diagnostics(source)
            .remove(0)
            .suggestion
            .unwrap()
            .edits
            .remove(0);
        let mut fixed = source.to_owned();
        fixed.replace_range(edit.span.range(), &edit.replacement);
        assert_eq!(diagnostics(&fixed), [], "{fixed}");
    }
}

#[test]
fn a_flood_of_warnings_does_not_hide_an_error() {
    let found = diagnostics(&("import { a b } from \"c\";".repeat(5_000) + "class A { }"));
    assert!(found.len() < 1_000 && found.iter().any(|it| it.code == "E0500"));
}
