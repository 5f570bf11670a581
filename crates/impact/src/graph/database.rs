//! From a table to the statements that use it, and from a statement to its mapper method.

use super::{Graph, Node, beans};
use crate::formats::xml::Element;
use crate::program::annotations::{self, is_one_of, texts};
use crate::program::{Content, MemberId, ModuleId, TypeId, simple_name};
use crate::sql::mybatis::{self, Part};
use crate::sql::{ANY_TABLE, Usage, is_query, migration};
use rustc_hash::FxHashMap;

const WITH_SQL: &[&str] = &["Select", "Insert", "Update", "Delete", "SelectKey", "Query", "NativeQuery"];
const PROVIDERS: &[&str] = &["SelectProvider", "InsertProvider", "UpdateProvider", "DeleteProvider"];
const ENTITIES: &[&str] = &["Table", "TableName", "Entity", "SecondaryTable"];

/// `OrderLine` as `order_line`.
fn snake_case(name: &str) -> String {
    let pieces = name.chars().map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() });
    pieces.collect::<String>().trim_start_matches('_').into()
}

impl Graph<'_> {
    pub(super) fn add_database(&mut self) {
        let program = self.program;
        let located =
            program.documents().flat_map(|(module, root)| mybatis::parts(root).into_iter().map(move |it| (module, it)));
        let (modules, parts): (Vec<ModuleId>, Vec<Part>) = located.unzip();
        let mut by_id = FxHashMap::<String, Vec<&Part>>::default();
        parts.iter().for_each(|part| by_id.entry(part.id()).or_default().push(part));
        let find = |id: &str| by_id.get(id).cloned().unwrap_or_default();
        let aliases = self.aliases();
        for (&module, part) in modules.iter().zip(&parts) {
            let node = Node::Statement(part.id().into());
            self.add_part(part, &node, &parts, &find);
            for name in part.types() {
                let aliased = aliases.get(&name.to_lowercase()).into_iter().flatten().copied();
                for class in program.find_dotted(module, name).into_iter().chain(aliased) {
                    self.link(Node::Named(class), node.clone());
                }
            }
            for method in self.mapper_methods(&part.id()).into_iter().filter(|_| part.is_statement()) {
                self.link(node.clone(), Node::Method(method));
            }
        }
        let mut read_files = FxHashMap::<&str, Vec<Node>>::default();
        for method in program.methods() {
            self.add_annotated_sql(method, &parts, &find);
            for (index, text) in &program.types[method.0].methods[method.1].written.strings {
                let node = self.node_at(method, *index);
                // A hook, such as a MyBatis interceptor, only rewrites the statements of others.
                let mut usage = Usage::of_string(text);
                usage.tables.retain(|table| table != ANY_TABLE || !beans::is_hook(program, method.0));
                self.add_usage(usage, &node);
                if text.ends_with(".sql") {
                    read_files
                        .entry(simple_name(text).trim_start_matches("classpath:"))
                        .or_default()
                        .push(node.clone());
                }
                // As in `session.selectOne("orders.find")`.
                if by_id.contains_key(text) {
                    self.link(Node::Statement(text.as_str().into()), node);
                }
            }
        }
        (0..program.types.len()).for_each(|class| self.add_entity(class));
        for resource in &program.resources {
            let Content::Sql(script) = &resource.content else { continue };
            let readers = read_files.get(simple_name(&resource.path)).filter(|_| is_query(script));
            if let Some(readers) = readers {
                let node = Node::Statement(resource.path.as_str().into());
                self.add_usage(Usage::of(script), &node);
                self.link_all(node, readers.iter().cloned());
            }
            for (table, dependant) in migration::dependants(script) {
                self.link(Node::Table(table.into()), Node::Table(dependant.into()));
            }
        }
    }

    /// The methods that a statement's id names, also if the statement is gone.
    pub fn mapper_methods(&self, id: &str) -> Vec<MemberId> {
        let (program, (namespace, name)) = (self.program, id.rsplit_once('.').unwrap_or_default());
        let mappers = (0..program.modules.len()).filter_map(|module| program.find_dotted(module, namespace));
        let owners = std::collections::BTreeSet::from_iter(mappers.flat_map(|it| &program.types[it].supers));
        let methods = owners.into_iter().flat_map(|&owner| program.methods_of(owner));
        methods.filter(|&method| *program.method(method).name == *name).collect()
    }

    /// Whether code reads a file of SQL to run it with values of its own.
    pub fn is_query_file(&self, path: &str) -> bool {
        !self.effects(&Node::Statement(path.into())).is_empty()
    }

    pub fn is_used_table(&self, table: &str) -> bool {
        !self.effects(&Node::Table(table.into())).is_empty()
    }

    /// By lower-case name.
    fn aliases(&self) -> FxHashMap<String, Vec<TypeId>> {
        let (program, mut aliases) = (self.program, FxHashMap::<String, Vec<TypeId>>::default());
        for (id, class) in program.types.iter().enumerate() {
            let own = annotations::find(&class.declared.annotations, &["Alias"]).and_then(|it| texts(it, &[]).pop());
            let simple = simple_name(&class.class.name).rsplit('$').next();
            aliases.entry(own.or(simple).unwrap_or_default().to_lowercase()).or_default().push(id);
        }
        for (module, root) in program.documents() {
            for element in root.child("typeAliases").into_iter().flat_map(Element::elements) {
                let class = element.attribute("type").and_then(|name| program.find_dotted(module, name));
                aliases.entry(element.attribute("alias").unwrap_or_default().to_lowercase()).or_default().extend(class);
            }
        }
        aliases
    }

    fn add_part<'p>(&mut self, part: &Part, node: &Node, all: &[Part], find: &dyn Fn(&str) -> Vec<&'p Part<'p>>) {
        for used in part.references(all) {
            self.link(Node::Statement(used.into()), node.clone());
        }
        if part.is_statement() {
            self.add_usage(Usage::of(&part.sql(find)), node);
        }
    }

    fn add_usage(&mut self, usage: Usage, node: &Node) {
        for table in usage.tables {
            if usage.changes_rows {
                self.link(Node::Rows(table.as_str().into()), node.clone());
            }
            self.link(Node::Table(table.into()), node.clone());
        }
    }

    fn add_annotated_sql<'p>(&mut self, id: MemberId, all: &[Part], find: &dyn Fn(&str) -> Vec<&'p Part<'p>>) {
        let (program, node) = (self.program, Node::Method(id));
        let namespace = &program.types[id.0].class.name.replace('/', ".");
        for annotation in program.annotations(id) {
            if is_one_of(&annotation.class, WITH_SQL) {
                let sql = texts(annotation, &["value", "statement", "countQuery"]).join(" ");
                match Element::parse(&sql).ok().filter(|_| sql.trim_start().starts_with("<script>")) {
                    Some(script) => {
                        let element = &Element { name: "select".into(), ..script };
                        self.add_part(&Part { namespace, element }, &node, all, find);
                    }
                    None => self.add_usage(Usage::of(&sql), &node),
                }
                // An XML statement may use this one.
                self.link(
                    node.clone(),
                    Node::Statement(mybatis::qualified(namespace, &program.method(id).name).into()),
                );
            } else if is_one_of(&annotation.class, PROVIDERS) {
                self.add_usage(Usage { tables: vec![ANY_TABLE.into()], changes_rows: true }, &node);
            } else if is_one_of(&annotation.class, &["ResultMap", "Results", "Result", "ConstructorArgs"]) {
                let own = texts(annotation, &["id"]).pop().map(|own| mybatis::qualified(namespace, own));
                self.link_all(node.clone(), own.map(|own| Node::Statement(own.into())));
                // Nested annotations name statements among their columns and properties.
                let named = texts(annotation, &["value", "one", "many"]).into_iter().flat_map(|it| it.split(','));
                for used in named.map(|used| mybatis::qualified(namespace, used)) {
                    self.link(Node::Statement(used.into()), node.clone());
                }
            }
        }
    }

    /// A JPA or MyBatis-Plus entity stands for its table, and its repositories lead on from there.
    fn add_entity(&mut self, id: TypeId) {
        let (program, class) = (self.program, &self.program.types[id]);
        let is_repository = class.is(br_classfile::access::INTERFACE) && program.extends(id, &["BaseMapper", "Mapper"]);
        let signature = class.class.metadata.signature.as_deref().filter(|_| is_repository).unwrap_or_default();
        let own = program.is_annotated(id, ENTITIES).then_some(id);
        for entity in program.mentioned(class.module, signature).chain(own) {
            let entity_type = &program.types[entity];
            let members = entity_type.fields.iter().chain(&entity_type.methods).flat_map(|it| &it.annotations);
            let joined = members.filter(|it| is_one_of(&it.class, &["JoinTable", "CollectionTable"]));
            let declared = entity_type.supers.iter().flat_map(|&it| &program.types[it].declared.annotations);
            let declared = declared.filter(|it| is_one_of(&it.class, ENTITIES)).chain(joined);
            let simple = entity_type.short_name();
            let names = declared.flat_map(|it| texts(it, &["name", "value"])).chain([&*simple]);
            for name in names.map(|name| name.trim_matches(['`', '"'])) {
                let usage = Usage { tables: vec![name.to_lowercase(), snake_case(name)], changes_rows: true };
                self.add_usage(usage, &Node::Shape(entity));
            }
        }
    }

    /// The nodes for a change to a table. A statement whose table is not known may use any.
    pub fn table_nodes(&self, table: &str) -> Vec<Node> {
        if table != ANY_TABLE {
            return vec![Node::Table(table.into()), Node::Table(ANY_TABLE.into())];
        }
        let mut all: Vec<Node> = self.edges.keys().filter(|node| matches!(node, Node::Table(_))).cloned().collect();
        all.sort();
        all
    }
}
