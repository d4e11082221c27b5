//! Frames: a length in four little-endian bytes, then that many bytes.
//!
//! A length is checked before anything is read for it, and memory is taken as the bytes arrive,
//! so a promise costs nothing until it is kept.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use crate::MAX_PATHS;

pub const HEADER_BYTES: usize = 4;
pub const MAX_REQUEST_BYTES: usize = 32 << 20;
pub const MAX_RESPONSE_BYTES: usize = 1 << 30;
/// What a reader may allocate on the strength of a header alone.
pub const TRUSTED_BYTES: usize = 256 << 10;

/// An empty frame: the daemon is still at work.
pub const HEARTBEAT: [u8; HEADER_BYTES] = [0; HEADER_BYTES];

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("a message of {length} bytes is over the limit of {limit}")]
    TooLarge { length: usize, limit: usize },
    #[error("a message is malformed: {0}")]
    Malformed(#[from] postcard::Error),
    /// Postcard keeps no words of a type's own complaint.
    #[error(
        "a message is malformed: it has an unknown variant, a relative path \
         or a list of over {MAX_PATHS} paths"
    )]
    Unfit,
    #[error("a message goes on after its end, for {0} B")]
    Trailing(usize),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub fn header(length: usize, limit: usize) -> Result<[u8; HEADER_BYTES], FrameError> {
    match u32::try_from(length) {
        Ok(fits) if length <= limit => Ok(fits.to_le_bytes()),
        _ => Err(FrameError::TooLarge { length, limit }),
    }
}

pub fn length(header: [u8; HEADER_BYTES], limit: usize) -> Result<usize, FrameError> {
    match u32::from_le_bytes(header) as usize {
        length if length <= limit => Ok(length),
        length => Err(FrameError::TooLarge { length, limit }),
    }
}

/// A whole frame, header included.
pub fn encode(message: &impl Serialize, limit: usize) -> Result<Vec<u8>, FrameError> {
    let mut frame = postcard::to_extend(message, vec![0; HEADER_BYTES])?;
    let header = header(frame.len() - HEADER_BYTES, limit)?;
    frame[..HEADER_BYTES].copy_from_slice(&header);
    Ok(frame)
}

/// The message that fills a frame's payload.
pub fn decode<'a, T: Deserialize<'a>>(payload: &'a [u8]) -> Result<T, FrameError> {
    match postcard::take_from_bytes(payload) {
        Ok((message, [])) => Ok(message),
        Ok((_, rest)) => Err(FrameError::Trailing(rest.len())),
        Err(postcard::Error::SerdeDeCustom) => Err(FrameError::Unfit),
        Err(error) => Err(error.into()),
    }
}

/// The payload of the next frame that is not a heartbeat.
pub fn read(reader: &mut impl Read, limit: usize) -> Result<Vec<u8>, FrameError> {
    let mut header = HEARTBEAT;
    while header == HEARTBEAT {
        reader.read_exact(&mut header)?;
    }
    let length = length(header, limit)?;
    let mut payload = Vec::new();
    while payload.len() < length {
        let filled = payload.len();
        payload.resize(length.min(TRUSTED_BYTES.max(filled * 2)), 0);
        reader.read_exact(&mut payload[filled..])?;
    }
    Ok(payload)
}
