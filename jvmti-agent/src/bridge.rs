//! Defines a test-framework bridge in the framework's own class loader, and calls it.

use crate::agent::Agent;
use crate::ffi::{Env, Global, Object};
use br_shim::Embedded;
use parking_lot::Mutex;
use std::ffi::CStr;

/// A bridge class for each loader that needed one. The loader's tag is its position.
#[derive(Default)]
pub struct Bridges(Mutex<Vec<Vec<(&'static str, &'static Global)>>>);

impl Bridges {
    /// Calls `static Object method(Object, Object)` of the bridge that belongs beside `neighbour`'s class.
    pub fn call<'e>(
        &self,
        agent: &Agent,
        env: Env<'e>,
        (bridge, method): (&Embedded, &CStr),
        neighbour: Object,
        arguments: [Option<Object>; 2],
    ) -> Option<Object<'e>> {
        let signature = c"(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        let class = self.beside(agent, env, bridge, neighbour);
        let result = class.and_then(|class| env.call_static(class.get(), method, signature, arguments));
        if result.is_none() {
            agent.recorder.spoil("this version of the test framework does not fit the agent's bridge");
        }
        result
    }

    fn beside(&self, agent: &Agent, env: Env, bridge: &Embedded, neighbour: Object) -> Option<&'static Global> {
        let loader = agent.jvmti.class_loader(env, env.class_of(neighbour))?;
        let mut loaders = self.0.lock();
        let number = agent.jvmti.tag(loader).unwrap_or_else(|| {
            loaders.push(vec![]);
            agent.jvmti.set_tag(loader, loaders.len() as u32 - 1);
            loaders.len() as u32 - 1
        });
        let defined = &mut loaders[number as usize];
        if !defined.iter().any(|(name, _)| *name == bridge.name) {
            let class = env.keep(env.define_class(bridge.name, Some(loader), bridge.bytes)?);
            defined.push((bridge.name, Box::leak(Box::new(class))));
        }
        defined.iter().find(|(name, _)| *name == bridge.name).map(|(_, class)| *class)
    }
}
