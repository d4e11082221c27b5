//! The daemon's end of one connection: frames in and out, each within its deadline.

use std::io::{self, ErrorKind};
use std::time::Duration;

use sfnd_protocol::frame::{self, HEADER_BYTES, HEARTBEAT, MAX_RESPONSE_BYTES, TRUSTED_BYTES};
use sfnd_protocol::{Greeting, HANDSHAKE_BYTES, Response};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};

use crate::limits::{HANDSHAKE_DEADLINE, IDLE_CONNECTION_DEADLINE, TRANSFER_DEADLINE};
use crate::os;

/// A payload up to this size is copied, to leave in one write with its header.
const COALESCED_BYTES: usize = 128 << 10;

pub struct Wire {
    stream: BufReader<os::Stream>,
    /// A greeting waits here for the first response, so that the client is woken once.
    unsent: Vec<u8>,
}

impl Wire {
    pub fn new(stream: os::Stream) -> Self {
        Self {
            stream: BufReader::new(stream),
            unsent: Vec::new(),
        }
    }

    pub async fn read_hello(&mut self) -> io::Result<[u8; HANDSHAKE_BYTES]> {
        let mut hello = [0; HANDSHAKE_BYTES];
        within(HANDSHAKE_DEADLINE, self.stream.read_exact(&mut hello)).await?;
        Ok(hello)
    }

    pub fn greet(&mut self, greeting: Greeting) {
        self.unsent.extend(greeting.to_bytes());
    }

    pub async fn read_header(&mut self) -> io::Result<[u8; HEADER_BYTES]> {
        if self.stream.buffer().len() < HEADER_BYTES {
            self.flush().await?;
        }
        let mut header = [0; HEADER_BYTES];
        within(
            IDLE_CONNECTION_DEADLINE,
            self.stream.read_exact(&mut header),
        )
        .await?;
        Ok(header)
    }

    pub async fn read_payload(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut payload = Vec::with_capacity(length.min(TRUSTED_BYTES));
        let mut rest = (&mut self.stream).take(length as u64);
        within(TRANSFER_DEADLINE, rest.read_to_end(&mut payload)).await?;
        match payload.len() == length {
            true => Ok(payload),
            false => Err(ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Fails if the client has gone.
    pub async fn heartbeat(&mut self) -> io::Result<()> {
        self.unsent.extend(HEARTBEAT);
        self.flush().await
    }

    pub async fn respond(&mut self, response: &Response) -> io::Result<()> {
        let frame = frame::encode(response, MAX_RESPONSE_BYTES).map_err(io::Error::other)?;
        self.unsent.extend(frame);
        self.flush().await
    }

    /// Sends one frame that holds `prefix` and then `body`.
    pub async fn send(&mut self, prefix: &[u8], body: &[u8]) -> io::Result<()> {
        let header = frame::header(prefix.len() + body.len(), MAX_RESPONSE_BYTES);
        self.unsent.extend(header.map_err(io::Error::other)?);
        self.unsent.extend(prefix);
        if body.len() <= COALESCED_BYTES {
            self.unsent.extend(body);
            return self.flush().await;
        }
        self.flush().await?;
        within(TRANSFER_DEADLINE, self.stream.write_all(body)).await
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        let unsent = std::mem::take(&mut self.unsent);
        within(TRANSFER_DEADLINE, self.stream.write_all(&unsent)).await
    }
}

async fn within<T>(deadline: Duration, task: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    tokio::time::timeout(deadline, task).await?
}
