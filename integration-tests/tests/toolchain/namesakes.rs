//! In a built program, a name means what its import says.

use sfnd_test_support::Txtar;

use crate::project::Project;

/// Within what the stand-in reads. Like `sfn`, it takes the first that it is shown of each name.
const NAMESAKES: &str = r#"
-- first.sfn --
struct Node { other: int; id: int; }
export let size: int = 1;
fn connect() -> int { return 2; }
export fn open(n: int) -> int { return n + 10; }
export fn near() -> Node { return Node { other: 3, id: 100 }; }
-- second.sfn --
export struct Node { id: int; other: int; }
export let size: int = 1000;
fn get() -> int { return 4; }
fn make() -> Node { return Node { id: 10000, other: 5 }; }
export { make as get };
-- barrel.sfn --
export { size, get as far } from "./second";
-- main.sfn --
import { open as connect, near } from "./first";
import { size, far } from "./barrel";
// gives a Node
fn main() ![io] { print("${connect(0) + near().id + size + far().id}"); }
"#;

pub fn recorded_cases(project_of: impl Fn(&Txtar) -> Project) {
    for (name, case) in Txtar::cases("namesakes") {
        let run = project_of(&case).sfnd("run main.sfn");
        assert_eq!(
            Some(&*run.stdout),
            case.file("prints"),
            "{name}: {}",
            run.stderr
        );
    }
}

#[test]
fn functions_constants_and_structs_are_told_apart() {
    let project = Project::new(NAMESAKES);
    assert_eq!(project.sfnd("run main.sfn").exits(0).stdout, "11110\n");
}

#[test]
fn an_edit_to_a_namesake_reaches_no_one_else() {
    let project = Project::new(NAMESAKES);
    project.sfnd("run main.sfn").exits(0);
    project.actions();
    project.edit("first.sfn", "size: int = 1;", "size: int = 2;");
    project.edit("first.sfn", "connect()", "connect(n: int)");
    assert_eq!(project.sfnd("run main.sfn").exits(0).stdout, "11110\n");
    assert!(project.actions().iter().all(|it| it.ends_with(" first")));
}

#[test]
fn a_name_with_two_meanings_is_refused_with_both() {
    let project = Project::new(NAMESAKES);
    project.edit("main.sfn", ", near }", ", near, size }");
    let said = project.sfnd("run main.sfn").exits(1).stderr;
    for part in [
        "error[D0603]: `size`",
        "main.sfn:2:10",
        "first.sfn:2:12",
        "second.sfn:2:12",
    ] {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn a_default_that_needs_another_parameter_is_refused_where_it_is_left_out() {
    let project = Project::new(NAMESAKES);
    project.edit("first.sfn", "open(n: int)", "open(n: int, m: int = n)");
    let said = project.sfnd("run main.sfn").exits(1).stderr;
    for part in ["error[D0603]", "main.sfn:4:28", "first.sfn:4:33"] {
        assert!(said.contains(part), "{said}");
    }
}
