//! The `.exec` format of JaCoCo 0.7.5 and later. A file is a series of blocks, and files can be joined.

use anyhow::{Context, Result, bail, ensure};
use crc::{CRC_64_GO_ISO, Crc};

const HEADER: [u8; 5] = [0x01, 0xC0, 0xC0, 0x10, 0x07];
const SESSION: u8 = 0x10;
const CLASS: u8 = 0x11;

#[derive(Clone, PartialEq, Debug)]
pub struct ClassData {
    pub id: u64,
    pub name: String,
    pub probes: Vec<bool>,
}

/// How JaCoCo identifies a class file.
pub fn class_id(bytes: &[u8]) -> u64 {
    static CRC: Crc<u64> = Crc::<u64>::new(&crc::Algorithm { init: 0, xorout: 0, ..CRC_64_GO_ISO });
    let mut digest = CRC.digest();
    match bytes {
        // A class for Java 9 counts as one for Java 8.
        [_, _, _, _, _, _, 0, 53, rest @ ..] => [&bytes[..7], &[52], rest].iter().for_each(|part| digest.update(part)),
        _ => digest.update(bytes),
    }
    digest.finalize()
}

pub fn read(bytes: &[u8]) -> Result<Vec<ClassData>> {
    ensure!(!bytes.is_empty(), "it is empty; JaCoCo writes it when the JVM ends normally");
    ensure!(bytes[0] == HEADER[0], "it is not JaCoCo's execution data");
    let (mut input, mut classes) = (Input(bytes), vec![]);
    while let Ok(&[kind]) = input.take(1) {
        let at = bytes.len() - input.0.len() - 1;
        let class = input.block(kind).with_context(|| format!("at byte {at} of {}", bytes.len()))?;
        classes.extend(class);
    }
    Ok(classes)
}

struct Input<'i>(&'i [u8]);

impl<'i> Input<'i> {
    fn take(&mut self, count: usize) -> Result<&'i [u8]> {
        self.0.split_off(..count).context("it is cut short")
    }

    fn number(&mut self, size: usize) -> Result<u64> {
        Ok(self.take(size)?.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)))
    }

    fn text(&mut self) -> Result<String> {
        let length = self.number(2)? as usize;
        Ok(cesu8::from_java_cesu8(self.take(length)?).ok().context("a name is damaged")?.into())
    }

    fn probes(&mut self) -> Result<Vec<bool>> {
        let mut count = 0;
        for shift in (0..35).step_by(7) {
            let byte = self.number(1)? as usize;
            count |= (byte & 0x7F) << shift;
            if byte < 0x80 {
                let packed = self.take(count.div_ceil(8))?;
                return Ok((0..count as u32).map(|probe| br_index::bits::has(packed, probe)).collect());
            }
        }
        bail!("a count of probes is damaged")
    }

    fn block(&mut self, kind: u8) -> Result<Option<ClassData>> {
        match kind {
            CLASS => return Ok(Some(ClassData { id: self.number(8)?, name: self.text()?, probes: self.probes()? })),
            SESSION => _ = (self.text()?, self.take(16)?),
            _ if kind == HEADER[0] => {
                ensure!(self.take(2)? == &HEADER[1..3], "it is not JaCoCo's execution data");
                ensure!(self.take(2)? == &HEADER[3..], "its format is not that of JaCoCo 0.7.5 and later");
            }
            _ => bail!("it has a block of the unknown kind {kind:#04x}"),
        }
        Ok(None)
    }
}

/// A whole file with one session.
pub fn write(session: &str, at: br_index::Millis, classes: &[ClassData]) -> Vec<u8> {
    let text = |text: &str| {
        let encoded = cesu8::to_java_cesu8(text);
        [&(encoded.len() as u16).to_be_bytes()[..], &encoded].concat()
    };
    let mut out = [&HEADER[..], &[SESSION], &text(session), &at.to_be_bytes(), &at.to_be_bytes()].concat();
    for ClassData { id, name, probes } in classes {
        out.extend([&[CLASS][..], &id.to_be_bytes(), &text(name)].concat());
        let mut count = probes.len();
        while count >= 0x80 {
            out.push(count as u8 | 0x80);
            count >>= 7;
        }
        out.push(count as u8);
        out.extend(probes.chunks(8).map(|byte| byte.iter().rfold(0, |all, &fired| all << 1 | u8::from(fired))));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    fn classes() -> impl Strategy<Value = Vec<ClassData>> {
        let class = (any::<u64>(), ".*", vec(any::<bool>(), 0..300));
        vec(class.prop_map(|(id, name, probes)| ClassData { id, name, probes }), 1..4)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn joined_files_round_trip(first in classes(), second in classes()) {
            let joined = [write("a", 1, &first), write("b", 2, &second)].concat();
            prop_assert_eq!(read(&joined).unwrap(), [first, second].concat());
        }

        #[test]
        fn a_cut_inside_a_block_is_reported(classes in classes(), cut in any::<Index>()) {
            let (whole, last) = (write("a", 1, &classes), write("a", 1, &classes[..classes.len() - 1]).len());
            let error = read(&whole[..last + 1 + cut.index(whole.len() - last - 1)]).unwrap_err();
            prop_assert_eq!(error.root_cause().to_string(), "it is cut short");
        }

        #[test]
        fn a_changed_byte_gives_an_error_or_other_data(classes in classes(), at in any::<Index>(), change in 1..=255u8) {
            let (mut bytes, first) = (write("", 0, &classes), write("", 0, &[]).len());
            // A class's last byte may end in bits that mean nothing.
            bytes[first + at.index(write("", 0, &classes[..1]).len() - first - 1)] ^= change;
            prop_assert!(!read(&bytes).is_ok_and(|read| read == classes));
        }
    }
}
