//! A member that is added, removed or re-flagged selects tests only where it changes what other code links to.

use super::{Trigger, member_of};
use crate::catalog::{Catalog, Recorded};
use crate::reason::{self, Cause};
use br_classfile::opcode::{INVOKEINTERFACE, INVOKEVIRTUAL};
use br_classfile::{Class, Member, Method, Name, Op, access};
use rustc_hash::FxHashSet;

pub fn triggers(catalog: &Catalog, old: Recorded, new: &Class) -> Vec<Trigger> {
    let mut triggers = vec![];
    let mut relinked = |member: Member, what: &str, wanted: &dyn Fn(&Op) -> bool| {
        let text =
            format!("{} {what}, and this test ran code that names it", reason::member(&member.owner, &member.name));
        // The same blocks can be in records that were made with the class as it is now.
        let naming = Trigger::new(catalog.references(&member, wanted), Cause::Structure.because(text));
        triggers.push(Trigger { along_with: Some(old.version.id), ..naming });
    };
    for (these, those, what) in
        [(old.class, new, "was removed or redeclared"), (new, old.class, "was added or redeclared")]
    {
        let declaration =
            |field: &br_classfile::Field| (field.name.clone(), field.descriptor.clone(), field.access, field.constant);
        for field in these
            .fields
            .iter()
            .filter(|field| !those.fields.iter().any(|other| declaration(other) == declaration(field)))
        {
            relinked(member_of(these, &field.name, &field.descriptor), what, &|_| true);
        }
        for method in only_in(these, those) {
            // A new override takes over only the calls that reached the method it displaces; see below.
            let is_override = std::ptr::eq(these, new) && !method.is(access::STATIC | access::PRIVATE);
            let wanted =
                |op: &Op| !(is_override && matches!(op, Op::Invoke { opcode: INVOKEVIRTUAL | INVOKEINTERFACE, .. }));
            relinked(member_of(these, &method.name, &method.descriptor), what, &wanted);
        }
    }
    let is_virtual = |method: &&Method| !method.is(access::STATIC | access::PRIVATE) && !method.name.starts_with('<');
    let mut added = only_in(new, old.class).filter(is_virtual).peekable();
    if added.peek().is_some() {
        let relatives = relatives(catalog, &new.name);
        triggers.extend(added.flat_map(|method| displaced(catalog, old, method, &relatives)));
    }
    triggers
}

fn only_in<'c>(these: &'c Class, those: &'c Class) -> impl Iterator<Item = &'c Method> {
    these.methods.iter().filter(|method| {
        let other = those.method(&method.name, &method.descriptor).map(|number| &those.methods[number]);
        !method.is_lambda() && other.is_none_or(|other| other.access != method.access)
    })
}

/// The types from which the class, or a subtype of it, can get a method.
fn relatives(catalog: &Catalog, class: &Name) -> FxHashSet<Name> {
    let mut relatives: FxHashSet<Name> =
        catalog.family(class).iter().flat_map(|member| catalog.hierarchy(member)).collect();
    relatives.remove(class);
    relatives
}

/// The tests that used the class and reached a method that the new one may now stand in for.
fn displaced(catalog: &Catalog, old: Recorded, added: &Method, relatives: &FxHashSet<Name>) -> Vec<Trigger> {
    let reason = |other: &str, how: &str| {
        let [added, other] = [&*old.class.name, other].map(|class| reason::member(class, &added.name));
        Cause::Structure.because(format!("{added} was added and can displace {other}, {how}"))
    };
    let signature = Name::from(format!("{}{}", added.name, added.descriptor));
    let mut triggers = vec![];
    for relative in relatives {
        let mut versions = catalog.versions(relative).peekable();
        if versions.peek().is_none() {
            // Foreign code has no probes to show whether the method ran.
            let declares = match catalog.index.jdk_types.get(relative) {
                Some(jdk) => jdk.methods.binary_search(&signature).is_ok(),
                None => {
                    catalog.current(relative).is_none_or(|class| class.method(&added.name, &added.descriptor).is_some())
                }
            };
            triggers.extend(
                declares.then(|| Trigger::new([old.version.id], reason(relative, "and this test used the class"))),
            );
        }
        // A subtype's own method wins before and after, unless the new one forbids it.
        let is_subtype = || catalog.hierarchy(relative).contains(&old.class.name);
        for version in versions {
            if let Some(number) = version.class.method(&added.name, &added.descriptor)
                && (added.is(access::FINAL) || old.class.access & access::INTERFACE != 0 || !is_subtype())
            {
                let ran = Trigger::new(
                    version.blocks(&version.class.methods[number]),
                    reason(relative, "which this test ran"),
                );
                triggers.push(Trigger { along_with: Some(old.version.id), ..ran });
            }
        }
    }
    triggers
}
