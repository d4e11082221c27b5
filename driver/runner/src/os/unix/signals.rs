//! Children are in groups of their own, so the terminal's signals reach them only through us.

use std::{io, mem, ptr, thread};

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, raise};

use super::child::hold_spawns;
use crate::pool::control::{interrupt_pools, suspend_pools};

pub fn listen_for_signals() -> io::Result<()> {
    // If this was left ignored by our parent, the kernel would discard exit codes.
    if is_ignored(SIGCHLD) {
        // SAFETY: restoring the default installs no handler.
        unsafe { libc::signal(SIGCHLD, libc::SIG_DFL) };
    }
    // What `nohup` or a shell has switched off stays off.
    let optional = [SIGHUP, SIGQUIT, SIGTSTP]
        .into_iter()
        .filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(optional.chain([SIGINT, SIGTERM]))?;
    thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            if signal == SIGTSTP {
                suspend();
            } else if !interrupt_pools(signal) {
                let _ = emulate_default_handler(signal);
            }
        }
    })?;
    Ok(())
}

fn suspend() {
    let _no_spawns = hold_spawns();
    suspend_pools(|pools| {
        let signal_all = |signal| pools.iter().for_each(|pool| pool.warden.signal_all(signal));
        signal_all(SIGSTOP);
        let _ = raise(SIGSTOP);
        signal_all(SIGCONT);
    });
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: `sigaction` is plain data, and with a null new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
