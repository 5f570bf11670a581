//! Lets tests that call a traced service on this machine depend on that service's code, and not always run.
//!
//! While a task runs, the service reports every request. What each ran is then put into the test JVM's journal at the
//! time when it began, as if the service were a framework's context in that JVM.

use br_index::journal::{Caller, Event, Observation, ProjectClass, Scope};
use br_index::trace::{self, Claim, Shared, Span, Spool, WATCH};
use br_index::{Input, Store, World};
use br_records::{hits, library_calls::is_jdk};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::time::{Duration, Instant};

const ALIVE_MILLIS: u64 = 15_000;
/// A service that takes longer to answer is left alone, and its tests go on running always.
const PATIENCE: Duration = Duration::from_secs(2);
/// Longer than a service holds its spans back.
const QUIET: Duration = Duration::from_millis(200);

/// The services that report every request for as long as this lasts.
#[derive(Default)]
pub(super) struct Watch(Vec<(Spool, File)>);

/// What one service did meanwhile.
pub(super) struct Served {
    shared: Vec<Shared>,
    ports: BTreeSet<u16>,
    /// When each request began, with all that ran for it.
    requests: Vec<(u64, Vec<u32>)>,
    set_up: br_index::Digest,
}

impl Watch {
    pub fn begin(world: &World) -> Self {
        let library = std::env::var_os(trace::LIBRARY_VARIABLE)
            .map_or(Store::root(&world.project).join(trace::DEFAULT_LIBRARY), Into::into);
        let is_alive = |spool: &Spool| spool.instance().is_some_and(|it| it.seen + ALIVE_MILLIS > br_index::now());
        let watched = Spool::all(&library).into_iter().filter(is_alive).filter_map(|spool| {
            let lock = spool.watch().ok()?;
            awaits_report(&spool).then_some((spool, lock))
        });
        Self(watched.collect())
    }

    /// Only the services whose classes are those on the class path, and that lost nothing.
    pub fn end(self, world: &World) -> Vec<Served> {
        let served = |(spool, _lock): (Spool, File)| {
            std::thread::sleep(QUIET);
            let claim = Claim::of(spool.files(WATCH).pop()?).ok()?;
            let frames: Vec<_> = claim.frames.iter().map(|(_, spans)| spans.clone()).collect();
            claim.remove().ok().filter(|()| frames.iter().all(|spans| !spans.has_gaps))?;
            let shared = spool.shared().ok()?;
            let is_current = |class: &ProjectClass| {
                let name = br_classfile::ClassFile::parse(&class.bytes).map(|parsed| parsed.name.to_string());
                name.is_ok_and(|name| world.class_path().read_class(&name).as_ref() == Some(&class.bytes))
            };
            trace::classes(&shared).all(is_current).then_some(())?;
            Some(Served::of(shared, frames.into_iter().flat_map(|spans| spans.spans), world))
        };
        self.0.into_iter().filter_map(served).collect()
    }
}

fn awaits_report(spool: &Spool) -> bool {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if spool.instance().is_some_and(|instance| instance.is_watched) {
            return true;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    false
}

impl Served {
    fn of(shared: Vec<Shared>, spans: impl Iterator<Item = Span>, world: &World) -> Self {
        let (mut ports, mut requests) = (BTreeSet::new(), BTreeMap::<String, (u64, Vec<u32>)>::new());
        for span in spans {
            let (began, probes) = requests.entry(span.request).or_insert((span.at, vec![]));
            *began = span.at.min(*began);
            probes.extend(span.calls.iter().flat_map(|call| call.probes()));
            ports.insert(span.port);
        }
        let mut requests: Vec<_> = requests.into_values().collect();
        requests.sort();
        Self { shared, ports, requests, set_up: world.measure(&Input::ServiceSetUp) }
    }

    /// `number` tells this service from the others.
    pub fn splice(&self, number: usize, events: Vec<Event>) -> Vec<Event> {
        // No class has more probes than twice its bytes.
        let end = |event: &Event| match event {
            Event::ProjectClass(class) => class.id + 2 * class.bytes.len() as u32,
            Event::LibraryClass(class) => class.id + 1,
            _ => 0,
        };
        let first = events.iter().map(end).max().unwrap_or(0);
        let context = Scope::SpringContext(i32::MIN + number as i32);
        let (mut spliced, mut requests) = (vec![], self.requests.iter().peekable());
        for event in events {
            match event {
                Event::Begin(_) => spliced.extend([event].into_iter().chain(self.background(first, context))),
                Event::Clock(now) => {
                    while let Some((_, probes)) = requests.next_if(|(began, _)| *began <= now) {
                        spliced.push(hits(probes.iter().map(|probe| first + probe)));
                    }
                    spliced.push(event);
                }
                Event::Observed(Observation::Connected(port), caller)
                | Event::Dealt(_, Observation::Connected(port), caller)
                    if self.ports.contains(&port) =>
                {
                    spliced.push(Event::Observed(Observation::Used(context), caller));
                }
                _ => spliced.push(event),
            }
        }
        spliced
    }

    /// Start-up is the context's scope. The scope around it all keeps it from belonging to every test.
    fn background(&self, first: u32, context: Scope) -> Vec<Event> {
        let within = |scope, events: Vec<Event>| {
            [Event::ScopeEntered { thread: 0, scope }]
                .into_iter()
                .chain(events)
                .chain([Event::ScopeLeft { thread: 0, scope }])
        };
        let moved = |probes: &[u32]| vec![hits(probes.iter().map(|probe| first + probe))];
        let observed = |observation| vec![Event::Observed(observation, Caller::default())];
        let classes = trace::classes(&self.shared).map(|class| ProjectClass { id: first + class.id, ..class.clone() });
        let mut events: Vec<Event> = classes.map(Event::ProjectClass).collect();
        events.extend(within(context, observed(Observation::Read(Input::ServiceSetUp, self.set_up))));
        for (number, entry) in (u64::from(first) << 32..).zip(&self.shared) {
            match entry {
                Shared::ForeignType(name, described) if is_jdk(name) => {
                    events.push(Event::JdkType(name.clone(), described.clone()))
                }
                Shared::Class(_) | Shared::ForeignType(..) => {}
                Shared::StartUp(probes) => events.extend(within(context, moved(probes))),
                Shared::Met(peer) => events.extend(within(context, observed(Observation::Met(peer.clone())))),
                Shared::Initialiser(class, probes) => {
                    events.extend(within(Scope::Initialiser(first + class), moved(probes)))
                }
                Shared::Pioneer(probes) => events.extend(within(Scope::JdkCache(number), moved(probes))),
            }
        }
        within(Scope::Discovery(first.into()), events).collect()
    }
}
