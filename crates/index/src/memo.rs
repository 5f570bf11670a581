//! What the tasks of one command have in common, so that each file is read once.

use crate::Digest;
use crate::classpath::Entry;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use std::borrow::Borrow;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

#[derive(Default)]
pub(crate) struct Shared {
    pub entries: Memo<PathBuf, Arc<Entry>>,
    /// For a class-path entry, the folder of the project's module that builds it.
    pub builders: Memo<String, Option<PathBuf>>,
    /// The source files of a module, and the build files of a folder above modules.
    pub sources: Memo<PathBuf, Arc<[(String, Digest)]>>,
    pub build_files: Memo<PathBuf, Arc<[(String, Digest)]>>,
}

/// Works out each value once, however many threads ask.
pub struct Memo<K, V>(RwLock<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get<Q>(&self, key: &Q, make: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        if let Some(known) = self.0.read().get(key).and_then(|cell| cell.get()) {
            return known.clone();
        }
        let cell = self.0.write().entry(key.to_owned()).or_default().clone();
        cell.get_or_init(make).clone()
    }
}
