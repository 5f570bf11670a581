//! Changed files, for the two cases in which compiled classes cannot tell the whole story: edits that are not
//! compiled yet, and `--base`, whose classes nobody has.

mod git;
mod java;
mod reach;
mod uncompiled;

pub use git::{Changed, changed_files, since_merge_base};
pub use java::{Token, tokens};
pub(crate) use reach::Reach;
pub use uncompiled::{as_compiled, uncompiled};

use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Edit {
    /// Portable.
    pub path: String,
    /// How a reason says when it happened, such as "since origin/main".
    pub when: String,
    pub is_added_or_deleted: bool,
    pub is_compiled: bool,
    pub is_folder: bool,
    /// The old text could not be had, so any constant in it may have changed.
    pub is_unknown: bool,
    pub extent: Extent,
    /// The package that a source file declares, with slashes.
    pub package: Option<String>,
}

/// How far an edit of a source file can reach.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub enum Extent {
    /// Only comments and layout.
    Nothing,
    /// Only the method bodies on these lines of the new text.
    Bodies(Vec<RangeInclusive<u32>>),
    Classes,
    /// Something that compilers copy into other classes, or a file that cannot be seen through.
    Everything,
}

impl Edit {
    /// `before` is `None` for an added file and `Some(None)` for one whose old text is unknown.
    fn new(path: String, when: String, before: Option<Option<&[u8]>>, after: Option<&[u8]>) -> Self {
        let (old, new) = (before.flatten().map(String::from_utf8_lossy), after.map(String::from_utf8_lossy));
        let package = new.iter().chain(&old).find_map(|text| java::package(text));
        let extent = match (before, &old, &new) {
            (None, ..) => Extent::Classes,
            (_, Some(old), new) if path.ends_with(".java") => java::compare(old, new.as_deref().unwrap_or_default()),
            (_, None, _) if path.ends_with(".java") => Extent::Classes,
            (_, Some(old), _) if !java::may_be_inlined(old) => Extent::Classes,
            _ => Extent::Everything,
        };
        let is_unknown = before == Some(None);
        let is_added_or_deleted = before.is_none() || after.is_none();
        Self { path, when, is_added_or_deleted, is_compiled: true, is_folder: false, is_unknown, extent, package }
    }

    pub(crate) fn added(path: String, text: &[u8]) -> Self {
        Self::new(path, String::new(), None, Some(text))
    }

    /// Whether an input is this resource, or what the build makes of it.
    pub(crate) fn of_resource(path: &str, is_added_or_deleted: bool) -> impl Fn(&br_index::Input) -> bool + use<> {
        let edit = Self { is_added_or_deleted, ..Self::added(path.into(), b"") };
        move |input| reach::is_input(&edit, Some(br_index::sources::SourceKind::Resource), input)
    }

    fn file_name(&self) -> &str {
        crate::reason::simple(&self.path)
    }

    /// The internal name of the class that is named after the file.
    pub(crate) fn main_class(&self) -> String {
        let stem = self.file_name().rsplit_once('.').map_or(self.file_name(), |(stem, _)| stem);
        self.package.as_ref().map_or(stem.into(), |package| format!("{package}/{stem}"))
    }
}
