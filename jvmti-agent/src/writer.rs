//! The one thread that writes the journal. It also takes the measures that can wait.

use crate::origin::Origin;
use crate::recorder::Recorded;
use crate::session::Session;
use br_index::format::{self, Effort};
use br_index::journal::{Caller, Event, LibraryClass, Observation};
use br_index::{ABSENT, Digest, FileView, Input, Millis, Setting, Store};
use crossbeam_channel::{Receiver, Sender};
use rustc_hash::FxHashMap;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

/// Messages gather for this long, so that sending one rarely has to wake the thread.
const GATHER: Duration = Duration::from_millis(4);

pub enum Message {
    Event(Event),
    Measure { input: Input, caller: Caller, when: Recorded },
    Library(LibraryClass, Arc<Origin>),
    Flush(Sender<()>),
}

struct Writer<'s> {
    session: &'s Session,
    measures: FxHashMap<Input, (Option<Millis>, Digest)>,
}

pub fn run(session: &Session, messages: Receiver<Message>) {
    if let Err(error) = (Writer { session, measures: FxHashMap::default() }).write(&messages) {
        crate::warn(format_args!("the tests of this JVM are not recorded: {error}"));
    }
}

impl Writer<'_> {
    fn write(&mut self, messages: &Receiver<Message>) -> Result<(), Box<dyn std::error::Error>> {
        let world = &self.session.world;
        let store = match &self.session.journals {
            Some(folder) => Store::at(folder.clone()),
            None => Store::of_task(&world.project, &world.context.task)?,
        };
        let mut file = store.new_journal(&world.context)?;
        let mut context = world.context.clone();
        if context.filters.is_none() {
            (context.outlines, context.sources) = world.snapshots();
        }
        let mut batch = vec![Event::Begin(Box::new(context))];
        for setting in [Setting::Jdk, Setting::Flags, Setting::Runner, Setting::Locale, Setting::Modules] {
            let caller = Caller { jdk: true, ..Caller::default() };
            batch.extend(self.event(Message::Measure {
                input: Input::Setting(setting),
                caller,
                when: Recorded::Always,
            }));
        }
        while let Ok(first) = messages.recv() {
            let mut waiting = None;
            for message in [first].into_iter().chain(messages.try_iter().take(10_000)) {
                match message {
                    Message::Flush(done) => waiting = Some(done),
                    message => batch.extend(self.event(message)),
                }
                if waiting.is_some() {
                    break;
                }
            }
            file.write_all(&format::encode(&std::mem::take(&mut batch), Effort::Fast))?;
            if waiting.is_none() && messages.is_empty() {
                std::thread::sleep(GATHER);
            }
        }
        Ok(())
    }

    fn event(&mut self, message: Message) -> Option<Event> {
        match message {
            Message::Event(event) => Some(event),
            Message::Measure { input, caller, when } => {
                let (input, digest) = self.measure(input);
                let counts = match when {
                    Recorded::Always => true,
                    Recorded::IfPresent => digest != ABSENT,
                    Recorded::IfAbsent => digest == ABSENT,
                };
                counts.then_some(Event::Observed(Observation::Read(input, digest), caller))
            }
            Message::Library(mut class, origin) => {
                class.input = self.library_input(&class, &origin).map(|input| self.measure(input));
                // A generated class borrows the origin of another, and is in no file.
                class.input.take_if(|(_, digest)| *digest == ABSENT);
                Some(Event::LibraryClass(class))
            }
            Message::Flush(_) => None,
        }
    }

    fn library_input(&self, class: &LibraryClass, origin: &Origin) -> Option<Input> {
        if origin.is_on_class_path(self.session) {
            return Some(Input::Class(class.name.clone()));
        }
        let file = match origin.path.is_dir() {
            true => origin.path.join(format!("{}.class", class.name)),
            // The runner adds its own jars to the JVM's class path, and its version stands for them.
            false if origin.by_system_loader => return None,
            false => origin.path.clone(),
        };
        Some(Input::File(self.session.world.project.portable(&file), FileView::Content))
    }

    fn measure(&mut self, input: Input) -> (Input, Digest) {
        let world = &self.session.world;
        // An IDE or another build may replace a resource between two tests.
        let changed = match &input {
            Input::Resource(name) | Input::Resources(name) | Input::Entry(name, _) => {
                world.class_path().changed_at(name)
            }
            _ => None,
        };
        if let Some(&(_, digest)) = self.measures.get(&input).filter(|(known, _)| *known == changed) {
            return (input, digest);
        }
        let digest = world.measure(&input);
        self.measures.insert(input.clone(), (changed, digest));
        (input, digest)
    }
}
