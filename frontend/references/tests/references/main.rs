//! The references and the reachable asserts of `main.sfn`, in projects that are held in memory.

mod inspection;
mod project;

use project::Project;
use sfnd_references::{Generic, Operation, Receiver};
use sfnd_syntax::LineIndex;

const RUNTIME: &str = "
-- runtime/prelude.sfn --
struct Error { message: string; }
enum Result<T, E> { Ok { value: T }, Err { error: E } }
";

/// The lines of the asserts that can be reached must be those that are noted.
#[track_caller]
fn check_asserts(source: &str) {
    let project = Project::new(&format!("{source}{RUNTIME}"));
    let lines = LineIndex::new(&project.main().text);
    let asserts = project.references().asserts.into_iter().map(|it| {
        let note = match it.generic {
            None => "reached",
            Some(Generic::Function | Generic::Method(_)) => "in each copy",
        };
        (lines.position(it.span.start).0, note)
    });
    assert_eq!(Vec::from_iter(asserts), project.main().line_notes());
}

#[test]
fn asserts_are_found_in_every_kind_of_body() {
    check_asserts(
        r#"struct S { fn m(self) { assert a; } } //~ reached
        let f = fn() { assert a; }; //~ reached
        before_all { assert a; } //~ reached
        test "t" { assert a; assert b; } //~ reached, reached
        fn g() {
            // assert a;
            let s = "assert a;";
            return inner();
            fn inner() { assert a; } //~ reached
        }
        fn h(k: int) { match k { 1 => assert(a), _ => { } } } //~ reached"#,
    );
}

#[test]
fn an_assert_in_text_that_does_not_parse_may_be_reached() {
    check_asserts(
        "fn f(k: int) { match k { 1 => assert k == 1; } } //~ reached
        fn g() { repeat 3 times { assert a; } } //~ reached
        theory t { assert a; } //~ reached",
    );
}

#[test]
fn dead_code_needs_no_asserts() {
    check_asserts(
        r#"fn a() { return; assert x; let f = fn() { assert x; }; }
        fn b() { throw "no"; assert x; }
        fn c() { loop { continue; assert x; } assert x; }
        fn d() { while true { loop { break; } } assert x; }
        fn e() { loop { if x { break; } } assert x; } //~ reached
        fn f() { if false && x { assert x; } else if !false { return; } else { assert x; } assert x; }
        fn g() { if x { return; } assert x; } //~ reached
        fn h() { while false { assert x; } for i in xs { return; } assert x; } //~ reached
        fn i() { try { return; } catch (e) { assert x; return; } finally { assert x; } assert x; } //~ reached, reached
        fn j() { assert false; assert x; } //~ reached"#,
    );
}

#[test]
fn what_follows_a_match_is_dead_only_if_no_value_gets_past() {
    check_asserts(
        "enum K { A, B }
        fn a(k: K) { match k { K.A => return, K.B => return } assert x; }
        fn b(k: K) { match k { K.A => return } assert x; } //~ reached
        fn c(k: K) { match k { K.A => return, K.B if x => return } assert x; } //~ reached
        fn d(k: K) { match k { other => return, K.B => { assert x; } } assert x; }
        fn e(k: K) { match k { A => return, B => { assert x; } } } //~ reached
        fn f() { match g() { Result.Ok { value } => return, Result.Err { error } => return } assert x; }",
    );
}

#[test]
fn generic_code_counts_once_something_uses_it() {
    check_asserts(
        "fn used<T>(it: T) { assert x; through(it); } //~ in each copy
        fn through<T>(it: T) { assert x; } //~ in each copy
        fn unused<T>(it: T) { assert x; unused(it); }
        struct Cell<T> {
            fn get(self) { assert x; } //~ in each copy
            fn set(self) { assert x; }
        }
        fn main(cell: Cell<int>) { used(1); cell.get(); }",
    );
}

#[test]
fn calls_and_branches_are_traced_in_the_order_in_which_they_run() {
    let project = Project::new(
        r#"struct S { fn m(self) -> int { return g(1); } }
        fn g(n: int) -> int { return n; }
        fn generic<T>(it: T) { g(1); }
        fn allowed() { g(1); } // sfnd: allow D0604
        fn f(s: S, n: int = g(0)) {
            n = g(n);
            if g(s.m()) > 1 { print("${g(2)}"); } else if false { g(3); }
            for i in 0..n { match i { 1 => { return; g(4); }, _ => { } } }
            let g = fn(k: int) { while k > 0 { f(s); } };
            g(spawn fn() -> int { return 1; });
        }"#,
    );
    let (references, text) = (project.references(), &project.main().text);
    let traces = references.traces.iter().map(|trace| {
        let operations = trace
            .operations
            .iter()
            .map(|(operation, span)| match operation {
                Operation::Call(_) | Operation::MethodCall(_) => span.text(text),
                Operation::Condition => "if",
                Operation::Loop => "for",
                Operation::Arm => "arm",
            });
        (trace.declaration, Vec::from_iter(operations).join(" "))
    });
    let expected = [
        (Some(0), "g"),
        (Some(1), ""),
        (Some(4), "m g if g for arm arm"),
        (None, "if f"),
    ];
    assert_eq!(
        Vec::from_iter(traces),
        expected.map(|it| (it.0, it.1.to_owned()))
    );
}

#[test]
fn comments_strings_and_locals_mean_nothing() {
    let project = Project::new(
        r#"import { make as build } from "./barrel";
        // Node
        fn main(size: int) { let Kind = "Node ${build().id}"; print(Kind, size); }
-- barrel.sfn --
export { create as make } from "./a";
-- a.sfn --
struct Node { id: int; }
enum Kind { A }
export let size: int = 1;
export fn create() -> Node { return Node { id: 1 }; }"#,
    );
    assert_eq!(
        project.meanings(),
        ["main = main.sfn main", "build = a.sfn create"]
    );
}

#[test]
fn a_name_that_is_not_imported_is_sought_in_what_is() {
    let source = r#"import { } from "./a";
        fn main(e: Error) { let n = Node { id: 1 }; getpid(); number_to_string(1.5); }
-- a.sfn --
import { } from "./b";
struct Node { other: int; }
struct Error { code: int; }
fn number_to_string(n: int) { }
-- b.sfn --
export struct Node { id: int; }
extern fn getpid() -> i32;"#;
    let expected = [
        "Error = prelude.sfn Error",
        "Node = b.sfn Node",
        "getpid = b.sfn getpid",
    ];
    assert_eq!(
        Project::new(&format!("{source}{RUNTIME}")).meanings()[1..],
        expected
    );

    let ambiguous = Project::new(&source.replace("\nstruct Node", "\nexport struct Node"));
    assert_eq!(
        Vec::from_iter(ambiguous.references().clashes.iter().map(|it| &*it.name)),
        ["Node"]
    );
}

#[test]
fn a_signature_is_kept_apart_from_its_code() {
    let project = Project::new(
        "struct A { } struct B { } struct C { } let K: int = 1;
        fn f<T>(a: A, t: T = K, n: int = K, m: int = n, plain: int = 1) -> B[] { let c: C = C { }; }",
    );
    let references = project.references();
    let names =
        |list: &[u32]| Vec::from_iter(list.iter().map(|it| &*references.names[*it as usize].name));
    let function = &references.declarations[4];
    assert_eq!(
        (names(&function.signature), names(&function.body)),
        (vec!["A", "B"], vec!["C", "K", "n"])
    );
    let defaults = function.defaults.iter();
    let defaults = defaults.map(|it| {
        (
            it.parameter,
            it.standalone_type.is_some(),
            it.uses_parameter,
        )
    });
    assert_eq!(
        Vec::from_iter(defaults),
        [(1, false, false), (2, true, false), (3, false, true)]
    );
}

#[test]
fn what_must_be_renamed_comes_with_its_ranges() {
    let project = Project::new(
        r#"import { Node, Node as Leaf, K } from "./a";
export { make as K, make } from "./a";
//       ^^^^^^^^^^^ displaced
fn f(K: Leaf) -> int { return K.next().size(); }
//   ^ shadow
//      ^^^^ second name
//                            ^ shadow
//                                    ^^^^^^ Node
-- a.sfn --
export struct Node { fn size(self) -> int { return 1; } fn next(self) -> Node { return self; } }
export let K: int = 1;
export fn make() { }"#,
    );
    let references = project.references();
    let mut found = Vec::from_iter(
        references
            .displaced_exports
            .iter()
            .map(|it| (*it, "displaced")),
    );
    for name in &references.names {
        found.extend(name.shadows.iter().map(|it| (*it, "shadow")));
        found.extend(name.respellings.iter().map(|it| (*it, "second name")));
    }
    for call in &references.method_calls {
        if let (Some(indirect), Receiver::Struct(owner)) = (call.indirect, &call.receiver) {
            found.push((indirect.joint, &owner.name));
        }
    }
    found.sort();
    let found = Vec::from_iter(found.into_iter().map(|(span, note)| (span.range(), note)));
    assert_eq!(found, project.main().range_notes());
}

#[test]
fn a_later_form_is_read_like_any_other() {
    let project = Project::new(&format!(
        "import {{ report, Cell, order }} from \"./c\";
        fn size() {{ }}
        @repr(C, size = 4) struct Own {{ n: i32; }}
        fn f(raw: *u8) {{ report(1, raw as *const Cell, order); }}
        export {{ f }}
-- c.sfn --
extern fn report(count: i32, ...) ![];
struct Cell {{ n: i32; }}
fn order() {{ }}{RUNTIME}"
    ));
    let references = project.references();
    assert!(!references.outline.is_damaged);
    assert_eq!(mentioned(&references, "f"), ["Cell", "order", "report"]);
    assert_eq!(mentioned(&references, "Own"), [""; 0]);
}

#[test]
fn every_word_of_syntax_that_we_do_not_know_is_a_name() {
    let references = Project::new(&format!(
        "fn initial() -> int {{ return 1; }}\nstruct Counter {{ n: int = initial(); }}{RUNTIME}"
    ))
    .references();
    assert!(references.outline.is_damaged);
    assert!(mentioned(&references, "Counter").contains(&"initial"));
}

/// Sorted.
fn mentioned<'r>(references: &'r sfnd_references::References, name: &str) -> Vec<&'r str> {
    let declaration = references
        .declarations
        .iter()
        .find(|it| it.name == name)
        .unwrap();
    let indices = declaration.signature.iter().chain(&declaration.body);
    let mut names = Vec::from_iter(indices.map(|it| references.names[*it as usize].name.as_str()));
    names.sort_unstable();
    names
}
