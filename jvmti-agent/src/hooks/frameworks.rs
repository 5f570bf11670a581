//! The JUnit Platform's entry points, and Spring's context cache.

use super::{Call, Null, Row, Slot, Value};
use crate::ffi::Object;
use crate::recorder::thread;
use crate::stack::{self, BURSTS};
use br_index::journal::{Event, Observation, Scope};
use br_shim::{Bridge, PLATFORM_BRIDGE};
use std::ffi::CStr;
use std::sync::atomic::Ordering;

const CONTEXT_CACHE: &[&str] = &["org/springframework/test/context/cache/DefaultCacheAwareContextLoaderDelegate"];
const SUITE: &[&str] = &["org/junit/platform/suite/engine/SuiteTestDescriptor"];
const TEST_KIT: &[&str] =
    &["org/junit/platform/testkit/engine/EngineTestKit", "org/junit/platform/testkit/engine/EngineTestKit$Builder"];
const KIT_RUNS: &[&str] = &["execute"];
const SINGLETONS: &[&str] = &["org/springframework/beans/factory/support/DefaultSingletonBeanRegistry"];
const MAKE_SINGLETON: &[&str] = &["getSingleton(Ljava/lang/String;Lorg/springframework/beans/factory/ObjectFactory;"];
const LOAD_CONTEXT: &[&str] = &["loadContextInternal", "loadContextInAotMode"];

pub(super) const ROWS: &[Row] = &[
    Row::exit(&["org/junit/platform/launcher/core/DefaultLauncher"], &["<init>"], [Slot(0), Null], |call| {
        call.bridge((PLATFORM_BRIDGE, c"attach"), call.first)
    }),
    Row::exit(
        &["org/junit/platform/launcher/core/DefaultDiscoveryRequest"],
        &["getPostDiscoveryFilters"],
        [Value::Result, Slot(0)],
        |call| call.bridge((PLATFORM_BRIDGE, c"addFilter"), call.second),
    ),
    // A test's instance is built and injected before the platform says that the test has started.
    Row::entry(&["org/junit/platform/engine/support/hierarchical/NodeTestTask"], &["execute()"], [Null, Null], prepare),
    // A test that runs an engine for itself, with no launcher.
    Row::entry(TEST_KIT, KIT_RUNS, [Null, Null], |call| {
        call.agent.run.lock().begin();
        None
    }),
    Row::exit(TEST_KIT, KIT_RUNS, [Null, Null], |call| {
        call.agent.run.lock().end(call.agent, call.env);
        None
    }),
    Row::entry(SUITE, &["discover"], [Slot(0), Null], |call| discovery(call, suite_class(call), true)),
    Row::exit(SUITE, &["discover"], [Slot(0), Null], |call| discovery(call, suite_class(call), false)),
    Row::entry(SINGLETONS, &["getSingleton(Ljava/lang/String;)"], [Slot(0), Slot(1)], |call| {
        call.agent.recorder.observe(Observation::Used(bean(call)?), Default::default());
        None
    }),
    Row::entry(SINGLETONS, MAKE_SINGLETON, [Slot(0), Slot(1)], |call| {
        boundary(call, Event::ScopeEntered { thread: thread(), scope: bean(call)? })
    }),
    Row::exit(SINGLETONS, MAKE_SINGLETON, [Slot(0), Slot(1)], |call| {
        boundary(call, Event::ScopeLeft { thread: thread(), scope: bean(call)? })
    }),
    Row::entry(BURSTS.0, BURSTS.1, [Null, Null], forget_stack),
    Row::exit(BURSTS.0, BURSTS.1, [Null, Null], forget_stack),
    Row::entry(CONTEXT_CACHE, &["loadContext"], [Slot(1), Null], |call| {
        call.agent.recorder.observe(Observation::Used(context(call)?), Default::default());
        None
    }),
    Row::entry(CONTEXT_CACHE, LOAD_CONTEXT, [Slot(1), Null], |call| {
        boundary(call, Event::ScopeEntered { thread: thread(), scope: context(call)? })
    }),
    Row::exit(CONTEXT_CACHE, LOAD_CONTEXT, [Slot(1), Null], |call| {
        boundary(call, Event::ScopeLeft { thread: thread(), scope: context(call)? })
    }),
];

impl<'e> Call<'e> {
    /// Passes both values to a method of a bridge. `neighbour` is an object whose class is or extends the framework's.
    pub(super) fn bridge(&self, method: (Bridge, &CStr), neighbour: Option<Object<'e>>) -> Option<Object<'e>> {
        self.note_discovery();
        let class = neighbour.map(|object| self.base_class(object));
        self.agent.hooks.bridges.call(self.agent, self.env, method, class, [self.first, self.second])
    }

    pub(super) fn note_discovery(&self) {
        if !self.agent.hooks.discovering.swap(true, Ordering::Relaxed) {
            self.agent.session(self.env);
            self.agent.recorder.send(Event::Discovering);
        }
    }

    /// The topmost class of an object, below `Object`.
    pub(super) fn base_class(&self, object: Object<'e>) -> Object<'e> {
        let own = self.env.class_of(object);
        let classes: Vec<_> = std::iter::successors(Some(own), |&class| self.env.superclass(class)).collect();
        classes.into_iter().nth_back(1).unwrap_or(own)
    }
}

fn prepare<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    let is_nested = call.agent.run.lock().is_nested();
    if is_nested { None } else { boundary(call, Event::Preparing { thread: thread() }) }
}

fn forget_stack<'e>(_: &Call<'e>) -> Option<Object<'e>> {
    stack::forget();
    None
}

fn suite_class<'e>(call: &Call<'e>) -> Option<Object<'e>> {
    call.env.field(call.first?, c"suiteClass", c"Ljava/lang/Class;")
}

pub(super) fn discovery<'e>(call: &Call<'e>, class: Option<Object>, entering: bool) -> Option<Object<'e>> {
    let scope = Scope::Discovery(br_classfile::digest(call.agent.jvmti.class_name(class?)?.as_bytes()));
    let thread = thread();
    boundary(call, if entering { Event::ScopeEntered { thread, scope } } else { Event::ScopeLeft { thread, scope } })
}

fn bean(call: &Call) -> Option<Scope> {
    let factory = call.agent.jvmti.identity_hash(call.first?);
    Some(Scope::Bean(
        br_classfile::Digester::default().number(factory as u64).bytes(call.string(call.second)?).finish(),
    ))
}

fn context(call: &Call) -> Option<Scope> {
    call.env.call_int(call.first?, c"hashCode").map(Scope::SpringContext)
}

fn boundary<'e>(call: &Call<'e>, marker: Event) -> Option<Object<'e>> {
    call.agent.recorder.boundary(call.env, marker);
    None
}
