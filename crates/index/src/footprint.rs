//! The probes that count towards coverage for one test. Selection never looks at them, so they stay encoded.

use crate::Digest;
use crate::format::encoding;
use serde::{Deserialize, Serialize};

/// What the test and its containers ran outside the test classes, with the static initialisers and framework contexts
/// that this needs, whoever ran them. It names classes by content, so it holds in any index.
#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct Footprint(#[serde(with = "serde_bytes")] Vec<u8>);

#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct ClassHits<'f> {
    /// The digest of the class file.
    pub version: Digest,
    /// Whether JaCoCo measured the class too, so that it had the probes of `Detail::Returns`.
    pub under_jacoco: bool,
    /// A bit for each method that lacked some of its probes.
    #[serde(with = "serde_bytes")]
    pub rough: &'f [u8],
    /// A bit for each probe that fired.
    #[serde(with = "serde_bytes")]
    pub probes: &'f [u8],
}

impl Footprint {
    pub fn push(&mut self, hits: ClassHits) {
        bincode::serde::encode_into_std_write(hits, &mut self.0, encoding()).expect("a vector takes any bytes");
    }

    /// True of every record from format 1.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn classes(&self) -> impl Iterator<Item = ClassHits<'_>> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let (hits, length) = bincode::serde::borrow_decode_from_slice(rest, encoding()).ok()?;
            rest = &rest[length..];
            Some(hits)
        })
    }
}

/// Sets of small numbers, lowest bit first and with no zero byte at the end.
pub mod bits {
    pub fn set(bits: &mut Vec<u8>, number: u32) {
        let at = number as usize / 8;
        bits.resize(bits.len().max(at + 1), 0);
        bits[at] |= 1 << (number % 8);
    }

    pub fn has(bits: &[u8], number: u32) -> bool {
        bits.get(number as usize / 8).is_some_and(|byte| byte >> (number % 8) & 1 == 1)
    }

    pub fn numbers(bits: &[u8]) -> impl Iterator<Item = u32> {
        (0..).step_by(8).zip(bits).flat_map(|(first, &byte)| {
            let rest = std::iter::successors(Some(byte), |byte| Some(byte & byte.wrapping_sub(1)));
            rest.take_while(|&byte| byte != 0).map(move |byte| first + byte.trailing_zeros())
        })
    }
}
