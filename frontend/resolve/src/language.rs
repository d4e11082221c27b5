//! Notices when the language in use is newer than the one implemented here.

use semver::Version;
use sfnd_syntax::Diagnostic;

use crate::fault::{PRODUCER, code};
use crate::{Fault, Manifest, path};

/// The last minor version of `sfn` whose rules we implement.
const NEWEST: (u64, u64) = (0, 10);

pub(crate) fn newer_pin(path: &str, manifest: &Manifest) -> Option<Fault> {
    let pin = manifest.toolchain.sfn.as_ref()?;
    let diagnostic = newer("this asks for", pin.get_ref())?;
    Some(Fault::new(path, diagnostic.at(Manifest::span_of(pin))))
}

/// The toolchain is never run. Its installer names its directory after its version.
pub(crate) fn newer_toolchain(binary: &str) -> Option<Fault> {
    let mut directories = path::ancestors(binary).skip(1).take(2);
    let diagnostic = directories.find_map(|it| newer("the toolchain is", path::file_name(it)))?;
    Some(Fault::new(binary, diagnostic))
}

fn newer(subject: &str, version: &str) -> Option<Diagnostic> {
    let version = Version::parse(version).ok()?;
    let (major, minor) = NEWEST;
    ((version.major, version.minor) > NEWEST).then(|| {
        let message = format!("{subject} sfn {version}, and sfnd knows up to {major}.{minor}");
        Diagnostic::warning(code::NEWER_LANGUAGE, PRODUCER, message)
            .with_help("newer syntax may be reported as an error; `sfn check` has the last word")
    })
}
