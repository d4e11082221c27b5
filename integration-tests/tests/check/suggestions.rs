//! The places, help and edits that come with findings.

use serde_json::Value;
use sfnd_test_support::{Run, sandbox};

use crate::report::*;

fn run(source: &str, flags: &[&str]) -> Run {
    let sandbox = sandbox!();
    sandbox.write("main.sfn", source);
    sandbox.run(["check", NO_DAEMON, "main.sfn"].iter().chain(flags))
}

fn events(source: &str) -> Vec<Value> {
    items(&run(source, &["--json"]).json()["events"]).to_vec()
}

#[test]
fn a_suggested_edit_mends_the_program() {
    let repairs = [
        ("fn f() { print(1); }", "fn f() ![io.console] { print(1); }"),
        (
            "fn f(n: int) { for i in 0..n { f(i); } }",
            "fn f(n: int) { for i in 0..n { f(i as int); } }",
        ),
        (
            "fn f(n: int) { for i in 0..n { f(2 * (i + 1)); } }",
            "fn f(n: int) { for i in 0..n { f(2 * ((i as int) + 1)); } }",
        ),
        (
            "fn f(n: int) { for i in 0..9 { if i < n { } } }",
            "fn f(n: int) { for i in 0..9 { if (i as int) < n { } } }",
        ),
        ("fn f() ![] { sleep(1); }", "fn f() ![clock] { sleep(1); }"),
        (
            "fn f() ![io] { sleep(1); }",
            "fn f() ![io, clock] { sleep(1); }",
        ),
        (
            "fn f(n: int) -> string { return \"é {{ n }}\"; }",
            "fn f(n: int) -> string { return \"é ${n}\"; }",
        ),
    ];
    for (broken, mended) in repairs {
        let edit = &events(broken)[0]["suggestion"]["edits"][0];
        let offset = |key: &str| edit[key].as_u64().unwrap() as usize - 1;
        let mut edited = broken.to_owned();
        edited.replace_range(
            offset("start_column")..offset("end_column"),
            text(&edit["replacement"]),
        );
        assert_eq!(edited, mended);
        assert_eq!(events(mended), Vec::<Value>::new());
    }
}

#[test]
fn a_forgotten_semicolon_is_offered_only_where_it_ends_a_statement() {
    let edit = |source| events(source)[0]["suggestion"]["edits"][0].clone();
    let offered = edit("fn f() -> int {\n    let n = 1 // one\n    return n;\n}");
    assert_eq!(
        (
            &offered["start_line"],
            &offered["start_column"],
            text(&offered["replacement"])
        ),
        (&2.into(), &14.into(), ";")
    );
    assert_eq!(
        edit("fn f(n: int) { for i in 0..n { f(i * 0.5); } }"),
        Value::Null
    );
    assert_eq!(edit("fn f() { let n = 1 2; }"), Value::Null);
    assert_eq!(edit("fn f() { if true\n false { } }"), Value::Null);
    assert_eq!(edit("fn f() { f(1\n 2); }"), Value::Null);
}

#[test]
fn a_habit_from_another_language_is_answered_with_ours() {
    for (source, help) in [
        ("fn f() { const n = 1; }", "with `let`"),
        ("fn f() { if true and false { } }", "`&&`"),
        ("fn f() { if true { } elif false { } }", "`else if`"),
        ("fn f(mut n: int) { n++; }", "`+= 1`"),
        ("fn f() { let g = Gear::Low; }", "`.` for `::`"),
        ("fn f() { let r = Ok(1); }", "`Result.Ok { value"),
        ("fn f() { for i in 0..=3 { } }", "`a..b + 1`"),
        ("fn f(mut n: int) { n %= 2; }", "`a = a % b`"),
        (
            "fn f(n: int) { match n { _ => assert n == 1, } }",
            "only in braces",
        ),
        (
            "fn f(n: int) { loop { match n { _ => break, } } }",
            "`{ break; }`",
        ),
        ("fn f() { let n = 0xFF; }", "in decimal"),
        (
            "fn f() { let s = \"${g(\"a\")}\"; }",
            "cannot hold a string literal",
        ),
        (
            "fn f(x: int) { let p = P { x, y: 1 }; }",
            "`Point { x: x }`",
        ),
        (
            "fn f(y: int) { let p = P { x: 1, y }; }",
            "`Point { x: x }`",
        ),
        ("fn f() { let p = (1, 2); }", "no tuples"),
        ("fn f() { g(1, wide: true); }", "give them in order"),
        ("fn f() { #outer for i in 0..3 { } }", "no label"),
        ("fn f() { # note\n }", "starts with `//`"),
        ("pub fn f() { }", "write `export`"),
        ("fn f(): int { return 1; }", "follows `->`"),
        (
            "fn f() {\n    g(\"a);\n    g(\"b\");\n}",
            "this string runs past",
        ),
    ] {
        let shown = run(source, &[]).stderr;
        assert!(shown.contains(help), "{shown}");
    }
}

#[test]
fn an_invisible_character_is_named() {
    let shown = run("fn f() { let n = 1\u{a0}+ 2; }", &[]).stderr;
    assert!(
        shown.contains("found the invisible character U+00A0"),
        "{shown}"
    );
}

#[test]
fn a_misspelt_name_is_offered_the_nearest() {
    let mistakes = [
        ("fn f(width: int) -> int { return widht; }", "width"),
        ("fn open_door() { }\nfn f() { opendoor(); }", "open_door"),
        ("fn f(text: String) { }", "string"),
        (
            "struct Door { width: int; }\nfn f(d: Door) { d.wdth; }",
            "width",
        ),
        (
            "struct Door { fn open(self) { } }\nfn f(d: Door) { d.opn(); }",
            "open",
        ),
        (
            "enum Gear { Low, High }\nfn f() -> Gear { return Gear.Hihg; }",
            "High",
        ),
        ("fn f() ![clok] { }", "clock"),
    ];
    for (source, meant) in mistakes {
        let run = run(source, &[]).exits(1);
        let output = run.stdout + &run.stderr;
        assert!(
            output.contains(&format!("did you mean `{meant}`?")),
            "{output}"
        );
    }
    let run = run("fn f(width: int) -> int { return q; }", &[]).exits(1);
    assert!(!(run.stdout + &run.stderr).contains("did you mean"));
}

#[test]
fn columns_and_producers_are_those_of_sfn() {
    let source = "\
struct Door { width: int; }
fn f(mut a: Wall, d: Door, n: int, x: float) -> int {
    let b: string = (1);
    let c = d.height + n * x;
    fs.exists(b);
    return \"no\";
}
test \"t\" { assert true; }";
    let place = |event: &Value| {
        let (code, producer, primary) = (&event["code"], &event["producer"], &event["primary"]);
        format!(
            "{} {} {}:{}",
            text(code),
            text(producer),
            primary["line"],
            primary["column"]
        )
    };
    let expected = [
        "W0210 lint 8:12",
        "E0013 typecheck 2:6",
        "E0309 typecheck 3:21",
        "E0015 typecheck 4:15",
        "E0306 typecheck 4:24",
        "E0309 typecheck 6:5",
        "E0400 effect 5:5",
    ];
    assert_eq!(Vec::from_iter(events(source).iter().map(place)), expected);
}

#[test]
fn bare_asserts_can_be_allowed_and_effects_softened() {
    let sandbox = sandbox!("-- main.sfn --\ntest \"t\" ![magic] { assert true; print(1); }\n");
    let mut command =
        sandbox.command(["check", "--json", DAEMON, "--allow-bare-assert", "main.sfn"]);
    Run::of(&mut command).exits(1);
    let json = Run::of(command.env("SAILFIN_EFFECT_ENFORCE", "warning"))
        .exits(0)
        .json();
    let codes = items(&json["events"]).iter().map(|it| text(&it["code"]));
    assert_eq!(Vec::from_iter(codes), ["E0400", "E0404"]);
}
