//! The wrapper's output is a pipe that is already full. So whichever process it leaves the answer to
//! stops at its first write, and waits to be looked up in `/proc`.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::io::ioctl_fionbio;

use super::{Launch, VERSION};

const BETWEEN_LOOKS: Duration = Duration::from_micros(500);
/// Where the kernel does not say what a process waits for, one that waits after this long is taken.
const PATIENCE: Duration = Duration::from_secs(1);
const DEADLINE: Duration = Duration::from_secs(20);

/// `None` if nothing answers, or what does cannot be seen.
pub fn observe(mut command: Command) -> Option<Launch> {
    let (mut reader, mut writer) = io::pipe().ok()?;
    ioctl_fionbio(&writer, true).ok()?;
    let filling: usize = std::iter::from_fn(|| writer.write(&[0; 4096]).ok()).sum();
    ioctl_fionbio(&writer, false).ok()?;
    command.arg(VERSION).stdout(writer).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let launch = await_writer(&mut child).and_then(describe);
    if launch.is_none() || reader.read_exact(&mut vec![0; filling]).is_err() {
        let _ = child.kill();
    }
    let _ = child.wait();
    launch
}

fn await_writer(child: &mut Child) -> Option<u32> {
    let began = Instant::now();
    while child.try_wait().ok()?.is_none() && began.elapsed() < DEADLINE {
        let mut pending = vec![child.id()];
        while let Some(process) = pending.pop() {
            let children = children(process);
            let is_writing = match entry(process, "wchan").as_str() {
                "" | "0" => {
                    let is_asleep = || entry(process, "status").contains("State:\tS");
                    children.is_empty() && began.elapsed() > PATIENCE && is_asleep()
                }
                function => {
                    function.ends_with("pipe_write")
                        || function == "pipe_wait" && children.is_empty()
                }
            };
            if is_writing {
                return Some(process);
            }
            pending.extend(children);
        }
        thread::sleep(BETWEEN_LOOKS);
    }
    None
}

fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task"));
    let threads = threads.into_iter().flatten().flatten();
    let lists = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok());
    let list = Vec::from_iter(lists).join(" ");
    list.split_whitespace().flat_map(str::parse).collect()
}

fn describe(process: u32) -> Option<Launch> {
    let list = |name| {
        Vec::from_iter(
            entry(process, name)
                .split_terminator('\0')
                .map(str::to_owned),
        )
    };
    let mut variables = list("environ");
    variables.sort();
    Some(Launch {
        program: fs::read_link(format!("/proc/{process}/exe")).ok()?,
        arguments: list("cmdline").into_iter().skip(1).collect(),
        variables,
    })
}

fn entry(process: u32, name: &str) -> String {
    let bytes = fs::read(format!("/proc/{process}/{name}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}
