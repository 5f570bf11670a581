//! The methods that a container or another library calls, and whom their work reaches.

use super::calls::is_platform;
use super::{Graph, Node, beans};
use crate::program::annotations::{has, is_one_of, texts};
use crate::program::{MemberId, TypeId};
use br_classfile::{access, descriptor};
use rustc_hash::{FxHashMap, FxHashSet};

const INJECTED: &[&str] = &["PostConstruct", "Autowired", "Inject", "Resource", "Value", "DubboReference", "Reference"];
/// Supertypes whose methods run at start-up, as do those of any `…Aware`.
const STARTING: &[&str] =
    &["InitializingBean", "SmartInitializingSingleton", "ApplicationRunner", "CommandLineRunner", "SmartLifecycle"];
/// Supertypes that say nothing about who calls a class.
const INERT: &[&str] = &[
    "java/lang/Object",
    "java/lang/Record",
    "java/lang/Enum",
    "java/lang/Cloneable",
    "java/lang/annotation/",
    "java/lang/AutoCloseable",
    "java/io/Closeable",
    "java/io/Serializable",
    "DisposableBean",
    "ApplicationListener",
    "ApplicationEvent",
    "Ordered",
];
/// The methods of the JDK's functional interfaces, and of others that the project is likely to call itself too.
const WELL_KNOWN: &[&str] = &[
    "run",
    "call",
    "get",
    "apply",
    "accept",
    "test",
    "compare",
    "invoke",
    "convert",
    "isValid",
    "loadUserByUsername",
    "authenticate",
    "hasPermission",
    "encode",
    "matches",
];

fn is_starting(library: &str) -> bool {
    is_one_of(library, STARTING) || library.ends_with("Aware")
}

impl<'g> Graph<'g> {
    pub(super) fn add_frameworks(&mut self) {
        let program = self.program;
        let handlers: FxHashSet<MemberId> = self.entries.iter().map(|entry| entry.handler).collect();
        let mut injected = FxHashMap::<&str, Vec<MemberId>>::default();
        for field in (0..program.types.len()).filter(|&id| self.is_bean[id]).flat_map(|id| program.fields_of(id)) {
            descriptor::classes(program.field_signature(field))
                .for_each(|it| injected.entry(it).or_default().push(field));
        }
        for (id, class) in program.types.iter().enumerate() {
            let is_hook = beans::is_hook(program, id);
            if is_hook && !class.is(access::ANNOTATION) {
                self.link(Node::Class(id), Node::Service(class.module));
            }
            for method in program.methods_of(id) {
                self.add_expressions(method);
                if has(program.annotations(method), &["Bean"]) {
                    self.add_factory(method);
                } else if handlers.contains(&method) {
                    continue;
                } else if self.is_run_at_startup(method) {
                    self.startup.insert(method);
                    let is_setup = is_hook
                        && !program.method(method).name.starts_with('<')
                        && !program.method(method).name.starts_with("set");
                    self.link_all(Node::Method(method), is_setup.then_some(Node::Service(class.module)));
                } else {
                    self.add_callback(method, is_hook, &injected);
                }
            }
        }
    }

    fn is_run_at_startup(&self, id: MemberId) -> bool {
        let (program, method) = (self.program, self.program.method(id));
        let is_unused = !self.called.contains(&id) && self.is_bean[id.0];
        let is_starter = program.types[id.0].libraries.iter().any(|name| is_starting(name));
        let name = &*method.name;
        let is_hook_of_starter = matches!(name, "afterPropertiesSet" | "afterSingletonsInstantiated" | "run" | "start");
        // A setter or an `init-method`, which a definition of the bean names.
        let is_named_elsewhere = ["set", "init", "start"].iter().any(|prefix| name.starts_with(prefix))
            && program.annotations(id).is_empty()
            && !(beans::is_hook(program, id.0) || self.has_callbacks(id.0));
        has(program.annotations(id), INJECTED)
            || (name == "main" && method.is(access::STATIC))
            || (is_starter && (is_hook_of_starter || (is_unused && name.starts_with("set"))))
            || (is_unused && is_named_elsewhere)
    }

    /// Whether a library may call methods of the class that it overrides.
    pub fn has_callbacks(&self, class: TypeId) -> bool {
        self.program.types[class].libraries.iter().any(|name| !is_one_of(name, INERT) && !is_starting(name))
    }

    /// What a `@Bean` method makes is used through its type, or by a library in ways that cannot be seen.
    fn add_factory(&mut self, id: MemberId) {
        let (program, module) = (self.program, self.program.types[id.0].module);
        self.startup.insert(id);
        if self.is_router(id) {
            return;
        }
        let returned = descriptor::class(descriptor::result(&program.method(id).descriptor)).unwrap_or_default();
        match program.find(module, returned).filter(|&own| !self.has_callbacks(own) && !beans::is_hook(program, own)) {
            Some(own) => self.link_all(Node::Method(id), program.types[own].subs.iter().map(|&sub| Node::Users(sub))),
            None if is_starting(returned) => {}
            None => self.link(Node::Method(id), Node::Service(module)),
        }
    }

    pub fn is_router(&self, method: MemberId) -> bool {
        self.entries.iter().any(|entry| entry.route.as_ref().is_some_and(|route| route.router == method))
    }

    fn add_callback(&mut self, id: MemberId, is_hook: bool, injected: &FxHashMap<&str, Vec<MemberId>>) {
        let (program, class, method) = (self.program, &self.program.types[id.0], self.program.method(id));
        if method.name.starts_with('<') || method.is_lambda() || method.is(access::ABSTRACT | access::SYNTHETIC) {
            return;
        }
        let (cause, is_unused) = (Node::Method(id), !self.called.contains(&id) && (is_hook || !program.overrides(id)));
        let is_marked = program.annotations(id).iter().any(|it| is_hook_annotation(&it.class));
        let is_open = !method.is(access::PRIVATE);
        let may_override = is_open && !method.is(access::STATIC) && self.has_callbacks(id.0);
        if is_open && is_unused && !self.is_bean[id.0] {
            self.link(cause.clone(), Node::Named(id.0));
        }
        if !self.is_bean[id.0] && may_override && !class.is_enum() {
            self.link(cause.clone(), Node::Instance(id.0));
        }
        let is_likely = method.is(access::PROTECTED) || WELL_KNOWN.contains(&&*method.name) || is_unused;
        if !(is_marked || (may_override && is_likely)) {
            return;
        }
        let is_found_by_library = self.is_bean[id.0] || !self.is_used(id.0);
        if is_hook && is_found_by_library && !self.is_named(id.0) {
            return self.link(cause, Node::Service(class.module));
        }
        if self.is_bean[id.0] {
            let names = class.libraries.iter().filter(|name| !is_one_of(name, INERT)).chain([&class.class.name]);
            let fields: Vec<MemberId> = names.filter_map(|name| injected.get(&**name)).flatten().copied().collect();
            let is_unseen = fields.is_empty() && !self.is_used(id.0) && may_override;
            let starters = program
                .methods_of(id.0)
                .filter(|it| self.startup.contains(it) && !program.method(*it).name.starts_with('<'));
            let own = [Node::Users(id.0), Node::Named(id.0), Node::Instance(id.0)]
                .into_iter()
                .chain(starters.map(Node::Method));
            let own: Vec<Node> = own.collect();
            self.link_all(cause.clone(), fields.into_iter().map(Node::Field).chain(own));
            self.link_all(cause, is_unseen.then_some(Node::Service(class.module)));
        } else if !self.is_used(id.0) && class.libraries.iter().any(|name| !is_platform(name)) {
            // Only a setting or a service file can name it.
            self.link(cause, Node::Service(class.module));
        }
    }

    fn is_named(&self, class: TypeId) -> bool {
        !self.is_bean[class] && !self.effects(&Node::Named(class)).is_empty()
    }

    /// Whether the project makes, calls or names the class or a subclass.
    fn is_used(&self, class: TypeId) -> bool {
        self.program.types[class].subs.iter().any(|&id| {
            let is_outside = |node: &Node| match node {
                Node::Method((owner, _)) | Node::Field((owner, _)) => *owner != id,
                Node::Instance(_) | Node::Shape(_) => false,
                Node::Call(_) => self
                    .effects(node)
                    .iter()
                    .any(|it| !matches!(it, Node::Method((owner, _)) | Node::Caller((owner, _)) if *owner == id)),
                _ => true,
            };
            [Node::Users(id), Node::Named(id), Node::Instance(id)]
                .iter()
                .flat_map(|it| self.effects(it))
                .any(is_outside)
        })
    }

    /// Methods that an annotation names: a fallback, or a call in an expression such as `@access.allows(#id)`.
    fn add_expressions(&mut self, id: MemberId) {
        let program = self.program;
        let class = &program.types[id.0];
        let on_class = class.declared.annotations.iter().filter(|_| id.1 == 0).map(|it| (it, Node::Users(id.0)));
        for (annotation, node) in class.methods[id.1].all().map(|it| (it, Node::Method(id))).chain(on_class) {
            let fallbacks = texts(annotation, &["fallbackMethod", "fallback", "blockHandler", "recover"]);
            let own = program.methods_of(id.0).filter(|&it| fallbacks.contains(&&*program.method(it).name));
            let mut named: Vec<MemberId> = own.collect();
            for expression in texts(annotation, &[]).into_iter().filter(|_| !beans::is_wiring(&annotation.class)) {
                let is_expression = expression.contains("#{") || expression.contains('@') || expression.contains("T(");
                let calls = expression.split('.').skip(1).filter_map(|rest| Some(rest.split_once('(')?.0));
                for name in calls.filter(|_| {
                    is_expression && !annotation.class.contains("aspectj") && !annotation.class.contains("ibatis")
                }) {
                    let is_reachable = |&it: &MemberId| self.is_bean[it.0] || program.method(it).is(access::STATIC);
                    named
                        .extend(program.methods().filter(|&it| *program.method(it).name == *name).filter(is_reachable));
                }
            }
            named.into_iter().for_each(|method| self.link(Node::Method(method), node.clone()));
        }
    }
}

fn is_hook_annotation(class: &str) -> bool {
    is_one_of(class, &["org/aspectj/", "ExceptionHandler", "ModelAttribute", "InitBinder", "Recover", "Lookup"])
}
