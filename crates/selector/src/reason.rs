//! Why a test runs, or need not.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Unchanged,
    /// The user asked for it, by an option, a tag or the configuration.
    Requested,
    New,
    Failed,
    Flaky,
    Unfinished,
    Expired,
    /// It depends on something that cannot be recorded.
    Unseen,
    Code,
    Structure,
    Reflection,
    Input,
    SharedState,
    /// Another selected test needs it.
    Needed,
    /// A file changed whose compiled form cannot be compared.
    Source,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub struct Reason {
    pub cause: Cause,
    pub text: String,
}

impl Cause {
    pub fn because(self, text: impl Into<String>) -> Reason {
        Reason { cause: self, text: text.into() }
    }
}

/// `org/example/Outer$Inner` as `Outer$Inner`.
pub fn simple(class: &str) -> &str {
    class.rsplit('/').next().unwrap_or(class)
}

pub fn member(class: &str, name: &str) -> String {
    match name {
        "<init>" => format!("the constructor of {}", simple(class)),
        "<clinit>" => format!("the static initialiser of {}", simple(class)),
        _ => format!("{}.{name}", simple(class)),
    }
}
