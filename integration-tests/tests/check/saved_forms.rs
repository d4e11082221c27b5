//! Sources and manifests as people really save them give the findings of clean ones.

use sfnd_test_support::Txtar;

use crate::report::*;

#[test]
fn crlf_changes_nothing() {
    findings_survive(|_, text| text.replace("\r\n", "\n").replace('\n', "\r\n"));
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    findings_survive(|_, text| format!("\u{feff}{}", text.trim_start_matches('\u{feff}')));
}

#[test]
fn tabs_change_nothing() {
    findings_survive(|_, text| text.replace("    ", "\t").replace(" = ", "\t=\t"));
}

#[test]
fn trailing_comments_change_nothing() {
    findings_survive(|path, text| {
        let marker = if path.ends_with(".sfn") { "//" } else { "#" };
        let comment = |line| format!("{line} {marker} it's \"noted\"; {{ café [\n");
        match text.contains("\"\"\"") {
            true => text.to_owned(),
            false => text.lines().map(comment).collect(),
        }
    });
}

fn findings_survive(save: impl Fn(&str, &str) -> String) {
    let cases = ["agree", "stock-faults", "rules"].map(Txtar::cases);
    for_each(cases.into_iter().flatten(), |_, case| {
        let answer = ["expect.json", "stock.json"]
            .into_iter()
            .find(|it| case.file(it).is_some());
        let entry = answer.map_or("main.sfn".into(), |it| recorded(case, it)["entry"].clone());
        let (sandbox, arguments) = (sandbox_of(case), [NO_DAEMON, text(&entry)]);
        let clean = check(&sandbox, &arguments);
        for (path, contents) in &case.files {
            sandbox.write(path, save(path, contents));
        }
        let saved = check(&sandbox, &arguments);
        (saved != clean).then(|| {
            format!(
                "[{}] became [{}]",
                shown(&clean.findings),
                shown(&saved.findings)
            )
        })
    });
}
