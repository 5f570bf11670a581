//! The stored formats give back what was written, or an error, and never anything else.

use br_index::format::{self, Effort, FormatError, VERSION};
use br_index::journal::{self, Event, Status};
use br_index::{ClassVersion, Fact, FileView, Input, TaskIndex};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const VERSION_AT: usize = 8;

fn index() -> impl Strategy<Value = TaskIndex> {
    let class = (0..1000u32, ".*", vec(any::<u8>(), 0..200));
    let classes = vec(class, 0..4).prop_map(|classes| {
        let numbered = (0..).step_by(2000).zip(classes).map(|(first, (gap, name, bytes))| ClassVersion {
            id: first + gap,
            name: name.into(),
            blocks: bytes.len() as u32 / 2,
            bytes,
        });
        Vec::from_iter(numbered)
    });
    let fact =
        (".*", any::<u64>()).prop_map(|(path, digest)| Fact::Input(Input::File(path, FileView::Content), digest));
    (".*", classes, vec(fact, 0..8), vec((".*", any::<u8>()), 0..4)).prop_map(|(task, classes, facts, tests)| {
        let mut index = TaskIndex { classes, facts: facts.into_iter().collect(), ..TaskIndex::default() };
        index.context.task = task;
        for (id, probation) in tests {
            index.tests.entry(id).or_default().probation = probation;
        }
        index
    })
}

fn batches() -> impl Strategy<Value = Vec<Vec<Event>>> {
    let event = prop_oneof![
        vec(any::<u32>(), 0..50).prop_map(Event::Hits),
        (any::<u32>(), ".*").prop_map(|(thread, id)| Event::Started { thread, id }),
        (any::<u32>(), ".*", any::<u64>()).prop_map(|(thread, id, micros)| {
            Event::Finished { thread, id, status: Status::Failed, micros, executions: 1 }
        }),
        ".*".prop_map(Event::Spoilt),
    ];
    vec(vec(event, 1..5), 1..5)
}

fn frames(batches: &[Vec<Event>]) -> Vec<Vec<u8>> {
    batches.iter().map(|batch| format::encode(batch, Effort::Fast)).collect()
}

/// Events have no equality of their own.
fn described<'e>(events: impl IntoIterator<Item = &'e Event>) -> Vec<String> {
    events.into_iter().map(|event| format!("{event:?}")).collect()
}

fn flip(bytes: &mut [u8], bit: Index) {
    let bit = bit.index(bytes.len() * 8);
    bytes[bit / 8] ^= 1 << (bit % 8);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_index_round_trips(index in index(), rest in vec(any::<u8>(), 0..40)) {
        for effort in [Effort::Fast, Effort::Compact] {
            let bytes = [format::encode(&index, effort), rest.clone()].concat();
            let (read, after) = format::decode::<TaskIndex>(&bytes).unwrap();
            prop_assert_eq!((&read, after), (&index, &rest[..]));
        }
    }

    #[test]
    fn a_cut_index_is_reported(index in index(), cut in any::<Index>()) {
        let bytes = format::encode(&index, Effort::Compact);
        prop_assert_eq!(format::decode::<TaskIndex>(&bytes[..cut.index(bytes.len())]), Err(FormatError::Truncated));
    }

    #[test]
    fn a_flipped_bit_in_an_index_is_reported(index in index(), bit in any::<Index>()) {
        let mut bytes = format::encode(&index, Effort::Compact);
        flip(&mut bytes, bit);
        prop_assert!(format::decode::<TaskIndex>(&bytes).is_err());
    }

    #[test]
    fn a_newer_version_is_told_from_damage(version in VERSION + 1.., rest in vec(any::<u8>(), 16..80)) {
        let mut bytes = format::encode(&(), Effort::Fast);
        bytes.splice(VERSION_AT.., [&version.to_le_bytes()[..], &rest].concat());
        prop_assert_eq!(format::decode::<TaskIndex>(&bytes), Err(FormatError::Newer(version)));
        prop_assert_eq!(journal::read(&bytes).err(), Some(FormatError::Newer(version)));
    }

    #[test]
    fn a_sound_frame_of_another_type_is_damage(text in "[a-z]{1,8}") {
        let bytes = format::encode(&text, Effort::Fast);
        prop_assert!(matches!(format::decode::<TaskIndex>(&bytes), Err(FormatError::Damaged(_))));
    }

    #[test]
    fn a_journal_round_trips(batches in batches()) {
        let events = journal::read(&frames(&batches).concat()).unwrap();
        prop_assert_eq!(described(&events), described(batches.iter().flatten()));
    }

    #[test]
    fn a_cut_journal_keeps_its_whole_frames(batches in batches(), frame in any::<Index>(), cut in any::<Index>()) {
        let (frames, whole) = (frames(&batches), frame.index(batches.len()));
        let half = &frames[whole][..cut.index(frames[whole].len())];
        let events = journal::read(&[&frames[..whole].concat(), half].concat()).unwrap();
        prop_assert_eq!(described(&events), described(batches[..whole].iter().flatten()));
    }

    /// A length that grew looks like a cut.
    #[test]
    fn a_flipped_bit_fails_a_journal_or_ends_it(batches in batches(), frame in any::<Index>(), bit in any::<Index>()) {
        let (mut frames, damaged) = (frames(&batches), frame.index(batches.len()));
        flip(&mut frames[damaged], bit);
        if let Ok(events) = journal::read(&frames.concat()) {
            prop_assert_eq!(described(&events), described(batches[..damaged].iter().flatten()));
        }
    }
}
