//! A child and its descendants in a job object, which Windows kills when the runner is gone.

use std::io::{self, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;
use std::{fs, ptr, thread};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_PROCESS_MEMORY,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION as Limits, JobObjectExtendedLimitInformation as LIMITS,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, INFINITE, WaitForSingleObject,
};
use windows_sys::core::BOOL;

use crate::pool::control::interrupt_pools;
use crate::pool::{Capture, Exit};

pub const TERMINATE: i32 = 15;
const INTERRUPT: i32 = 2;

// The standard library does not hand out the main thread, which `ResumeThread` would need.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> i32;
}

/// Job objects need no process to watch over them.
pub struct Warden;

impl Warden {
    pub fn start(_width: usize, _directory: &Path) -> io::Result<Self> {
        Ok(Self)
    }
}

pub struct Child<'a> {
    process: process::Child,
    job: OwnedHandle,
    news: Receiver<ChildEvent>,
    open_streams: usize,
    exited: bool,
    _warden: &'a Warden,
}

/// Anonymous pipes cannot be polled, so threads watch them and the process.
enum ChildEvent {
    Output(usize, Vec<u8>),
    Closed,
    Exited,
}

impl<'a> Child<'a> {
    pub fn spawn(
        mut command: Command,
        warden: &'a Warden,
        _slot: usize,
        address_space: Option<u64>,
    ) -> io::Result<Self> {
        let job = create_job(address_space)?;
        // Suspended, so that it starts nothing before it is in the job.
        command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP);
        command.stdin(Stdio::null());
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let handle = process.as_raw_handle();
        // SAFETY: both handles are open.
        let assigned = unsafe { AssignProcessToJobObject(job.as_raw_handle(), handle) };
        if let Err(error) = checked(assigned) {
            let _ = process.kill();
            return Err(error);
        }
        // SAFETY: the handle is open.
        if unsafe { NtResumeProcess(handle) } < 0 {
            return Err(io::Error::other("the new process could not be resumed"));
        }
        let (sender, news) = mpsc::sync_channel(4);
        forward(0, process.stdout.take(), sender.clone())?;
        forward(1, process.stderr.take(), sender.clone())?;
        let watched = process.as_handle().try_clone_to_owned()?;
        thread::Builder::new().spawn(move || {
            // SAFETY: this thread owns the handle.
            unsafe { WaitForSingleObject(watched.as_raw_handle(), INFINITE) };
            let _ = sender.send(ChildEvent::Exited);
        })?;
        Ok(Self {
            process,
            job,
            news,
            open_streams: 2,
            exited: false,
            _warden: warden,
        })
    }

    /// Waits up to `timeout` for output or for the exit.
    pub fn pump(
        &mut self,
        timeout: Duration,
        _buffer: &mut [u8],
        output: &mut [Capture; 2],
    ) -> io::Result<()> {
        match self.news.recv_timeout(timeout) {
            Ok(ChildEvent::Output(stream, bytes)) => output[stream].write_all(&bytes)?,
            Ok(ChildEvent::Closed) => self.open_streams -= 1,
            Ok(ChildEvent::Exited) => self.exited = true,
            Err(_) => {}
        }
        Ok(())
    }

    pub fn has_exited(&self) -> bool {
        self.exited
    }

    pub fn output_is_closed(&self) -> bool {
        self.open_streams == 0
    }

    /// There is no way to ask an arbitrary process to end, so any signal kills.
    pub fn signal(&self, _signal: i32) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    /// Kills what is left of the job. Returns how the child ended and its peak committed memory.
    pub fn reap(mut self) -> io::Result<(Exit, u64)> {
        self.signal(TERMINATE);
        let status = self.process.wait()?;
        let mut limits = Limits::default();
        let (job, size) = (self.job.as_raw_handle(), size_of::<Limits>() as u32);
        // SAFETY: the buffer is of the type and size that this class of information has.
        unsafe {
            QueryInformationJobObject(job, LIMITS, (&raw mut limits).cast(), size, ptr::null_mut())
        };
        let exit = Exit::Code(status.code().unwrap_or(1));
        Ok((exit, limits.PeakProcessMemoryUsed as u64))
    }
}

fn create_job(memory_cap: Option<u64>) -> io::Result<OwnedHandle> {
    // SAFETY: null asks for default security and no name.
    let handle = unsafe { CreateJobObjectW(ptr::null(), ptr::null()) };
    checked((!handle.is_null()).into())?;
    // SAFETY: the handle is new, and nothing else owns it.
    let job = unsafe { OwnedHandle::from_raw_handle(handle) };
    let mut limits = Limits::default();
    // Breaking away is how a daemon detaches, as it would by `setsid` on Unix.
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    if let Some(bytes) = memory_cap {
        limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_MEMORY;
        limits.ProcessMemoryLimit = usize::try_from(bytes).unwrap_or(usize::MAX);
    }
    let size = size_of::<Limits>() as u32;
    // SAFETY: the buffer is of the type and size that this class of information has.
    checked(unsafe { SetInformationJobObject(handle, LIMITS, (&raw const limits).cast(), size) })?;
    Ok(job)
}

fn forward(
    stream: usize,
    pipe: Option<impl Read + Send + 'static>,
    news: SyncSender<ChildEvent>,
) -> io::Result<()> {
    let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
    thread::Builder::new().spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if news
                .send(ChildEvent::Output(stream, buffer[..length].to_vec()))
                .is_err()
            {
                return;
            }
        }
        let _ = news.send(ChildEvent::Closed);
    })?;
    Ok(())
}

pub fn listen_for_signals() -> io::Result<()> {
    extern "system" fn on_console_event(_event: u32) -> BOOL {
        interrupt_pools(INTERRUPT).into()
    }
    // SAFETY: the handler is a plain function, which Windows calls on a thread of its own.
    checked(unsafe { SetConsoleCtrlHandler(Some(on_console_event), 1) })
}

/// The bytes of memory that the machine has.
pub fn machine_memory() -> Option<u64> {
    let mut status = MEMORYSTATUSEX {
        dwLength: size_of::<MEMORYSTATUSEX>() as u32,
        ..Default::default()
    };
    // SAFETY: the pointer is to a local that states its own size.
    checked(unsafe { GlobalMemoryStatusEx(&mut status) }).ok()?;
    Some(status.ullTotalPhys)
}

/// The standard library spawns under a lock, so no child inherits a sibling's pipes.
pub fn settle_spawns() {}

pub fn signal_name(_signal: i32) -> Option<&'static str> {
    None
}

/// The temporary directory is the user's own already.
pub fn make_private(_builder: &mut tempfile::Builder) {}

pub fn make_removable(directory: &Path) {
    if let Ok(metadata) = fs::metadata(directory) {
        let mut permissions = metadata.permissions();
        #[allow(
            clippy::permissions_set_readonly_false,
            reason = "it clears one attribute here"
        )]
        permissions.set_readonly(false);
        let _ = fs::set_permissions(directory, permissions);
    }
}

fn checked(result: BOOL) -> io::Result<()> {
    match result {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
