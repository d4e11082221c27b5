//! What a link reads, though its command line does not say so.

use std::fs;
use std::path::Path;
use std::process::Command;

use sfnd_test_support::{Run, Txtar};

use crate::project::{Project, SHOP};

fn asking_for(libraries: &str) -> Project {
    let project = Project::new(SHOP);
    let manifest = project.tool("../runtime/capsule.toml");
    let plain = fs::read_to_string(&manifest).unwrap();
    fs::write(&manifest, format!("{plain}link-libs = [{libraries}]\n")).unwrap();
    project
}

/// Writes a file twice. Each time the program must be linked again, and only once.
#[track_caller]
fn is_an_input(project: &Project, file: &Path) {
    let links = || {
        project.sfnd("build").exits(0);
        project.actions().contains(&"link".to_owned())
    };
    links();
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    for text in ["old", "new"] {
        fs::write(file, text).unwrap();
        assert!(links() && !links(), "{text} {file:?}");
    }
}

#[test]
fn the_members_of_a_thin_archive() {
    let project = asking_for(r#""-Llib", "-lthin""#);
    let header = |name: &str, size: usize| format!("{name:<48}{size:<10}`\n");
    let names = "../objects/a part.o/\n\n";
    let archive = [
        "!<thin>\n",
        &header("//", names.len()),
        names,
        &header("/0", 3),
    ];
    project.write("lib/libthin.a", archive.concat());
    is_an_input(&project, &project.path("objects/a part.o"));
}

#[test]
fn a_library_in_a_directory_of_the_linkers_own() {
    let project = asking_for(r#""-lextra""#);
    is_an_input(&project, &project.tool("built-in/libextra.a"));
}

#[test]
fn any_other_file_that_the_linker_says_it_read() {
    let project = Project::new(SHOP);
    is_an_input(&project, &project.tool("default script"));
}

#[test]
#[cfg_attr(not(real_toolchain), ignore = "needs SFND_TOOLCHAIN")]
fn a_real_linker_takes_a_changed_member_of_the_capsules_thin_archive() {
    let project = Project::with_real_toolchain(&Txtar::parse(SHOP));
    project.edit(
        "capsule.toml",
        "[build]",
        "[build]\nlink-libs = [\"-Lc\", \"-lanswer\"]",
    );
    project.write(
        "src/main.sfn",
        "extern fn answer() -> i64;\nfn main() ![io] { let n: i64 = answer(); print(\"${n}\"); }\n",
    );
    let run = |program, arguments: &str| {
        let mut command = Command::new(program);
        Run::of(
            command
                .args(arguments.split(' '))
                .current_dir(project.path("c")),
        )
        .exits(0);
    };
    for (linker, answer) in [("", 41), ("", 42), ("system", 42), ("system", 43)] {
        project.write(
            "c/answer.c",
            format!("long answer(void) {{ return {answer}; }}"),
        );
        run("clang", "-c answer.c");
        if !project.path("c/libanswer.a").exists() {
            run("ar", "rcsT libanswer.a answer.o");
        }
        project.set_variables([("SAILFIN_LINKER", linker.into())]);
        assert_eq!(project.output(), answer.to_string());
    }
}
