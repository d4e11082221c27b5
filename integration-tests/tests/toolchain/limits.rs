//! Each example of a fault of `sfn`'s code generator goes wrong, and what it advises works.

use std::path::Path;

use sfnd_profile::catalogue::entries;
use sfnd_test_support::{Run, Txtar, like};

use crate::project::Project;

#[test]
#[cfg_attr(not(real_toolchain), ignore = "needs SFND_TOOLCHAIN")]
fn each_limit_is_real_and_its_advice_works() {
    let sfn = std::env::var_os("SFND_TOOLCHAIN").unwrap();
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stock-cache");
    let mut wrong = Vec::new();
    for (entry, instead) in entries().iter().filter_map(|it| Some((it, it.instead?))) {
        let files = entry.example.iter();
        let archive: String = files
            .map(|(path, text)| format!("-- {path} --\n{text}\n"))
            .collect();
        let project = Project::with_real_toolchain(&Txtar::parse(&archive));
        let (_, expected) = instead.rsplit_once("// Prints: ").unwrap();
        let is_right = |run: &Run| run.code == Some(0) && run.stdout.trim() == expected;

        let stock = Run::of(
            like(&project.command(""), &sfn)
                .args(["run", "main.sfn"])
                .env("SAILFIN_BUILD_CACHE_DIR", &cache)
                .envs([("SAILFIN_TOOLCHAIN", "off"), ("SAILFIN_BOOTSTRAP", "off")]),
        );
        if is_right(&stock) {
            wrong.push(format!("{}: the example works", entry.code));
        }

        project.write("main.sfn", instead);
        let advised = project.sfnd("run --no-daemon main.sfn");
        if !is_right(&advised) {
            wrong.push(format!(
                "{}: {}{}",
                entry.code, advised.stdout, advised.stderr
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
