//! `file:` URIs, and the paths by which the editor and the daemon know one file.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// A path as the editor spells it, and with its links resolved, as the daemon does.
#[derive(Debug, Clone)]
pub struct Spelling {
    pub editor: PathBuf,
    pub real: PathBuf,
}

/// `None` if it is not a file's.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    decode(uri, cfg!(windows))
        .map(PathBuf::from)
        .filter(|it| it.is_absolute())
}

fn decode(uri: &str, has_drives: bool) -> Option<String> {
    let (scheme, rest) = uri.split_once(':')?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    let path = percent_decode_str(path).decode_utf8().ok()?;
    let path = match (host, path.as_bytes()) {
        ("" | "localhost", [b'/', drive, b':', ..]) if has_drives => {
            format!("{}{}", char::from(*drive).to_ascii_uppercase(), &path[2..])
        }
        ("" | "localhost", _) => path.into_owned(),
        _ if has_drives => format!("//{host}{path}"),
        _ => return None,
    };
    scheme.eq_ignore_ascii_case("file").then_some(path)
}

pub fn from_path(path: &Path) -> String {
    let mut text = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        text = text.replace('\\', "/");
    }
    let encoded = utf8_percent_encode(&text, ESCAPED).to_string();
    match path.components().next() {
        Some(Component::Prefix(_)) if text.starts_with("//") => format!("file:{encoded}"),
        Some(Component::Prefix(_)) => format!("file:///{}", encoded.replacen("%3A", ":", 1)),
        _ => format!("file://{encoded}"),
    }
}

/// With the links in its directories resolved. Neither it nor they need exist.
pub fn real_path(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(directory), Some(name)) => real_directory(directory).join(name),
        _ => path.to_owned(),
    }
}

fn real_directory(directory: &Path) -> PathBuf {
    let resolved = directory.ancestors().find_map(|ancestor| {
        let mut real = dunce::canonicalize(ancestor).ok()?;
        real.extend(directory.strip_prefix(ancestor).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| directory.to_owned())
}

impl Spelling {
    /// Of the highest directory through which the editor reaches this one: the link, if there is one.
    pub fn above(directory: &Path) -> Self {
        let (mut editor, mut real) = (directory.to_owned(), real_directory(directory));
        while editor != real
            && editor.file_name() == real.file_name()
            && editor.parent().map(real_directory).as_deref() == real.parent()
            && editor.pop()
        {
            real.pop();
        }
        Self { editor, real }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn every_spelling_of_a_uri_is_one_path() {
        let path = Path::new("/a b/é#:.sfn");
        assert_eq!(from_path(path), "file:///a%20b/%C3%A9%23%3A.sfn");
        for uri in [
            "file:///a%20b/%c3%a9%23%3a.sfn",
            "FILE://localhost/a b/é%23:.sfn",
        ] {
            assert_eq!(to_path(uri).as_deref(), Some(path));
        }
        for uri in [
            "git:/a.sfn",
            "untitled:Untitled-1",
            "file:a.sfn",
            "file://",
            "",
        ] {
            assert_eq!(to_path(uri), None);
        }
    }

    #[test]
    fn a_drive_has_one_spelling() {
        for uri in [
            "file:///c%3A/a.sfn",
            "file:///C:/a.sfn",
            "file://localhost/c%3a/a.sfn",
        ] {
            assert_eq!(decode(uri, true).as_deref(), Some("C:/a.sfn"));
        }
        #[cfg(windows)]
        assert_eq!(from_path(Path::new(r"C:\a b.sfn")), "file:///C:/a%20b.sfn");
    }
}
