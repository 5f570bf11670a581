//! Reads a built checkout, as `br-select impact` and `br-select coverage` do. It runs in a process of its own, with a
//! build's variables, so that it can be stopped, and no link or git setting in the checkout leads to a secret.

use anyhow::{Context, Result};
use br_cases::{Advice, Library};
use br_classfile::{Class, Method};
use br_coverage::output::Language;
use br_coverage::{Executed, Request, SourceFile};
use br_impact::ChangedSource;
use br_index::{Digest, Project, bits};
use br_selector::config::Config;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The fingerprints of the classes with each name. Several modules can have one.
pub type Classes = BTreeMap<String, Vec<Digest>>;

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub checkout: PathBuf,
    pub base: String,
    pub library: PathBuf,
    pub exec_files: Vec<PathBuf>,
    /// Earlier builds, which those files may speak of.
    pub other_classes: Vec<PathBuf>,
    pub only_coverage: bool,
}

#[derive(Serialize, Deserialize, Default)]
pub struct Findings {
    pub advice: Advice,
    pub classes: Classes,
    pub class_folders: Vec<PathBuf>,
    pub coverage: Coverage,
    pub files: Vec<File>,
}

#[derive(Serialize, Deserialize, Default)]
pub struct Coverage {
    pub at: u64,
    pub changed: Totals,
    /// Each in English and in Chinese.
    pub notices: Vec<[String; 2]>,
    pub error: Option<String>,
}

/// Of changed lines. A partial one is covered.
#[derive(Serialize, Deserialize, Default, Clone, Copy)]
pub struct Totals {
    pub lines: u64,
    pub covered: u64,
    pub partial: u64,
    pub percent: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub path: String,
    pub totals: Totals,
    pub lines: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    pub is_changed: bool,
    /// `covered`, `partial` or `missed`, and empty where there is no code.
    pub status: String,
}

/// Reads a task from standard input, and writes the findings to standard output.
pub fn examine(out: &mut dyn std::io::Write) -> Result<()> {
    let task: Task = serde_json::from_reader(std::io::stdin().lock())?;
    let (project, library) = (Project::at(task.checkout.clone()), Library::at(task.library.clone())?);
    let (mut findings, at) = (Findings::default(), br_index::now());
    if !task.only_coverage {
        let impact = br_impact::analyse(&project, &task.base, &Config::load(&project)?.entry_annotations)?;
        findings.advice = br_cases::recommend(&library, &impact)?;
        impact.class_folders.iter().try_for_each(|folder| add_classes(folder, &mut findings.classes))?;
        let present = impact.changed.iter().filter(|source| !source.is_deleted);
        findings.files = present.map(|source| unmeasured(&project, source)).collect::<Result<_>>()?;
        findings.class_folders = impact.class_folders;
    }
    match measure(&project, &library, task) {
        Ok(report) => {
            let notices = report.notices.iter().filter(|notice| notice.topic.is_warning());
            let notices = notices.map(|notice| [Language::English, Language::Chinese].map(|each| notice.text(each)));
            findings.coverage =
                Coverage { at, changed: report.headline().into(), notices: notices.collect(), error: None };
            // The later entry for a path is the one that is stored.
            findings.files.extend(report.files().filter(|file| !file.changes.is_empty()).filter_map(measured));
        }
        Err(error) => findings.coverage = Coverage { at, error: Some(format!("{error:#}")), ..Coverage::default() },
    }
    Ok(serde_json::to_writer(out, &findings)?)
}

/// What all cases ran, in whichever instance and version of a service, and what the uploads say.
fn measure(project: &Project, library: &Library, task: Task) -> Result<br_coverage::Report> {
    let mut executed: BTreeMap<Digest, Executed> = BTreeMap::new();
    let recordings = library.cases()?.into_iter().flat_map(|case| case.recordings.into_values());
    for (version, used) in recordings.flat_map(|recording| recording.classes) {
        let class = executed.entry(version).or_insert(Executed { name: used.name, bytes: vec![], blocks: vec![] });
        let blocks = bits::numbers(&used.executed).chain(bits::numbers(&used.inherited));
        blocks.for_each(|block| bits::set(&mut class.blocks, block));
    }
    let folders = br_impact::class_folders(project)?;
    let current =
        |(version, class)| in_unchanged_methods(Executed { bytes: library.blob(version)?, ..class }, &folders);
    let executed = executed.into_iter().map(current).collect::<Result<_>>()?;
    let Task { base, exec_files, other_classes, .. } = task;
    br_coverage::measure(
        project,
        &[],
        &Request { base: Some(base), exec_files, other_classes, executed, ..Request::default() },
    )
}

/// A case that ran the old form of a method has not tested the new one, not even the beginning of its changed lines.
fn in_unchanged_methods(executed: Executed, folders: &[PathBuf]) -> Result<Executed> {
    let files = folders.iter().filter_map(|folder| std::fs::read(folder.join(format!("{}.class", executed.name))).ok());
    let built: Vec<Class> = files.filter_map(|bytes| Class::parse(&bytes).ok()).collect();
    let present: BTreeSet<Digest> = built.iter().flat_map(|class| &class.methods).map(method_digest).collect();
    let (recorded, mut blocks) = (Class::parse(&executed.bytes)?, vec![]);
    for method in recorded.methods.iter().filter(|method| present.contains(&method_digest(method))) {
        let ran = method.blocks.clone().filter(|&block| bits::has(&executed.blocks, block));
        ran.for_each(|block| bits::set(&mut blocks, block));
    }
    Ok(Executed { blocks, ..executed })
}

impl From<br_coverage::Totals> for Totals {
    fn from(br_coverage::Totals { lines, partial, .. }: br_coverage::Totals) -> Self {
        Self { lines: lines.total(), covered: lines.covered, partial, percent: lines.percent() }
    }
}

fn measured(file: &SourceFile) -> Option<File> {
    let line = |(number, text): (u32, &str)| Line {
        text: text.into(),
        is_changed: file.changes.contains_key(&number),
        status: file.line(number).map(|line| format!("{:?}", line.status()).to_lowercase()).unwrap_or_default(),
    };
    let lines = (1..).zip(file.source.as_ref()?.text.lines()).map(line).collect();
    Some(File { path: file.path(), totals: file.totals(true).into(), lines })
}

fn unmeasured(project: &Project, source: &ChangedSource) -> Result<File> {
    let bytes = std::fs::read(project.resolve(&source.path)).with_context(|| format!("cannot read {}", source.path))?;
    let line = |(number, text): (u32, &str)| Line {
        text: text.into(),
        is_changed: source.lines.contains(&number),
        status: String::new(),
    };
    let lines = (1..).zip(String::from_utf8_lossy(&bytes).lines()).map(line).collect();
    Ok(File { path: source.path.clone(), totals: Totals::default(), lines })
}

fn add_classes(folder: &Path, classes: &mut Classes) -> Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            add_classes(&entry.path(), classes)?;
        } else if entry.path().extension().is_some_and(|extension| extension == "class")
            && let Some((name, fingerprint)) = fingerprint(&std::fs::read(entry.path())?)
        {
            classes.entry(name).or_default().push(fingerprint);
        }
    }
    Ok(())
}

/// A class's name, and a digest of its code that leaves out lines and debug tables. `None` if it has no code.
pub fn fingerprint(bytes: &[u8]) -> Option<(String, Digest)> {
    let class = Class::parse(bytes).ok().filter(|class| class.block_count() > 0)?;
    let methods = class.methods.iter().map(method_digest);
    let constants = class.fields.iter().filter_map(|field| field.constant);
    Some((class.name.to_string(), methods.chain(constants).fold(0, Digest::wrapping_add)))
}

fn method_digest(method: &Method) -> Digest {
    let code = Vec::from_iter(method.body.instructions.iter().map(|instruction| &instruction.op));
    br_classfile::digest(format!("{}{}{code:?}", method.name, method.descriptor).as_bytes())
}
