//! The classes that one JVM loaded, and which probe belongs to which of their methods.

use br_classfile::{Class, Digest, Member, Method, Name, access, digest};
use br_index::JdkType;
use br_index::journal::{Detailed, Event, LibraryClass, ProjectClass};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct Loaded {
    pub journal: ProjectClass,
    pub class: Class,
    pub detailed: Option<Detailed>,
    /// All its supertypes that are not the project's.
    pub foreign_supertypes: Vec<Name>,
    /// Its methods, inherited ones included, that foreign code can call through those supertypes, `Object` aside.
    pub callbacks: Vec<MethodId>,
    first_method: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct MethodId(pub u32);

pub struct Program {
    /// By ascending id.
    pub classes: Vec<Loaded>,
    pub libraries: FxHashMap<u32, LibraryClass>,
    /// Why nothing can be trusted, if a class could not be read.
    pub fault: Option<String>,
    /// The probes that only coverage reads.
    pub details: RoaringBitmap,
    by_name: FxHashMap<Name, usize>,
    /// Project and library classes by the digest of their name. Two loaders can hold two versions.
    ids: FxHashMap<Digest, Vec<u32>>,
    /// Each method's class, by position.
    owners: Vec<usize>,
    method_of_probe: Vec<Option<MethodId>>,
}

impl Loaded {
    pub fn methods(&self) -> impl Iterator<Item = (MethodId, &Method)> {
        (self.first_method..).map(MethodId).zip(&self.class.methods)
    }

    pub fn method(&self, number: usize) -> MethodId {
        MethodId(self.first_method + number as u32)
    }
}

impl Program {
    /// Takes the classes out of a journal, leaving their events hollow.
    pub fn take_from(events: &mut [Event], jdk_types: &mut BTreeMap<Name, JdkType>) -> Self {
        let (mut project, mut libraries, mut detailed) = (vec![], FxHashMap::default(), FxHashMap::default());
        for event in events {
            match event {
                Event::ProjectClass(class) => {
                    let hollow = ProjectClass { id: class.id, bytes: vec![], coarse: vec![], blind: vec![] };
                    project.push(std::mem::replace(class, hollow));
                }
                Event::Detailed(class) => _ = detailed.insert(class.id, class.clone()),
                Event::LibraryClass(class) => _ = libraries.insert(class.id, class.clone()),
                Event::JdkType(name, described) => _ = jdk_types.insert(name.clone(), described.clone()),
                _ => {}
            }
        }
        project.sort_by_key(|class| class.id);
        let parsed: Vec<_> = project.into_par_iter().map(|journal| (Class::parse(&journal.bytes), journal)).collect();
        let (details, by_name, ids) = Default::default();
        let mut program = Self {
            classes: vec![],
            libraries,
            fault: None,
            details,
            by_name,
            ids,
            owners: vec![],
            method_of_probe: vec![],
        };
        for (class, journal) in parsed {
            match class {
                Ok(class) => program.add(detailed.remove(&journal.id), journal, class),
                Err(error) => program.fault = Some(error.to_string()),
            }
        }
        for library in program.libraries.values() {
            program.ids.entry(digest(library.name.as_bytes())).or_default().push(library.id);
        }
        let end = program.libraries.keys().map(|&id| id as usize + 1).fold(program.method_of_probe.len(), usize::max);
        program.method_of_probe.resize(end, None);
        for at in 0..program.classes.len() {
            let supertypes = program.foreign_supertypes(&program.classes[at], jdk_types);
            program.classes[at].callbacks = program.callbacks(&program.classes[at], &supertypes, jdk_types);
            program.classes[at].foreign_supertypes = supertypes;
        }
        program
    }

    fn foreign_supertypes(&self, loaded: &Loaded, jdk_types: &BTreeMap<Name, JdkType>) -> Vec<Name> {
        let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(&loaded.class.supertypes));
        while let Some(name) = pending.pop() {
            if seen.insert(name) {
                let of_library = || self.library(name).map(|class| &class.supertypes);
                let of_jdk = || jdk_types.get(name).map(|jdk| &jdk.supertypes);
                pending.extend(
                    self.named(name)
                        .map(|above| &above.class.supertypes)
                        .or_else(of_library)
                        .or_else(of_jdk)
                        .into_iter()
                        .flatten(),
                );
            }
        }
        seen.into_iter().filter(|name| self.named(name).is_none()).cloned().collect()
    }

    fn callbacks(&self, loaded: &Loaded, supertypes: &[Name], jdk_types: &BTreeMap<Name, JdkType>) -> Vec<MethodId> {
        let overrides = |method: &Method| {
            let signature = Name::from(format!("{}{}", method.name, method.descriptor));
            let mut supertypes = supertypes.iter().filter(|name| &***name != "java/lang/Object");
            // A library's methods are not in the journal, so any method may override one.
            supertypes.any(|name| jdk_types.get(name).is_none_or(|jdk| jdk.methods.binary_search(&signature).is_ok()))
        };
        let methods = self.hierarchy(&loaded.class.name).into_iter().flat_map(Loaded::methods);
        let visible = methods.filter(|(_, m)| {
            m.is(access::PUBLIC | access::PROTECTED) && !m.is(access::STATIC) && !m.name.starts_with('<')
        });
        visible.filter(|(_, method)| overrides(method)).map(|(id, _)| id).collect()
    }

    fn add(&mut self, detailed: Option<Detailed>, journal: ProjectClass, class: Class) {
        let loaded = Loaded {
            journal,
            class,
            detailed,
            foreign_supertypes: vec![],
            callbacks: vec![],
            first_method: self.owners.len() as u32,
        };
        self.by_name.entry(loaded.class.name.clone()).or_insert(self.classes.len());
        self.ids.entry(digest(loaded.class.name.as_bytes())).or_default().push(loaded.journal.id);
        self.method_of_probe.resize(loaded.journal.id as usize + 1, None);
        for (id, method) in loaded.methods() {
            self.owners.push(self.classes.len());
            self.method_of_probe.extend(method.blocks.clone().map(|_| Some(id)));
        }
        if let Some(Detailed { id, probes, .. }) = loaded.detailed {
            self.details.insert_range(self.probe_count()..id + 1 + probes);
            self.method_of_probe.resize((id + 1 + probes) as usize, None);
        }
        self.classes.push(loaded);
    }

    pub fn probe_count(&self) -> u32 {
        self.method_of_probe.len() as u32
    }

    pub fn method_count(&self) -> usize {
        self.owners.len()
    }

    pub fn named(&self, name: &str) -> Option<&Loaded> {
        Some(&self.classes[*self.by_name.get(name)?])
    }

    pub fn with_id(&self, id: u32) -> Option<&Loaded> {
        Some(&self.classes[self.classes.binary_search_by_key(&id, |loaded| loaded.journal.id).ok()?])
    }

    pub fn ids(&self, name: &str) -> &[u32] {
        self.ids_by_digest(digest(name.as_bytes()))
    }

    pub fn ids_by_digest(&self, name: Digest) -> &[u32] {
        self.ids.get(&name).map_or(&[], |ids| ids)
    }

    pub fn library(&self, name: &str) -> Option<&LibraryClass> {
        self.ids(name).iter().find_map(|id| self.libraries.get(id))
    }

    pub fn owner(&self, method: MethodId) -> &Loaded {
        &self.classes[self.owners[method.0 as usize]]
    }

    pub fn method(&self, method: MethodId) -> &Method {
        let owner = self.owner(method);
        &owner.class.methods[(method.0 - owner.first_method) as usize]
    }

    pub fn method_at(&self, probe: u32) -> Option<MethodId> {
        *self.method_of_probe.get(probe as usize)?
    }

    pub fn probes(&self, method: MethodId) -> Range<u32> {
        let (base, blocks) = (self.owner(method).journal.id + 1, &self.method(method).blocks);
        base + blocks.start..base + blocks.end
    }

    /// The probe of the block that holds an instruction.
    pub fn probe(&self, method: MethodId, instruction: usize) -> u32 {
        self.probes(method).start + self.method(method).body.instructions[instruction].block
    }

    /// The project's part of a class's hierarchy, nearest first and superclasses before interfaces.
    pub fn hierarchy(&self, name: &str) -> Vec<&Loaded> {
        let (mut found, mut pending): (Vec<&Loaded>, _) = (vec![], vec![name]);
        while let Some(name) = pending.pop() {
            if let Some(loaded) = self.named(name).filter(|next| !found.iter().any(|seen| std::ptr::eq(*seen, *next))) {
                pending.extend(loaded.class.supertypes.iter().rev().map(|name| &**name));
                found.push(loaded);
            }
        }
        found
    }

    /// The nearest declaration of a method in the project.
    pub fn resolve(&self, member: &Member) -> Option<MethodId> {
        let mut hierarchy = self.hierarchy(&member.owner).into_iter();
        hierarchy.find_map(|loaded| Some(loaded.method(loaded.class.method(&member.name, &member.descriptor)?)))
    }

    /// The nearest class of the project that declares a field.
    pub fn field_owner(&self, member: &Member) -> Option<&Loaded> {
        self.hierarchy(&member.owner).into_iter().find(|loaded| loaded.class.field(&member.name).is_some())
    }

    pub fn callbacks_of(&self, class: &str) -> &[MethodId] {
        self.named(class).map_or(&[], |loaded| &loaded.callbacks)
    }
}
