//! Whole methods that the language implies, or that are there only to forbid instances.

use super::Subject;
use super::pattern::Step::*;
use br_classfile::opcode::*;
use br_classfile::{Op, access};

pub(super) fn is_implicit(subject: Subject) -> bool {
    let Subject { class, method, .. } = subject;
    let (name, descriptor) = (&*method.name, &*method.descriptor);
    let is_of_kind = match class.supertypes.first().map(|name| &**name) {
        Some("java/lang/Enum") => is_enum_member(subject),
        Some("java/lang/Record") => is_record_member(subject) || is_accessor(subject),
        _ => false,
    };
    let calls_super = matches!(subject.op(1), Some(Op::Invoke { method, .. }) if method.owner != class.name);
    let is_empty_constructor = (name, descriptor) == ("<init>", "()V")
        && subject.is_just(&[Is(ALOAD), Call("<init>"), Is(RETURN)])
        && calls_super;
    let is_written = subject.is_kotlin || name.starts_with("lambda$") || name.starts_with("$anonfun$");
    is_of_kind
        || (is_empty_constructor && method.is(access::PRIVATE))
        || method.is(access::BRIDGE)
        || (method.is(access::SYNTHETIC) && !is_written)
}

fn is_enum_member(subject: Subject) -> bool {
    let (class, descriptor) = (&subject.class.name, &*subject.method.descriptor);
    match &*subject.method.name {
        "values" => descriptor == format!("()[L{class};"),
        "valueOf" => descriptor == format!("(Ljava/lang/String;)L{class};"),
        "<init>" => {
            descriptor == "(Ljava/lang/String;I)V"
                && subject.is_just(&[Is(ALOAD), Is(ALOAD), Is(ILOAD), Call("<init>"), Is(RETURN)])
        }
        _ => false,
    }
}

fn is_accessor(subject: Subject) -> bool {
    subject.body.instructions.len() == 3
        && subject.method.descriptor.starts_with("()")
        && subject.after(0, &[Is(ALOAD), Field(GETFIELD, &subject.method.name)]).is_some()
}

/// `toString`, `hashCode` and `equals` hand their arguments to a call site of the same name.
fn is_record_member(subject: Subject) -> bool {
    let name = &subject.method.name;
    let call = if &**name == "equals" { 2 } else { 1 };
    matches!(&**name, "toString" | "hashCode" | "equals")
        && subject.body.instructions.len() == call + 2
        && matches!(subject.op(call), Some(Op::Dynamic { site, .. }) if site.name == *name)
}
