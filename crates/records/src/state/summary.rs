//! What is known about the state of one JVM as a whole, whichever window asks.

use super::calls::Site;
use super::effects::{Branch, Effects, Manner, Store};
use super::origins::{Base, CellId, Tracer};
use super::{Analysis, control, deferred, library_calls};
use crate::graph::Cell;
use crate::program::MethodId;
use crate::timeline::{Timeline, Window, test_hierarchy};
use br_classfile::opcode::*;
use br_classfile::{Op, Source, access, descriptor};
use indexmap::IndexSet;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

pub struct State<'s> {
    pub analysis: &'s Analysis<'s>,
    pub cells: IndexSet<Cell>,
    /// For each instance field, the entry probes of the methods that make objects of its class. Otherwise empty.
    pub makers: Vec<Vec<u32>>,
    /// For each instance field, whether some window used it on an object that it cannot have made, or it can hold
    /// a static field's object.
    pub may_be_shared: Vec<bool>,
    /// The instance fields of which even a window that makes its own holders may meet a shared one.
    mixed: Vec<bool>,
    /// The cells that objects are taken out of and given back to.
    pub pools: FxHashSet<CellId>,
    pub deferred: Vec<(CellId, MethodId)>,
    pub test_classes: FxHashSet<u32>,
    effects: Vec<Effects>,
    regions: FxHashMap<Site, OnceLock<RoaringBitmap>>,
    accumulating: FxHashSet<Site>,
    fields: FxHashMap<Site, CellId>,
}

impl<'s> State<'s> {
    pub fn of(analysis: &'s Analysis<'s>, timeline: &Timeline) -> Self {
        let (program, mut tracer) = (analysis.program, Tracer::new(analysis));
        let mut effects: Vec<Effects> = (0..program.method_count()).map(|_| Effects::default()).collect();
        let mut fields = FxHashMap::default();
        for &method in &analysis.methods {
            effects[method.0 as usize] = Effects::of(analysis, &mut tracer, method);
            for (site, op) in analysis.sites(method) {
                if let Op::Field { opcode: GETFIELD | GETSTATIC, field } = op {
                    fields.insert(site, tracer.field(field));
                }
            }
        }
        let stores = || effects.iter().flat_map(|effects| &effects.stores);
        let targets = |store: &Store| store.target.iter().filter_map(|origin| origin.cell).collect::<Vec<_>>();
        let overwrites = stores()
            .filter(|store| store.manner == Manner::Overwrite && matches!(analysis.op(store.site), Op::Field { .. }));
        let accumulating =
            overwrites.filter(|store| tracer.cells_behind(store.site).iter().any(|cell| targets(store).contains(cell)));
        let accumulating = accumulating.map(|store| store.site).collect();
        let pools = stores().filter(|store| store.manner == Manner::Take).flat_map(targets).collect();
        let deferred = deferred::callbacks(analysis, &mut tracer);
        let regions =
            effects.iter().flat_map(|effects| &effects.branches).map(|branch| (branch.site, OnceLock::new())).collect();
        let classes =
            timeline.nodes.values().filter(|run| run.node.method.is_none()).filter_map(|run| run.node.class.as_ref());
        let test_classes =
            classes.flat_map(|class| test_hierarchy(program, class)).map(|loaded| loaded.journal.id).collect();

        let cells = tracer.cells;
        let makers = cells.iter().map(|cell| {
            let holder = program.named(&cell.class);
            let is_instance = |loaded: &&crate::program::Loaded| {
                loaded.class.field(&cell.field).is_some_and(|at| loaded.class.fields[at].access & access::STATIC == 0)
            };
            let hierarchy =
                holder.filter(is_instance).into_iter().flat_map(|loaded| program.hierarchy(&loaded.class.name));
            let methods =
                hierarchy.enumerate().flat_map(|(level, loaded)| loaded.methods().map(move |method| (level, method)));
            let makers = methods.filter(|(level, (_, m))| {
                !m.blocks.is_empty() && (&*m.name == "clone" || (*level == 0 && &*m.name == "<init>"))
            });
            makers.map(|(_, (id, _))| program.probes(id).start).collect()
        });
        let makers = makers.collect();
        let (may_be_shared, mixed) = (vec![false; cells.len()], vec![false; cells.len()]);
        let mut state = Self {
            analysis,
            cells,
            makers,
            may_be_shared,
            mixed,
            pools,
            deferred,
            test_classes,
            effects,
            regions,
            accumulating,
            fields,
        };
        state.find_shared_holders(timeline);
        state
    }

    fn find_shared_holders(&mut self, timeline: &Timeline) {
        let mut readers: Vec<RoaringBitmap> = vec![RoaringBitmap::new(); self.cells.len()];
        for effects in &self.effects {
            effects.reads.iter().for_each(|&(probe, cell)| _ = readers[cell as usize].insert(probe));
            for pass in effects
                .passes
                .iter()
                .filter(|pass| pass.value.iter().any(|origin| matches!(origin.base, Base::Root(_))))
            {
                pass.field.inspect(|&field| self.mixed[field as usize] = true);
            }
        }
        let in_scopes = timeline.windows.iter().filter(|window| window.scope.is_some());
        let in_scopes = in_scopes.fold(RoaringBitmap::new(), |all, scope| all | &scope.own);
        let stores = self.effects.iter().flat_map(|effects| &effects.stores);
        let stored: FxHashSet<CellId> =
            stores.flat_map(|store| &store.target).filter_map(|origin| origin.cell).collect();
        for cell in stored.into_iter().chain(self.deferred.iter().map(|(cell, _)| *cell)).map(|cell| cell as usize) {
            let makers = &self.makers[cell];
            let made_in = |items: &RoaringBitmap| makers.iter().any(|&probe| items.contains(probe));
            self.mixed[cell] |= made_in(&in_scopes);
            let borrows = |window: &Window| !window.own.is_disjoint(&readers[cell]) && !made_in(&window.own);
            self.may_be_shared[cell] = !makers.is_empty() && (self.mixed[cell] || timeline.windows.iter().any(borrows));
        }
    }

    pub fn effects(&self, method: MethodId) -> &Effects {
        &self.effects[method.0 as usize]
    }

    pub fn region(&self, branch: &Branch) -> &RoaringBitmap {
        let method = self.analysis.program.method(branch.site.method);
        self.regions[&branch.site]
            .get_or_init(|| control::region(method, method.body.instructions[branch.site.index].block))
    }

    /// The branches that decide whether an instruction runs.
    pub fn guards(&self, site: Site) -> impl Iterator<Item = &Branch> {
        let block = self.analysis.program.method(site.method).body.instructions[site.index].block;
        self.effects(site.method).branches.iter().filter(move |branch| self.region(branch).contains(block))
    }

    /// Whether a branch asks if a cell is filled, as opposed to computing with what it holds.
    pub fn checks_presence(&self, branch: &Branch, cell: CellId) -> bool {
        branch.cells.contains(&cell)
            && matches!(
                self.analysis.op(branch.site),
                Op::Jump { opcode: IFNULL | IFNONNULL | IFEQ..=IFLT | IF_ACMPEQ | IF_ACMPNE, .. }
            )
    }

    /// Whether a store's value is computed from what the cell held.
    pub fn accumulates(&self, store: &Store) -> bool {
        self.accumulating.contains(&store.site)
    }

    /// A probe that shows a window to have a holder of its own for this field, if that rules out a shared one.
    pub fn unless_made(&self, cell: CellId) -> Option<u32> {
        match self.makers[cell as usize][..] {
            [only] if !self.mixed[cell as usize] => Some(only),
            _ => None,
        }
    }

    /// Whether an instruction reads a static field, or a field of an object that the window cannot have made.
    pub fn reads_foreign(&self, site: Site, window: &Window) -> bool {
        let is_foreign = |&cell: &CellId| !self.makers[cell as usize].iter().any(|&probe| window.own.contains(probe));
        let is_projects = |cell: &&CellId| self.analysis.program.named(&self.cells[**cell as usize].class).is_some();
        matches!(self.analysis.op(site), Op::Field { opcode: GETSTATIC, .. })
            || self.fields.get(&site).filter(is_projects).is_some_and(is_foreign)
    }

    /// Whether a value is an object that code could put something into.
    pub fn may_be_filled(&self, method: MethodId, source: Source) -> bool {
        let declared = self.analysis.program.method(method);
        match source {
            Source::Parameter(number) => {
                let number = usize::from(number).checked_sub(usize::from(!declared.is(access::STATIC)));
                number
                    .and_then(|number| descriptor::parameters(&declared.descriptor).nth(number))
                    .is_some_and(library_calls::is_mutable)
            }
            Source::Instruction(index) => match &declared.body.instructions[usize::from(index)].op {
                Op::Type { opcode, .. } => !matches!(*opcode, LDC | INSTANCEOF),
                Op::Invoke { method, .. } => library_calls::is_mutable(descriptor::result(&method.descriptor)),
                Op::Field { opcode: GETFIELD, field } => library_calls::is_mutable(&field.descriptor),
                Op::Dynamic { target, .. } => target.is_some(),
                op => *op == Op::Plain(AALOAD),
            },
        }
    }

    /// The methods of a class that only foreign code has called.
    pub fn callbacks(&self, class: &str) -> Vec<MethodId> {
        let mut callbacks = super::callbacks(self.analysis.program, class);
        let is_foreign = |&site: &Site| self.analysis.calls.targets(site).is_some_and(|targets| targets.foreign);
        let is_bridge = |site: &Site| {
            self.analysis.program.method(site.method).is(access::SYNTHETIC)
                && !self.analysis.program.method(site.method).is_lambda()
        };
        callbacks.retain(|&method| {
            self.analysis.calls.callers(method).iter().all(|site| is_foreign(site) || is_bridge(site))
        });
        callbacks
    }

    /// Whether a framework answers repeated calls of a method from a cache.
    pub fn is_cached_by_annotation(&self, id: MethodId) -> bool {
        let (program, method) = (self.analysis.program, self.analysis.program.method(id));
        let is_cache = |metadata: &br_classfile::Metadata| {
            let mut names =
                metadata.annotations.iter().map(|annotation| annotation.class.rsplit('/').next().unwrap_or_default());
            names.any(|name| name.contains("Cache") || name.contains("Caching") || name.contains("Memoiz"))
        };
        !method.name.starts_with('<')
            && program.hierarchy(&program.owner(id).class.name).into_iter().any(|above| {
                let declared = above.class.method(&method.name, &method.descriptor);
                declared
                    .is_some_and(|at| is_cache(&above.class.methods[at].metadata) || is_cache(&above.class.metadata))
            })
    }
}
