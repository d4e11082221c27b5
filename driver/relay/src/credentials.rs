//! The variables that only the helper may see. They are no arguments, as other users can read those.

/// `NAME: VALUE`, one to a line.
pub const CACHE_HEADER: &str = "SFND_REMOTE_CACHE_HEADER";
pub const EXECUTOR_HEADER: &str = "SFND_REMOTE_EXEC_HEADER";
/// These three name PEM files.
pub const AUTHORITY: &str = "SFND_REMOTE_CA";
pub const CERTIFICATE: &str = "SFND_REMOTE_CLIENT_CERT";
pub const KEY: &str = "SFND_REMOTE_CLIENT_KEY";

pub const ALL: [&str; 5] = [CACHE_HEADER, EXECUTOR_HEADER, AUTHORITY, CERTIFICATE, KEY];
