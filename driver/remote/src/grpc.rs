//! gRPC calls over one HTTP/2 connection, which is made again if it breaks.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::client::{Builder, SendRequest};
use http::{HeaderMap, Request, StatusCode};
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use tokio::time::{error::Elapsed, timeout};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use crate::Address;

const WINDOW_BYTES: u32 = 16 << 20;
const LONGEST_PLAIN_REPLY: u64 = 1 << 20;
/// A transfer that is slower than this is not worth waiting for.
const SLOWEST_BYTES_PER_SECOND: u64 = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it has no such entry")]
    NotFound,
    #[error("it refused our credentials; check SFND_REMOTE_CACHE_HEADER")]
    Refused,
    #[error("it answered with gRPC status {0}")]
    Status(u8),
    #[error("it answered with HTTP status {0}")]
    Http(StatusCode),
    #[error("it is too slow")]
    Slow,
    #[error("it does not speak the Remote Execution API")]
    Garbled,
    #[error("an entry is damaged")]
    Damaged,
    #[error("{0}")]
    Connect(#[from] io::Error),
    #[error("the connection broke")]
    Broken,
}

pub struct Channel {
    pub address: Address,
    patience: Duration,
    connection: Mutex<Option<SendRequest<Bytes>>>,
}

pub fn transfer_time(bytes: u64) -> Duration {
    Duration::from_secs_f64(bytes as f64 / SLOWEST_BYTES_PER_SECOND as f64)
}

impl Channel {
    pub fn new(address: Address, patience: Duration) -> Self {
        Self {
            address,
            patience,
            connection: Mutex::default(),
        }
    }

    pub async fn unary<R: Message + Default>(
        &self,
        method: &str,
        request: impl Message,
    ) -> Result<R, Fault> {
        let replies = self.call(method, [request], 0).await?;
        replies.into_iter().next().ok_or(Fault::Garbled)
    }

    /// `expected` is the size of the blob that the replies carry. Every call here can be repeated.
    pub async fn call<R: Message + Default>(
        &self,
        method: &str,
        requests: impl IntoIterator<Item: Message>,
        expected: u64,
    ) -> Result<Vec<R>, Fault> {
        let body = encode(requests);
        let deadline = self.patience + transfer_time(body.len() as u64 + expected);
        let limit = LONGEST_PLAIN_REPLY + 2 * expected;
        let attempts = async {
            match self.exchange(method, body.clone(), limit).await {
                // Servers and proxies close connections that lie idle through a long compile.
                Err(Fault::Broken) => self.connection.lock().await.take(),
                outcome => return outcome,
            };
            self.exchange(method, body, limit).await
        };
        decode(timeout(deadline, attempts).await??)
    }

    async fn exchange(&self, method: &str, body: Bytes, limit: u64) -> Result<Bytes, Fault> {
        let address = &self.address;
        let scheme = if address.is_secure { "https" } else { "http" };
        let mut request = Request::post(format!("{scheme}://{}/{method}", address.authority))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("user-agent", concat!("sfnd/", env!("CARGO_PKG_VERSION")))
            .body(())
            .map_err(|_| Fault::Garbled)?;
        request.headers_mut().extend(address.headers.clone());
        let mut connection = self.connection().await?.ready().await?;
        let (response, mut sending) = connection.send_request(request, false)?;
        // A server may answer before it has heard all, and its answer says more than this error.
        let _ = sending.send_data(body, true);

        let (head, mut receiving) = response.await?.into_parts();
        match head.status {
            StatusCode::OK => {}
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return Err(Fault::Refused),
            status => return Err(Fault::Http(status)),
        }
        if let Some(status) = status(&head.headers) {
            return status.map(|()| Bytes::new());
        }
        let mut reply = BytesMut::new();
        while let Some(chunk) = timeout(self.patience, receiving.data()).await? {
            let chunk = chunk?;
            let _ = receiving.flow_control().release_capacity(chunk.len());
            reply.put(chunk);
            if reply.len() as u64 > limit {
                return Err(Fault::Damaged);
            }
        }
        let trailers = receiving.trailers().await?.unwrap_or_default();
        status(&trailers).ok_or(Fault::Garbled)??;
        Ok(reply.freeze())
    }

    async fn connection(&self) -> Result<SendRequest<Bytes>, Fault> {
        let mut kept = self.connection.lock().await;
        if let Some(connection) = &*kept {
            return Ok(connection.clone());
        }
        let host = self.address.host();
        let socket = TcpStream::connect((host, self.address.port())).await?;
        socket.set_nodelay(true)?;
        let connection = if self.address.is_secure {
            let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
            handshake(tls()?.connect(name, socket).await?).await?
        } else {
            handshake(socket).await?
        };
        Ok(kept.insert(connection).clone())
    }
}

/// Trusts the system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
fn tls() -> io::Result<TlsConnector> {
    #[allow(
        deprecated,
        reason = "it lacks post-quantum key exchange, but needs no large C library"
    )]
    let provider = ring::default_provider();
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let mut settings = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .with_root_certificates(authorities)
        .with_no_client_auth();
    settings.alpn_protocols = vec![b"h2".into()];
    Ok(Arc::new(settings).into())
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> Result<SendRequest<Bytes>, Fault> {
    let (requests, connection) = Builder::new()
        .enable_push(false)
        .initial_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .handshake(stream)
        .await?;
    tokio::spawn(connection);
    Ok(requests)
}

fn status(headers: &HeaderMap) -> Option<Result<(), Fault>> {
    Some(
        match headers.get("grpc-status")?.to_str().ok()?.parse().ok()? {
            0 => Ok(()),
            5 => Err(Fault::NotFound),
            7 | 16 => Err(Fault::Refused),
            14 => Err(Fault::Broken),
            15 => Err(Fault::Damaged),
            code => Err(Fault::Status(code)),
        },
    )
}

/// Each message follows a byte that says it is not compressed, and its length.
fn encode(messages: impl IntoIterator<Item: Message>) -> Bytes {
    let mut body = BytesMut::new();
    for message in messages {
        body.put_u8(0);
        body.put_u32(message.encoded_len() as u32);
        // The buffer grows, so this cannot fail.
        let _ = message.encode(&mut body);
    }
    body.freeze()
}

fn decode<R: Message + Default>(mut body: Bytes) -> Result<Vec<R>, Fault> {
    let mut messages = Vec::new();
    while body.has_remaining() {
        match (body.try_get_u8(), body.try_get_u32()) {
            (Ok(0), Ok(length)) if length as usize <= body.len() => {
                let message = R::decode(body.split_to(length as usize));
                messages.push(message.map_err(|_| Fault::Garbled)?);
            }
            _ => return Err(Fault::Garbled),
        }
    }
    Ok(messages)
}

/// The error may quote the server, so it is dropped.
impl From<h2::Error> for Fault {
    fn from(_: h2::Error) -> Self {
        Self::Broken
    }
}

impl From<Elapsed> for Fault {
    fn from(_: Elapsed) -> Self {
        Self::Slow
    }
}
