//! A running helper, with a thread for each of its pipes.

use std::io::{self, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use crate::{EDITION, Order, Reply, Settings, frame};

pub struct Link {
    child: Child,
    orders: Sender<Order>,
    /// Disconnects once all that the helper said has been heard.
    reading: Receiver<()>,
}

/// Makes a command ready for [`Link::start`].
pub fn prepare(helper: &mut Command) {
    helper.arg(EDITION).stderr(Stdio::null());
    helper.stdin(Stdio::piped()).stdout(Stdio::piped());
    // Ctrl-C must not end it before it has cancelled what it sent.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(helper, 0);
}

impl Link {
    /// `hear` gets each reply, and `None` when there can be no more.
    pub fn start(
        helper: &mut Command,
        settings: Settings,
        hear: impl Fn(Option<Reply>) + Send + 'static,
    ) -> io::Result<Self> {
        let mut child = helper.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (mut input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let ((orders, queued), (is_reading, reading)) = (mpsc::channel(), mpsc::channel());
        thread::Builder::new().spawn(move || {
            frame::write(&mut input, &settings)?;
            (queued.iter()).try_for_each(|order| frame::write(&mut input, &order))
        })?;
        thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            while let Ok(reply) = frame::read(&mut output) {
                hear(Some(reply));
            }
            hear(None);
            drop(is_reading);
        })?;
        Ok(Self {
            child,
            orders,
            reading,
        })
    }

    pub fn send(&self, order: Order) {
        let _ = self.orders.send(order);
    }

    pub fn end(mut self, longest: Duration) {
        self.send(Order::End);
        let _ = self.reading.recv_timeout(longest);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
