//! What a class's declarations mean to the test frameworks.

use super::{classes_in, combine};
use crate::{Digest, Name, World};
use br_classfile::{Annotation, Class, Digester, Method, access};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const TESTS: [&str; 6] = ["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"];
const ORDERS: [&str; 6] =
    ["/TestMethodOrder", "/TestClassOrder", "/api/Order", "/FixMethodOrder", "/OrderWith", "/lang/Stepwise"];
/// TestNG applies these to the tests of other classes too.
const SUITE_WIDE: [&str; 9] = [
    "BeforeSuite",
    "AfterSuite",
    "BeforeTest",
    "AfterTest",
    "BeforeGroups",
    "AfterGroups",
    "Factory",
    "ObjectFactory",
    "Listeners",
];

fn marks_test(annotation: &Annotation) -> bool {
    let (package, simple) = annotation.class.rsplit_once('/').unwrap_or_default();
    (package.starts_with("org/junit") || package.starts_with("org/testng")) && TESTS.contains(&simple)
}

/// Whether a method is marked as a test by one of the frameworks' own annotations.
pub fn is_test(method: &Method) -> bool {
    method.metadata.annotations.iter().any(marks_test)
}

/// The tests of a class, which comes with its supertypes. JUnit 3 knows them by name, and TestNG takes the public
/// methods of a class that is marked as a test.
pub fn tests_in<'c>(hierarchy: &[&'c Class]) -> impl Iterator<Item = &'c Method> {
    let mut supertypes = hierarchy.iter().flat_map(|class| &class.supertypes);
    let is_case = supertypes.any(|name| &**name == "junit/framework/TestCase");
    let is_marked = hierarchy.iter().flat_map(|class| &class.metadata.annotations).any(marks_test);
    hierarchy.iter().flat_map(|class| &class.methods).filter(move |method| {
        let is_plain = method.access & (access::PUBLIC | access::STATIC | access::SYNTHETIC) == access::PUBLIC
            && method.descriptor.ends_with(")V")
            && !method.name.starts_with('<')
            && !method.metadata.annotations.iter().any(|annotation| annotation.class.starts_with("org/testng/"));
        is_test(method) || (is_plain && (is_marked || (is_case && method.name.starts_with("test"))))
    })
}

/// Whether a JUnit 4 class says itself how its tests are found.
pub fn has_own_runner(class: &Class) -> bool {
    class.metadata.annotations.iter().any(|annotation| &*annotation.class == "org/junit/runner/RunWith")
        || class.method("suite", "()Ljunit/framework/Test;").is_some()
}

fn annotations(class: &Class) -> impl Iterator<Item = &Annotation> {
    let methods = class.methods.iter().map(|method| &method.metadata);
    methods.chain([&class.metadata]).flat_map(|metadata| &metadata.annotations)
}

/// Whether a class itself says in which order its tests run.
pub fn declares_order(class: &Class) -> bool {
    annotations(class).any(|annotation| ORDERS.iter().any(|end| annotation.class.ends_with(end)))
}

/// Whether a class does so, or a supertype, an outer class or an annotation of any of these.
pub fn has_declared_order(name: &str, world: &World) -> bool {
    let links = |class: &Class| {
        let composed = class.metadata.annotations.iter().map(|annotation| &annotation.class);
        composed.chain(&class.supertypes).chain(&class.outer).cloned().collect()
    };
    reachable(vec![name.into()], world, links).any(|class| declares_order(&class))
}

/// A digest of the TestNG set-up that the test classes declare or inherit, and that reaches beyond their own tests.
pub fn suite_set_up(world: &World) -> Digest {
    let is_wide = |annotation: &&Annotation| {
        annotation.class.strip_prefix("org/testng/annotations/").is_some_and(|simple| SUITE_WIDE.contains(&simple))
    };
    let folders = world.context.test_folders.iter().map(|folder| world.project.resolve(folder));
    let names = folders.flat_map(|folder| classes_in(&folder).collect::<Vec<_>>()).collect();
    let mut digests = BTreeSet::new();
    for class in reachable(names, world, |class| class.supertypes.clone()) {
        let methods = class.methods.iter().map(|method| (&method.name, &method.metadata));
        for (name, metadata) in methods.chain([(&class.name, &class.metadata)]) {
            for annotation in metadata.annotations.iter().filter(is_wide) {
                digests
                    .insert(Digester::default().bytes(&*class.name).bytes(&**name).number(annotation.digest).finish());
            }
        }
    }
    combine(digests)
}

/// Some classes, and all that `links` leads to from them.
fn reachable(mut pending: Vec<Name>, world: &World, links: fn(&Class) -> Vec<Name>) -> impl Iterator<Item = Class> {
    let mut seen = FxHashSet::default();
    std::iter::from_fn(move || {
        loop {
            let name = pending.pop()?;
            let bytes = seen.insert(name.clone()).then(|| world.class_path().read_class(&name)).flatten();
            if let Some(class) = bytes.and_then(|bytes| Class::parse_outline(&bytes).ok()) {
                pending.extend(links(&class));
                return Some(class);
            }
        }
    })
}
