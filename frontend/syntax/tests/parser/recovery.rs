//! The nodes that broken source keeps.

use sfnd_syntax::ast::ItemKind;
use sfnd_syntax::{Arena, Context, Element, ErrorKind, Node, Span, SyntaxTree, parse};

use crate::with_tree;

/// The tokens, with `‹›` around each item, member, arm and statement, `⟨⟩` around each compound
/// expression and `«»` around each error node.
fn bracketed(text: &str, tree: &SyntaxTree<'_>, node: Node<'_>) -> String {
    let parts = tree
        .elements(node)
        .into_iter()
        .filter_map(|element| match element {
            Element::Node(child) => Some(bracketed(text, tree, child)),
            Element::Token(token) => {
                (!token.kind.is_trivia()).then(|| token.span.text(text).into())
            }
        });
    let inside = Vec::from_iter(parts).join(" ");
    match node {
        _ if node.is_error() => format!("«{inside}»"),
        Node::Item(_)
        | Node::Stmt(_)
        | Node::Field(_)
        | Node::Method(_)
        | Node::Variant(_)
        | Node::Arm(_) => format!("‹{inside}›"),
        Node::Expr(_) if !tree.children(node).is_empty() => format!("⟨{inside}⟩"),
        _ => inside,
    }
}

#[test]
fn each_broken_source_has_its_tree_with_either_line_ending() {
    let mut wrong = Vec::new();
    for case in include_str!("recovery.txt").split("\n== ").skip(1) {
        let (expected, source) = case.split_once('\n').unwrap();
        for source in [
            source.to_owned(),
            source.replace('\n', "\r\n").replace("    ", "\t"),
        ] {
            let found = with_tree(&source, |tree| bracketed(&source, tree, tree.root()));
            if found != expected {
                wrong.push(format!("{source:?} gives\n{found}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_error_spoils_its_own_expression_and_no_other() {
    let text =
        "fn f() {\n    one();\n    let a = two(b.);\n}\nfn g() { }\nfn h() {\n    three();\n";
    let arena = Arena::new();
    let module = parse(&arena, text).module;
    let state = |part: &str| {
        let start = text.find(part).unwrap() as u32;
        let span = Span::new(start, start + part.len() as u32);
        (module.contains_error(span), module.is_recovered(span))
    };
    assert_eq!(state("one();"), (false, false));
    assert_eq!(state("let a"), (false, false));
    assert_eq!(state("let a = two(b.);"), (true, false));
    assert_eq!(state("two"), (true, true));
    assert_eq!(state("fn g() { }"), (false, false));
    // Where a brace is missing, every scope is a guess.
    assert_eq!(state("three"), (true, true));
    assert!(
        module
            .items
            .iter()
            .all(|it| matches!(it.kind, ItemKind::Function(_)))
    );
}

#[test]
fn an_error_knows_what_it_lies_in() {
    for (source, context) in [
        ("let a = 1 2;", Context::TopLevel),
        ("test \"a\" { 1 2; }", Context::Body),
        ("let a = fn() { fn b() { 1 2; } };", Context::Lambda),
        ("extern fn f(a: int = 1 2);", Context::Prototype),
        ("@tag(fn() { 1 2; }) fn f() { }", Context::Decorator),
        ("let a = \"${fn() { 1 2; }}\";", Context::Interpolation),
    ] {
        let errors = parse(&Arena::new(), source).errors;
        let found = Vec::from_iter(errors.iter().map(|it| (it.kind, it.context)));
        assert_eq!(
            found,
            [(ErrorKind::MalformedExpression, context)],
            "{source}"
        );
    }
}
