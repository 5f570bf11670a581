//! The JVMTI calls that the agent makes. Object parameters named `class` must be classes.

use super::jni::{Env, Object};
use jni_sys::{jint, jmethodID};
use jvmti_sys::{jvmtiEnv, jvmtiError, jvmtiEvent, jvmtiEventMode, jvmtiFrameInfo};
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

#[derive(Clone, Copy)]
pub struct Jvmti(pub(super) *mut jvmtiEnv);

// SAFETY: a JVMTI environment may be used from any thread.
unsafe impl Send for Jvmti {}
// SAFETY: as above.
unsafe impl Sync for Jvmti {}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MethodId(pub(super) usize);

/// Whether the call succeeded.
macro_rules! jvmti {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        // SAFETY: the environment lives as long as the JVM, references are live by their types, and each
        // out-pointer points to a local of the type that the function writes.
        unsafe { ((**$env.0).$function.expect("JVMTI 1.2 has this function"))($env.0 $(, $argument)*) as u32
            == jvmtiError::JVMTI_ERROR_NONE as u32 }
    };
}
pub(super) use jvmti;

impl Jvmti {
    pub(super) fn enable(self, event: jvmtiEvent) -> bool {
        jvmti!(self, SetEventNotificationMode, jvmtiEventMode::JVMTI_ENABLE, event, null_mut())
    }

    /// Copies and frees an array that JVMTI allocated.
    fn take_array<T: Copy>(self, array: *mut T, count: jint) -> Vec<T> {
        if array.is_null() {
            return vec![];
        }
        // SAFETY: JVMTI filled `count` items.
        let items = unsafe { std::slice::from_raw_parts(array, count as usize) }.to_vec();
        _ = jvmti!(self, Deallocate, array.cast());
        items
    }

    fn take_string(self, text: *mut c_char) -> Option<String> {
        // SAFETY: JVMTI strings end in a zero byte.
        let bytes = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?.to_bytes();
        let owned = cesu8::from_java_cesu8(bytes).ok().map(String::from);
        _ = jvmti!(self, Deallocate, text.cast());
        owned
    }

    fn take_objects<'e>(self, _env: Env<'e>, array: *mut jni_sys::jobject, count: jint) -> Vec<Object<'e>> {
        // SAFETY: these are local references of the current callback.
        self.take_array(array, count).into_iter().filter_map(|raw| unsafe { Object::wrap(raw) }).collect()
    }

    /// The internal name, or `None` for arrays and primitives.
    pub fn class_name(self, class: Object) -> Option<String> {
        let mut signature = null_mut();
        _ = jvmti!(self, GetClassSignature, class.0, &mut signature, null_mut());
        Some(self.take_string(signature)?.strip_prefix('L')?.strip_suffix(';')?.into())
    }

    pub fn class_loader<'e>(self, _env: Env<'e>, class: Object) -> Option<Object<'e>> {
        let mut loader = null_mut();
        _ = jvmti!(self, GetClassLoader, class.0, &mut loader);
        // SAFETY: a local reference of the current callback.
        unsafe { Object::wrap(loader) }
    }

    pub fn loaded_classes<'e>(self, env: Env<'e>) -> Vec<Object<'e>> {
        let (mut count, mut classes) = (0, null_mut());
        _ = jvmti!(self, GetLoadedClasses, &mut count, &mut classes);
        self.take_objects(env, classes, count)
    }

    pub fn interfaces<'e>(self, env: Env<'e>, class: Object) -> Vec<Object<'e>> {
        let (mut count, mut classes) = (0, null_mut());
        _ = jvmti!(self, GetImplementedInterfaces, class.0, &mut count, &mut classes);
        self.take_objects(env, classes, count)
    }

    /// `None` until the class is prepared.
    pub fn methods(self, class: Object) -> Option<Vec<MethodId>> {
        let (mut count, mut methods) = (0, null_mut());
        jvmti!(self, GetClassMethods, class.0, &mut count, &mut methods)
            .then(|| self.take_array(methods, count).into_iter().map(|id| MethodId(id as usize)).collect())
    }

    pub fn retransform(self, classes: &[Object]) -> bool {
        let classes: Vec<_> = classes.iter().map(|class| class.0).collect();
        jvmti!(self, RetransformClasses, classes.len() as jint, classes.as_ptr())
    }

    /// The name and the descriptor.
    pub fn method_name(self, method: MethodId) -> Option<(String, String)> {
        let (mut name, mut descriptor) = (null_mut(), null_mut());
        _ = jvmti!(self, GetMethodName, method.0 as jmethodID, &mut name, &mut descriptor, null_mut());
        self.take_string(name).zip(self.take_string(descriptor))
    }

    pub fn method_flags(self, method: MethodId) -> u16 {
        let mut flags = 0;
        _ = jvmti!(self, GetMethodModifiers, method.0 as jmethodID, &mut flags);
        flags as u16
    }

    pub fn declaring_class<'e>(self, _env: Env<'e>, method: MethodId) -> Option<Object<'e>> {
        let mut class = null_mut();
        _ = jvmti!(self, GetMethodDeclaringClass, method.0 as jmethodID, &mut class);
        // SAFETY: a local reference of the current callback.
        unsafe { Object::wrap(class) }
    }

    /// Up to `limit` methods of the current thread's stack, innermost first, from depth `from`.
    pub fn stack(self, from: usize, limit: usize) -> impl ExactSizeIterator<Item = MethodId> {
        let mut frames = vec![jvmtiFrameInfo::default(); limit];
        let mut count = 0;
        _ = jvmti!(self, GetStackTrace, null_mut(), from as jint, limit as jint, frames.as_mut_ptr(), &mut count);
        frames.into_iter().take(count as usize).map(|frame| MethodId(frame.method as usize))
    }

    pub fn identity_hash(self, object: Object) -> i32 {
        let mut hash = 0;
        _ = jvmti!(self, GetObjectHashCode, object.0, &mut hash);
        hash
    }

    /// The number attached to an object, if any.
    pub fn tag(self, object: Object) -> Option<u32> {
        let mut tag = 0;
        _ = jvmti!(self, GetTag, object.0, &mut tag);
        u32::try_from(tag - 1).ok()
    }

    pub fn set_tag(self, object: Object, tag: u32) {
        _ = jvmti!(self, SetTag, object.0, i64::from(tag) + 1);
    }

    /// A copy that the JVM will free.
    pub(super) fn allocate(self, bytes: &[u8]) -> Option<*mut u8> {
        let mut copy = null_mut();
        jvmti!(self, Allocate, bytes.len() as i64, &mut copy).then(|| {
            // SAFETY: the allocation has the slice's length.
            unsafe { copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            copy
        })
    }
}
