//! Which of a window's stores changed something that outlives it.
//!
//! An object is shared if it is reached from a static field, or if the window never ran a constructor of its class
//! and so cannot have made it.

use super::State;
use super::calls::Site;
use super::contents::Contents;
use super::effects::{Pass, Store};
use super::origins::{Base, CellId, Origin, Origins};
use crate::program::MethodId;
use crate::timeline::Window;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// How a later test can get at a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Route {
    /// The cell that makes the value shared.
    pub root: CellId,
    /// The last cell on the way from there.
    pub cell: CellId,
}

pub type Routes = BTreeSet<Route>;
/// For each method that got a shared object only as a parameter, the calls that passed it. The method's other
/// callers worked on objects of their own.
pub type CallPaths = FxHashMap<MethodId, Vec<Site>>;

pub struct Publication<'s> {
    pub store: &'s Store,
    /// Empty if the store changed only the window's own objects.
    pub routes: Routes,
    pub paths: CallPaths,
}

/// What one window did to shared state.
pub struct Sharing<'s> {
    /// The methods that the window ran itself.
    pub methods: Vec<MethodId>,
    /// The cells that its own code read.
    pub read: RoaringBitmap,
    /// The instance fields that it used without making any holder.
    pub borrowed: RoaringBitmap,
    pub stores: Vec<Publication<'s>>,
}

struct Search<'s, 'c> {
    state: &'s State<'s>,
    contents: &'c mut Contents<'s>,
    window: &'c Window,
    touched: RoaringBitmap,
    borrowed: RoaringBitmap,
    /// The borrowed fields that no static field accounts for.
    roots: RoaringBitmap,
    explained: RoaringBitmap,
    added: Routes,
    parameters: FxHashMap<(MethodId, u16), (Routes, Vec<&'s Pass>)>,
    /// The instance fields that the window only ever set to shared objects.
    aliases: FxHashMap<CellId, Routes>,
}

impl<'s> Sharing<'s> {
    /// Windows must come in the order of time, because each adds to `contents`.
    pub fn of(state: &'s State<'s>, contents: &mut Contents<'s>, window: &Window) -> Self {
        let methods: Vec<MethodId> = super::methods_in(state.analysis.program, &window.own).collect();
        let own: FxHashSet<u32> = window.own.iter().collect();
        let effects = || methods.iter().map(|&method| state.effects(method));
        let ran = |accesses: &'s [(u32, CellId)]| {
            accesses.iter().filter(|(probe, _)| own.contains(probe)).map(|(_, cell)| *cell)
        };
        let read: RoaringBitmap = effects().flat_map(|effects| ran(&effects.reads)).collect();
        let touched = &read | effects().flat_map(|effects| ran(&effects.writes)).collect::<RoaringBitmap>();
        let borrowed: RoaringBitmap = touched.iter().filter(|&cell| state.is_foreign(cell, window)).collect();
        let passes: Vec<_> =
            effects().flat_map(|effects| &effects.passes).filter(|pass| own.contains(&pass.probe)).collect();
        let stores: Vec<_> =
            effects().flat_map(|effects| &effects.stores).filter(|store| own.contains(&store.probe)).collect();

        let made = contents.made_by(window);
        let (roots, explained, added, parameters, aliases) = Default::default();
        let mut search =
            Search { state, contents, window, touched, borrowed, roots, explained, added, parameters, aliases };
        search.settle(&passes, &stores, &made);
        search.roots = &search.borrowed - &search.explained;
        if !search.roots.is_empty() {
            search.settle(&passes, &stores, &made);
        }
        let stores = stores.into_iter().flat_map(|store| search.publications(store)).collect();
        Self { methods, read, borrowed: search.borrowed, stores }
    }
}

impl<'s> Search<'s, '_> {
    fn settle(&mut self, passes: &[&'s Pass], stores: &[&'s Store], made: &RoaringBitmap) {
        let mut grew = true;
        while grew {
            grew = self.propagate(passes);
            for store in stores {
                for route in self.changed_by(store) {
                    grew |= store.stores_object
                        && self.added.insert(route)
                        && !self.state.is_pool_of(route.cell, self.window)
                        && self.contents.add(route, made);
                }
            }
        }
    }

    /// Says whether anything new was found to be shared.
    fn propagate(&mut self, passes: &[&'s Pass]) -> bool {
        let mut grew = false;
        let (mut aliases, mut private) = (FxHashMap::<_, Routes>::default(), FxHashSet::default());
        for &pass in passes {
            let routes = self.routes(pass.site, &pass.value);
            match pass.field {
                Some(field) if routes.is_empty() => _ = private.insert(field),
                Some(field) => aliases.entry(field).or_default().extend(routes),
                None if routes.is_empty() => {}
                None => {
                    for &parameter in &pass.parameters {
                        let (known, givers) = self.parameters.entry(parameter).or_default();
                        let count = known.len();
                        known.extend(&routes);
                        grew |= known.len() > count;
                        givers.extend(givers.iter().all(|giver| !std::ptr::eq(*giver, pass)).then_some(pass));
                    }
                }
            }
        }
        aliases.retain(|field, _| !private.contains(field));
        grew | (std::mem::replace(&mut self.aliases, aliases) != self.aliases)
    }

    /// The shared cells that a store changes.
    fn changed_by(&mut self, store: &Store) -> Routes {
        let routes = self.routes(store.site, &store.target);
        let Some(cell) = store.field else { return routes };
        let mut routes: Routes = routes.into_iter().filter_map(|route| self.further(route, cell)).collect();
        routes.extend((routes.is_empty() && self.borrowed.contains(cell)).then_some(Route { root: cell, cell }));
        routes
    }

    fn further(&mut self, route: Route, cell: CellId) -> Option<Route> {
        self.contents.admits(route.root, route.cell, cell).then(|| {
            self.explained.insert(cell);
            Route { cell, ..route }
        })
    }

    /// The shared objects that a parameter can be when an instruction runs.
    fn passed(&mut self, site: Site, parameter: u16) -> Vec<Route> {
        let Some((passed, _)) = self.parameters.get(&(site.method, parameter)) else { return vec![] };
        let mut routes = Vec::from_iter(passed.clone());
        for field in self.state.nulls.needed(self.state.analysis.program.probe(site.method, site.index), parameter) {
            routes.retain(|route| self.contents.may_be_set(route.root, field));
        }
        routes
    }

    /// Empty if the value is the window's own.
    fn routes(&mut self, site: Site, origins: &Origins) -> Routes {
        let mut routes = Routes::new();
        for &Origin { base, cell } in origins {
            // Origins hold for the JVM as a whole, and some lead through code that this window never ran.
            if cell.is_some_and(|cell| !self.touched.contains(cell)) {
                continue;
            }
            let starts = match base {
                Base::Root(root) if self.touched.contains(root) => vec![Route { root, cell: root }],
                Base::Parameter(number) => self.passed(site, number),
                _ => vec![],
            };
            let Some(cell) = cell.filter(|&cell| base != Base::Root(cell)) else {
                routes.extend(starts);
                continue;
            };
            routes.extend(starts.into_iter().filter_map(|route| self.further(route, cell)));
            routes.extend(
                self.aliases.get(&cell).into_iter().flatten().flat_map(|&route| [route, Route { cell, ..route }]),
            );
            routes.extend(self.roots.contains(cell).then_some(Route { root: cell, cell }));
        }
        routes
    }

    /// One for each root, because each root's objects came by calls of their own.
    fn publications(&mut self, store: &'s Store) -> Vec<Publication<'s>> {
        let routes = Vec::from_iter(self.changed_by(store));
        if routes.is_empty() {
            return vec![Publication { store, routes: Routes::new(), paths: CallPaths::default() }];
        }
        let publication = |routes: &[Route]| Publication {
            store,
            routes: routes.iter().copied().collect(),
            paths: self.call_paths(store, routes[0].root),
        };
        routes.chunk_by(|a, b| a.root == b.root).map(publication).collect()
    }

    fn leads_from(&mut self, root: CellId, site: Site, origins: &Origins) -> bool {
        self.routes(site, origins).iter().any(|route| route.root == root)
    }

    fn call_paths(&mut self, store: &'s Store, root: CellId) -> CallPaths {
        let mut paths = CallPaths::default();
        let is_borrowed = |cell: CellId| self.borrowed.contains(cell);
        let mut pending = Vec::from_iter((!store.cells().any(is_borrowed)).then_some((store.site, &store.target)));
        while let Some((site @ Site { method, .. }, origins)) = pending.pop() {
            let is_parameter = |origin: &Origin| matches!(origin.base, Base::Parameter(_));
            let local = origins
                .iter()
                .map(|origin| if is_parameter(origin) { Origin { base: Base::Local, ..*origin } } else { *origin });
            if paths.contains_key(&method) || self.leads_from(root, site, &local.collect()) {
                continue;
            }
            let givers = origins.iter().filter_map(|origin| match origin.base {
                Base::Parameter(number) => self.parameters.get(&(method, number)),
                _ => None,
            });
            let mut givers: Vec<&Pass> = givers.flat_map(|(_, givers)| givers).copied().collect();
            givers.retain(|giver| self.leads_from(root, giver.site, &giver.value));
            pending.extend(givers.iter().map(|giver| (giver.site, &giver.value)));
            paths.insert(method, givers.iter().map(|giver| giver.site).collect());
        }
        paths
    }
}
