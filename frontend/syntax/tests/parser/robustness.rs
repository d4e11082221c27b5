//! Seeded damage to a source leaves a lossless tree, and the declarations that it does not touch.

use std::collections::HashSet;

use sfnd_syntax::{Arena, Node, Outline, Span, SyntaxTree, outline, parse, tokenize};

use crate::TOUR;

fn survives(text: &str) {
    let arena = Arena::new();
    let parsed = parse(&arena, text);
    for error in &parsed.errors {
        let others = [
            error.cause.map(|it| it.span),
            error.fix.map(|it| it.edit().0),
        ];
        for span in others.into_iter().flatten().chain([error.span]) {
            assert!(text.get(span.range()).is_some(), "{error:?} in {text}");
        }
    }
    let tree = SyntaxTree::new(text, &parsed);
    tree.validate()
        .unwrap_or_else(|violation| panic!("{violation}:\n{text}"));
    let mut ids = HashSet::new();
    for node in tree.descendants(tree.root()) {
        if let Node::Expr(it) = node {
            assert!(ids.insert(it.id) && it.id.index() < parsed.module.expression_count as usize);
        }
    }
    let skimmed = outline(text);
    if parsed.errors.is_empty() {
        assert_eq!(skimmed, Outline::from(&parsed.module), "{text}");
    }
}

#[test]
fn a_source_may_be_cut_off_anywhere() {
    TOUR.char_indices()
        .for_each(|(end, _)| survives(&TOUR[..end]));
}

#[test]
fn tokens_may_be_deleted_moved_and_mixed_with_others() {
    let foreign = [
        "\n",
        "\"",
        "'",
        "\\",
        "é",
        "/*",
        "//",
        "\"${a.}\"",
        "${",
        ">>",
        "\r",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1_000 {
        let mut text = TOUR.to_owned();
        for _ in 0..rng.usize(1..5) {
            let tokens = tokenize(&text);
            let [target, source] = [(); 2].map(|()| tokens[rng.usize(..tokens.len())].span);
            let replacement = ["", source.text(&text), foreign[rng.usize(..foreign.len())]];
            let replacement = replacement[rng.usize(..3)].to_owned();
            text.replace_range(target.range(), &replacement);
        }
        survives(&text);
    }
}

#[test]
fn a_deleted_token_or_quote_costs_no_other_declaration() {
    for text in [
        TOUR.to_owned(),
        TOUR.replace('\n', "\r\n").replace("    ", "\t"),
    ] {
        let arena = Arena::new();
        let items = parse(&arena, &text).module.items;
        let tokens = tokenize(&text);
        let strings = tokens.iter().filter(|it| it.kind.is_string());
        let last_quotes = strings.map(|it| Span::new(it.span.end - 1, it.span.end));
        for deleted in tokens.iter().map(|it| it.span).chain(last_quotes) {
            let mut edited = text.clone();
            edited.replace_range(deleted.range(), "");
            let arena = Arena::new();
            let left = parse(&arena, &edited).module.items;
            let declarations = outline(&edited).interface.declarations;
            for item in items.iter().filter(|it| !it.span.covers(deleted)) {
                let written = item.span.text(&text);
                assert!(
                    left.iter().any(|it| it.span.text(&edited) == written)
                        && item
                            .declaration()
                            .is_none_or(|it| declarations.contains(&it)),
                    "{written} is lost in:\n{edited}"
                );
            }
        }
    }
}
