//! The classes that have probes, and which `java.lang.Class` object is which.

use crate::ffi::{Env, Jvmti, Object};
use br_classfile::{ClassFile, Digest, MemberInfo, access, descriptor, digest};
use br_index::journal::LibraryClass;
use br_index::{JdkType, Name};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub struct Tracked {
    pub id: u32,
    /// For a project class, each method's name, descriptor and first probe.
    pub methods: Option<Vec<(Name, Name, u32)>>,
    /// The methods that ask a class loader for classes, as opposed to the JVM asking on their behalf.
    pub loading_methods: Vec<Name>,
}

#[derive(Default)]
pub struct Classes(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    by_id: FxHashMap<u32, Arc<Tracked>>,
    by_content: FxHashMap<(u32, Digest), u32>,
    /// Rewritten, but not yet defined, by name.
    loading: FxHashMap<String, u32>,
    described_jdk_types: FxHashSet<String>,
}

impl Classes {
    /// The id that these bytes from this origin already have, from another loader or before a retransformation.
    pub fn known(&self, origin: u32, content: Digest) -> Option<u32> {
        self.0.lock().by_content.get(&(origin, content)).copied()
    }

    pub fn register(&self, class: &ClassFile, key: (u32, Digest), id: u32, methods: Option<Vec<(Name, Name, u32)>>) {
        let loading_methods = class.methods_calling("loadClass").map(|method| Name::from(&*method.name)).collect();
        let mut registry = self.0.lock();
        registry.by_id.insert(id, Arc::new(Tracked { id, methods, loading_methods }));
        registry.by_content.insert(key, id);
        registry.loading.insert(class.name.to_string(), id);
    }

    /// Ties a class that has just been defined to its id.
    pub fn identify(&self, jvmti: Jvmti, class: Object) {
        let id = jvmti.class_name(class).and_then(|name| self.0.lock().loading.get(&name).copied());
        if let Some(id) = id.filter(|_| jvmti.tag(class).is_none()) {
            jvmti.set_tag(class, id);
        }
    }

    pub fn of(&self, jvmti: Jvmti, class: Object) -> Option<Arc<Tracked>> {
        let id = jvmti.tag(class)?;
        self.0.lock().by_id.get(&id).cloned()
    }

    /// The JDK's classes above `class` that have not been described yet. `None` if the JVM cannot list their methods.
    pub fn new_jdk_types(&self, jvmti: Jvmti, env: Env, class: Object) -> Option<Vec<(Name, JdkType)>> {
        let (mut types, mut pending) = (vec![], vec![class]);
        while let Some(class) = pending.pop() {
            let name = jvmti.class_name(class)?;
            if !self.0.lock().described_jdk_types.insert(name.clone()) {
                continue;
            }
            let supertypes: Vec<_> = env.superclass(class).into_iter().chain(jvmti.interfaces(env, class)).collect();
            if jvmti.tag(class).is_none() {
                let visible =
                    jvmti.methods(class)?.into_iter().filter(|&m| jvmti.method_flags(m) & access::PRIVATE == 0);
                let methods = visible.filter_map(|m| jvmti.method_name(m)).map(|(name, kind)| (name + &kind).into());
                let mut methods: Vec<Name> = methods.collect();
                methods.sort();
                let supertypes = supertypes.iter().filter_map(|&above| jvmti.class_name(above)).map(Name::from);
                types.push((name.into(), JdkType { supertypes: supertypes.collect(), methods }));
            }
            pending.extend(supertypes);
        }
        Some(types)
    }
}

/// What the journal says of a library class. The writer adds its input.
pub fn describe_library(class: &ClassFile, id: u32, library: u32, blind: bool) -> LibraryClass {
    let foreign = |name: &str| (name != class.name && !name.starts_with("java/")).then(|| digest(name.as_bytes()));
    let supertypes = class.supertypes.iter().map(|name| Name::from(&**name)).collect();
    let mut needs: Vec<Digest> = class.pool.field_owners().filter_map(|n| foreign(&n)).collect();
    needs.sort_unstable();
    needs.dedup();
    // The JDK makes an annotation's values.
    let members = class.methods.iter().filter(|_| class.access & access::ANNOTATION != 0);
    let values = members.filter_map(|member| foreign(descriptor::class(descriptor::result(&member.descriptor))?));
    let mentions = class.pool.classes().filter_map(|name| foreign(&name)).chain(values);
    let mentions = mentions.filter(|name| !needs.contains(name)).collect();
    LibraryClass {
        id,
        name: Name::from(&*class.name),
        library,
        input: None,
        supertypes,
        needs,
        mentions,
        stateful: could_keep_work(class),
        blind,
    }
}

fn could_keep_work(class: &ClassFile) -> bool {
    const KEEPERS: [&str; 6] = ["Map", "Cache", "ThreadLocal", "Reference", "Lazy", "ClassValue"];
    let is_keeper = |field: &MemberInfo| {
        field.access & (access::STATIC | access::FINAL) == access::STATIC
            || field.access & access::VOLATILE != 0
            || KEEPERS.iter().any(|keeper| field.descriptor.contains(keeper))
    };
    let can_be_filled = |field: &MemberInfo| field.access & access::FINAL == 0 && field.descriptor.ends_with(';');
    let is_singleton = |field: &MemberInfo| {
        field.access & access::STATIC != 0 && descriptor::class(&field.descriptor) == Some(&class.name)
    };
    // Only an object that is meant to be shared takes a lock.
    let is_shared = || {
        class.fields.iter().any(is_singleton)
            || class.methods.iter().any(|method| method.access & access::SYNCHRONIZED != 0)
    };
    class.fields.iter().any(is_keeper) || (class.fields.iter().any(can_be_filled) && is_shared())
}
