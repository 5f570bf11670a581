//! Cuts time into slices and sends each to the writer. Test threads never wait for the disk.

use crate::ffi::{Env, StaticField};
use crate::probes::Probes;
use crate::writer::Message;
use br_index::Input;
use br_index::journal::{Caller, Event, Observation};
use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

/// How long a JVM that is ending waits for a stalled disk.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(30);

/// Which results of a look-up are recorded.
#[derive(Clone, Copy)]
pub enum Recorded {
    Always,
    IfPresent,
    IfAbsent,
}

pub struct Recorder {
    pub probes: Probes,
    sender: Sender<Message>,
    /// What the current slice has already reported. Holding the lock keeps a slice's end and its marker together.
    reported: Mutex<FxHashSet<(Observation, Caller)>>,
    /// The runtime class's own list of that kind.
    pub reported_classes: OnceLock<StaticField>,
    pub writing: AtomicBool,
    spoilt: AtomicBool,
}

/// A small number for the current operating-system thread.
pub fn thread() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    thread_local!(static NUMBER: u32 = NEXT.fetch_add(1, Ordering::Relaxed));
    NUMBER.with(|number| *number)
}

impl Recorder {
    pub fn new() -> (Self, Receiver<Message>) {
        let (sender, receiver) = crossbeam_channel::unbounded();
        let (reported, reported_classes, writing, spoilt) = Default::default();
        (Self { probes: Probes::new(), sender, reported, reported_classes, writing, spoilt }, receiver)
    }

    pub fn post(&self, message: Message) {
        // The writer is gone only after it has warned.
        _ = self.sender.send(message);
    }

    pub fn send(&self, event: Event) {
        self.post(Message::Event(event));
    }

    /// Ends the current slice, and marks what begins or ends here.
    pub fn boundary(&self, env: Env, marker: Event) {
        let mut reported = self.reported.lock();
        reported.clear();
        self.send(Event::Clock(br_index::now_micros()));
        self.send(Event::Hits(self.probes.drain(env)));
        self.reported_classes.get().inspect(|field| env.set_static(field, None));
        self.send(marker);
    }

    fn is_news(&self, observation: &Observation, caller: &Caller) -> bool {
        self.reported.lock().insert((observation.clone(), caller.clone()))
    }

    pub fn observe(&self, observation: Observation, caller: Caller) {
        if self.is_news(&observation, &caller) {
            self.send(Event::Observed(observation, caller));
        }
    }

    pub fn deal(&self, observation: Observation, caller: Caller) {
        if self.is_news(&observation, &caller) {
            self.send(Event::Dealt(thread(), observation, caller));
        }
    }

    /// Reports a read of something that a test cannot change, so that the writer can measure it later.
    pub fn look_up(&self, input: Input, caller: Caller, when: Recorded) {
        if self.is_news(&Observation::Read(input.clone(), when as u64), &caller) {
            self.post(Message::Measure { input, caller, when });
        }
    }

    pub fn spoil(&self, cause: &str) {
        if !self.spoilt.swap(true, Ordering::Relaxed) {
            crate::warn(format_args!("the tests of this JVM are not recorded: {cause}"));
            self.send(Event::Spoilt(cause.into()));
        }
    }

    /// Waits until all that was sent is on disk, because a test JVM may end in `halt`.
    pub fn flush(&self) {
        if self.writing.load(Ordering::Acquire) {
            let (done, wait) = crossbeam_channel::bounded(1);
            self.post(Message::Flush(done));
            _ = wait.recv_timeout(FLUSH_TIMEOUT);
        }
    }
}
