//! `capsule.toml`, `workspace.toml` and their lock files, as far as resolution reads them.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use sfnd_syntax::{Diagnostic, Name, Span};
use toml::de::{self, DeTable};
use toml::{Spanned, Value};

use crate::host_target::{self, Targets};
use crate::settings::ToolTable;
use crate::text::SUBSTITUTE;
use crate::{FileError, manifest_keys};

pub const CAPSULE_MANIFEST: &str = "capsule.toml";
pub const CAPSULE_LOCK: &str = "capsule.lock";
pub const WORKSPACE_MANIFEST: &str = "workspace.toml";
pub const WORKSPACE_LOCK: &str = "workspace.lock";

/// Any of the four files. They share no table but `[toolchain]` and `[tool]`, and unknown keys are ignored.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Manifest {
    pub capsule: CapsuleTable,
    pub build: BuildTable,
    capabilities: Option<CapabilitiesTable>,
    pub toolchain: ToolchainTable,
    #[serde(deserialize_with = "dependencies")]
    pub dependencies: Vec<Dependency>,
    #[serde(deserialize_with = "dependencies")]
    pub dev_dependencies: Vec<Dependency>,
    /// The runtime's sources that only programs with some effect need, by effect.
    pub sfn_source_gates: BTreeMap<Name, Vec<String>>,
    pub workspace: WorkspaceTable,
    /// Already applied to `build` and to the gates.
    pub(crate) targets: Targets,
    pub tool: ToolTable,
    /// A lock file's `name = "VERSION HASH"` lines.
    packages: BTreeMap<Name, String>,
    #[serde(skip)]
    pub(crate) misspelt_keys: Vec<Diagnostic>,
    /// Those that we do not know and that could change a build, with their tables: `build.lto`.
    #[serde(skip)]
    pub(crate) unknown_keys: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CapsuleTable {
    pub name: Option<Spanned<Name>>,
    version: Option<Value>,
    publish: Option<Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct BuildTable {
    pub kind: Option<Spanned<Name>>,
    pub(crate) entry: Option<Spanned<String>>,
    pub implicit: bool,
    pub full_runtime: bool,
    pub sfn_source_root: Option<String>,
    pub sfn_module_prefix: Option<Name>,
    pub sfn_sources: Vec<String>,
    pub prelude_entry: Option<String>,
    pub c_sources: Vec<String>,
    pub ll_sources: Vec<String>,
    pub link_libs: Vec<Spanned<String>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CapabilitiesTable {
    pub required: Vec<Spanned<Name>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToolchainTable {
    pub sfn: Option<Spanned<String>>,
    /// After 0.10: the very release that is to build it.
    pub version: Option<Spanned<String>>,
    pub channel: Option<Spanned<String>>,
}

impl ToolchainTable {
    /// Each key that names a version.
    pub(crate) fn pins(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.sfn.iter().chain(&self.version)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct WorkspaceTable {
    pub members: Vec<Spanned<String>>,
    pub default_members: Vec<Spanned<String>>,
    pub exclude: Vec<String>,
    pub capabilities: Envelope,
}

/// The effects that a workspace lets its members have.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Envelope {
    pub allow: Vec<Spanned<Name>>,
    pub deny: Vec<Spanned<Name>>,
    pub grants: BTreeMap<Name, Vec<Spanned<Name>>>,
    pub mode: Option<Name>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub name: Name,
    pub version: Option<Name>,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, FileError> {
        let bad = |error: de::Error| {
            let marked = error.span().and_then(|at| text.get(at.start..));
            FileError::BadManifest {
                message: match marked.is_some_and(|it| it.starts_with('/')) {
                    true => "a key with a `/` needs quotes, and a comment starts with `#`".into(),
                    false => error.message().to_owned(),
                },
                at: (error.span()).map(|at| Span::new(at.start as u32, at.end as u32)),
            }
        };
        // TOML allows no control character, even in a comment.
        let text = text.replace(SUBSTITUTE, "?");
        let document = DeTable::parse(&text).map_err(bad)?;
        let mut manifest = Self {
            misspelt_keys: manifest_keys::misspelt(document.get_ref()),
            unknown_keys: manifest_keys::unknown(document.get_ref()),
            ..Self::deserialize(de::Deserializer::from(document)).map_err(bad)?
        };
        host_target::apply(&mut manifest)?;
        Ok(manifest)
    }

    pub fn span_of<T>(value: &Spanned<T>) -> Span {
        Span::new(value.span().start as u32, value.span().end as u32)
    }

    pub fn name(&self) -> Option<&Name> {
        let name = self.capsule.name.as_ref()?.get_ref();
        (!name.is_empty()).then_some(name)
    }

    pub fn version(&self) -> &str {
        (self.capsule.version.as_ref().and_then(Value::as_str)).unwrap_or("0.1.0")
    }

    pub fn entry(&self) -> &str {
        (self.build.entry.as_ref()).map_or("src/main.sfn", |it| it.get_ref())
    }

    pub fn is_kind(&self, kind: &str) -> bool {
        self.build
            .kind
            .as_ref()
            .is_some_and(|it| it.get_ref() == kind)
    }

    pub fn required_capabilities(&self) -> impl Iterator<Item = &Name> {
        let required = self.capabilities.iter().flat_map(|it| &it.required);
        required.map(Spanned::get_ref)
    }

    /// Whether it has the table `[capabilities]`, even an empty one.
    pub fn declares_capabilities(&self) -> bool {
        self.capabilities.is_some()
    }

    /// The linker's arguments that `link-libs` asks for. `root` is the manifest's directory.
    pub fn link_arguments(&self, root: &str) -> impl Iterator<Item = String> {
        let entries = self.build.link_libs.iter().map(Spanned::get_ref);
        entries.filter_map(move |entry| match self.is_kind("runtime") {
            true => Some(entry.clone()),
            false => library_argument(entry, root),
        })
    }

    /// A policy that is neither `true` nor absent keeps a capsule private.
    pub(crate) fn is_public(&self) -> bool {
        matches!(self.capsule.publish, None | Some(Value::Boolean(true)))
    }

    pub(crate) fn locked_version(&self, capsule: &str) -> Option<&str> {
        let short = || self.packages.get(capsule.strip_prefix("sfn/")?);
        let line = self.packages.get(capsule).or_else(short)?;
        line.split_whitespace().next()
    }
}

/// Only a runtime may give the linker options of any kind. Other capsules name libraries.
pub(crate) fn library_argument(entry: &str, root: &str) -> Option<String> {
    let located = |place: &str| match place.starts_with('/') {
        true => place.to_owned(),
        false => format!("{root}/{place}"),
    };
    match entry.split_at_checked(2) {
        Some(("-l" | "-L", "")) => None,
        Some(("-l", _)) => Some(entry.to_owned()),
        Some(("-L", directory)) => Some(format!("-L{}", located(directory))),
        _ if entry.starts_with('-') => None,
        _ if [".a", ".o", ".so"].iter().any(|it| entry.ends_with(it)) => Some(located(entry)),
        _ => (!entry.is_empty() && !entry.contains(['/', ' '])).then(|| format!("-l{entry}")),
    }
}

/// In the order written, which decides link order.
fn dependencies<'de, D: Deserializer<'de>>(table: D) -> Result<Vec<Dependency>, D::Error> {
    let mut table = Vec::from_iter(BTreeMap::<Spanned<Name>, Value>::deserialize(table)?);
    table.sort_by_key(|(name, _)| name.span().start);
    let dependency = |(name, value): (Spanned<Name>, Value)| Dependency {
        name: name.into_inner(),
        version: (value.get("version").unwrap_or(&value).as_str()).map(Name::from),
    };
    Ok(table.into_iter().map(dependency).collect())
}
