//! Which blocks a branch controls: those that can run before its arms meet again.

use br_classfile::Method;
use roaring::RoaringBitmap;

/// The blocks that the branch at the end of `block` controls, by their numbers within the method.
pub fn region(method: &Method, block: u32) -> RoaringBitmap {
    let body = &method.body;
    let normal =
        |block: u32| body.successors(method.instructions_of(block).end - 1).map(|next| body.instructions[next].block);
    // Explores from the branch without passing `wall`, and says whether a way out of the method turned up.
    let explore = |wall: Option<u32>| {
        let (mut seen, mut order, mut exits) = (RoaringBitmap::from_iter(wall), vec![block], false);
        let mut next = 0;
        while let Some(&current) = order.get(next) {
            exits |= normal(current).next().is_none();
            order.extend(normal(current).filter(|&successor| seen.insert(successor)));
            next += 1;
        }
        (order.split_off(1), exits)
    };
    let (reachable, exits) = explore(None);
    // The nearest block that every way out passes comes first among such blocks in breadth-first order.
    let join = reachable.iter().find(|&&wall| exits && wall != block && !explore(Some(wall)).1);
    let mut region: RoaringBitmap = join.map_or(reachable.clone(), |&join| explore(Some(join)).0).into_iter().collect();
    let covered = |range: &std::ops::Range<usize>| region.contains(body.instructions[range.start].block);
    let handlers: Vec<_> = body.handlers.iter().filter(|handler| covered(&handler.range)).collect();
    region.extend(handlers.into_iter().map(|handler| body.instructions[handler.target].block));
    region
}
