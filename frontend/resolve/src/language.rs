//! Notices when the language in use is not the one implemented here.

use std::sync::Arc;

use semver::Version;
use sfnd_syntax::Diagnostic;

use crate::fault::{PRODUCER, code};
use crate::manifest_warnings::warning;
use crate::{Fault, Manifest, path};

/// The first `sfn` with today's syntax. Before it, `{{ }}` interpolates.
const OLDEST: Version = Version::new(0, 8, 4);
/// The last minor version of `sfn` whose rules we implement.
const NEWEST: (u64, u64) = (0, 10);
/// The last `sfn` whose generated code was run.
const NEWEST_TRIED: Version = Version::new(0, 10, 4);
/// The kinds of release, from the least stable.
pub const CHANNELS: [&str; 4] = ["alpha", "beta", "rc", "stable"];

/// A toolchain whose version is known.
#[derive(Debug)]
pub(crate) struct Release {
    binary: Arc<str>,
    version: Version,
}

impl Release {
    /// The toolchain is never run. Its installer names its directory after its version.
    pub fn of(binary: &str) -> Option<Self> {
        let mut directories = path::ancestors(binary).skip(1).take(2);
        let version = directories.find_map(|it| version(path::file_name(it)))?;
        let binary = binary.into();
        Some(Self { binary, version })
    }
}

/// `pinned` is the manifest whose `[toolchain]` applies, with its path. A pin is only a floor, so
/// the later of it and the toolchain is what compiles the project.
pub(crate) fn unknown_language(
    pinned: Option<(&str, &Manifest)>,
    toolchain: Option<&Release>,
) -> Option<Fault> {
    let pin = pinned.and_then(|(path, manifest)| {
        let pin = manifest.toolchain.sfn.as_ref()?;
        Some((path, Manifest::span_of(pin), version(pin.get_ref())?))
    });
    match pin.filter(|(.., pin)| toolchain.is_none_or(|it| *pin >= it.version)) {
        Some((path, span, version)) => {
            let diagnostic = out_of_range("this asks for", &version)?.at(span);
            let diagnostic = match version < OLDEST {
                true => diagnostic.with_suggestion("if a later `sfn` builds it, raise the pin"),
                false => diagnostic,
            };
            Some(Fault::new(path, diagnostic))
        }
        None => {
            let Release { binary, version } = toolchain?;
            let diagnostic = out_of_range("the toolchain is", version)?;
            Some(Fault::new(binary.clone(), diagnostic))
        }
    }
}

/// `pinning` is the manifest whose `[toolchain]` applies.
pub(crate) fn is_newer_than_tried(pinning: &Manifest, toolchain: Option<&Release>) -> bool {
    let pin = pinning.toolchain.sfn.as_ref();
    pin.and_then(|it| version(it.get_ref()))
        .is_some_and(|it| it > NEWEST_TRIED)
        || toolchain.is_some_and(|it| it.version > NEWEST_TRIED)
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
    (*version < OLDEST || (version.major, version.minor) > NEWEST).then(|| {
        let (major, minor) = NEWEST;
        let message =
            format!("{subject} sfn {version}, and sfnd knows {OLDEST} to {major}.{minor}");
        Diagnostic::warning(code::UNKNOWN_LANGUAGE, PRODUCER, message)
            .with_help("findings may be wrong or missing; `sfn check` has the last word")
    })
}
