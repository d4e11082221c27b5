//! Any text is checked to the end, and every finding has a known code and spans of that text.
//!
//! What follows a form feed is a second module, from which every import is taken.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sfnd_analysis::{Lookup, ModuleId, Program, Settings, Symbol, catalogue, check, effects_used};
use sfnd_syntax::{Arena, Declaration, Interface, outline, parse};

struct TwoModules([Interface; 2]);

impl TwoModules {
    fn declared(&self, module: ModuleId, name: &str) -> Option<Symbol<'_>> {
        let mut declarations = self.0[module.0 as usize].declarations.iter();
        let declaration = declarations.find(|it| it.is_nameable() && it.name == name)?;
        Some(Symbol {
            module,
            declaration,
        })
    }
}

impl Program for TwoModules {
    fn this(&self) -> ModuleId {
        ModuleId(0)
    }

    fn lookup(&self, module: ModuleId, name: &str) -> Lookup<'_> {
        if let Some(own) = self.declared(module, name) {
            return Lookup::Found(own);
        }
        let mut imported = self.0[module.0 as usize]
            .imports
            .iter()
            .flat_map(|it| &it.names);
        match imported.find(|it| it.local() == name) {
            Some(it) => self
                .declared(ModuleId(1 - module.0), &it.name)
                .map_or(Lookup::Unresolved, Lookup::Found),
            None => Lookup::Absent,
        }
    }

    fn reachable(&self, name: &str) -> Vec<Symbol<'_>> {
        self.declared(ModuleId(1), name).into_iter().collect()
    }

    fn prelude(&self, _: &str) -> Option<&Declaration> {
        None
    }

    fn has_runtime(&self) -> bool {
        false
    }
}

fuzz_target!(|bytes: &[u8]| {
    let both = String::from_utf8_lossy(bytes);
    let (text, other) = both.split_once('\x0c').unwrap_or((&both, ""));
    let program = TwoModules([text, other].map(|text| outline(text).interface));
    let settings = Settings {
        capabilities: vec!["io".into()],
        ..Settings::default()
    };
    let arena = Arena::new();
    let parsed = parse(&arena, text);
    effects_used(&parsed);
    let syntax_errors = sfnd_profile::syntax::diagnostics(text, &parsed);
    for finding in check(&parsed, &syntax_errors, &program, &settings)
        .iter()
        .chain(&syntax_errors)
    {
        assert!(catalogue::find(finding.code.as_str()).is_some(), "{finding:?}");
        let related = finding.related.iter().map(|it| it.span);
        let edits = finding
            .suggestion
            .iter()
            .flat_map(|it| &it.edits)
            .map(|it| it.span);
        for span in finding.span.into_iter().chain(related).chain(edits) {
            assert!(text.get(span.range()).is_some(), "{finding:?}");
        }
    }
});
