//! The endpoints that existed at the base. Nobody has its classes, so the declarations that have changed since are
//! read from the old sources and put back into the program.

use crate::changes::{File, Place};
use crate::program::{Content, Declared, ModuleId, Program, Resource, Type, TypeId, extension, simple_name};
use crate::source::{Member, Outline, Role, Token, bare, diff, in_parentheses, is_word, position, split, texts};
use br_classfile::{Applied, Class, Method, Value, Values, access};

/// The internal name that a simple name has in a file, or else the simple name.
pub fn resolve(program: &Program, module: ModuleId, outline: &Outline, name: &str) -> String {
    let imported = outline.imports.iter().find(|import| import.last() == Some(&name)).map(|import| import.join("/"));
    let mut types = outline.members.iter().filter(|member| member.role == Role::Type && member.name() == name);
    let wildcards = outline.imports.iter().filter(|import| import.last() == Some(&"*"));
    let candidates = wildcards.map(|import| import.join("/").replace('*', name));
    let known = |name: &String| program.find_dotted(module, name).map(|id| program.types[id].class.name.to_string());
    types
        .next()
        .map(|own| outline.qualified(&own.class()))
        .or_else(|| imported.map(|imported| known(&imported).unwrap_or(imported)))
        .or_else(|| [outline.qualified(name)].into_iter().chain(candidates).find_map(|name| known(&name)))
        .unwrap_or_else(|| name.into())
}

/// Gives the program the declarations and resources of the base. False if they are the same.
pub fn restore(program: &mut Program, files: &[File]) -> bool {
    let mut is_different = false;
    for file in files.iter().filter(|file| file.place == Place::Main) {
        let (Some(module), Some(before)) = (file.module, &file.changed.before) else { continue };
        if let Some(Ok(content)) = Content::parse(file.path, || Ok(before.clone())) {
            program.resources.retain(|resource| resource.path != file.path);
            program.resources.push(Resource { path: file.path.into(), module, content });
            is_different = true;
        } else if let language @ ("java" | "kt") = extension(file.path) {
            let [old, new] = [&file.old, &file.new].map(|text| Outline::of(text, language == "kt"));
            let changes = diff::members(&old, &new).into_iter().filter(|it| !it.is_in_body() && !new.is_garbled);
            let mut changes: Vec<_> = changes.filter_map(|change| Some((change.old?, change.new))).collect();
            changes.retain(|(old, _)| matches!(old.role, Role::Type | Role::Method));
            changes.sort_by_key(|(old, _)| old.role);
            is_different |= !changes.is_empty();
            for (member, present) in changes {
                Old { module, outline: &old, is_kotlin: language == "kt" }.restore(program, member, present);
            }
        }
    }
    if is_different {
        program.link();
    }
    is_different
}

struct Old<'o> {
    module: ModuleId,
    outline: &'o Outline<'o>,
    is_kotlin: bool,
}

impl Old<'_> {
    fn restore(&self, program: &mut Program, old: &Member, new: Option<&Member>) {
        let name = self.outline.qualified(&old.class());
        let known = program.find(self.module, &name).filter(|&id| program.types[id].module == self.module);
        let Some(id) = known.or_else(|| (old.role == Role::Type).then(|| self.add_type(program, old, &name))) else {
            return;
        };
        if old.role == Role::Type {
            let annotations = self.annotations(program, old, new, &program.types[id].declared.written.annotations);
            return program.types[id].declared.written.annotations = annotations;
        }
        let is_present = |method: &Method, new: &Member| {
            let first = method.body.instructions.first();
            *method.name == *new.name() && first.is_none_or(|it| it.line == 0 || new.lines().contains(&it.line.into()))
        };
        let present = new.and_then(|new| program.types[id].class.methods.iter().position(|it| is_present(it, new)));
        let compiled = present.map_or(&[][..], |at| &program.types[id].methods[at].written.annotations);
        let written = Values { annotations: self.annotations(program, old, new, compiled), ..Values::default() };
        let (descriptor, class) = (self.descriptor(program, old).into(), &mut program.types[id]);
        if let Some(at) = present {
            return class.methods[at].written = written;
        }
        let is_public = self.is_kotlin || class.is(access::INTERFACE) || old.has_modifier("public");
        let flags = [
            (is_public && !old.has_modifier("private"), access::PUBLIC),
            (old.body.is_empty(), access::ABSTRACT),
            (old.has_modifier("static"), access::STATIC),
        ];
        let access = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).sum();
        let name = if simple_name(&name).ends_with(old.name()) { "<init>" } else { old.name() }.into();
        let (metadata, body) = Default::default();
        class.class.methods.push(Method { access, name, descriptor, metadata, blocks: 0..0, body });
        class.methods.push(Declared { written, annotations: vec![] });
    }

    fn add_type(&self, program: &mut Program, old: &Member, name: &str) -> TypeId {
        let head = without_type_arguments(&old.head);
        let after =
            crate::source::outside(&head).map(|at| head[at].text).skip_while(|&word| word != old.name()).skip(1);
        let words = after.filter(|word| word.starts_with(char::is_uppercase));
        let supertypes = words.map(|word| resolve(program, self.module, self.outline, word).into());
        let plain = (!old.has_modifier("extends") || old.has_modifier("interface")).then(|| "java/lang/Object".into());
        let access = if old.has_modifier("abstract") { access::ABSTRACT } else { 0 }
            | if old.has_modifier("interface") { access::INTERFACE } else { 0 };
        let (outer, member_classes, source_file, metadata, fields, methods) = Default::default();
        let (name, supertypes) = (name.into(), plain.into_iter().chain(supertypes).collect());
        let class = Class {
            name,
            access,
            declared_access: access,
            supertypes,
            outer,
            member_classes,
            source_file,
            metadata,
            fields,
            methods,
        };
        program.types.push(Type::new(class, self.module, std::time::UNIX_EPOCH));
        program.index_names();
        program.types.len() - 1
    }

    /// An annotation whose text has not changed is taken as it was compiled.
    fn annotations(&self, program: &Program, old: &Member, new: Option<&Member>, compiled: &[Applied]) -> Vec<Applied> {
        let present =
            new.map_or(vec![], |new| new.annotations().into_iter().map(|(_, tokens)| texts(tokens)).collect());
        let read = |(name, tokens): (&str, &[Token])| {
            let same = compiled.iter().find(|it| simple_name(&it.class) == name && present.contains(&texts(tokens)));
            same.cloned().unwrap_or_else(|| {
                let element = |tokens: &[Token]| match tokens {
                    [name, equals, value @ ..] if equals.text == "=" => {
                        (name.text.into(), self.value(program, value, 0))
                    }
                    value => ("value".into(), self.value(program, value, 0)),
                };
                let elements = split(in_parentheses(&tokens[1..]), ",").into_iter().map(element).collect();
                Applied { class: resolve(program, self.module, self.outline, name).into(), elements }
            })
        };
        old.annotations().into_iter().map(read).collect()
    }

    fn value(&self, program: &Program, tokens: &[Token], depth: u32) -> Value {
        match texts(tokens)[..] {
            ["{" | "[", .., _] => {
                let items = split(&tokens[1..tokens.len() - 1], ",").into_iter();
                Value::List(items.map(|item| self.value(program, item, depth)).collect())
            }
            [.., class, ".", "class"] | [.., class, ":", ":", "class"] => {
                Value::Class(resolve(program, self.module, self.outline, class).into())
            }
            _ => Value::Text(
                split(tokens, "+").into_iter().map(|term| self.text(program, &texts(term), depth)).collect(),
            ),
        }
    }

    /// A literal, a constant's value, or else the last word, as of an enum's constant.
    fn text(&self, program: &Program, term: &[&str], depth: u32) -> String {
        let (owner, name) = match term {
            [literal] if literal.starts_with('"') => {
                return literal.trim_matches('"').replace("\\$", "$").replace("\\\\", "\\");
            }
            [.., owner, ".", name] => (Some(*owner), *name),
            _ => (None, term.last().copied().unwrap_or_default()),
        };
        let own = self.outline.members.iter().find(|it| {
            it.role == Role::Field && it.name() == name && owner.is_none_or(|owner| it.owner.ends_with(owner))
        });
        let written =
            own.filter(|_| depth < 16).and_then(|field| Some(&field.head[position(&field.head, &["="])? + 1..]));
        let compiled = || {
            let imported = self.outline.imports.iter().find(|import| import.last() == Some(&name));
            let owner = owner.or_else(|| imported?.iter().rev().nth(1).copied());
            let mut classes =
                program.types.iter().filter(|it| owner.is_none_or(|owner| it.class.name.ends_with(owner)));
            classes.find_map(|class| class.fields[class.class.field(name)?].written.constant.clone())
        };
        match written
            .and_then(|value| split(value, ";").pop())
            .map(|it| self.value(program, it, depth + 1))
            .or_else(compiled)
        {
            Some(Value::Text(text)) => text,
            _ => name.into(),
        }
    }

    /// Right for Java, except for type variables. Of Kotlin's it has only the number of parameters.
    fn descriptor(&self, program: &Program, method: &Member) -> String {
        let head = without_type_arguments(&method.head);
        let of_type = |words: &[&str]| {
            let is_varargs = words.windows(2).any(|pair| pair == [".", "."]);
            let arrays = "[".repeat(words.iter().filter(|&&word| word == "[").count() + usize::from(is_varargs));
            let name = words.iter().rfind(|word| is_word(word)).filter(|_| !self.is_kotlin).unwrap_or(&"Object");
            let primitives = ["void", "boolean", "byte", "char", "short", "int", "long", "float", "double"];
            match primitives.iter().position(|it| it == name) {
                Some(at) => format!("{arrays}{}", &"VZBCSIJFD"[at..=at]),
                None => match resolve(program, self.module, self.outline, name) {
                    simple if !simple.contains('/') => format!("{arrays}Ljava/lang/{simple};"),
                    class => format!("{arrays}L{class};"),
                },
            }
        };
        let parameters = split(in_parentheses(&head), ",").into_iter().map(texts);
        let parameters: String = parameters.map(|words| of_type(&words[..words.len().saturating_sub(1)])).collect();
        let name = head.iter().position(|token| token.text == "(").unwrap_or_default().saturating_sub(1);
        format!("({parameters}){}", of_type(&texts(&head[..name])))
    }
}

fn without_type_arguments<'t>(tokens: &[Token<'t>]) -> Vec<Token<'t>> {
    let (mut depth, mut kept) = (0, bare(tokens));
    kept.retain(|token| {
        let before = depth;
        depth = (depth + i32::from(token.text == "<") - i32::from(token.text == ">")).max(0);
        before == 0 && depth == 0
    });
    kept
}
