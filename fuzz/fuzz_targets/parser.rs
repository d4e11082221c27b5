//! Any text parses, every span is a span of it, and skipping bodies changes no clean outline.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sfnd_syntax::{Arena, Outline, outline, parse};

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let arena = Arena::new();
    let parsed = parse(&arena, &text);
    for diagnostic in &parsed.diagnostics {
        let related = diagnostic.related.as_ref().map(|it| it.span);
        for span in diagnostic.span.into_iter().chain(related) {
            assert!(text.get(span.range()).is_some(), "{diagnostic:?}");
        }
    }
    let skimmed = outline(&text);
    for declaration in &skimmed.interface.declarations {
        assert!(declaration.signature().contains(declaration.name.as_str()));
    }
    if parsed.diagnostics.is_empty() {
        assert_eq!(skimmed, Outline::from(&parsed.module));
    }
});
