//! Records that come from other folders, branches and JDKs.

use super::{clone, dump};
use crate::shop::{self, ALL, selected};
use br_tests::Project;

fn merge(into: &Project, from: &Project) {
    into.br_select(&["index", "merge", &from.root.to_string_lossy()]).succeeds();
}

#[test]
#[ignore]
fn two_branches_merge_in_either_order_and_switching_reruns_nothing() {
    let main = shop::recorded();
    let topic = clone(&main, "another földer");
    topic.git(&["switch", "--create", "topic"]);
    shop::rewrite_stock(&topic);
    topic.replace("src/test/java/shop/PricesTest.java", "void single", "void one");
    topic.commit();
    topic.run(&["test"]).succeeds();

    let (one, other) = (clone(&topic, "one"), clone(&topic, "other"));
    [(&one, &main), (&one, &topic), (&other, &topic), (&other, &main)]
        .into_iter()
        .for_each(|(into, from)| merge(into, from));
    assert_eq!(dump(&one), dump(&other));
    assert!(dump(&one).contains("shop.PricesTest#one") && dump(&one).contains("shop.PricesTest#single"));

    merge(&topic, &main);
    for branch in ["main", "topic"] {
        topic.git(&["switch", branch]);
        topic.run(&["test"]).succeeds().runs(&[]).forks(0);
        assert_eq!(selected(&topic, &[]), [""; 0]);
    }

    let stored = topic.stored();
    topic.br_select(&["index", "merge", &one.root.to_string_lossy(), "src"]).exits(2).remarks("src is not a checkout");
    assert!(topic.stored() == stored, "a merge that failed changed the index");
    topic.br_select(&["index", "prune"]).succeeds().remarks("dropped");
    assert_eq!(selected(&topic, &[]), [""; 0]);
    topic.br_select(&["index", "prune", "--older-than=1ms"]).succeeds();
    assert_eq!(selected(&topic, &[]).len(), ALL.len());
}

#[test]
#[ignore]
fn a_failure_elsewhere_on_the_same_content_makes_a_test_flaky() {
    let here = Project::new("fixtures/fickle");
    let there = clone(&here, "there");
    there.write("fail", "");
    there.run(&["test"]).exits(1);
    here.run(&["test"]).succeeds();
    merge(&here, &there);
    here.br_select(&["status"]).succeeds().prints("flaky: fickle.FickleTest#fickle");
    here.run(&["test"]).succeeds().runs(&["fickle"]).remarks("both failed and passed");
}

#[test]
#[ignore]
fn the_records_of_two_jdks_live_side_by_side() {
    let mut project = Project::new(shop::FIXTURE);
    project.replace("pom.xml", "release>25<", "release>17<");
    project.run(&["test"]).succeeds().runs(ALL);
    project.variables.insert("JAVA_HOME".into(), br_tests::older_jdk());
    project.run(&["test"]).exits(0).runs(ALL).remarks("the JDK changed from ");
    project.variables.remove("JAVA_HOME");
    project.run(&["test"]).succeeds().runs(&[]);
}
