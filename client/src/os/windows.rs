//! Named pipes with deadlines, and a detached start from a copy of the program.

#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, ptr, slice, thread};

use sfnd_protocol::{BuildId, Home};
use windows_sys::Win32::Foundation::{
    ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, ERROR_PIPE_BUSY, HANDLE, HANDLE_FLAG_INHERIT,
    LocalFree, SetHandleInformation, WAIT_OBJECT_0,
};
use windows_sys::Win32::Security::Authorization::ConvertSidToStringSidW;
use windows_sys::Win32::Security::{GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_OVERLAPPED, ReadFile, SECURITY_IDENTIFICATION, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::GetNamedPipeServerProcessId;
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CreateEventW, DETACHED_PROCESS,
    OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_TERMINATE,
    TerminateProcess, WaitForSingleObject,
};

/// Reads and writes fail with `TimedOut` when the daemon lets `timeout` pass without progress.
/// The pipes of `interprocess` have no deadlines, so this one is driven directly.
pub struct Stream {
    pipe: File,
    completion: OwnedHandle,
    timeout: Duration,
    pid: u32,
}

impl Stream {
    pub fn connect(address: &Path, timeout: Duration) -> io::Result<Self> {
        let mut options = File::options();
        options
            .read(true)
            .write(true)
            .custom_flags(FILE_FLAG_OVERLAPPED);
        // Whoever holds the name may learn who we are, but not act as us.
        options.security_qos_flags(SECURITY_IDENTIFICATION);
        let began = Instant::now();
        let pipe = loop {
            match options.open(address) {
                Err(error) if is(&error, ERROR_PIPE_BUSY) && began.elapsed() < timeout => {
                    thread::sleep(Duration::from_millis(1));
                }
                Err(error) if is(&error, ERROR_PIPE_BUSY) => {
                    return Err(ErrorKind::WouldBlock.into());
                }
                opened => break opened?,
            }
        };
        let mut pid = 0;
        // SAFETY: the pipe is open and `pid` is a live integer.
        check(unsafe { GetNamedPipeServerProcessId(pipe.as_raw_handle(), &raw mut pid) })?;
        // SAFETY: null asks for an unnamed event with default security.
        let completion = own(unsafe { CreateEventW(ptr::null(), 1, 0, ptr::null()) })?;
        Ok(Self {
            pipe,
            completion,
            timeout,
            pid,
        })
    }

    /// The daemon's user, unless that is this user.
    pub fn foreign_owner(&self) -> Option<String> {
        match (user_sid(self.pid), current_user_sid()) {
            (Ok(theirs), Ok(ours)) => (theirs != ours).then_some(theirs),
            (Err(error), _) | (_, Err(error)) => Some(error.to_string()),
        }
    }

    pub fn pid(&self) -> Option<u32> {
        Some(self.pid)
    }

    pub fn kill_daemon(&self) -> io::Result<()> {
        // SAFETY: the call takes no pointers.
        let process = own(unsafe { OpenProcess(PROCESS_TERMINATE, 0, self.pid) })?;
        // SAFETY: the handle is open.
        check(unsafe { TerminateProcess(process.as_raw_handle(), 1) })
    }

    /// Runs the operation that `begin` starts to its end, cancelling it at the deadline.
    fn transfer(&self, begin: impl FnOnce(HANDLE, *mut OVERLAPPED) -> i32) -> io::Result<usize> {
        let pipe = self.pipe.as_raw_handle();
        let mut overlapped = OVERLAPPED {
            hEvent: self.completion.as_raw_handle(),
            ..OVERLAPPED::default()
        };
        match check(begin(pipe, &raw mut overlapped)) {
            Err(error) if !is(&error, ERROR_IO_PENDING) => return Err(error),
            _ => {}
        }
        let milliseconds = u32::try_from(self.timeout.as_millis()).unwrap_or(u32::MAX);
        let mut count = 0;
        // SAFETY: the last call waits until the system is done with `overlapped` and the buffer.
        let finished = unsafe {
            if WaitForSingleObject(self.completion.as_raw_handle(), milliseconds) != WAIT_OBJECT_0 {
                CancelIoEx(pipe, &raw const overlapped);
            }
            GetOverlappedResult(pipe, &raw const overlapped, &raw mut count, 1)
        };
        match check(finished) {
            Err(error) if is(&error, ERROR_OPERATION_ABORTED) => Err(ErrorKind::TimedOut.into()),
            finished => finished.map(|()| count as usize),
        }
    }
}

/// The deadline is for progress, so a large message moves in pieces.
const MAX_TRANSFER_BYTES: usize = 1 << 20;

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(MAX_TRANSFER_BYTES) as u32;
        // SAFETY: `buffer` holds `length` bytes and outlives the transfer.
        self.transfer(|pipe, overlapped| unsafe {
            ReadFile(
                pipe,
                buffer.as_mut_ptr(),
                length,
                ptr::null_mut(),
                overlapped,
            )
        })
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(MAX_TRANSFER_BYTES) as u32;
        // SAFETY: `bytes` holds `length` bytes and outlives the transfer.
        self.transfer(|pipe, overlapped| unsafe {
            WriteFile(pipe, bytes.as_ptr(), length, ptr::null_mut(), overlapped)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// This process's user, as an access list names it.
pub fn current_user_sid() -> io::Result<String> {
    user_sid(std::process::id())
}

fn user_sid(pid: u32) -> io::Result<String> {
    // SAFETY: the call takes no pointers.
    let process = own(unsafe { OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid) })?;
    let mut token = ptr::null_mut();
    // SAFETY: the handle is open and `token` is live.
    check(unsafe { OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &raw mut token) })?;
    let token = own(token)?;
    // Aligned for a TOKEN_USER, with room for the longest SID after it.
    let mut buffer = [0_u64; 32];
    let (capacity, mut length) = (size_of_val(&buffer) as u32, 0);
    let mut text = ptr::null_mut();
    // SAFETY: the first call fills `buffer` with a TOKEN_USER that points into it, and the second
    // allocates a terminated string, which is copied before it is freed.
    unsafe {
        let user = buffer.as_mut_ptr().cast::<TOKEN_USER>();
        let token = token.as_raw_handle();
        check(GetTokenInformation(
            token,
            TokenUser,
            user.cast(),
            capacity,
            &raw mut length,
        ))?;
        check(ConvertSidToStringSidW((*user).User.Sid, &raw mut text))?;
        let units = (0..).take_while(|&index| *text.add(index) != 0).count();
        let sid = String::from_utf16_lossy(slice::from_raw_parts(text, units));
        LocalFree(text.cast());
        Ok(sid)
    }
}

fn check(succeeded: i32) -> io::Result<()> {
    match succeeded {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}

/// Takes a handle that a call has just returned.
fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check(i32::from(!handle.is_null()))?;
    // SAFETY: the handle is open, and nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// A running program cannot be overwritten, so the daemon runs from a copy and blocks no upgrade.
pub fn daemon_program(home: &Home, build: BuildId) -> io::Result<PathBuf> {
    let directory = home.state_dir().join("bin");
    let program = directory.join(format!("sfnd-{build}.exe"));
    if !program.exists() {
        fs::create_dir_all(&directory)?;
        for other in fs::read_dir(&directory)?.flatten() {
            // Those that still run refuse to go.
            let _ = fs::remove_file(other.path());
        }
        let partial = program.with_extension("partial");
        fs::copy(env::current_exe()?, &partial)?;
        fs::rename(&partial, &program)?;
    }
    Ok(program)
}

pub struct Detached(Child);

impl Detached {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        // A daemon that inherited these would hold the caller's pipes open.
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        for handle in [
            input.as_raw_handle(),
            output.as_raw_handle(),
            errors.as_raw_handle(),
        ] {
            // SAFETY: the call only fails if the handle is not open.
            unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
        }
        let directory = Path::new(command.get_program()).with_file_name("");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .current_dir(directory);
        let detached = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
        let outside_job = command
            .creation_flags(detached | CREATE_BREAKAWAY_FROM_JOB)
            .spawn();
        // Some jobs let nothing leave.
        (outside_job.or_else(|_| command.creation_flags(detached).spawn())).map(Self)
    }

    /// Whether it ended within `timeout`.
    pub fn wait_for_exit(&mut self, timeout: Duration) -> bool {
        thread::sleep(timeout);
        !matches!(self.0.try_wait(), Ok(None))
    }
}
