//! Any text is checked to the end, and every finding has a known code and spans of that text.
//!
//! What follows a form feed is a second module, `./lib`.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sfnd_profile::{Dialect, Settings, catalogue, check, effects_used, syntax};
use sfnd_semantics::{MemoryProgram, Semantics};

fuzz_target!(|bytes: &[u8]| {
    let both = String::from_utf8_lossy(bytes);
    let (text, other) = both.split_once('\x0c').unwrap_or((&both, ""));
    let program = MemoryProgram::new([("main.sfn", text), ("lib.sfn", other)]);
    let settings = Settings {
        capabilities: Some(vec!["io".into()]),
        dialect: [Dialect::Tried, Dialect::V0_12, Dialect::Unknown][bytes.len() % 3],
        ..Settings::default()
    };
    let (nodes, types) = (sfnd_syntax::Arena::new(), sfnd_semantics::Arena::default());
    let parsed = sfnd_syntax::parse_with(&nodes, text, syntax::forms(settings.dialect));
    effects_used(text, parsed.module);
    let syntax_errors = syntax::diagnostics(text, &parsed, settings.dialect);
    let semantics = Semantics::of(&types, parsed.module, &program);
    semantics.occurrences();
    let findings = check(text, &semantics, &syntax_errors, &settings);
    for finding in findings
        .iter()
        .map(|it| &it.diagnostic)
        .chain(&syntax_errors)
    {
        assert!(
            catalogue::find(finding.code.as_str()).is_some(),
            "{finding:?}"
        );
        let related = finding.related.iter().map(|it| it.span);
        let edits = finding.suggestion.iter().flat_map(|it| &it.edits);
        for span in finding
            .span
            .into_iter()
            .chain(related)
            .chain(edits.map(|it| it.span))
        {
            assert!(text.get(span.range()).is_some(), "{finding:?}");
        }
    }
});
