//! The uniform view of a tree.

use sfnd_syntax::{Node, Span, TokenKind};

use crate::{TOUR, with_tree};

#[test]
fn a_tree_gives_back_its_text_and_valid_text_has_no_error_node() {
    for text in [
        TOUR,
        &TOUR.replace('\n', "\r\n"),
        "",
        " // é",
        "/* a *//**/\t",
    ] {
        with_tree(text, |tree| {
            assert_eq!(tree.to_string(), text);
            assert!(!tree.descendants(tree.root()).any(|it| it.is_error()));
        });
    }
}

#[test]
fn templates_and_closing_angles_are_taken_apart() {
    use TokenKind::*;
    let text = "let a = f<A<B>>(\"x${b >> 1/**/}\"); // c";
    let kinds = with_tree(text, |tree| {
        Vec::from_iter(tree.tokens_in(Span::new(12, 99)).iter().map(|it| it.kind))
    });
    #[rustfmt::skip]
    assert_eq!(kinds, [
        Name, Greater, Greater, OpenParen, TemplateText, InterpolationStart, Name, Whitespace,
        ShiftRight, Whitespace, Int, BlockComment, InterpolationEnd, TemplateText, CloseParen,
        Semicolon, Whitespace, LineComment,
    ]);
}

#[test]
fn a_cursor_has_its_nodes_from_the_innermost() {
    for (marked, innermost, kinds) in [
        ("let a = b.c|d + 1;", "cd", "Name Expr Expr Let Item Module"),
        ("let a = b|.cd;", "b", "Expr Expr Let Item Module"),
        ("let a = b.|;", "", "Name Expr Let Item Module"),
        ("let a = |(b) + 1;", "(b) + 1", "Expr Let Item Module"),
        ("let a = \"${b|}\";", "b", "Expr Expr Let Item Module"),
        (
            "fn f(a: List<|T>) { }",
            "T",
            "Name Annotation Parameter Function Item Module",
        ),
        (
            "struct A { @ta|g fn m() { } }",
            "tag",
            "Name Decorator Method Struct Item Module",
        ),
        (
            "struct A { a i|nt; }",
            "a int;",
            "Skipped Struct Item Module",
        ),
        ("let a; | let b;", "let a;  let b;", "Module"),
    ] {
        let (offset, text) = (marked.find('|').unwrap() as u32, marked.replace('|', ""));
        with_tree(&text, |tree| {
            let ancestors = tree.ancestors(Span::new(offset, offset));
            let names = Vec::from_iter(ancestors.iter().map(Node::kind_name)).join(" ");
            assert_eq!(
                (ancestors[0].span().text(&text), &*names),
                (innermost, kinds)
            );
        });
    }
}

#[test]
fn tokens_and_nodes_are_found_by_place() {
    let text = "let a = f(b, /* c */ d);";
    with_tree(text, |tree| {
        assert_eq!(tree.token_at(15).unwrap().span.text(text), "/* c */");
        assert_eq!(tree.token_before(21).unwrap().span.text(text), ",");
        assert_eq!((tree.token_at(24), tree.token_before(0)), (None, None));
        assert_eq!(
            tree.covering_node(Span::new(10, 22)).span().text(text),
            "f(b, /* c */ d)"
        );
    });
}

#[test]
fn the_comment_above_a_declaration_is_found() {
    for (text, expected) in [
        (
            "// a\n\n// b\n///\n/// c\nexport @tag\nfn it() { }",
            Some("b\n\nc"),
        ),
        ("// a\r\n// b\r\nthread_local let mut it = 1;", Some("a\nb")),
        ("/**\n * a\n * b\n */\nstruct it { }", Some("a\nb")),
        ("// a\nstruct A {\n\t// b\n\tit: int;\n}", Some("b")),
        (
            "// a\nstruct A {\n\t// b\n\t@tag\n\tfn it() { }\n}",
            Some("b"),
        ),
        ("// a\nfn f() {\n    let it = 1;\n}", None),
        ("let a = 1; // a\nlet it = 1;", None),
        ("// a\n\nfn it() { }", None),
    ] {
        with_tree(text, |tree| {
            let offset = text.find("it").unwrap() as u32 + 1;
            let declaration = tree.ancestors(Span::new(offset, offset))[1];
            assert_eq!(
                tree.comment_above(declaration).as_deref(),
                expected,
                "{text}"
            );
        });
    }
}

#[test]
fn validation_notices_a_token_that_no_node_accounts_for() {
    let arena = sfnd_syntax::Arena::new();
    let text = "let a = 1; let b = 2;";
    let mut parsed = sfnd_syntax::parse(&arena, text);
    parsed.module.items = &parsed.module.items[..1];
    let violation = sfnd_syntax::SyntaxTree::new(text, &parsed)
        .validate()
        .unwrap_err();
    assert_eq!(violation.span.text(text), "let");
}
