//! What a link reads, though its command line does not say so.

use std::fs;
use std::path::Path;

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
