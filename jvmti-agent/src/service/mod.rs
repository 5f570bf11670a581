//! The agent in a running service. Probes in a shared array cannot tell requests apart, so each method of the
//! application fetches the probes of the request at hand when it is entered.

mod application;
mod baggage;
mod carriers;
mod hooks;
mod outbox;
mod probing;
mod sender;

pub use carriers::tag;

use crate::agent::LoadingClass;
use crate::classes::Classes;
use crate::ffi::{Env, Jvmti, Object};
use application::Application;
use baggage::Baggage;
use br_classfile::{ClassFile, ProbeLayout, digest};
use br_index::bits;
use br_index::journal::ProjectClass;
use br_index::options::ServiceOptions;
use br_index::trace::{Call, Shared, Span, Spans, WATCH};
use br_shim::SERVICE_RUNTIME;
use outbox::Outbox;
use parking_lot::Mutex;
use sender::Sender;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

// The kinds of span in `BrSelectSpan.java`.
const INITIALISER: i32 = -1;
const START_UP: i32 = -2;

pub struct Service {
    pub jvmti: Jvmti,
    options: ServiceOptions,
    application: OnceLock<Application>,
    sender: OnceLock<Sender>,
    classes: Classes,
    probes: AtomicU32,
    outbox: Mutex<Outbox>,
}

/// What `BrSelectSpan.finish` reports.
pub struct Finished<'e> {
    pub kind: i32,
    pub baggage: Option<String>,
    pub id: u64,
    pub cause: Option<(u64, u32)>,
    pub nanos: u64,
    pub request: Option<Object<'e>>,
    pub response: Option<Object<'e>>,
    pub shape: Vec<i32>,
    pub hits: Vec<u8>,
}

impl Service {
    pub fn new(jvmti: Jvmti, options: ServiceOptions) -> Self {
        let (application, sender, classes, probes, outbox) = Default::default();
        Self { jvmti, options, application, sender, classes, probes, outbox }
    }

    pub fn start(&'static self, env: Env, enable_events: impl FnOnce() -> bool) -> Result<(), String> {
        for class in SERVICE_RUNTIME {
            env.define_class(class.name, None, class.bytes).ok_or("this JVM refused the agent's runtime classes")?;
        }
        let application = Application::of(env, &self.options.packages).ok_or("the agent's runtime did not start")?;
        let sender = Sender::new(&self.options, application.build.clone())?;
        let (_, sender) = (self.application.set(application), self.sender.get_or_init(|| sender));
        std::thread::Builder::new()
            .name("br-select".into())
            .spawn(|| sender.run(&self.outbox))
            .map_err(|error| error.to_string())?;
        let mut early = enable_events().then(|| self.jvmti.loaded_classes(env)).ok_or("this JVM refused an event")?;
        early.retain(|&class| self.jvmti.class_name(class).is_some_and(|name| hooks::has_any(&name)));
        self.jvmti.retransform(&early).then_some(()).ok_or_else(|| "this JVM refused to hook its own classes".into())
    }

    pub fn stop(&self) {
        self.sender.get().inspect(|sender| _ = sender.send(&self.outbox));
    }

    pub fn transform(&self, env: Env, loading: &LoadingClass) -> Option<Vec<u8>> {
        let name = loading.name?;
        let rewritten = match hooks::has_any(name) {
            true => ClassFile::parse(loading.bytes).and_then(|class| hooks::splice(&class)),
            false => self.probe(loading.bytes, self.application.get()?.stored(self.jvmti, env, loading)?),
        };
        rewritten.inspect_err(|error| crate::warn(format_args!("{name} is not traced: {error}"))).ok()
    }

    fn probe(&self, bytes: &[u8], stored: Vec<u8>) -> br_classfile::Result<Vec<u8>> {
        let class = ClassFile::parse(bytes)?;
        let reread = (stored != bytes).then(|| ClassFile::parse(&stored)).transpose()?;
        let (on_disk, key) = (reread.as_ref().unwrap_or(&class), (0, digest(bytes)));
        let (layout, known) = (ProbeLayout::of(on_disk)?, self.classes.known(key.0, key.1));
        let id = known.unwrap_or_else(|| self.probes.fetch_add(1 + layout.block_count(), Ordering::Relaxed));
        let (rewritten, coarse, blind) = probing::splice(&class, on_disk, &layout, id)?;
        self.classes.register(&class, key, id, Some(vec![]));
        if known.is_none() {
            self.outbox.lock().share(Shared::Class(ProjectClass { id, bytes: stored.clone(), coarse, blind }));
        }
        Ok(rewritten)
    }

    /// The selector needs the methods of foreign supertypes to tell whether a new method overrides one.
    pub fn class_prepared(&self, env: Env, class: Object) {
        if self.classes.of(self.jvmti, class).is_some() {
            for (name, described) in self.classes.new_jdk_types(self.jvmti, env, class).unwrap_or_default() {
                self.outbox.lock().share(Shared::ForeignType(name, described));
            }
        }
    }

    pub fn class_loaded(&self, class: Object) {
        self.classes.identify(self.jvmti, class);
    }

    pub fn baggage_of(&self, env: Env, request: Object, hook: i32) -> Option<String> {
        let is_watched = self.sender.get()?.is_watched.load(Ordering::Relaxed);
        let baggage = carriers::baggage_of(env, request, hook, is_watched)?;
        // It goes to its case, though it may be a test's.
        if is_watched && baggage.take.take != WATCH {
            self.outbox.lock().put_back(Baggage::watched().take, Spans { spans: vec![], has_gaps: true });
        }
        Some(baggage.to_string())
    }

    /// `peer` is a socket's address, or the words of a command.
    pub fn met(&self, env: Env, peer: Object, hook: i32) -> Option<()> {
        let peer = match hooks::action(hook)? {
            hooks::Action::Spawn => crate::hooks::program(&env.string(env.first_element(peer)?)),
            _ => crate::hooks::server(&env.to_text(peer)?),
        };
        self.outbox.lock().share(Shared::Met(peer));
        Some(())
    }

    pub fn finished(&self, env: Env, span: Finished) {
        let (ended, mut hits) = (br_index::now_micros(), &span.hits[..]);
        let calls = span.shape.as_chunks().0.iter().map(|&[method, parent, count]| {
            let mut blocks = vec![];
            let own = hits.split_off(..count as usize).unwrap_or_default();
            (0..).zip(own).filter(|(_, hit)| **hit != 0).for_each(|(block, _)| bits::set(&mut blocks, block));
            Call { method: method as u32, parent: parent as u32, blocks }
        });
        let calls: Vec<Call> = calls.collect();
        let probes: Vec<u32> = calls.iter().flat_map(Call::probes).collect();
        match span.kind {
            START_UP => return self.outbox.lock().share(Shared::StartUp(probes)),
            INITIALISER => return self.outbox.lock().share_initialiser(probes),
            _ => self.outbox.lock().note(&probes),
        }
        let Some(baggage) = span.baggage.as_deref().and_then(Baggage::parse) else { return };
        if self.outbox.lock().wants(&baggage.take, &probes) {
            let (entry, status, port) =
                carriers::describe(env, span.kind, span.request, span.response).unwrap_or_default();
            let (id, cause, micros) = (span.id, span.cause.or(baggage.cause), span.nanos / 1000);
            let trace = carriers::open_telemetry_trace(env).unwrap_or(baggage.trace);
            let at = ended - micros;
            let span = Span { id, cause, request: baggage.request, trace, entry, status, port, at, micros, calls };
            self.outbox.lock().add(baggage.take, span);
        }
    }
}
