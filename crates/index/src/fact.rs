//! The things, other than blocks of code, that a test can depend on. Variant order is part of the index format.

use crate::{Digest, Name};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub enum Fact {
    /// An input, and its measure when the test ran.
    Input(Input, Digest),
    /// The test saw this facet of a class, which is named by its id in the task's index.
    Reflected(u32, Facet),
    /// The test dealt with something that cannot be recorded.
    Unseen(Peer),
}

/// Something that a [`World`](crate::World) can measure. Paths are [portable](crate::Project::portable).
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub enum Input {
    Setting(Setting),
    /// A library class, by content.
    Class(Name),
    /// Whether a class can be found.
    ClassLookup(Name),
    /// The first class-path resource with this name.
    Resource(String),
    /// Every class-path resource with this name.
    Resources(String),
    /// The header, signatures and annotations of a class, read as a resource.
    ClassOutline(Name),
    File(String, FileView),
    Variable(String),
    Property(String),
    AllVariables,
    AllProperties,
    /// The variables and properties that a framework would bind below this first word.
    Bindable(String),
    /// The files that match a pattern from the configuration.
    Declared(String),
    /// The manifest of the jar that holds a package.
    Manifest(String),
    /// The TestNG set-up, factories and listeners that test classes declare for a whole suite.
    SuiteSetUp,
    /// All that the class path holds beside tests and the bodies of the project's methods.
    ServiceSetUp,
    /// One entry of a properties resource, or with no key only that the resource is there.
    Entry(String, Option<String>),
    /// The descriptors of the project's modules, with their versions.
    ModuleVersions,
}

/// What applies to every test of a task.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub enum Setting {
    Jdk,
    Flags,
    Runner,
    Locale,
    Modules,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub enum FileView {
    /// Absent, a file or a folder.
    Kind,
    Size,
    Content,
    Listing,
    ClassOutline,
}

/// A part of a class that reflection can see.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub enum Facet {
    /// The class's own annotations, generic signature, record components and member classes.
    Type,
    Methods,
    Fields,
    Constructors,
    /// The members with one name.
    Named(Name),
    /// What a test framework applies to every test of the class.
    Fixture,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub enum Peer {
    /// The program's file name.
    Process(String),
    /// `host:port`, or the path of a Unix socket.
    Server(String),
    NativeLibrary(String),
    /// A test engine whose ids do not survive edits.
    Engine(String),
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Input::Setting(Setting::Jdk) => f.write_str("the JDK"),
            Input::Setting(Setting::Flags) => f.write_str("the set of JVM flags"),
            Input::Setting(Setting::Runner) => {
                f.write_str("the test runner's configuration, or its or br-select's version")
            }
            Input::Setting(Setting::Locale) => f.write_str("the locale or time zone"),
            Input::Setting(Setting::Modules) => f.write_str("a module descriptor"),
            Input::Class(name) => write!(f, "library class {}", name.replace('/', ".")),
            Input::ClassLookup(name) => write!(f, "class {}", name.replace('/', ".")),
            Input::ClassOutline(name) => write!(f, "the outline of {}", name.replace('/', ".")),
            Input::Entry(name, Some(key)) => write!(f, "{key} in resource {name}"),
            Input::Resource(name) | Input::Resources(name) | Input::Entry(name, None) => write!(f, "resource {name}"),
            Input::File(path, FileView::Listing) => write!(f, "the listing of {path}"),
            Input::File(path, FileView::ClassOutline) => write!(f, "the outline of {path}"),
            Input::File(path, _) => write!(f, "file {path}"),
            Input::Variable(name) => write!(f, "environment variable {name}"),
            Input::Property(name) => write!(f, "system property {name}"),
            Input::AllVariables => f.write_str("the environment"),
            Input::AllProperties => f.write_str("the set of system properties"),
            Input::Bindable(word) => write!(f, "a variable or property that starts with {word}"),
            Input::Manifest(package) => write!(f, "the manifest of package {}", package.replace('/', ".")),
            Input::ServiceSetUp => f.write_str("a declaration, resource or library of the service"),
            Input::ModuleVersions => f.write_str("a module's version"),
            Input::SuiteSetUp => f.write_str("the suite-wide TestNG set-up"),
            Input::Declared(pattern) => write!(f, "declared input {pattern}"),
        }
    }
}

impl fmt::Display for Facet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Facet::Type => f.write_str("the annotations or signature"),
            Facet::Methods => f.write_str("the methods"),
            Facet::Fields => f.write_str("the fields"),
            Facet::Constructors => f.write_str("the constructors"),
            Facet::Named(name) => write!(f, "the declaration of {name}"),
            Facet::Fixture => f.write_str("the set-up"),
        }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Peer::Process(program) => write!(f, "starts the process {program}"),
            Peer::Server(address) => write!(f, "connects to {address}, outside its JVM"),
            Peer::NativeLibrary(name) => write!(f, "loads the native library {name}"),
            Peer::Engine(id) => write!(f, "belongs to the test engine {id}"),
        }
    }
}
