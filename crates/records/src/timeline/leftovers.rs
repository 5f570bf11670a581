//! Files, system properties and listening ports that one test leaves for another. The later test inherits the whole
//! record of the one that left them.

use br_index::journal::{Caller, Observation};
use br_index::{FileView, Input, Name, Peer};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Leftovers {
    /// The windows that wrote each path, and those that wrote directly inside each folder.
    files: FxHashMap<String, Vec<usize>>,
    folders: FxHashMap<String, Vec<usize>>,
    properties: FxHashMap<String, Vec<usize>>,
    /// The keys that a library or the JDK set last, which it does for itself.
    internal_properties: FxHashSet<String>,
    bulk_properties: Vec<usize>,
    ports: FxHashMap<u16, Vec<usize>>,
    /// The JVM's defaults that are not what they were. Any code can read them unseen.
    pub defaults: FxHashMap<Name, Vec<usize>>,
}

impl Leftovers {
    /// Whether what an observation reads, if a test left it, is a value that the test chose.
    pub fn is_setting(&self, observation: &Observation) -> bool {
        match observation {
            Observation::Read(Input::Property(key), _) => !self.internal_properties.contains(key),
            Observation::Read(Input::File(_, view), _) => *view == FileView::Content,
            _ => false,
        }
    }

    /// Returns what remains to be recorded of an observation by `owners`, and the other windows that it depends on.
    pub fn resolve(
        &mut self,
        observation: Observation,
        caller: &Caller,
        owners: &[usize],
    ) -> (Option<Observation>, Vec<usize>) {
        let add = |writers: &mut Vec<usize>| {
            let new: Vec<_> = owners.iter().filter(|owner| !writers.contains(owner)).collect();
            writers.extend(new);
        };
        let (keep, mut makers) = match &observation {
            Observation::Wrote(Input::File(path, _)) => {
                add(self.files.entry(path.clone()).or_default());
                add(self.folders.entry(parent(path).unwrap_or(".").into()).or_default());
                (false, vec![])
            }
            Observation::Wrote(Input::Property(key)) => {
                self.properties.insert(key.clone(), owners.into());
                match caller.is_direct() {
                    true => self.internal_properties.remove(key),
                    false => self.internal_properties.insert(key.clone()),
                };
                (false, vec![])
            }
            Observation::SetDefault { name, is_original } => {
                self.defaults.insert(name.clone(), if *is_original { vec![] } else { owners.into() });
                (false, vec![])
            }
            Observation::Wrote(Input::AllProperties) => {
                add(&mut self.bulk_properties);
                (false, vec![])
            }
            Observation::Listened(port) => {
                self.ports.insert(*port, owners.into());
                (false, vec![])
            }
            Observation::Read(Input::File(path, view), _) => {
                let written =
                    std::iter::successors(Some(&**path), |path| parent(path)).find_map(|up| self.files.get(up));
                let filled = self.folders.get(path).filter(|_| *view == FileView::Listing);
                (written.is_none(), written.into_iter().chain(filled).flatten().copied().collect())
            }
            // Alone, the test would have seen the build's own value, so the read stays.
            Observation::Read(Input::Property(key), _) => {
                (true, self.properties.get(key).unwrap_or(&self.bulk_properties).clone())
            }
            Observation::Connected(port) => match self.ports.get(port) {
                Some(listeners) => (false, listeners.clone()),
                None => return (Some(Observation::Met(Peer::Server(format!("localhost:{port}")))), vec![]),
            },
            _ => (true, vec![]),
        };
        // Who wrote it last has most likely written it whole.
        if makers.last().is_some_and(|last| owners == [*last])
            && !matches!(observation, Observation::Read(Input::File(_, FileView::Listing), _))
        {
            makers.clear();
        }
        (keep.then_some(observation), makers)
    }
}

fn parent(path: &str) -> Option<&str> {
    path.rsplit_once('/').map(|(parent, _)| parent)
}
