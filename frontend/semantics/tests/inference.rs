//! The cases in `cases/`. Under an expression, `// ^^^ int` gives its type. Under a name,
//! `// ^^^ = field lib.Door.width` gives what it refers to.

use std::fs;

use sfnd_fixture::Fixture;
use sfnd_semantics::{
    Arena, DeclarationId, DefinitionId, Home, MemoryProgram, Resolution, Semantics,
};

fn with_semantics<T>(fixture: &Fixture, read: impl FnOnce(&Semantics) -> T) -> T {
    let program = MemoryProgram::new(fixture.files.iter().map(|it| (&*it.path, &*it.text)));
    let (syntax, arena) = (sfnd_syntax::Arena::new(), Arena::default());
    let parsed = sfnd_syntax::parse(&syntax, &fixture.files[0].text);
    read(&Semantics::of(&arena, parsed.module, &program))
}

fn described<'a>(fixture: &Fixture, semantics: &Semantics<'a>, it: Resolution<'a>) -> String {
    let path = |id: DeclarationId| match id.home {
        Home::Module(module) => {
            let file = &fixture.files[module.0 as usize].path;
            format!("{}.{}", file.trim_end_matches(".sfn"), id.name)
        }
        home => format!("{home:?}.{}", id.name),
    };
    match (it, semantics.id(it)) {
        (Resolution::Uncapturable(_), _) => "uncapturable".to_owned(),
        (_, Some(DefinitionId::Declaration(id))) => path(id),
        (_, Some(DefinitionId::Field(id, name))) => format!("field {}.{name}", path(id)),
        (_, Some(DefinitionId::Method(id, name))) => format!("method {}.{name}", path(id)),
        (_, Some(DefinitionId::Variant(id, name))) => format!("variant {}.{name}", path(id)),
        (_, Some(DefinitionId::Local(id, ordinal))) => format!("local {}#{ordinal}", path(id)),
        (Resolution::Missing, None) => "missing".to_owned(),
        (_, None) => "unknown".to_owned(),
    }
}

#[test]
fn every_note_holds() {
    let mut wrong = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let fixture = Fixture::parse(&fs::read_to_string(&path).unwrap());
        let main = &fixture.files[0];
        assert!(!main.range_notes().is_empty(), "{path:?} has no note");
        with_semantics(&fixture, |semantics| {
            for (range, note) in main.range_notes() {
                let mut found = None;
                if note.starts_with("= ") {
                    let occurrences = semantics.occurrences();
                    let used = occurrences.iter().find(|it| it.name.span.range() == range);
                    found = used
                        .map(|it| format!("= {}", described(&fixture, semantics, it.resolution)));
                } else {
                    semantics.for_each_expression(|expression| {
                        if expression.span.range() == range {
                            found = Some(semantics.ty(expression).to_string());
                        }
                    });
                }
                if found.as_deref() != Some(note) {
                    let (file, text) = (path.file_name().unwrap(), &main.text[range]);
                    wrong.push(format!("{file:?}: `{text}` is {found:?}, not `{note}`"));
                }
            }
        });
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn ids_do_not_move_with_the_text_above_them() {
    let ids = |above: &str| {
        let text = format!("{above} struct P {{ x: int; }} fn f(p: P) {{ let n = p.x; f(n); }}");
        with_semantics(&Fixture::parse(&text), |semantics| {
            let uses = semantics.occurrences().into_iter().rev().take(5);
            Vec::from_iter(uses.map(|it| semantics.id(it.resolution).unwrap()))
        })
    };
    assert_eq!(ids(""), ids("fn other(a: int) { let b = a; }"));
}

#[test]
fn the_locals_at_a_place_are_those_in_scope() {
    let fixture = Fixture::parse(
        "fn f<T>(a: int) { { let gone = 1; } let b = fn(c: int) { }; for d in [1] { $0 } let late = 1; fn g() { } }",
    );
    let names = with_semantics(&fixture, |semantics| {
        let locals = semantics.locals_at(fixture.files[0].cursor.unwrap() as u32);
        Vec::from_iter(locals.map(|(_, it)| it.name.name.to_owned()))
    });
    assert_eq!(names, ["d", "b", "g", "a", "T"]);
}
