//! The methods that a class inherits, from the project, its libraries and the JDK.

use br_classfile::{Class, Method, Name, access};
use br_index::{ClassPath, jdk};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Hierarchy(ClassPath);

/// A JDK's core classes as a class-path entry. If there is none, no method of the JDK is known.
pub struct CoreClasses {
    entry: Option<PathBuf>,
    _unpacked: TempDir,
}

impl CoreClasses {
    pub fn of(java_home: &Path) -> std::io::Result<Self> {
        let unpacked = tempfile::tempdir()?;
        let of_java_8 =
            ["jre/lib/rt.jar", "lib/rt.jar"].into_iter().map(|jar| java_home.join(jar)).find(|jar| jar.exists());
        let entry = of_java_8.or_else(|| jdk::unpack_module(java_home, "java.base", unpacked.path()));
        Ok(Self { entry, _unpacked: unpacked })
    }
}

/// The supertypes of one class, as far as they can be read.
pub struct Ancestors {
    /// Nearest first.
    classes: Vec<Class>,
    /// Empty unless all supertypes are known, since an unknown one could declare any of their methods.
    interfaces: Vec<Class>,
}

impl Hierarchy {
    pub fn new(core: &CoreClasses, class_path: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(ClassPath::open(Vec::from_iter(core.entry.iter().cloned().chain(class_path)), 0))
    }

    fn read(&self, name: &str) -> Option<Class> {
        Class::parse_outline(&self.0.read_class(name)?).ok()
    }

    pub fn ancestors(&self, class: &Class) -> Ancestors {
        let mut ancestors = Ancestors { classes: vec![], interfaces: vec![] };
        let (mut pending, mut seen, mut is_whole) = (class.supertypes.clone(), BTreeSet::<Name>::new(), true);
        // Superclasses come first, so `Object` is met at the end of their line, and not through an interface.
        pending.reverse();
        while let Some(name) = pending.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            let Some(found) = self.read(&name) else {
                is_whole = false;
                break;
            };
            pending.extend(found.supertypes.iter().rev().cloned());
            if found.access & access::INTERFACE == 0 { &mut ancestors.classes } else { &mut ancestors.interfaces }
                .push(found);
        }
        ancestors.interfaces.retain(|_| is_whole);
        ancestors
    }
}

impl Ancestors {
    /// The implementation that a subclass gets if it declares none, and its owner.
    pub fn implementation(&self, name: &str, descriptor: &str) -> Option<(&Class, &Method)> {
        let declarations = |types| declarations(types, name, descriptor);
        let only_default = || Some(Vec::from_iter(declarations(&self.interfaces))).filter(|all| all.len() == 1)?.pop();
        let found = declarations(&self.classes).next().or_else(only_default);
        found.filter(|(_, method)| {
            !method.is(access::ABSTRACT | access::STATIC | access::PRIVATE) && !name.starts_with('<')
        })
    }

    pub fn methods(&self) -> impl Iterator<Item = &Method> {
        self.classes.iter().chain(&self.interfaces).flat_map(|class| &class.methods)
    }
}

fn declarations<'t>(types: &'t [Class], name: &str, descriptor: &str) -> impl Iterator<Item = (&'t Class, &'t Method)> {
    types.iter().filter_map(move |class| Some((class, &class.methods[class.method(name, descriptor)?])))
}
