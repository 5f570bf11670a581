//! Histories of one test on several machines, whose indexes number their classes differently.

use super::*;
use br_index::{ClassVersion, Facet, Fact, Input, Setting};

const ID: &str = "test";

/// When, on which version of the code and on which JDK the test ran, and whether it passed.
type Run = (u64, u8, u64, bool);

fn run(index: &mut TaskIndex, (at, version, jdk, passes): Run, is_flaky: bool) {
    let known = index.classes.iter().find(|class| class.bytes == [version]).map(|class| class.id);
    let id = known.unwrap_or_else(|| {
        let id = index.next_class_id();
        index.classes.push(ClassVersion { id, name: "Code".into(), blocks: 9, bytes: vec![version] });
        id
    });
    let facts = [Fact::Reflected(id, Facet::Methods), Fact::Input(Input::Setting(Setting::Jdk), jdk)];
    let record = Record {
        outcome: if passes { Outcome::Passed } else { Outcome::Failed },
        at,
        micros: 1,
        executions: 1,
        executed: [id, id + 1 + u32::from(version)].into(),
        inherited: Default::default(),
        facts: facts.into_iter().map(|fact| index.facts.insert_full(fact).0 as u32).collect(),
        producers: vec![],
        feeders: vec![],
        watched: vec![],
        ordered: false,
        footprint: Default::default(),
    };
    add(
        index,
        Fresh { id: ID.into(), name: TestName::default(), record, tagged_always: false, is_flaky },
        &Default::default(),
    );
}

fn machine(runs: &[Run]) -> TaskIndex {
    let mut index = TaskIndex::default();
    runs.iter().for_each(|&each| run(&mut index, each, false));
    index
}

/// Each record, read back through the index's own numbering.
fn runs(index: &TaskIndex) -> Vec<Run> {
    let read = |record: &Record| {
        let class = index.class_of(record.executed.min().unwrap());
        assert_eq!(record.executed.max(), Some(class.block(class.bytes[0].into())));
        let facts = || record.facts.iter().map(|fact| &index.facts[fact as usize]);
        assert!(facts().any(|fact| *fact == Fact::Reflected(class.id, Facet::Methods)));
        let jdk = facts().find_map(|fact| if let Fact::Input(_, jdk) = fact { Some(*jdk) } else { None });
        (record.at, class.bytes[0], jdk.unwrap(), record.is_evidence())
    };
    index.tests[ID].records.iter().map(read).collect()
}

#[test]
fn a_failure_here_and_a_pass_there_is_flaky_until_five_passes_and_then_stays_settled() {
    let failed = || machine(&[(10, 1, 17, false)]);
    let mut index = union(vec![failed(), machine(&[(5, 1, 17, true)])]);
    for left in (0..5).rev() {
        assert_eq!(index.tests[ID].probation, left + 1);
        run(&mut index, (20 - u64::from(left), 1, 17, true), false);
    }
    assert_eq!(union(vec![index, failed()]).tests[ID].probation, 0);
}

#[test]
fn a_failure_that_a_change_or_another_jdk_explains_is_not_flaky() {
    let passed = machine(&[(5, 1, 17, true), (20, 2, 21, true)]);
    assert_eq!(union(vec![passed, machine(&[(10, 2, 17, false)])]).tests[ID].probation, 0);
}

#[test]
fn a_pass_on_rerun_is_flaky_everywhere() {
    let mut index = TaskIndex::default();
    run(&mut index, (10, 1, 17, true), true);
    assert_eq!(union(vec![index, machine(&[(20, 1, 17, true)])]).tests[ID].probation, 3);
}

#[test]
fn a_real_failure_does_not_start_a_served_probation_again() {
    let flake = [(1, 1, 17, false)].into_iter().chain((2..7).map(|at| (at, 1, 17, true)));
    let runs: Vec<Run> = flake.chain([(7, 2, 17, false), (8, 3, 17, true), (9, 4, 17, true)]).collect();
    assert_eq!(union(vec![machine(&runs)]).tests[ID].probation, 0);
}

#[test]
fn each_jdk_keeps_its_own_records() {
    let index = machine(&[(1, 1, 17, true), (2, 1, 21, true), (3, 2, 21, true), (4, 3, 21, true), (5, 4, 21, true)]);
    assert_eq!(runs(&index), [(5, 4, 21, true), (4, 3, 21, true), (3, 2, 21, true), (1, 1, 17, true)]);
}

#[test]
fn a_debt_lasts_until_some_machine_has_run_the_test() {
    let owing = || {
        let mut index = machine(&[(5, 1, 17, true)]);
        index.tests.get_mut(ID).unwrap().owed = true;
        index
    };
    assert!(union(vec![owing(), machine(&[(5, 1, 17, true)])]).tests[ID].owed);
    assert!(!union(vec![owing(), machine(&[(6, 1, 17, true)])]).tests[ID].owed);
}

#[test]
fn order_and_grouping_do_not_matter_and_no_record_is_lost() {
    for seed in 0..300u64 {
        let side = |number: u64| {
            let draw =
                |run: u64| br_classfile::digest(&[seed, number, run].map(u64::to_le_bytes).concat()).to_le_bytes();
            let run = |[at, version, jdk, luck, ..]: [u8; 8]| {
                (u64::from(at % 40), version % 5, u64::from(jdk % 2), luck > 50)
            };
            let mut runs: Vec<Run> = (0..=u64::from(draw(99)[0] % 11)).map(draw).map(run).collect();
            runs.sort();
            machine(&runs)
        };
        let all = union(vec![side(0), side(1), side(2)]);
        assert_eq!(all, union(vec![side(2), side(0), side(1), side(0)]), "seed {seed}");
        assert_eq!(all, union(vec![union(vec![side(0), side(1)]), side(2)]), "seed {seed}");
        assert_eq!(all, union(vec![union(vec![side(2), side(1)]), union(vec![side(0)])]), "seed {seed}");
        let kept = runs(&all);
        assert!((0..3).all(|number| runs(&side(number)).iter().all(|run| kept.contains(run))), "seed {seed}");
    }
}
