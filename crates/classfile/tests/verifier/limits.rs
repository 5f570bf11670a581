//! Classes at the format's limits are refused, method by method, and stay valid.

use crate::jvm::{self, LINKS};
use crate::probing::{Probed, analyse_and_probe, store};
use br_classfile::{Class, Error};
use std::fs;
use std::process::Command;

const SMALL_METHOD: &str = "static int small(int n) { return n; }";

fn compile(members: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Big.java"), format!("abstract class Big {{ {members} }}")).unwrap();
    jvm::run(Command::new("javac").arg("Big.java").current_dir(&folder));
    fs::read(folder.path().join("Big.class")).unwrap()
}

fn verdict(class: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("big")).unwrap();
    fs::write(folder.path().join("big/Big.class"), class).unwrap();
    jvm::link(&[], "link-jars", folder.path()).remove("big/Big.class").unwrap()
}

#[track_caller]
fn assert_only_big_is_refused(body: &str, limit: &'static str) {
    let original = compile(&format!("{SMALL_METHOD} static int big(int n) {{ {body} return n; }}"));
    let Probed { bytes, probes, overflows } = analyse_and_probe(&original, store).unwrap();
    assert_eq!(overflows, [Error::Overflow(limit)]);
    assert!(probes >= 2, "the constructor and the small method have room");
    let length_of_big = |class: &[u8]| {
        let class = Class::parse(class).unwrap();
        class.methods[class.method("big", "(I)I").unwrap()].body.instructions.len()
    };
    assert_eq!(length_of_big(&bytes), length_of_big(&original));
    assert_eq!(verdict(&bytes), LINKS);
}

#[test]
fn a_method_near_64_kb() {
    // Three bytes each, and two more for the return.
    assert_only_big_is_refused(&"n++;".repeat(21_844), "code");
}

#[test]
fn a_jump_near_32_kb() {
    assert_only_big_is_refused(&format!("if (n > 0) {{ {} }}", "n++;".repeat(10_920)), "jumps");
}

#[test]
fn a_nearly_full_constant_pool() {
    let with_fields = |count: usize| {
        let fields: String = (0..count).map(|number| format!("int f{number};")).collect();
        compile(&format!("{SMALL_METHOD} int spare; {fields}"))
    };
    // Each field adds one entry, its name. A probe needs six, so some fit before the pool is full.
    let entries = |class: &[u8]| u16::from_be_bytes([class[8], class[9]]);
    let original = with_fields(usize::from(u16::MAX - 3 - entries(&with_fields(0))));
    assert_eq!(entries(&original), u16::MAX - 3);

    let Probed { bytes, probes, overflows } = analyse_and_probe(&original, store).unwrap();
    assert_eq!((probes, overflows), (0, vec![Error::Overflow("constant pool"); 2]));
    assert_eq!(verdict(&bytes), LINKS);
}

#[test]
fn the_check_itself_notices_bad_code() {
    const ILOAD_0_IRETURN: [u8; 2] = [0x1a, 0xac];
    const ALOAD_0: u8 = 0x2a;
    let mut class = compile(SMALL_METHOD);
    let code = class.windows(2).rposition(|pair| pair == ILOAD_0_IRETURN).unwrap();
    class[code] = ALOAD_0;
    assert!(verdict(&class).contains("VerifyError"));
}
