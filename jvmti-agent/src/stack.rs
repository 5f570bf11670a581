//! Works out from the stack on whose behalf the JDK is doing something. The JVM charges for each frame that it hands
//! over or passes, so as few are asked for as can be.

mod frames;

pub use frames::{BURSTS, Frames, is_framework, is_runner};

use crate::agent::Agent;
use crate::ffi::{Env, MethodId};
use br_index::journal::Caller;
use frames::{Frame, Role};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

const MAX_FRAMES: usize = 1024;

#[derive(Clone, Default)]
pub struct Stack {
    pub caller: Caller,
    /// A class loader, or the JVM's own one, is doing this to find a class or resource.
    pub loader: bool,
    pub system_loader: bool,
    /// A `jar:` or a `file:` URL is being opened.
    pub jar_url: bool,
    pub file_url: bool,
    /// A service provider is being looked for.
    pub service: bool,
    /// The first word of the variables and properties that the caller can use, if it is copying them all.
    pub binds: Option<&'static str>,
    pub scanner: bool,
    pub appender: bool,
    /// The nearest code outside the JDK is Spring's.
    pub spring: bool,
    /// The nearest code outside the JDK calls class loaders itself.
    pub loads_by_name: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Depth {
    /// Like `Nearest`, but no further than the JVM's own class loader.
    Loader,
    /// As far as the first frame outside the JDK.
    Nearest,
    /// On through libraries, as far as the project or the test framework.
    Project,
}

#[derive(Default)]
struct Memory {
    /// How many frames each hook needed the last few times, which is the best guess for the next.
    needed: FxHashMap<(i32, Depth), [usize; 4]>,
    /// What lies outside the one of [`BURSTS`] that is running.
    outside: Option<(MethodId, Option<Stack>)>,
}

thread_local!(static MEMORY: RefCell<Memory> = RefCell::default());

/// One of [`BURSTS`] begins or ends on this thread.
pub fn forget() {
    MEMORY.with_borrow_mut(|memory| memory.outside = None);
}

/// Passes over the innermost `skip` frames. `None` when a runner is the caller.
pub fn current(agent: &Agent, env: Env, hook: i32, skip: usize, depth: Depth) -> Option<Stack> {
    MEMORY.with_borrow_mut(|memory| {
        let (mut stack, needed) = (Stack::default(), memory.needed.entry((hook, depth)).or_default());
        let guess = needed.iter().copied().fold(1, usize::max);
        needed.rotate_right(1);
        for (walked, method) in (1..).zip(methods(agent, skip, guess)) {
            let frame = agent.frames.get(agent, env, method);
            let is_burst = frame.is_burst;
            needed[0] = walked;
            if !stack.add(frame, depth)? {
                break;
            }
            if is_burst && !stack.caller.libraries.is_empty() {
                memory.outside.take_if(|(known, _)| *known != method);
                let (_, outside) = memory.outside.get_or_insert_with(|| (method, outside(agent, env, skip + walked)));
                stack.continue_with(outside.as_ref()?);
                break;
            }
        }
        Some(stack)
    })
}

/// Fetches `guess` frames, and then ever more as they are used up.
fn methods(agent: &Agent, skip: usize, guess: usize) -> impl Iterator<Item = MethodId> {
    let next = |&(_, end): &(usize, usize)| (end < MAX_FRAMES).then(|| (end, MAX_FRAMES.min(end * 4 + 8)));
    let pieces = std::iter::successors(Some((0, guess)), next);
    let pieces = pieces.map(move |(start, end)| agent.jvmti.stack(skip + start, end - start));
    pieces.take_while(|piece| piece.len() > 0).flatten()
}

fn outside(agent: &Agent, env: Env, skip: usize) -> Option<Stack> {
    let mut stack = Stack::default();
    for method in agent.jvmti.stack(skip, MAX_FRAMES) {
        if !stack.add(agent.frames.get(agent, env, method), Depth::Project)? {
            break;
        }
    }
    Some(stack)
}

impl Stack {
    /// Takes in the next frame outwards, and says whether to go on. `None` if it is a runner's.
    fn add(&mut self, frame: Frame, depth: Depth) -> Option<bool> {
        let in_jdk = self.caller.libraries.is_empty();
        self.loads_by_name |= in_jdk && frame.loads_by_name;
        self.appender |= frame.is_appender;
        self.binds = self.binds.or(frame.binds);
        match frame.role {
            Role::Runner => return None,
            Role::Framework => {
                self.caller.framework = in_jdk;
                return Some(false);
            }
            Role::Project(id, name) => {
                self.caller.project = Some((id, name));
                return Some(false);
            }
            Role::Library { id, scanner, spring } => {
                self.scanner |= scanner;
                self.spring |= in_jdk && spring;
                self.add_library(id);
                return Some(depth == Depth::Project);
            }
            Role::Keeping => self.caller.jdk |= in_jdk,
            Role::FileUrl => self.file_url |= in_jdk,
            Role::ServiceLoader => self.service |= in_jdk,
            Role::JarUrl => self.jar_url |= in_jdk,
            Role::Loader { system } => {
                self.loader |= in_jdk;
                self.system_loader |= in_jdk && system;
                return Some(!self.system_loader || depth != Depth::Loader);
            }
            Role::Passing => {}
        }
        Some(true)
    }

    fn add_library(&mut self, id: u32) {
        if !self.caller.libraries.contains(&id) {
            self.caller.libraries.push(id);
        }
    }

    /// Takes in all that still counts beyond a library's frame.
    fn continue_with(&mut self, outside: &Self) {
        self.appender |= outside.appender;
        self.scanner |= outside.scanner;
        self.binds = self.binds.or(outside.binds);
        self.caller.project.clone_from(&outside.caller.project);
        outside.caller.libraries.iter().for_each(|&id| self.add_library(id));
    }
}
