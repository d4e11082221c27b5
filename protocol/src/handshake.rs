//! The first bytes in each direction. Every version of sfnd can read every other's.

use crate::BuildId;

/// The version of the postcard types: [`Request`](crate::Request), and all that it leads to.
pub const VERSION: u16 = 1;
pub const HANDSHAKE_BYTES: usize = 16;
const MAGIC: [u8; 4] = *b"SFND";

/// What the client sends. It need not wait for the greeting before its first request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hello {
    pub version: u16,
    pub intent: Intent,
    pub build: BuildId,
}

/// Only `Query` needs the versions and builds to match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Query = 0,
    Status = 1,
    Stop = 2,
}

/// What the daemon replies. After any verdict but `Accepted` it closes the connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Greeting {
    pub version: u16,
    pub verdict: Verdict,
    pub build: BuildId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Accepted = 0,
    /// The version or the build differs.
    Mismatch = 1,
    /// The client's user is not let in.
    Forbidden = 2,
    /// Too many connections are open.
    Busy = 3,
    /// The hello made no sense.
    Malformed = 4,
    /// Only whoever manages this daemon may stop it.
    Managed = 5,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum HandshakeError {
    #[error("the peer does not speak the sfnd protocol")]
    Magic,
    #[error("the handshake holds the unknown code {0}")]
    Code(u8),
}

impl Hello {
    pub fn new(intent: Intent, build: BuildId) -> Self {
        Self {
            version: VERSION,
            intent,
            build,
        }
    }

    pub fn to_bytes(self) -> [u8; HANDSHAKE_BYTES] {
        pack(self.version, self.intent as u8, self.build)
    }

    pub fn from_bytes(bytes: [u8; HANDSHAKE_BYTES]) -> Result<Self, HandshakeError> {
        let (version, intent, build) =
            unpack(bytes, &[Intent::Query, Intent::Status, Intent::Stop])?;
        Ok(Self {
            version,
            intent,
            build,
        })
    }

    /// Whether a daemon of this build may answer the sender's queries.
    pub fn suits(self, daemon: BuildId) -> bool {
        self.version == VERSION && (self.build == BuildId::ANY || self.build == daemon)
    }
}

impl Greeting {
    pub fn new(verdict: Verdict, build: BuildId) -> Self {
        Self {
            version: VERSION,
            verdict,
            build,
        }
    }

    pub fn to_bytes(self) -> [u8; HANDSHAKE_BYTES] {
        pack(self.version, self.verdict as u8, self.build)
    }

    pub fn from_bytes(bytes: [u8; HANDSHAKE_BYTES]) -> Result<Self, HandshakeError> {
        use Verdict::*;
        let verdicts = [Accepted, Mismatch, Forbidden, Busy, Malformed, Managed];
        let (version, verdict, build) = unpack(bytes, &verdicts)?;
        Ok(Self {
            version,
            verdict,
            build,
        })
    }
}

fn pack(version: u16, code: u8, build: BuildId) -> [u8; HANDSHAKE_BYTES] {
    let mut bytes = [0; HANDSHAKE_BYTES];
    bytes[..4].copy_from_slice(&MAGIC);
    bytes[4..6].copy_from_slice(&version.to_le_bytes());
    bytes[6] = code;
    bytes[8..].copy_from_slice(&build.0.to_le_bytes());
    bytes
}

fn unpack<Code: Copy>(
    bytes: [u8; HANDSHAKE_BYTES],
    codes: &[Code],
) -> Result<(u16, Code, BuildId), HandshakeError> {
    if !bytes.starts_with(&MAGIC) {
        return Err(HandshakeError::Magic);
    }
    let [_, _, _, _, low, high, code, _reserved, build @ ..] = bytes;
    let code = codes
        .get(usize::from(code))
        .ok_or(HandshakeError::Code(code))?;
    let build = BuildId(u64::from_le_bytes(build));
    Ok((u16::from_le_bytes([low, high]), *code, build))
}
