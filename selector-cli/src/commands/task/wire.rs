//! The messages between the shim and this process: keys and values, each ended by a zero byte, and then an empty key.

use anyhow::{Result, bail};
use br_selector::execution::Description;
use std::io::{BufRead, Write};

/// Fails if the build has gone.
pub fn receive() -> Result<Description> {
    let mut words = std::io::stdin().lock().split(0).map(|word| Ok(String::from_utf8(word?)?));
    let mut next = || words.next().unwrap_or_else(|| bail!("the build ended before its tests did"));
    let mut pairs = vec![];
    loop {
        match next()? {
            key if key.is_empty() => return Ok(pairs.into_iter().collect()),
            key => pairs.push((key, next()?)),
        }
    }
}

/// Returns the shim's next message.
pub fn answer(out: &mut dyn Write, pairs: &[(&str, String)]) -> Result<Description> {
    pairs.iter().try_for_each(|(key, value)| write!(out, "{key}\0{value}\0"))?;
    out.write_all(&[0])?;
    out.flush()?;
    receive()
}
