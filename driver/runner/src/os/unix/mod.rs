mod child;
mod signals;
mod strays;
mod warden;

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub use child::{Child, settle_spawns};
pub use signal_hook::low_level::signal_name;
pub use signals::listen_for_signals;
pub use warden::Warden;

pub const TERMINATE: i32 = libc::SIGTERM;

/// The bytes of memory that the machine has, or that the cgroup allows if that is less.
pub fn machine_memory() -> Option<u64> {
    // SAFETY: `sysconf` only reads settings.
    let [pages, page] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    let physical = u64::try_from(pages).ok()? * u64::try_from(page).ok()?;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |group| {
            let text = fs::read_to_string(Path::new(mount).join(group).join(file)).ok()?;
            text.trim().parse().ok()
        };
        Path::new(group).ancestors().filter_map(limit).min()
    });
    Some(limits.fold(physical, u64::min))
}

pub fn make_private(builder: &mut tempfile::Builder) {
    builder.permissions(Permissions::from_mode(0o700));
}

pub fn make_removable(directory: &Path) {
    let _ = fs::set_permissions(directory, Permissions::from_mode(0o700));
}

/// Makes a system call, again if a signal interrupted it.
fn checked(mut call: impl FnMut() -> libc::c_int) -> io::Result<libc::c_int> {
    loop {
        match call() {
            -1 => match io::Error::last_os_error() {
                error if error.kind() == io::ErrorKind::Interrupted => {}
                error => return Err(error),
            },
            result => return Ok(result),
        }
    }
}

fn signal_group(group: libc::pid_t, signal: i32) {
    if group > 1 {
        // SAFETY: no memory is involved, and the id cannot be one that means "every process".
        unsafe { libc::kill(-group, signal) };
    }
}
