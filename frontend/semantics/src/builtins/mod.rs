//! What the language provides with no source, and a stand-in for the runtime where there is none.
//! Each table is written in Sailfin, so that these have signatures like any other declaration.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::{Declaration, Name};

use crate::Program;

type Table = LazyLock<FxHashMap<Name, Declaration>>;
type Words = LazyLock<FxHashSet<&'static str>>;

static HELPERS: Table = LazyLock::new(|| table(include_str!("helpers.sfn")));
static INTRINSICS: Table = LazyLock::new(|| table(include_str!("intrinsics.sfn")));
static MEMBERS: Table = LazyLock::new(|| table(include_str!("members.sfn")));
static NAMESPACES: Table = LazyLock::new(|| table(include_str!("namespaces.sfn")));
static PRELUDE: Table = LazyLock::new(|| table(include_str!("prelude.sfn")));
static UNTYPED_HELPERS: Words = LazyLock::new(|| words(include_str!("helpers.txt")));
static INTERNALS: Words = LazyLock::new(|| words(include_str!("internals.txt")));

/// Whether a name means something in every module, with no import.
pub fn is_ambient(program: &dyn Program, name: &str) -> bool {
    let is_stand_in = || stand_in(name).is_some() || is_runtime_internal(name);
    is_helper(name)
        || namespace(name).is_some()
        || intrinsic(name).is_some()
        || program.prelude(name).is_some()
        || (!program.has_runtime() && is_stand_in())
}

/// A function that the code generator knows by name.
pub fn is_helper(name: &str) -> bool {
    HELPERS.contains_key(name) || UNTYPED_HELPERS.contains(name)
}

/// A function that is part of the language, and so can only be called.
pub fn intrinsic(name: &str) -> Option<&'static Declaration> {
    INTRINSICS.get(name)
}

/// A name that stands before a dot, as in `fs.exists`. Its functions are the methods of a struct.
pub fn namespace(name: &str) -> Option<&'static Declaration> {
    NAMESPACES.get(name)
}

/// In no particular order.
pub fn namespaces() -> impl Iterator<Item = &'static Declaration> {
    NAMESPACES.values()
}

/// The intrinsics and the helpers that have a signature, in no particular order.
pub fn functions() -> impl Iterator<Item = &'static Declaration> {
    INTRINSICS.values().chain(HELPERS.values())
}

/// The prelude as it is taken to be where there is no runtime to read, in no particular order.
pub fn stand_ins() -> impl Iterator<Item = &'static Declaration> {
    PRELUDE.values()
}

pub(crate) fn helper(name: &str) -> Option<&'static Declaration> {
    HELPERS.get(name)
}

pub(crate) fn members_of(kind: &str) -> Option<&'static Declaration> {
    MEMBERS.get(kind)
}

pub(crate) fn stand_in(name: &str) -> Option<&'static Declaration> {
    PRELUDE.get(name)
}

/// A name that the runtime's inner modules leave in every scope, for when there is no runtime to read.
pub(crate) fn is_runtime_internal(name: &str) -> bool {
    let prefixes = ["sfn_", "sailfin_runtime_", "pthread_"];
    INTERNALS.contains(name) || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn table(source: &str) -> FxHashMap<Name, Declaration> {
    let outline = sfnd_syntax::outline(source);
    debug_assert!(!outline.is_damaged, "{source}");
    let declarations = outline.interface.declarations.into_iter();
    declarations.map(|it| (it.name.clone(), it)).collect()
}

fn words(list: &str) -> FxHashSet<&str> {
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
}
