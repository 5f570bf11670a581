//! The formats of resources.

pub mod settings;
#[cfg(test)]
mod tests;
pub mod xml;

/// How deep elements, settings and classes may nest. Real files stay far below.
pub const MAX_NESTING: usize = 200;

/// Bytes in an unknown encoding are read so that different bytes stay different text.
pub fn text(bytes: &[u8]) -> String {
    let encoding = if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    encoding.decode(bytes).0.replace("\r\n", "\n")
}

/// The items of each list that the other lacks, or has fewer times.
pub fn difference<'a, T, K: Ord>(old: &'a [T], new: &'a [T], key: impl Fn(&'a T) -> K) -> (Vec<&'a T>, Vec<&'a T>) {
    let only_in = |these: &'a [T], others: &'a [T]| {
        let mut counts = std::collections::BTreeMap::<K, isize>::new();
        others.iter().for_each(|item| *counts.entry(key(item)).or_default() += 1);
        let is_surplus = |item: &&'a T| {
            let count = counts.entry(key(item)).or_default();
            *count -= 1;
            *count < 0
        };
        these.iter().filter(is_surplus).collect()
    };
    (only_in(old, new), only_in(new, old))
}
