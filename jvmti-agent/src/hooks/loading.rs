//! Classes and resources that are asked for by name, whether or not they are found.

use super::{Call, Null, Row, Slot};
use crate::ffi::Object;
use crate::recorder::{Recorded, thread};
use crate::stack::{Depth, Stack};
use br_index::Input;
use br_index::journal::{Event, Observation, Scope};

const LOADER: &[&str] = &["java/lang/ClassLoader"];
/// No class path can supply these, or arrays of primitives.
const JDK_ONLY: [&str; 4] = ["java/", "jdk/", "sun/", "["];
const BUNDLE: &[&str] = &["java/util/ResourceBundle"];
const FILE_SYSTEMS: &[&str] = &["java/nio/file/spi/FileSystemProvider"];
const DRIVERS: &[&str] = &["java/sql/DriverManager"];

pub(super) const ROWS: &[Row] = &[
    Row::entry(&["java/lang/Class"], &["forName(Ljava/lang/String;"], [Slot(0), Null], |call| {
        look_up(call, is_outside_discovery, Recorded::IfPresent)
    }),
    Row::entry(&["java/lang/Class"], &["forName(Ljava/lang/Module;Ljava/lang/String;)"], [Slot(1), Null], |call| {
        look_up(call, is_outside_discovery, Recorded::Always)
    }),
    Row::entry(LOADER, &["loadClass(Ljava/lang/String;)"], [Slot(1), Null], |call| {
        look_up(call, is_asked_by_code, Recorded::IfPresent)
    }),
    Row::entry(&["java/lang/ClassNotFoundException"], &["<init>(Ljava/lang/String;"], [Slot(1), Null], |call| {
        look_up(call, |_, _| true, Recorded::IfAbsent)
    }),
    Row::entry(&["java/lang/Package"], &["getPackageInfo"], [Slot(0), Null], |call| {
        package(call, |name| Input::ClassLookup(format!("{name}/package-info").into()))
    }),
    Row::entry(
        &["java/lang/Package"],
        &[
            "getImplementationTitle",
            "getImplementationVendor",
            "getImplementationVersion",
            "getSpecificationTitle",
            "getSpecificationVendor",
            "getSpecificationVersion",
        ],
        [Slot(0), Null],
        |call| package(call, Input::Manifest),
    ),
    Row::entry(
        &["java/lang/module/ModuleDescriptor", "java/lang/module/ModuleDescriptor$Requires"],
        &["version", "rawVersion", "toNameAndVersion", "toString", "compiledVersion", "rawCompiledVersion"],
        [Null, Null],
        module_version,
    ),
    Row::entry(&["java/lang/StackTraceElement"], &["getModuleVersion"], [Null, Null], module_version),
    Row::entry(LOADER, &["getResource"], [Slot(1), Null], |call| resource(call, Input::Resource)),
    Row::entry(LOADER, &["getResources"], [Slot(1), Null], |call| resource(call, Input::Resources)),
    // A named module's own resources do not pass through `getResource`.
    Row::entry(
        &["jdk/internal/loader/BuiltinClassLoader"],
        &["findResource(Ljava/lang/String;Ljava/lang/String;", "findResourceAsStream"],
        [Slot(2), Null],
        |call| resource(call, Input::Resource),
    ),
    Row::entry(&["java/util/zip/ZipFile"], &["getInputStream"], [Slot(0), Slot(1)], jar_entry),
    Row::entry(BUNDLE, &["getBundle(Ljava/lang/String;"], [Slot(0), Null], |call| bundle(call, true)),
    Row::exit(BUNDLE, &["getBundle(Ljava/lang/String;"], [Slot(0), Null], |call| bundle(call, false)),
    Row::entry(FILE_SYSTEMS, &["installedProviders"], [Null, Null], |call| cached(call, FILE_SYSTEMS[0], true)),
    Row::exit(FILE_SYSTEMS, &["installedProviders"], [Null, Null], |call| cached(call, FILE_SYSTEMS[0], false)),
    Row::entry(DRIVERS, &["ensureDriversInitialized"], [Null, Null], |call| cached(call, DRIVERS[0], true)),
    Row::exit(DRIVERS, &["ensureDriversInitialized"], [Null, Null], |call| cached(call, DRIVERS[0], false)),
];

fn class_name(call: &Call) -> Option<String> {
    let name = call.string(call.first)?.replace('.', "/");
    let name = br_classfile::descriptor::class(&name).filter(|_| name.starts_with('[')).unwrap_or(&name);
    (!JDK_ONLY.iter().any(|prefix| name.starts_with(prefix)) && !is_generated(name)).then(|| name.into())
}

/// Such classes are in no file, and their names change from run to run.
fn is_generated(name: &str) -> bool {
    ["$Proxy", "CGLIB$$", "$MockitoMock$", "$ByteBuddy$", "$$Lambda", "$HibernateProxy"].iter().any(|mark| {
        name.split_once(mark)
            .is_some_and(|(_, rest)| *mark != "$Proxy" || rest.starts_with(|c: char| c.is_ascii_digit()))
    })
}

fn look_up<'e>(call: &Call<'e>, counts: fn(&Call, &Stack) -> bool, when: Recorded) -> Option<Object<'e>> {
    let (name, stack) = (class_name(call)?, call.stack(Depth::Nearest).filter(|stack| counts(call, stack))?);
    // Reflection resolves the names in a declaration that is recorded itself, and the framework finds its own classes.
    let is_implied =
        (stack.caller.jdk && !stack.service) || (stack.caller.framework && crate::stack::is_framework(&name));
    if is_implied && matches!(when, Recorded::IfPresent) {
        return None;
    }
    call.agent.recorder.look_up(Input::ClassLookup(name.into()), stack.caller, when);
    None
}

/// In discovery the framework loads every test class, which is no reason for one test to depend on another.
fn is_outside_discovery(call: &Call, stack: &Stack) -> bool {
    !stack.caller.framework || call.agent.run.try_lock().is_none_or(|run| !run.is_idle())
}

/// The JVM calls `loadClass` too, for every class that it links. Probes show which of those a test goes on to use.
fn is_asked_by_code(_: &Call, stack: &Stack) -> bool {
    stack.loads_by_name && !stack.caller.framework
}

fn package<'e>(call: &Call<'e>, input: fn(String) -> Input) -> Option<Object<'e>> {
    let name = call.string(call.env.call(call.first?, c"getName", c"()Ljava/lang/String;"))?;
    call.agent.recorder.look_up(input(name.replace('.', "/")), call.stack(Depth::Project)?.caller, Recorded::Always);
    None
}

fn module_version<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    // The JDK asks only to label a module that it defines.
    let caller = call.stack(Depth::Project).filter(|stack| !stack.caller.jdk && !stack.loader)?.caller;
    call.agent.recorder.look_up(Input::ModuleVersions, caller, Recorded::Always);
    None
}

fn resource<'e>(call: &Call<'e>, input: fn(String) -> Input) -> Option<Object<'e>> {
    read(call, call.string(call.first)?, call.stack(Depth::Project)?, input)
}

fn read<'e>(call: &Call<'e>, name: String, stack: Stack, input: fn(String) -> Input) -> Option<Object<'e>> {
    let input = match name.strip_suffix(".class") {
        Some(class) if is_generated(class) => return None,
        Some(class) if stack.scanner => Input::ClassOutline(class.into()),
        _ => super::stamps::narrow(call, input(name)),
    };
    call.agent.recorder.look_up(input, stack.caller, Recorded::Always);
    None
}

/// A read from a class-path jar by way of a URL, which asks no class loader.
fn jar_entry<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    call.stack(Depth::Loader).filter(|stack| stack.jar_url && !stack.loader)?;
    let name = |object: Option<Object>| call.string(call.env.call(object?, c"getName", c"()Ljava/lang/String;"));
    let session = call.agent.current_session()?;
    let entry = name(call.second).filter(|entry| entry != "META-INF/MANIFEST.MF")?;
    session.is_on_class_path(name(call.first)?.as_ref()).then_some(())?;
    read(call, entry, call.stack(Depth::Project)?, Input::Resources)
}

fn bundle<'e>(call: &Call<'e>, entering: bool) -> Option<Object<'e>> {
    let name = call.string(call.first).filter(|name| !name.starts_with("sun.") && !name.starts_with("com.sun."))?;
    cached(call, &name, entering)
}

/// The JDK keeps the answer, so each request is a scope that later requests for the same name inherit.
fn cached<'e>(call: &Call<'e>, name: &str, entering: bool) -> Option<Object<'e>> {
    let (thread, scope) = (thread(), Scope::JdkCache(br_classfile::digest(name.as_bytes())));
    let recorder = &call.agent.recorder;
    if entering {
        recorder.observe(Observation::Used(scope), call.stack(Depth::Project)?.caller);
        recorder.boundary(call.env, Event::ScopeEntered { thread, scope });
    } else {
        recorder.boundary(call.env, Event::ScopeLeft { thread, scope });
    }
    None
}
