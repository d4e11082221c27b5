use super::*;

const APP: &str = "fn one() -> u8 {\n    1\n}\n";
const WORKSPACE: [(&str, &str); 10] = [
    (
        "Cargo.toml",
        "[workspace.dependencies]\ndirect.path = 'direct'\ndeep.path = 'a/deep'\n\
         tool.path = 'tool'\nfixture.path = 'fixture'\nserde = '1'",
    ),
    (
        "app/Cargo.toml",
        "[dependencies]\ndirect.workspace = true\ntool.workspace = true\nserde.workspace = true\n\
         [dev-dependencies]\nfixture.workspace = true",
    ),
    ("app/src/lib.rs", APP),
    ("app/src/main.ll", "ret\nvoid\n"),
    (
        "direct/Cargo.toml",
        "[target.'cfg(unix)'.dependencies]\ndeep.workspace = true",
    ),
    ("direct/src/lib.rs", ""),
    ("a/deep/Cargo.toml", ""),
    ("a/deep/src/lib.rs", ""),
    ("tool/Cargo.toml", ""),
    ("fixture/Cargo.toml", ""),
];

/// Of `app`, in a new checkout where one file has this text.
fn edition_with(file: &str, text: &str) -> blake3::Hash {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in WORKSPACE.into_iter().chain([(file, text)]) {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let crates = crates::with_dependencies(&root.path().join("app"), &["tool"]).unwrap();
    digest(&Vec::from_iter(crates.iter().map(|it| it.join("src")))).unwrap()
}

#[test]
fn code_that_the_crate_runs_changes_its_edition() {
    let before = edition_with("app/src/lib.rs", APP);
    for (file, text) in [
        ("app/src/lib.rs", &*APP.replace('1', "2")),
        ("app/src/lib.rs", &format!("#[cfg(not(test))]\n{APP}")),
        (
            "app/src/lib.rs",
            &format!("#[cfg(test)] use a; fn b() {{}} {APP}"),
        ),
        (
            "app/src/lib.rs",
            &format!("#[cfg(test)] mod a; fn b() {{}} {APP}"),
        ),
        ("app/src/main.ll", "ret\n"),
        ("app/src/new/mod.rs", "fn new() {}"),
        ("direct/src/lib.rs", APP),
        ("a/deep/src/lib.rs", APP),
    ] {
        assert_ne!(edition_with(file, text), before, "{file}: {text}");
    }
}

#[test]
fn nothing_else_does() {
    let before = edition_with("app/src/lib.rs", APP);
    for (file, text) in [
        ("app/src/lib.rs", &*APP.replace('\n', "\r\n")),
        (
            "app/src/lib.rs",
            "//! A.\n/// B.\nfn one()->u8{ /* C. */ 1 }",
        ),
        (
            "app/src/lib.rs",
            &format!("#[test]\n#[ignore]\nfn a() {{}}\n{APP}"),
        ),
        (
            "app/src/lib.rs",
            &format!("{APP}#[cfg(test)]\nmod tests {{ use a; }}"),
        ),
        ("app/src/main.ll", "ret\r\nvoid\r\n"),
        ("app/src/tests.rs", APP),
        ("app/src/.lib.rs.swp", "x"),
        ("app/tests/app.rs", APP),
        ("app/README.md", "x"),
        ("tool/src/lib.rs", APP),
        ("fixture/src/lib.rs", APP),
    ] {
        assert_eq!(edition_with(file, text), before, "{file}: {text}");
    }
}
