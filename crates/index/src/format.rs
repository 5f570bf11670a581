//! The envelope around everything that br-select stores: magic, version, length, checksum, then a
//! zstd-compressed bincode payload. An index or a plan is one frame; a journal is a series of them.

use crate::{Plan, TaskIndex, format_1, journal};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::Read;

const MAGIC: &[u8; 8] = b"BRSELECT";
pub const VERSION: u32 = 2;
const HEADER: usize = 28;
/// The most that one frame may hold once decompressed.
pub(crate) const MAX_BYTES: usize = 2 << 30;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("it has format version {0}, and this release reads up to {VERSION}")]
    Newer(u32),
    #[error("it is cut short")]
    Truncated,
    #[error("it is damaged: {0}")]
    Damaged(String),
}

pub(crate) fn encoding() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<MAX_BYTES>()
}

/// What a frame can hold.
pub trait Stored: DeserializeOwned {
    /// Reads what format 1 wrote. Most types are as they were.
    fn from_format_1(plain: &[u8]) -> Result<Self, FormatError> {
        parse(plain)
    }

    /// Whether all that its parts refer to is there.
    fn is_consistent(&self) -> bool {
        true
    }
}

impl Stored for Plan {}

impl Stored for Vec<journal::Event> {}

impl Stored for TaskIndex {
    fn from_format_1(plain: &[u8]) -> Result<Self, FormatError> {
        parse::<format_1::TaskIndex>(plain).map(Into::into)
    }

    fn is_consistent(&self) -> bool {
        self.names_only_what_it_has()
    }
}

fn parse<T: DeserializeOwned>(plain: &[u8]) -> Result<T, FormatError> {
    let parsed = bincode::serde::decode_from_slice(plain, encoding());
    parsed.map(|(value, _)| value).map_err(|error| FormatError::Damaged(error.to_string()))
}

/// How hard to compress: a journal is written while tests run, and an index is kept.
#[derive(Clone, Copy)]
pub enum Effort {
    Fast = -5,
    Compact = 5,
}

pub fn encode(value: &impl Serialize, effort: Effort) -> Vec<u8> {
    let plain = bincode::serde::encode_to_vec(value, encoding()).expect("the stored types always serialise");
    let payload = zstd::bulk::compress(&plain, effort as i32).expect("compressing in memory cannot fail");
    let [length, checksum] = [payload.len() as u64, br_classfile::digest(&payload)].map(u64::to_le_bytes);
    [&MAGIC[..], &VERSION.to_le_bytes(), &length, &checksum, &payload].concat()
}

/// Reads the first frame, and returns the bytes after it too.
pub fn decode<T: Stored>(bytes: &[u8]) -> Result<(T, &[u8]), FormatError> {
    let damaged = |cause: &dyn ToString| FormatError::Damaged(cause.to_string());
    let (header, rest) = bytes.split_first_chunk::<HEADER>().ok_or(FormatError::Truncated)?;
    let number = |at: usize, size: usize| header[at..at + size].iter().rfold(0, |all, &b| all << 8 | u64::from(b));
    let version = number(8, 4) as u32;
    match version {
        _ if !header.starts_with(MAGIC) => return Err(damaged(&"not written by br-select")),
        1..=VERSION => {}
        0 => return Err(damaged(&"no format version")),
        newer => return Err(FormatError::Newer(newer)),
    }
    let (payload, rest) = rest.split_at_checked(number(12, 8) as usize).ok_or(FormatError::Truncated)?;
    if br_classfile::digest(payload) != number(20, 8) {
        return Err(damaged(&"wrong checksum"));
    }
    let size = zstd::zstd_safe::get_frame_content_size(payload).ok().flatten().unwrap_or(u64::MAX);
    if size > MAX_BYTES as u64 {
        return Err(damaged(&"larger than the limit of 2 GiB"));
    }
    let mut plain = Vec::with_capacity(size as usize);
    let decoder = zstd::Decoder::with_buffer(payload).map(|decoder| decoder.take(size));
    decoder.and_then(|mut decoder| decoder.read_to_end(&mut plain)).map_err(|error| damaged(&error))?;
    let value: T = if version == 1 { T::from_format_1(&plain)? } else { parse(&plain)? };
    if value.is_consistent() { Ok((value, rest)) } else { Err(damaged(&"its parts do not fit together")) }
}

/// Where another frame begins inside the first one, which must then have been cut short.
pub(crate) fn after_torn_frame(bytes: &[u8]) -> Option<&[u8]> {
    let length = u64::from_le_bytes(*bytes.get(12..)?.first_chunk()?).saturating_add(HEADER as u64);
    (1..length.min(bytes.len() as u64) as usize).map(|at| &bytes[at..]).find(|rest| rest.starts_with(MAGIC))
}

/// Reads a series of frames as far as it is whole.
pub fn decode_all<T: Stored>(mut bytes: &[u8]) -> Result<Vec<T>, FormatError> {
    let mut frames = vec![];
    loop {
        match decode(bytes) {
            Ok((frame, rest)) => {
                frames.push(frame);
                bytes = rest;
            }
            Err(FormatError::Truncated) => return Ok(frames),
            Err(error) => return Err(error),
        }
    }
}
