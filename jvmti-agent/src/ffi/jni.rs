//! The JNI calls that the agent makes. Each one clears any exception that it causes, and reports it as `None`.

use jni_sys::*;
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

static MEMORY_ERROR: OnceLock<Global> = OnceLock::new();
static HAS_LACKED_MEMORY: AtomicBool = AtomicBool::new(false);

pub(super) fn has_lacked_memory() -> bool {
    HAS_LACKED_MEMORY.load(Ordering::Relaxed)
}

/// The JNI environment of the current thread, for the length of one callback.
#[derive(Clone, Copy)]
pub struct Env<'e>(*mut JNIEnv, PhantomData<&'e ()>);

/// A reference that is not null and is valid for `'e`.
#[derive(Clone, Copy)]
pub struct Object<'e>(pub(super) jobject, PhantomData<&'e ()>);

/// A reference that is never released.
pub struct Global(jobject);

// SAFETY: JNI global references are valid on every thread.
unsafe impl Send for Global {}
// SAFETY: as above, and the reference is never changed.
unsafe impl Sync for Global {}

pub struct StaticField {
    class: Global,
    id: usize,
}

impl Global {
    pub fn get(&self) -> Object<'_> {
        Object(self.0, PhantomData)
    }
}

impl Object<'_> {
    /// # Safety
    /// `raw` is null or a reference that outlives the result.
    pub(super) unsafe fn wrap(raw: jobject) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }
}

pub(super) fn raw(object: Option<Object>) -> jobject {
    object.map_or(null_mut(), |object| object.0)
}

macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        // SAFETY: the environment is the current thread's, references are live by their types, and ids come from
        // look-ups on the same object with the signature that the call assumes.
        unsafe { ((**$env.0).$function.expect("JNI 1.8 has this function"))($env.0 $(, $argument)*) }
    };
}

impl<'e> Env<'e> {
    /// # Safety
    /// `raw` is the current thread's environment, and `'e` ends before the callback does.
    pub(super) unsafe fn wrap(raw: *mut JNIEnv) -> Self {
        Self(raw, PhantomData)
    }

    fn checked<T>(self, result: T) -> Option<T> {
        if jni!(self, ExceptionCheck) == JNI_FALSE {
            return Some(result);
        }
        let thrown = jni!(self, ExceptionOccurred);
        jni!(self, ExceptionClear);
        if MEMORY_ERROR.get().is_some_and(|class| jni!(self, IsInstanceOf, thrown, class.0) != JNI_FALSE) {
            HAS_LACKED_MEMORY.store(true, Ordering::Relaxed);
        }
        None
    }

    fn object(self, result: jobject) -> Option<Object<'e>> {
        self.checked(result).filter(|raw| !raw.is_null()).map(|raw| Object(raw, PhantomData))
    }

    /// From now on, [`has_lacked_memory`] tells if a call failed for want of heap.
    pub fn watch_memory(self) {
        _ = self.find_class(c"java/lang/OutOfMemoryError").map(|class| MEMORY_ERROR.set(self.keep(class)));
    }

    pub fn keep(self, object: Object) -> Global {
        Global(jni!(self, NewGlobalRef, object.0))
    }

    pub fn release(self, object: Object<'e>) {
        jni!(self, DeleteLocalRef, object.0);
    }

    pub fn find_class(self, name: &CStr) -> Option<Object<'e>> {
        self.object(jni!(self, FindClass, name.as_ptr()))
    }

    pub fn define_class(self, name: &str, loader: Option<Object>, bytes: &[u8]) -> Option<Object<'e>> {
        let name = CString::new(name).ok()?;
        self.object(jni!(self, DefineClass, name.as_ptr(), raw(loader), bytes.as_ptr().cast(), bytes.len() as jsize))
    }

    pub fn class_of(self, object: Object) -> Object<'e> {
        Object(jni!(self, GetObjectClass, object.0), PhantomData)
    }

    /// `class` must be a `java.lang.Class`, here and below.
    pub fn superclass(self, class: Object) -> Option<Object<'e>> {
        self.object(jni!(self, GetSuperclass, class.0))
    }

    fn method(self, object: Object, name: &CStr, signature: &CStr) -> Option<jmethodID> {
        let class = self.class_of(object);
        self.checked(jni!(self, GetMethodID, class.0, name.as_ptr(), signature.as_ptr()))
    }

    /// Calls a method that takes nothing and returns an object.
    pub fn call(self, object: Object, name: &CStr, signature: &CStr) -> Option<Object<'e>> {
        self.call_with(object, name, signature, [None; 2])
    }

    /// Calls a method that takes up to two objects, and returns an object or nothing.
    pub fn call_with(
        self,
        object: Object,
        name: &CStr,
        signature: &CStr,
        given: [Option<Object>; 2],
    ) -> Option<Object<'e>> {
        let (method, arguments) = (self.method(object, name, signature)?, given.map(|each| jvalue { l: raw(each) }));
        if signature.to_bytes().ends_with(b")V") {
            jni!(self, CallVoidMethodA, object.0, method, arguments.as_ptr());
            return self.object(null_mut());
        }
        self.object(jni!(self, CallObjectMethodA, object.0, method, arguments.as_ptr()))
    }

    pub fn call_int(self, object: Object, name: &CStr) -> Option<i32> {
        let method = self.method(object, name, c"()I")?;
        self.checked(jni!(self, CallIntMethodA, object.0, method, std::ptr::null()))
    }

    /// Calls a static method that returns an object. Up to two object arguments come first; any others are zero.
    pub fn call_static(
        self,
        class: Object,
        name: &CStr,
        signature: &CStr,
        objects: [Option<Object>; 2],
    ) -> Option<Object<'e>> {
        let method = self.checked(jni!(self, GetStaticMethodID, class.0, name.as_ptr(), signature.as_ptr()))?;
        let arguments = [jvalue { l: raw(objects[0]) }, jvalue { l: raw(objects[1]) }, jvalue { j: 0 }];
        self.object(jni!(self, CallStaticObjectMethodA, class.0, method, arguments.as_ptr()))
    }

    /// Reads a field that holds an object.
    pub fn field(self, object: Object, name: &CStr, signature: &CStr) -> Option<Object<'e>> {
        let class = self.class_of(object);
        let field = self.checked(jni!(self, GetFieldID, class.0, name.as_ptr(), signature.as_ptr()))?;
        self.object(jni!(self, GetObjectField, object.0, field))
    }

    /// Reads a static `byte[]`, initialising its class.
    pub fn static_bytes(self, class: Object, name: &CStr) -> Option<Object<'e>> {
        let field = self.checked(jni!(self, GetStaticFieldID, class.0, name.as_ptr(), c"[B".as_ptr()))?;
        self.object(jni!(self, GetStaticObjectField, class.0, field))
    }

    /// Finds a static field of type `Object`.
    pub fn static_field(self, class: Object, name: &CStr) -> Option<StaticField> {
        let id = self.checked(jni!(self, GetStaticFieldID, class.0, name.as_ptr(), c"Ljava/lang/Object;".as_ptr()))?;
        Some(StaticField { class: self.keep(class), id: id as usize })
    }

    pub fn set_static(self, field: &StaticField, value: Option<Object>) {
        jni!(self, SetStaticObjectField, field.class.0, field.id as jfieldID, raw(value));
    }

    /// `array` must be an array of objects.
    pub fn first_element(self, array: Object) -> Option<Object<'e>> {
        self.object(jni!(self, GetObjectArrayElement, array.0, 0))
    }

    /// `string` must be a `java.lang.String`.
    pub fn string(self, string: Object) -> String {
        let length = jni!(self, GetStringLength, string.0);
        let mut units = vec![0; length as usize];
        jni!(self, GetStringRegion, string.0, 0, length, units.as_mut_ptr());
        String::from_utf16_lossy(&units)
    }

    pub fn new_string(self, text: &str) -> Option<Object<'e>> {
        let units: Vec<u16> = text.encode_utf16().collect();
        self.object(jni!(self, NewString, units.as_ptr(), units.len() as jsize))
    }

    /// `array` must be an `int[]`.
    pub fn ints(self, array: Object) -> Vec<i32> {
        let mut items = vec![0; jni!(self, GetArrayLength, array.0) as usize];
        jni!(self, GetIntArrayRegion, array.0, 0, items.len() as jsize, items.as_mut_ptr());
        items
    }

    pub fn to_text(self, object: Object) -> Option<String> {
        Some(self.string(self.call(object, c"toString", c"()Ljava/lang/String;")?))
    }

    pub fn system_property(self, key: &CStr) -> Option<String> {
        let key = self.object(jni!(self, NewStringUTF, key.as_ptr()));
        let signature = c"(Ljava/lang/String;)Ljava/lang/String;";
        Some(self.string(self.call_static(
            self.find_class(c"java/lang/System")?,
            c"getProperty",
            signature,
            [key, None],
        )?))
    }

    /// `array` must be a `byte[]`, here and below.
    pub fn bytes(self, array: Object) -> Vec<u8> {
        let mut items = vec![0u8; jni!(self, GetArrayLength, array.0) as usize];
        jni!(self, GetByteArrayRegion, array.0, 0, items.len() as jsize, items.as_mut_ptr().cast());
        items
    }

    pub fn set_byte(self, array: Object, index: usize) {
        jni!(self, SetByteArrayRegion, array.0, index as jsize, 1, &1);
    }

    /// Calls `found` with the index of each set byte among the first `length`, and clears it. A byte that another
    /// thread sets meanwhile is either reported or left set.
    pub fn take_set_bytes(self, array: Object, length: usize, mut found: impl FnMut(usize)) {
        let length = length.next_multiple_of(64).min(jni!(self, GetArrayLength, array.0) as usize / 64 * 64);
        let mut is_copy = JNI_FALSE;
        let bytes = jni!(self, GetPrimitiveArrayCritical, array.0, &mut is_copy).cast::<u8>();
        if bytes.is_null() {
            return;
        }
        for start in (0..length).step_by(64) {
            // SAFETY: the 64 bytes are inside the pinned array. Java threads may write them, so they are copied.
            let words = unsafe { bytes.add(start).cast::<[u64; 8]>().read_unaligned() };
            if words.iter().fold(0, |any, word| any | word) == 0 {
                continue;
            }
            for (number, word) in words.into_iter().enumerate() {
                let mut word = u64::from_le(word);
                while word != 0 {
                    let index = start + number * 8 + word.trailing_zeros() as usize / 8;
                    // SAFETY: the index is inside the 64 bytes read above.
                    unsafe { bytes.add(index).write_volatile(0) };
                    found(index);
                    word &= word - 1;
                }
            }
        }
        jni!(self, ReleasePrimitiveArrayCritical, array.0, bytes.cast(), 0);
    }
}
