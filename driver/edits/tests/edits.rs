use std::fs;
use std::path::Path;

use sfnd_edits::{Change, Error, write_all};
use sfnd_protocol::editor::{FileEdit, TextEdit, TextPoint, TextRange};

/// Writes the file, and gives the edit that makes its first `old` read `new`.
fn edit(path: &Path, text: &str) -> FileEdit {
    fs::write(path, text).unwrap();
    let start = text.find("old").unwrap() as u32;
    let [start, end] = [start, start + 3].map(|offset| TextPoint {
        offset,
        ..TextPoint::default()
    });
    FileEdit {
        path: path.to_str().unwrap().into(),
        digest: blake3::hash(text.as_bytes()).into(),
        edits: vec![TextEdit {
            range: TextRange { start, end },
            replacement: "new".into(),
        }],
    }
}

#[test]
fn only_the_edited_bytes_change() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a b.sfn");
    let change = Change::read(&edit(&path, "\u{feff}é\r\nold\r\nend")).unwrap();
    assert_eq!(
        change.diff("a b.sfn"),
        "--- a/a b.sfn\t\n+++ b/a b.sfn\t\n@@ -1,3 +1,3 @@\n \u{feff}é\r\n-old\r\n+new\r\n end\n\\ No newline at end of file\n"
    );
    write_all(&[change]).unwrap();
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        "\u{feff}é\r\nnew\r\nend"
    );
}

#[test]
fn one_file_that_has_changed_or_is_read_only_stops_all() {
    let directory = tempfile::tempdir().unwrap();
    let [first, second] = ["a", "b"].map(|name| directory.path().join(name));
    let edits = [edit(&first, "old"), edit(&second, "old")];
    let changes = edits.each_ref().map(|it| Change::read(it).unwrap());
    fs::write(&second, "old, and more").unwrap();
    assert!(matches!(Change::read(&edits[1]), Err(Error::Changed(_))));
    assert!(matches!(write_all(&changes), Err(Error::Changed(_))));
    assert_eq!(fs::read_to_string(&second).unwrap(), "old, and more");

    fs::write(&second, "old").unwrap();
    let mut permissions = fs::metadata(&second).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&second, permissions).unwrap();
    assert!(matches!(write_all(&changes), Err(Error::ReadOnly(_))));
    assert_eq!(fs::read_to_string(&first).unwrap(), "old");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| directory.path().join(name));
    symlink(&file, &link).unwrap();
    let edits = [edit(&file, "old"), edit(&link, "old")];
    fs::set_permissions(&file, fs::Permissions::from_mode(0o754)).unwrap();
    write_all(&edits.each_ref().map(|it| Change::read(it).unwrap())).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&link).unwrap(), "new");
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o754
    );
}
