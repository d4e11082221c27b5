//! What Linux says about a process that a test has started.

use std::fs;
use std::path::PathBuf;

/// A process that has ended but has not been waited for is not alive.
pub fn is_alive(pid: u32) -> bool {
    let threads = field(pid, "Threads:").is_some_and(|threads| threads != "1");
    field(pid, "State:").is_some_and(|state| threads || !state.starts_with(['Z', 'X']))
}

/// What each open descriptor refers to.
pub fn descriptors(pid: u32) -> Vec<PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd"))
        .into_iter()
        .flatten();
    entries
        .filter_map(|entry| fs::read_link(entry.ok()?.path()).ok())
        .collect()
}

/// Its session's leader, which is 0 if that lives outside this PID namespace.
pub fn session(pid: u32) -> u32 {
    let ids = field(pid, "NSsid:").expect("a live process");
    ids.split_whitespace().next().unwrap().parse().unwrap()
}

/// The most memory that it has had resident, in bytes.
pub fn peak_memory(pid: u32) -> u64 {
    bytes(pid, "VmHWM:")
}

pub fn resident_memory(pid: u32) -> u64 {
    bytes(pid, "VmRSS:")
}

fn bytes(pid: u32, name: &str) -> u64 {
    let size = field(pid, name).expect("a live process");
    size.trim_end_matches(" kB").parse::<u64>().unwrap() << 10
}

fn field(pid: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(name))?;
    Some(value.trim().to_owned())
}
