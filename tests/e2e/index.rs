//! What `.br-select` holds, and what happens when it cannot be read.

use crate::shop::{self, ALL};
use br_tests::Project;
use std::fs;
use std::path::PathBuf;

const VERSION_AT: usize = 8;
const HEADER_SIZE: usize = 28;

fn alter_index(project: &Project, alter: impl Fn(&mut Vec<u8>)) -> (PathBuf, Vec<u8>) {
    let (path, mut bytes) = project.stored().into_iter().find(|(path, _)| path.ends_with("index")).unwrap();
    alter(&mut bytes);
    fs::write(&path, &bytes).unwrap();
    (path, bytes)
}

#[test]
#[ignore]
fn it_is_ignored_by_git_and_outlives_clean_and_documentation_edits() {
    let project = shop::recorded();
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.write("README.md", "A better shop.\n");
    project.replace("pom.xml", "<build>", "<build><!-- Plugins are pinned. -->");
    project.run(&["clean", "test"]).succeeds().runs(&[]).forks(0).remarks("ran 0 of 4 tests");
}

#[test]
#[ignore]
fn a_damaged_one_is_kept_and_replaced() {
    let project = shop::recorded();
    let (_, damaged) = alter_index(&project, |bytes| bytes[HEADER_SIZE + 10] ^= 1);
    assert_eq!(shop::selection(&project, &[])["run"], "all");
    project.run(&["test"]).exits(0).runs(ALL).warns_once("damaged");
    assert!(project.stored().values().any(|bytes| *bytes == damaged), "the damaged index is lost");
    project.run(&["test"]).succeeds().runs(&[]);
}

#[test]
#[ignore]
fn a_newer_one_is_left_alone() {
    let project = shop::recorded();
    let (path, newer) = alter_index(&project, |bytes| bytes[VERSION_AT..][..4].copy_from_slice(&999u32.to_le_bytes()));
    project.run(&["test"]).exits(0).runs(ALL).warns_once("version 999");
    assert!(fs::read(path).unwrap() == newer, "the newer index was overwritten");
}

#[test]
fn it_holds_no_secret() {
    let mut project = Project::new("fixtures/secrets");
    let goals = ["test", "-Duser.token=hunter2-property"];
    project.run(&goals).succeeds().runs(&["variable", "others"]);
    project.apply_edit();
    let rotated = project.run(&goals).succeeds().runs(&["variable"]).remarks("API_TOKEN");
    let explained = project.br_select(&["explain", "--full", "SecretsTest"]).succeeds();

    let mut texts = vec![rotated.stderr, explained.stdout];
    let mut unpacked = String::new();
    for bytes in project.stored().values() {
        texts.push(String::from_utf8_lossy(bytes).into());
        let mut frames = &bytes[..];
        while frames.starts_with(b"BRSELECT") {
            let length = u64::from_le_bytes(frames[VERSION_AT + 4..][..8].try_into().unwrap());
            let (payload, rest) = frames[HEADER_SIZE..].split_at(length as usize);
            unpacked += &String::from_utf8_lossy(&zstd::decode_all(payload).unwrap());
            frames = rest;
        }
    }
    assert!(unpacked.contains("API_TOKEN"), "the search cannot see into the index");
    assert!(texts.iter().chain([&unpacked]).all(|text| !text.contains("hunter2")));
}
