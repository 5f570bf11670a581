//! A damaged class file gives an error or a result, and never a panic.

#[path = "support/probing.rs"]
mod probing;

use br_classfile::Class;
use probing::{analyse_and_probe, store};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use std::process::Command;
use std::sync::LazyLock;

static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/Sample.java");
    let mut javac = Command::new("javac");
    javac.args(["-g", "-parameters", "-Xlint:all", "-Werror", source, "-d"]).arg(folder.path());
    assert!(javac.status().unwrap().success());
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    ["Sample.class", "Sample$Note.class", "Sample$Pair.class"].map(read).into()
});

/// Whether the class was accepted. What the rewriter then writes must be readable too.
fn survives(bytes: &[u8]) -> bool {
    _ = Class::parse_outline(bytes);
    let Ok(probed) = analyse_and_probe(bytes, store) else { return false };
    assert!(Class::parse(&probed.bytes).is_ok(), "the rewriter wrote a class that cannot be read");
    true
}

#[test]
fn the_samples_are_whole() {
    let probed: Vec<_> = SAMPLES.iter().map(|sample| analyse_and_probe(sample, store).unwrap()).collect();
    assert!(probed[0].probes > 30 && probed.iter().all(|class| class.overflows.is_empty()));
}

#[test]
fn every_truncation_is_refused() {
    for sample in SAMPLES.iter() {
        assert_eq!((0..sample.len()).find(|&length| survives(&sample[..length])), None);
    }
}

#[test]
fn every_byte_can_take_an_extreme_value() {
    let (mut accepted, mut refused) = (0, 0);
    for sample in SAMPLES.iter() {
        for (at, &byte) in sample.iter().enumerate() {
            for value in [0, 0x7f, 0x80, 0xff, byte.wrapping_add(1), byte.wrapping_sub(1)] {
                let mut bytes = sample.clone();
                bytes[at] = value;
                *if survives(&bytes) { &mut accepted } else { &mut refused } += 1;
            }
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted and {refused} refused");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn bytes_can_be_overwritten(sample in any::<Index>(), changes in prop::collection::vec(any::<(Index, u8)>(), 1..5)) {
        let mut bytes = sample.get(&SAMPLES).clone();
        for (at, value) in changes {
            *at.get_mut(&mut bytes) = value;
        }
        let accepted = survives(&bytes);
        prop_assert!(!accepted || bytes.starts_with(&[0xca, 0xfe, 0xba, 0xbe]));
    }
}
