//! Shapes that would overflow the stack, or never finish if a rule cost a power of their size.

use sfnd_test_support::sandbox;

use crate::report::*;

fn codes(source: &str) -> Vec<String> {
    let sandbox = sandbox!();
    sandbox.write("main.sfn", source);
    let report = check(&sandbox, &[DAEMON, "main.sfn"]);
    assert_eq!(report, check(&sandbox, &[NO_DAEMON, "main.sfn"]));
    report.findings.into_iter().map(|it| it.code).collect()
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|n| line(n, n + 1) + "\n").collect()
}

#[test]
fn the_longest_chains_are_checked_to_their_ends() {
    let prefix =
        "struct Link { next: Link; task: Task<int>; fn step(self) -> Link { return self; } }";
    for (link, count) in [(".next", 990), (".step()", 495)] {
        let source = format!(
            "{prefix} fn f(l: Link) {{ let n = l{}.nope; }}",
            link.repeat(count)
        );
        assert_eq!(codes(&source), ["E0015"]);
    }
    let source = format!("{prefix} fn f() {{ let n = nope{}; }}", " + 1".repeat(990));
    assert_eq!(codes(&source), ["E0014"]);
}

#[test]
fn nested_loops_that_each_consume_a_task_finish() {
    let level = "let t = spawn fn() -> int { return 1; }; loop { await t; ";
    let source = format!("fn f() {{ {}{} }}", level.repeat(60), "}".repeat(60));
    assert_eq!(codes(&source), ["E0837"; 60]);
}

#[test]
fn types_that_recur_or_double_finish() {
    let aliases = lines(5000, |n, next| {
        format!("type A{n} = Pair<A{next}, A{next}>;")
    });
    let growth = lines(5000, |n, next| format!("let v{next} = v{n}.more;"));
    let source = format!(
        "struct Pair<L, R> {{ left: L; right: R; }}
        struct Grow<T> {{ more: Grow<Pair<T, T>>; task: Task<T>?; }}
        type A5000 = A0; {aliases}
        fn f(a: A0, v0: Grow<int>) {{ let n = v0.nope; {growth} }}"
    );
    assert_eq!(codes(&source), ["E0015"]);
}

#[test]
fn a_long_chain_of_task_makers_finishes() {
    let makers = lines(5000, |n, next| {
        format!("fn m{n}() -> Task<int> {{ return m{next}(); }}")
    });
    let source = format!("{makers} fn m5000() -> Task<int> {{ return m0(); }}");
    assert_eq!(codes(&source), [""; 0]);
}

#[test]
fn thousands_of_faulty_imports_finish() {
    let sandbox = sandbox!();
    sandbox.write(
        "base.sfn",
        lines(3000, |n, _| format!("fn name{n}() {{ }}")),
    );
    sandbox.write(
        "middle.sfn",
        lines(3000, |n, _| {
            format!("import {{ name{n} }} from \"./base\";")
        }),
    );
    let main = lines(3000, |n, _| {
        format!("import {{ name{n}, nmae{n} }} from \"./middle\"; fn f{n}() {{ name{n}(); }}")
    });
    sandbox.write("main.sfn", main);
    let findings = check(&sandbox, &[NO_DAEMON, "main.sfn"]).findings;
    assert_eq!(findings.len(), 6000);
    assert!(findings.iter().all(|it| it.code == "E0431" && it.is_error));
}
