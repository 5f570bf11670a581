//! JUnit 4's entry points. It has no service loader, and its runners share no code that runs them.

use super::frameworks::discovery;
use super::{Call, Null, Row, Slot, Value};
use crate::ffi::Object;
use br_shim::JUNIT4_BRIDGE;
use std::cell::Cell;
use std::ffi::CStr;

const ANY: &[&str] = &["*"];
const RUN: &[&str] = &["run(Lorg/junit/runner/notification/RunNotifier;)V"];
/// As `ParentRunner` calls it, whatever the type of a runner's children.
const RUN_CHILD: &[&str] = &["runChild(Ljava/lang/Object;Lorg/junit/runner/notification/RunNotifier;)V"];
const BUILDER: &[&str] = &["org/junit/runners/model/RunnerBuilder"];
const NOTIFIER: &[&str] = &["org/junit/runner/notification/RunNotifier"];
const SUREFIRE_CLASSES: &[&str] =
    &["org/apache/maven/surefire/api/util/TestsToRun", "org/apache/maven/surefire/util/TestsToRun"];

pub(super) const ROWS: &[Row] = &[
    Row::entry(BUILDER, &["safeRunnerForClass"], [Null, Slot(1)], |call| {
        call.note_discovery();
        BUILDING.set(BUILDING.get() + 1);
        discovery(call, call.second, true)
    }),
    Row::exit(BUILDER, &["safeRunnerForClass"], [Value::Copy, Slot(1)], |call| {
        // A runner that is built for another one, or by a test, is part of that.
        if BUILDING.replace(BUILDING.get() - 1) == 1 && call.agent.run.lock().is_idle() {
            of_runner(call, c"built");
        }
        discovery(call, call.second, false)
    }),
    Row::entry(SUREFIRE_CLASSES, &["<init>(Ljava/util/Set;)"], [Slot(1), Null], |_| None).via("hookTestClasses"),
    Row::entry(ANY, RUN, [Slot(0), Slot(1)], |call| of_runner(call, c"enter")),
    Row::exit(ANY, RUN, [Slot(0), Null], |call| of_runner(call, c"leave")),
    Row::entry(ANY, RUN_CHILD, [Slot(0), Slot(1)], |call| of_runner(call, c"enterChild")),
    Row::exit(ANY, RUN_CHILD, [Slot(0), Null], |call| of_runner(call, c"leaveChild")),
    Row::entry(NOTIFIER, &["fireTestRunStarted"], [Slot(0), Null], |call| {
        call.bridge((JUNIT4_BRIDGE, c"begin"), call.first)
    }),
    Row::exit(NOTIFIER, &["fireTestRunFinished"], [Slot(0), Null], |call| {
        call.bridge((JUNIT4_BRIDGE, c"end"), call.first)
    }),
];

thread_local!(static BUILDING: Cell<u32> = const { Cell::new(0) });

fn of_runner<'e>(call: &Call<'e>, method: &CStr) -> Option<Object<'e>> {
    call.agent.jvmti.class_name(call.base_class(call.first?)).filter(|name| name == "org/junit/runner/Runner")?;
    call.bridge((JUNIT4_BRIDGE, method), call.first)
}
