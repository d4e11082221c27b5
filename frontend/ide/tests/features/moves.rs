use sfnd_ide::Move;

use crate::memory::{Memory, absolute};

/// Each specifier that changes, as `file: new`.
fn moved(fixture: &str, moves: &[(&str, &str)]) -> Vec<String> {
    let moves = Vec::from_iter(moves.iter().map(|it| Move {
        from: absolute(it.0),
        to: absolute(it.1),
    }));
    let memory = Memory::new(fixture);
    let files = memory
        .ask(|workspace, _| workspace.move_files(&moves))
        .unwrap();
    let edits = files
        .iter()
        .flat_map(|file| file.edits.iter().map(move |it| (&file.path, it)));
    let show = |(path, edit): (&sfnd_resolve::AbsolutePath, &sfnd_ide::Edit)| {
        let old = memory.show(&sfnd_ide::Location {
            path: path.clone(),
            span: edit.span,
        });
        format!("{old} -> {}", edit.replacement)
    };
    edits.map(show).collect()
}

const LOOSE: &str = r#"import { a } from "./a";
import { a as b } from "./a.sfn";
export { c } from "./lib";
-- a.sfn --
import { c } from "./lib/mod";
-- lib/mod.sfn --
export { c } from "./c";
-- lib/c.sfn --
fn c() { }
"#;

#[test]
fn a_moved_file_and_its_importers_keep_their_spelling() {
    assert_eq!(
        moved(LOOSE, &[("a.sfn", "x/y/b.sfn")]),
        [
            "a.sfn:1 ./lib/mod -> ../../lib/mod",
            "main.sfn:1 ./a -> ./x/y/b",
            "main.sfn:2 ./a.sfn -> ./x/y/b.sfn"
        ]
    );
    assert_eq!(
        moved(LOOSE, &[("lib", "core")]),
        [
            "a.sfn:1 ./lib/mod -> ./core/mod",
            "main.sfn:3 ./lib -> ./core"
        ]
    );
    assert_eq!(moved(LOOSE, &[("lib/c.sfn", "lib/c/mod.sfn")]), [""; 0]);
}

#[test]
fn a_file_that_would_hide_a_directory_makes_its_importers_say_mod() {
    let edits = moved(LOOSE, &[("a.sfn", "lib.sfn")]);
    assert!(
        edits.contains(&"main.sfn:3 ./lib -> ./lib/mod".to_owned()),
        "{edits:?}"
    );
}

#[test]
fn imports_that_come_to_cross_capsules_go_by_name() {
    let fixture = r#"-- app/src/main.sfn --
import { a } from "./a";
import { b } from "me/geo/b";
-- app/src/a.sfn --
fn a() { }
-- geo/src/b.sfn --
fn b() { }
-- workspace.toml --
[workspace]
members = ["app", "geo"]
-- app/capsule.toml --
[capsule]
name = "me/app"
-- geo/capsule.toml --
[capsule]
name = "me/geo"
"#;
    assert_eq!(
        moved(fixture, &[("app/src/a.sfn", "geo/src/a.sfn")]),
        ["app/src/main.sfn:1 ./a -> me/geo/a"]
    );
    assert_eq!(
        moved(fixture, &[("geo/src/b.sfn", "geo/src/x/b.sfn")]),
        ["app/src/main.sfn:2 me/geo/b -> me/geo/x/b"]
    );
    assert_eq!(
        moved(fixture, &[("geo/src/b.sfn", "app/src/b.sfn")]),
        ["app/src/main.sfn:2 me/geo/b -> ./b"]
    );
    assert_eq!(moved(fixture, &[("geo", "libs/geo")]), [""; 0]);
}
