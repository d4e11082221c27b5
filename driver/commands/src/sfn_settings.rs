//! The variables and marker files that `sfn` acts on, and that we do not simply follow.

use std::env;
use std::path::Path;

use sfnd_toolchain::is_switched_on;

const TARGET_VARIABLES: [&str; 4] = [
    "SAILFIN_HOST_OS",
    "SAILFIN_TARGET_TRIPLE",
    "SAILFIN_TARGET_OS",
    "SAILFIN_TARGET_ARCH",
];
const NO_RUNTIME: &str = "SAILFIN_DISABLE_RUNTIME_SFN_SOURCES";
/// They have `sfn` tell of its own workings, or test them, and change no program.
const DEBUGGING_VARIABLES: [&str; 11] = [
    "SAILFIN_TRACE_EMIT",
    "SAILFIN_TRACE_LOWERING",
    "SAILFIN_TRACE_CALL_LOWERING",
    "SAILFIN_TRACE_LINK",
    "SAILFIN_TRACE_CAPSULE_FILTER",
    "SAILFIN_TRACE_RUNTIME_GATES",
    "SAILFIN_TRACE_TEST_RUNNER",
    "SAILFIN_DEBUG_LOWERING",
    "SAILFIN_DUMP_TEST_SOURCES",
    "SAILFIN_EMIT_LEDGER",
    "SAILFIN_INJECT_FAULT",
];
/// Files in the working directory that `sfn` takes for these switches.
const MARKER_FILES: [(&str, &str); 2] = [
    ("build/sailfin/.skip_typecheck", "SAILFIN_SKIP_TYPECHECK"),
    (
        "build/sailfin/.skip_module_globals",
        "SAILFIN_SKIP_MODULE_GLOBALS",
    ),
];
/// With those above: each is followed, or changes no program.
const KNOWN_VARIABLES: [&str; 24] = [
    "SAILFIN_ARENA_PHASE_REWIND",
    "SAILFIN_BIN",
    "SAILFIN_BUILD_CACHE_DIR",
    "SAILFIN_BUILD_JOBS",
    "SAILFIN_CACHE_TRACE",
    "SAILFIN_CAPSULE_FILTER",
    "SAILFIN_CC",
    "SAILFIN_CLEAN_KEEP_SEED",
    "SAILFIN_CONFIG_DIR",
    "SAILFIN_EFFECT_ENFORCE",
    "SAILFIN_HOME",
    "SAILFIN_LINKER",
    "SAILFIN_MAX_STRING_CONCAT",
    "SAILFIN_MEM_LIMIT",
    "SAILFIN_NO_CACHE",
    "SAILFIN_NO_LEGACY_PROBE",
    "SAILFIN_RUNTIME_ROOT",
    "SAILFIN_RUNTIME_SOURCE_GATES",
    "SAILFIN_SKIP_MODULE_GLOBALS",
    "SAILFIN_SKIP_TOOLCHAIN_CHECK",
    "SAILFIN_SKIP_TYPECHECK",
    "SAILFIN_THREADS",
    "SAILFIN_USE_ARENA",
    NO_RUNTIME,
];
/// By its second word, a variable is for a running program, for downloads, or for `sfn`'s own traces.
const KNOWN_FAMILIES: [&str; 8] = [
    "BOOTSTRAP",
    "DEBUG",
    "DUMP",
    "TEST",
    "TLS",
    "TOOLCHAIN",
    "TRACE",
    "UPDATE",
];

pub fn needed_by_environment() -> Option<&'static str> {
    if !cfg!(target_os = "linux") {
        return Some("building on this system");
    }
    let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
    let no_runtime = || is_switched_on(NO_RUNTIME).then_some(NO_RUNTIME);
    TARGET_VARIABLES
        .into_iter()
        .find(is_set)
        .or_else(no_runtime)
}

/// As `sfn` reads a variable that names a mode.
pub fn is_off(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|it| it == "off" || it == "0")
}

/// A warning for each setting that `sfn` would act on, and that we neither honour nor hand over.
pub fn ignored_settings() -> impl Iterator<Item = String> {
    let variables = DEBUGGING_VARIABLES
        .into_iter()
        .filter(|it| is_switched_on(it));
    let markers = MARKER_FILES.into_iter().filter(|(file, switch)| {
        !is_switched_on("SAILFIN_NO_LEGACY_PROBE")
            && !is_switched_on(switch)
            && Path::new(file).exists()
    });
    (variables.map(|name| format!("{name} does nothing to this build; it is for `sfn` itself")))
        .chain(markers.map(|(file, switch)| format!("{file} is ignored; set {switch}=1 instead")))
}

/// The release that `SAILFIN_TOOLCHAIN` selects, if it names one and not a mode.
pub fn selected_release() -> Option<String> {
    let value = env::var("SAILFIN_TOOLCHAIN").ok();
    value.filter(|it| it.contains('.'))
}

/// One that is set, and that may change what a later `sfn` builds.
pub fn unknown_variable() -> Option<String> {
    let set = env::vars_os().filter(|(_, value)| !value.is_empty());
    let names = set.filter_map(|(name, _)| name.into_string().ok());
    let is_unknown = |name: &String| {
        let family = name
            .strip_prefix("SAILFIN_")
            .and_then(|it| it.split('_').next());
        family.is_some_and(|it| !KNOWN_FAMILIES.contains(&it))
            && !KNOWN_VARIABLES.contains(&&**name)
            && !DEBUGGING_VARIABLES.contains(&&**name)
    };
    names.filter(is_unknown).min()
}
