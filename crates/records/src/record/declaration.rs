//! What a test depends on by the way it is declared.

use super::{Reach, Recorder};
use crate::timeline::{NodeRun, test_hierarchy};
use br_index::{Facet, Fact, Peer, TestName, outline};
use std::collections::BTreeSet;

/// The engines whose test ids survive edits, and whose tests can be dropped one by one.
const ENGINES: [&str; 5] = ["junit-jupiter", "junit-vintage", "junit-platform-suite", "junit4", "org.testng"];
/// Its ids are positions, so the agent reports a whole specification as one test, tagged with the features it ran.
const SPOCK: &str = "spock";

impl Recorder<'_> {
    /// What the framework read to decide how to run the test, in place of its actual reflection, which sees every
    /// sibling.
    pub(super) fn declaration(&self, run: &NodeRun, name: &TestName, reach: &Reach) -> Vec<Fact> {
        let lineage =
            self.timeline.lineage(run.window).filter_map(|window| self.by_window.get(&window)?.node.class.as_ref());
        let mut classes: Vec<_> = lineage.flat_map(|class| test_hierarchy(self.program, class)).collect();
        let mut facets = vec![Facet::Fixture, Facet::Named(name.method.clone())];
        if self
            .program
            .hierarchy(&name.class)
            .iter()
            .all(|above| above.class.methods.iter().all(|m| m.name != name.method))
        {
            // The class runs whole, so any method or nested class may be one more test.
            facets = vec![Facet::Fixture, Facet::Methods, Facet::Type];
            let used = reach.items().filter_map(|item| self.program.with_id(item));
            classes.extend(used.filter(|loaded| outline::top_level(&loaded.class.name) == &*name.unit));
        }
        let (mut facts, mut annotations) = (BTreeSet::new(), vec![]);
        for loaded in classes {
            facts.extend(
                facets.iter().filter_map(|facet| Some(Fact::Reflected(self.id(loaded.journal.id)?, facet.clone()))),
            );
            let methods =
                loaded.class.methods.iter().filter(|method| method.name == name.method || !outline::is_test(method));
            let metadata =
                methods.map(|method| &method.metadata).chain(loaded.class.fields.iter().map(|field| &field.metadata));
            annotations.extend(metadata.chain([&loaded.class.metadata]).flat_map(|metadata| &metadata.annotations));
        }
        while let Some(annotation) = annotations.pop() {
            let Some(loaded) = self.program.named(&annotation.class) else { continue };
            let Some(id) = self.id(loaded.journal.id) else { continue };
            if facts.insert(Fact::Reflected(id, Facet::Type)) | facts.insert(Fact::Reflected(id, Facet::Methods)) {
                annotations.extend(&loaded.class.metadata.annotations);
            }
        }
        let engines = run.node.id.split("[engine:").skip(1).filter_map(|rest| rest.split(']').next());
        let is_known = |engine: &str| ENGINES.contains(&engine) || (engine == SPOCK && self.has_every_feature(run));
        facts
            .extend(engines.filter(|engine| !is_known(engine)).map(|engine| Fact::Unseen(Peer::Engine(engine.into()))));
        facts.into_iter().collect()
    }

    fn has_every_feature(&self, spec: &NodeRun) -> bool {
        let classes = spec.node.class.iter().flat_map(|class| self.program.hierarchy(class));
        let mut features = classes.flat_map(|loaded| &loaded.class.methods).filter(|method| {
            method.metadata.annotations.iter().any(|annotation| annotation.class.ends_with("/model/FeatureMetadata"))
        });
        features.all(|feature| spec.node.tags.contains(&format!("[feature:{}]", feature.name)))
    }
}
