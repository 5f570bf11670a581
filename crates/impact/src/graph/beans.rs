//! Which classes a container owns, and which of those act on a whole service.

use crate::entry::Entry;
use crate::program::annotations::{self, has, is_one_of};
use crate::program::{Program, TypeId};
use br_classfile::opcode::NEW;
use br_classfile::{Op, access, descriptor};

const STEREOTYPES: &[&str] = &[
    "Component",
    "Service",
    "Repository",
    "Controller",
    "RestController",
    "Named",
    "Singleton",
    "ApplicationScoped",
    "ConfigurationProperties",
];

const SERVICE_WIDE: &[&str] = &[
    "Configuration",
    "AutoConfiguration",
    "SpringBootConfiguration",
    "SpringBootApplication",
    "EnableWebSecurity",
    "ControllerAdvice",
    "RestControllerAdvice",
    "Aspect",
    "WebFilter",
    "WebListener",
    "WebServlet",
    "Intercepts",
    "JsonComponent",
    "Activate",
];

/// Library types whose implementations a framework calls around any request.
const HOOKS: &[&str] = &[
    "javax/servlet/",
    "jakarta/servlet/",
    "org/springframework/web/filter/",
    "org/springframework/web/servlet/",
    "org/springframework/web/server/WebFilter",
    "org/springframework/web/server/WebExceptionHandler",
    "org/springframework/web/reactive/config/",
    "org/springframework/web/reactive/result/",
    "org/springframework/web/method/",
    "org/springframework/http/converter/",
    "org/springframework/core/convert/",
    "org/springframework/format/",
    "org/springframework/aop/",
    "org/springframework/beans/factory/config/",
    "org/springframework/cloud/gateway/",
    "org/springframework/security/web/",
    "org/springframework/security/config/",
    "org/apache/shiro/web/",
    "org/apache/shiro/realm/",
    "org/aopalliance/",
    "org/apache/ibatis/plugin/",
    "org/apache/dubbo/rpc/Filter",
    "com/alibaba/dubbo/rpc/Filter",
    "UserDetailsService",
    "ReactiveUserDetailsService",
    "AuthenticationProvider",
    "PermissionEvaluator",
    "PasswordEncoder",
];

/// Whether an annotation or a supertype, by its internal or simple name, makes a class act on all endpoints.
pub fn is_service_wide(name: &str) -> bool {
    is_one_of(name, SERVICE_WIDE) || is_one_of(name, HOOKS)
}

pub(super) fn is_hook(program: &Program, class: TypeId) -> bool {
    let is_handler = program.extends(class, &["HandlerFunction"]);
    program.is_annotated(class, SERVICE_WIDE) || (program.extends(class, HOOKS) && !is_handler)
}

pub(super) fn is_bound(program: &Program, class: TypeId) -> bool {
    program.is_annotated(class, &["ConfigurationProperties"])
}

fn is_singleton(program: &Program, id: TypeId) -> bool {
    let class = &program.types[id].class;
    let is_own = |result: &str| descriptor::class(descriptor::result(result)) == Some(&class.name);
    let mut fields = class.fields.iter().filter(|it| it.access & access::STATIC != 0 && is_own(&it.descriptor));
    let mut methods = class.methods.iter().filter(|it| it.is(access::STATIC) && it.descriptor.starts_with("()"));
    class.name.ends_with("$Companion")
        || fields.any(|field| field.name.eq_ignore_ascii_case("instance"))
        || methods.any(|method| &*method.name == "getInstance" && is_own(&method.descriptor))
}

/// By type. The supertypes of a bean count too.
pub(super) fn find(program: &Program, entries: &[Entry]) -> Vec<bool> {
    let is_bean = |&id: &TypeId| {
        !program.types[id].is(access::ANNOTATION)
            && (program.is_annotated(id, STEREOTYPES)
                || program.is_annotated(id, SERVICE_WIDE)
                || is_singleton(program, id))
    };
    let mut beans: Vec<TypeId> = (0..program.types.len()).filter(is_bean).collect();
    beans.extend(entries.iter().map(|entry| entry.bean));
    for method in program.methods().filter(|&method| has(program.annotations(method), &["Bean"])) {
        let (module, method) = (program.types[method.0].module, program.method(method));
        let returned = descriptor::class(descriptor::result(&method.descriptor)).unwrap_or_default();
        let own = program.find(module, returned);
        let made = method.body.instructions.iter().filter_map(|instruction| match &instruction.op {
            Op::Type { opcode: NEW, name, .. } => program.find(module, name),
            _ => None,
        });
        let is_returned = |&id: &TypeId| {
            own.is_some_and(|own| program.types[id].supers.contains(&own)) || program.extends(id, &[returned])
        };
        beans.extend(made.filter(is_returned).filter(|&id| !program.types[id].is_local()).chain(own));
    }
    for (module, root) in program.documents().filter(|(_, root)| root.name == "beans") {
        let classes = root.descendants().into_iter().filter_map(|element| element.attribute("class"));
        beans.extend(classes.filter_map(|name| program.find_dotted(module, name)));
    }
    // A group of settings inside another lives as long.
    let mut groups: Vec<TypeId> = (0..program.types.len()).filter(|&id| is_bound(program, id)).collect();
    while let Some(group) = groups.pop() {
        let module = program.types[group].module;
        let held =
            program.fields_of(group).flat_map(|field| program.mentioned(module, &program.field(field).descriptor));
        let nested = held.filter(|&id| !beans.contains(&id) && !program.types[id].is_enum()).collect::<Vec<_>>();
        beans.extend(&nested);
        groups.extend(nested);
    }
    let mut is_bean = vec![false; program.types.len()];
    beans.iter().flat_map(|&bean| &program.types[bean].supers).for_each(|&id| is_bean[id] = true);
    is_bean
}

/// Whether an annotation only tells the container which beans there are.
pub(super) fn is_wiring(annotation: &str) -> bool {
    annotations::is_one_of(annotation, &["org/springframework/boot/", "org/springframework/context/", "kotlin/"])
}
