//! Programs that have lost their execute bit, as they do in a CI's archive.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use walkdir::WalkDir;

use crate::project::{Project, SHOP, summary};

fn strip_modes(directory: &Path) {
    let entries = WalkDir::new(directory).into_iter().flatten();
    for file in entries.filter(|it| it.file_type().is_file()) {
        fs::set_permissions(file.path(), fs::Permissions::from_mode(0o644)).unwrap();
    }
}

#[test]
fn those_in_the_cache_run_without_being_built_again() {
    let project = Project::new(SHOP);
    project.sfnd("test").exits(0);
    assert_eq!(project.output(), "123");
    strip_modes(&project.cache_root());
    project.actions();
    assert_eq!(summary(&project.sfnd("test --json").exits(0))["passed"], 3);
    assert_eq!(project.output(), "123");
    assert_eq!(project.actions(), [""; 0]);
}

#[test]
fn an_output_gets_it_back() {
    let project = Project::new(SHOP);
    project.sfnd("build -o build/shop").exits(0);
    strip_modes(&project.path("build"));
    project.sfnd("build -o build/shop").exits(0);
    assert_eq!(project.sfnd("run build/shop").exits(0).stdout, "123\n");
}
