//! What part each method on a stack plays.

use crate::agent::Agent;
use crate::ffi::{Env, MethodId};
use br_index::Name;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// The build tools' test runners and coverage agents. What they do is no test's input.
const RUNNERS: [&str; 8] = [
    "org/apache/maven/surefire/",
    "org/apache/maven/plugin/surefire/",
    "worker/org/gradle/",
    "org/gradle/api/internal/tasks/testing/",
    "org/gradle/process/internal/worker/",
    "org/jacoco/agent/rt/",
    "com/intellij/rt/",
    "org/eclipse/jdt/internal/junit",
];
/// Libraries that do a runner's kind of work: Byte Buddy starts a process to attach to its own JVM, and TestNG writes
/// reports.
const ASSISTANTS: [&str; 3] = ["net/bytebuddy/agent/", "org/testng/reporters/", "org/testng/internal/Utils"];
const FRAMEWORKS: [&str; 4] = ["org/junit/", "junit/", "org/testng/", "org/spockframework/runtime/"];
/// Code that reads a class file only for its header, signatures and annotations.
const SCANNERS: [&str; 3] =
    ["org/springframework/core/type/classreading/", "org/hibernate/boot/archive/", "org/jboss/jandex/"];
/// Code that manages log files. It looks at them only to go on writing them.
const APPENDERS: [&str; 8] = [
    "ch/qos/logback/core/FileAppender",
    "ch/qos/logback/core/recovery/",
    "ch/qos/logback/core/rolling/",
    "java/util/logging/FileHandler",
    "org/apache/log4j/DailyRollingFileAppender",
    "org/apache/log4j/FileAppender",
    "org/apache/log4j/RollingFileAppender",
    "org/apache/logging/log4j/core/appender/",
];
const JDK: [&str; 7] = ["java/", "javax/", "jdk/", "sun/", "com/sun/", "org/w3c/", "org/xml/"];
const LOADERS: [&str; 6] = [
    "jdk/internal/loader/",
    "jdk/internal/module/",
    "sun/misc/URLClassPath",
    "sun/misc/Launcher",
    "java/net/URLClassLoader",
    "java/lang/ClassLoader",
];
/// The parts of the JDK that pass an answer on to their caller and keep nothing, apart from `KEEPING`.
const PASSING: [&str; 16] = [
    "java/io/",
    "java/lang/",
    "java/net/URL",
    "java/nio/",
    "java/security/AccessController",
    "java/util/",
    "javax/imageio/",
    "javax/xml/",
    "jdk/internal/reflect/",
    "jdk/internal/vm/",
    "jdk/nio/",
    "sun/nio/",
    "sun/reflect/",
    "sun/security/action/",
    "com/sun/org/apache/",
    "com/sun/tools/javac/",
];
const KEEPING: [&str; 7] = [
    "sun/reflect/generics/",
    "java/io/ObjectStreamClass",
    "java/lang/reflect/Proxy",
    "sun/reflect/annotation/",
    "java/util/logging/",
    "java/util/prefs/",
    "java/nio/charset/",
];

/// Methods that copy every variable and property, and the first word of those that their library goes on to use.
const BINDERS: [(&str, &[&str], &str); 2] = [
    ("org/apache/logging/log4j/util/PropertiesUtil$Environment", &["<init>", "reload"], "log4j"),
    ("org/apache/logging/log4j/status/StatusLogger$PropertiesUtilsDouble", &["readAllAvailableProperties"], "log4j"),
];

/// Methods of libraries that look up many things from deep in a stack, and do not call themselves.
pub const BURSTS: (&[&str], &[&str]) = (
    &[
        "org/springframework/core/env/SystemEnvironmentPropertySource",
        "org/springframework/core/io/support/PathMatchingResourcePatternResolver",
    ],
    &["getProperty", "doFindPathMatchingFileResources"],
);

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

pub fn is_runner(class: &str) -> bool {
    starts_with_any(class, &RUNNERS)
}

pub fn is_framework(class: &str) -> bool {
    starts_with_any(class, &FRAMEWORKS)
}

#[derive(Clone, Default)]
pub(super) enum Role {
    #[default]
    Passing,
    Keeping,
    Loader {
        system: bool,
    },
    JarUrl,
    FileUrl,
    ServiceLoader,
    Runner,
    Framework,
    Library {
        id: u32,
        scanner: bool,
        spring: bool,
    },
    Project(u32, Name),
}

#[derive(Clone, Default)]
pub struct Frame {
    pub(super) role: Role,
    pub(super) loads_by_name: bool,
    pub(super) is_appender: bool,
    pub(super) is_burst: bool,
    pub(super) binds: Option<&'static str>,
    /// The probe that stands for entering the method.
    pub probe: Option<u32>,
}

#[derive(Default)]
pub struct Frames(RwLock<FxHashMap<MethodId, Frame>>);

impl Frames {
    pub fn get(&self, agent: &Agent, env: Env, method: MethodId) -> Frame {
        if let Some(known) = self.0.read().get(&method) {
            return known.clone();
        }
        let frame = describe(agent, env, method).unwrap_or_default();
        self.0.write().insert(method, frame.clone());
        frame
    }
}

fn describe(agent: &Agent, env: Env, method: MethodId) -> Option<Frame> {
    let class = agent.jvmti.declaring_class(env, method)?;
    let (class_name, tracked) = (agent.jvmti.class_name(class), agent.classes.of(agent.jvmti, class));
    env.release(class);
    let (class, (name, descriptor)) = (&class_name?, agent.jvmti.method_name(method)?);
    let probe = tracked.as_ref().and_then(|tracked| match &tracked.methods {
        Some(methods) => Some(methods.iter().find(|known| *known.0 == name && *known.1 == descriptor)?.2),
        None => Some(tracked.id),
    });
    let loads_by_name =
        tracked.as_ref().is_some_and(|tracked| tracked.loading_methods.iter().any(|method| **method == name));
    let is = |prefixes: &[&str]| starts_with_any(class, prefixes);
    let binder = BINDERS.iter().find(|(owner, methods, _)| owner == class && methods.contains(&&*name));
    let is_burst = BURSTS.0.contains(&&**class) && BURSTS.1.contains(&&*name);
    let role = match &tracked {
        Some(project) if project.methods.is_some() => Role::Project(project.id, name.into()),
        _ if is(&RUNNERS) || is(&ASSISTANTS) => Role::Runner,
        _ if is(&FRAMEWORKS) => Role::Framework,
        Some(library) => {
            Role::Library { id: library.id, scanner: is(&SCANNERS), spring: is(&["org/springframework/"]) }
        }
        None if is(&LOADERS) => Role::Loader { system: is(&["jdk/internal/loader/BuiltinClassLoader"]) },
        None if is(&["sun/net/www/protocol/jar/"]) => Role::JarUrl,
        None if is(&["sun/net/www/protocol/file/"]) => Role::FileUrl,
        None if is(&["java/util/ServiceLoader"]) => Role::ServiceLoader,
        None if is(&JDK) && (name == "<clinit>" || is(&KEEPING) || !is(&PASSING)) => Role::Keeping,
        None => Role::Passing,
    };
    Some(Frame {
        role,
        loads_by_name,
        is_appender: is(&APPENDERS),
        is_burst,
        binds: binder.map(|binder| binder.2),
        probe,
    })
}
