//! Each example of a fault of `sfn`'s code generator goes wrong, and what it advises works.

use sfnd_profile::catalogue::entries;
use sfnd_test_support::Txtar;

use crate::project::Project;

#[test]
#[cfg_attr(not(real_toolchain), ignore = "needs SFND_TOOLCHAIN")]
fn each_probe_passes_and_each_limit_is_real() {
    let project = Project::with_real_toolchain(&Txtar::parse(""));
    let run = project.sfnd("doctor --toolchain --json");
    let mut lines = run.json_lines().split_off(1);
    let limits = entries().iter().filter(|it| it.instead.is_some());
    let faults = lines.iter().filter(|it| it["kind"] == "fault");
    assert_eq!(faults.count(), limits.count());
    lines.retain(|it| it["status"] != "passed" && it["status"] != "holds");
    assert!(lines.is_empty(), "{lines:#?}");
    run.exits(0);
}

#[test]
#[cfg_attr(not(real_toolchain), ignore = "needs SFND_TOOLCHAIN")]
fn the_advice_for_each_limit_works() {
    let mut wrong = Vec::new();
    for (entry, instead) in entries().iter().filter_map(|it| Some((it, it.instead?))) {
        let project = Project::with_real_toolchain(&Txtar::parse(""));
        for (path, text) in &entry.example {
            project.write(path, text);
        }
        project.write("main.sfn", instead);
        let run = project.sfnd("run --no-daemon main.sfn");
        if run.code != Some(0) || Some(run.stdout.trim()) != entry.prints() {
            wrong.push(format!("{}: {}{}", entry.code, run.stdout, run.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
