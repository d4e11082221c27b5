//! Which version of the language a project is written in.

use std::sync::Arc;

use semver::Version;
use sfnd_syntax::Diagnostic;

use crate::fault::{PRODUCER, code};
use crate::manifest_warnings::warning;
use crate::{Fault, Manifest, Setup, path};

/// The first `sfn` with today's syntax. Before it, `{{ }}` interpolates.
const OLDEST: Version = Version::new(0, 8, 4);
/// The last minor version of `sfn` whose rules we implement.
const NEWEST: (u64, u64) = (0, 12);
/// The last `sfn` whose generated code was run.
const NEWEST_TRIED: Version = Version::new(0, 10, 4);
/// The kinds of release, from the least stable.
pub const CHANNELS: [&str; 4] = ["alpha", "beta", "rc", "stable"];

/// The versions of `sfn` that we tell apart, from the oldest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    /// Up to 0.10.4, the last whose generated code was run. Also where no version is known.
    #[default]
    Tried,
    /// A later 0.10.
    Patched,
    V0_11,
    V0_12,
    /// Newer than any that we know.
    Unknown,
}

impl Dialect {
    pub fn of(version: &Version) -> Self {
        match (version.major, version.minor) {
            minor if minor > NEWEST => Self::Unknown,
            (0, 12) => Self::V0_12,
            (0, 11) => Self::V0_11,
            _ if *version > NEWEST_TRIED => Self::Patched,
            _ => Self::Tried,
        }
    }
}

/// A toolchain whose version is known.
#[derive(Debug)]
pub(crate) struct Release {
    binary: Arc<str>,
    version: Version,
}

impl Release {
    /// The toolchain is never run here. Unless the client has asked it for its version, that is the
    /// name of its directory, which the installer gives.
    pub fn of(setup: &Setup) -> Option<Self> {
        let binary = setup.toolchain.as_deref()?;
        let mut directories = path::ancestors(binary).skip(1).take(2);
        let version = (setup.toolchain_version.as_deref().and_then(version))
            .or_else(|| directories.find_map(|it| version(path::file_name(it))))?;
        let binary = binary.into();
        Some(Self { binary, version })
    }
}

/// The dialect of a project, and a warning if its version is not one that we know.
///
/// `pinned` is the manifest whose `[toolchain]` applies, with its path. A pin is only a floor, so
/// the later of it and the toolchain is what compiles the project.
pub(crate) fn in_force(
    pinned: Option<(&str, &Manifest)>,
    toolchain: Option<&Release>,
) -> (Dialect, Option<Fault>) {
    let pin = pinned.and_then(|(path, manifest)| {
        let pins = manifest.toolchain.pins();
        let pins = pins.filter_map(|it| Some((version(it.get_ref())?, Manifest::span_of(it))));
        pins.max().map(|(version, span)| (path, span, version))
    });
    let pin = pin.filter(|(.., pin)| toolchain.is_none_or(|it| *pin >= it.version));
    match (pin, toolchain) {
        (Some((path, span, version)), _) => {
            let warning =
                out_of_range("this asks for", &version).map(|it| match version < OLDEST {
                    true => it.with_suggestion("if a later `sfn` builds it, raise the pin"),
                    false => it,
                });
            (
                Dialect::of(&version),
                warning.map(|it| Fault::new(path, it.at(span))),
            )
        }
        (None, Some(Release { binary, version })) => {
            let warning = out_of_range("the toolchain is", version);
            (
                Dialect::of(version),
                warning.map(|it| Fault::new(binary.clone(), it)),
            )
        }
        (None, None) => (Dialect::default(), None),
    }
}

/// The parts of `[toolchain]` that ask for nothing, since `sfn` cannot read them either.
pub(crate) fn unusable_pins(manifest: &Manifest) -> impl Iterator<Item = Diagnostic> {
    let table = &manifest.toolchain;
    let given = |it: &&toml::Spanned<String>| !it.get_ref().is_empty();
    let pin = table
        .sfn
        .iter()
        .filter(given)
        .find(|it| version(it.get_ref()).is_none());
    let pin = pin.map(|pin| {
        warning(
            format!("`{pin}` is not a version, and is ignored"),
            Manifest::span_of(pin),
        )
        .with_help("write the oldest `sfn` that will do, such as `0.10.4`")
    });
    let channel = table
        .channel
        .iter()
        .filter(given)
        .find(|it| !CHANNELS.contains(&it.get_ref().as_str()));
    let channel = channel.map(|name| {
        warning(
            format!("`{name}` is not a channel, and is ignored"),
            Manifest::span_of(name),
        )
        .with_help(format!("write one of: {}", CHANNELS.join(", ")))
    });
    pin.into_iter().chain(channel)
}

/// As `sfn` reads one: `v0.10.9` is `0.10.9`.
pub fn version(text: &str) -> Option<Version> {
    Version::parse(text.strip_prefix(['v', 'V']).unwrap_or(text)).ok()
}

fn out_of_range(subject: &str, version: &Version) -> Option<Diagnostic> {
    let (code, help) = match Dialect::of(version) {
        Dialect::Unknown => (
            code::NEWER_LANGUAGE,
            "what that version may allow is only a warning; `sfn check` has the last word",
        ),
        _ if *version < OLDEST => (
            code::OLDER_LANGUAGE,
            "findings may be wrong or missing; `sfn check` has the last word",
        ),
        _ => return None,
    };
    let (major, minor) = NEWEST;
    let message = format!("{subject} sfn {version}, and sfnd knows {OLDEST} to {major}.{minor}");
    Some(Diagnostic::warning(code, PRODUCER, message).with_help(help))
}
