//! What the language provides with no declaration, and a stand-in for the runtime where there is none.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_syntax::Declaration;

pub(crate) const STRING_METHODS: [&str; 3] = ["substring", "substring_unchecked", "grapheme_at"];
pub(crate) const ARRAY_METHODS: [&str; 5] = ["push", "concat", "map", "filter", "reduce"];

/// A function that is part of the language, and so can only be called.
#[derive(Clone, Copy)]
pub(crate) struct Intrinsic {
    pub arity: Option<usize>,
    pub returns_nothing: bool,
}

pub(crate) fn intrinsic(name: &str) -> Option<Intrinsic> {
    let (arity, returns_nothing) = match name {
        "print" | "sleep" => (None, true),
        "atomic_fence" => (Some(0), true),
        "atomic_store" | "secure_zero" => (Some(2), true),
        "atomic_load" | "load_byte" => (Some(1), false),
        "atomic_add" | "atomic_sub" => (Some(2), false),
        "atomic_cas" => (Some(3), false),
        "assert" | "await" | "channel" | "console" | "join_all" | "receive" | "send" | "serve"
        | "spawn" => (None, false),
        _ => syscall_operands(name).map(|_| (None, false))?,
    };
    Some(Intrinsic {
        arity,
        returns_nothing,
    })
}

/// How many operands `syscall1` to `syscall6` take after the number of the call.
pub(crate) fn syscall_operands(name: &str) -> Option<usize> {
    match name.strip_prefix("syscall")?.as_bytes() {
        [digit @ b'1'..=b'6'] => Some(usize::from(digit - b'0')),
        _ => None,
    }
}

/// A name that stands before a dot, as in `fs.exists`, without being a value.
pub(crate) fn is_namespace(name: &str) -> bool {
    NAMESPACES.contains(&name)
}

pub(crate) const NAMESPACES: [&str; 17] = [
    "array",
    "base64",
    "console",
    "crypto",
    "env",
    "fs",
    "http",
    "intrinsic",
    "io",
    "number",
    "print",
    "process",
    "rc",
    "runtime",
    "string",
    "tls",
    "websocket",
];

/// The effects of calling a bare name. `sfn` goes by the spelling, whatever the name is bound to.
pub(crate) fn effects_of_call(name: &str) -> &'static [&'static str] {
    match name {
        "print" | "console" => &["io.console"],
        "serve" => &["io", "net"],
        "sleep" | "runtime_sleep_fn" | "runtime_monotonic_millis_fn" | "runtime_unix_millis_fn" => {
            &["clock"]
        }
        "sailfin_intrinsic_mem_footprint" => &["io"],
        _ => &[],
    }
}

/// The effects of `namespace.member`. An unknown member has all the effects of its namespace.
pub(crate) fn effects_of_member(namespace: &str, member: &str) -> &'static [&'static str] {
    match namespace {
        "print" | "console" => &["io.console"],
        "fs" => &["io.fs"],
        "io" | "env" => &["io"],
        "websocket" => &["net.ws"],
        "http" => match member {
            "get" | "get_body" | "post" | "post_json" => &["net.http"],
            _ => &["net.http", "io"],
        },
        "process" if UNTIMED_PROCESS_MEMBERS.contains(&member) => &["io"],
        "process" => &["io", "clock"],
        _ => &[],
    }
}

const UNTIMED_PROCESS_MEMBERS: [&str; 27] = [
    "run",
    "exit",
    "exec",
    "environ",
    "run_capture",
    "run_capture_cwd",
    "run_capture_rlimit_as",
    "capture_take_stdout",
    "capture_take_stderr",
    "capture_take_wall_ms",
    "capture_take_peak_rss_kb",
    "spawn_with_env",
    "spawn_with_env_cwd",
    "handle_wait",
    "handle_kill",
    "handle_write",
    "handle_write_bytes",
    "handle_close_stdin",
    "handle_read_stdout",
    "handle_read_line_stdout",
    "handle_read_bytes_stdout",
    "handle_stdout_at_eof",
    "handle_stdout_fd",
    "handle_read_stderr",
    "handle_read_bytes_stderr",
    "handle_stderr_at_eof",
    "handle_stderr_fd",
];

/// A helper that the code generator knows by name.
pub fn is_helper(name: &str) -> bool {
    static HELPERS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| words(include_str!("builtins/helpers.txt")));
    HELPERS.contains(name)
}

/// A declaration of the prelude, for when there is no runtime to read.
pub(crate) fn stand_in(name: &str) -> Option<&'static Declaration> {
    static PRELUDE: LazyLock<FxHashMap<Box<str>, Declaration>> = LazyLock::new(|| {
        let outline = sfnd_syntax::outline(include_str!("builtins/prelude.sfn"));
        let declarations = outline.interface.declarations.into_iter();
        declarations
            .map(|it| (it.name.as_str().into(), it))
            .collect()
    });
    PRELUDE.get(name)
}

/// A name that the runtime's inner modules leave in every scope, for when there is no runtime to read.
pub(crate) fn is_runtime_internal(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| words(include_str!("builtins/internals.txt")));
    let prefixes = ["sfn_", "sailfin_runtime_", "pthread_"];
    NAMES.contains(name) || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn words(list: &str) -> FxHashSet<&str> {
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
}
