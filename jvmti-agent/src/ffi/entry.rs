//! The functions that the JVM calls. The JVM guarantees the pointers that it passes to each.

use super::jni::{Env, Object, has_lacked_memory, raw};
use super::jvmti::{Jvmti, MethodId, jvmti};
use super::service_entry::{SERVICE, with_service};
use crate::agent::{Agent, LoadingClass};
use crate::service::Service;
use crate::test_events::Description;
use br_index::options::{Capture, Options};
use jni_sys::*;
use jvmti_sys::jvmtiEvent::*;
use jvmti_sys::*;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

static AGENT: OnceLock<Agent> = OnceLock::new();

/// Runs `work` if the agent is up. A panic spoils the recording and nothing else.
fn with_agent<T>(jni: *mut JNIEnv, work: impl FnOnce(&'static Agent, Env) -> T) -> Option<T> {
    let agent = AGENT.get()?;
    // SAFETY: every caller passes the environment that the JVM gave to the current callback.
    let env = unsafe { Env::wrap(jni) };
    let result = catch_unwind(AssertUnwindSafe(|| work(agent, env)));
    if has_lacked_memory() {
        agent.recorder.spoil("its heap was full while the agent looked at what a test did");
    }
    result.inspect_err(|_| agent.recorder.spoil("the agent met an internal error")).ok()
}

pub(super) fn object<'e>(raw: jobject) -> Option<Object<'e>> {
    // SAFETY: only called on the parameters of the current callback, and the result does not leave it.
    unsafe { Object::wrap(raw) }
}

/// Always reports success: any other answer would stop the JVM.
#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> jint {
    // SAFETY: the options are null or end in a zero byte.
    let options = (!options.is_null()).then(|| unsafe { CStr::from_ptr(options) }.to_string_lossy());
    let load = || -> Result<(), String> {
        let options = Options::parse(options.as_deref().unwrap_or_default())?;
        if options.service.is_none() && crate::has_debugger() {
            return Err("a debugger can change what they do".into());
        }
        let mut env = std::ptr::null_mut();
        // SAFETY: `vm` is the JVM that is loading this agent.
        if unsafe { (**vm).GetEnv.ok_or("no GetEnv")?(vm, &mut env, JVMTI_VERSION_1_2 as jint) } != JNI_OK {
            return Err("this JVM has no JVMTI".into());
        }
        // The first of two copies on one command line does the work.
        if AGENT.get().is_none() && SERVICE.get().is_none() {
            let jvmti = Jvmti(env.cast());
            subscribe(jvmti, options.capture).then_some(()).ok_or("this JVM lacks a JVMTI capability")?;
            match options.service {
                Some(service) => _ = SERVICE.set(Service::new(jvmti, service)),
                None => _ = AGENT.set(Agent::new(jvmti, options)?),
            }
        }
        Ok(())
    };
    if let Ok(Err(cause)) = catch_unwind(AssertUnwindSafe(load)) {
        crate::warn(format_args!("all tests run and none is recorded: {cause}"));
    }
    JNI_OK
}

fn subscribe(jvmti: Jvmti, capture: Capture) -> bool {
    // Bit positions in `jvmtiCapabilities`.
    const TAG_OBJECTS: u32 = 1;
    const METHOD_ENTRY_EVENTS: u32 = 1 << 24;
    const RETRANSFORM_CLASSES: u32 = 1 << (37 - 32);
    let capabilities = jvmtiCapabilities {
        _bindgen_bitfield_1_: TAG_OBJECTS | if capture == Capture::Events { METHOD_ENTRY_EVENTS } else { 0 },
        // This also orders the agent after JaCoCo, which must see each class as it is on disk.
        _bindgen_bitfield_2_: RETRANSFORM_CLASSES,
        ..Default::default()
    };
    let callbacks = jvmtiEventCallbacks {
        VMInit: Some(vm_init),
        VMDeath: Some(vm_death),
        ClassFileLoadHook: Some(class_file_load),
        ClassLoad: Some(class_load),
        ClassPrepare: Some(class_prepare),
        MethodEntry: Some(method_entry),
        ..Default::default()
    };
    jvmti!(jvmti, AddCapabilities, &capabilities)
        && jvmti!(jvmti, SetEventCallbacks, &callbacks, size_of::<jvmtiEventCallbacks>() as jint)
        && jvmti.enable(JVMTI_EVENT_VM_INIT)
}

unsafe extern "C" fn vm_init(_: *mut jvmtiEnv, jni: *mut JNIEnv, _: jthread) {
    // Class hooks wait until now, because earlier ones switch off class data sharing.
    let events =
        [JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_VM_DEATH];
    with_agent(jni, |agent, env| {
        let entries = (agent.capture == Capture::Events).then_some(JVMTI_EVENT_METHOD_ENTRY);
        agent.start(env, || events.into_iter().chain(entries).all(|event| agent.jvmti.enable(event)));
    });
    let enable = |jvmti: Jvmti| events.into_iter().all(|event| jvmti.enable(event));
    if let Some(cause) = with_service(jni, |service, env| service.start(env, || enable(service.jvmti)).err()) {
        crate::warn(format_args!("this service is not traced: {cause}"));
    }
}

unsafe extern "C" fn vm_death(_: *mut jvmtiEnv, jni: *mut JNIEnv) {
    with_agent(jni, |agent, _| agent.recorder.flush());
    SERVICE.get().inspect(|service| service.stop());
}

unsafe extern "C" fn class_file_load(
    jvmti: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    _redefined: jclass,
    loader: jobject,
    name: *const c_char,
    domain: jobject,
    length: jint,
    data: *const u8,
    new_length: *mut jint,
    new_data: *mut *mut u8,
) {
    // SAFETY: the name is null or ends in a zero byte, and `data` holds `length` bytes.
    let (name, bytes) = unsafe {
        ((!name.is_null()).then(|| CStr::from_ptr(name).to_bytes()), std::slice::from_raw_parts(data, length as usize))
    };
    let name = name.and_then(|name| std::str::from_utf8(name).ok());
    let class = LoadingClass { name, loader: object(loader), domain: object(domain), bytes };
    let rewritten = with_agent(jni, |agent, env| agent.transform(env, &class)).flatten();
    if let Some(rewritten) = rewritten.or_else(|| with_service(jni, |service, env| service.transform(env, &class)))
        && let Some(copy) = Jvmti(jvmti).allocate(&rewritten)
    {
        // SAFETY: both are this event's out-parameters.
        unsafe { (*new_length, *new_data) = (rewritten.len() as jint, copy) };
    }
}

unsafe extern "C" fn class_load(_: *mut jvmtiEnv, jni: *mut JNIEnv, _: jthread, class: jclass) {
    with_agent(jni, |agent, env| object(class).map(|class| agent.class_loaded(env, class)));
    with_service(jni, |service, _| object(class).map(|class| service.class_loaded(class)));
}

unsafe extern "C" fn class_prepare(_: *mut jvmtiEnv, jni: *mut JNIEnv, _: jthread, class: jclass) {
    with_agent(jni, |agent, env| object(class).map(|class| agent.class_prepared(env, class)));
    with_service(jni, |service, env| object(class).map(|class| service.class_prepared(env, class)));
}

unsafe extern "C" fn method_entry(_: *mut jvmtiEnv, jni: *mut JNIEnv, _: jthread, method: jmethodID) {
    with_agent(jni, |agent, env| agent.method_entered(env, MethodId(method as usize)));
}

// The JVM finds these by name. `RegisterNatives` would make it print a warning.

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_BrSelect_hook(
    jni: *mut JNIEnv,
    _: jclass,
    a: jobject,
    b: jobject,
    hook: jint,
) -> jobject {
    let replaced = with_agent(jni, |agent, env| raw(crate::hooks::dispatch(agent, env, hook, object(a), object(b))));
    replaced.filter(|replacement| !replacement.is_null()).unwrap_or(a)
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_BrSelect_initialiser(jni: *mut JNIEnv, _: jclass, class_id: jint) {
    with_agent(jni, |agent, env| agent.initialiser(env, class_id));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_BrSelect_report(
    jni: *mut JNIEnv,
    _: jclass,
    what: jint,
    id: jstring,
    parent: jstring,
    class: jstring,
    method: jstring,
    tags: jstring,
) -> jboolean {
    let answer = with_agent(jni, |agent, env| {
        let [id, parent, class, method, tags] = [id, parent, class, method, tags].map(|s| Some(env.string(object(s)?)));
        let node = Description { id: id.unwrap_or_default(), parent, class, method, tags };
        crate::test_events::report(agent, env, what, node)
    });
    answer.unwrap_or(false).into()
}
