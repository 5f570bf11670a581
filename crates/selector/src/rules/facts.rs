//! An input that measures differently, or a part of a class that looks different to reflection, selects the tests
//! that saw it.

use crate::catalog::Catalog;
use crate::reason::{Cause, Reason, simple};
use br_index::{ABSENT, Digest, Facet, Fact, Input, outline};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The facts that no longer hold, by their positions in the index.
pub fn stale(catalog: &Catalog, measure: &(dyn Fn(&Input) -> Digest + Sync)) -> BTreeMap<u32, Reason> {
    let index = catalog.index;
    let check = |fact: &Fact| match fact {
        // These are checked against the configuration as it is now.
        Fact::Input(Input::Declared(_), _) | Fact::Unseen(_) => None,
        Fact::Input(input, recorded) => {
            Some(measure(input)).filter(|now| now != recorded).map(|now| changed(input, *recorded, now))
        }
        Fact::Reflected(id, facet) => {
            let position = index
                .classes
                .binary_search_by_key(id, |class| class.id)
                .ok()
                .filter(|&at| catalog.is_changed(&index.classes[at]))?;
            let name = &index.classes[position].name;
            let pair = catalog.at(position).zip(catalog.current(name));
            let is_same =
                pair.is_some_and(|(old, new)| outline::facet(old.class, facet) == outline::facet(&new, facet));
            let how = if *facet == Facet::Fixture {
                "which applies to this test"
            } else {
                "which this test saw by reflection"
            };
            (!is_same).then(|| Cause::Reflection.because(format!("{facet} of {} changed, {how}", simple(name))))
        }
    };
    (0..index.facts.len()).into_par_iter().filter_map(|at| Some((at as u32, check(&index.facts[at])?))).collect()
}

fn changed(input: &Input, recorded: Digest, now: Digest) -> Reason {
    Cause::Input.because(match input {
        Input::Setting(_) => format!("{input} changed"),
        _ if recorded == ABSENT => format!("{input} appeared, which this test looked for"),
        _ if now == ABSENT => format!("{input} is gone, which this test used"),
        Input::Class(_) => format!("{input} changed, which this test used"),
        _ => format!("{input} changed, which this test read"),
    })
}
