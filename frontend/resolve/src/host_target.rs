//! A runtime's `[targets.TRIPLE]` table for this machine, which amends its lists.

use std::mem;

use serde::Deserialize;
use toml::Spanned;

use crate::{FileError, Manifest};

pub(crate) const HOST: &str = match cfg!(target_arch = "aarch64") {
    true => "aarch64-unknown-linux-gnu",
    false => "x86_64-unknown-linux-gnu",
};

/// Those of the systems on which sfnd builds. The others are `sfn`'s to read.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Targets {
    #[cfg_attr(target_arch = "aarch64", serde(rename = "aarch64-unknown-linux-gnu"))]
    #[cfg_attr(
        not(target_arch = "aarch64"),
        serde(rename = "x86_64-unknown-linux-gnu")
    )]
    host: Option<Amendments>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Amendments {
    /// Each is `OLD=NEW`.
    sfn_sources_replace: Vec<Spanned<String>>,
    sfn_sources_add: Vec<String>,
    sfn_sources_drop: Vec<String>,
    ll_sources_add: Vec<String>,
    link_libs_add: Vec<Spanned<String>>,
    link_libs_drop: Vec<Spanned<String>>,
}

pub(crate) fn apply(manifest: &mut Manifest) -> Result<(), FileError> {
    let applies = cfg!(target_os = "linux") && manifest.is_kind("runtime");
    let Some(host) = manifest.targets.host.take().filter(|_| applies) else {
        return Ok(());
    };
    let build = &mut manifest.build;
    let gated = manifest.sfn_source_gates.values_mut().flatten();
    let replacements = host.sfn_sources_replace.iter().map(old_and_new);
    let replacements = replacements.collect::<Result<Vec<_>, _>>()?;
    // A replacement is needed whenever its original was.
    for source in build.sfn_sources.iter_mut().chain(gated) {
        if let Some((_, new)) = replacements.iter().find(|(old, _)| old == source) {
            *source = (*new).to_owned();
        }
    }
    for gated in manifest.sfn_source_gates.values_mut() {
        gated.retain(|it| !host.sfn_sources_add.contains(it));
    }
    amend(
        &mut build.sfn_sources,
        host.sfn_sources_add,
        &host.sfn_sources_drop,
    );
    amend(&mut build.ll_sources, host.ll_sources_add, &[]);
    amend(
        &mut build.link_libs,
        host.link_libs_add,
        &host.link_libs_drop,
    );
    Ok(())
}

fn old_and_new(entry: &Spanned<String>) -> Result<(&str, &str), FileError> {
    let pair = entry.get_ref().split_once('=');
    (pair.filter(|(old, new)| !old.is_empty() && !new.is_empty())).ok_or_else(|| {
        FileError::BadManifest {
            message: "a replacement is written `OLD=NEW`".to_owned(),
            at: Some(Manifest::span_of(entry)),
        }
    })
}

/// Each item is left in it once, at its first place.
fn amend<T: PartialEq>(list: &mut Vec<T>, added: Vec<T>, dropped: &[T]) {
    for item in mem::take(list).into_iter().chain(added) {
        if !dropped.contains(&item) && !list.contains(&item) {
            list.push(item);
        }
    }
}
