//! Finds and reads the source of compiled code, and tells whether the two belong together.

use crate::modules::Layout;
use crate::report::{Source, SourceFile};
use crate::statements::Shapes;
use anyhow::{Context, Result, bail};
use br_classfile::digest;
use br_index::{Digest, Millis, Project, TaskIndex};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use rustc_hash::FxHashMap;
use std::path::Path;

/// Copying a project stamps its files in any order, within about this time.
const COPYING_MILLIS: Millis = 2000;

pub(crate) struct Sources<'s> {
    project: &'s Project,
    layout: &'s Layout,
    /// For each file, when a run last saw it, and its digest then.
    seen: FxHashMap<&'s str, (Millis, Digest)>,
}

pub(crate) fn modified(file: &Path) -> Millis {
    file.metadata().and_then(|metadata| metadata.modified()).map_or(0, br_index::millis)
}

/// The text with bare line feeds. What is not Unicode is in the encoding that the nearest build file names.
pub(crate) fn decode(file: &Path, bytes: &[u8]) -> String {
    let encoding = if str::from_utf8(bytes).is_ok() { UTF_8 } else { declared_encoding(file).unwrap_or(WINDOWS_1252) };
    let text = encoding.decode(bytes).0;
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}

fn declared_encoding(file: &Path) -> Option<&'static Encoding> {
    let builds =
        file.ancestors().flat_map(|up| ["pom.xml", "build.gradle", "build.gradle.kts"].map(|name| up.join(name)));
    builds.filter_map(|build| std::fs::read(build).ok()).find_map(|bytes| {
        let text = String::from_utf8_lossy(&bytes);
        let values = ["sourceEncoding>", "<encoding>", ".encoding"].into_iter().flat_map(|key| text.split(key).skip(1));
        let labels = values.filter_map(|rest| rest.split(['<', '\'', '"', '=', ' ']).find(|word| !word.is_empty()));
        labels.filter_map(|label| Encoding::for_label(label.as_bytes())).next()
    })
}

/// A line whose code cannot have come from this text: it is blank there, or stands before its method's name.
fn misplaced_line(file: &SourceFile, text: &str) -> Option<u32> {
    let shapes = Shapes::of(text, false);
    let on_blank = file.lines.keys().copied().find(|&line| line > 1 && !shapes.at(line).has_text);
    // A generator such as Lombok puts a whole method on the line of its annotation.
    let mut methods = file.classes.iter().flat_map(|class| &class.methods).filter(|method| method.lines.len() > 1);
    on_blank.or_else(|| {
        methods.find_map(|method| {
            let named =
                text.lines().position(|line| line.contains(&*method.name)).filter(|_| !method.name.starts_with('<'))?;
            method.lines.keys().copied().find(|&line| line > 0).filter(|&first| first as usize <= named)
        })
    })
}

impl<'s> Sources<'s> {
    pub fn new(project: &'s Project, layout: &'s Layout, indexes: &[&'s TaskIndex]) -> Self {
        let mut seen = FxHashMap::default();
        for context in indexes.iter().map(|index| &index.context) {
            for (path, &digest) in &context.sources {
                let latest: &mut (Millis, Digest) = seen.entry(&**path).or_default();
                *latest = (context.started, digest).max(*latest);
            }
        }
        Self { project, layout, seen }
    }

    /// Gives a file its source, if there is one. `built` is when its classes were last written.
    /// Returns whether it is in doubt that they were compiled from it, and fails if they were not.
    pub fn attach(&self, module: &Path, file: &mut SourceFile, built: Millis) -> Result<bool> {
        let Some(found) = self.find(module, file) else { return Ok(false) };
        let path = self.project.portable(found);
        let bytes = std::fs::read(found).with_context(|| format!("cannot read {path}"))?;
        let (text, edited) = (decode(found, &bytes), modified(found));
        let seen = self.seen.get(&*path).copied();
        let is_as_seen = seen.map(|(_, seen)| {
            digest(&bytes) == seen
                || digest(text.as_bytes()) == seen
                || digest(text.replace('\n', "\r\n").as_bytes()) == seen
        });
        let is_sure = is_as_seen == Some(true) && (edited <= built || seen.is_some_and(|(at, _)| built <= at));
        if is_as_seen == Some(false) && edited > built {
            bail!("{path} has changed since its classes were compiled; build again");
        }
        // Other compilers also number lines that they make up or inline.
        if !is_sure
            && file.name.ends_with(".java")
            && let Some(line) = misplaced_line(file, &text)
        {
            bail!("{path} is not the source of its classes, which have other code on line {line}; build again");
        }
        file.source = Some(Source { path, text });
        Ok(!is_sure && edited > built + COPYING_MILLIS)
    }

    fn find(&self, module: &Path, file: &SourceFile) -> Option<&Path> {
        let by_package = Path::new(&file.package).join(&file.name);
        let dotted = file.package.replace('/', ".");
        // Folders need not follow packages.
        let declares_package = |path: &Path| {
            let text = decode(path, &std::fs::read(path).unwrap_or_default());
            let declared = text.lines().find_map(|line| line.trim_start().strip_prefix("package "));
            declared
                .and_then(|rest| rest.split([';', ' ']).find(|word| !word.is_empty()))
                .unwrap_or("")
                .replace('`', "")
                == dotted
        };
        let candidates = self.layout.sources.get(&file.name)?.iter().map(|path| &**path);
        let is_below =
            |path: &&Path| path.as_os_str().as_encoded_bytes().starts_with(module.as_os_str().as_encoded_bytes());
        let is_in_place = |path: &&Path| {
            !dotted.is_empty() && path.ends_with(&by_package) && self.layout.module_of(path) == Some(module)
        };
        if let Some(usual) =
            candidates.clone().filter(is_below).filter(is_in_place).min_by_key(|path| (path.as_os_str().len(), *path))
        {
            return Some(usual);
        }
        let fitting =
            candidates.filter(|path| (!dotted.is_empty() && path.ends_with(&by_package)) || declares_package(path));
        let is_of_another = |path: &Path| {
            self.layout.module_of(path).is_some_and(|own| own != module && self.layout.modules.contains_key(own))
        };
        let own = fitting.filter(|path| !is_of_another(path));
        own.min_by_key(|path| (self.layout.module_of(path) != Some(module), path.as_os_str().len(), *path))
    }
}
