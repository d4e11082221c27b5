//! Puts a server of this machine at a distance, and counts the round trips that its client waits for.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::Background;

pub struct Proxy {
    pub port: u16,
    depths: Arc<Depths>,
    _runtime: Background,
}

/// For each side, the most crossings in a row that have led to anything that it has been given.
#[derive(Default)]
struct Depths {
    client: AtomicU32,
    server: AtomicU32,
}

impl Proxy {
    /// The delay is half of `round_trip` each way, and bandwidth has no limit.
    pub fn start(server_port: u16, round_trip: Duration) -> io::Result<Self> {
        let depths = Arc::new(Depths::default());
        let shared = Arc::clone(&depths);
        let (runtime, port) = Background::listen(move |listener| async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(join(client, server_port, round_trip / 2, shared.clone()));
            }
        })?;
        Ok(Self {
            port,
            depths,
            _runtime: runtime,
        })
    }

    /// The longest chain of exchanges, each begun after the one before it had ended. So it is an upper
    /// bound: the client need not have been waiting for each.
    pub fn round_trips(&self) -> u32 {
        self.depths.client.load(SeqCst).div_ceil(2)
    }
}

async fn join(
    client: TcpStream,
    port: u16,
    delay: Duration,
    depths: Arc<Depths>,
) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((from_client, to_client), (from_server, to_server)) =
        (client.into_split(), server.into_split());
    tokio::join!(
        carry(
            from_client,
            to_server,
            delay,
            &depths.client,
            &depths.server
        ),
        carry(
            from_server,
            to_client,
            delay,
            &depths.server,
            &depths.client
        ),
    );
    Ok(())
}

async fn carry(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    delay: Duration,
    sender: &AtomicU32,
    receiver: &AtomicU32,
) {
    let (line, mut arrivals) = mpsc::unbounded_channel();
    let read = async move {
        let mut buffer = vec![0; 256 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let (due, depth) = (Instant::now() + delay, sender.load(SeqCst) + 1);
            let _ = line.send((due, depth, buffer[..length].to_vec()));
        }
    };
    let write = async move {
        while let Some((due, depth, bytes)) = arrivals.recv().await {
            sleep_until(due).await;
            receiver.fetch_max(depth, SeqCst);
            if to.write_all(&bytes).await.is_err() {
                break;
            }
        }
    };
    tokio::join!(read, write);
}
