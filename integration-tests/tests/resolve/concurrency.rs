//! No union: an answer does not depend on who else asked, or when.

use std::thread;

use serde_json::Value;
use sfnd_test_support::sandbox;

const CAPSULES: usize = 12;

#[test]
fn concurrent_clients_each_get_the_answer_of_their_entry_alone() {
    let sandbox = sandbox!("-- workspace.toml --\n[workspace]\nmembers = ['libs/*']\n");
    for index in 0..CAPSULES {
        let write = |file: &str, text: String| sandbox.write(format!("libs/{index}/{file}"), text);
        write("capsule.toml", format!("[capsule]\nname = 'acme/n{index}'"));
        let below = format!("import {{ show as lower }} from \"acme/n{}\";", index / 2);
        write(
            "src/mod.sfn",
            format!("{below}\nexport fn show(p{index}: int) {{}}"),
        );
        write(
            "tests/a_test.sfn",
            format!("import {{ show }} from \"acme/n{index}\";"),
        );
    }
    let entries =
        Vec::from_iter((0..CAPSULES).map(|index| format!("libs/{index}/tests/a_test.sfn")));
    let ask = |mode: &str, chosen: &[usize]| -> Vec<Value> {
        let chosen = chosen.iter().map(|index| entries[*index].as_str());
        sandbox
            .run(
                ["resolve", "--json", "--for", "test", mode]
                    .into_iter()
                    .chain(chosen),
            )
            .json_lines()
    };
    let alone = Vec::from_iter((0..CAPSULES).flat_map(|index| ask("--no-daemon", &[index])));
    assert_eq!(alone[7]["bindings"][0]["signature"], "fn show(p7: int)");

    thread::scope(|scope| {
        for seed in 0..8 {
            let (ask, alone) = (&ask, &alone);
            scope.spawn(move || {
                let mut order = Vec::from_iter(0..CAPSULES);
                fastrand::Rng::with_seed(seed).shuffle(&mut order);
                for batch in order.chunks(seed as usize + 1) {
                    let expected = Vec::from_iter(batch.iter().map(|index| alone[*index].clone()));
                    assert_eq!(ask("--require-daemon", batch), expected);
                }
            });
        }
    });
    assert_eq!(
        sandbox.run(["status", "--json"]).json()["files_parsed"],
        2 * CAPSULES
    );
}
