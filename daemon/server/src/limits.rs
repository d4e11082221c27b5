//! What a client may cost. `docs/guarantees.md` states each of these.

use std::time::Duration;

pub const MAX_CONNECTIONS: usize = 1024;
/// Beyond those, so that a full daemon can still be inspected and stopped.
pub const SPARE_CONNECTIONS: usize = 16;
/// The bytes of all large requests that are being received or answered.
pub const MAX_LARGE_REQUEST_BYTES: usize = 256 << 20;
pub const MAX_COMPUTING_THREADS: usize = 128;

pub const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(5);
/// For the rest of a request once its header is in, and for a client to take a response.
pub const TRANSFER_DEADLINE: Duration = Duration::from_secs(10);
/// Between the requests of one connection.
pub const IDLE_CONNECTION_DEADLINE: Duration = Duration::from_secs(60);
pub const QUERY_DEADLINE: Duration = Duration::from_secs(10 * 60);
/// For the queries in flight when the daemon is told to stop.
pub const DRAIN_DEADLINE: Duration = Duration::from_secs(30);

pub const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
