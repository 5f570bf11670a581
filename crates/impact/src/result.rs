//! What an analysis returns. The field names are part of the JSON output.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Impact {
    /// Sorted, with one entry for each endpoint.
    pub endpoints: Vec<Affected>,
    pub unanalysed: Vec<Unanalysed>,
    pub changed: Vec<ChangedSource>,
    /// The main class folders of all modules, as absolute paths.
    pub class_folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
pub struct Affected {
    pub endpoint: Endpoint,
    /// From the change to the handler.
    pub path: Vec<Step>,
    /// Whether every change that reaches the endpoint is inside method bodies that run during its requests, so that
    /// recorded branches can decide.
    pub by_branch: bool,
    /// The endpoint existed at the base, and is gone.
    pub is_removed: bool,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Endpoint {
    pub kind: Kind,
    /// Such as `GET /orders/{id}` or `com.shop.Stock#reserve`.
    pub name: String,
    /// The module's folder, from the project's root.
    pub module: String,
    pub handler: Handler,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Http,
    Dubbo,
    Scheduled,
    Listener,
    Custom,
}

/// The method that has an endpoint's code.
#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Handler {
    /// The internal name of the class that declares it.
    pub class: String,
    pub method: String,
    pub descriptor: String,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, Debug)]
pub struct Step {
    pub kind: StepKind,
    /// Such as `src/main/java/shop/Prices.java:12`, `table orders` or `Prices.total`.
    pub name: String,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, Debug)]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    File,
    Setting,
    Table,
    Statement,
    Class,
    Field,
    Method,
    /// From here on, any endpoint of the service can be affected.
    Service,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, Debug)]
pub struct Unanalysed {
    pub file: String,
    pub why: String,
}

/// A main source file whose code has changed.
#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, Debug)]
pub struct ChangedSource {
    /// From the project's root.
    pub path: String,
    /// The package's folders and the file's name.
    pub source_path: String,
    /// In the present file, without those where only comments changed. A deletion marks its neighbours.
    pub lines: Vec<u32>,
    pub is_deleted: bool,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.name)
    }
}
