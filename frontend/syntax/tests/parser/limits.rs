//! The limits of nesting and effort.

use sfnd_syntax::ErrorKind::{TooDeep, TooTangled};
use sfnd_syntax::ast::{Expr, ItemKind};
use sfnd_syntax::{Arena, MAX_HEIGHT, MAX_NESTING, outline, parse};

use crate::{errors, with_tree};

/// What goes before, opens a level, stands innermost, closes a level and goes after.
const NESTS: [[&str; 5]; 17] = [
    ["let a = ", "(", "1", ")", ";"],
    ["let a = ", "[", "1", "]", ";"],
    ["let a = ", "f(", "1", ")", ";"],
    ["let a = ", "-", "1", "", ";"],
    ["let a = ", "A { b: ", "1", "}", ";"],
    ["let a = ", "b ? 1 : ", "1", "", ";"],
    [
        "let a = ",
        "1 .. 1 || 1 && 1 | 1 ^ 1 & 1 == 1 < 1 << 1 + 1 * (",
        "1",
        ")",
        ";",
    ],
    ["let a = ", "fn() => ", "1", "", ";"],
    ["let a = ", "fn() { return ", "1", "; }", ";"],
    ["let a = ", "fn(b = ", "1", ") => 1", ";"],
    ["let a: ", "A<", "int", " >", ";"],
    ["let a: ", "fn() -> ", "int", "", ";"],
    ["let a: ", "", "int", "[]", ";"],
    ["fn f() {", "if a {", "", "}", "}"],
    ["fn f() {", "fn g() {", "", "}", "}"],
    ["fn f() {", "match a { _ => {", "", "} }", "}"],
    ["fn f() { match a {", "A { b, c: ", "_", "}", " => 1 } }"],
];

fn nest([before, open, inner, close, after]: [&str; 5], levels: u32) -> String {
    [
        before,
        &open.repeat(levels as usize),
        inner,
        &close.repeat(levels as usize),
        after,
    ]
    .concat()
}

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn nesting_is_accepted_below_the_limit_and_refused_above_it() {
    on_a_small_stack(|| {
        for shape in NESTS {
            assert_eq!(errors(&nest(shape, MAX_NESTING / 2 - 20)), [], "{shape:?}");
            for levels in [MAX_NESTING + 1, 5_000] {
                let text = nest(shape, levels);
                assert!(
                    errors(&text).contains(&TooDeep),
                    "{shape:?}: {:?}",
                    errors(&text).first()
                );
                assert_eq!(outline(&text).interface.declarations.len(), 1, "{shape:?}");
            }
        }
    });
}

#[test]
fn no_tree_is_higher_than_the_limit() {
    fn height(expression: &Expr<'_>) -> u32 {
        let mut below = 0;
        expression.for_each_child(|child| below = below.max(height(child)));
        below + 1
    }
    let height_of = |value: String| {
        let (arena, text) = (Arena::new(), format!("let a = {value};"));
        let parsed = parse(&arena, &text);
        let ItemKind::Global(global) = parsed.module.items[0].kind else {
            panic!()
        };
        parsed
            .errors
            .first()
            .map_or(Ok(height(global.value.unwrap())), |it| Err(it.kind))
    };
    let limit = MAX_HEIGHT as usize;
    for link in [" + 1", ".b", "()", "[0]", " as int"] {
        assert_eq!(
            height_of(format!("a{}", link.repeat(limit - 10))),
            Ok(MAX_HEIGHT - 9)
        );
        assert_eq!(height_of(format!("a{}", link.repeat(limit))), Err(TooDeep));
        let half = link.repeat(limit / 2);
        assert_eq!(height_of(format!("[(a{half})]{half}")), Err(TooDeep));
        assert_eq!(
            height_of(format!("[a{half}, a{half}, a{half}]")),
            Ok(MAX_HEIGHT / 2 + 2)
        );
    }
}

#[test]
fn long_flat_lists_meet_no_limit() {
    for shape in [
        ["fn f() { if a { }", " else if a { }", "", "", "}"],
        ["let a = [", "b < c, ", "", "", "];"],
        ["let a = [", "b ? c : d, ", "", "", "];"],
        ["let a = \"", "${b}", "", "", "\";"],
        ["", "export fn f() { }", "", "", ""],
    ] {
        assert_eq!(errors(&nest(shape, 20_000)), [], "{shape:?}");
    }
}

#[test]
fn an_error_deep_down_leaves_a_lossless_tree_and_the_next_declaration() {
    on_a_small_stack(|| {
        for [before, open, _, close, after] in NESTS {
            for close in [close, ""] {
                let broken =
                    |levels| nest([before, open, "a. #", close, after], levels) + "\nfn next() { }";
                let last = outline(&broken(MAX_NESTING / 4))
                    .interface
                    .declarations
                    .pop();
                assert_eq!(
                    last.map(|it| it.name),
                    Some("next".into()),
                    "{open} {close}"
                );
                with_tree(&broken(MAX_NESTING - 4), |_| ());
            }
        }
    });
}

#[test]
fn input_that_would_take_quadratic_time_is_refused_and_kept() {
    let text = format!("fn e() {{ }} fn f() {{ {}", "(;".repeat(20_000));
    assert_eq!(errors(&text).last(), Some(&TooTangled));
    with_tree(&text, |tree| {
        assert_eq!(tree.children(tree.root()).len(), 2)
    });
}

#[test]
fn an_error_in_every_declaration_meets_no_limit() {
    let text = "fn f() {\n    g(a.);\n}\n".repeat(2_000);
    assert_eq!(
        errors(&text),
        [sfnd_syntax::ErrorKind::MalformedExpression; 2_000]
    );
}
