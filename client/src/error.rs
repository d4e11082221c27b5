//! Why a daemon gave no answer.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use sfnd_protocol::frame::FrameError;
use sfnd_protocol::{BuildId, DirectoryError, Endpoint, Failure};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no daemon listens at {0}")]
    Absent(Endpoint),
    #[error("cannot connect to {0}: {1}")]
    Connect(Endpoint, io::Error),
    #[error(
        "the daemon at {0} is run by another user ({1}), so it is not trusted; \
         if that is as you meant it, set SFND_SOCKET_OWNER to that uid"
    )]
    ForeignServer(Endpoint, String),
    #[error("the daemon at {0} does not let this user in")]
    Forbidden(Endpoint),
    #[error("the daemon at {0} is another build of sfnd ({1}); restart it from this one")]
    Mismatch(Endpoint, BuildId),
    #[error(
        "the daemon at {0} does not see {1:?} as this process does; \
         mount the same files at the same path for both, and name them with `serve --root`"
    )]
    OtherTree(Endpoint, String),
    #[error(
        "the daemon at {0} was started for another container or user, and may see other files; \
         share one that runs as `sfnd serve --socket`"
    )]
    OtherView(Endpoint),
    #[error("the daemon at {0} has too many connections")]
    Busy(Endpoint),
    #[error("the daemon at {0} is managed by someone else; stop it where it was started")]
    Managed(Endpoint),
    #[error("the daemon at {0} hung up before it answered")]
    Lost(Endpoint),
    #[error("the daemon at {0} was silent for {1:?}")]
    Silent(Endpoint, Duration),
    #[error("cannot understand {0}: {1}")]
    Garbled(Endpoint, String),
    #[error("the query cannot be sent: {0}")]
    Unsendable(FrameError),
    #[error(transparent)]
    Failed(Failure),
    #[error(transparent)]
    Directory(DirectoryError),
    #[error("the daemon did not start: {0}")]
    Start(String),
    #[error(
        "the daemon failed {failures} times, last with: {cause}; \
         the next try is in {seconds} s, or run `sfnd start` (see {log:?})"
    )]
    BackingOff {
        failures: u32,
        cause: String,
        seconds: u64,
        log: PathBuf,
    },
    #[error(
        "this query keeps ending the daemon ({cause}), \
         so it is not sent for {minutes} minutes or until `sfnd restart` (see {log:?})"
    )]
    Quarantined {
        cause: String,
        minutes: u64,
        log: PathBuf,
    },
}
