//! What malformed source is reported as.

use sfnd_syntax::{Arena, LineIndex, parse};

use crate::diagnostics;

fn findings(text: &str) -> String {
    let lines = LineIndex::new(text);
    let finding = |it: &sfnd_syntax::Diagnostic| {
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
    for case in include_str!("faults.txt").split("\n==").skip(1) {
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
fn a_fault_spoils_only_its_own_declaration() {
    let arena = Arena::new();
    let parsed = parse(
        &arena,
        "fn a() { 1 2; } class B { } let c = ; struct D { e: ; } fn f() { }",
    );
    let names: Vec<_> = parsed
        .module
        .items
        .iter()
        .map(|item| item.name().unwrap().name)
        .collect();
    assert_eq!(names, ["a", "f"]);
}
