//! Against a real `sfn`, clang and linker.

use std::fs;
use std::path::Path;
use std::process::Command;

use sfnd_test_support::{Run, Txtar};

use crate::edits::series;
use crate::project::{Project, SHOP, case, summary, verdicts};
use crate::{audit, namesakes, parts};
use crate::{failures, verdicts};

macro_rules! real {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        #[cfg_attr(not(real_toolchain), ignore = "needs SFND_TOOLCHAIN")]
        fn $name() $body
    )*};
}

fn project(archive: &str) -> Project {
    Project::with_real_toolchain(&Txtar::parse(archive))
}

/// Other tests may be using the cache, so files may vanish on the way. That makes only misses.
fn copy_tree(from: &Path, to: &Path) {
    Run::of(Command::new("cp").arg("-a").args([from, to]));
}

real! {
    fn a_changed_constant_reaches_its_importers() {
        let project = Project::with_real_toolchain(&case("changed-constant-reaches-its-importers"));
        assert_eq!(project.output(), "110 10");
        project.edit("src/rates.sfn", "= 10", "= 25");
        assert_eq!(project.output(), "110 25");
    }

    fn a_filtered_run_does_not_hide_a_failure() {
        let project = Project::with_real_toolchain(&case("filtered-run-does-not-hide-a-failure"));
        assert_eq!(verdicts(&project.sfnd("test --json -k adds").exits(0)), ["total adds tax: pass"]);
        let run = project.sfnd("test --json --explain").exits(1);
        assert_eq!(verdicts(&run), ["total adds tax: pass", "rate is ten: pass", "broken on purpose: fail"]);
        assert_eq!(run.json_lines()[3]["assertion"]["line"], 4);
        assert_eq!(summary(&run)["cache"]["test_bin_hit_rate"].as_f64(), Some(1.0));
        assert!(!run.stderr.contains("lower"));
    }

    fn a_namesake_does_not_displace_a_builtin() {
        let project = Project::with_real_toolchain(&case("namesake-does-not-displace-a-builtin"));
        for (paths, passed) in [("tests/ints_test.sfn", 1), ("tests/show_test.sfn", 1), ("tests", 2)] {
            assert_eq!(summary(&project.sfnd(&format!("test --json {paths}")).exits(0))["passed"], passed);
        }
    }

    fn a_test_beyond_its_capabilities_is_refused() {
        let project = Project::with_real_toolchain(&case("test-beyond-its-capabilities-is-refused"));
        assert!(project.sfnd("test").exits(1).stderr.contains("E0403"));
    }

    fn an_abort_and_a_hang_spare_their_siblings() {
        failures::an_abort_and_a_hang_spare_their_siblings(&project(SHOP));
    }

    fn hooks_skips_and_durations() {
        let project = project(include_str!("fixtures/hooks.txtar"));
        let run = project.sfnd("test tests/order_test.sfn").exits(1);
        let printed = Vec::from_iter(run.stdout.lines().filter_map(|it| it.strip_prefix("> ")));
        assert_eq!(printed, ["set up", "before", "naps", "after", "before", "before", "before", "after", "tear down"]);

        let run = project.sfnd("test --json tests/order_test.sfn").exits(1);
        assert_eq!(verdicts(&run), ["naps: pass", "is skipped: declared", "fails: fail", r#"héllo \"you\": pass"#]);
        let events = run.json_lines();
        assert!(events[1]["duration_ms"].as_u64() >= Some(300));
        assert_eq!(events[2]["assertion"]["message"], "not today");

        let run = project.sfnd("test --json tests/hook_test.sfn tests/main_test.sfn tests/set_up_test.sfn").exits(1);
        assert_eq!(verdicts(&run), ["passes: pass", "is beside main: pass", "never starts: fail"]);
        let hooks = run.json_lines().into_iter().filter(|it| it["event"] == "hook");
        let hooks = Vec::from_iter(hooks.map(|it| format!("{} {}", it["hook"], it["test"])));
        assert_eq!(hooks, [r#""after_each" "passes""#, r#""before_all" """#]);
    }

    fn no_verdict_is_lost_or_made_up() {
        verdicts::an_exit_with_zero_fails_the_running_test(&project(SHOP));
        verdicts::tests_beside_a_main_run(&project(SHOP));
        verdicts::a_segfault_is_retried_only_on_request(&project(SHOP));
        verdicts::a_retry_erases_nothing(&project(SHOP));
        verdicts::output_neither_forges_nor_hides_a_verdict(&project(SHOP));

        let project = project(include_str!("fixtures/hooks.txtar"));
        assert!(project.sfnd("test tests/leaving_hook_test.sfn").exits(1).stdout.contains("HOOK FAIL: after_all"));
        let run = project.sfnd("test --json tests/meddling_test.sfn").exits(1);
        assert_eq!(verdicts(&run), ["catches its skip: fail", "forks: pass", "closes standard error: pass", "fails unheard: fail"]);
    }

    fn a_test_may_have_any_name() {
        let project = project(include_str!("fixtures/hooks.txtar"));
        assert_eq!(summary(&project.sfnd("test --json tests/names_test.sfn").exits(0))["passed"], 4);
    }

    fn snapshots_are_written_compared_and_updated() {
        let project = project(include_str!("fixtures/hooks.txtar"));
        project.sfnd("test tests/snapshot_test.sfn").exits(0);
        project.edit("tests/snapshot_test.sfn", "\"old\"", "\"new\"");
        project.sfnd("test tests/snapshot_test.sfn").exits(1);
        project.sfnd("test --update-snapshots tests/snapshot_test.sfn").exits(0);
        assert_eq!(fs::read_to_string(project.path("tests/__snapshots__/word.snap")).unwrap(), "new");
    }

    fn names_mean_what_their_imports_say() {
        let project = project(include_str!("fixtures/reach.txtar"));
        assert_eq!(Run::of(project.command("run").current_dir(project.path("app"))).exits(0).stdout, "2 20 7 42\n");
        assert_eq!(summary(&project.sfnd("test --json app").exits(0))["passed"], 3);
    }

    fn a_renamed_name_keeps_its_meaning() {
        let project = project(include_str!("fixtures/renamed.txtar"));
        assert_eq!(project.output(), "2 x! 3 y! 11 12 4");
        let run = project.sfnd("test --json").exits(1);
        assert_eq!(verdicts(&run), ["is right: pass", "is wrong: fail"]);
    }

    fn namesakes_are_told_apart() {
        namesakes::recorded_cases(Project::with_real_toolchain);
    }

    fn parts_share_what_their_module_does() {
        parts::what_a_module_shares_is_shared_by_its_parts(&project(include_str!("fixtures/parts.txtar")));
    }

    fn random_edits_give_the_same_warm_cold_and_whole() {
        parts::series(&project(""), 1, 8, true);
    }

    fn dropped_asserts_are_found() {
        audit::recorded_cases(Project::with_real_toolchain);
    }

    fn dropped_calls_and_branches_are_found() {
        audit::dropped_code(Project::with_real_toolchain);
    }

    fn each_failure_of_the_gallery_explains_itself() {
        crate::explanations::gallery();
    }

    fn the_compilers_message_is_shown() {
        let project = project(SHOP);
        project.edit("src/cart.sfn", "tax(5)", "tax(5, 6)");
        let said = project.sfnd("build").exits(1).stderr;
        assert!(said.contains("cannot compile src/cart.sfn") && said.contains("E0423"), "{said}");
        assert!(said.contains("--> src/cart.sfn:2:"), "{said}");
        assert!(project.sfnd("run src/rates.sfn").exits(1).stderr.contains("needs a `fn main`"));
    }

    fn incremental_equals_clean() {
        let mut project = project(SHOP);
        project.sfnd("build").exits(0);
        // The clean build may take the runtime from a cache that has never seen the edited modules.
        let pristine = project.root().with_file_name("pristine");
        let (own, copy) = (pristine.with_file_name("own"), pristine.with_file_name("copy"));
        let shared = project.cache.replace(own.clone()).unwrap();
        [&pristine, &own].into_iter().for_each(|to| copy_tree(&shared, to));
        fs::remove_dir_all(project.path("src")).unwrap();

        // A wrapper is another toolchain, whose IR is the same.
        let sfn = fs::canonicalize(std::env::var_os("SFND_TOOLCHAIN").unwrap()).unwrap();
        let runtime = sfn.ancestors().map(|it| it.join("runtime")).find(|it| it.is_dir()).unwrap();
        let change_toolchain = |project: &Project| {
            let wrapper = project.root().with_file_name("sfn");
            let script = r#"printf '#!/bin/sh\n# %s\nexec "%s" "$@"\n' "$2" "$1" > "$2" && chmod +x "$2""#;
            Run::of(Command::new("sh").args(["-c", script, "sh"]).args([&sfn, &wrapper])).exits(0);
            project.set_variables([("SFND_TOOLCHAIN", wrapper), ("SAILFIN_RUNTIME_ROOT", runtime.clone())]);
        };
        let build_cleanly = |project: &Project| {
            let _ = fs::remove_dir_all(&copy);
            copy_tree(&pristine, &copy);
            Run::of(project.command("build --no-daemon -o clean").env("SFND_CACHE_DIR", &copy)).exits(0);
        };
        series(&project, 1, 1, &change_toolchain, &build_cleanly);
    }
}
