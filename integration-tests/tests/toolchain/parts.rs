//! A module is lowered a few functions at a time and only as far as it is reached, to the same effect.

use fastrand::Rng;
use sfnd_test_support::Txtar;

use crate::project::{Project, SHOP, verdicts};

const FUNCTIONS: usize = 6;

fn lowered(project: &Project, command: &str) -> Vec<String> {
    let said = project
        .sfnd(&format!("{command} --explain"))
        .exits(0)
        .stderr;
    let lines = said.lines().filter_map(|it| it.split_once(": "));
    let emitted = lines.filter(|it| it.0.starts_with("lower ") || it.0.starts_with("stage "));
    let mut names = Vec::from_iter(emitted.map(|it| it.0.to_owned()));
    names.sort();
    names
}

#[test]
fn a_body_edit_stages_nothing_and_soon_lowers_one_function() {
    let project = Project::new(SHOP);
    assert_eq!(project.output(), "123");
    project.edit("src/cart.sfn", "tax(5)", "tax(6)");
    assert_eq!(
        lowered(&project, "run"),
        ["lower cart (price)", "lower cart (total)"]
    );
    project.edit("src/cart.sfn", "tax(6)", "tax(7)");
    assert_eq!(lowered(&project, "run"), ["lower cart (total)"]);
    assert_eq!(project.output(), "125");
}

#[test]
fn lines_above_a_test_lower_nothing_and_move_its_asserts() {
    let project = Project::new(SHOP);
    project.sfnd("test").exits(0);
    project.edit(
        "tests/cart_test.sfn",
        "test \"total",
        "\n// More.\n\ntest \"total",
    );
    // The audit would miss an assert that kept its old line, and have the file lowered whole.
    assert_eq!(lowered(&project, "test"), [""; 0]);
}

#[test]
fn only_build_lowers_what_nothing_reaches() {
    let project = Project::new(SHOP);
    // Valid, and beyond the stand-in.
    project.edit("src/rates.sfn", "return 0;", "return 2 * 3;");
    project.sfnd("test").exits(0);
    assert_eq!(project.output(), "123");
    assert!(!project.actions().iter().any(|it| it.contains("runtime")));
    for (command, code) in [
        ("build", 1),
        ("run --whole-modules", 1),
        ("test --whole-modules", 2),
    ] {
        assert!(
            project.sfnd(command).exits(code).stderr.contains("2 * 3"),
            "{command}"
        );
    }
}

#[test]
fn a_main_that_is_only_imported_is_reached() {
    let project = Project::new(SHOP);
    let entry = "import { main } from \"./main\";\n";
    project.write("src/start.sfn", entry);
    project.edit("src/main.sfn", "fn main", "export fn main");
    assert_eq!(project.sfnd("run src/start.sfn").exits(0).stdout, "123\n");
}

#[test]
fn a_second_target_adds_to_a_module_and_takes_nothing_from_the_first() {
    let project = Project::new(SHOP);
    let test =
        "import { unused } from \"../src/rates\";\ntest \"is zero\" { assert unused() == 0; }\n";
    project.write("tests/unused_test.sfn", test);
    project.edit("src/rates.sfn", "Price, tax }", "Price, tax, unused }");
    project.sfnd("test tests/rates_test.sfn").exits(0);
    let mut added = lowered(&project, "test tests/unused_test.sfn");
    added.retain(|it| it.contains("rates"));
    assert_eq!(added, ["lower rates (unused)"]);
    project.actions();
    project
        .sfnd("test --no-test-cache tests/rates_test.sfn")
        .exits(0);
    assert!(!project.actions().iter().any(|it| it.ends_with(" rates")));
}

#[test]
fn a_module_with_an_error_is_shown_whole_though_nothing_calls_it() {
    let project = Project::new(SHOP);
    project.edit("src/rates.sfn", "return 0;", "return nowhere();");
    assert!(
        project
            .sfnd("test")
            .exits(2)
            .stderr
            .contains("`nowhere` is undefined")
    );
}

#[test]
fn a_part_that_is_refused_is_reported_as_its_module_is() {
    let project = Project::new(SHOP);
    project.edit("src/rates.sfn", "cents + 1", "cents * 1");
    let said = project.sfnd("run --explain").exits(1).stderr;
    assert!(
        said.contains("lower rates: `sfn` refused a part of it"),
        "{said}"
    );
    assert_eq!(
        said.matches("`cents * 1` is undefined").count(),
        1,
        "{said}"
    );
}

#[test]
fn random_edits_give_the_same_warm_cold_and_whole() {
    for seed in 0..2 {
        series(&Project::with_stand_in(&Txtar::default()), seed, 8, false);
    }
}

#[derive(Clone, Default)]
struct Function {
    addend: i64,
    /// Of later ones, so that it ends.
    callees: Vec<usize>,
    lines_above: usize,
    /// It goes through a lambda and a method.
    is_roundabout: bool,
}

/// The functions lie in two modules, and `main` prints the first.
pub fn series(project: &Project, seed: u64, edits: usize, is_real: bool) {
    let (mut rng, mut functions) = (
        Rng::with_seed(seed),
        vec![Function::default(); 2 * FUNCTIONS],
    );
    (0..functions.len() - 1)
        .step_by(2)
        .for_each(|it| functions[it].callees = vec![it + 1]);
    functions[0].callees = vec![2, 5];
    for round in 0..edits {
        for _ in 0..rng.usize(1..4) {
            let place = rng.usize(..2 * FUNCTIONS - 1);
            let function = &mut functions[place];
            match rng.u8(..4) {
                0 => function.addend = rng.i64(1..1000),
                1 => function.callees = vec![rng.usize(place + 1..2 * FUNCTIONS); rng.usize(..3)],
                2 => function.lines_above = rng.usize(..3),
                _ => function.is_roundabout ^= is_real,
            }
        }
        write(project, &functions);
        let expected = format!("{}\n", value(&functions, 0));
        for how in ["", "--no-cache", "--whole-modules"] {
            let printed = project.sfnd(&format!("run {how} main.sfn")).exits(0).stdout;
            assert_eq!(printed, expected, "seed {seed}, round {round}, {how}");
        }
    }
}

fn value(functions: &[Function], place: usize) -> i64 {
    let called = functions[place]
        .callees
        .iter()
        .map(|it| value(functions, *it));
    functions[place].addend + called.sum::<i64>()
}

fn write(project: &Project, functions: &[Function]) {
    for (half, name) in ["first", "second"].into_iter().enumerate() {
        let names = |half: usize| {
            Vec::from_iter((0..FUNCTIONS).map(|it| format!("f{}", half * FUNCTIONS + it)))
                .join(", ")
        };
        let mut text = match half {
            0 => format!("import {{ {} }} from \"./second\";\n", names(1)),
            _ => String::new(),
        };
        if functions.iter().any(|it| it.is_roundabout) {
            text += "struct Box { n: int; fn get(self) -> int { return self.n; } }\n";
        }
        for (place, function) in functions
            .iter()
            .enumerate()
            .skip(half * FUNCTIONS)
            .take(FUNCTIONS)
        {
            let calls = String::from_iter(function.callees.iter().map(|it| format!(" + f{it}()")));
            let sum = format!("{}{calls}", function.addend);
            let body = match function.is_roundabout {
                true => format!(
                    "let n: int = {sum}; let add = fn(m: int) -> int {{ return n + m; }}; let held = Box {{ n: add(0) }}; return held.get();"
                ),
                false => format!("return {sum};"),
            };
            text += &format!(
                "{}fn f{place}() -> int {{ {body} }}\n",
                "\n".repeat(function.lines_above)
            );
        }
        project.write(
            format!("{name}.sfn"),
            text + &format!("export {{ {} }};\n", names(half)),
        );
    }
    let main = "import { f0 } from \"./first\";\nfn main() ![io] { print(\"${f0()}\"); }\n";
    project.write("main.sfn", main);
}

/// With a real toolchain, and `fixtures/parts.txtar`.
pub fn what_a_module_shares_is_shared_by_its_parts(project: &Project) {
    let expected = [
        "counts: pass",
        "adds: pass",
        "waits: pass",
        "finds a type: pass",
        "fails: fail",
    ];
    let mut outputs = Vec::new();
    for (edit, how) in [
        ("", ""),
        ("", "--whole-modules"),
        ("fn bump", ""),
        ("fn adder", ""),
        ("test \"fails", ""),
    ] {
        // Each edit gives one more function a process of its own.
        for file in ["shared.sfn", "shared_test.sfn"]
            .into_iter()
            .filter(|_| !edit.is_empty())
        {
            let text = std::fs::read_to_string(project.path(file)).unwrap();
            let edited = text
                .split_once(edit)
                .map(|it| [it.0, edit, &it.1.replacen('\n', " \n", 1)].concat());
            project.write(file, edited.unwrap_or(text));
        }
        let run = project
            .sfnd(&format!("test --json --explain {how}"))
            .exits(1);
        assert_eq!(verdicts(&run), expected, "{edit} {how}");
        assert_eq!(run.json_lines()[5]["assertion"]["line"], 19);
        assert!(
            !run.stderr.contains("lower shared:") || !how.is_empty(),
            "{}",
            run.stderr
        );
        outputs.push(project.sfnd(&format!("run {how} main.sfn")).exits(0).stdout);
    }
    assert_eq!(outputs, ["started\n12 7\n"; 5]);

    project.edit("shared.sfn", "fn uncalled() ![io]", "fn uncalled()");
    assert!(project.sfnd("test").exits(2).stderr.contains("E0400"));
}
