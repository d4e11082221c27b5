//! Random edits, typed a character at a time: the editor always shows what a new `check` finds.

use fastrand::Rng;

use crate::*;

const BURSTS: usize = 8;
const PHRASES: &[&str] = &[
    "let x = ",
    "line.",
    "total(",
    "\"${",
    "😀",
    "// é\n",
    "}",
    "{",
    "\r\n",
    "fn ",
    "/*",
    ";",
    "print(1);",
];

#[test]
fn diagnostics_equal_those_of_check_after_every_keystroke() {
    type_at_random(shop);
}

#[test]
fn and_so_they_do_in_a_version_that_we_do_not_know() {
    type_at_random(|| {
        let sandbox = shop();
        sandbox.write(
            "workspace.toml",
            "[workspace]\nmembers = ['app', 'libs/*']\n[toolchain]\nsfn = '0.99.0'\n",
        );
        sandbox
    });
}

fn type_at_random(project: fn() -> Sandbox) {
    let mut desk = Desk::new(project());
    // `check` reads a copy, so that the editor's text is never on its own disk.
    let copy = project();
    let mut findings = 0;
    for (seed, file) in [MAIN, CART, "libs/cart/tests/cart_test.sfn"]
        .into_iter()
        .enumerate()
    {
        let mut rng = Rng::with_seed(seed as u64);
        let (uri, original) = (desk.open(file), desk.read(file));
        let mut text = original.clone();
        for _ in 0..BURSTS {
            let mut cursor = text.floor_char_boundary(rng.usize(..=text.len()));
            let keys = match rng.bool() {
                true => Vec::from_iter(rng.choice(PHRASES).unwrap().chars().map(String::from)),
                false => vec![String::new(); rng.usize(1..4)],
            };
            // A line end is one key, and no cursor stands inside it.
            for key in keys.iter().filter(|it| *it != "\r") {
                let key = if key == "\n" && rng.bool() {
                    "\r\n"
                } else {
                    key
                };
                let boundary = |at: usize| at - usize::from(text[..at].ends_with('\r'));
                let end = boundary(cursor);
                let start =
                    boundary(text.floor_char_boundary(end.saturating_sub(key.is_empty().into())));
                let range = json!({ "start": position(&text, start), "end": position(&text, end) });
                desk.editor.edit(&uri, range, key);
                text.replace_range(start..end, key);
                cursor = start + key.len();

                let here = with(in_file(&uri), "position", position(&text, cursor));
                let method = rng.choice([
                    "completion",
                    "signatureHelp",
                    "hover",
                    "semanticTokens/full",
                ]);
                desk.ask(method.unwrap(), here);
                copy.write(file, &text);
                let shown = desk.editor.diagnostics(&uri);
                findings += shown.len();
                assert_eq!(
                    Vec::from_iter(shown.iter().map(summary)),
                    checked(&copy, file, &text),
                    "{text}"
                );
            }
        }
        desk.editor.close(&uri);
        copy.write(file, original);
    }
    assert!(findings > 20, "the edits broke too little");
}

fn summary(diagnostic: &Value) -> Value {
    let message = diagnostic["message"].as_str().unwrap().lines().next();
    json!([
        diagnostic["code"],
        diagnostic["severity"],
        diagnostic["range"]["start"],
        message
    ])
}

fn checked(sandbox: &Sandbox, file: &str, text: &str) -> Vec<Value> {
    let report = sandbox.run(["check", "--json", "--no-daemon", file]).json();
    let events = report["events"].as_array().unwrap().iter();
    let events = events.filter(|it| it["file_path"] == file && it["code"] != "W0210");
    Vec::from_iter(events.map(|event| {
        let number = |name: &str| event["primary"][name].as_u64().unwrap_or(1) as usize - 1;
        let line: usize = text
            .split_inclusive('\n')
            .take(number("line"))
            .map(str::len)
            .sum();
        let start = position(text, text.floor_char_boundary(line + number("column")));
        let severity = if event["severity"] == "error" { 1 } else { 2 };
        json!([
            event["code"],
            severity,
            start,
            event["message"].as_str().unwrap().lines().next()
        ])
    }))
}
