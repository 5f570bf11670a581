//! Recognises the build tool in the user's command, and adds the arguments that load the shim.

use crate::payload;
use crate::run_folder::RunFolder;
use anyhow::{Context, Result};
use br_index::Project;
use br_selector::maven::{EXTENSION_PROPERTY, RUN_PROPERTY};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub struct BuildCommand<'w> {
    words: &'w [OsString],
    /// Where the build tool stands, which may be after `env` or `time`.
    tool: usize,
}

impl<'w> BuildCommand<'w> {
    pub fn recognise(words: &'w [OsString]) -> Result<Self> {
        let is_maven = |word: &OsString| {
            Path::new(word).file_stem().is_some_and(|name| name == "mvn" || name == "mvnw" || name == "mvnd")
        };
        let tool = words.iter().position(is_maven).context("the command is not mvn, mvnw or mvnd")?;
        Ok(Self { words, tool })
    }

    fn arguments(&self) -> impl Iterator<Item = String> {
        self.words[self.tool + 1..].iter().map(|word| word.to_string_lossy().into())
    }

    /// The folder that the build starts in.
    fn folder(&self) -> Result<PathBuf> {
        let mut arguments =
            self.arguments().skip_while(|word| !matches!(&**word, "-f" | "--file") && !word.starts_with("--file="));
        let named = arguments
            .next()
            .and_then(|option| option.strip_prefix("--file=").map(String::from).or_else(|| arguments.next()));
        let path = Path::new(named.as_deref().unwrap_or(".")).canonicalize()?;
        Ok(if path.is_file() { path.parent().unwrap_or(&path).into() } else { path })
    }

    pub fn project(&self) -> Result<Project> {
        Ok(Project::around(&self.folder()?))
    }

    pub fn with_shim(&self, run: &RunFolder) -> Result<Vec<OsString>> {
        let mut extensions = payload::maven_extension(&run.cache)?.into_os_string();
        if let Some(own) = self.own_extensions()? {
            extensions.push(if cfg!(windows) { ";" } else { ":" });
            extensions.push(own);
        }
        let define = |key: &str, value: OsString| [format!("-D{key}=").into(), value].into_iter().collect::<OsString>();
        // The last definition of a property wins.
        Ok([self.words, &[define(EXTENSION_PROPERTY, extensions), define(RUN_PROPERTY, run.path().into())]].concat())
    }

    /// The extensions that the user loads the same way, from wherever Maven would take them.
    fn own_extensions(&self) -> Result<Option<String>> {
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
        Ok(words.chain(self.arguments()).filter_map(value).last().filter(|value| !value.is_empty()))
    }
}
