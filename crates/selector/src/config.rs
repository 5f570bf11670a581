//! `br-select.toml`, in the project's root.

use anyhow::{Context, Result, ensure};
use br_classfile::Digester;
use br_index::{Digest, FileView, Input, Millis, Peer, Project, TestName, World};
use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::{Deserialize, Deserializer};
use std::time::Duration;

pub const FILE: &str = "br-select.toml";
const MAX_MEBIBYTES: u64 = 1;
const MAX_PATTERN_BYTES: usize = 4096;
const MAX_BRACES: i32 = 16;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct Config {
    #[serde(deserialize_with = "duration")]
    pub max_age: Duration,
    pub always: Vec<Pattern>,
    pub inputs: Vec<DeclaredInputs>,
    pub independent: Independent,
    /// Annotations that make a method an endpoint, beside the known ones.
    pub entry_annotations: Vec<String>,
    /// Options of `run`, as they would be written on the command line, which alone knows them.
    #[serde(deserialize_with = "options")]
    pub run: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredInputs {
    /// All tests if left out.
    tests: Option<Vec<Pattern>>,
    pub files: Vec<Pattern>,
}

/// Peers whose behaviour does not depend on this project's files.
#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
pub struct Independent {
    processes: Vec<Pattern>,
    servers: Vec<Pattern>,
    #[serde(rename = "native-libraries")]
    native_libraries: Vec<Pattern>,
    docker: bool,
}

/// A glob. `*` stops at a `/`, and `**` does not.
pub struct Pattern(GlobMatcher);

impl Default for Config {
    fn default() -> Self {
        let max_age = Duration::from_secs(7 * 24 * 60 * 60);
        Self {
            max_age,
            always: vec![],
            inputs: vec![],
            independent: Independent::default(),
            entry_annotations: vec![],
            run: vec![],
        }
    }
}

impl Config {
    pub fn load(project: &Project) -> Result<Self> {
        let path = project.root.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let read = || {
            let bytes = br_index::files::read_at_most(&path, MAX_MEBIBYTES)?;
            let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
            ensure!(!is_malformed, "it is not UTF-8");
            Ok(toml::from_str(&text)?)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// The file patterns that are declared as a test's inputs.
    pub fn inputs_of<'c>(&'c self, test: &TestName) -> impl Iterator<Item = &'c Pattern> {
        let applies =
            |inputs: &&DeclaredInputs| inputs.tests.as_ref().is_none_or(|all| all.iter().any(|p| p.matches_test(test)));
        self.inputs.iter().filter(applies).flat_map(|inputs| &inputs.files)
    }
}

impl Independent {
    /// The first of a test's peers that is not declared independent.
    pub fn first_dependent<'p>(&self, peers: &[&'p Peer]) -> Option<&'p Peer> {
        let is_docker = |peer: &Peer| match peer {
            Peer::Process(program) => program.starts_with("docker") || program.starts_with("podman"),
            Peer::Server(address) => ["docker.sock", "podman.sock", "docker_engine", ":2375", ":2376"]
                .iter()
                .any(|end| address.ends_with(end)),
            _ => false,
        };
        // Containers publish their ports on this machine, under numbers that change with every run.
        let has_containers = self.docker && peers.iter().any(|peer| is_docker(peer));
        let any = |patterns: &[Pattern], text: &str| patterns.iter().any(|pattern| pattern.matches(text));
        peers.iter().copied().find(|peer| match peer {
            _ if has_containers && is_docker(peer) => false,
            Peer::Server(address) if has_containers && address.starts_with("localhost:") => false,
            Peer::Server(address) => {
                !any(&self.servers, address) && !any(&self.servers, &address.replace("localhost:", "127.0.0.1:"))
            }
            Peer::Process(program) => !any(&self.processes, program),
            Peer::NativeLibrary(name) => !any(&self.native_libraries, name),
            Peer::Engine(_) => true,
        })
    }
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        ensure!(text.len() <= MAX_PATTERN_BYTES, "a pattern is longer than the limit of {MAX_PATTERN_BYTES} bytes");
        let nesting = text.bytes().scan(0, |depth, byte| {
            *depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            Some(*depth)
        });
        ensure!(nesting.max() <= Some(MAX_BRACES), "a pattern's braces are nested over {MAX_BRACES} deep");
        let glob: Glob = GlobBuilder::new(text.trim_start_matches("./")).literal_separator(true).build()?;
        Ok(Self(glob.compile_matcher()))
    }

    pub fn text(&self) -> &str {
        self.0.glob().glob()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// Matches the class, or an outer class, with or without its package, and with or without `#method`.
    pub fn matches_test(&self, test: &TestName) -> bool {
        let classes = [&test.class, &test.unit].into_iter();
        let mut classes = classes.flat_map(|class| [class.replace('/', "."), crate::reason::simple(class).into()]);
        classes.any(|class| self.matches(&class) || self.matches(&format!("{class}#{}", test.method)))
    }

    /// A digest of the matching files, a folder's contents included, and when the last of them was changed.
    pub fn measure_files(&self, world: &World) -> (Digest, Millis) {
        let fixed = self.text().split('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
        let mut walk = ignore::WalkBuilder::new(world.project.resolve(&fixed.collect::<Vec<_>>().join("/")));
        walk.standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".br-select");
        let (mut digester, mut latest) = (Digester::default(), 0);
        for entry in walk.build().flatten().filter(|entry| entry.path().is_file()) {
            let path = world.project.portable(entry.path());
            let is_outside = self.text().starts_with("..");
            if is_outside || std::path::Path::new(&path).ancestors().any(|above| self.0.is_match(above)) {
                latest = latest.max(br_index::files::changed_at(entry.path()).unwrap_or(Millis::MAX));
                digester.bytes(&path).number(world.measure(&Input::File(path, FileView::Content)));
            }
        }
        (digester.finish(), latest)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    humantime::parse_duration(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

fn options<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, String)>, D::Error> {
    let option = |(key, value)| match value {
        toml::Value::String(text) => Ok((key, text)),
        toml::Value::Array(_) | toml::Value::Table(_) => {
            Err(serde::de::Error::custom(format!("`{key}` takes one value")))
        }
        other => Ok((key, other.to_string())),
    };
    toml::Table::deserialize(deserializer)?.into_iter().map(option).collect()
}
