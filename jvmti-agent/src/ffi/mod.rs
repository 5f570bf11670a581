//! JVMTI and JNI. All of the agent's `unsafe` is in this module, and no panic leaves it.

mod entry;
mod jni;
mod jvmti;
mod service_entry;

pub use jni::{Env, Global, Object, StaticField};
pub use jvmti::{Jvmti, MethodId};
