//! Any text parses to a lossless tree, every span is a span of it, and skipping bodies changes no
//! clean outline.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sfnd_syntax::{Arena, Outline, SyntaxTree, outline, parse};

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let arena = Arena::new();
    let parsed = parse(&arena, &text);
    SyntaxTree::new(&text, &parsed).validate().unwrap();
    for diagnostic in sfnd_profile::syntax::diagnostics(&text, &parsed, Default::default()) {
        let related = diagnostic.related.iter().map(|it| it.span);
        let edits = diagnostic
            .suggestion
            .iter()
            .flat_map(|it| &it.edits)
            .map(|it| it.span);
        for span in diagnostic.span.into_iter().chain(related).chain(edits) {
            assert!(text.get(span.range()).is_some(), "{diagnostic:?}");
        }
    }
    let skimmed = outline(&text);
    for declaration in &skimmed.interface.declarations {
        assert!(declaration.signature().contains(declaration.name.as_str()));
    }
    if parsed.errors.is_empty() {
        assert_eq!(skimmed, Outline::from(&parsed.module));
    }
});
