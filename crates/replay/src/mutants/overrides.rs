//! Faults that change which method a call reaches, and no method's code.

use super::edit::{Edit, Site};
use super::hierarchy::Hierarchy;
use br_classfile::access::{FINAL, INTERFACE, PRIVATE, PROTECTED, PUBLIC, STATIC, SYNTHETIC};
use br_classfile::{Class, Member, Result};
use std::collections::BTreeSet;

pub fn additions(bytes: &[u8], hierarchy: &Hierarchy) -> Result<Vec<Site>> {
    let class = Class::parse_outline(bytes)?;
    if class.access & (INTERFACE | SYNTHETIC) != 0 {
        return Ok(vec![]);
    }
    let ancestors = hierarchy.ancestors(&class);
    let inherited = BTreeSet::from_iter(ancestors.methods().map(|method| (&method.name, &method.descriptor)));
    let site = |(name, descriptor): (&br_classfile::Name, &br_classfile::Name)| {
        let (owner, method) = ancestors.implementation(name, descriptor)?;
        let is_visible = method.is(PUBLIC | PROTECTED) || package(owner) == package(&class);
        // Nothing calls these two of `Object` on a class that has not asked for it.
        let is_idle = owner.supertypes.is_empty() && method.is(PROTECTED);
        let is_open = !method.is(FINAL | SYNTHETIC) && class.method(name, descriptor).is_none();
        let member = Member { owner: class.name.clone(), name: name.clone(), descriptor: descriptor.clone() };
        (is_visible && is_open && !is_idle).then(|| Site {
            change: format!("{name} of {} is overridden to do nothing", owner.name.replace('/', ".")),
            edit: Edit::AddMethod(method.access & (PUBLIC | PROTECTED), member),
        })
    };
    Ok(inherited.into_iter().filter_map(site).collect())
}

pub fn removals(bytes: &[u8], hierarchy: &Hierarchy) -> Result<Vec<Site>> {
    let class = Class::parse_outline(bytes)?;
    let ancestors = hierarchy.ancestors(&class);
    let own = class.methods.iter().enumerate().filter(|(_, method)| !method.is(STATIC | PRIVATE | SYNTHETIC));
    let sites = own.filter(|_| class.access & INTERFACE == 0).filter_map(|(number, method)| {
        let (owner, inherited) = ancestors.implementation(&method.name, &method.descriptor)?;
        // Each caller must have access to the inherited method too.
        let is_as_visible = inherited.is(PUBLIC)
            || (package(owner) == package(&class)
                && !method.is(PUBLIC)
                && method.is(PROTECTED) == inherited.is(PROTECTED));
        let change = format!("the override of {} is removed", method.name);
        is_as_visible.then_some(Site { change, edit: Edit::RemoveMethod(number) })
    });
    Ok(sites.collect())
}

fn package(class: &Class) -> &str {
    class.name.rsplit_once('/').map_or("", |(package, _)| package)
}
