//! Digests of what a class declares, as opposed to what its code does.

mod frameworks;

pub use frameworks::{declares_order, has_declared_order, has_own_runner, is_test, suite_set_up, tests_in};

use crate::{ClassPath, Digest, Facet, Name};
use br_classfile::{Class, Digester, Field, Method, access};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub fn facet(class: &Class, facet: &Facet) -> Digest {
    let methods = |wanted: &dyn Fn(&Method) -> bool| {
        let members = class.methods.iter().filter(|method| !method.is_lambda() && wanted(method));
        members.map(|m| member(m.access, &m.name, &m.descriptor, m.metadata.digest())).collect::<Vec<_>>()
    };
    let fields = |wanted: &dyn Fn(&Field) -> bool| {
        let details = |field: &Field| field.metadata.digest() ^ field.constant.unwrap_or_default();
        let members = class.fields.iter().filter(|field| wanted(field));
        members.map(|field| member(field.access, &field.name, &field.descriptor, details(field))).collect::<Vec<_>>()
    };
    let parts = match facet {
        Facet::Type => {
            let members = class.member_classes.iter().map(|name| br_classfile::digest(name.as_bytes()));
            members.chain([class.metadata.digest()]).collect()
        }
        Facet::Methods => methods(&|method| !method.name.starts_with('<')),
        Facet::Constructors => methods(&|method| &*method.name == "<init>"),
        Facet::Fields => fields(&|_| true),
        Facet::Named(name) => [methods(&|method| method.name == *name), fields(&|field| field.name == *name)].concat(),
        Facet::Fixture => {
            // Kotlin lists every member in an annotation of its own, which no test framework reads.
            let annotations = class.metadata.annotations.iter().filter(|a| !a.class.starts_with("kotlin/"));
            let is_fixture = |method: &Method| {
                let is_named_so = matches!(&*method.name, "<init>" | "setUp" | "tearDown" | "suite");
                is_named_so || (!method.metadata.annotations.is_empty() && !is_test(method))
            };
            let members = [methods(&is_fixture), fields(&|field| !field.metadata.annotations.is_empty())].concat();
            // A test's place in a declared order decides what its siblings find.
            let places = class
                .methods
                .iter()
                .flat_map(|method| &method.metadata.annotations)
                .filter(|a| a.class.ends_with("/api/Order"));
            annotations.chain(places).map(|annotation| annotation.digest).chain(members).collect()
        }
    };
    combine(parts)
}

fn member(access: u16, name: &str, descriptor: &str, details: Digest) -> Digest {
    Digester::default().number(access.into()).bytes(name).bytes(descriptor).number(details).finish()
}

pub fn combine(parts: impl IntoIterator<Item = Digest>) -> Digest {
    let mut digester = Digester::default();
    for part in parts {
        digester.number(part);
    }
    digester.finish()
}

/// The name, flags and supertypes, and whether there is a static initialiser.
pub fn header(class: &Class) -> Digest {
    let mut digester = Digester::default();
    digester.bytes(&*class.name).number(class.access.into()).number(class.declared_access.into());
    digester.number(class.method("<clinit>", "()V").is_some().into());
    for supertype in &class.supertypes {
        digester.bytes(&**supertype);
    }
    digester.finish()
}

/// Everything but the code.
pub fn whole(class: &Class) -> Digest {
    let facets = [Facet::Type, Facet::Methods, Facet::Fields, Facet::Constructors];
    combine(facets.iter().map(|each| facet(class, each)).chain([header(class)]))
}

pub fn top_level(name: &str) -> &str {
    let simple = name.rfind('/').map_or(0, |slash| slash + 1);
    name.match_indices('$').find(|&(at, _)| at > simple).map_or(name, |(at, _)| &name[..at])
}

/// The internal names of the classes below a class-path folder.
pub fn classes_in(folder: &Path) -> impl Iterator<Item = Name> {
    let files = ignore::WalkBuilder::new(folder).standard_filters(false).follow_links(true).build().flatten();
    files.filter_map(move |file| {
        let name = file.path().strip_prefix(folder).ok()?.to_str()?.strip_suffix(".class")?;
        Some(name.replace(std::path::MAIN_SEPARATOR, "/").into())
    })
}

/// For each top-level class, a digest that changes whenever test discovery could find other tests in it: it covers
/// the class, its nested classes, and all their supertypes and annotations.
pub fn of_test_classes(folders: impl Iterator<Item = PathBuf>, class_path: &ClassPath) -> BTreeMap<Name, Digest> {
    let mut groups: BTreeMap<Name, Vec<Name>> = BTreeMap::new();
    for name in folders.flat_map(|folder| classes_in(&folder).collect::<Vec<_>>()) {
        groups.entry(top_level(&name).into()).or_default().push(name);
    }
    let mut known: FxHashMap<Name, (Digest, Vec<Name>)> = FxHashMap::default();
    let mut outline = |mut pending: Vec<Name>| {
        let mut digests = BTreeSet::new();
        while let Some(name) = pending.pop() {
            let (digest, links) = known.entry(name).or_insert_with_key(|name| discoverable(name, class_path));
            if digests.insert(*digest) {
                pending.extend(links.iter().cloned());
            }
        }
        combine(digests)
    };
    groups.into_iter().map(|(top, classes)| (top, outline(classes))).collect()
}

fn discoverable(name: &str, class_path: &ClassPath) -> (Digest, Vec<Name>) {
    let bytes = class_path.read_class(name).unwrap_or_default();
    let Ok(class) = Class::parse_outline(&bytes) else {
        return (Digester::default().bytes(name).bytes(bytes).finish(), vec![]);
    };
    let methods = class.methods.iter().filter(|method| !method.is(access::SYNTHETIC));
    let metadata = methods.map(|method| &method.metadata).chain([&class.metadata]);
    let annotations = metadata.flat_map(|metadata| &metadata.annotations).map(|annotation| &annotation.class);
    let links = annotations.chain(&class.supertypes).chain(&class.member_classes);
    (whole(&class), links.filter(|name| !name.starts_with("java/")).cloned().collect())
}
