//! What a test sees of a class through reflection.

use super::{Call, Null, Row, Slot};
use crate::ffi::Object;
use crate::stack::Depth;
use br_index::Facet;
use br_index::journal::Observation;

const CLASS: &[&str] = &["java/lang/Class"];

pub(super) const ROWS: &[Row] = &[
    Row::entry(CLASS, &["getDeclaredMethods", "getMethods"], [Slot(0), Null], |call| {
        seen(call, || Some(Facet::Methods))
    }),
    Row::entry(CLASS, &["getDeclaredFields", "getFields"], [Slot(0), Null], |call| seen(call, || Some(Facet::Fields))),
    Row::entry(
        CLASS,
        &["getDeclaredConstructors", "getConstructors", "getDeclaredConstructor", "getConstructor", "newInstance"],
        [Slot(0), Null],
        |call| seen(call, || Some(Facet::Constructors)),
    ),
    Row::entry(
        CLASS,
        &[
            "annotationData",
            "getGenericInfo",
            "getGenericSuperclass",
            "getGenericInterfaces",
            "getTypeParameters",
            "getAnnotatedSuperclass",
            "getAnnotatedInterfaces",
            "getDeclaredClasses",
            "getRecordComponents",
            "getPermittedSubclasses",
        ],
        [Slot(0), Null],
        |call| seen(call, || Some(Facet::Type)),
    )
    .via("hookClass"),
    Row::entry(CLASS, &["getDeclaredMethod", "getMethod", "getDeclaredField", "getField"], [Slot(0), Slot(1)], named),
    Row::entry(
        &["java/lang/invoke/MethodHandles$Lookup"],
        &[
            "findVirtual",
            "findStatic",
            "findSpecial",
            "findGetter",
            "findSetter",
            "findStaticGetter",
            "findStaticSetter",
            "findVarHandle",
            "findStaticVarHandle",
        ],
        [Slot(1), Slot(2)],
        named,
    ),
    Row::entry(&["java/lang/invoke/MethodHandles$Lookup"], &["findConstructor"], [Slot(1), Null], |call| {
        seen(call, || Some(Facet::Constructors))
    }),
    // These answer from the JDK's caches, so they may be a later test's only contact with the class.
    Row::entry(CLASS, &["getEnumConstantsShared", "enumConstantDirectory"], [Slot(0), Null], |call| {
        seen(call, || Some(Facet::Named("values".into())))
    }),
    Row::entry(&["java/io/ObjectStreamClass"], &["lookup(Ljava/lang/Class;Z"], [Slot(0), Null], cached),
    Row::entry(
        &["java/lang/reflect/Field"],
        &["set", "setBoolean", "setByte", "setChar", "setShort", "setInt", "setLong", "setFloat", "setDouble"],
        [Slot(0), Slot(1)],
        set_static,
    )
    .via("hookIfNull"),
    Row::entry(&["java/beans/Introspector"], &["getBeanInfo(Ljava/lang/Class;"], [Slot(0), Null], cached),
];

fn named<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    seen(call, || Some(Facet::Named(call.string(call.second)?.into())))
}

fn set_static<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let (agent, field) = (call.agent, call.first?);
    let class = agent.classes.of(agent.jvmti, call.env.call(field, c"getDeclaringClass", c"()Ljava/lang/Class;")?)?;
    let name = call.string(call.env.call(field, c"getName", c"()Ljava/lang/String;"))?;
    agent.recorder.observe(Observation::SetStatic(class.id, name.into()), call.stack(Depth::Nearest)?.caller);
    None
}

fn cached<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    seen(call, || Some(Facet::Type))
}

/// For a library's class, whose one probe stays set for the rest of the slice, this answers with another object.
fn seen<'e>(call: &Call<'e>, facet: impl FnOnce() -> Option<Facet>) -> Option<Object<'e>> {
    let agent = call.agent;
    // A generated subclass shows the members of the class that it extends.
    let mut classes = std::iter::successors(call.first, |&class| call.env.superclass(class));
    let class = classes.find_map(|class| agent.classes.of(agent.jvmti, class))?;
    if class.methods.is_none() {
        agent.recorder.probes.fire(call.env, class.id);
        return Some(call.env.class_of(call.first?));
    }
    agent.recorder.observe(Observation::Reflected(class.id, facet()?), call.stack(Depth::Nearest)?.caller);
    None
}
