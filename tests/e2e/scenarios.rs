//! The selection rules, one project of independent cases for each file in `scenarios/`.

use br_tests::{Project, check_scenario, jdk_at_least};

macro_rules! scenarios {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check_scenario(&mut Project::new(concat!("scenarios/", stringify!($name))));
        }
    )*};
}

scenarios!(
    bodies,
    structure,
    jupiter,
    suites,
    state,
    leftovers,
    jdk_defaults,
    parallel,
    inputs,
    loaders,
    libraries,
    set_up,
    frameworks,
    boot,
    mocks,
    named_module
);

#[test]
fn virtual_threads() {
    let Some(jdk) = jdk_at_least(21) else { return eprintln!("skipped: no JDK 21 or later was found") };
    let mut project = Project::new("scenarios/virtual_threads");
    project.variables.insert("JAVA_HOME".into(), jdk.display().to_string());
    check_scenario(&mut project);
}
