//! One file per kind of change. Each finds the differences of its kind, and says which records they reach.

mod bodies;
pub mod facts;
mod flow_walk;
mod members;
pub mod stores;

pub use bodies::{blocks_on_line, walk_all};
pub use flow_walk::goto;

use crate::catalog::Catalog;
use crate::reason::{Cause, Reason, simple};
use br_classfile::Member;
use br_index::{Record, outline};
use rayon::prelude::*;
use roaring::RoaringBitmap;

/// Selects the records that hold any of `ids`, and `along_with` too if it is given.
pub struct Trigger {
    pub ids: RoaringBitmap,
    pub along_with: Option<u32>,
    pub reason: Reason,
    /// The method as it was and as it is, if this is a change to a body.
    pub edit: Option<std::sync::Arc<stores::EditedBody>>,
}

impl Trigger {
    pub fn new(ids: impl IntoIterator<Item = u32>, reason: Reason) -> Self {
        Self { ids: ids.into_iter().collect(), along_with: None, reason, edit: None }
    }

    pub fn selects(&self, record: &Record) -> bool {
        record.has_any(&self.ids) && self.along_with.is_none_or(|id| record.has(id))
    }
}

/// What has changed in the project's classes since each version in the index.
pub fn code_triggers(catalog: &Catalog) -> Vec<Trigger> {
    (0..catalog.index.classes.len()).into_par_iter().flat_map(|position| class_triggers(catalog, position)).collect()
}

/// Likewise for the version at one position.
pub fn class_triggers(catalog: &Catalog, position: usize) -> Vec<Trigger> {
    let version = &catalog.index.classes[position];
    if !catalog.is_changed(version) {
        return vec![];
    }
    let to_users = |what: &str| {
        let text = format!("{} {what}, and this test used the class", simple(&version.name));
        vec![Trigger::new([version.id], Cause::Structure.because(text))]
    };
    let (Some(old), Some(new)) = (catalog.at(position), catalog.current(&version.name)) else {
        return to_users("was removed or cannot be read");
    };
    let mut triggers = bodies::triggers(old, position, &new);
    if outline::header(old.class) != outline::header(&new) {
        triggers.extend(to_users("has other supertypes or flags, or gained or lost a static initialiser"));
    }
    triggers.extend(members::triggers(catalog, old, &new));
    triggers
}

fn member_of(class: &br_classfile::Class, name: &br_classfile::Name, descriptor: &br_classfile::Name) -> Member {
    Member { owner: class.name.clone(), name: name.clone(), descriptor: descriptor.clone() }
}
