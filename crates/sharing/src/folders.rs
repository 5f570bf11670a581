//! Whole folders of a store at once, for what is kept there beside test records.

use crate::Remote;
use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use std::collections::{BTreeMap, BTreeSet};

const AT_ONCE: usize = 32;

impl Remote {
    pub fn names(&self, folder: &[&str]) -> Result<BTreeSet<String>> {
        Ok(self
            .list(&[self.path(folder)])?
            .iter()
            .filter_map(|object| object.location.filename())
            .map(String::from)
            .collect())
    }

    /// `None` if one of them is not there.
    pub fn get_all(&self, folder: &[&str], names: &[&String]) -> Result<Option<Vec<Vec<u8>>>> {
        let requests =
            stream::iter(names).map(|name| async { self.download(&self.path(folder).join(name.as_str())).await });
        Ok(self.wait(requests.buffered(AT_ONCE).try_collect::<Vec<_>>())?.into_iter().collect())
    }

    pub fn put_all(&self, folder: &[&str], objects: BTreeMap<String, Vec<u8>>) -> Result<()> {
        let put = |(name, bytes): (String, Vec<u8>)| async move {
            self.store.put(&self.path(folder).join(name), bytes.into()).await
        };
        self.wait(stream::iter(objects).map(put).buffer_unordered(AT_ONCE).try_collect::<Vec<_>>()).map(drop)
    }

    pub fn delete_all(&self, folder: &[&str], names: &[&String]) -> Result<()> {
        self.delete(names.iter().map(|name| self.path(folder).join(name.as_str())).collect())
    }
}
