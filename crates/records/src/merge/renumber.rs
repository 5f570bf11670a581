//! Class ids and fact positions are local to an index. This gives several indexes one numbering, which depends only
//! on what their records name.

use br_index::{ClassVersion, Fact, Facts, Outcome, Record, TaskIndex};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use std::collections::{BTreeMap, BTreeSet};

/// For each number of one index, its number in all. `None` if nothing has that number.
type Table = Vec<Option<u32>>;

/// Takes the classes and facts out of the `sides`, and rewrites their records to name those that it returns.
pub fn renumber(sides: &mut [TaskIndex]) -> (Vec<ClassVersion>, Facts) {
    let used: Vec<_> = sides.iter().map(used).collect();
    let (classes, ids) = classes(sides, used.iter().map(|(ids, _)| ids));
    let translated: Vec<Vec<Option<Fact>>> = (sides.iter_mut().zip(&used).zip(&ids))
        .map(|((side, (_, used)), ids)| {
            let facts = (0..).zip(std::mem::take(&mut side.facts));
            facts.map(|(at, fact)| used.contains(at).then(|| translate(fact, ids)).flatten()).collect()
        })
        .collect();
    let facts: BTreeSet<&Fact> = translated.iter().flatten().flatten().collect();
    let facts: Facts = facts.into_iter().cloned().collect();
    for ((side, ids), own) in sides.iter_mut().zip(&ids).zip(&translated) {
        let positions: Table = own.iter().map(|fact| Some(facts.get_index_of(fact.as_ref()?)? as u32)).collect();
        let records = side.tests.par_iter_mut().flat_map_iter(|(_, test)| &mut test.records);
        records.for_each(|record| rewrite(record, ids, &positions));
    }
    (classes, facts)
}

/// The class ids and the facts that an index's records name.
fn used(index: &TaskIndex) -> (RoaringBitmap, RoaringBitmap) {
    let records = index.tests.values().flat_map(|test| &test.records);
    let (mut ids, facts) = records.fold((RoaringBitmap::new(), RoaringBitmap::new()), |(ids, facts), record| {
        (ids | &record.executed | &record.inherited, facts | &record.facts)
    });
    ids.extend(facts.iter().filter_map(|fact| match index.facts.get_index(fact as usize)? {
        Fact::Reflected(class, _) => Some(*class),
        _ => None,
    }));
    (ids, facts)
}

fn classes<'u>(
    sides: &mut [TaskIndex],
    used: impl Iterator<Item = &'u RoaringBitmap>,
) -> (Vec<ClassVersion>, Vec<Table>) {
    let mut tables: Vec<Table> = sides.iter().map(|side| vec![None; side.next_class_id() as usize]).collect();
    let mut alike: BTreeMap<_, Vec<(usize, ClassVersion)>> = BTreeMap::new();
    for ((number, side), used) in sides.iter_mut().enumerate().zip(used) {
        for mut class in side.classes.drain(..).filter(|class| used.range_cardinality(class.ids()) > 0) {
            let content = (class.name.clone(), class.ids().len(), std::mem::take(&mut class.bytes));
            alike.entry(content).or_default().push((number, class));
        }
    }
    let mut classes: Vec<ClassVersion> = vec![];
    for ((.., bytes), mut copies) in alike {
        let id = classes.last().map_or(0, |last| last.ids().end);
        for (side, copy) in &copies {
            copy.ids().zip(id..).for_each(|(old, new)| tables[*side][old as usize] = Some(new));
        }
        classes.extend(copies.pop().map(|(_, class)| ClassVersion { id, bytes, ..class }));
    }
    (classes, tables)
}

fn translate(fact: Fact, ids: &Table) -> Option<Fact> {
    Some(match fact {
        Fact::Reflected(class, facet) => Fact::Reflected((*ids.get(class as usize)?)?, facet),
        other => other,
    })
}

fn rewrite(record: &mut Record, ids: &Table, facts: &Table) {
    let mut is_whole = true;
    for (set, table) in [(&mut record.executed, ids), (&mut record.inherited, ids), (&mut record.facts, facts)] {
        let mut numbers: Vec<u32> = set.iter().filter_map(|old| *table.get(old as usize)?).collect();
        is_whole &= numbers.len() as u64 == set.len();
        numbers.sort_unstable();
        numbers.dedup();
        *set = RoaringBitmap::from_sorted_iter(numbers).expect("the numbers are sorted");
        set.optimize();
    }
    // It names something that its index lacks, so a change to that could not be seen.
    if !is_whole && record.is_evidence() {
        record.outcome = Outcome::Unfinished;
    }
}
