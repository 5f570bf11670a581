//! Calls spliced into the JDK and into frameworks, at Java level so that they hold across JDK versions. Each topic's
//! file has a table of the methods that it hooks, and the handlers.

mod environment;
mod files;
mod frameworks;
mod junit4;
mod loading;
mod peers;
mod reflection;
mod stamps;
mod testng;

pub use environment::note_properties;
pub use peers::{CONNECT, SOCKETS, program, server};

use crate::agent::Agent;
use crate::bridge::Bridges;
use crate::ffi::{Env, Object};
use crate::instrument::with_operand;
use crate::stack::{self, Depth, Stack};
use br_classfile::opcode::*;
use br_classfile::{Code, Insertion, MemberInfo, Place, Rewriter};
use br_shim::RUNTIME;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub struct State {
    defaults: environment::Defaults,
    properties: environment::Properties,
    files: files::Files,
    sockets: peers::Sockets,
    bridges: Bridges,
    discovering: AtomicBool,
}

impl State {
    /// Whether the test framework has begun its work.
    fn discovering(&self) -> bool {
        self.discovering.load(Ordering::Relaxed)
    }
}

/// What a hook passes to its handler. It must be an object.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// A local variable slot: 0 is `this`, or a static method's first parameter.
    Slot(u8),
    Null,
    /// The value being returned, which the handler may replace if its type is an interface.
    Result,
    /// The value being returned, which stays as it is.
    Copy,
}
use Value::{Null, Slot};

#[derive(Clone, Copy, PartialEq)]
enum When {
    Entry,
    Return,
}

type Handler = for<'e> fn(&Call<'e>) -> Option<Object<'e>>;

/// One row of a table: some methods of some classes.
struct Row {
    /// `*` stands for the instance methods of any class that is rewritten.
    classes: &'static [&'static str],
    /// Names, each with as much of its descriptor as it takes to tell overloads apart.
    methods: &'static [&'static str],
    when: When,
    values: [Value; 2],
    /// The method of the runtime class that is called.
    via: &'static str,
    handler: Handler,
}

impl Row {
    const fn entry(classes: &'static [&str], methods: &'static [&str], values: [Value; 2], handler: Handler) -> Self {
        Self { classes, methods, when: When::Entry, values, via: "hook", handler }
    }

    const fn exit(classes: &'static [&str], methods: &'static [&str], values: [Value; 2], handler: Handler) -> Self {
        Self { when: When::Return, ..Self::entry(classes, methods, values, handler) }
    }

    const fn via(self, via: &'static str) -> Self {
        Self { via, ..self }
    }
}

pub struct Hook {
    number: u16,
    row: &'static Row,
}

static ROWS: LazyLock<Vec<&Row>> = LazyLock::new(|| {
    let tables = [
        environment::ROWS,
        files::ROWS,
        frameworks::ROWS,
        junit4::ROWS,
        loading::ROWS,
        peers::ROWS,
        reflection::ROWS,
        stamps::ROWS,
        testng::ROWS,
    ];
    tables.into_iter().flatten().collect()
});

pub fn of_class(name: &str) -> impl Iterator<Item = &'static Hook> + use<> {
    static BY_CLASS: LazyLock<FxHashMap<&str, Vec<Hook>>> = LazyLock::new(|| {
        let mut by_class: FxHashMap<&str, Vec<Hook>> = FxHashMap::default();
        // Number 0 does nothing, for the call that links the native method.
        for (number, &row) in (1..).zip(ROWS.iter()) {
            row.classes.iter().for_each(|class| by_class.entry(class).or_default().push(Hook { number, row }));
        }
        by_class
    });
    BY_CLASS.get(name).into_iter().flatten()
}

impl Hook {
    pub fn applies_to(&self, method: &MemberInfo) -> bool {
        self.row.methods.iter().any(|pattern| {
            let (name, descriptor) = pattern.split_at(pattern.find('(').unwrap_or(pattern.len()));
            method.name == name && method.descriptor.starts_with(descriptor)
        })
    }

    pub fn insertions(&self, rewriter: &mut Rewriter, code: &Code) -> br_classfile::Result<Vec<Insertion>> {
        let Row { when, values, via, .. } = *self.row;
        let mut call = vec![];
        for value in values {
            match value {
                Slot(slot) => call.extend([ALOAD, slot]),
                Null => call.push(ACONST_NULL),
                Value::Copy => call.push(DUP),
                Value::Result => {}
            }
        }
        let target = rewriter.method(RUNTIME.name, via, "(Ljava/lang/Object;Ljava/lang/Object;I)Ljava/lang/Object;")?;
        call.extend([with_operand(SIPUSH, self.number), with_operand(INVOKESTATIC, target)].concat());
        call.extend((values[0] != Value::Result).then_some(POP));
        let places = if when == When::Entry { vec![Place::Entry] } else { code.returns().map(Place::Before).collect() };
        Ok(places.into_iter().map(|place| Insertion { place, code: call[..].into() }).collect())
    }
}

/// One firing of a hook.
struct Call<'e> {
    agent: &'static Agent,
    env: Env<'e>,
    first: Option<Object<'e>>,
    second: Option<Object<'e>>,
    hook: i32,
    /// How many frames of the stack are the runtime class's.
    own_frames: usize,
}

impl Call<'_> {
    fn stack(&self, depth: Depth) -> Option<Stack> {
        stack::current(self.agent, self.env, self.hook, self.own_frames, depth)
    }

    /// `value` must be a `String`.
    fn string(&self, value: Option<Object>) -> Option<String> {
        Some(self.env.string(value?))
    }

    fn text(&self, value: Option<Object>) -> Option<String> {
        self.env.to_text(value?)
    }
}

thread_local!(static BUSY: Cell<bool> = const { Cell::new(false) });

/// Runs the agent's own Java calls with the hooks off.
pub fn unobserved<T>(work: impl FnOnce() -> T) -> T {
    with_busy(true, work)
}

/// Turns the hooks on again within a handler.
pub fn observed<T>(work: impl FnOnce() -> T) -> T {
    with_busy(false, work)
}

fn with_busy<T>(is_busy: bool, work: impl FnOnce() -> T) -> T {
    let was_busy = BUSY.replace(is_busy);
    let result = work();
    BUSY.set(was_busy);
    result
}

pub fn dispatch<'e>(
    agent: &'static Agent,
    env: Env<'e>,
    number: i32,
    first: Option<Object<'e>>,
    second: Option<Object<'e>>,
) -> Option<Object<'e>> {
    let row = ROWS.get(usize::try_from(number - 1).ok()?).filter(|_| !BUSY.get())?;
    let own_frames = if row.via == "hook" { 1 } else { 2 };
    unobserved(|| (row.handler)(&Call { agent, env, first, second, hook: number, own_frames }))
}
