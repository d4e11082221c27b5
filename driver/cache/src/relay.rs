//! A [`Remote`] that runs in another process, so that this one need not link it.
//!
//! Each order is a length and postcard. Only a fetch is answered: with the number of outputs, none
//! for a miss, and then each as a length and its bytes.

use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::{Digest, Origin, Remote};

/// Holds the headers for the server. It is no argument, as other users can read those.
pub const HEADER_VARIABLE: &str = "SFND_REMOTE_CACHE_HEADER";

#[derive(Serialize, Deserialize)]
enum Order {
    Fetch(Digest),
    Store(Digest, Vec<PathBuf>, Origin),
    /// A closed pipe would not do, as a forked process may hold it open.
    End,
}

/// Starts the other process at the first order, and again after each flush.
pub struct Relay {
    writes: bool,
    link: Mutex<Link>,
}

struct Link {
    /// `None` once it has failed.
    command: Option<Command>,
    child: Option<Child>,
    warn: Box<dyn Fn(&io::Error) + Send>,
}

impl Relay {
    /// `command` runs [`serve`], and tells of its own faults.
    pub fn new(
        mut command: Command,
        writes: bool,
        warn: impl Fn(&io::Error) + Send + 'static,
    ) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let link = Mutex::new(Link {
            command: Some(command),
            child: None,
            warn: Box::new(warn),
        });
        Self { writes, link }
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Remote for Relay {
    fn fetch(&self, key: Digest) -> Option<Vec<Vec<u8>>> {
        let outputs = self.link().order(&Order::Fetch(key), |reply| {
            let count = read_length(reply)?;
            (0..count).map(|_| read_bytes(reply)).collect()
        });
        outputs.filter(|outputs: &Vec<_>| !outputs.is_empty())
    }

    fn store(&self, key: Digest, outputs: &[PathBuf], origin: Origin) {
        if self.writes {
            self.link()
                .order(&Order::Store(key, outputs.to_vec(), origin), |_| Ok(()));
        }
    }

    fn flush(&self) {
        let mut link = self.link();
        if link.child.is_some() {
            link.order(&Order::End, |_| Ok(()));
            let _ = link.child.take().map(|mut child| child.wait());
        }
    }
}

impl Link {
    fn order<T>(
        &mut self,
        order: &Order,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Option<T> {
        if self.child.is_none() {
            match self.command.as_mut()?.spawn() {
                Ok(child) => self.child = Some(child),
                Err(error) => {
                    (self.warn)(&error);
                    self.command = None;
                }
            }
        }
        let child = self.child.as_mut()?;
        let (input, output) = (child.stdin.as_mut()?, child.stdout.as_mut()?);
        // Only a path that is not UTF-8 cannot be encoded.
        let order = postcard::to_stdvec(order).ok()?;
        let reply = write_bytes(input, &order).and_then(|()| read(output));
        if reply.is_err() {
            let _ = child.wait();
            (self.command, self.child) = (None, None);
        }
        reply.ok()
    }
}

/// The other process's side.
pub fn serve(remote: &dyn Remote, mut input: impl Read, output: impl Write) -> io::Result<()> {
    let mut output = BufWriter::new(output);
    loop {
        match postcard::from_bytes(&read_bytes(&mut input)?).map_err(io::Error::other)? {
            Order::Fetch(key) => {
                let outputs = remote.fetch(key).unwrap_or_default();
                output.write_all(&(outputs.len() as u64).to_le_bytes())?;
                outputs
                    .iter()
                    .try_for_each(|it| write_bytes(&mut output, it))?;
                output.flush()?;
            }
            Order::Store(key, outputs, origin) => remote.store(key, &outputs, origin),
            Order::End => {
                remote.flush();
                return Ok(());
            }
        }
    }
}

fn write_bytes(output: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    output.write_all(&(bytes.len() as u64).to_le_bytes())?;
    output.write_all(bytes)
}

fn read_length(input: &mut dyn Read) -> io::Result<u64> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    Ok(u64::from_le_bytes(length))
}

fn read_bytes(input: &mut dyn Read) -> io::Result<Vec<u8>> {
    let (length, mut bytes) = (read_length(input)?, Vec::new());
    match input.take(length).read_to_end(&mut bytes)? as u64 == length {
        true => Ok(bytes),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
