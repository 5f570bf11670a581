//! Joins the endpoints that a change reaches with the branches that each case took.

use crate::case::{Case, Recording};
use crate::held::{Held, first_met, reason};
use crate::library::Library;
use anyhow::Result;
use br_impact::{Affected, Impact, Unanalysed};
use br_index::bits;
use br_selector::lookup::Trigger;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The field names are part of the JSON output.
#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
pub struct Advice {
    pub endpoints: Vec<AffectedEndpoint>,
    pub cases: Vec<Recommended>,
    pub unanalysed: Vec<Unanalysed>,
    /// How many cases the library has.
    pub known_cases: usize,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
pub struct AffectedEndpoint {
    #[serde(flatten)]
    pub affected: Affected,
    /// No case at all enters it.
    pub is_untested: bool,
    /// The ids of the recommended cases that do.
    pub cases: Vec<String>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
pub struct Recommended {
    pub id: String,
    pub title: String,
    pub reason: String,
    /// From the change to the request that led there.
    pub path: Vec<String>,
    /// The changed lines in the methods that it ran.
    pub places: Vec<Place>,
    /// The code that it ran has changed since it was recorded.
    pub needs_recording: bool,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

pub fn recommend(library: &Library, impact: &Impact) -> Result<Advice> {
    let cases = library.cases()?;
    let held = Held::new(library, &cases, &impact.class_folders, &impact.changed)?;
    let judge = |case: &Case| {
        let enters = |affected: &Affected| case.recordings.values().any(|recording| enters(recording, affected));
        let entered: Vec<bool> = impact.endpoints.iter().map(enters).collect();
        (entered, recommended(case, &held, impact))
    };
    let judged: Vec<_> = cases.par_iter().map(judge).collect();
    let endpoints = impact.endpoints.iter().enumerate().map(|(at, affected)| {
        let entering = || judged.iter().filter(|(entered, _)| entered[at]);
        let cases = entering().filter_map(|(_, case)| Some(case.as_ref()?.id.clone())).collect();
        AffectedEndpoint { affected: affected.clone(), is_untested: entering().next().is_none(), cases }
    });
    Ok(Advice {
        endpoints: endpoints.collect(),
        cases: judged.into_iter().filter_map(|(_, case)| case).collect(),
        unanalysed: impact.unanalysed.clone(),
        known_cases: cases.len(),
    })
}

fn enters(recording: &Recording, affected: &Affected) -> bool {
    let handler = &affected.endpoint.handler;
    // A handler's parameters may be what has changed.
    let is_exact = affected.by_branch && !affected.is_removed;
    recording.methods.iter().any(|method| {
        *method.class == handler.class
            && *method.name == handler.method
            && (!is_exact || *method.descriptor == handler.descriptor)
    })
}

fn recommended(case: &Case, held: &Held, impact: &Impact) -> Option<Recommended> {
    let (mut by_branch, mut by_endpoint, mut needs_recording) = (None, None, false);
    for recording in case.recordings.values() {
        let ids = held.ids(&recording.classes);
        let (change, has_drifted) = (first_met(&held.changes, &ids), first_met(&held.drift, &ids).is_some());
        needs_recording |= change.is_some() || has_drifted;
        by_branch =
            by_branch.or(change.or_else(|| first_met(&held.included, &ids)).map(|trigger| (recording, trigger)));
        let start_up = &held.start_ups[&recording.background];
        let doubt = match () {
            _ if recording.has_gaps => Some("its recording has gaps"),
            _ if has_drifted => Some("it was recorded on other code"),
            _ if first_met(&held.changes, start_up).or(first_met(&held.included, start_up)).is_some() => {
                Some("the changed code runs at start-up too")
            }
            _ => None,
        };
        let mut entered = impact.endpoints.iter().filter(|affected| enters(recording, affected));
        by_endpoint = by_endpoint.or_else(|| {
            entered.find_map(|affected| match affected.by_branch {
                true => doubt.map(|doubt| (recording, affected, doubt)),
                false => Some((recording, affected, "no recorded branch can decide")),
            })
        });
    }
    let (reason, path) = match by_branch {
        Some((recording, trigger)) => (reason(trigger), path_from(case, recording, trigger, held)),
        None => {
            let (recording, affected, doubt) = by_endpoint?;
            let handler = &affected.endpoint.handler;
            let above = crate::tree::path_to(case, recording, |method, _| {
                *method.class == handler.class && *method.name == handler.method
            });
            let path = affected.path.iter().map(ToString::to_string).chain(above.into_iter().skip(1));
            (format!("it calls {}, and {doubt}", affected.endpoint.name), path.collect())
        }
    };
    let methods = case.recordings.values().flat_map(|recording| &recording.methods);
    let lines =
        methods.filter_map(|method| held.lines.get(&format!("{}.{}{}", method.class, method.name, method.descriptor)));
    let places: BTreeSet<Place> =
        lines.flat_map(|(source, lines)| lines.iter().map(|&line| Place { file: source.path.clone(), line })).collect();
    let (id, title) = (case.id.clone(), case.description.value.title.clone());
    Some(Recommended { id, title, reason, path, places: places.into_iter().collect(), needs_recording })
}

fn path_from(case: &Case, recording: &Recording, trigger: &Trigger, held: &Held) -> Vec<String> {
    let path = crate::tree::path_to(case, recording, |method, blocks| {
        let mut ids = bits::numbers(blocks).filter_map(|block| held.id(method.version, method.first_block + block));
        ids.any(|id| trigger.ids.contains(id))
    });
    // It did not run the code itself, but used what another request had made with it.
    if path.is_empty() { case.entries().into_iter().take(1).map(String::from).collect() } else { path }
}
