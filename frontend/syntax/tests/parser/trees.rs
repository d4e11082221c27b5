//! What well-formed source parses to.

use sfnd_syntax::ast::{Expr, ExprKind, ItemKind, PatternKind, StmtKind};
use sfnd_syntax::{Arena, ErrorKind, LineIndex, SyntaxError, Type, parse};

use crate::{TOUR, errors};

/// Prefix notation with every group in parentheses.
fn grouped(text: &str, expression: &Expr<'_>) -> String {
    let head = match expression.kind {
        ExprKind::Unary { operator, .. } => operator.symbol().into(),
        ExprKind::Binary { operator, .. } => operator.symbol().into(),
        ExprKind::Assign { operator, .. } => format!("{}=", operator.map_or("", |it| it.symbol())),
        ExprKind::Member { member, .. } => format!(".{}", member.name),
        ExprKind::Cast { target, .. } => format!("as:{}", target.ty),
        ExprKind::Is { target, .. } => format!("is:{}", target.ty),
        ExprKind::Call { type_arguments, .. } => type_arguments
            .iter()
            .fold("call".into(), |head, it| format!("{head}:{}", it.text)),
        ref other => format!("{other:?}")
            .chars()
            .take_while(char::is_ascii_alphabetic)
            .collect(),
    };
    let mut children = String::new();
    expression.for_each_child(|child| children += &format!(" {}", grouped(text, child)));
    if children.is_empty() {
        expression.span.text(text).into()
    } else {
        format!("({head}{children})")
    }
}

fn with_global<T>(text: &str, read: impl FnOnce(&sfnd_syntax::ast::Let<'_>) -> T) -> T {
    let arena = Arena::new();
    let parsed = parse(&arena, text);
    let is_a_type = |it: &SyntaxError| it.kind == ErrorKind::MalformedType;
    assert!(parsed.errors.iter().all(is_a_type), "{text}");
    let ItemKind::Global(global) = parsed.module.items[0].kind else {
        panic!("{text}")
    };
    read(global)
}

#[test]
fn every_form_of_the_language_parses_without_a_word() {
    assert_eq!(errors(TOUR), []);
}

#[test]
fn operators_group_as_the_language_says() {
    for (source, expected) in [
        ("a - b - c * d", "(- (- a b) (* c d))"),
        (
            "a || b && c | d ^ e & f == g < h << i",
            "(|| a (&& b (| c (^ d (& e (== f (< g (<< h i))))))))",
        ),
        ("(a + b) * c", "(* (+ a b) c)"),
        ("0..n + 1", "(Range 0 (+ n 1))"),
        ("a = b += c", "(= a (+= b c))"),
        ("-a.b as int + c", "(+ (- (as:int (.b a))) c)"),
        ("await a + b", "(+ (Await a) b)"),
        ("a is Cat && b", "(&& (is:Cat a) b)"),
        ("f as * fn (int) -> * u8", "(as:*fn(int) -> *u8 f)"),
        ("a ? b : c ? d : e", "(Conditional a b (Conditional c d e))"),
        ("a ? f()? : c", "(Conditional a (Try (call f)) c)"),
        ("f()? - 1", "(- (Try (call f)) 1)"),
        ("f<A<B>>(x)", "(call:A<B> f x)"),
        ("f(a < b, c > d)", "(call f (< a b) (> c d))"),
        ("a < b && c > (d)", "(&& (< a b) (> c d))"),
        ("a.B { c: 1, }.c[0]", "(Index (.c (Struct 1)) 0)"),
        ("1.e + 1.5e-3", "(+ (.e 1) 1.5e-3)"),
        (
            r#""${a + 1} \${b} $c ${ f({ d: 2 }) }""#,
            "(String (+ a 1) (call f (Object 2)))",
        ),
        (r#""${a} ${""#, r#""${a} ${""#),
        ("channel + parallel.test", "(+ channel (.test parallel))"),
    ] {
        let text = format!("let x = {source};");
        assert_eq!(
            with_global(&text, |global| grouped(&text, global.value.unwrap())),
            expected
        );
    }
}

#[test]
fn a_type_prints_in_one_spelling_that_reads_back_the_same() {
    let read = |source: &str| {
        with_global(&format!("let x: {source};"), |it| {
            it.annotation.unwrap().ty.clone()
        })
    };
    for (source, expected) in [
        ("Map < K,List<List<V>>>", "Map<K, List<List<V>>>"),
        ("int [ ] ?", "int[]?"),
        ("( fn(int)->int )[]", "(fn(int) -> int)[]"),
        ("fn(name: int) ![io.fs] -> A|B", "fn(int) -> A | B ![io.fs]"),
        ("* const * mut u8", "*const *mut u8"),
        ("(&mut a.B)?", "(&mut a.B)?"),
        ("(A | B) & C", "(A | B) & C"),
        ("{a:int;b:(A,B)}", "{ a: int, b: (A, B) }"),
        ("move  Buffer", "move Buffer"),
    ] {
        assert_eq!(read(source).to_string(), expected);
        assert_eq!(read(source), read(expected));
    }
    assert_eq!(read("[int]"), Type::Malformed("[int]".into()));
}

#[test]
fn an_annotation_lists_its_names_in_order() {
    for (source, expected) in [
        ("int", "int"),
        (
            "Map<a.K, fn(x: B) -> C[] ![io]> | { f: *D }",
            "Map a.K B C D",
        ),
        ("[int]", ""),
    ] {
        let text = format!("let x: {source};");
        let names = with_global(&text, |it| {
            Vec::from_iter(
                it.annotation
                    .unwrap()
                    .names
                    .iter()
                    .map(|it| it.span.text(&text)),
            )
        });
        assert_eq!(names.join(" "), expected);
    }
}

#[test]
fn a_pattern_binds_only_in_shorthand_or_alone() {
    let arena = Arena::new();
    let parsed = parse(
        &arena,
        "fn f() { match x { _ => a, n => a, A.B => a, A { b: 1 } => a, A.B { c, d: e } => a } }",
    );
    let ItemKind::Function(function) = parsed.module.items[0].kind else {
        panic!()
    };
    let StmtKind::Match { arms, .. } = function.body.statements[0].kind else {
        panic!()
    };
    let kinds: Vec<_> = arms.iter().map(|arm| arm.pattern.kind).collect();
    use PatternKind::*;
    assert!(
        matches!(
            kinds[..],
            [
                Wildcard,
                Binding(_),
                Value(_),
                Value(_),
                Destructure {
                    path: [_, _],
                    fields: [_, _]
                }
            ]
        ),
        "{kinds:?}"
    );
}

#[test]
fn columns_count_bytes_and_only_a_line_feed_ends_a_line() {
    let lines = LineIndex::new("é\r\n\tb\rc");
    assert_eq!(
        [0, 2, 4, 7, 8].map(|offset| lines.position(offset)),
        [(1, 1), (1, 3), (2, 1), (2, 4), (2, 5)]
    );
}
