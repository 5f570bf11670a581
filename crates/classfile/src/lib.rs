//! Reads, fingerprints and rewrites JVM class files. No I/O.
//!
//! There are two views of a class. [`ClassFile`] borrows the bytes and keeps pool indexes, which is what the
//! [`Rewriter`] needs. [`Class`] has every index resolved, so that two compilations can be compared.

mod align;
mod blocks;
mod bytecode;
mod dataflow;
pub mod descriptor;
mod details;
mod detours;
mod enclose;
mod file;
mod frames;
mod layout;
mod metadata;
mod model;
mod module;
pub mod opcode;
mod pool;
mod probes;
mod reader;
mod resolve;
mod rewriter;
mod splice;
mod values;
mod ways;

pub use dataflow::{DataFlow, Source};
pub use details::{Detail, Details, Site, Trace};
pub use enclose::Enclosure;
pub use file::{ClassFile, Code, MemberInfo};
pub use metadata::{Annotation, Metadata};
pub use model::{Body, Class, Field, Handler, Instruction, Member, Method, Name, Op, access};
pub use pool::Pool;
pub use probes::{MethodProbes, ProbeLayout, probe_places};
pub use resolve::string_constant;
pub use rewriter::Rewriter;
pub use splice::{Insertion, Place};
pub use values::{Applied, Value, Values};
pub use ways::Ways;

/// A content hash. Stored in indexes, so its algorithm is part of the format.
pub type Digest = u64;

pub fn digest(bytes: &[u8]) -> Digest {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

/// Hashes a sequence of parts so that no two sequences run together.
#[derive(Default)]
pub struct Digester(Vec<u8>);

impl Digester {
    pub fn number(&mut self, value: u64) -> &mut Self {
        self.0.extend(value.to_le_bytes());
        self
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len() as u64).0.extend(bytes.as_ref());
        self
    }

    pub fn finish(&self) -> Digest {
        digest(&self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not a class file")]
    NotAClass,
    #[error("the class file is cut short")]
    Truncated,
    #[error("the class file has an unknown {0}: {1}")]
    Unknown(&'static str, u8),
    #[error("the class file has a malformed {0}")]
    Malformed(&'static str),
    #[error("the class has no room in its {0}")]
    Overflow(&'static str),
}

pub type Result<T> = std::result::Result<T, Error>;

/// How deep annotations and dynamic constants may nest. Compilers stay in single figures.
const MAX_NESTING: u32 = 64;
