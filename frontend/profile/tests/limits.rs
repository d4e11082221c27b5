//! The fixes and the severities of the limits of `sfn`'s code generator. Which programs have which
//! limit is tested on the constructs of `sfnd-conformance`.

use sfnd_profile::{Consequence, Dialect, Graded, Settings};
use sfnd_semantics::{Arena, MemoryProgram, Semantics};

const DECLARATIONS: &str = "enum Color { Red, Blue }
fn one() -> Result<int, string> { return Result.Ok { value: 1 }; }
fn seven() -> int { return 7; }
";

fn limits(text: &str, settings: &Settings) -> Vec<Graded> {
    let program = MemoryProgram::new([("main.sfn", text)]);
    let (nodes, types) = (sfnd_syntax::Arena::new(), Arena::default());
    let semantics = Semantics::of(&types, sfnd_syntax::parse(&nodes, text).module, &program);
    let mut found = sfnd_profile::check(text, &semantics, &[], settings);
    found.retain(|it| it.diagnostic.code.as_str().starts_with("D04"));
    found
}

fn fixed(source: &str) -> String {
    let mut text = format!("{DECLARATIONS}{source}");
    let found = limits(&text, &Settings::default());
    assert!(!found.is_empty(), "{source}");
    let suggestions = found.into_iter().filter_map(|it| it.diagnostic.suggestion);
    let mut edits: Vec<_> = suggestions.flat_map(|it| it.edits).collect();
    edits.sort_by_key(|it| it.span);
    for edit in edits.iter().rev() {
        text.replace_range(edit.span.range(), &edit.replacement);
    }
    text.split_off(DECLARATIONS.len())
}

#[test]
fn each_fix_leaves_no_limit() {
    let cases = [
        (
            "fn f(c: Color) { match c { Red => { }, Blue => { }, } }",
            "fn f(c: Color) { match c { Color.Red => { }, Color.Blue => { }, } }",
        ),
        (
            "fn f() -> Result<int, string> { let mut n = 0; n = one()?; n += one()?; return one(); }",
            "fn f() -> Result<int, string> { let mut n = 0; let unwrapped = one()?; n = unwrapped; \
             let unwrapped_2 = one()?; n += unwrapped_2; return one(); }",
        ),
        (
            "fn f(unwrapped: int) -> Result<int, string> { let mut n = 0; n = one()?; return one(); }",
            "fn f(unwrapped: int) -> Result<int, string> { let mut n = 0; \
             let unwrapped_2 = one()?; n = unwrapped_2; return one(); }",
        ),
        (
            "fn f() { let g: fn(int) -> int = fn(n) => n * n; }",
            "fn f() { let g: fn(int) -> int = fn(n: int) => n * n; }",
        ),
        (
            "fn f(n: int) { let all = [n, 1]; }",
            "fn f(n: int) { let all: int[] = [n, 1]; }",
        ),
        (
            "fn f() { let k = seven(); let g = fn() -> int { return k; }; }",
            "fn f() { let k: int = seven(); let g = fn() -> int { return k; }; }",
        ),
        (
            "fn f() { let k = seven(); let g = fn() -> int { return k; }; let h = fn() -> int { return k; }; }",
            "fn f() { let k: int = seven(); let g = fn() -> int { return k; }; let h = fn() -> int { return k; }; }",
        ),
        (
            "fn f(a: int, b: int) -> int { return a * -b + (a - -1); }",
            "fn f(a: int, b: int) -> int { return a * (0 - b) + (a - (0 - 1)); }",
        ),
        (
            "fn f(n: float) { match n { 0 => { }, _ => { }, } }",
            "fn f(n: float) { match n { 0.0 => { }, _ => { }, } }",
        ),
        (
            "fn f() { for i in 0..4 { let half: int = i / 2; } }",
            "fn f() { for i in 0..4 { let half: int = (i as int) / 2; } }",
        ),
        (
            "fn f(a: int, b: int) -> string { return \"${a as float * 2.0 / b as float}\"; }",
            "fn f(a: int, b: int) -> string { return \"${(a as float) * 2.0 / (b as float)}\"; }",
        ),
        (
            "fn f() -> Result<float, string> { return Result.Ok { value: 1 }; }",
            "fn f() -> Result<float, string> { return Result.Ok { value: 1.0 }; }",
        ),
        (
            "fn f(a: int[][]) -> int { let all = a.concat(a); return all[0][0] + all[1][0]; }",
            "fn f(a: int[][]) -> int { let all: int[][] = a.concat(a); return all[0][0] + all[1][0]; }",
        ),
        (
            "let LIMIT = 3; fn f() -> int { return LIMIT + LIMIT; }",
            "let LIMIT: int = 3; fn f() -> int { return LIMIT + LIMIT; }",
        ),
    ];
    for (before, after) in cases {
        assert_eq!(fixed(before), after);
        let left = limits(&format!("{DECLARATIONS}{after}"), &Settings::default());
        assert!(left.is_empty(), "{after}");
    }
}

#[test]
fn nothing_is_fixed_where_the_meaning_could_change() {
    let cases = [
        // The arm would end after the `let`.
        "fn f() -> Result<int, string> { let mut n = 0; match n { _ => n = one()?, } return one(); }",
        // `0.0 - 0.0` is not `-0.0`.
        "fn f(a: float, b: float) -> float { return a * -b; }",
        // The operand would be parted from its parentheses.
        "fn f() -> Result<int, string> { let mut n = 0; n = (one()?); return one(); }",
    ];
    for source in cases {
        assert_eq!(fixed(source), source);
    }
}

#[test]
fn a_limit_is_a_warning_for_a_newer_sfn_and_in_dead_code() {
    let consequences = |source, is_newer| {
        let settings = Settings {
            dialect: if is_newer {
                Dialect::Patched
            } else {
                Dialect::Tried
            },
            ..Settings::default()
        };
        Vec::from_iter(limits(source, &settings).iter().map(|it| it.consequence))
    };
    let dropped = "fn f(n: int) { n = 1; n = 2; }";
    assert_eq!(consequences(dropped, false), [Consequence::Misbehaves]);
    assert_eq!(consequences(dropped, true), [Consequence::Tolerated]);
    let dead = "fn f(n: int) { return; n = 1; }";
    assert_eq!(consequences(dead, false), [Consequence::Tolerated]);
    let kept = "fn f(n: int) -> int { return n * -1; }";
    assert_eq!(consequences(kept, false), [Consequence::Unbuildable]);
}

#[test]
fn what_goes_wrong_only_for_some_values_is_a_warning() {
    let named = "interface Named { fn name(self) -> int; }
        struct Cat implements Named { n: int; fn name(self) -> int { return 1; } }";
    let cases = [
        "fn f(c: Color?) -> boolean { return c == Color.Red; }",
        "fn f(r: Result<int | null, string>) { }",
        "fn g(n: int) { if n > 0 { throw \"no\"; } }
         fn f() -> int { let mut n = 1; try { n = 2; g(n); } catch (e) { } return n; }",
        "fn f(all: Cat[]) -> int { for cat in all { cat.n = 2; return cat.n; } return 0; }",
        "struct Box<T> { item: T; fn get(self) -> T { return self.item; } }
         fn count() -> Box<int> { return Box<int> { item: 4 }; }
         fn text() -> Box<string> { return Box<string> { item: \"a\" }; }
         fn f() -> string { return text().get(); }",
        "let mut kept: Named = Cat { n: 1 };",
        "fn f() -> int { return find_char(\"abc\", \"c\"); }",
        "fn f() -> int { let c: Named = Cat { n: 1 }; let all: Named[] = [c]; return all[0].name(); }",
    ];
    for case in cases {
        let text = format!("{DECLARATIONS}{named}\n{case}");
        let found = limits(&text, &Settings::default());
        let consequences = Vec::from_iter(found.iter().map(|it| it.consequence));
        assert_eq!(consequences, [Consequence::Tolerated], "{case}");
    }
}

#[test]
fn an_implementer_is_misread_only_in_a_module_without_a_function() {
    let consequences = |body: &str, rest: &str| {
        let text = format!(
            "interface Sized {{ fn size(self) -> int; }}
             struct Bag implements Sized {{ n: int; all: int[]; fn size(self) -> int {{ {body} }} }} {rest}"
        );
        Vec::from_iter(
            limits(&text, &Settings::default())
                .iter()
                .map(|it| it.consequence),
        )
    };
    for body in [
        "return self.n * 2;",
        "let n = 1; return n;",
        "self.all.push(1); return 1;",
    ] {
        assert_eq!(consequences(body, ""), [Consequence::Unbuildable], "{body}");
        assert_eq!(consequences(body, "fn other() { }"), [], "{body}");
    }
    assert_eq!(consequences("return self.n * self.n;", ""), []);
}

#[test]
fn a_file_with_tests_finds_the_methods_of_modules_that_it_does_not_import() {
    let codes = |opening: &str| {
        let text = format!(
            "import {{ make }} from \"./maker\"; {opening} {{ let p = make(); p.twice(); }}"
        );
        let program = MemoryProgram::new([
            ("main", text.as_str()),
            (
                "maker",
                "import { P } from \"./point\"; export fn make() -> P { return P { x: 1 }; }",
            ),
            (
                "point",
                "export struct P { x: int; fn twice(self) -> int { return self.x * 2; } }",
            ),
        ]);
        let (nodes, types) = (sfnd_syntax::Arena::new(), Arena::default());
        let semantics = Semantics::of(&types, sfnd_syntax::parse(&nodes, &text).module, &program);
        let found = sfnd_profile::check(&text, &semantics, &[], &Settings::default());
        Vec::from_iter(found.iter().map(|it| it.diagnostic.code.as_str()))
    };
    assert_eq!(codes("fn main()"), ["D0448"]);
    assert_eq!(codes("test \"twice\""), [""; 0]);
}
