//! Draws faults: the kinds take turns, and each kind goes round the files in a seeded order, so that they are spread
//! over the code base. The same seed and classes give the same faults.

use super::edit::Site;
use super::hierarchy::{CoreClasses, Hierarchy};
use super::{instructions, overrides, resources};
use crate::files;
use crate::patch::Patch;
use crate::results::Kind;
use anyhow::Result;
use br_index::{Context, Jar, Project, Store};
use globset::GlobSet;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

pub const KINDS: [Kind; 9] = [
    Kind::Condition,
    Kind::Constant,
    Kind::String,
    Kind::Return,
    Kind::RemovedCall,
    Kind::Initialiser,
    Kind::AddedOverride,
    Kind::RemovedOverride,
    Kind::Resource,
];
/// Larger files are left alone.
const MAX_BYTES: usize = 4 << 20;
/// What no test JVM reads as the project's code, or what a jar cannot do without.
const SPARED: [&str; 5] =
    ["META-INF/MANIFEST.MF", "META-INF/maven/", "META-INF/versions/", "module-info.", "package-info."];

pub struct Fault {
    pub kind: Kind,
    pub change: String,
    pub patch: Patch,
}

/// A file, and all the class-path entries that have it with the same content.
struct Target {
    file: String,
    entries: Vec<PathBuf>,
    /// A task that has it on its class path.
    task: usize,
}

pub struct Sampler {
    tasks: Vec<(Project, Context)>,
    /// By the JDK's home.
    jdks: BTreeMap<PathBuf, CoreClasses>,
    targets: Vec<Target>,
    /// For each kind that is not used up, the targets that may have more of it.
    turns: VecDeque<(Kind, VecDeque<usize>)>,
    /// Kind, target and site.
    taken: BTreeSet<(Kind, usize, usize)>,
    random: fastrand::Rng,
}

impl Sampler {
    /// Takes the class paths from the indexes in `stores`, and keeps to the entries inside `scratch`.
    pub fn new(stores: &[PathBuf], scratch: &Path, only: &GlobSet, seed: u64) -> Result<Self> {
        let mut tasks = vec![];
        for project in stores.iter().filter_map(|store| store.parent()).map(|root| Project::at(root.into())) {
            for store in Store::all(&project) {
                tasks.push((project.clone(), store.load()?.context));
            }
        }
        let homes = BTreeSet::from_iter(tasks.iter().map(|(project, context)| context.java_home(project)));
        let jdks =
            homes.into_iter().map(|home| CoreClasses::of(&home).map(|core| (home, core))).collect::<Result<_, _>>()?;
        let mut targets = find_targets(&tasks, scratch);
        targets.retain(|target| only.is_empty() || only.is_match(&target.file));
        let mut random = fastrand::Rng::with_seed(seed);
        let turn = |kind: Kind| {
            let fits = |&at: &usize| is_class(&targets[at].file) != (kind == Kind::Resource);
            let mut order = Vec::from_iter((0..targets.len()).filter(fits));
            random.shuffle(&mut order);
            (kind, order.into())
        };
        let turns = KINDS.map(turn).into();
        Ok(Self { tasks, jdks, targets, turns, taken: BTreeSet::new(), random })
    }

    pub fn drawn(&self) -> usize {
        self.taken.len()
    }

    pub fn next_fault(&mut self) -> Option<Fault> {
        loop {
            let (kind, mut order) = self.turns.pop_front()?;
            while let Some(target) = order.pop_front() {
                if let Some(fault) = self.draw(kind, target) {
                    order.push_back(target);
                    self.turns.push_back((kind, order));
                    return Some(fault);
                }
            }
        }
    }

    fn draw(&mut self, kind: Kind, number: usize) -> Option<Fault> {
        let Target { file, entries, task } = &self.targets[number];
        let original = read(&entries[0], Jar::open(&entries[0]).as_ref(), file)?;
        let (project, context) = &self.tasks[*task];
        let class_path = context.class_path.iter().map(|entry| project.resolve(entry));
        let hierarchy = || Hierarchy::new(&self.jdks[&context.java_home(project)], class_path);
        let mut sites = Vec::from_iter(sites(kind, &original, hierarchy).into_iter().enumerate());
        sites.retain(|(at, _)| !self.taken.contains(&(kind, number, *at)));
        self.random.shuffle(&mut sites);
        let (at, change, mutated) =
            sites.into_iter().find_map(|(at, site)| Some((at, site.change, site.edit.apply(&original).ok()?)))?;
        self.taken.insert((kind, number, at));
        Some(Fault { kind, change, patch: Patch { file: file.clone(), entries: entries.clone(), original, mutated } })
    }
}

/// A class that cannot be read has none.
pub fn sites(kind: Kind, bytes: &[u8], hierarchy: impl FnOnce() -> Hierarchy) -> Vec<Site> {
    match kind {
        Kind::Resource => resources::sites(bytes),
        Kind::AddedOverride => overrides::additions(bytes, &hierarchy()).unwrap_or_default(),
        Kind::RemovedOverride => overrides::removals(bytes, &hierarchy()).unwrap_or_default(),
        _ => instructions::sites(bytes, kind).unwrap_or_default(),
    }
}

/// The project's classes, except those of its tests, and all its resources.
fn find_targets(tasks: &[(Project, Context)], scratch: &Path) -> Vec<Target> {
    let (mut entries, mut test_folders) = (BTreeMap::new(), BTreeSet::new());
    for (task, (project, context)) in tasks.iter().enumerate() {
        let real = |entry: &String| project.resolve(entry).canonicalize().ok();
        test_folders.extend(context.test_folders.iter().filter_map(real));
        let own =
            context.class_path.iter().filter_map(real).filter(|path| project.owns(path) && path.starts_with(scratch));
        own.for_each(|entry| _ = entries.entry(entry).or_insert(task));
    }
    let mut targets = BTreeMap::new();
    for (entry, task) in entries {
        let jar = Jar::open(&entry);
        let relative =
            |path: PathBuf| Some(path.strip_prefix(&entry).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"));
        let names: Vec<String> = match &jar {
            Some(jar) => jar.names().map(String::from).collect(),
            None => files::below(&entry).into_iter().filter(|path| !path.is_symlink()).filter_map(relative).collect(),
        };
        for file in names.into_iter().filter(|file| !SPARED.iter().any(|part| file.contains(part))) {
            if let Some(bytes) = read(&entry, jar.as_ref(), &file) {
                let target = targets.entry((file.clone(), br_classfile::digest(&bytes)));
                target.or_insert(Target { file, entries: vec![], task }).entries.push(entry.clone());
            }
        }
    }
    let is_test =
        |target: &Target| is_class(&target.file) && target.entries.iter().any(|entry| test_folders.contains(entry));
    targets.into_values().filter(|target| !is_test(target)).collect()
}

fn is_class(file: &str) -> bool {
    file.ends_with(".class")
}

/// `None` for a folder, and for a file that is empty or too large.
fn read(entry: &Path, jar: Option<&Jar>, file: &str) -> Option<Vec<u8>> {
    let bytes = jar.map_or_else(|| std::fs::read(entry.join(file)).ok(), |jar| jar.read(file, 0));
    bytes.filter(|bytes| (1..=MAX_BYTES).contains(&bytes.len()))
}
