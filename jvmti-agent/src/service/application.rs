//! Which classes are the application's own: those in folders, in a fat jar's or a war's `classes`, and in the packages
//! around its main class.

use crate::agent::LoadingClass;
use crate::ffi::{Env, Global, Jvmti};
use br_index::Jar;
use std::path::Path;

/// Under these, one more name tells an organisation's projects apart.
const UMBRELLAS: [&str; 8] =
    ["com/alibaba", "com/gitee", "com/github", "com/google", "io/github", "org/apache", "org/eclipse", "org/jboss"];
/// What starts an application without being one.
const LAUNCHERS: [&str; 5] =
    ["org/springframework/boot/", "org/apache/catalina/", "org/eclipse/jetty/", "org/jboss/modules/", "org/codehaus/"];

pub struct Application {
    /// Such as `com/shop/`.
    packages: Vec<String>,
    /// Tells one build of the main jar from another. Empty if there is no such jar.
    pub build: String,
    runtime: Global,
}

impl Application {
    pub fn of(env: Env, named: &[String]) -> Option<Self> {
        let [command, class_path] = [c"sun.java.command", c"java.class.path"].map(|key| env.system_property(key));
        let (command, class_path) = (command.unwrap_or_default(), class_path.unwrap_or_default());
        let jar = Jar::open(Path::new(&class_path));
        let main = match jar.as_ref().filter(|_| command.starts_with(&class_path)) {
            Some(jar) => jar.manifest("Start-Class").or_else(|| jar.manifest("Main-Class")),
            None => command.split(' ').next().and_then(|main| main.rsplit('/').next()).map(String::from),
        };
        let around_main = main.and_then(|main| organisation(&main.replace('.', "/")));
        let named = named.iter().map(|package| format!("{}/", package.replace('.', "/")));
        Some(Self {
            packages: named.chain(around_main).collect(),
            build: jar.map(|jar| format!("{:08x}", jar.digest_of_all() as u32)).unwrap_or_default(),
            runtime: env.keep(env.find_class(c"java/lang/BrSelectTrace")?),
        })
    }

    /// A class of the application as it is stored, since another agent may have changed it. A generated one is not.
    pub fn stored(&self, jvmti: Jvmti, env: Env, class: &LoadingClass) -> Option<Vec<u8>> {
        let (name, loader, domain) = (class.name?, class.loader?, class.domain?);
        let is_in_own_place = || {
            let known = jvmti.tag(domain).unwrap_or_else(|| {
                let is_own = crate::origin::url(env, domain).is_some_and(|url| {
                    url.contains("-INF/classes")
                        || (url.starts_with("file:") && url.ends_with('/') && !url.contains('!'))
                });
                jvmti.set_tag(domain, is_own.into());
                is_own.into()
            });
            known == 1
        };
        (self.packages.iter().any(|package| name.starts_with(package)) || is_in_own_place()).then_some(())?;
        let arguments = [Some(loader), env.new_string(&format!("{name}.class"))];
        let signature = c"(Ljava/lang/ClassLoader;Ljava/lang/String;)[B";
        Some(env.bytes(env.call_static(self.runtime.get(), c"read", signature, arguments)?))
    }
}

fn organisation(class: &str) -> Option<String> {
    let (package, _) = class.rsplit_once('/').filter(|_| !LAUNCHERS.iter().any(|prefix| class.starts_with(prefix)))?;
    let names = if UMBRELLAS.iter().any(|umbrella| package.starts_with(umbrella)) { 3 } else { 2 };
    Some(package.split('/').take(names).map(|name| format!("{name}/")).collect())
}
