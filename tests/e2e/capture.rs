//! The probes against their reference, the JVM's own method-entry events.

use crate::by_hand::arg_line;
use br_classfile::Class;
use br_index::{Store, TaskIndex};
use br_tests::Project;
use std::collections::{BTreeMap, BTreeSet};

/// The project's methods that each test ran.
fn methods_by_test(options: &str) -> BTreeMap<String, BTreeSet<String>> {
    let project = Project::new("fixtures/calls");
    project.maven(&["test", &arg_line(&project, options)]).succeeds();
    // A wrapped build folds the journal into the index. Its filter keeps it from recording anything itself.
    project.run(&["test", "-Dtest=None", "-Dsurefire.failIfNoSpecifiedTests=false"]).succeeds().runs(&[]);
    let stores = Store::all(&br_index::Project::at(project.root.clone()));
    let indexes: Vec<TaskIndex> = stores.iter().map(|store| store.load().unwrap()).collect();
    let mut methods = BTreeMap::new();
    for index in &indexes {
        for test in index.tests.values() {
            let ran = test.records[0].executed.iter().filter_map(|id| method_of(index, id));
            methods.insert(test.name.method.to_string(), ran.collect());
        }
    }
    methods
}

fn method_of(index: &TaskIndex, id: u32) -> Option<String> {
    let version = index.class_of(id);
    let block = id.checked_sub(version.block(0))?;
    let class = Class::parse(&version.bytes).unwrap();
    let method = &class.methods[class.method_of(block)];
    Some(format!("{}.{}{}", class.name, method.name, method.descriptor))
}

#[test]
#[ignore]
fn probes_and_events_see_the_same_methods() {
    let probes = methods_by_test("");
    assert_eq!(probes.len(), 6);
    assert!(probes["bridge"].contains("calls/Square.compareTo(Ljava/lang/Object;)I"), "{probes:#?}");
    assert!(!probes["dispatch"].contains("calls/Square.refuse()V"), "{probes:#?}");
    assert_eq!(probes, methods_by_test("=capture=events"));
}
