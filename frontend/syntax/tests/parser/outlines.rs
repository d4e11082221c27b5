//! What is kept of a module.

use sfnd_syntax::{Arena, DeclarationKind, Outline, outline, parse};

use crate::TOUR;

#[test]
fn declarations_are_listed_in_order_with_their_signatures() {
    let interface = outline(TOUR).interface;
    let listed: Vec<_> = interface
        .declarations
        .iter()
        .map(|it| format!("{}: {}", it.kind_name(), it.signature()))
        .collect();
    assert_eq!(
        listed,
        [
            "global: let LIMIT: int",
            "global: thread_local let mut calls: int",
            "extern: extern var environ: **u8",
            "extern: unsafe extern fn write(fd: i32, bytes: *const u8) -> i64",
            "alias: type Handler<T> = fn(T, int) -> Result<T[], string?> ![io]",
            "interface: interface Sized<Unit>",
            "struct: struct Box<T: Sized<int> + Show, U: From<T>> implements Sized<int>, Show",
            "enum: enum Shape",
            "function: fn area(shape: Shape) -> float ![io.fs, net]",
            "hook: before_each ![io]",
            "test: test \"a circle's area\" ![io]",
        ]
    );
    let members = [
        "mut items: Map<string, List<T>>",
        "label: string | null",
        "async fn size(self, scale: int = ..) -> int",
    ];
    assert_eq!(interface.declarations[6].members(), members);
    assert_eq!(
        interface.declarations[7].members(),
        [
            "Circle { radius: float }",
            "Square { side: float }",
            "Empty"
        ]
    );
    assert!(
        interface.declarations[8].exported && interface.declarations[8].decorators[0] == "route"
    );
}

#[test]
fn imports_keep_their_aliases_and_places() {
    let Outline {
        interface, spans, ..
    } = outline(TOUR);
    let imports: Vec<_> = interface
        .imports
        .iter()
        .map(|it| (it.specifier.as_str(), it.reexport))
        .collect();
    assert_eq!(imports, [("./door", false), ("acme/bell", true)]);
    assert_eq!(interface.imports[0].names[1].local(), "shut");
    assert_eq!(interface.exports[1].local(), "Figure");
    let places = [
        spans.imports[0].specifier,
        spans.imports[0].names[1],
        spans.exports[1],
        spans.declarations[8],
    ];
    assert_eq!(
        places.map(|span| span.text(TOUR)),
        ["\"./door\"", "close", "Shape", "area"]
    );
}

#[test]
fn skipping_bodies_gives_what_parsing_them_gives() {
    assert_eq!(
        outline(TOUR),
        Outline::from(&parse(&Arena::new(), TOUR).module)
    );
}

#[test]
fn an_interface_changes_with_signatures_alone() {
    let after = |from: &str, to: &str| {
        assert!(TOUR.contains(from));
        outline(&TOUR.replace(from, to)).interface
    };
    let before = outline(TOUR).interface;
    for (from, to) in [
        ("\n", "\r\n"),
        ("    ", "\t"),
        ("{\n", "{ // }\n"),
        ("n * 2", "\"}\" + 1 2"),
        ("1_000", "2"),
        (": int", " :  int"),
    ] {
        assert_eq!(after(from, to), before, "{to}");
    }
    for (from, to) in [
        ("io.fs, net", "net"),
        ("scale: int = 1", "scale: int"),
        ("side: float", "side: int"),
        ("as shut", ""),
    ] {
        assert_ne!(after(from, to), before, "{to}");
    }
}

#[test]
fn the_heap_size_counts_what_is_on_the_heap() {
    assert_eq!(outline("").heap_size(), 0);
    let size = |name: &str| outline(&format!("fn f(a: List<{name}>) {{ }}")).heap_size();
    assert!(size(&"A".repeat(1000)) >= size("A") + 1000);
}

#[test]
fn a_variable_without_an_annotation_has_the_type_of_its_literal() {
    for (source, expected) in [
        ("= -1", Some("int")),
        ("= 1.5", Some("float")),
        ("= [\"a\", \"${b}\"]", Some("string[]")),
        ("= Box<int> { value: 1 }", Some("Box<int>")),
        ("= [1, true]", None),
        ("= f()", None),
        (": u8 = 1", None),
    ] {
        let declaration = outline(&format!("let a {source};"))
            .interface
            .declarations
            .remove(0);
        let DeclarationKind::Global(variable) = declaration.kind else {
            panic!("{source}")
        };
        assert_eq!(
            variable.literal_type.map(|it| it.to_string()).as_deref(),
            expected
        );
    }
}

#[test]
fn a_declaration_is_incomplete_only_for_an_error_outside_its_bodies() {
    for (source, expected) in [
        ("fn f(a: int) {\n    g(", false),
        ("fn f(a: int {\n}", true),
        ("struct A {\n    a: ;\n}", true),
        ("struct A {\n    fn m() {\n        a.\n    }\n}", false),
    ] {
        let declarations = outline(source).interface.declarations;
        assert_eq!(declarations[0].is_incomplete, expected, "{source}");
    }
}

#[test]
fn a_parameter_is_noted_as_changed_only_where_that_is_certain() {
    use sfnd_syntax::Change::{BehindField, Field};
    for (body, expected) in [
        ("p.n = 1;", Some(Field)),
        ("p\r\n\t.n *= 2;", Some(Field)),
        ("p.n /* so */ = 1;", Some(Field)),
        ("p.inner.n = 1;", Some(Field)),
        ("p.inner.up();", Some(Field)),
        ("second(g(1, 2), p.inner);", Some(Field)),
        ("f(p); p.give(p.inner);", Some(Field)),
        ("p.next.n = 1;", Some(BehindField)),
        ("f(p);", None),
        ("p.next.up();", None),
        ("second(p.inner, other);", None),
        ("let second = g; second(1, p.inner);", None),
        ("p.all[0] = 1; q.p.n = 1; if p.n == 1 { }", None),
        ("// p.n = 1;\n g(\"p.n = 1;\");", None),
        ("let p = g(); p.n = 1;", None),
        ("for p in all { p.n = 1; }", None),
        ("g(fn(p) { p.n = 1; });", None),
        ("match e { E.A { p } => { p.n = 1; } }", None),
    ] {
        let text = format!(
            "fn f(p: P) {{ {body} }}
             struct P {{ n: int; inner: Q; next: Q?; all: int[]; fn give(self, q: Q) {{ q.up(); }} }}
             struct Q {{ n: int; fn up(self) {{ self.n += 1; }} }}
             fn second(a: Q, b: Q) {{ b.n = 0; }}"
        );
        let found = outline(&text);
        let change = found.interface.declarations[0].parameters()[0].change;
        assert_eq!(change, expected, "{body}");
        assert_eq!(found, Outline::from(&parse(&Arena::new(), &text).module));
    }
}

#[test]
fn a_change_is_noted_up_a_chain_of_any_length() {
    for length in [1, 31, 32, 33, 200] {
        let passing = (0..length).map(|it| format!("fn f{it}(p: P) {{ f{}(p); }}\n", it + 1));
        let ends = format!("fn f{length}(p: P) {{ p.n = 1; }} fn reads(p: P) {{ f0(other); }}");
        let found = outline(&(String::from_iter(passing) + &ends)).interface;
        let unchanged =
            (found.declarations.iter()).filter(|it| it.parameters()[0].change.is_none());
        assert!(unchanged.map(|it| &it.name).eq(["reads"]), "{length}");
    }
}
