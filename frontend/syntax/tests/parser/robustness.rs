//! Seeded damage to a source never makes the parser panic or give a span that is not in the text.

use sfnd_syntax::{Arena, Outline, outline, parse, tokenize};

use crate::TOUR;

fn survives(text: &str) {
    let arena = Arena::new();
    let parsed = parse(&arena, text);
    for diagnostic in &parsed.diagnostics {
        let related = diagnostic.related.as_ref().map(|it| it.span);
        for span in diagnostic.span.into_iter().chain(related) {
            assert!(text.get(span.range()).is_some(), "{diagnostic:?} in {text}");
        }
    }
    let skimmed = outline(text);
    if parsed.diagnostics.is_empty() {
        assert_eq!(skimmed, Outline::from(&parsed.module), "{text}");
    }
}

#[test]
fn a_source_may_be_cut_off_anywhere() {
    TOUR.char_indices()
        .for_each(|(end, _)| survives(&TOUR[..end]));
}

#[test]
fn tokens_may_be_deleted_and_moved() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1_000 {
        let mut text = TOUR.to_owned();
        for _ in 0..rng.usize(1..4) {
            let tokens = tokenize(&text);
            let [target, source] = [(); 2].map(|()| tokens[rng.usize(..tokens.len())].span);
            let replacement = if rng.bool() {
                source.text(&text).to_owned()
            } else {
                String::new()
            };
            text.replace_range(target.range(), &replacement);
        }
        survives(&text);
    }
}
