//! Which of a window's stores changed something that outlives it.
//!
//! An object is shared if it is reached from a static field, or if the window never ran a constructor of its class
//! and so cannot have made it.

use super::State;
use super::origins::{Base, CellId, Origin, Origins};
use crate::program::MethodId;
use crate::timeline::Window;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub struct Sharing<'s> {
    state: &'s State<'s>,
    window: &'s Window,
    /// The cells through which each shared parameter was reached.
    parameters: FxHashMap<(MethodId, u16), BTreeSet<CellId>>,
    /// The instance fields that the window only ever set to shared objects, and the cells of those objects.
    aliases: FxHashMap<CellId, BTreeSet<CellId>>,
}

impl<'s> Sharing<'s> {
    /// `methods` are those that the window ran itself.
    pub fn of(state: &'s State<'s>, window: &'s Window, methods: &[MethodId]) -> Self {
        let mut sharing = Self { state, window, parameters: FxHashMap::default(), aliases: FxHashMap::default() };
        let passes = methods.iter().flat_map(|&method| &state.effects(method).passes);
        let passes: Vec<_> = passes.filter(|pass| window.own.contains(pass.probe)).collect();
        loop {
            let mut grew = false;
            let (mut aliases, mut private) = (FxHashMap::<_, BTreeSet<_>>::default(), FxHashSet::default());
            for pass in &passes {
                let cells = sharing.cells(pass.site.method, &pass.value);
                match pass.field {
                    Some(field) if cells.is_empty() => _ = private.insert(field),
                    Some(field) => aliases.entry(field).or_default().extend(cells),
                    None if cells.is_empty() => {}
                    None => {
                        for &callee in state.analysis.calls.targets(pass.site).into_iter().flat_map(|t| &t.methods) {
                            let known = sharing.parameters.entry((callee, pass.position)).or_default();
                            grew |= cells.iter().fold(false, |grew, &cell| known.insert(cell) | grew);
                        }
                    }
                }
            }
            aliases.retain(|field, _| !private.contains(field));
            if !grew && aliases == sharing.aliases {
                return sharing;
            }
            sharing.aliases = aliases;
        }
    }

    /// The cells through which a later test can get at a value. Empty if it is the window's own.
    pub fn cells(&self, method: MethodId, origins: &Origins) -> BTreeSet<CellId> {
        let mut cells = BTreeSet::new();
        for &Origin { base, cell } in origins {
            let passed = match base {
                Base::Parameter(number) => self.parameters.get(&(method, number)),
                _ => None,
            };
            let alias = cell.and_then(|cell| self.aliases.get(&cell));
            match cell {
                None => cells.extend(passed.into_iter().flatten()),
                Some(cell) if matches!(base, Base::Root(_)) || passed.is_some() || self.is_foreign(cell) => {
                    _ = cells.insert(cell)
                }
                Some(_) => {}
            }
            cells.extend(alias.into_iter().flatten().copied().chain(alias.and(cell)));
        }
        cells
    }

    /// Whether the window cannot have made any object that has this field.
    pub fn is_foreign(&self, cell: CellId) -> bool {
        let makers = &self.state.makers[cell as usize];
        !makers.is_empty() && !makers.iter().any(|&probe| self.window.own.contains(probe))
    }
}
