//! The functions that the JVM calls in a traced service. The JVM guarantees the pointers that it passes to each.

use super::entry::object;
use super::jni::{Env, raw};
use crate::service::{self, Finished, Service};
use jni_sys::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

pub(super) static SERVICE: OnceLock<Service> = OnceLock::new();

/// Runs `work` if this JVM is a traced service. A panic loses that work and nothing else.
pub(super) fn with_service<T>(jni: *mut JNIEnv, work: impl FnOnce(&'static Service, Env) -> Option<T>) -> Option<T> {
    let service = SERVICE.get()?;
    // SAFETY: every caller passes the environment that the JVM gave to the current callback.
    let env = unsafe { Env::wrap(jni) };
    catch_unwind(AssertUnwindSafe(|| work(service, env))).ok()?
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_BrSelectTrace_baggageOf(
    jni: *mut JNIEnv,
    _: jclass,
    request: jobject,
    hook: jint,
) -> jstring {
    let baggage = with_service(jni, |service, env| {
        Some(raw(env.new_string(&service.baggage_of(env, object(request)?, hook)?)))
    });
    baggage.unwrap_or(std::ptr::null_mut())
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_BrSelectTrace_tag(
    jni: *mut JNIEnv,
    _: jclass,
    request: jobject,
    hook: jint,
    baggage: jstring,
    span: jlong,
    call: jint,
) {
    with_service(jni, |_, env| {
        service::tag(env, object(request)?, hook, &env.string(object(baggage)?), (span as u64, call as u32))
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_BrSelectSpan_finished(
    jni: *mut JNIEnv,
    _: jclass,
    kind: jint,
    baggage: jstring,
    id: jlong,
    cause: jlong,
    call: jint,
    nanos: jlong,
    request: jobject,
    response: jobject,
    shape: jintArray,
    hits: jbyteArray,
) {
    with_service(jni, |service, env| {
        let span = Finished {
            kind,
            baggage: object(baggage).map(|text| env.string(text)),
            id: id as u64,
            cause: (cause != 0).then_some((cause as u64, call as u32)),
            nanos: nanos as u64,
            request: object(request),
            response: object(response),
            shape: env.ints(object(shape)?),
            hits: env.bytes(object(hits)?),
        };
        service.finished(env, span);
        Some(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_BrSelectTrace_met(
    jni: *mut JNIEnv,
    _: jclass,
    peer: jobject,
    _: jobject,
    hook: jint,
) {
    with_service(jni, |service, env| service.met(env, object(peer)?, hook));
}
