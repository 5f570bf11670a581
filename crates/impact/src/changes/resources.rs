//! Changed mappers, migrations, XML configuration and other resources.

use super::{Changes, File, Place, at};
use crate::entry::dubbo;
use crate::formats::{difference, settings, xml::Element};
use crate::graph::Node;
use crate::program::annotations::texts;
use crate::program::{Content, extension, simple_name};
use crate::sql::migration::{self, Touched};
use crate::sql::{ANY_TABLE, mybatis};
use crate::{Kind, Step, StepKind};

impl Changes<'_> {
    /// False if no rule knows the file.
    pub(super) fn add_resource(&mut self, file: &File) -> bool {
        let is_json =
            extension(file.path) == "json" && [&file.old, &file.new].iter().any(|it| it.contains("databaseChangeLog"));
        let parse = |bytes: &Option<Vec<u8>>| {
            let bytes = bytes.as_ref()?;
            Content::parse(if is_json { ".yaml" } else { file.path }, || Ok(bytes.clone()))
        };
        let (old, new) = match (parse(&file.changed.before).transpose(), parse(&file.changed.after).transpose()) {
            (Ok(old), Ok(new)) => (old, new),
            (_, Err(error)) | (Err(error), _) if file.place == Place::Main => {
                self.add_all_below(file, &format!("it cannot be read ({error})"));
                return true;
            }
            _ => return false,
        };
        let versions = [old.as_ref(), new.as_ref()];
        let roots = versions.map(|it| if let Some(Content::Xml(root)) = it { Some(root) } else { None });
        let keys = versions.map(|it| if let Some(Content::Settings(all)) = it { &all[..] } else { &[] });
        let sets = [0, 1].map(|it| {
            roots[it].and_then(migration::change_sets_in_xml).or_else(|| migration::change_sets_in_yaml(keys[it]))
        });
        let is_application = ["application", "bootstrap"].iter().any(|it| simple_name(file.path).starts_with(it));
        match versions.into_iter().flatten().next() {
            Some(Content::Sql(_)) if self.graph.is_query_file(file.path) => {
                let is_changed = !migration::in_script(&file.old, &file.new).is_empty();
                self.add(&[at(file.path, None)], false, is_changed.then(|| Node::Statement(file.path.into())));
            }
            Some(Content::Sql(_)) => self.add_tables(file, migration::in_script(&file.old, &file.new)),
            _ if sets.iter().any(Option::is_some) => {
                let [old, new] = sets.map(Option::unwrap_or_default);
                self.add_tables(file, migration::in_change_log(&old, &new));
            }
            _ if roots.into_iter().flatten().any(mybatis::is_mapper) => self.add_mapper(file, roots),
            Some(Content::Settings(_)) if file.place == Place::Main || is_application => self.add_settings(file, keys),
            Some(Content::Xml(_)) if file.place == Place::Main => self.add_xml(file, roots),
            _ if file.place == Place::Main
                && file.path.contains("/META-INF/")
                && !file.path.contains("/resources/META-INF/resources/") =>
            {
                self.add(&[at(file.path, None)], false, self.services(file));
            }
            _ => return file.place == Place::Main && self.add_readers(file),
        }
        true
    }

    fn add_tables(&mut self, file: &File, touched: Vec<Touched>) {
        let tables: Vec<&String> = touched.iter().flat_map(|it| it.tables.iter().chain(&it.referenced)).collect();
        if tables.iter().any(|table| *table == ANY_TABLE) {
            self.give_up(file, "the tables of a statement are not known, so it counts for all SQL");
        } else if !tables.is_empty() && !tables.iter().any(|table| self.graph.is_used_table(table)) {
            self.give_up(file, "no statement or entity is known to use its tables");
        }
        for Touched { line, tables, referenced } in touched {
            let origin = [at(file.path, line)];
            let nodes = tables.iter().flat_map(|table| self.graph.table_nodes(table));
            let nodes: Vec<Node> = nodes.chain(referenced.into_iter().map(|it| Node::Rows(it.into()))).collect();
            self.add(&origin, false, nodes);
        }
    }

    fn add_mapper(&mut self, file: &File, roots: [Option<&Element>; 2]) {
        let [old, new] = roots.map(|root| root.map(mybatis::parts).unwrap_or_default());
        let mut changed = mybatis::changed(&old, &new);
        // The graph has neither a statement that is gone, nor those of a file outside `src/main`.
        let is_unseen = file.place != Place::Main && !changed.is_empty();
        changed.extend(new.iter().filter(|_| is_unseen).map(mybatis::Part::id));
        for id in changed {
            let is_gone = is_unseen || !new.iter().any(|part| part.id() == id);
            let methods = self.graph.mapper_methods(&id).into_iter().filter(|_| is_gone).map(Node::Method);
            self.add(&[at(file.path, None)], false, methods.chain([Node::Statement(id.into())]));
        }
    }

    fn add_xml(&mut self, file: &File, roots: [Option<&Element>; 2]) {
        let (graph, module) = (self.graph, file.module.unwrap_or_default());
        let [old, new] = roots.map(|root| root.map_or(vec![], |root| root.elements().collect()));
        let (removed, added) = difference(&old, &new, |element| *element);
        let changed: Vec<&Element> = removed.into_iter().chain(added).copied().collect();
        let is_export = |element: &&Element| element.name == "service" && element.attribute("interface").is_some();
        if roots[0] == roots[1] {
            return;
        }
        if !changed.is_empty() && changed.iter().all(is_export) {
            let exports: Vec<_> = changed.iter().flat_map(|it| dubbo::in_xml(graph.program, module, it)).collect();
            let is_exported = |&position: &usize| {
                let entry = &graph.entries[position];
                entry.endpoint.kind == Kind::Dubbo && exports.iter().any(|(_, bean)| *bean == entry.bean)
            };
            return self.add(
                &[at(file.path, None)],
                false,
                (0..graph.entries.len()).filter(is_exported).map(Node::Endpoint),
            );
        }
        let is_wiring = roots.iter().flatten().any(|root| matches!(&*root.name, "beans" | "configuration" | "web-app"));
        if is_wiring || !self.add_readers(file) {
            self.add(&[at(file.path, None)], false, self.services(file));
        }
    }

    /// Marks the code and the settings that name a resource, or a view after it. False if there are none.
    pub(super) fn add_readers(&mut self, file: &File) -> bool {
        let (program, name) = (self.graph.program, simple_name(file.path));
        let view = file.path.split_once("/templates/").and_then(|(_, view)| Some(view.rsplit_once('.')?.0));
        let is_named = |text: &str| {
            text.strip_suffix(name).is_some_and(|before| before.is_empty() || before.ends_with(['/', ':']))
                || Some(text.trim_start_matches('/')) == view
        };
        let (origin, before) = (at(file.path, None), self.seeds.len());
        let readers =
            self.holders_of(file, &|declared| declared.all().flat_map(|it| texts(it, &[])).any(is_named), &is_named);
        self.add(std::slice::from_ref(&origin), false, readers);
        for resource in &program.resources {
            let Content::Settings(all) = &resource.content else { continue };
            for setting in all.iter().filter(|setting| is_named(&setting.value)) {
                let step = Step { kind: StepKind::Setting, name: setting.key.clone() };
                let users = self.users_of_key(file, &settings::canonical(&setting.key));
                self.add(&[origin.clone(), step], false, users);
            }
        }
        self.seeds.len() > before
    }
}
