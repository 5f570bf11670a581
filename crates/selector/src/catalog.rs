//! The classes that the rules compare: each version in the index, and what the class path holds now.

use br_classfile::{Class, Member, Method, Name, Op, digest};
use br_index::{ClassVersion, Fact, Input, TaskIndex, World};
use memchr::memmem::Finder;
use parking_lot::Mutex;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, OnceLock};

pub type ReadClass<'r> = &'r (dyn Fn(&str) -> Option<Vec<u8>> + Sync);

/// Where the classes are as they are now.
#[derive(Clone, Copy)]
enum Source<'s> {
    World(&'s World),
    Reader(ReadClass<'s>),
}

pub struct Catalog<'c> {
    pub index: &'c TaskIndex,
    source: Source<'c>,
    recorded: Vec<OnceLock<Option<Class>>>,
    changed: Vec<OnceLock<bool>>,
    by_name: FxHashMap<&'c str, Vec<usize>>,
    library_classes: OnceLock<FxHashSet<&'c str>>,
    current: Mutex<FxHashMap<Name, Option<Arc<Class>>>>,
}

/// A class version with its parsed form.
#[derive(Clone, Copy)]
pub struct Recorded<'c> {
    pub version: &'c ClassVersion,
    pub class: &'c Class,
}

impl<'c> Recorded<'c> {
    /// The ids of a method's blocks.
    pub fn blocks(&self, method: &Method) -> RoaringBitmap {
        method.blocks.clone().map(|block| self.version.block(block)).collect()
    }

    /// Each instruction, with the id of its block.
    pub fn instructions(self) -> impl Iterator<Item = (u32, &'c Method, &'c Op)> {
        self.class.methods.iter().flat_map(move |method| {
            let first = self.version.block(method.blocks.start);
            method.body.instructions.iter().map(move |instruction| (first + instruction.block, method, &instruction.op))
        })
    }
}

impl<'c> Catalog<'c> {
    pub fn of(index: &'c TaskIndex, world: &'c World) -> Self {
        Self::with(index, Source::World(world))
    }

    pub fn reading(index: &'c TaskIndex, read: ReadClass<'c>) -> Self {
        Self::with(index, Source::Reader(read))
    }

    fn with(index: &'c TaskIndex, source: Source<'c>) -> Self {
        let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        index.classes.iter().enumerate().for_each(|(at, class)| by_name.entry(&class.name).or_default().push(at));
        let recorded = index.classes.iter().map(|_| OnceLock::new()).collect();
        let changed = index.classes.iter().map(|_| OnceLock::new()).collect();
        Self { index, source, recorded, changed, by_name, library_classes: OnceLock::new(), current: Mutex::default() }
    }

    /// The version at a position in the index.
    pub fn at(&self, position: usize) -> Option<Recorded<'_>> {
        let version = &self.index.classes[position];
        let class = self.recorded[position].get_or_init(|| Class::parse(&version.bytes).ok()).as_ref()?;
        Some(Recorded { version, class })
    }

    /// The class and the method that a block's id belongs to.
    pub fn method_of(&self, block: u32) -> Option<(Recorded<'_>, &Method)> {
        let recorded = self.at(self.index.classes.partition_point(|class| class.id <= block) - 1)?;
        Some((recorded, &recorded.class.methods[recorded.class.method_of(block - recorded.version.block(0))]))
    }

    pub fn versions(&self, name: &str) -> impl Iterator<Item = Recorded<'_>> {
        self.by_name.get(name).into_iter().flatten().filter_map(|&position| self.at(position))
    }

    /// The versions whose bytes hold a text, which spares parsing the others.
    pub fn mentioning(&self, text: &str) -> Vec<Recorded<'_>> {
        self.positions_mentioning(text).filter_map(|position| self.at(position)).collect()
    }

    fn positions_mentioning(&self, text: &str) -> impl Iterator<Item = usize> {
        let finder = finder(text);
        (0..self.recorded.len()).filter(move |&at| finder.find(&self.index.classes[at].bytes).is_some())
    }

    /// A class and its recorded subtypes.
    pub fn family(&self, class: &Name) -> FxHashSet<Name> {
        let (mut family, mut pending) = (FxHashSet::default(), vec![class.clone()]);
        while let Some(parent) = pending.pop() {
            if family.insert(parent.clone()) {
                let children =
                    self.mentioning(&parent).into_iter().filter(|child| child.class.supertypes.contains(&parent));
                pending.extend(children.map(|child| child.class.name.clone()));
            }
        }
        family
    }

    pub fn is_changed(&self, version: &ClassVersion) -> bool {
        let position = self.index.classes.partition_point(|other| other.id < version.id);
        *self.changed[position].get_or_init(|| match self.source {
            Source::World(world) => world.class_path().class_digest(&version.name) != Some(digest(&version.bytes)),
            Source::Reader(read) => read(&version.name).as_ref() != Some(&version.bytes),
        })
    }

    /// The class file that the test JVM would load now.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        match self.source {
            Source::World(world) => world.class_path().read_class(name),
            Source::Reader(read) => read(name),
        }
    }

    /// Whether some test used the class as a library's.
    pub fn is_library(&self, name: &str) -> bool {
        let names = self.library_classes.get_or_init(|| {
            let name =
                |fact: &'c Fact| if let Fact::Input(Input::Class(name), _) = fact { Some(&**name) } else { None };
            self.index.facts.iter().filter_map(name).collect()
        });
        names.contains(name)
    }

    /// The class that the test JVM would load now.
    pub fn current(&self, name: &str) -> Option<Arc<Class>> {
        if let Some(known) = self.current.lock().get(name) {
            return known.clone();
        }
        let class = self.read(name).and_then(|bytes| Class::parse(&bytes).ok()).map(Arc::new);
        self.current.lock().insert(name.into(), class.clone());
        class
    }

    /// A class and all its supertypes, as they are now.
    pub fn hierarchy(&self, name: &str) -> FxHashSet<Name> {
        let (mut found, mut pending) = (FxHashSet::default(), vec![Name::from(name)]);
        while let Some(name) = pending.pop() {
            if found.insert(name.clone()) {
                match self.index.jdk_types.get(&name) {
                    Some(jdk) => pending.extend(jdk.supertypes.iter().cloned()),
                    None => pending.extend(self.current(&name).into_iter().flat_map(|class| class.supertypes.clone())),
                }
            }
        }
        found
    }

    /// The recorded blocks that name a member, through its own class or a subtype.
    pub fn references(&self, member: &Member, wanted: impl Fn(&Op) -> bool) -> RoaringBitmap {
        let mut through: FxHashMap<Name, bool> = FxHashMap::default();
        let mut names_it = |op: &Op| {
            op.member().filter(|other| other.name == member.name && other.descriptor == member.descriptor).is_some_and(
                |other| {
                    *through
                        .entry(other.owner.clone())
                        .or_insert_with(|| self.hierarchy(&other.owner).contains(&member.owner))
                },
            )
        };
        // Many classes have a member of the same name. The subtypes of a library's class are not all recorded.
        let family = self.by_name.contains_key(&*member.owner).then(|| self.family(&member.owner));
        let owners: Option<Vec<Finder>> = family.as_ref().map(|names| names.iter().map(|name| finder(name)).collect());
        let may_name_it = |&at: &usize| {
            owners
                .as_ref()
                .is_none_or(|all| all.iter().any(|owner| owner.find(&self.index.classes[at].bytes).is_some()))
        };
        let classes = self.positions_mentioning(&member.name).filter(may_name_it).filter_map(|at| self.at(at));
        let instructions = classes.flat_map(Recorded::instructions);
        instructions.filter(|(_, _, op)| wanted(op) && names_it(op)).map(|(block, ..)| block).collect()
    }
}

/// Only ASCII is sure to be encoded in a class file as it is here.
fn finder(text: &str) -> Finder<'_> {
    Finder::new(text.split(|c: char| !c.is_ascii()).next().unwrap_or_default())
}
