//! Which fields can be found behind a shared cell. Data flow merges all that a method ever handles, so it would
//! otherwise find shared nodes in a shared empty list.
//!
//! An object can be there only if its class fits the declared types on the way, and was constructed by a window that
//! stored an object there.

use super::origins::CellId;
use super::sharing::Route;
use super::{State, library_calls};
use crate::timeline::Window;
use br_classfile::descriptor;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;

/// Sets of instance fields stand for the classes that declare them.
pub struct Contents<'c> {
    state: &'c State<'c>,
    /// By type, the fields of all the classes that fit it.
    fields_of_type: FxHashMap<&'c str, RoaringBitmap>,
    /// For each cell, the fields that its declared type leads to. `None` for any.
    fitting: FxHashMap<CellId, Option<RoaringBitmap>>,
    /// For each root, the fields of what has been stored behind it so far. `None` for any.
    stored: FxHashMap<CellId, Option<RoaringBitmap>>,
}

impl<'c> Contents<'c> {
    pub fn new(state: &'c State<'c>) -> Self {
        let mut declared = FxHashMap::<&str, RoaringBitmap>::default();
        for (cell, _) in (0..).zip(&state.makers).filter(|(_, makers)| !makers.is_empty()) {
            declared.entry(&state.cells[cell as usize].class).or_default().insert(cell);
        }
        let (program, mut fields_of_type) = (state.analysis.program, FxHashMap::<&str, RoaringBitmap>::default());
        for loaded in &program.classes {
            let hierarchy: Vec<&str> =
                program.hierarchy(&loaded.class.name).iter().map(|above| &*above.class.name).collect();
            let fields = hierarchy
                .iter()
                .filter_map(|name| declared.get(name))
                .fold(RoaringBitmap::new(), |all, more| all | more);
            for name in hierarchy.into_iter().chain(loaded.foreign_supertypes.iter().map(|name| &**name)) {
                *fields_of_type.entry(name).or_default() |= &fields;
            }
        }
        Self { state, fields_of_type, fitting: FxHashMap::default(), stored: FxHashMap::default() }
    }

    /// The fields of the objects that a window made, less those that are known to be null.
    pub fn made_by(&self, window: &Window) -> RoaringBitmap {
        let fields = self.state.fields_made_in(&window.all);
        fields.into_iter().filter(|&field| !self.state.nulls.stays_null(self.state.analysis, field, window)).collect()
    }

    /// Whether a field can be set in any object behind a root.
    pub fn may_be_set(&mut self, root: CellId, field: CellId) -> bool {
        self.stored(root).as_ref().is_none_or(|fields| fields.contains(field))
    }

    /// Notes that a window stored one of its objects behind a root, and says whether that is news.
    pub fn add(&mut self, Route { root, cell }: Route, made: &RoaringBitmap) -> bool {
        let made = self.reachable(cell, |field| made.contains(field)).unwrap_or_else(|| made.clone());
        self.stored(root).as_mut().is_some_and(|stored| {
            let before = stored.len();
            *stored |= made;
            stored.len() > before
        })
    }

    /// Whether an object with the field `cell` can be behind `root`, by way of `last`.
    pub fn admits(&mut self, root: CellId, last: CellId, cell: CellId) -> bool {
        let holds = |fields: &Option<RoaringBitmap>| fields.as_ref().is_none_or(|fields| fields.contains(cell));
        self.state.makers[cell as usize].is_empty() || (holds(self.stored(root)) && holds(self.fitting(last)))
    }

    /// The static fields that lead to an object with the field `cell`.
    pub fn roots_of(&mut self, cell: CellId) -> Vec<CellId> {
        let statics = self
            .stored
            .iter()
            .filter(|(root, stored)| stored.is_some() && self.state.makers[**root as usize].is_empty());
        let mut roots: Vec<CellId> = statics.map(|(root, _)| *root).collect();
        roots.retain(|&root| self.admits(root, root, cell));
        roots
    }

    fn stored(&mut self, root: CellId) -> &mut Option<RoaringBitmap> {
        if !self.stored.contains_key(&root) {
            let state = self.state;
            // An object that a window did not make came, with its parts, from a window that made such objects.
            let makers = state.made_in[root as usize].iter().map(|&number| &state.timeline.windows[number]);
            let makers = makers.filter(|window| window.serves_others);
            let initial = match state.analysis.program.named(&state.cells[root as usize].class) {
                None => None,
                Some(_) if state.makers[root as usize].is_empty() => Some(RoaringBitmap::new()),
                Some(_) => makers.map(|window| self.made_by(window)).reduce(|all, more| all | more),
            };
            self.stored.insert(root, initial);
        }
        self.stored.get_mut(&root).expect("it was just added")
    }

    fn fitting(&mut self, cell: CellId) -> &Option<RoaringBitmap> {
        if !self.fitting.contains_key(&cell) {
            self.fitting.insert(cell, self.reachable(cell, |_| true));
        }
        &self.fitting[&cell]
    }

    /// The fields that a cell's declared type leads to, by way of those that exist. `None` for any.
    fn reachable(&self, cell: CellId, exists: impl Fn(CellId) -> bool) -> Option<RoaringBitmap> {
        let (mut found, mut pending) = (RoaringBitmap::new(), vec![cell]);
        while let Some(next) = pending.pop() {
            let fields = declared_types(self.state, next)?.into_iter().filter_map(|name| self.fields_of_type.get(name));
            pending.extend(fields.flatten().filter(|&field| exists(field) && found.insert(field)));
        }
        Some(found)
    }
}

/// The types in a field's declaration. `None` if it could hold an object of any class.
fn declared_types<'s>(state: &State<'s>, cell: CellId) -> Option<Vec<&'s str>> {
    const RAW: [&str; 3] = ["java/util/", "java/lang/ref/", "java/lang/Thread"];
    const OPEN: [&str; 4] =
        ["java/lang/Object", "java/lang/Runnable", "java/util/function/", "java/util/concurrent/Callable"];
    let (program, cell) = (state.analysis.program, &state.cells[cell as usize]);
    let class = &program.named(&cell.class)?.class;
    let field = &class.fields[class.field(&cell.field)?];
    let text = field.metadata.signature.as_ref().unwrap_or(&field.descriptor);
    let is_open = |name: &&str| {
        let is_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        program.named(name).is_none()
            && library_calls::is_mutable(&format!("L{name};"))
            && (!library_calls::is_jdk(name) || is_any(&OPEN) || (field.metadata.signature.is_none() && is_any(&RAW)))
    };
    let has_variable =
        text.split([';', '<', '>']).any(|part| part.trim_start_matches(['[', '+', '-']).starts_with(['T', '*']));
    let types: Vec<&str> = descriptor::classes(text).collect();
    // A typed container is taken for the JDK's own. One of the project's shows as an object that its user did not make.
    let is_container = |name: &&str| field.metadata.signature.is_some() && name.starts_with("java/util/");
    (!has_variable && !types.iter().any(is_open))
        .then(|| types.into_iter().filter(|name| !is_container(name)).collect())
}
