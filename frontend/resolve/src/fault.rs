//! Findings about files, manifests and workspaces.

use std::sync::Arc;

use sfnd_syntax::{Diagnostic, Producer, Severity};

use crate::{FileError, path};

pub(crate) const PRODUCER: Producer = Producer::Import;

pub(crate) mod code {
    pub const UNREADABLE: &str = "D0101";
    pub const NOT_UTF8: &str = "D0102";
    pub const BAD_MANIFEST: &str = "D0103";
    pub const CAPSULE_NOT_FOUND: &str = "D0104";
    pub const SLUG_COLLISION: &str = "D0105";
    pub const DUPLICATE_MEMBER: &str = "D0106";
    pub const MEMBER_SKIPPED: &str = "D0107";
    pub const PROVIDER_CYCLE: &str = "D0108";
    pub const OLDER_LANGUAGE: &str = "D0109";
    pub const PROVIDERS_CLASH: &str = "D0110";
    pub const IMPORTED_TWICE: &str = "D0111";
    pub const NEWER_LANGUAGE: &str = "D0114";
    pub const MODULE_NOT_FOUND: &str = "E0430";
    pub const NAME_NOT_FOUND: &str = "E0431";
    pub const IMPLICIT_REEXPORT: &str = "E0600";
    pub const PRIVATE_CAPSULE: &str = "E0613";
    pub const IGNORED_LIBRARIES: &str = "E0627";
}

/// A diagnostic, and the file that its spans are in.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Fault {
    pub path: Arc<str>,
    pub diagnostic: Box<Diagnostic>,
}

impl Fault {
    pub fn new(path: impl Into<Arc<str>>, diagnostic: Diagnostic) -> Self {
        Self {
            path: path.into(),
            diagnostic: Box::new(diagnostic),
        }
    }

    pub fn unreadable(file: &str, error: &FileError) -> Self {
        let (code, span, help) = match error {
            FileError::Missing => (code::UNREADABLE, None, "check the spelling of the path"),
            FileError::NotAFile => (code::UNREADABLE, None, "name a source file instead"),
            FileError::NotASource => (code::UNREADABLE, None, "name a `.sfn` file or a directory"),
            FileError::NoSources => (
                code::UNREADABLE,
                None,
                "tests are named `*_test.sfn`, and sources `*.sfn`",
            ),
            FileError::LinkLoop => (code::UNREADABLE, None, "remove or repoint the link"),
            FileError::TooLarge { .. } => (code::UNREADABLE, None, "split it into modules"),
            FileError::Io(_) => (code::UNREADABLE, None, "make it readable, and try again"),
            FileError::NotUtf8 { at } => (code::NOT_UTF8, Some(*at), "save it as UTF-8"),
            FileError::BadManifest { at, .. } => (code::BAD_MANIFEST, *at, "correct the TOML"),
        };
        let message = format!("cannot read `{}`: {error}", path::file_name(file));
        let diagnostic = Diagnostic {
            span,
            ..Diagnostic::error(code, PRODUCER, message).with_help(help)
        };
        Self::new(file, diagnostic)
    }

    pub fn is_error(&self) -> bool {
        self.diagnostic.is_error()
    }

    pub(crate) fn into_warning(mut self) -> Self {
        self.diagnostic.severity = Severity::Warning;
        self
    }
}
