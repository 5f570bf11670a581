//! The selection rules, one project of independent cases for each file in `scenarios/`.

use br_tests::{Project, check_scenario};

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
    listener,
    settings,
    jdk_defaults,
    parallel,
    inputs,
    loaders,
    libraries,
    set_up,
    frameworks,
    boot,
    mocks,
    named_module,
    java25
);
