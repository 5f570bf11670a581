//! The parsers, each with its samples and with what br-select goes on to do to an input that it accepts.

#[expect(dead_code, reason = "the class-file tests read the other fields")]
#[path = "../../../crates/classfile/tests/support/probing.rs"]
mod probing;

use br_classfile::{Class, ClassFile};
use br_coverage::jacoco::exec::{self, ClassData};
use br_index::format::{self, Effort};
use br_index::options::Options;
use br_index::{Store, TaskIndex, jdk};
use br_selector::lookup::triggers_by_class;

const HEADER: usize = 28;
const FORMAT_1: &[u8] = include_bytes!("../../../crates/index/tests/format-1.index");

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Target {
    Class,
    Index,
    Exec,
    Options,
}

impl Target {
    pub fn samples(self) -> Vec<Vec<u8>> {
        match self {
            Self::Class => jdk_classes(),
            Self::Index => {
                let current = format::encode(&Store::decode(FORMAT_1).expect("the sample is whole"), Effort::Fast);
                vec![unwrapped(&current), unwrapped(FORMAT_1)]
            }
            Self::Exec => {
                let class = |id: u64| {
                    let probes = (0..id * id).map(|probe| probe % 3 == 0).collect();
                    ClassData { id, name: format!("org/é𝄞/Class{id}"), probes }
                };
                Vec::from_iter([1, 4, 20].map(|count| exec::write("host", 1, &Vec::from_iter((0..count).map(class)))))
            }
            Self::Options => {
                let service = "service=é,instance=a%20b,build=1,packages=a.b:c,library=/l,server=http://localhost:1";
                Vec::from_iter(["plan=%2Ftmp%2Fp%C3%A9,capture=events", "capture=probes", service].map(Vec::from))
            }
        }
    }

    pub fn accepts(self, input: &[u8]) -> bool {
        match self {
            Self::Class => {
                _ = Class::parse_outline(input);
                _ = ClassFile::parse(input).map(|class| class.digest_without_versions());
                let Ok(probed) = probing::analyse_and_probe(input, probing::store) else { return false };
                assert!(Class::parse(&probed.bytes).is_ok(), "the rewriter wrote a class that cannot be read");
                true
            }
            Self::Index => Store::decode(&wrapped(input)).map(use_index).is_ok(),
            Self::Exec => exec::read(input).is_ok(),
            Self::Options => Options::parse(&String::from_utf8_lossy(input)).is_ok(),
        }
    }
}

/// Every 20th of `java.base`, and its descriptor.
fn jdk_classes() -> Vec<Vec<u8>> {
    let (home, scratch) = (jdk::default_home().expect("there is a JDK"), tempfile::tempdir().expect("it can be made"));
    let module = jdk::unpack_module(&home, "java.base", scratch.path()).expect("the JDK has jimage");
    let files = ignore::WalkBuilder::new(&module).standard_filters(false).sort_by_file_path(Ord::cmp).build().flatten();
    let classes = files.map(|file| file.into_path()).filter(|file| file.extension().is_some_and(|end| end == "class"));
    let sample = classes.step_by(20).chain([module.join("module-info.class")]);
    sample.filter_map(|file| std::fs::read(file).ok()).filter(|bytes| bytes.len() < 30_000).collect()
}

/// A frame's version and its plain payload. Mutating the frame itself would only ever test its checksum.
fn unwrapped(frame: &[u8]) -> Vec<u8> {
    [&frame[8..9], &zstd::decode_all(&frame[HEADER..]).expect("the sample is whole")].concat()
}

fn wrapped(input: &[u8]) -> Vec<u8> {
    let (version, plain) = input.split_first().unwrap_or((&0, &[]));
    let payload = zstd::bulk::compress(plain, -100).expect("compressing in memory cannot fail");
    let [length, checksum] = [payload.len() as u64, br_classfile::digest(&payload)].map(u64::to_le_bytes);
    [&b"BRSELECT"[..], &[*version, 0, 0, 0], &length, &checksum, &payload].concat()
}

/// Compares each class with another, and then merges and prunes.
fn use_index(index: TaskIndex) {
    let other = |name: &str| Some(index.classes.get(name.len() % index.classes.len())?.bytes.clone());
    assert_eq!(triggers_by_class(&index, &other).len(), index.classes.len());
    let mut merged = br_records::merge::union(vec![index]);
    br_records::merge::trim(&mut merged);
    merged.prune();
    assert!(Store::decode(&format::encode(&merged, Effort::Fast)).is_ok(), "the merged index cannot be read");
}
