//! Turns the spans that wait in the spool into recordings.

mod inherit;

use crate::case::{Background, MethodName, Recording, Used};
use crate::library::Library;
use anyhow::{Context, Result};
use br_classfile::Class;
use br_index::format::{self, Effort};
use br_index::journal::ProjectClass;
use br_index::trace::{self, Claim, Instance, Shared, Span, Spans, Spool, Take};
use br_index::{Digest, bits};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// After this long with no sign of life, an instance's folder goes, with any take that was never finished.
const FORGOTTEN_MILLIS: u64 = 7 * 24 * 60 * 60 * 1000;

/// The classes of one running instance, by id.
struct Loaded<'l>(BTreeMap<u32, (&'l ProjectClass, Digest, Class)>);

impl Library {
    /// Collects the takes with one name from every instance. Those with no name were tagged by other means, and can
    /// be collected at any time. Returns the cases that they were of.
    pub fn collect(&self, take: &str) -> Result<BTreeSet<String>> {
        let (_lock, mut collected) = (self.lock("collecting")?, BTreeSet::new());
        for spool in Spool::all(&self.folder) {
            let Some(instance) = spool.instance() else { continue };
            let cannot = || format!("cannot collect the traces of {} ({})", instance.service, instance.name);
            // In chunks, because each claim is an open file.
            for files in spool.files(take).chunks(200) {
                let claims =
                    files.iter().cloned().map(Claim::of).collect::<Result<Vec<_>, _>>().with_context(cannot)?;
                let mut takes: BTreeMap<Take, Spans> = BTreeMap::new();
                for (take, more) in claims.iter().flat_map(|claim| &claim.frames) {
                    let all = takes.entry(take.clone()).or_default();
                    all.spans.extend(more.spans.iter().cloned());
                    all.has_gaps |= more.has_gaps;
                }
                takes.retain(|take, _| crate::Case::check_id(&take.case).is_ok());
                collected.extend(takes.keys().map(|take| take.case.clone()));
                self.record(&instance, &spool.shared().with_context(cannot)?, takes).with_context(cannot)?;
                claims.into_iter().try_for_each(Claim::remove)?;
            }
            if take.is_empty() && instance.seen.saturating_add(FORGOTTEN_MILLIS) < br_index::now() {
                spool.remove()?;
            }
        }
        Ok(collected)
    }

    /// Drops a take that is not to be kept.
    pub fn discard(&self, take: &str) -> Result<()> {
        let files = Spool::all(&self.folder).into_iter().flat_map(|spool| spool.files(take));
        Ok(files.into_iter().try_for_each(|file| Claim::of(file)?.remove())?)
    }

    fn record(&self, instance: &Instance, shared: &[Shared], takes: BTreeMap<Take, Spans>) -> Result<()> {
        let loaded = Loaded::of(shared)?;
        let executed =
            |spans: &Spans| spans.spans.iter().flat_map(|span| &span.calls).flat_map(|call| call.probes()).collect();
        let executed: Vec<BTreeSet<u32>> = takes.values().map(executed).collect();
        let (start_up, records) = inherit::records(shared, &executed)?;
        let foreign_types = shared.iter().filter_map(|entry| match entry {
            Shared::ForeignType(name, described) => Some((name.clone(), described.clone())),
            _ => None,
        });
        let background = Background { foreign_types: foreign_types.collect(), start_up };
        let versions: FxHashSet<&Digest> =
            records.iter().chain([&background.start_up]).flat_map(BTreeMap::keys).collect();
        for (class, ..) in loaded.0.values().filter(|(_, version, _)| versions.contains(version)) {
            self.add_blob(&class.bytes)?;
        }
        let background = self.add_blob(&format::encode(&background, Effort::Compact))?;
        for ((Take { case, take }, Spans { mut spans, has_gaps }), classes) in takes.into_iter().zip(records) {
            // A batch whose answer was lost comes twice.
            let mut seen = FxHashSet::default();
            spans.retain(|span| seen.insert(span.id));
            let methods =
                loaded.name_methods(&mut spans).context("they name a class that the service never reported")?;
            let (at, build) = (br_index::now(), instance.build.clone());
            let recording = Recording { take, at, build, has_gaps, background, classes, methods, spans };
            self.update(&case, |case| case.recordings.entry(instance.service.clone()).or_default().update(recording))?;
        }
        Ok(())
    }
}

impl<'l> Loaded<'l> {
    fn of(shared: &'l [Shared]) -> Result<Self> {
        let parse = |class: &'l ProjectClass| {
            Ok((class.id, (class, br_classfile::digest(&class.bytes), Class::parse(&class.bytes)?)))
        };
        Ok(Self(trace::classes(shared).map(parse).collect::<Result<_>>()?))
    }

    /// Has each call name its method by a position in the result.
    fn name_methods(&self, spans: &mut [Span]) -> Option<Vec<MethodName>> {
        let (mut methods, mut positions) = (vec![], FxHashMap::default());
        for call in spans.iter_mut().flat_map(|span| &mut span.calls) {
            let position = *positions.entry(call.method).or_insert(methods.len());
            if position == methods.len() {
                let (id, (_, version, class)) = self.0.range(..call.method).next_back()?;
                let first_block = call.method - id - 1;
                let method = class.methods.iter().find(|method| method.blocks.contains(&first_block))?;
                let (name, descriptor) = (method.name.clone(), method.descriptor.clone());
                methods.push(MethodName {
                    class: class.name.clone(),
                    name,
                    descriptor,
                    version: *version,
                    first_block,
                });
            }
            call.method = position as u32;
        }
        Some(methods)
    }
}

impl Used {
    fn mark(&mut self, block: u32, is_executed: bool) {
        bits::set(if is_executed { &mut self.executed } else { &mut self.inherited }, block);
    }
}
