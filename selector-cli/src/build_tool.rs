//! Recognises the build tool in the user's command, and adds the arguments that load the shim.

use crate::payload;
use crate::run_folder::RunFolder;
use anyhow::{Context, Result};
use br_index::Project;
use br_selector::gradle::RUN_VARIABLE;
use br_selector::maven::{EXTENSION_PROPERTY, RUN_PROPERTY};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Tool {
    Maven,
    Gradle,
}

impl Tool {
    fn named(program: &OsStr) -> Option<Self> {
        match Path::new(program).file_stem()?.to_str()? {
            "mvn" | "mvnw" | "mvnd" => Some(Self::Maven),
            "gradle" | "gradlew" => Some(Self::Gradle),
            _ => None,
        }
    }

    /// The short and the long option that say where the build is.
    fn place_options(self) -> [&'static str; 2] {
        match self {
            Self::Maven => ["-f", "--file"],
            Self::Gradle => ["-p", "--project-dir"],
        }
    }
}

pub struct BuildCommand<'w> {
    words: &'w [OsString],
    pub tool: Tool,
    /// Where the build tool's arguments start. The tool itself may stand after `env` or `time`.
    start: usize,
}

impl<'w> BuildCommand<'w> {
    pub fn recognise(words: &'w [OsString]) -> Result<Self> {
        let is_setting = |word: &OsString| crate::process::setting(word).is_some();
        let tool = |(at, word)| Some(Self { words, tool: Tool::named(word)?, start: at + 1 });
        let programs = words.iter().enumerate().filter(|(_, word)| !is_setting(word));
        let mut programs = programs.map(|(at, word)| (at, word.as_os_str()));
        programs.find_map(tool).context("the command is not mvn, mvnw, mvnd, gradle or gradlew")
    }

    fn arguments(&self) -> impl Iterator<Item = String> {
        self.words[self.start..].iter().map(|word| word.to_string_lossy().into())
    }

    /// The folder that the build starts in.
    fn folder(&self) -> Result<PathBuf> {
        let (options, mut arguments, mut named) = (self.tool.place_options(), self.arguments(), None);
        while let Some(word) = arguments.next() {
            match word.split_once('=') {
                Some((option, value)) if options.contains(&option) => named = Some(value.to_string()),
                None if options.contains(&&*word) => named = arguments.next(),
                _ => {}
            }
        }
        let path = Path::new(named.as_deref().unwrap_or(".")).canonicalize()?;
        Ok(if path.is_file() { path.parent().unwrap_or(&path).into() } else { path })
    }

    pub fn project(&self) -> Result<Project> {
        Ok(Project::around(&self.folder()?))
    }

    /// The command for [`crate::process::run`]. It may start with a `NAME=value`.
    pub fn with_shim(&self, run: &RunFolder) -> Result<Vec<OsString>> {
        let set = |key: String, value: &OsStr| OsString::from_iter([key.as_ref(), "=".as_ref(), value]);
        if self.tool == Tool::Gradle {
            let (program, arguments) = self.words.split_at(self.start);
            let script = ["--init-script".into(), payload::gradle_script(&run.cache)?.into()];
            return Ok([&[set(RUN_VARIABLE.into(), run.path().as_ref())], program, &script, arguments].concat());
        }
        let extensions = [payload::maven_extension(&run.cache)?].into_iter().chain(self.own_extensions()?);
        let extensions = set(format!("-D{EXTENSION_PROPERTY}"), &std::env::join_paths(extensions)?);
        // The last definition of a property wins.
        Ok([self.words, &[extensions, set(format!("-D{RUN_PROPERTY}"), run.path().as_ref())]].concat())
    }

    /// The extensions that the user loads the same way, from wherever Maven would take them.
    fn own_extensions(&self) -> Result<Vec<PathBuf>> {
        let folder = self.folder()?;
        let settings = folder.ancestors().map(|above| above.join(".mvn")).find(|settings| settings.is_dir());
        let file =
            |name: &str| settings.as_ref().and_then(|settings| std::fs::read_to_string(settings.join(name)).ok());
        let texts = [
            file("jvm.config"),
            std::env::var("MAVEN_OPTS").ok(),
            file("maven.config"),
            std::env::var("MAVEN_ARGS").ok(),
        ];
        let words = texts.iter().flatten().flat_map(|text| text.split_whitespace().map(|word| word.replace('"', "")));
        let value = |word: String| {
            Some(word.trim_start_matches("-D").strip_prefix(EXTENSION_PROPERTY)?.strip_prefix('=')?.to_string())
        };
        let class_path = words.chain(self.arguments()).filter_map(value).last().unwrap_or_default();
        let is_own = |jar: &PathBuf| jar.file_name().is_some_and(|name| name != payload::MAVEN_JAR);
        Ok(std::env::split_paths(&class_path).filter(is_own).collect())
    }
}
