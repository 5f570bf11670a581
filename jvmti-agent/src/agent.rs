//! The agent's state, and its answers to the JVM's class events.

use crate::classes::{Classes, describe_library};
use crate::ffi::{Env, Jvmti, MethodId, Object};
use crate::hooks;
use crate::instrument::{Probing, instrument};
use crate::origin::{Origin, Origins};
use crate::recorder::{Recorder, thread};
use crate::session::Session;
use crate::stack::{self, Frames};
use crate::test_events::Run;
use crate::writer::{self, Message};
use br_classfile::{ClassFile, Detail, ProbeLayout, digest};
use br_index::Name;
use br_index::journal::{Detailed, Event, ProjectClass, Scope};
use br_index::options::{Capture, Options};
use br_shim::RUNTIME;
use crossbeam_channel::Receiver;
use parking_lot::Mutex;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

pub struct Agent {
    pub jvmti: Jvmti,
    pub capture: Capture,
    pub recorder: Recorder,
    pub classes: Classes,
    pub frames: Frames,
    pub hooks: hooks::State,
    pub run: Mutex<Run>,
    origins: Origins,
    session: OnceLock<Session>,
    /// Waits here until there is a session to write for.
    messages: Mutex<Option<Receiver<Message>>>,
}

pub struct LoadingClass<'e> {
    pub name: Option<&'e str>,
    pub loader: Option<Object<'e>>,
    pub domain: Option<Object<'e>>,
    pub bytes: &'e [u8],
}

impl Agent {
    pub fn new(jvmti: Jvmti, options: Options) -> Result<Self, String> {
        let planned = options.plan.as_deref().map(Session::from_plan).transpose()?;
        let (recorder, messages) = Recorder::new();
        Ok(Self {
            jvmti,
            capture: options.capture,
            recorder,
            classes: Classes::default(),
            frames: Frames::default(),
            hooks: hooks::State::default(),
            run: Mutex::default(),
            origins: Origins::default(),
            session: planned.map_or_else(OnceLock::new, OnceLock::from),
            messages: Mutex::new(Some(messages)),
        })
    }

    pub fn start(&'static self, env: Env, enable_events: impl FnOnce() -> bool) {
        if self.session.get().is_some() {
            self.session(env);
        }
        let Some(runtime) = env.define_class(RUNTIME.name, None, RUNTIME.bytes) else {
            return self.recorder.spoil("this JVM refused the agent's runtime class");
        };
        // Linking a native method runs JDK code, so it is done before that code calls the method.
        env.call_static(runtime, c"hook", c"(Ljava/lang/Object;Ljava/lang/Object;I)Ljava/lang/Object;", [None, None]);
        hooks::note_properties(env);
        env.watch_memory();
        _ = env.static_field(runtime, c"reported").map(|field| self.recorder.reported_classes.set(field));
        if !enable_events() {
            return self.recorder.spoil("this JVM refused an event");
        }
        let mut early = self.jvmti.loaded_classes(env);
        early.retain(|&class| self.jvmti.class_name(class).is_some_and(|name| hooks::of_class(&name).next().is_some()));
        if !self.jvmti.retransform(&early) {
            self.recorder.spoil("this JVM refused to hook its own classes");
        }
    }

    /// The session, if it is known yet.
    pub fn current_session(&self) -> Option<&Session> {
        self.session.get()
    }

    /// Settles the session and starts the writer.
    pub fn session(&'static self, env: Env) -> &'static Session {
        let session = self.session.get().unwrap_or_else(|| {
            let by_hand = hooks::unobserved(|| Session::by_hand(env));
            self.session.get_or_init(|| by_hand)
        });
        if let Some(messages) = self.messages.lock().take() {
            let spawned = std::thread::Builder::new().name("br-select".into()).spawn(|| writer::run(session, messages));
            self.recorder.writing.store(spawned.is_ok(), Ordering::Release);
        }
        session
    }

    pub fn transform(&'static self, env: Env, loading: &LoadingClass) -> Option<Vec<u8>> {
        let origin = match loading.loader.zip(loading.domain) {
            _ if loading.name.is_some_and(stack::is_runner) => None,
            Some((loader, domain)) => hooks::unobserved(|| self.origins.of(self.jvmti, env, loader, domain)),
            None => None,
        };
        if origin.is_none() {
            hooks::of_class(loading.name?).next()?;
        }
        let rewritten = ClassFile::parse(loading.bytes).and_then(|class| match &origin {
            Some(origin) => self.probe(env, &class, loading.bytes, origin),
            None => instrument(&class, &Probing::None, self.capture).map(|(bytes, _)| Some(bytes)),
        });
        match rewritten {
            Ok(bytes) => bytes,
            // The JVM will refuse such bytes too; a test may be checking just that.
            Err(br_classfile::Error::NotAClass | br_classfile::Error::Truncated) => None,
            Err(error) => {
                self.recorder.spoil(&format!("cannot rewrite {}: {error}", loading.name.unwrap_or("a class")));
                None
            }
        }
    }

    fn probe(
        &'static self,
        env: Env,
        class: &ClassFile,
        bytes: &[u8],
        origin: &Arc<Origin>,
    ) -> br_classfile::Result<Option<Vec<u8>>> {
        // Until the test framework or a folder's class shows up, the runner may still be setting the class path.
        let is_settled = self.session.get().is_some() || stack::is_framework(&class.name) || origin.path.is_dir();
        let session = is_settled.then(|| self.session(env)).filter(|session| origin.is_project(session));
        let key = (origin.number, digest(bytes));
        let known = self.classes.known(key.0, key.1);
        let allocate = |count| {
            let id = known.or_else(|| self.recorder.probes.allocate(env, count));
            id.ok_or(br_classfile::Error::Overflow("JVM's memory for probes"))
        };
        let Some(session) = session else {
            let id = allocate(1)?;
            let (rewritten, shortfall) = instrument(class, &Probing::Library { id }, self.capture)?;
            if shortfall.unhooked {
                return Err(br_classfile::Error::Overflow("code for a hook"));
            }
            self.classes.register(class, key, id, None);
            if known.is_none() {
                let described = describe_library(class, id, origin.number, !shortfall.blind.is_empty());
                self.recorder.post(Message::Library(described, origin.clone()));
            }
            return Ok(Some(rewritten));
        };

        // Another agent may have changed the bytes already, and records must name the class as it is on disk.
        let stored = std::fs::read(origin.path.join(format!("{}.class", class.name))).ok();
        let Some(stored) = stored.or_else(|| session.world.class_path().read_class(&class.name)) else {
            return Ok(None);
        };
        let reread = (stored != bytes).then(|| ClassFile::parse(&stored)).transpose()?;
        let on_disk = reread.as_ref().unwrap_or(class);
        let is_test = origin.holds_tests(session);
        let layout = if is_test { ProbeLayout::of(on_disk)? } else { ProbeLayout::detailed(on_disk, class)? };
        let id = allocate(1 + layout.probe_count())?;
        let (rewritten, shortfall) =
            instrument(class, &Probing::Project { id, on_disk, layout: &layout }, self.capture)?;
        let methods = on_disk.methods.iter().zip(&layout.methods).filter(|(_, blocks)| !blocks.is_empty());
        let methods =
            methods.map(|(m, blocks)| (Name::from(&*m.name), Name::from(&*m.descriptor), id + 1 + blocks.start));
        self.classes.register(class, key, id, Some(methods.collect()));
        if known.is_none() {
            let (coarse, blind) = (shortfall.coarse, shortfall.blind);
            self.recorder.send(Event::ProjectClass(ProjectClass { id, bytes: stored.clone(), coarse, blind }));
            if !is_test {
                let (probes, under_jacoco) = (layout.probe_count(), layout.detail == Detail::Returns);
                self.recorder.send(Event::Detailed(Detailed { id, probes, under_jacoco, rough: shortfall.rough }));
            }
        }
        Ok(Some(rewritten))
    }

    pub fn class_loaded(&self, env: Env, class: Object) {
        if self.jvmti.class_loader(env, class).is_some() {
            self.classes.identify(self.jvmti, class);
        }
    }

    /// The selector needs the JDK's methods to tell whether a new method overrides one.
    pub fn class_prepared(&self, env: Env, class: Object) {
        if self.classes.of(self.jvmti, class).is_some_and(|tracked| tracked.methods.is_some()) {
            for (name, described) in self.classes.new_jdk_types(self.jvmti, env, class).unwrap_or_default() {
                self.recorder.send(Event::JdkType(name, described));
            }
        }
    }

    pub fn method_entered(&self, env: Env, method: MethodId) {
        if let Some(probe) = self.frames.get(self, env, method).probe {
            self.recorder.probes.fire(env, probe);
        }
    }

    pub fn initialiser(&self, env: Env, class_id: i32) {
        let thread = thread();
        let marker = match u32::try_from(class_id) {
            Ok(id) => Event::ScopeEntered { thread, scope: Scope::Initialiser(id) },
            Err(_) => Event::ScopeLeft { thread, scope: Scope::Initialiser(!class_id as u32) },
        };
        self.recorder.boundary(env, marker);
    }
}
