//! What can go wrong with a call, and when it is tried again.

use std::error::Error;
use std::io;
use std::time::Duration;

use bazel_remote_apis::google::rpc;
use prost::Message;
use tonic::{Code, Status};
use tonic_types::StatusExt;

/// These four are Bazel's.
const RETRIES: u32 = 5;
const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(5);
const JITTER: f64 = 0.1;
/// A server that asks for a longer wait than this gets this one.
const LONGEST_ASKED_DELAY: Duration = Duration::from_secs(10);

/// By their numbers.
const STATUS_NAMES: &str = "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND \
    ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE \
    UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED";

/// Its text may quote a secret: show it only through [`Server::describe`](crate::server::Server::describe).
#[derive(Debug, Clone, thiserror::Error)]
pub enum Fault {
    #[error("{}: {message}", name(*code))]
    Status {
        code: Code,
        message: String,
        retry_after: Option<Duration>,
    },
    #[error("it was silent for too long")]
    Silent,
    #[error("it sent something other than what was asked for")]
    Damaged,
    #[error("{0}")]
    Unsuitable(&'static str),
    /// Of one blob or action, and not the connection's.
    #[error("{0}")]
    Other(String),
}

impl Fault {
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Status { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub fn is_transient(&self) -> bool {
        use Code::*;
        matches!(
            self.code(),
            Some(
                Aborted
                    | Cancelled
                    | DeadlineExceeded
                    | Internal
                    | ResourceExhausted
                    | Unavailable
                    | Unknown
            )
        )
    }

    /// Whether, having outlasted its retries, it would meet any other call too.
    pub fn is_general(&self) -> bool {
        use Code::*;
        matches!(self, Self::Silent | Self::Unsuitable(_))
            || matches!(
                self.code(),
                Some(PermissionDenied | Unauthenticated | Unavailable | Unimplemented)
            )
    }

    /// A status within a reply: of one blob in a batch, or of an execution.
    pub fn check(status: Option<rpc::Status>) -> Result<(), Self> {
        status.filter(|it| it.code != 0).map_or(Ok(()), |it| {
            let details = it.encode_to_vec().into();
            Err(Status::with_details(it.code.into(), it.message, details).into())
        })
    }
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        Self::Status {
            code: status.code(),
            // Only one that was made on this side has a source.
            message: (status.source()).map_or_else(|| status.message().to_owned(), root_cause),
            retry_after: status
                .get_details_retry_info()
                .and_then(|it| it.retry_delay),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Other(format!("a file of this machine cannot be used: {error}"))
    }
}

pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn name(code: Code) -> &'static str {
    (STATUS_NAMES.split(' ').nth(code as usize)).unwrap_or_default()
}

#[derive(Default)]
pub struct Backoff {
    retries: u32,
}

impl Backoff {
    /// Waits before the next attempt, or gives the fault back if there is to be none.
    pub async fn pause(&mut self, fault: Fault) -> Result<(), Fault> {
        tokio::time::sleep(self.next_delay(&fault).ok_or(fault)?).await;
        Ok(())
    }

    fn next_delay(&mut self, fault: &Fault) -> Option<Duration> {
        let usual = LONGEST_DELAY.min(FIRST_DELAY * (1 << self.retries));
        let usual = usual.mul_f64(1.0 + JITTER * (2.0 * fastrand::f64() - 1.0));
        let asked = match fault {
            Fault::Status { retry_after, .. } => retry_after.unwrap_or_default(),
            _ => Duration::ZERO,
        };
        (self.retries < RETRIES).then(|| {
            self.retries += 1;
            usual.max(asked.min(LONGEST_ASKED_DELAY))
        })
    }
}

pub async fn retrying<T, F: Future<Output = Result<T, Fault>>>(
    mut attempt: impl FnMut() -> F,
) -> Result<T, Fault> {
    let mut backoff = Backoff::default();
    loop {
        match attempt().await {
            Err(fault) if fault.is_transient() => backoff.pause(fault).await?,
            outcome => return outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use tonic_types::ErrorDetails;

    use super::*;

    #[test]
    fn delays_double_and_end() {
        let (mut backoff, fault) = (Backoff::default(), Status::internal("").into());
        let delays = Vec::from_iter(std::iter::from_fn(|| backoff.next_delay(&fault)));
        assert_eq!(delays.len(), 5);
        for (delay, usual) in delays.iter().zip([100, 200, 400, 800, 1600]) {
            assert!(
                delay.as_millis().abs_diff(usual) <= usual / 10,
                "{delays:?}"
            );
        }
    }

    #[test]
    fn a_server_may_ask_for_a_longer_delay_within_bounds() {
        let delay = |seconds| {
            let details = ErrorDetails::with_retry_info(Some(Duration::from_secs(seconds)));
            let status = Status::with_error_details(Code::Unavailable, "", details);
            Backoff::default().next_delay(&status.into()).unwrap()
        };
        assert_eq!([2, 3600].map(|it| delay(it).as_secs()), [2, 10]);
    }

    #[test]
    fn a_status_is_named_as_its_specification_does() {
        let text = |status| Fault::from(status).to_string();
        assert_eq!(
            text(Status::resource_exhausted("full")),
            "RESOURCE_EXHAUSTED: full"
        );
        assert_eq!(text(Status::unauthenticated("who")), "UNAUTHENTICATED: who");
    }
}
