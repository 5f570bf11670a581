//! Narrows a call of a function that is kept in a field to the lambdas that were put in that field. Without this,
//! every `supplier.get()` would lead to every supplier in the project.

use super::Analysis;
use super::calls::Site;
use crate::program::MethodId;
use br_classfile::opcode::{GETFIELD, GETSTATIC, PUTFIELD, PUTSTATIC};
use br_classfile::{Name, Op, Source};
use rustc_hash::FxHashMap;

/// How many constructors and factories a function is followed up through.
const MAX_CALLERS: u32 = 3;

pub fn narrowed(analysis: &Analysis) -> FxHashMap<Site, Vec<MethodId>> {
    let sites = || analysis.methods.iter().flat_map(|&method| analysis.sites(method));
    let mut assignments: FxHashMap<(&Name, &Name), Vec<Site>> = FxHashMap::default();
    for (site, op) in sites() {
        if let Op::Field { opcode: PUTFIELD | PUTSTATIC, field } = op {
            assignments.entry((&field.name, &field.descriptor)).or_default().push(site);
        }
    }
    let narrow = |site: Site| {
        let &[Source::Instruction(receiver)] = analysis.flow(site.method).operand(site.index, 0) else { return None };
        let Op::Field { opcode: GETFIELD | GETSTATIC, field } = analysis.op(Site { index: receiver.into(), ..site })
        else {
            return None;
        };
        let mut bodies = vec![];
        for &assignment in assignments.get(&(&field.name, &field.descriptor))? {
            let value = analysis.flow(assignment.method).operands(assignment.index).last()?;
            collect(analysis, assignment.method, value, 0, &mut bodies)?;
        }
        Some((site, bodies))
    };
    sites()
        .filter(|(site, _)| analysis.calls.targets(*site).is_some_and(|t| t.lambdas.len() > 1))
        .filter_map(|(site, _)| narrow(site))
        .collect()
}

/// `None` if a value may be anything but a lambda that can be named.
fn collect(
    analysis: &Analysis,
    method: MethodId,
    value: &[Source],
    level: u32,
    bodies: &mut Vec<MethodId>,
) -> Option<()> {
    value.iter().try_for_each(|source| match *source {
        Source::Instruction(index) => {
            let site = Site { method, index: index.into() };
            let targets = analysis.calls.targets(site).filter(|_| matches!(analysis.op(site), Op::Dynamic { .. }));
            (!analysis.ran(site)).then_some(()).or_else(|| targets.map(|targets| bodies.extend(&targets.methods)))
        }
        Source::Parameter(number) => {
            let callers =
                Some(analysis.calls.callers(method)).filter(|callers| level < MAX_CALLERS && !callers.is_empty())?;
            callers.iter().try_for_each(|caller| {
                let given = analysis.flow(caller.method).operands(caller.index).nth(number.into())?;
                collect(analysis, caller.method, given, level + 1, bodies)
            })
        }
    })
}
