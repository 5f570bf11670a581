//! The methods that a class inherits, from the project, its libraries and the JDK.

use br_classfile::{Class, Method, Name, access};
use br_index::{ClassPath, Context, Jar, Project};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Where a JDK keeps its core classes, and their folder there. With neither, no method of the JDK is known.
const JDK_ARCHIVES: [(&str, &str); 3] =
    [("jmods/java.base.jmod", "classes/"), ("jre/lib/rt.jar", ""), ("lib/rt.jar", "")];

pub struct Hierarchy {
    class_path: ClassPath,
    jdk: Option<(Jar, &'static str)>,
}

/// The supertypes of one class, as far as they can be read.
pub struct Ancestors {
    /// Nearest first.
    classes: Vec<Class>,
    /// Empty unless all supertypes are known, since an unknown one could declare any of their methods.
    interfaces: Vec<Class>,
}

impl Hierarchy {
    pub fn of_task(project: &Project, context: &Context) -> Self {
        Self::new(context.class_path.iter().map(|entry| project.resolve(entry)).collect(), &context.java_home(project))
    }

    pub fn new(class_path: Vec<PathBuf>, java_home: &Path) -> Self {
        let jdk = JDK_ARCHIVES.iter().find_map(|(path, folder)| Some((Jar::open(&java_home.join(path))?, *folder)));
        Self { class_path: ClassPath::open(class_path, 0), jdk }
    }

    fn read(&self, name: &str) -> Option<Class> {
        let in_jdk = self.jdk.as_ref().and_then(|(jar, folder)| jar.read(&format!("{folder}{name}.class"), 0));
        Class::parse_outline(&in_jdk.or_else(|| self.class_path.read_class(name))?).ok()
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
