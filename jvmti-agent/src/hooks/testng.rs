//! TestNG's entry points. Its listeners would do for some, but adding an interceptor changes the order of its tests.

use super::{Call, Null, Row, Slot, Value};
use crate::ffi::Object;
use crate::recorder::Recorded;
use br_index::Input;
use br_index::journal::Caller;
use br_shim::TESTNG_BRIDGE;
use std::ffi::CStr;

const TESTNG: &[&str] = &["org/testng/TestNG"];
const RUNNER: &[&str] = &["org/testng/TestRunner"];
const CLASS: &[&str] = &["org/testng/internal/ClassImpl"];
/// The methods below have moved between these from version to version.
const INVOKERS: &[&str] = &[
    "org/testng/internal/Invoker",
    "org/testng/internal/BaseInvoker",
    "org/testng/internal/TestInvoker",
    "org/testng/internal/invokers/BaseInvoker",
    "org/testng/internal/invokers/TestInvoker",
];

pub(super) const ROWS: &[Row] = &[
    Row::entry(TESTNG, &["run()"], [Slot(0), Null], |call| {
        call.agent.recorder.look_up(Input::SuiteSetUp, Caller::default(), Recorded::Always);
        beside_first(call, c"begin")
    }),
    Row::exit(TESTNG, &["run()"], [Slot(0), Null], |call| beside_first(call, c"end")),
    Row::entry(CLASS, &["getDefaultInstance"], [Slot(0), Null], |call| beside_first(call, c"constructing")),
    Row::exit(CLASS, &["getDefaultInstance"], [Slot(0), Null], |call| beside_first(call, c"constructed")),
    Row::exit(RUNNER, &["<init>"], [Slot(0), Null], |call| beside_first(call, c"built")),
    Row::entry(&["org/testng/SuiteRunner"], &["run()"], [Slot(0), Null], |call| beside_first(call, c"running")),
    // The list of methods, after the last interceptor.
    Row::exit(&["org/testng/internal/MethodHelper"], &["methodInstancesToMethods"], [Value::Result, Null], |call| {
        call.bridge((TESTNG_BRIDGE, c"choose"), None)
    }),
    // This takes in a test's data provider, and the set-up around each of its invocations.
    Row::entry(INVOKERS, &["invokeTestMethods"], [Slot(1), Null], |call| beside_first(call, c"enter")),
    Row::exit(INVOKERS, &["invokeTestMethods"], [Value::Copy, Slot(1)], |call| {
        call.bridge((TESTNG_BRIDGE, c"leave"), call.second)
    }),
    Row::entry(INVOKERS, &["runInvokedMethodListeners"], [Slot(2), Slot(1)], |call| beside_first(call, c"invoking")),
    Row::entry(
        &["org/testng/TestRunner$ConfigurationListener"],
        &["onConfigurationFailure"],
        [Slot(1), Null],
        |call| beside_first(call, c"setUpFailed"),
    ),
    Row::entry(&["org/testng/junit/JUnitTestRunner"], &["run"], [Null, Null], |call| {
        call.agent.recorder.spoil("TestNG runs JUnit 3 tests here; with JUnit 4 on the class path they are recorded");
        None
    }),
];

fn beside_first<'e>(call: &Call<'e>, method: &CStr) -> Option<Object<'e>> {
    call.bridge((TESTNG_BRIDGE, method), Some(call.first?))
}
