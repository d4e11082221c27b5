//! One client, from its hello to its last response.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Instant;

use sfnd_protocol::frame::{self, MAX_REQUEST_BYTES, MAX_RESPONSE_BYTES, TRUSTED_BYTES};
use sfnd_protocol::{Failure, Greeting, Hello, Intent, Request, Response, Verdict};
use tokio::sync::watch;
use tokio::{select, task, time};

use crate::daemon::Daemon;
use crate::limits::{HEARTBEAT_INTERVAL, MAX_LARGE_REQUEST_BYTES};
use crate::wire::Wire;
use crate::{compute, os};

/// A stopping daemon waits until every one of these is dropped.
pub type DrainGuard = watch::Receiver<()>;

pub async fn serve(daemon: Arc<Daemon>, stream: os::Stream, guard: DrainGuard) {
    match serve_connection(&daemon, stream, guard).await {
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            tracing::debug!("dropped a client that stalled");
        }
        Err(error) => tracing::trace!("a client left: {error}"),
        Ok(()) => {}
    }
}

async fn serve_connection(
    daemon: &Arc<Daemon>,
    stream: os::Stream,
    guard: DrainGuard,
) -> io::Result<()> {
    let is_admitted = os::admits(&stream, &daemon.settings.guests);
    let mut wire = Wire::new(stream);
    if !is_admitted {
        tracing::warn!("refused a client of another user");
        return refuse(daemon, wire, Verdict::Forbidden).await;
    }
    let slot = daemon.connection_slots.try_acquire();
    let is_full = slot.is_err();
    let Ok(_slot) = slot.or_else(|_| daemon.spare_slots.try_acquire()) else {
        return refuse(daemon, wire, Verdict::Busy).await;
    };
    let hello = select! {
        biased;
        hello = wire.read_hello() => hello?,
        _ = daemon.stopping.wait() => return Ok(()),
    };
    let intent = match admit_hello(daemon, Hello::from_bytes(hello).ok()) {
        Ok(Intent::Query) if is_full => return refuse(daemon, wire, Verdict::Busy).await,
        Ok(intent) => intent,
        Err(verdict) => return refuse(daemon, wire, verdict).await,
    };
    wire.greet(Greeting::new(Verdict::Accepted, daemon.settings.build));
    match intent {
        Intent::Query => answer_requests(daemon, &mut wire).await,
        Intent::Status => send_status(daemon, &mut wire).await,
        Intent::Stop => {
            daemon.stop("`sfnd stop` was run");
            send_status(daemon, &mut wire).await?;
            drop(guard);
            // Only the end of the process closes this connection, which is what `stop` waits for.
            loop {
                time::sleep(HEARTBEAT_INTERVAL).await;
                wire.heartbeat().await?;
            }
        }
    }
}

fn admit_hello(daemon: &Daemon, hello: Option<Hello>) -> Result<Intent, Verdict> {
    let hello = hello.ok_or(Verdict::Malformed)?;
    match hello.intent {
        Intent::Query if !hello.suits(daemon.settings.build) => Err(Verdict::Mismatch),
        Intent::Stop if daemon.is_managed() => Err(Verdict::Managed),
        intent => Ok(intent),
    }
}

async fn refuse(daemon: &Daemon, mut wire: Wire, verdict: Verdict) -> io::Result<()> {
    tracing::debug!("refused a client: {verdict:?}");
    wire.greet(Greeting::new(verdict, daemon.settings.build));
    wire.flush().await
}

async fn send_status(daemon: &Daemon, wire: &mut Wire) -> io::Result<()> {
    wire.send(&[], &serde_json::to_vec(&daemon.status())?).await
}

async fn answer_requests(daemon: &Arc<Daemon>, wire: &mut Wire) -> io::Result<()> {
    loop {
        let header = select! {
            biased;
            header = wire.read_header() => header?,
            _ = daemon.stopping.wait() => return Ok(()),
        };
        let length = match frame::length(header, MAX_REQUEST_BYTES) {
            Ok(length) => length,
            Err(error) => return reject(wire, Failure::BadRequest(error.to_string())).await,
        };
        let is_large = length > TRUSTED_BYTES;
        let reservation =
            is_large.then(|| daemon.large_request_bytes.try_acquire_many(length as u32));
        if let Some(Err(_)) = reservation {
            let limit = format!("{} MiB of large requests", MAX_LARGE_REQUEST_BYTES >> 20);
            return reject(wire, Failure::Limit(limit)).await;
        }
        let payload = wire.read_payload(length).await?;
        let decode = move || frame::decode::<Request<'static>>(&payload);
        let request = match is_large {
            true => task::spawn_blocking(decode).await?,
            false => decode(),
        };
        match request {
            Ok(request) => respond(daemon, wire, request).await?,
            Err(error) => return reject(wire, Failure::BadRequest(error.to_string())).await,
        }
        if daemon.stopping.initialized() {
            return Ok(());
        }
    }
}

/// The stream can no longer be trusted to be at the start of a frame, so this is the last word.
async fn reject(wire: &mut Wire, failure: Failure) -> io::Result<()> {
    tracing::warn!("{failure}");
    wire.respond(&Response::Failure(failure)).await
}

async fn respond(daemon: &Arc<Daemon>, wire: &mut Wire, request: Request<'_>) -> io::Result<()> {
    let Request::Query(query) = request else {
        return wire.respond(&Response::Pong).await;
    };
    let arrived = Instant::now();
    let outcome = compute::answer(daemon, query.into_owned(), wire).await?;
    daemon.metrics.record_query(arrived.elapsed());
    let failure = match outcome {
        Ok(answer) if answer.len() < MAX_RESPONSE_BYTES => {
            let tag = match daemon.is_managed() {
                true => Response::WITNESSED_TAG,
                false => Response::ANSWER_TAG,
            };
            return wire.send(&[tag], &answer).await;
        }
        Ok(_) => Failure::Limit(format!("{} MiB for an answer", MAX_RESPONSE_BYTES >> 20)),
        Err(failure) => failure,
    };
    wire.respond(&Response::Failure(failure)).await
}
