//! Leaving a whole command to `sfn`, for what only it can do.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use sfnd_protocol::Plan;
use sfnd_session::sfn;
use sfnd_toolchain::{Toolchain, ToolchainError, is_switched_on};

use crate::{Driver, Error};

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
/// Flags that only say how sfnd gets its answers, and so mean nothing once it gets none.
const OUR_OWN: [&str; 3] = ["--no-daemon", "--require-daemon", "--remote-cache-write"];
const OUR_OWN_WITH_VALUES: [&str; 6] = [
    "--remote-cache",
    "--remote-cache-timeout",
    "--remote-exec",
    "--remote-exec-property",
    "--remote-exec-jobs",
    "--remote-exec-timeout",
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

/// Only `sfn` can fetch a seed, and verify it.
pub fn needs_seed(plan: &Plan, toolchain: &Toolchain) -> bool {
    let mut targets = plan.targets.iter();
    !is_off("SAILFIN_BOOTSTRAP") && targets.any(|it| toolchain.is_other_than_seed_of(it))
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

impl Driver {
    /// `sfn` gets the same arguments, and refuses by name any that it does not know.
    pub fn hand_over(&self, reason: &str) -> Result<u8, Error> {
        let real = sfn::toolchain().ok_or(ToolchainError::NoSfn)?;
        (self.console).note(&format!("{reason} is left to sfn, which runs this command"))?;
        Err(sfn::hand_over(&real, without_our_own(env::args_os().skip(1))).into())
    }
}

fn without_our_own(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut kept = Vec::new();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        match text.split_once('=') {
            None if text == "--" => kept.extend([argument].into_iter().chain(&mut arguments)),
            None if OUR_OWN.contains(&&*text) => {}
            None if OUR_OWN_WITH_VALUES.contains(&&*text) => drop(arguments.next()),
            Some((flag, _)) if OUR_OWN_WITH_VALUES.contains(&flag) => {}
            _ => kept.push(argument),
        }
    }
    kept
}
