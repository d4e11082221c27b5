//! `sfnd explain`.

use sfnd_test_support::sandbox;

#[test]
fn a_code_is_explained_with_its_example_in_either_case() {
    let sandbox = sandbox!();
    let run = sandbox.run(["explain", "E0502"]).exits(0);
    assert!(
        run.stdout.starts_with("E0502  ") && run.stdout.contains("\n    let retries: int = ;\n"),
        "{run:?}"
    );
    assert_eq!(sandbox.run(["explain", "e0502"]), run);
}

#[test]
fn without_a_code_all_are_listed() {
    let listed = sandbox!().run(["explain"]).exits(0).stdout;
    for code in ["D0104", "D0202", "E0400", "E0901", "W0210"] {
        assert!(listed.lines().any(|line| line.starts_with(code)), "{code}");
    }
}

#[test]
fn each_code_of_the_generator_is_explained() {
    let sandbox = sandbox!();
    let listed = sandbox.run(["explain"]).exits(0).stdout;
    for number in 1001..=1022 {
        assert!(listed.contains(&format!("\nE{number}  ")), "{number}");
    }
    assert!(
        sandbox
            .run(["explain", "E1009"])
            .exits(0)
            .stdout
            .contains("`as float`")
    );
}

#[test]
fn an_unknown_code_is_a_usage_error() {
    assert!(
        sandbox!()
            .run(["explain", "E9999"])
            .exits(2)
            .stderr
            .contains("no code \"E9999\"")
    );
}
