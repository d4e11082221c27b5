//! What a project asks of its `sfn`: a version, a channel, and for the compiler itself, a seed.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use sfnd_protocol::Target;
use sfnd_resolve::{CAPSULE_MANIFEST, CHANNELS, WORKSPACE_MANIFEST, decode, version};

use crate::Toolchain;
use crate::programs::COMPILER;

/// `sfn` looks for it in the working directory.
const BOOTSTRAP_MANIFEST: &str = "bootstrap.toml";

#[derive(Deserialize)]
struct Bootstrap {
    seed: Seed,
}

#[derive(Deserialize)]
struct Seed {
    version: String,
}

impl Toolchain {
    /// The `sfn` that a target's `[toolchain]` asks for, if this is not one.
    pub fn unmet_requirement(&self, target: &Target) -> Option<String> {
        let running = version(self.version())?;
        if let Some(pin) = target.pin.as_deref().and_then(version)
            && running.cmp_precedence(&pin).is_lt()
        {
            return Some(format!("sfn {pin} or later"));
        }
        if let Some(exact) = self.exact_version(target).filter(|it| !self.is_release(it)) {
            return Some(format!("sfn {exact}"));
        }
        // A stable release suits every channel, so only others cost a look at the manifests.
        let own = running.pre.split('.').next().filter(|it| !it.is_empty())?;
        let wanted = toolchain_key(target, "channel")?;
        let rank = |name: &str| CHANNELS.iter().position(|it| *it == name);
        (rank(own).unwrap_or(0) < rank(&wanted)?).then(|| format!("an sfn of the {wanted} channel"))
    }

    /// The one release that a target's `[toolchain] version` selects. Only a later `sfn` reads that.
    pub fn exact_version(&self, target: &Target) -> Option<String> {
        self.is_later().then(|| toolchain_key(target, "version"))?
    }

    /// Whether it is that release, or a build of it.
    pub fn is_release(&self, name: &str) -> bool {
        let both = version(self.version()).zip(version(name));
        both.is_some_and(|(own, named)| own.cmp_precedence(&named).is_eq())
    }

    /// Whether the target is the compiler, and its checkout has it built by one release that this is not.
    pub fn is_other_than_seed_of(&self, target: &Target) -> bool {
        let name = target.package.as_ref().and_then(|it| it.name.as_deref());
        let text = (name == Some(COMPILER)).then(|| read(Path::new(BOOTSTRAP_MANIFEST)));
        text.flatten().is_some_and(|text| {
            !toml::from_str(&text).is_ok_and(|it: Bootstrap| self.is_release(&it.seed.version))
        })
    }
}

/// The nearest capsule's, else the nearest workspace's.
fn toolchain_key(target: &Target, key: &str) -> Option<String> {
    let directories = Path::new(&target.path).ancestors().skip(1);
    [CAPSULE_MANIFEST, WORKSPACE_MANIFEST]
        .into_iter()
        .find_map(|name| {
            let text = directories.clone().find_map(|it| read(&it.join(name)))?;
            let manifest = text.parse::<toml::Table>().ok()?;
            let value = manifest.get("toolchain")?.get(key)?.as_str()?;
            (!value.is_empty()).then(|| value.to_owned())
        })
}

fn read(path: &Path) -> Option<String> {
    Some(decode(fs::read(path).ok()?).0)
}
