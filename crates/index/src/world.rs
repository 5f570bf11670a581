//! Measures inputs. The agent and the selector share this code, so equal states give equal digests.

mod entries;
mod files;

pub(crate) use files::{measure_content, measure_file};

use crate::classpath::Entry;
use crate::outline::{self, combine};
use crate::{ClassPath, Context, Digest, FileView, Input, Name, Project, Setting, jdk, sources};
use br_classfile::{ClassFile, Digester};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

/// Raised when records come to need something that older ones lack, so that those stop being evidence.
const RECORDING_RULES: u64 = 1;

/// The measure of something that does not exist.
pub const ABSENT: Digest = 0;
const PRESENT: Digest = 2;

/// Set anew by shells and launchers for every command. They count only when a test asks for them by name.
const VOLATILE: [&str; 6] = ["_", "SHLVL", "OLDPWD", "MAVEN_CMD_LINE_ARGS", "MAVEN_PROJECTBASEDIR", "PWD"];

/// The files, class path and environment of one test task.
pub struct World {
    pub project: Project,
    pub context: Context,
    pub variables: BTreeMap<String, Digest>,
    class_path: OnceLock<ClassPath>,
}

impl World {
    /// Takes the environment from this process, less what the context overrides.
    pub fn new(project: Project, context: Context) -> Self {
        let own = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), project.digest_value(&value.to_string_lossy())));
        let mut variables: BTreeMap<_, _> = own.chain(context.variables.clone()).collect();
        variables.retain(|_, digest| *digest != ABSENT);
        Self { project, context, variables, class_path: OnceLock::new() }
    }

    pub fn class_path(&self) -> &ClassPath {
        self.class_path.get_or_init(|| {
            let entries = self.context.class_path.iter().map(|entry| self.project.resolve(entry));
            let (release, shared) = (jdk::release(&self.context.java_home(&self.project)), self.project.shared());
            ClassPath::open_with(entries, release, |path| shared.entries.get(path, || Entry::open(path)))
        })
    }

    /// Notes the state of the test classes and the sources, before any test can change them.
    pub fn take_snapshots(&mut self) {
        (self.context.outlines, self.context.sources) = self.snapshots();
    }

    /// What a context's `outlines` and `sources` would be now.
    pub fn snapshots(&self) -> (BTreeMap<Name, Digest>, BTreeMap<String, Digest>) {
        let folders = self.context.test_folders.iter().map(|folder| self.project.resolve(folder));
        (outline::of_test_classes(folders, self.class_path()), sources::snapshot(&self.project, &self.context))
    }

    pub fn measure(&self, input: &Input) -> Digest {
        let first = |name: &str| self.class_path().find(name).next().unwrap_or(ABSENT);
        let properties = &self.context.properties;
        match input {
            Input::Setting(setting) => self.setting(*setting),
            Input::Class(name) => first(&[name, ".class"].concat()),
            Input::ClassLookup(name) => first(&format!("{name}.class")).min(PRESENT),
            Input::ClassOutline(name) => {
                self.class_path().read_class(name).map_or(ABSENT, |bytes| files::outline_of(&bytes))
            }
            Input::Resource(name) => first(name),
            Input::Entry(name, key) => {
                self.class_path().read(name).map_or(ABSENT, |file| entries::measure(&file, key.as_deref()))
            }
            Input::Resources(name) => {
                let found: Vec<Digest> = self.class_path().find(name).collect();
                if found.is_empty() { ABSENT } else { combine(found) }
            }
            Input::Manifest(package) => combine(self.class_path().manifests_of(package)),
            Input::File(path, view) => measure_file(&self.project.resolve(path), *view),
            Input::Variable(name) => self.variable(name),
            Input::Property(name) => match (properties.get(name), &**name) {
                (_, "java.class.path" | "surefire.test.class.path" | "jdk.module.path") => {
                    combine(self.context.class_path.iter().map(|entry| br_classfile::digest(entry.as_bytes())))
                }
                (Some(configured), _) => *configured,
                (None, "user.name") => combine([self.variable("USER"), self.variable("USERNAME")]),
                (None, _) => ABSENT,
            },
            Input::AllVariables => entries(&self.variables, |name| !VOLATILE.contains(&name)),
            Input::AllProperties => entries(properties, |_| true),
            Input::Bindable(word) => {
                let binds = |name: &str| {
                    let letters = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase());
                    !VOLATILE.contains(&name) && letters.take(word.len()).eq(word.chars())
                };
                combine([entries(&self.variables, binds), entries(properties, binds)])
            }
            Input::ServiceSetUp => self.service_set_up(),
            Input::ModuleVersions => combine(self.module_descriptors().map(|bytes| br_classfile::digest(&bytes))),
            Input::SuiteSetUp => outline::suite_set_up(self),
            // Patterns belong to the configuration, so the selector measures these itself.
            Input::Declared(_) => ABSENT,
        }
    }

    fn service_set_up(&self) -> Digest {
        let is_for_tests = |entry: &&String| self.context.test_folders.contains(entry);
        let entries = self
            .context
            .class_path
            .iter()
            .filter(|entry| !is_for_tests(entry))
            .map(|entry| self.project.resolve(entry));
        combine(entries.map(|entry| {
            let files = ignore::WalkBuilder::new(&entry).standard_filters(false).follow_links(true).build().flatten();
            let digests = files.map(|file| {
                let (path, name) = (file.path(), file.path().strip_prefix(&entry).unwrap_or(&entry).to_string_lossy());
                let view = if name.ends_with(".class") { FileView::ClassOutline } else { FileView::Content };
                Digester::default().bytes(&*name).number(measure_file(path, view)).finish()
            });
            digests.fold(0, Digest::wrapping_add)
        }))
    }

    fn variable(&self, name: &str) -> Digest {
        self.variables.get(name).copied().unwrap_or(ABSENT)
    }

    fn setting(&self, setting: Setting) -> Digest {
        let with_variables = |names: &[&str], more| combine(names.iter().map(|name| self.variable(name)).chain([more]));
        match setting {
            Setting::Jdk => jdk::digest(&self.context.java_home(&self.project)),
            Setting::Runner => combine([self.context.runner, RECORDING_RULES]),
            Setting::Flags => {
                with_variables(&["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"], self.context.flags)
            }
            Setting::Locale => {
                let zone = measure_file(Path::new("/etc/localtime"), FileView::Content);
                with_variables(&["LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "TZ"], zone)
            }
            Setting::Modules => combine(self.module_descriptors().map(|bytes| {
                let digest = ClassFile::parse(&bytes).and_then(|descriptor| descriptor.digest_without_versions());
                digest.unwrap_or_else(|_| br_classfile::digest(&bytes))
            })),
        }
    }

    fn module_descriptors(&self) -> impl Iterator<Item = Vec<u8>> {
        self.class_path().read_all("module-info.class", |entry| self.project.owns(entry))
    }
}

fn entries(map: &BTreeMap<String, Digest>, wanted: impl Fn(&str) -> bool) -> Digest {
    let chosen = map.iter().filter(|(name, _)| wanted(name));
    combine(chosen.map(|(name, digest)| Digester::default().bytes(name).number(*digest).finish()))
}
