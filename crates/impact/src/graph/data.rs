//! The members that only a library calls, such as a getter under Jackson, and the ways to the classes that have them.

use super::{Graph, Node, beans};
use crate::program::annotations::classes;
use crate::program::{Declared, MemberId, Program, TypeId};
use br_classfile::opcode::*;
use br_classfile::{Op, access, descriptor};

/// Whether a method's name alone makes libraries call it.
pub fn is_accessor(name: &str) -> bool {
    ["get", "is", "set"].iter().any(|prefix| name.starts_with(prefix))
        || matches!(name, "toString" | "equals" | "hashCode" | "valueOf")
        || matches!(name, "readObject" | "writeObject" | "readResolve" | "writeReplace")
}

/// A class literal that is passed to one of these is only a name.
fn only_names_class(method: &str) -> bool {
    matches!(method, "getLogger" | "getLog" | "desiredAssertionStatus" | "getName" | "getSimpleName" | "getClassLoader")
}

fn is_value_annotation(program: &Program, method: MemberId) -> bool {
    let is_passive = |class: &str| {
        class.starts_with("java/")
            || class.starts_with("lombok/")
            || class.starts_with("kotlin/")
            || class.contains("Null")
    };
    program.annotations(method).iter().any(|annotation| !is_passive(&annotation.class))
}

impl Graph<'_> {
    pub(super) fn add_data(&mut self) {
        let program = self.program;
        for (id, class) in program.types.iter().enumerate() {
            let members = program.methods_of(id).map(Node::Method).chain(program.fields_of(id).map(Node::Field));
            self.link_all(Node::Class(id), members.chain([Node::Named(id), self.holders(id)]));
            self.link_all(Node::Class(id), class.subs.iter().map(|&sub| Node::Users(sub)));
            let is_used = |&it: &MemberId| !program.method(it).name.starts_with('<') && !program.method(it).is_lambda();
            self.link_all(Node::Users(id), program.methods_of(id).filter(is_used).map(Node::Method));
            self.link_all(
                Node::Instance(id),
                class.subs[..].iter().map(|&it| Node::Instance(it)).chain([Node::Shape(id)]),
            );
            self.link_all(Node::Shape(id), class.subs.iter().map(|&sub| Node::Shape(sub)));
            if !self.is_bean[id] {
                self.link(Node::Shape(id), Node::Named(id));
            }
            self.add_type_arguments(id);
            self.add_names(id, &class.declared, Node::Class(id));
            program.fields_of(id).for_each(|field| self.add_field(field));
            for method in program.methods_of(id) {
                self.add_names(id, &class.methods[method.1], Node::Method(method));
                self.add_member(method);
                self.add_mentions(method);
            }
        }
        for (position, entry) in self.entries.iter().enumerate() {
            let mut signatures = vec![program.signature(entry.handler)];
            // An inherited handler gets its types from the class.
            signatures.extend(
                program.types[entry.bean].class.metadata.signature.as_deref().filter(|_| entry.handler.0 != entry.bean),
            );
            for class in signatures.into_iter().flat_map(|it| program.mentioned(program.types[entry.bean].module, it)) {
                if !program.types[entry.bean].supers.contains(&class) {
                    self.link(Node::Shape(class), Node::Endpoint(position));
                }
            }
        }
    }

    /// Who sees a change to the data of a class. A bean's is seen by a library only where a handler returns the bean.
    pub fn holders(&self, class: TypeId) -> Node {
        if self.is_bean[class] { Node::Shape(class) } else { Node::Instance(class) }
    }

    /// `Repository<Order>` and `TypeReference<Order>` make orders.
    fn add_type_arguments(&mut self, id: TypeId) {
        let (program, class) = (self.program, &self.program.types[id]);
        let Some(signature) = &class.class.metadata.signature else { return };
        let effect = if self.is_unimplemented(id) { Node::Users(id) } else { self.holders(id) };
        for argument in program.mentioned(class.module, signature).filter(|it| !class.supers.contains(it)) {
            self.link(Node::Shape(argument), effect.clone());
        }
    }

    fn add_names(&mut self, owner: TypeId, declared: &Declared, node: Node) {
        let (program, module) = (self.program, self.program.types[owner].module);
        for annotation in declared.all().filter(|annotation| !beans::is_wiring(&annotation.class)) {
            for named in classes(annotation, &[]).into_iter().chain([&*annotation.class]) {
                if let Some(named) = program.find(module, named) {
                    self.link(Node::Named(named), node.clone());
                }
            }
        }
    }

    fn add_field(&mut self, id: MemberId) {
        let (program, class, field) = (self.program, &self.program.types[id.0], self.program.field(id));
        self.add_names(id.0, &class.fields[id.1], Node::Field(id));
        if field.access & access::STATIC != 0 && &*field.name != "serialVersionUID" {
            if class.is_enum() && descriptor::class(&field.descriptor) == Some(&class.class.name) {
                let value_of = program.methods_of(id.0).filter(|&it| &*program.method(it).name == "valueOf");
                self.link_all(Node::Field(id), value_of.map(Node::Method).chain([Node::Shape(id.0)]));
            }
            return;
        }
        if !self.is_bean[id.0] {
            self.link(Node::Field(id), Node::Instance(id.0));
        }
        if !self.is_bean[id.0] || beans::is_bound(program, id.0) {
            for held in program.mentioned(class.module, program.field_signature(id)) {
                self.link(Node::Shape(held), Node::Shape(id.0));
            }
        }
    }

    /// Ties a member that a library may call to the instances of its class.
    fn add_member(&mut self, id: MemberId) {
        let (program, class, method) = (self.program, &self.program.types[id.0], self.program.method(id));
        let (name, count) = (&*method.name, descriptor::parameters(&method.descriptor).count());
        let is_annotated = is_value_annotation(program, id) && !self.is_bean[id.0];
        let is_reader = count == 0
            && !method.descriptor.ends_with(")V")
            && (is_accessor(name)
                || (program.extends(id.0, &["java/lang/Record"]) && class.class.field(name).is_some()));
        let effect = match name {
            _ if class.is(access::ANNOTATION) => Node::Named(id.0),
            _ if method.is(access::ABSTRACT) || method.is_lambda() => return,
            "<clinit>" => return,
            "<init>" if self.is_bean[id.0] || class.is_enum() || class.is_local() => return,
            "<init>" => {
                // A service loader makes it, and keeps it.
                let has_interface = class.supers[1..].iter().any(|&it| program.types[it].is(access::INTERFACE));
                if has_interface && !self.called.contains(&id) {
                    self.link(Node::Method(id), Node::Users(id.0));
                }
                let has_plain = class.class.method("<init>", "()V").is_some();
                if count > 0
                    && has_plain
                    && !is_annotated
                    && !class.declared.annotations.iter().any(|it| &*it.class == "kotlin/Metadata")
                {
                    return;
                }
                Node::Shape(id.0)
            }
            _ if class.is_local() && !class.is_enum() && !method.is(access::PRIVATE) => Node::Instance(id.0),
            _ if method.is(access::STATIC) => match is_annotated || matches!(name, "valueOf" | "fromString") {
                true => Node::Shape(id.0),
                false => return,
            },
            _ if is_annotated => Node::Instance(id.0),
            // A library writes an enum as its name.
            _ if class.is_enum() && name != "toString" && !program.is_annotated(id.0, &["JsonFormat"]) => return,
            "equals" | "readObject" | "writeObject" | "readResolve" | "writeReplace" => self.holders(id.0),
            _ if is_reader && !method.is(access::PRIVATE) => self.holders(id.0),
            _ if count == 1 && name.starts_with("set") && !self.is_bean[id.0] => Node::Shape(id.0),
            _ => return,
        };
        self.link(Node::Method(id), effect);
    }

    /// Ties the classes that a method makes, returns or names to it.
    fn add_mentions(&mut self, id: MemberId) {
        let (program, method) = (self.program, self.program.method(id));
        let module = program.types[id.0].module;
        if method.is(access::ABSTRACT) && program.overriders(id).next().is_none() {
            for class in program.mentioned(module, program.signature(id)) {
                self.link(Node::Shape(class), Node::Method(id));
            }
        } else if !method.is(access::ABSTRACT) {
            for class in program.mentioned(module, descriptor::result(program.signature(id))) {
                self.link(Node::Instance(class), Node::Method(id));
            }
        }
        let instructions = &method.body.instructions;
        for (index, instruction) in instructions.iter().enumerate() {
            let Some(class) = instruction.op.class().and_then(|name| program.find(module, name)) else { continue };
            let next = instructions.get(index + 1).and_then(|next| next.op.member());
            let cause = match &instruction.op {
                _ if self.routes.contains(&(id, index)) => continue,
                Op::Type { opcode: LDC, .. } if next.is_some_and(|it| only_names_class(&it.name)) => continue,
                // `synchronized (Own.class)`, and the `valueOf` of an enum.
                Op::Type { opcode: LDC, .. }
                    if class == id.0 && (next.is_none() && (self.is_bean[class] || program.types[class].is_enum())) =>
                {
                    continue;
                }
                Op::Type { opcode: LDC, .. } => Node::Named(class),
                Op::Type { opcode: NEW, .. } => Node::Instance(class),
                Op::Dynamic { target: Some(target), .. } if &*target.name == "<init>" => Node::Instance(class),
                // Kotlin keeps a lambda that captures nothing in a field of its class.
                Op::Field { opcode: GETSTATIC, field } if &*field.name == "INSTANCE" => Node::Instance(class),
                _ => continue,
            };
            if program.types[class].is_local() && cause == Node::Instance(class) {
                self.link_all(Node::Stores(id), program.methods_of(class).map(Node::Stores));
            }
            self.link(cause, self.node_at(id, index));
        }
        for (index, text) in &program.types[id.0].methods[id.1].written.strings {
            if let Some(class) = program.find_dotted(module, text).filter(|_| text.contains('.')) {
                self.link(Node::Named(class), self.node_at(id, *index));
            }
        }
    }
}
