//! The byte arrays that rewritten code stores into. A chunk is a `static final` array in a class of its own, so the
//! JIT can treat it as a constant; it is never swapped.

use crate::ffi::{Env, Global};
use br_shim::PROBES;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

pub const CHUNK_SIZE: u32 = 1 << 15;
const MAX_CHUNKS: usize = 1000;
pub const FIELD: &str = "HITS";

pub struct Probes {
    chunks: Vec<OnceLock<Option<Global>>>,
    allocated: AtomicU32,
}

pub fn chunk_class(chunk: u32) -> String {
    PROBES.name.replace("000", &format!("{chunk:03}"))
}

impl Probes {
    pub fn new() -> Self {
        Self { chunks: (0..MAX_CHUNKS).map(|_| OnceLock::new()).collect(), allocated: AtomicU32::new(0) }
    }

    /// Reserves consecutive probes and returns the first. `None` when the JVM has no memory for them.
    pub fn allocate(&self, env: Env, count: u32) -> Option<u32> {
        let first = self.allocated.fetch_add(count, Ordering::Relaxed);
        for chunk in first / CHUNK_SIZE..=(first + count - 1) / CHUNK_SIZE {
            self.chunks.get(chunk as usize)?.get_or_init(|| define(env, chunk)).as_ref()?;
        }
        Some(first)
    }

    pub fn fire(&self, env: Env, probe: u32) {
        if let Some(Some(chunk)) = self.chunks[(probe / CHUNK_SIZE) as usize].get() {
            env.set_byte(chunk.get(), (probe % CHUNK_SIZE) as usize);
        }
    }

    /// Clears the probes that fired, and returns each as its distance from the one before.
    pub fn drain(&self, env: Env) -> Vec<u32> {
        let (mut distances, mut previous) = (Vec::with_capacity(256), 0);
        let allocated = self.allocated.load(Ordering::Relaxed);
        for (start, chunk) in (0..allocated).step_by(CHUNK_SIZE as usize).zip(&self.chunks) {
            let Some(Some(chunk)) = chunk.get() else { continue };
            env.take_set_bytes(chunk.get(), (allocated - start) as usize, |index| {
                let probe = start + index as u32;
                distances.push(probe - std::mem::replace(&mut previous, probe));
            });
        }
        distances
    }
}

fn define(env: Env, chunk: u32) -> Option<Global> {
    let (name, mut bytes) = (chunk_class(chunk), PROBES.bytes.to_vec());
    let at = bytes.windows(name.len()).position(|window| window == PROBES.name.as_bytes())?;
    bytes[at..][..name.len()].copy_from_slice(name.as_bytes());
    Some(env.keep(env.static_bytes(env.define_class(&name, None, &bytes)?, c"HITS")?))
}
