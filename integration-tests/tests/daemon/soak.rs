//! The short, seeded form of `sfnd-bench soak`.

use sfnd_test_support::soak::Soak;

use crate::rig::Rig;

#[test]
fn edits_and_kills_under_load_cause_no_wrong_answer_and_leave_nothing_behind() {
    let rig = Rig::new();
    let soak = Soak {
        sfnd: &|arguments| rig.sfnd(arguments),
        workspace: rig.root(),
        sources: &[rig.path("src/main.sfn"), rig.path("src/util.sfn")],
        clients: 8,
        queries: 600,
        kills: 10,
        seed: 6,
    };
    let report = soak.run().unwrap();
    assert_eq!(report.faults, Vec::<String>::new());
    assert_eq!((report.queries, report.kills), (600, 10));
}
