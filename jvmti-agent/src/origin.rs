//! The jar or folder that a class was loaded from.

use crate::ffi::{Env, Jvmti, Object};
use crate::session::{Session, real};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub struct Origin {
    pub number: u32,
    pub path: PathBuf,
    pub by_system_loader: bool,
    on_class_path: OnceLock<bool>,
    owned: OnceLock<bool>,
}

impl Origin {
    pub fn is_on_class_path(&self, session: &Session) -> bool {
        *self.on_class_path.get_or_init(|| session.world.class_path().paths().any(|entry| entry == self.path))
    }

    /// Whether its classes are the project's own, and so are recorded by block.
    pub fn is_project(&self, session: &Session) -> bool {
        *self.owned.get_or_init(|| session.world.project.owns(&self.path) && self.is_on_class_path(session))
    }

    /// Whether it holds only test code, whose coverage nobody asks for.
    pub fn holds_tests(&self, session: &Session) -> bool {
        let world = &session.world;
        let mut folders = world.context.test_folders.iter().filter(|folder| folder.to_lowercase().contains("test"));
        folders.any(|folder| world.project.resolve(folder) == self.path)
    }
}

#[derive(Default)]
pub struct Origins(Mutex<Vec<Arc<Origin>>>);

impl Origins {
    /// `None` for the JDK's classes, for Gradle's own, and for those that were made in memory.
    pub fn of(&self, jvmti: Jvmti, env: Env, loader: Object, domain: Object) -> Option<Arc<Origin>> {
        const NONE: u32 = u32::MAX;
        let number = jvmti.tag(domain).unwrap_or_else(|| {
            let number = location(env, domain).map_or(NONE, |path| {
                let loader = jvmti.class_name(env.class_of(loader)).unwrap_or_default();
                let by_system_loader = loader.ends_with("$AppClassLoader");
                // Gradle's worker loads its own code apart from the tests', and Gradle's version stands for it.
                if !by_system_loader && is_gradles(&path) { NONE } else { self.number(path, by_system_loader) }
            });
            jvmti.set_tag(domain, number);
            number
        });
        self.0.lock().get(number as usize).cloned()
    }

    fn number(&self, path: PathBuf, by_system_loader: bool) -> u32 {
        let mut origins = self.0.lock();
        let same = origins.iter().position(|other| other.path == path && other.by_system_loader == by_system_loader);
        let number = same.unwrap_or(origins.len()) as u32;
        let (on_class_path, owned) = Default::default();
        origins
            .extend(same.is_none().then(|| Arc::new(Origin { number, path, by_system_loader, on_class_path, owned })));
        number
    }
}

/// Whether a jar is part of a Gradle distribution.
fn is_gradles(jar: &Path) -> bool {
    let is_launcher = |file: std::fs::DirEntry| file.file_name().as_encoded_bytes().starts_with(b"gradle-launcher-");
    let libraries = jar.ancestors().take(3).find(|folder| folder.ends_with("lib"));
    libraries.and_then(|folder| folder.read_dir().ok()).is_some_and(|files| files.flatten().any(is_launcher))
}

/// The URL that the classes of a protection domain come from.
pub fn url(env: Env, domain: Object) -> Option<String> {
    let source = env.call(domain, c"getCodeSource", c"()Ljava/security/CodeSource;")?;
    env.to_text(env.call(source, c"getLocation", c"()Ljava/net/URL;")?)
}

fn location(env: Env, domain: Object) -> Option<PathBuf> {
    let url = url(env, domain)?;
    let outer = url.strip_prefix("jar:").map_or(&*url, |inner| inner.split('!').next().unwrap_or(inner));
    let path = outer.strip_prefix("file:").or_else(|| outer.strip_prefix("nested:"))?;
    Some(real(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into()))
}
