//! Where a project is, and how its paths are written so that records hold in any checkout.

use crate::Digest;
use crate::memo::Shared;
use br_classfile::Digester;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

const GRADLE_SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    home: Option<PathBuf>,
    shared: Option<Arc<Shared>>,
}

impl Project {
    pub fn at(root: PathBuf) -> Self {
        Self { root, home: std::env::home_dir().filter(|home| home.parent().is_some()), shared: None }
    }

    /// For a command that only looks: its tasks share the jars and sources that they read, and see no later change.
    pub fn at_one_moment(self) -> Self {
        Self { shared: Some(Arc::default()), ..self }
    }

    pub(crate) fn shared(&self) -> Arc<Shared> {
        self.shared.clone().unwrap_or_default()
    }

    /// The outermost build around `folder`, within its git checkout if it has one.
    pub fn around(folder: &Path) -> Self {
        let folders: Vec<&Path> = match folder.ancestors().position(|above| above.join(".git").exists()) {
            Some(checkout) => folder.ancestors().take(checkout + 1).filter(|above| is_module(above)).collect(),
            None => {
                let nearest = folder.ancestors().find(|above| is_module(above)).unwrap_or(folder);
                // Gradle looks for its settings in every folder above, and those between need no build file.
                let settings = nearest.ancestors().find(|above| has_any(above, &GRADLE_SETTINGS));
                let start = settings.filter(|_| has_gradle_script(nearest)).unwrap_or(nearest);
                start.ancestors().take_while(|up| is_module(up)).collect()
            }
        };
        Self::at(folders.last().unwrap_or(&folder).to_path_buf())
    }

    /// A path relative to the root, or to the home folder as `~/…`, or else absolute.
    pub fn portable(&self, path: &Path) -> String {
        let path = tidy(path);
        let text = |path: &Path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if let Ok(inside) = path.strip_prefix(&self.root) {
            return Some(text(inside)).filter(|text| !text.is_empty()).unwrap_or_else(|| ".".into());
        }
        match self.home.as_ref().and_then(|home| path.strip_prefix(home).ok()) {
            Some(inside) => format!("~/{}", text(inside)),
            None => text(&path),
        }
    }

    pub fn resolve(&self, portable: &str) -> PathBuf {
        match (portable.strip_prefix("~/"), &self.home) {
            (Some(inside), Some(home)) => home.join(inside),
            _ => tidy(&self.root.join(portable)),
        }
    }

    /// Hashes a value, so that it is never stored, with this checkout's paths taken out.
    pub fn digest_value(&self, value: &str) -> Digest {
        let mut value = value.replace(&*self.root.to_string_lossy(), "\0root");
        if let Some(home) = &self.home {
            value = value.replace(&*home.to_string_lossy(), "\0home");
        }
        Digester::default().bytes(value).finish()
    }

    /// Whether a class-path entry holds the project's own code, which is recorded by block.
    pub fn owns(&self, entry: &Path) -> bool {
        let is_build_output = entry.parent().is_some_and(|up| up.ends_with("target") || up.ends_with("build/libs"));
        entry.is_dir() || (is_build_output && entry.starts_with(&self.root))
    }
}

/// Whether a folder holds a build file.
pub fn is_module(folder: &Path) -> bool {
    has_any(folder, &["pom.xml"]) || has_any(folder, &GRADLE_SETTINGS) || has_gradle_script(folder)
}

/// Many builds name each script after its project.
fn has_gradle_script(folder: &Path) -> bool {
    let own = folder.file_name().unwrap_or_default().to_string_lossy();
    has_any(folder, &["build.gradle", "build.gradle.kts", &format!("{own}.gradle"), &format!("{own}.gradle.kts")])
}

fn has_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).is_file())
}

/// Drops `.` and `..`, except for a `..` after a link, which leads elsewhere than its text says.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() && !tidied.is_symlink() => _ = tidied.pop(),
            _ => tidied.push(component),
        }
    }
    tidied
}
