//! Defines a test-framework bridge in the framework's own class loader, and calls it.

use crate::agent::Agent;
use crate::ffi::{Env, Global, Object};
use crate::hooks;
use br_shim::Bridge;
use parking_lot::Mutex;
use std::ffi::CStr;

/// The bridges of each loader that needed one. The loader's tag is its position.
#[derive(Default)]
pub struct Bridges(Mutex<Vec<Vec<(&'static str, &'static Global)>>>);

impl Bridges {
    /// Calls `static Object method(Object, Object)` of the bridge that belongs beside a class of the framework, or
    /// else of the one that was defined first.
    pub fn call<'e>(
        &self,
        agent: &Agent,
        env: Env<'e>,
        (bridge, method): (Bridge, &CStr),
        neighbour: Option<Object>,
        arguments: [Option<Object>; 2],
    ) -> Option<Object<'e>> {
        let signature = c"(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        let class = match neighbour {
            Some(neighbour) => self.beside(agent, env, bridge, neighbour),
            None => Some(find(self.0.lock().iter().flatten(), bridge)?),
        };
        // Asking a framework to describe its tests can run the project's code.
        let result =
            class.and_then(|class| hooks::observed(|| env.call_static(class.get(), method, signature, arguments)));
        if result.is_none() {
            let method = method.to_string_lossy();
            agent.recorder.spoil(&format!("this version of the test framework does not fit the bridge's `{method}`"));
        }
        result
    }

    fn beside(&self, agent: &Agent, env: Env, bridge: Bridge, neighbour: Object) -> Option<&'static Global> {
        let loader = agent.jvmti.class_loader(env, neighbour)?;
        let mut loaders = self.0.lock();
        let number = agent.jvmti.tag(loader).unwrap_or_else(|| {
            loaders.push(vec![]);
            agent.jvmti.set_tag(loader, loaders.len() as u32 - 1);
            loaders.len() as u32 - 1
        });
        let defined = &mut loaders[number as usize];
        if find(defined.iter(), bridge).is_none() {
            for part in bridge.iter().rev() {
                let class = env.keep(env.define_class(part.name, Some(loader), part.bytes)?);
                defined.push((part.name, Box::leak(Box::new(class))));
            }
        }
        find(defined.iter(), bridge)
    }
}

fn find<'d>(
    mut defined: impl Iterator<Item = &'d (&'static str, &'static Global)>,
    bridge: Bridge,
) -> Option<&'static Global> {
    defined.find(|(name, _)| *name == bridge[0].name).map(|(_, class)| *class)
}
