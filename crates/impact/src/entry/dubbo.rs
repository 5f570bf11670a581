//! The services that Dubbo exports: by annotation, in XML, or through its API.

use super::{Entry, member_name};
use crate::Kind;
use crate::formats::xml::Element;
use crate::program::annotations::{self, classes, texts};
use crate::program::{MemberId, ModuleId, Program, TypeId, simple_name};
use br_classfile::opcode::{LDC, NEW};
use br_classfile::{Applied, Op, access, descriptor};

const EXPORTED: &[&str] =
    &["DubboService", "org/apache/dubbo/config/annotation/Service", "com/alibaba/dubbo/config/annotation/Service"];

pub(super) fn find(program: &Program) -> Vec<Entry> {
    let mut exports: Vec<(String, TypeId)> = vec![];
    for (id, class) in program.types.iter().enumerate() {
        if let Some(annotation) = program.inherited_annotation(id, EXPORTED).filter(|_| class.is_concrete()) {
            exports.extend(named_interface(annotation).or_else(|| first_interface(program, id)).map(|it| (it, id)));
        }
    }
    program.methods().for_each(|method| exports.extend(in_method(program, method)));
    for (module, root) in program.documents() {
        exports.extend(root.descendants().into_iter().flat_map(|element| in_xml(program, module, element)));
    }
    let mut entries = vec![];
    for (interface, bean) in exports {
        // An interface from a jar cannot be read, so any public method may be one of its own.
        let known = program.find(program.types[bean].module, &interface).map(|id| &program.types[id]);
        let known = known.filter(|it| it.libraries.iter().all(|name| name.starts_with("java/")));
        for (handler, declarations) in program.instance_methods(bean) {
            let method = program.method(handler);
            let is_exported = match known {
                Some(known) => declarations.iter().any(|declared| known.supers.contains(&declared.0)),
                None => !matches!(&*method.name, "toString" | "equals" | "hashCode"),
            };
            if is_exported && method.is(access::PUBLIC) {
                entries.push(Entry::new(program, Kind::Dubbo, member_name(&interface, &method.name), bean, handler));
            }
        }
    }
    entries
}

fn named_interface(annotation: &Applied) -> Option<String> {
    let name = classes(annotation, &["interfaceClass"]).pop().or_else(|| texts(annotation, &["interfaceName"]).pop());
    name.filter(|name| !name.is_empty()).map(|name| name.replace('.', "/"))
}

fn first_interface(program: &Program, class: TypeId) -> Option<String> {
    let mut supers = program.types[class].supers.iter().map(|&id| &program.types[id].class.supertypes);
    // The stub that is generated for Triple lives in a jar or beside its interface.
    supers.find_map(|names| names.get(1)).or(program.types[class].class.supertypes.first()).map(|it| it.to_string())
}

/// The implementations that `is_meant` picks, or all if it picks none.
fn implementations(
    program: &Program,
    module: ModuleId,
    interface: &str,
    is_meant: impl Fn(TypeId) -> bool,
) -> Vec<(String, TypeId)> {
    let implements = |&id: &TypeId| {
        let class = &program.types[id];
        let mut above = class.supers.iter().map(|&it| &program.types[it].class.name).chain(&class.libraries);
        class.is_concrete()
            && program.modules[module].service.contains(&class.module)
            && above.any(|name| **name == *interface)
    };
    let all: Vec<TypeId> = (0..program.types.len()).filter(implements).collect();
    let has_meant = all.iter().any(|&id| is_meant(id));
    all.into_iter().filter(|&id| !has_meant || is_meant(id)).map(|id| (interface.into(), id)).collect()
}

fn in_method(program: &Program, id: MemberId) -> Vec<(String, TypeId)> {
    let (method, module) = (program.method(id), program.types[id.0].module);
    let mut interfaces = vec![];
    if let Some(annotation) = annotations::find(program.annotations(id), EXPORTED) {
        let returned = descriptor::class(descriptor::result(&method.descriptor)).unwrap_or_default();
        let class = program.find(module, returned).filter(|&id| program.types[id].is_concrete());
        let inferred = || class.and_then(|class| first_interface(program, class)).unwrap_or_else(|| returned.into());
        interfaces.push(named_interface(annotation).unwrap_or_else(inferred));
    }
    for pair in method.body.instructions.windows(2) {
        if let (Op::Type { opcode: LDC, name, .. }, Op::Invoke { method, .. }) = (&pair[0].op, &pair[1].op)
            && matches!(simple_name(&method.owner), "ServiceConfig" | "ServiceBean" | "ServiceBuilder")
            && matches!(&*method.name, "setInterface" | "interfaceClass")
        {
            interfaces.push(name.to_string());
        }
    }
    let is_created = |class: TypeId| {
        let created = Op::Type { opcode: NEW, name: program.types[class].class.name.clone(), dimensions: 1 };
        method.body.instructions.iter().any(|instruction| instruction.op == created)
    };
    interfaces.iter().flat_map(|interface| implementations(program, module, interface, is_created)).collect()
}

/// What a `<dubbo:service>` exports, and nothing for any other element.
pub fn in_xml(program: &Program, module: ModuleId, element: &Element) -> Vec<(String, TypeId)> {
    let Some(interface) = element.attribute("interface").filter(|_| element.name == "service") else { return vec![] };
    let reference = element.attribute("ref").unwrap_or_default();
    let beans = program.documents().flat_map(|(_, root)| root.descendants());
    let defined = beans.filter(|bean| bean.attribute("id").or(bean.attribute("name")) == Some(reference));
    let named = defined.chain([element]).filter_map(|bean| program.find_dotted(module, bean.attribute("class")?));
    let named: Vec<TypeId> = named.collect();
    let is_meant = |id: TypeId| {
        let stereotype = annotations::find(&program.types[id].declared.annotations, &["Service", "Component"]);
        let bean_name = stereotype.map(|it| texts(it, &["value"]).pop().map(String::from));
        let bean_name = bean_name.map(|name| name.unwrap_or_else(|| program.types[id].short_name()));
        named.contains(&id) || bean_name.is_some_and(|name| name.eq_ignore_ascii_case(reference))
    };
    implementations(program, module, &interface.trim().replace('.', "/"), is_meant)
}
