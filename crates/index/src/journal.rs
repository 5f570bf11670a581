//! What one test JVM did, in order. The agent writes it and draws no conclusions.
//!
//! A class is named by its id, which is also the number of its first probe.

use crate::format::{self, FormatError};
use crate::{Context, Digest, Facet, Input, JdkType, Name, Peer};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, Debug)]
pub enum Event {
    Begin(Box<Context>),
    ProjectClass(ProjectClass),
    LibraryClass(LibraryClass),
    JdkType(Name, JdkType),
    /// The probes that fired since the last `Hits`, each as its distance from the one before. This ends a slice.
    Hits(Vec<u32>),
    Observed(Observation, Caller),
    /// The test framework began to look for tests.
    Discovering,
    Node(Node),
    /// A thread began to prepare the node that it starts or skips next.
    Preparing {
        thread: u32,
    },
    /// Sent again, for a node that is active, when one of its run-time children starts.
    Started {
        thread: u32,
        id: String,
    },
    Finished {
        thread: u32,
        id: String,
        status: Status,
        micros: u64,
        executions: u32,
    },
    ScopeEntered {
        thread: u32,
        scope: Scope,
    },
    ScopeLeft {
        thread: u32,
        scope: Scope,
    },
    /// The framework finished all that it was asked to run.
    Done,
    /// Something went unrecorded, so that nothing in this journal is evidence.
    Spoilt(String),
    /// A test has a declared place among others, after the tests that it depends on, directly or not.
    Placed {
        id: String,
        prerequisites: Vec<String>,
    },
    Detailed(Detailed),
    /// The slice that ends next does so at this many microseconds since the Unix epoch.
    Clock(u64),
    /// Like `Observed`, for a dealing with a peer on this thread.
    Dealt(u32, Observation, Caller),
}

/// A project class has the probes for coverage too, after those of its blocks.
#[derive(Serialize, Deserialize, Debug, Clone)]
pub struct Detailed {
    pub id: u32,
    /// How many probes it has in all.
    pub probes: u32,
    pub under_jacoco: bool,
    /// The methods that had room only for the probes of their blocks.
    pub rough: Vec<u16>,
}

#[derive(Serialize, Deserialize, Debug, Clone)]
pub struct ProjectClass {
    pub id: u32,
    /// The class file as it is on disk. Its blocks have the probes after `id`, which has none of its own.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The methods whose first probe stands for all their blocks.
    pub coarse: Vec<u16>,
    /// The methods that had no room for any probe.
    pub blind: Vec<u16>,
}

#[derive(Serialize, Deserialize, Debug, Clone)]
pub struct LibraryClass {
    pub id: u32,
    pub name: Name,
    /// The same number for all classes of one jar.
    pub library: u32,
    /// `None` for a class that came with the test runner.
    pub input: Option<(Input, Digest)>,
    pub supertypes: Vec<Name>,
    /// Name digests of the classes whose fields it touches.
    pub needs: Vec<Digest>,
    /// Name digests of the other classes that it names.
    pub mentions: Vec<Digest>,
    /// Whether it has a field in which it could keep work for later.
    pub stateful: bool,
    /// Whether it had no room for its probe.
    pub blind: bool,
}

/// A test or a container of tests.
#[derive(Serialize, Deserialize, Debug, Clone)]
pub struct Node {
    pub id: String,
    pub parent: Option<String>,
    pub class: Option<Name>,
    pub method: Option<Name>,
    pub tags: Vec<String>,
    pub state: NodeState,
}

#[derive(Serialize, Deserialize, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeState {
    /// Discovered, though the build's own filters may yet drop it.
    Found,
    /// Dropped because it is on the skip list.
    Dropped,
    Planned,
}

#[derive(Serialize, Deserialize, Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    /// Disabled, or gave up on an assumption.
    Skipped,
    Failed,
    /// Passed over, or run only in part, for a cause outside it. That is no evidence.
    Blocked,
}

/// Work that is done once for all the tests that use its result.
#[derive(Serialize, Deserialize, Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Initialiser(u32),
    /// A cached Spring context, by the hash of its configuration.
    SpringContext(i32),
    /// A resource bundle, or a registry of service providers, by the digest of its name.
    JdkCache(Digest),
    /// The search for the tests of one suite or JUnit 4 class, by the digest of its name. No other class inherits it.
    Discovery(Digest),
    /// A singleton that Spring makes on demand, by the digest of its factory's identity and its name.
    Bean(Digest),
}

#[derive(Serialize, Deserialize, Debug, Clone, PartialEq, Eq, Hash)]
pub enum Observation {
    Read(Input, Digest),
    /// A file was created, changed or removed, or a property was set. A file's view is always `Kind`.
    Wrote(Input),
    Reflected(u32, Facet),
    Used(Scope),
    Met(Peer),
    Listened(u16),
    /// A connection to a port of this machine, which may be one that this JVM listens on.
    Connected(u16),
    /// A static field of the class with this id was set by reflection.
    SetStatic(u32, Name),
    /// A default of the whole JVM, such as its locale, was set, and whether to what it was at first.
    SetDefault {
        name: Name,
        is_original: bool,
    },
}

/// Whose code was on the stack.
#[derive(Serialize, Deserialize, Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Caller {
    /// The nearest method of the project, by class id and name, unless the test framework is nearer.
    pub project: Option<(u32, Name)>,
    /// The library classes between that and the JDK.
    pub libraries: Vec<u32>,
    /// The test framework asked, with no other code in between.
    pub framework: bool,
    /// The JDK asked for itself, and may keep the answer.
    pub jdk: bool,
}

impl Caller {
    /// Whether the project's code made the call itself.
    pub fn is_direct(&self) -> bool {
        self.project.is_some() && self.libraries.is_empty() && !self.jdk
    }
}

/// Reads a journal as far as it is whole: a JVM that was killed leaves half a frame.
pub fn read(bytes: &[u8]) -> Result<Vec<Event>, FormatError> {
    Ok(format::decode_all::<Vec<Event>>(bytes)?.into_iter().flatten().collect())
}
