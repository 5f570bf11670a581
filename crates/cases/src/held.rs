//! Holds recordings against a project's classes as they are now, with the rules that select tests.

use crate::case::{Case, Used};
use crate::library::Library;
use anyhow::Result;
use br_classfile::Class;
use br_impact::ChangedSource;
use br_index::{ClassVersion, Digest, TaskIndex, bits};
use br_selector::lookup::{self, Trigger};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub(crate) struct Held<'h> {
    /// The first id of each recorded class that is this project's, or was before the change.
    firsts: FxHashMap<Digest, u32>,
    /// What the change did to the recorded classes, and how they differ for other causes.
    pub changes: Vec<Trigger>,
    pub drift: Vec<Trigger>,
    /// The ids of the blocks on changed lines of classes that were recorded with the change in them.
    pub included: Vec<Trigger>,
    /// The changed lines in each method, by its class, name and descriptor.
    pub lines: FxHashMap<String, (&'h ChangedSource, Vec<u32>)>,
    /// By background, the ids that ran before the first request.
    pub start_ups: FxHashMap<Digest, RoaringBitmap>,
}

impl<'h> Held<'h> {
    pub fn new(library: &Library, cases: &[Case], folders: &[PathBuf], changed: &'h [ChangedSource]) -> Result<Self> {
        let read =
            |name: &str| folders.iter().find_map(|folder| std::fs::read(folder.join(format!("{name}.class"))).ok());
        let recordings = || cases.iter().flat_map(|case| case.recordings.values());
        let backgrounds: BTreeSet<Digest> = recordings().map(|recording| recording.background).collect();
        let backgrounds = backgrounds.into_iter().map(|key| Ok((key, library.background(key)?)));
        let backgrounds: Vec<_> = backgrounds.collect::<Result<_>>()?;
        let of_start_up = backgrounds.iter().flat_map(|(_, background)| background.start_up.keys());
        let versions: BTreeSet<&Digest> =
            recordings().flat_map(|recording| recording.classes.keys()).chain(of_start_up).collect();
        let load = |&version: &Digest| {
            let bytes = library.blob(version)?;
            let class = Class::parse(&bytes)?;
            let source = changed.iter().find(|source| source.source_path == class.source_path());
            Ok((source.is_some() || read(&class.name).is_some()).then_some((version, bytes, class, source)))
        };
        let own: Vec<_> = versions.into_par_iter().map(load).filter_map(Result::transpose).collect::<Result<_>>()?;

        let (mut index, mut sources) = (TaskIndex::default(), vec![]);
        let (firsts, changes, drift, included, lines, start_ups) = Default::default();
        let mut held = Self { firsts, changes, drift, included, lines, start_ups };
        for (version, bytes, class, source) in own {
            let id = index.next_class_id();
            held.firsts.insert(version, id);
            index.classes.push(ClassVersion { id, name: class.name.clone(), blocks: class.block_count(), bytes });
            sources.push(source.map(|source| (source, class)));
        }
        for (key, background) in backgrounds {
            held.start_ups.insert(key, held.ids(&background.start_up));
            index.jdk_types.extend(background.foreign_types);
        }
        for (position, (triggers, source)) in
            lookup::triggers_by_class(&index, &read).into_iter().zip(sources).enumerate()
        {
            let Some((source, class)) = source else {
                held.drift.extend(triggers);
                continue;
            };
            if triggers.is_empty() {
                held.included.extend(lookup::triggers_of_lines(&index, &read, position, &source.lines));
            }
            held.changes.extend(triggers);
            let current = read(&class.name).and_then(|bytes| Class::parse(&bytes).ok());
            for method in current.iter().flat_map(|current| &current.methods) {
                let has = |line: &u32| method.body.instructions.iter().any(|each| u32::from(each.line) == *line);
                let key = format!("{}.{}{}", class.name, method.name, method.descriptor);
                held.lines.insert(key, (source, source.lines.iter().copied().filter(has).collect()));
            }
        }
        Ok(held)
    }

    pub fn id(&self, version: Digest, block: u32) -> Option<u32> {
        Some(self.firsts.get(&version)? + 1 + block)
    }

    /// The ids of this project's classes and blocks among some recorded ones.
    pub fn ids(&self, classes: &BTreeMap<Digest, Used>) -> RoaringBitmap {
        let own = classes.iter().filter_map(|(version, used)| Some((*self.firsts.get(version)?, used)));
        let ids = own.flat_map(|(first, used)| {
            let blocks = bits::numbers(&used.executed).chain(bits::numbers(&used.inherited));
            blocks.map(move |block| first + 1 + block).chain([first])
        });
        ids.collect()
    }
}

pub(crate) fn first_met<'t>(triggers: &'t [Trigger], ids: &RoaringBitmap) -> Option<&'t Trigger> {
    triggers
        .iter()
        .find(|trigger| !trigger.ids.is_disjoint(ids) && trigger.along_with.is_none_or(|id| ids.contains(id)))
}

pub(crate) fn reason(trigger: &Trigger) -> String {
    trigger.reason.text.replace("this test", "this case")
}

/// For each case, why it must be recorded again, if the code that it ran is no longer what these folders hold.
pub fn outdated(library: &Library, cases: &[Case], class_folders: &[PathBuf]) -> Result<Vec<Option<String>>> {
    let held = Held::new(library, cases, class_folders, &[])?;
    let why = |case: &Case| case.recordings.values().find_map(|each| first_met(&held.drift, &held.ids(&each.classes)));
    Ok(cases.par_iter().map(|case| why(case).map(reason)).collect())
}
