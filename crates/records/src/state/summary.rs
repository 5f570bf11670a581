//! What is known about the state of one JVM as a whole, whichever window asks.

use super::calls::Site;
use super::effects::{Branch, Effects, Manner, Store};
use super::nulls::Nulls;
use super::origins::{Base, Cell, CellId, Tracer};
use super::{Analysis, control, deferred, functions, library_calls, methods_in};
use crate::graph::{Graph, Item, Key};
use crate::program::{MethodId, Program};
use crate::timeline::{Timeline, Window};
use br_classfile::opcode::*;
use br_classfile::{Name, Op, Source, access, descriptor};
use br_index::Facet;
use br_index::journal::Observation;
use indexmap::IndexSet;
use roaring::{MultiOps, RoaringBitmap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

pub struct State<'s> {
    pub analysis: &'s Analysis<'s>,
    pub cells: IndexSet<Cell>,
    /// The lambdas that a call can reach, where that is known better than by their type.
    pub functions: FxHashMap<Site, Vec<MethodId>>,
    pub timeline: &'s Timeline,
    /// For each instance field, the entry probes of the methods that make objects of its class. Otherwise empty.
    pub makers: Vec<Vec<u32>>,
    /// The same the other way round, and those probes.
    fields_made: FxHashMap<u32, RoaringBitmap>,
    constructors: RoaringBitmap,
    /// For each instance field, the windows that ran one of those methods themselves.
    pub made_in: Vec<Vec<usize>>,
    /// For each instance field, whether some window used it on an object that it cannot have made, or it can hold
    /// a static field's object.
    pub may_be_shared: Vec<bool>,
    /// The cells that objects are taken out of, each with the entry probes of the methods that take.
    takers: FxHashSet<(CellId, u32)>,
    pub nulls: Nulls,
    pub deferred: Vec<(CellId, MethodId)>,
    pub cached_by_annotation: FxHashSet<MethodId>,
    pub may_be_proxied: FxHashSet<Name>,

    effects: Vec<Effects>,
    regions: FxHashMap<Site, OnceLock<RoaringBitmap>>,
    accumulating: FxHashSet<Site>,
    fields: FxHashMap<Site, CellId>,
}

impl<'s> State<'s> {
    pub fn of(analysis: &'s Analysis<'s>, timeline: &'s Timeline, graph: &Graph) -> Self {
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
        let targets = |store: &Store| store.cells().collect::<Vec<_>>();
        let overwrites = stores()
            .filter(|store| store.manner == Manner::Overwrite && matches!(analysis.op(store.site), Op::Field { .. }));
        let accumulating =
            overwrites.filter(|store| tracer.cells_behind(store.site).iter().any(|cell| targets(store).contains(cell)));
        let accumulating = accumulating.map(|store| store.site).collect();
        let takes = stores().filter(|store| store.manner == Manner::Take);
        let takers = takes
            .flat_map(|store| targets(store).into_iter().map(|cell| (cell, program.probes(store.site.method).start)))
            .collect();
        let deferred = deferred::callbacks(analysis, &mut tracer);
        let nulls = Nulls::of(analysis, &mut tracer);
        let regions =
            effects.iter().flat_map(|effects| &effects.branches).map(|branch| (branch.site, OnceLock::new())).collect();
        let may_be_proxied = timeline.notes.iter().filter_map(|noted| match graph.key(noted.item)? {
            Key::Note(Observation::Reflected(class, Facet::Methods), _) => {
                Some(program.with_id(*class)?.class.name.clone())
            }
            _ => None,
        });
        let may_be_proxied = may_be_proxied.collect();
        let Tracer { cells, captures, .. } = tracer;
        let makers = (0..).zip(&cells).map(|(id, cell)| {
            if let Some(&lambda) = captures.get(&id) {
                return analysis
                    .calls
                    .callers(lambda)
                    .iter()
                    .map(|site| program.probe(site.method, site.index))
                    .collect();
            }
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
        let (makers, mut fields_made) = (Vec::<Vec<u32>>::from_iter(makers), FxHashMap::<_, RoaringBitmap>::default());
        for (cell, makers) in (0..).zip(&makers) {
            makers.iter().for_each(|&probe| _ = fields_made.entry(probe).or_default().insert(cell));
        }
        let (may_be_shared, made_in) = (vec![false; cells.len()], vec![vec![]; cells.len()]);
        let cached_by_annotation =
            analysis.methods.iter().copied().filter(|&id| is_cached_by_annotation(program, id)).collect();
        let mut state = Self {
            analysis,
            cells,
            functions: functions::narrowed(analysis),
            timeline,
            makers,
            constructors: fields_made.keys().copied().collect(),
            fields_made,
            made_in,
            may_be_shared,
            cached_by_annotation,
            may_be_proxied,
            takers,
            nulls,
            deferred,
            effects,
            regions,
            accumulating,
            fields,
        };
        state.find_shared_holders();
        state
    }

    fn find_shared_holders(&mut self) {
        let passes = self.effects.iter().flat_map(|effects| &effects.passes);
        for pass in passes.filter(|pass| pass.value.iter().any(|origin| matches!(origin.base, Base::Root(_)))) {
            pass.field.inspect(|&field| self.may_be_shared[field as usize] = true);
        }
        let mut shared = RoaringBitmap::new();
        for (number, window) in self.timeline.windows.iter().enumerate() {
            let made = self.fields_made_in(&window.own);
            made.iter().for_each(|cell| self.made_in[cell as usize].push(number));
            let reads = methods_in(self.analysis.program, &window.own).flat_map(|method| &self.effects(method).reads);
            let borrowed = reads.filter(|&&(probe, cell)| {
                !self.makers[cell as usize].is_empty() && !made.contains(cell) && window.own.contains(probe)
            });
            shared.extend(borrowed.map(|(_, cell)| *cell));
            if window.serves_others {
                shared |= made;
            }
        }
        for cell in self.effects.iter().flat_map(|effects| &effects.stores).flat_map(Store::cells) {
            self.may_be_shared[cell as usize] |= shared.contains(cell);
        }
    }

    /// The instance fields of the objects that some blocks make.
    pub fn fields_made_in(&self, probes: &RoaringBitmap) -> RoaringBitmap {
        (&self.constructors & probes).iter().map(|probe| &self.fields_made[&probe]).union()
    }

    /// Whether this is an instance field, and the window cannot have made any object that has it.
    pub fn is_foreign(&self, cell: CellId, window: &Window) -> bool {
        let makers = &self.makers[cell as usize];
        !makers.is_empty() && !makers.iter().any(|&probe| window.own.contains(probe))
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

    /// Whether a window borrows from this cell, so that what it puts there is scratch space that it gives back.
    pub fn is_pool_of(&self, cell: CellId, window: &Window) -> bool {
        self.takers.iter().any(|&(pool, taker)| pool == cell && window.own.contains(taker))
    }

    /// Whether a store's value is computed from what the cell held.
    pub fn accumulates(&self, store: &Store) -> bool {
        self.accumulating.contains(&store.site)
    }

    pub fn cells_read_in(&self, items: &[Item]) -> RoaringBitmap {
        let reads = |&probe: &Item| {
            let reads = self.analysis.program.method_at(probe).map_or(&[][..], |method| &self.effects(method).reads);
            reads.iter().filter(move |read| read.0 == probe).map(|read| read.1)
        };
        items.iter().flat_map(reads).collect()
    }

    /// The cell that an instruction reads, if it reads a field.
    pub fn cell_read_at(&self, site: Site) -> Option<CellId> {
        self.fields.get(&site).copied()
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
}

/// Whether a framework answers repeated calls of a method from a cache.
fn is_cached_by_annotation(program: &Program, id: MethodId) -> bool {
    let method = program.method(id);
    let is_cache = |metadata: &br_classfile::Metadata| {
        let mut names =
            metadata.annotations.iter().map(|annotation| annotation.class.rsplit('/').next().unwrap_or_default());
        names.any(|name| name.contains("Cache") || name.contains("Caching") || name.contains("Memoiz"))
    };
    !method.name.starts_with('<')
        && program.hierarchy(&program.owner(id).class.name).into_iter().any(|above| {
            let declared = above.class.method(&method.name, &method.descriptor);
            declared.is_some_and(|at| is_cache(&above.class.methods[at].metadata) || is_cache(&above.class.metadata))
        })
}
