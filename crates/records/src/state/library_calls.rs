//! What a call into the JDK or a library does to its operands, going by the conventions of Java's names.

use br_classfile::opcode::INVOKESTATIC;
use br_classfile::{Member, Op, descriptor};

const STORING: [&str; 37] = [
    "accumulate",
    "add",
    "append",
    "clear",
    "compareAnd",
    "complete",
    "compute",
    "configure",
    "decrement",
    "delete",
    "disable",
    "enable",
    "getAnd",
    "getOrCompute",
    "getOrPut",
    "increment",
    "init",
    "insert",
    "invalidate",
    "lazySet",
    "load",
    "merge",
    "offer",
    "print",
    "printf",
    "println",
    "push",
    "put",
    "register",
    "remove",
    "replace",
    "reset",
    "retain",
    "set",
    "sort",
    "update",
    "write",
];
const TAKING: [&str; 7] = ["pop", "poll", "pollFirst", "pollLast", "take", "removeFirst", "removeLast"];
const COPYING: [&str; 12] =
    ["clone", "copy", "to", "new", "create", "build", "matcher", "split", "read", "parse", "collect", "submit"];
const IMMUTABLE: [&str; 11] = [
    "java/lang/String",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Boolean",
    "java/lang/Character",
    "java/lang/Double",
    "java/lang/Class",
    "java/math/BigDecimal",
    "java/math/BigInteger",
    "java/nio/charset/Charset",
    "java/util/regex/Pattern",
];
/// The JDK's classes whose static methods lead to state of the whole JVM.
pub const JDK_REGISTRIES: [&str; 9] = [
    "java/net/Authenticator",
    "java/net/CookieHandler",
    "java/net/ProxySelector",
    "java/security/Security",
    "java/sql/DriverManager",
    "java/util/logging/LogManager",
    "java/util/logging/Logger",
    "javax/net/ssl/HttpsURLConnection",
    "javax/net/ssl/SSLContext",
];
/// What these are told cannot be read back from them.
const SINKS: [&str; 3] = ["java/io/PrintStream", "java/lang/ClassLoader", "java/lang/Throwable"];

/// Whether a camel-case name begins with one of the words.
fn begins_with(name: &str, words: &[&str]) -> bool {
    words.iter().filter_map(|word| name.strip_prefix(word)).any(|rest| !rest.starts_with(char::is_lowercase))
}

pub fn is_jdk(class: &str) -> bool {
    ["java/", "javax/", "jdk/", "sun/", "[", "kotlin/jvm/internal/"].iter().any(|prefix| class.starts_with(prefix))
}

/// Whether a value of this type can hold state.
pub fn is_mutable(type_descriptor: &str) -> bool {
    let is_immutable = |class: &str| IMMUTABLE.contains(&class) || class.starts_with("java/time/");
    type_descriptor.starts_with('[') || descriptor::class(type_descriptor).is_some_and(|class| !is_immutable(class))
}

/// The operand that the call changes, if any.
pub fn changed_operand(opcode: u8, method: &Member) -> Option<usize> {
    let (owner, name) = (&*method.owner, &*method.name);
    if opcode == INVOKESTATIC {
        return match (owner, name) {
            ("java/lang/System", "arraycopy") => Some(2),
            (
                "java/util/Arrays" | "java/util/Collections",
                "fill" | "setAll" | "sort" | "addAll" | "shuffle" | "reverse",
            ) => Some(0),
            _ => (owner.starts_with("kotlin/collections/") && begins_with(name, &STORING)).then_some(0),
        };
    }
    let holds_state = is_mutable(&format!("L{owner};")) && !SINKS.contains(&owner);
    (holds_state && (begins_with(name, &STORING) || takes(method) || loads_on_demand(method))).then_some(0)
}

/// Whether the call removes its result from its receiver, so that the caller alone has it.
pub fn takes(method: &Member) -> bool {
    TAKING.contains(&&*method.name)
}

/// Whether the call looks a value up, and has a callback make it if it is missing.
pub fn loads_on_demand(method: &Member) -> bool {
    let is_callback =
        |parameter: &str| ["Function", "Supplier", "Callable", "Loader"].iter().any(|w| parameter.contains(w));
    begins_with(&method.name, &["compute", "get", "merge", "updateAndGet"])
        && descriptor::parameters(&method.descriptor).any(is_callback)
}

/// Whether an instruction steps a counter, which every test does and none depends on.
pub fn counts(op: &Op) -> bool {
    op.member().is_some_and(|method| method.name.contains("ncrement") || method.name.contains("ecrement"))
}

/// Whether an instruction stores under a key.
pub fn adds_entry(op: &Op) -> bool {
    op.member().is_some_and(|method| method.owner.ends_with("Map") && begins_with(&method.name, &["put", "compute"]))
}

/// Whether the call replaces the receiver's one value.
pub fn overwrites(method: &Member) -> bool {
    begins_with(&method.name, &["set", "lazySet"]) && descriptor::parameters(&method.descriptor).count() == 1
}

/// Whether the result is the first operand, a view of it or something inside it.
pub fn shares_first_operand(opcode: u8, method: &Member) -> bool {
    const PASSING: [&str; 8] =
        ["wrap", "requireNonNull", "checkNotNull", "ofNullable", "of", "unmodifiable", "synchronized", "asList"];
    match opcode {
        INVOKESTATIC if method.owner.starts_with("kotlin/collections/") => {
            begins_with(&method.name, &["get", "first", "last"])
        }
        INVOKESTATIC => {
            begins_with(&method.name, &PASSING) && (&*method.name != "of" || method.owner.ends_with("Optional"))
        }
        _ => !takes(method) && !begins_with(&method.name, &COPYING),
    }
}

/// Whether a static method of a class with state reads that state.
pub fn is_static_getter(method: &Member) -> bool {
    let is_named_so = begins_with(&method.name, &["get", "current", "instance", "is"]);
    is_named_so && descriptor::parameters(&method.descriptor).all(|parameter| !is_mutable(parameter))
}

pub fn is_static_setter(method: &Member) -> bool {
    begins_with(&method.name, &STORING) && descriptor::result(&method.descriptor) == "V"
}

/// JUnit's extension store, which can outlive a test though no field holds it.
pub fn is_extension_store(method: &Member) -> bool {
    method.owner.ends_with("/ExtensionContext$Store")
}

/// Whether the call could run any of the project's code, and not only that of its operands.
pub fn is_opaque(method: &Member) -> bool {
    const REFLECTIVE: [&str; 6] = [
        "java/lang/reflect/",
        "java/lang/invoke/",
        "java/util/ServiceLoader",
        "java/io/Object",
        "java/beans/",
        "javax/",
    ];
    !is_jdk(&method.owner)
        || REFLECTIVE.iter().any(|prefix| method.owner.starts_with(prefix))
        || (&*method.owner == "java/lang/Class" && &*method.name == "newInstance")
}

/// Whether a callback given to this call runs each time that it is needed, so that nothing keeps its result.
pub fn keeps_no_results(method: &Member) -> bool {
    let owner = &*method.owner;
    (owner.starts_with("java/util/") && !owner.starts_with("java/util/concurrent/"))
        || owner.starts_with("java/util/concurrent/Concurrent")
        || owner.starts_with("java/util/concurrent/atomic/")
        || owner.starts_with("java/io/")
        || owner.starts_with("org/junit/")
        || (owner.starts_with("java/lang/") && !owner.contains("ThreadLocal"))
        || owner.starts_with("kotlin/collections/")
}

/// Whether a call runs the function that it is given, at once or on another thread, and hands it to nobody.
pub fn only_runs_functions(method: &Member) -> bool {
    let class = method.owner.strip_prefix("java/").unwrap_or_default();
    let runners = ["lang/Thread", "Executor", "CompletableFuture", "ForkJoin", "util/Optional"];
    !class.is_empty()
        && !class.ends_with("Local")
        && (&*method.name == "forEach" || runners.iter().any(|kind| class.contains(kind)))
}

/// Which of the methods that every object has a call may use on its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct CallsBack {
    text: bool,
    comparison: bool,
}

impl CallsBack {
    /// As string concatenation does.
    pub const TEXT: Self = Self { text: true, comparison: false };

    pub fn includes(self, method: &str) -> bool {
        (self.text && method == "toString")
            || (self.comparison && matches!(method, "equals" | "hashCode" | "compareTo"))
    }
}

impl std::ops::BitOrAssign for CallsBack {
    fn bitor_assign(&mut self, other: Self) {
        *self = Self { text: self.text | other.text, comparison: self.comparison | other.comparison };
    }
}

pub fn calls_back(method: &Member) -> CallsBack {
    let takes_objects =
        descriptor::parameters(&method.descriptor).any(|p| descriptor::class(p).is_some() && is_mutable(p));
    let is_library = !is_jdk(&method.owner);
    let prints = begins_with(
        &method.name,
        &["append", "valueOf", "format", "formatted", "print", "println", "printf", "toString"],
    );
    let is_keyed = ["Map", "Set", "Objects", "Collectors"].iter().any(|kind| method.owner.contains(kind));
    let searches = begins_with(
        &method.name,
        &["contains", "indexOf", "remove", "sort", "sorted", "distinct", "equals", "hashCode", "max", "min"],
    );
    CallsBack {
        text: is_library || (prints && takes_objects),
        comparison: is_library || searches || (is_keyed && takes_objects),
    }
}
