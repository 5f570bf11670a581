//! Environment variables and system properties, by key.

use super::{Call, Null, Row, Slot};
use crate::ffi::{Env, Object};
use crate::recorder::Recorded;
use crate::stack::Depth;
use br_index::journal::{Caller, Event, Observation};
use br_index::{Input, jdk};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ffi::CStr;

const SYSTEM: &[&str] = &["java/lang/System"];
/// Java 8's `Properties` inherits most of its methods.
const MAPS: &[&str] = &["java/util/Properties", "java/util/Hashtable"];
const UPDATES: &[&str] = &["putIfAbsent", "computeIfAbsent", "computeIfPresent", "compute", "merge", "replace"];
const VARIABLE_VIEWS: &[&str] = &[
    "java/lang/ProcessEnvironment$StringEntrySet",
    "java/lang/ProcessEnvironment$StringKeySet",
    "java/lang/ProcessEnvironment$StringValues",
];
/// Only on Windows is this class a map.
const WINDOWS_VARIABLES: &[&str] = &["java/lang/ProcessEnvironment"];

pub(super) const ROWS: &[Row] = &[
    Row::entry(SYSTEM, &["getenv(Ljava/lang/String;"], [Null, Slot(0)], variable),
    Row::entry(&["java/lang/ProcessEnvironment$StringEnvironment"], &["get", "containsKey"], [Null, Slot(1)], variable),
    Row::entry(VARIABLE_VIEWS, &["iterator"], [Null, Null], |call| walk(call, Input::AllVariables)),
    Row::entry(WINDOWS_VARIABLES, &["get(", "containsKey"], [Null, Slot(1)], variable),
    Row::entry(WINDOWS_VARIABLES, &["entrySet", "keySet", "values"], [Null, Null], |call| {
        walk(call, Input::AllVariables)
    }),
    Row::exit(SYSTEM, &["setProperties"], [Null, Null], |call| note_properties(call.env)),
    Row::entry(MAPS, &["getProperty"], [Slot(0), Slot(1)], |call| property_named(call, call.string(call.second)?))
        .via("hookProperties"),
    Row::entry(MAPS, &["get", "getOrDefault", "containsKey"], [Slot(0), Slot(1)], property).via("hookProperties"),
    Row::entry(MAPS, UPDATES, [Slot(0), Slot(1)], property).via("hookProperties"),
    Row::entry(MAPS, UPDATES, [Slot(0), Slot(1)], set_property).via("hookProperties"),
    Row::entry(MAPS, &["putAll", "replaceAll"], [Slot(0), Null], set_all).via("hookProperties"),
    Row::entry(SYSTEM, &["setProperties"], [Null, Null], set_all),
    Row::entry(&["java/util/Locale"], &["setDefault(Ljava/util/Locale;"], [Slot(0), Null], |call| {
        set_default(call, c"java/util/Locale", c"()Ljava/util/Locale;")
    }),
    Row::entry(&["java/util/TimeZone"], &["setDefault"], [Slot(0), Null], |call| {
        set_default(call, c"java/util/TimeZone", c"()Ljava/util/TimeZone;")
    }),
    Row::entry(MAPS, &["put", "remove"], [Slot(0), Slot(1)], set_property).via("hookProperties"),
    Row::entry(
        MAPS,
        &["entrySet", "keySet", "values", "keys", "elements", "forEach", "clone", "toString"],
        [Slot(0), Null],
        |call| walk(call, Input::AllProperties),
    )
    .via("hookProperties"),
    Row::entry(
        &["org/springframework/boot/context/properties/bind/Binder"],
        &["bind(Lorg/springframework/boot/context/properties/source/ConfigurationPropertyName;"],
        [Null, Slot(1)],
        bind,
    ),
];

fn read<'e>(call: &Call<'e>, input: Input) -> Option<Object<'e>> {
    let stack = call.stack(Depth::Project)?;
    let input = stack.binds.map_or(input, |word| Input::Bindable(word.into()));
    call.agent.recorder.look_up(input, stack.caller, Recorded::Always);
    None
}

fn variable<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    read(call, Input::Variable(call.text(call.second)?))
}

fn property<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    property_named(call, call.text(call.second)?)
}

/// JUnit and the JDK ask for their own properties all the time. Those count for every test whoever asks, so the
/// stack is worth a look only once a test has set one.
fn property_named<'e>(call: &Call<'e>, key: String) -> Option<Object<'e>> {
    if super::stamps::is_only_logged(call, &key) {
        return None;
    }
    let is_common = key.starts_with("junit.") || jdk::is_only_a_flag(&key);
    let mut known = call.agent.hooks.properties.0.lock();
    match known.get(&key) {
        Some(Use::Read) => return None,
        None if is_common => _ = known.insert(key.clone(), Use::Read),
        _ => {
            drop(known);
            return read(call, Input::Property(key));
        }
    }
    let for_all = Caller { jdk: true, ..Caller::default() };
    call.agent.recorder.look_up(Input::Property(key), for_all, Recorded::Always);
    None
}

fn set_property<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let (key, caller) = (call.text(call.second)?, call.stack(Depth::Project)?.caller);
    call.agent.hooks.properties.0.lock().insert(key.clone(), Use::Written);
    call.agent.recorder.observe(Observation::Wrote(Input::Property(key)), caller);
    None
}

enum Use {
    Read,
    Written,
}

/// The common properties that have been reported, and all that tests have set.
#[derive(Default)]
pub struct Properties(Mutex<FxHashMap<String, Use>>);

fn set_all<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    call.agent.recorder.observe(Observation::Wrote(Input::AllProperties), call.stack(Depth::Project)?.caller);
    None
}

/// What each of the JVM's defaults was before any test set it.
#[derive(Default)]
pub struct Defaults(Mutex<FxHashMap<&'static CStr, String>>);

fn set_default<'e>(call: &Call<'e>, class: &'static CStr, getter: &CStr) -> Option<Object<'e>> {
    let current = call.text(call.env.call_static(call.env.find_class(class)?, c"getDefault", getter, [None; 2]))?;
    let original = call.agent.hooks.defaults.0.lock().entry(class).or_insert(current).clone();
    let is_original = call.text(call.first).is_none_or(|value| value == original);
    // Not through `observe`, which would drop a second change to the same value.
    let observation = Observation::SetDefault { name: class.to_string_lossy().into(), is_original };
    call.agent.recorder.send(Event::Observed(observation, Default::default()));
    None
}

/// Tells the runtime class which map holds the system properties.
pub fn note_properties(env: Env) -> Option<Object> {
    let map =
        env.call_static(env.find_class(c"java/lang/System")?, c"getProperties", c"()Ljava/util/Properties;", [None; 2]);
    env.set_static(&env.static_field(env.find_class(c"java/lang/BrSelect")?, c"systemProperties")?, map);
    None
}

fn walk<'e>(call: &Call<'e>, everything: Input) -> Option<Object<'e>> {
    // Spring walks only to learn the names; `bind` reports which of them it could use.
    call.stack(Depth::Nearest).filter(|stack| !stack.spring)?;
    read(call, everything)
}

fn bind<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let name = call.text(call.second)?;
    let word: String = name.split(['.', '[']).next()?.chars().filter(char::is_ascii_alphanumeric).collect();
    // With no prefix, Spring looks up each property of the bound class by its own name.
    if word.is_empty() { None } else { read(call, Input::Bindable(word.to_ascii_lowercase())) }
}
