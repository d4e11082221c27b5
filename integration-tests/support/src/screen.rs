//! A program on a terminal of its own.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::wait_until;

const CLEAR: &str = "\x1b[2J\x1b[H";

/// Dropping it kills the program.
pub struct Screen {
    child: Child,
    terminal: File,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Screen {
    /// Without colour.
    pub fn show(command: &mut Command, columns: u16, rows: u16) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let terminal = File::from(openpt(flags).unwrap());
        unlockpt(&terminal).unwrap();
        resize(&terminal, columns, rows);
        let peer = || ioctl_tiocgptpeer(&terminal, flags).unwrap();
        command.stdin(peer()).stdout(peer()).stderr(peer());
        let child = command.env("NO_COLOR", "1").spawn().unwrap();

        let output = Arc::new(Mutex::new(Vec::new()));
        let (mut reader, copy) = (terminal.try_clone().unwrap(), output.clone());
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                copy.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self {
            child,
            terminal,
            output,
        }
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        resize(&self.terminal, columns, rows);
    }

    pub fn press_enter(&self) {
        (&self.terminal).write_all(b"\n").unwrap();
    }

    /// Waits until what was printed since the screen was last cleared holds each of `texts`.
    #[track_caller]
    pub fn until(&self, texts: &[&str]) -> String {
        let mut shown = String::new();
        wait_until(&format!("the screen showed {texts:?}"), || {
            let output = String::from_utf8_lossy(&self.output.lock().unwrap()).replace('\r', "");
            shown = output.rsplit(CLEAR).next().unwrap().to_owned();
            texts.iter().all(|text| shown.contains(text))
        });
        shown
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn resize(terminal: &File, columns: u16, rows: u16) {
    let size = Winsize {
        ws_col: columns,
        ws_row: rows,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    tcsetwinsize(terminal, size).unwrap();
}
