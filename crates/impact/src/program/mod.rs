//! The main classes and resources of all modules, as they are built now.

pub mod annotations;
mod hierarchy;
pub mod modules;

pub use modules::{Module, ModuleId};

use crate::formats::{self, settings, xml::Element};
use anyhow::{Context, Result, ensure};
use br_classfile::{Applied, Class, ClassFile, Field, Method, Name, Values, access};
use br_index::Project;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub type TypeId = usize;
/// A type, and the position of one of its methods or fields.
pub type MemberId = (TypeId, usize);

pub struct Program {
    pub modules: Vec<Module>,
    pub types: Vec<Type>,
    pub resources: Vec<Resource>,
    /// Every file below a module's `src/main`.
    pub files: Vec<(ModuleId, PathBuf)>,
    /// Several modules can each have a class of one name.
    by_name: FxHashMap<Name, Vec<TypeId>>,
}

pub struct Type {
    pub class: Class,
    pub module: ModuleId,
    pub built: SystemTime,
    pub declared: Declared,
    pub fields: Vec<Declared>,
    pub methods: Vec<Declared>,
    /// Itself, its superclasses and then its interfaces, as far as they are the project's.
    pub supers: Vec<TypeId>,
    /// Itself and all that extend or implement it.
    pub subs: Vec<TypeId>,
    /// The supertypes of `supers` that are not the project's.
    pub libraries: Vec<Name>,
}

#[derive(Default)]
pub struct Declared {
    pub written: Values,
    /// Those that are written, and then those that they are composed of.
    pub annotations: Vec<Applied>,
}

pub struct Resource {
    /// From the project's root.
    pub path: String,
    pub module: ModuleId,
    pub content: Content,
}

pub enum Content {
    Xml(Element),
    Settings(Vec<settings::Setting>),
    Sql(String),
}

impl Content {
    /// `None` for a file of another format.
    pub fn parse(path: &str, read: impl FnOnce() -> Result<Vec<u8>>) -> Option<Result<Self>> {
        let parse: fn(String) -> Result<Self> = match &*extension(path).to_lowercase() {
            "xml" => |text| Element::parse(&text).map(Self::Xml),
            "yml" | "yaml" => |text| settings::yaml(&text).map(Self::Settings),
            "properties" => |text| Ok(Self::Settings(settings::properties(&text))),
            "sql" | "ddl" => |text| Ok(Self::Sql(text)),
            _ => return None,
        };
        Some(read().and_then(|bytes| parse(formats::text(&bytes))))
    }
}

pub fn simple_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn extension(path: &str) -> &str {
    simple_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).follow_links(true).filter_entry(|entry| entry.file_name() != "node_modules");
    let entries = walk.sort_by_file_name(Ord::cmp).build().flatten();
    entries.filter(|it| it.file_type().is_some_and(|kind| kind.is_file())).map(ignore::DirEntry::into_path).collect()
}

impl Type {
    pub fn new(class: Class, module: ModuleId, built: SystemTime) -> Self {
        let (declared, fields, methods) = Default::default();
        Self { class, module, built, declared, fields, methods, supers: vec![], subs: vec![], libraries: vec![] }
    }

    /// With the classes that it names.
    fn read(module: ModuleId, path: &Path) -> Result<(Self, Vec<String>)> {
        let bytes = std::fs::read(path)?;
        let file = ClassFile::parse(&bytes)?;
        let declared = |member| anyhow::Ok(Declared { written: file.values(member)?, annotations: vec![] });
        let read = Self {
            declared: declared(None)?,
            fields: file.fields.iter().map(Some).map(declared).collect::<Result<_>>()?,
            methods: file.methods.iter().map(Some).map(declared).collect::<Result<_>>()?,
            ..Self::new(Class::resolve(&file)?, module, path.metadata()?.modified()?)
        };
        Ok((read, file.pool.classes().map(String::from).collect()))
    }

    pub fn is(&self, flags: u16) -> bool {
        self.class.access & flags != 0
    }

    pub fn is_concrete(&self) -> bool {
        !self.is(access::INTERFACE | access::ABSTRACT)
    }

    pub fn is_enum(&self) -> bool {
        self.libraries.iter().any(|name| &**name == "java/lang/Enum")
    }

    /// Whether it is declared inside a body, with or without a name.
    pub fn is_local(&self) -> bool {
        self.class.outer.is_none() && simple_name(&self.class.name).contains('$')
    }

    /// As in `Outer.Inner`.
    pub fn short_name(&self) -> String {
        simple_name(&self.class.name).replace('$', ".")
    }
}

impl Program {
    pub fn load(project: &Project) -> Result<Self> {
        let modules = modules::find(project);
        let below = |folders: fn(&Module) -> Vec<PathBuf>| -> Vec<(ModuleId, PathBuf)> {
            let of_module = |(id, module)| {
                folders(module).into_iter().flat_map(|folder| files_below(&folder)).map(move |file| (id, file))
            };
            modules.par_iter().enumerate().flat_map_iter(of_module).collect()
        };
        let (mut built, files) = (below(|it| it.class_folders.clone()), below(|it| vec![it.folder.join("src/main")]));
        built.retain(|(_, file)| file.extension().is_some_and(|extension| extension == "class"));
        ensure!(
            !built.is_empty(),
            "{} has no classes in target/classes or build/classes; compile it first",
            project.root.display()
        );
        let read = |(module, file): &(ModuleId, PathBuf)| {
            Type::read(*module, file).with_context(|| format!("cannot read {}; compile it again", file.display()))
        };
        let (types, named): (Vec<Type>, Vec<Vec<String>>) = built.par_iter().map(read).collect::<Result<_>>()?;
        let resource = |(module, file): &(ModuleId, PathBuf)| {
            let path = project.portable(file);
            let content = Content::parse(&path, || Ok(std::fs::read(file)?))?.ok()?;
            Some(Resource { path, module: *module, content })
        };
        let resources = files.par_iter().filter_map(resource).collect();
        let mut program = Self { modules, types, resources, files, by_name: FxHashMap::default() };
        program.index_names();
        // Build scripts can compute their dependencies, but the classes show them.
        for (user, names) in program.types.iter().zip(named) {
            let sole = names.iter().filter_map(|name| program.by_name.get(&**name)).filter(|all| all.len() == 1);
            program.modules[user.module].needs.extend(sole.map(|all| program.types[all[0]].module));
        }
        modules::close(&mut program.modules);
        program.link();
        Ok(program)
    }

    pub fn index_names(&mut self) {
        self.by_name.clear();
        for (id, each) in self.types.iter().enumerate() {
            self.by_name.entry(each.class.name.clone()).or_default().push(id);
        }
    }

    /// The class that a name means in a module.
    pub fn find(&self, module: ModuleId, name: &str) -> Option<TypeId> {
        let distance = |&id: &TypeId| {
            let other = self.types[id].module;
            (other != module, !self.modules[module].needs.contains(&other))
        };
        self.by_name.get(name)?.iter().copied().min_by_key(distance)
    }

    /// Like [`Program::find`], for a name as a resource writes it.
    pub fn find_dotted(&self, module: ModuleId, name: &str) -> Option<TypeId> {
        let name = name.trim().replace('.', "/");
        let nested = || name.rsplit_once('/').and_then(|(outer, inner)| self.find(module, &format!("{outer}${inner}")));
        self.find(module, &name).or_else(nested)
    }

    /// The project's classes in a descriptor or a generic signature.
    pub fn mentioned(&self, module: ModuleId, signature: &str) -> impl Iterator<Item = TypeId> {
        br_classfile::descriptor::classes(signature).filter_map(move |name| self.find(module, name))
    }

    pub fn method(&self, (owner, position): MemberId) -> &Method {
        &self.types[owner].class.methods[position]
    }

    pub fn field(&self, (owner, position): MemberId) -> &Field {
        &self.types[owner].class.fields[position]
    }

    pub fn annotations(&self, (owner, position): MemberId) -> &[Applied] {
        &self.types[owner].methods[position].annotations
    }

    /// The generic signature if there is one, and else the descriptor.
    pub fn signature(&self, method: MemberId) -> &str {
        self.method(method).metadata.signature.as_ref().unwrap_or(&self.method(method).descriptor)
    }

    pub fn field_signature(&self, field: MemberId) -> &str {
        self.field(field).metadata.signature.as_ref().unwrap_or(&self.field(field).descriptor)
    }

    pub fn methods_of(&self, owner: TypeId) -> impl Iterator<Item = MemberId> + use<> {
        (0..self.types[owner].class.methods.len()).map(move |position| (owner, position))
    }

    pub fn fields_of(&self, owner: TypeId) -> impl Iterator<Item = MemberId> + use<> {
        (0..self.types[owner].class.fields.len()).map(move |position| (owner, position))
    }

    pub fn methods(&self) -> impl Iterator<Item = MemberId> {
        (0..self.types.len()).flat_map(|owner| self.methods_of(owner))
    }

    /// The root element of each XML resource.
    pub fn documents(&self) -> impl Iterator<Item = (ModuleId, &Element)> {
        self.resources.iter().filter_map(|resource| match &resource.content {
            Content::Xml(root) => Some((resource.module, root)),
            _ => None,
        })
    }
}
