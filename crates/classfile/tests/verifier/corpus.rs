//! Real classes: each one that the JVM accepts must still be accepted with a probe in every block.

use crate::jvm::{self, LINKS};
use crate::probing::{analyse_and_probe, store};
use br_classfile::opcode::{LDC_W, SIPUSH};
use br_classfile::{Result, Rewriter};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

#[derive(Debug, Default)]
struct Counts {
    classes: usize,
    verified: usize,
    probes: usize,
    methods_with_no_room: usize,
}

/// As long as a real probe, and with no effect.
fn idle(rewriter: &mut Rewriter, id: u16) -> Result<Vec<u8>> {
    const NOP: u8 = 0;
    const POP2: u8 = 0x58;
    Ok([&[LDC_W][..], &rewriter.integer(1)?.to_be_bytes(), &[SIPUSH], &id.to_be_bytes(), &[POP2, NOP]].concat())
}

/// Rewrites the classes in `folder` where they are, and links them before and after.
fn check(folder: &Path, link: impl Fn() -> BTreeMap<String, String>) -> Counts {
    let before = link();
    let mut counts = Counts { classes: before.len(), ..Counts::default() };
    for file in before.keys() {
        let path = folder.join(file);
        // The JVM boots from this module, before any array of probes could exist.
        let probe = if file.starts_with("java.base/") { idle } else { store };
        let probed =
            analyse_and_probe(&fs::read(&path).unwrap(), probe).unwrap_or_else(|error| panic!("{file}: {error}"));
        counts.probes += probed.probes;
        counts.methods_with_no_room += probed.overflows.len();
        // With code in `Object.finalize`, every object needs finalising, and the JVM cannot boot.
        if file != "java.base/java/lang/Object.class" {
            fs::write(path, probed.bytes).unwrap();
        }
    }
    let after = link();
    let verified: Vec<&String> = before.keys().filter(|file| before[*file] == LINKS).collect();
    let broken = Vec::from_iter(verified.iter().map(|file| (file, &after[*file])).filter(|(_, now)| *now != LINKS));
    assert!(broken.is_empty(), "{} classes broke, such as {:#?}", broken.len(), &broken[..broken.len().min(5)]);
    counts.verified = verified.len();
    println!("{counts:?}");
    assert!(counts.verified * 10 > counts.classes * 9 && counts.methods_with_no_room < 20, "{counts:?}");
    counts
}

#[test]
#[ignore]
fn every_class_of_the_jdk() {
    let scratch = tempfile::tempdir().unwrap();
    let modules = scratch.path().join("modules");
    jvm::verify(&[], "unpack-jdk", &[&modules]);
    let names: Vec<String> =
        modules.read_dir().unwrap().map(|m| m.unwrap().file_name().into_string().unwrap()).collect();
    let patch = |name: &String| format!("--patch-module={name}={}", modules.join(name).display());
    let mut options: Vec<String> = names.iter().map(patch).collect();
    options.push(format!("--add-modules={}", names.join(",")));
    let counts = check(&modules, || jvm::link(&options, "link-jdk", &modules));
    assert!(counts.verified > 20_000 && counts.probes > 500_000, "{counts:?}");
}

#[test]
#[ignore]
fn every_class_of_fifty_libraries() {
    let scratch = tempfile::tempdir().unwrap();
    let (jars, classes) = (scratch.path().join("jars"), scratch.path().join("classes"));
    fs::copy(jvm::beside_tests("pom.xml"), scratch.path().join("pom.xml")).unwrap();
    jvm::run(Command::new("mvn").args(["--batch-mode", "--quiet", "dependency:copy"]).current_dir(&scratch));
    assert!(jars.read_dir().unwrap().count() >= 50);
    jvm::verify(&[], "unpack-jars", &[&classes, &jars]);

    let counts = check(&classes, || jvm::link(&[], "link-jars", &classes));
    assert!(counts.verified > 25_000 && counts.probes > 500_000, "{counts:?}");
}
