//! Builds a [`Class`] from a [`ClassFile`].

use crate::file::{ClassFile, Code, find};
use crate::metadata::Metadata;
use crate::model::*;
use crate::opcode::*;
use crate::pool::tag;
use crate::reader::Reader;
use crate::{Digest, Digester, Error, MAX_NESTING, Result, blocks};
use std::sync::Arc;

impl Class {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::resolve(&ClassFile::parse(bytes)?)
    }

    pub fn resolve(file: &ClassFile) -> Result<Self> {
        Resolver::new(file)?.class(true)
    }

    /// Like [`Class::parse`], but every body is empty.
    pub fn parse_outline(bytes: &[u8]) -> Result<Self> {
        Resolver::new(&ClassFile::parse(bytes)?)?.class(false)
    }
}

/// The `value` of an [`Op::Constant`] that loads this string.
pub fn string_constant(text: &str) -> Digest {
    let utf8 = Digester::default().number(tag::UTF8.into()).bytes(cesu8::to_java_cesu8(text)).finish();
    Digester::default().number(tag::STRING.into()).number(utf8).finish()
}

struct Resolver<'f> {
    file: &'f ClassFile<'f>,
    /// Each bootstrap method's handle, then its arguments.
    bootstraps: Vec<(u16, Vec<u16>)>,
    members: Vec<Option<Arc<Member>>>,
    constants: Vec<Option<Digest>>,
}

impl<'f> Resolver<'f> {
    fn new(file: &'f ClassFile<'f>) -> Result<Self> {
        let bootstraps = match find(&file.attributes, b"BootstrapMethods") {
            Some(table) => Reader::new(table.data).list(|row| Ok((row.u16()?, row.list(Reader::u16)?)))?,
            None => vec![],
        };
        let count = file.pool.count();
        Ok(Self { file, bootstraps, members: vec![None; count], constants: vec![None; count] })
    }

    fn class(&mut self, with_bodies: bool) -> Result<Class> {
        let (file, pool) = (self.file, &self.file.pool);
        let source_file = find(&file.attributes, b"SourceFile").map(|name| pool.text(Reader::new(name.data).u16()?));
        let mut class = Class {
            name: Name::from(&*file.name),
            access: file.access,
            declared_access: file.access,
            supertypes: file.supertypes.iter().map(|name| Name::from(&**name)).collect(),
            outer: None,
            member_classes: vec![],
            source_file: source_file.transpose()?.map(Name::from),
            metadata: Metadata::read(pool, &file.attributes)?,
            fields: vec![],
            methods: vec![],
        };
        self.nesting(&mut class)?;
        for field in &file.fields {
            let constant = find(&field.attributes, b"ConstantValue");
            class.fields.push(Field {
                access: field.access,
                name: Name::from(&*field.name),
                descriptor: Name::from(&*field.descriptor),
                constant: constant.map(|value| self.constant(Reader::new(value.data).u16()?, 0)).transpose()?,
                metadata: Metadata::read(pool, &field.attributes)?,
            });
        }
        for method in &file.methods {
            let code = if with_bodies { file.code(method)? } else { None };
            let body = code.map(|code| self.body(&code)).transpose()?.unwrap_or_default();
            let first = class.block_count();
            class.methods.push(Method {
                access: method.access,
                name: Name::from(&*method.name),
                descriptor: Name::from(&*method.descriptor),
                metadata: Metadata::read(pool, &method.attributes)?,
                blocks: first..first + body.block_starts.len() as u32,
                body,
            });
        }
        Ok(class)
    }

    fn nesting(&self, class: &mut Class) -> Result<()> {
        let Some(table) = find(&self.file.attributes, b"InnerClasses") else { return Ok(()) };
        let pool = &self.file.pool;
        let rows = Reader::new(table.data).list(|row| Ok([row.u16()?, row.u16()?, row.u16()?, row.u16()?]))?;
        for [inner, outer, _, flags] in rows {
            let (inner, outer) = (pool.class_name(inner)?, pool.class_name(outer).ok());
            if inner == self.file.name {
                (class.declared_access, class.outer) = (flags, outer.map(Name::from));
            } else if outer.as_ref() == Some(&self.file.name) {
                class.member_classes.push(inner.into());
            }
        }
        class.member_classes.sort();
        Ok(())
    }

    fn body(&mut self, code: &Code) -> Result<Body> {
        let block_starts = blocks::starts(self.file, code)?;
        let mut lines = vec![];
        for table in code.attributes.iter().filter(|attribute| attribute.name == b"LineNumberTable") {
            lines.extend(Reader::new(table.data).list(|row| Ok((row.u16()?, row.u16()?)))?);
        }
        lines.sort_by_key(|&(offset, _)| offset);
        let (mut lines, mut line, mut block) = (lines.into_iter().peekable(), 0, 0);
        let mut instructions = Vec::with_capacity(code.instructions.len());
        for (index, decoded) in code.instructions.iter().enumerate() {
            let mut starts_line = false;
            while let Some((_, next)) = lines.next_if(|&(offset, _)| offset <= decoded.offset) {
                (line, starts_line) = (next, true);
            }
            block += u32::from(block_starts.get(block as usize + 1) == Some(&index));
            instructions.push(Instruction { op: self.op(code, index)?, line, starts_line, block });
        }
        let handlers = code.handlers.iter().map(|handler| Handler {
            range: handler.range.clone(),
            target: handler.target,
            catches: self.file.pool.class_name(handler.catch_type).ok().map(Name::from),
        });
        Ok(Body { instructions, handlers: handlers.collect(), block_starts, max_locals: code.max_locals })
    }

    fn op(&mut self, code: &Code, index: usize) -> Result<Op> {
        let opcode = code.instructions[index].opcode;
        let mut operands = code.operands(index);
        if let Some((opcode, slot)) = code.local(index) {
            return Ok(Op::Local { opcode, slot });
        }
        if let Some(target) = code.jump_target(index)? {
            let opcode = if opcode >= GOTO_W { opcode - GOTO_W + GOTO } else { opcode };
            return Ok(Op::Jump { opcode, target });
        }
        let integer = |value: i32| Op::Constant { value: value as Digest, slots: 1 };
        Ok(match opcode {
            ICONST_M1..=ICONST_5 => integer(i32::from(opcode) - i32::from(ICONST_0)),
            BIPUSH => integer((operands.u8()? as i8).into()),
            SIPUSH => integer((operands.u16()? as i16).into()),
            LDC | LDC_W | LDC2_W => {
                let entry = if opcode == LDC { operands.u8()?.into() } else { operands.u16()? };
                match self.file.pool.class_name(entry) {
                    Ok(name) => Op::Type { opcode: LDC, name: name.into(), dimensions: 0 },
                    Err(_) => Op::Constant { value: self.constant(entry, 0)?, slots: 1 + u8::from(opcode == LDC2_W) },
                }
            }
            IINC => Op::Increment { slot: operands.u8()?.into(), by: (operands.u8()? as i8).into() },
            WIDE => {
                operands.u8()?;
                Op::Increment { slot: operands.u16()?, by: operands.u16()? as i16 }
            }
            TABLESWITCH | LOOKUPSWITCH => {
                let mut switch = code.switch(index)?;
                switch.cases.retain(|case| case.1 != switch.default);
                switch.cases.sort_unstable();
                Op::Switch { cases: switch.cases.into(), default: switch.default }
            }
            GETSTATIC..=PUTFIELD => Op::Field { opcode, field: self.member(operands.u16()?)? },
            INVOKEVIRTUAL..=INVOKEINTERFACE => Op::Invoke { opcode, method: self.member(operands.u16()?)? },
            INVOKEDYNAMIC => self.dynamic(operands.u16()?)?,
            NEWARRAY => Op::Type { opcode, name: format!("[{}", operands.u8()?).into(), dimensions: 1 },
            NEW | ANEWARRAY | CHECKCAST | INSTANCEOF | MULTIANEWARRAY => Op::Type {
                opcode,
                name: self.file.pool.class_name(operands.u16()?)?.into(),
                dimensions: operands.u8().unwrap_or(1),
            },
            _ => Op::Plain(opcode),
        })
    }

    fn member(&mut self, index: u16) -> Result<Arc<Member>> {
        if let Some(Some(member)) = self.members.get(usize::from(index)) {
            return Ok(member.clone());
        }
        let found = self.file.pool.reference(index)?;
        let member = Member { owner: found.owner.into(), name: found.name.into(), descriptor: found.descriptor.into() };
        Ok(self.members[usize::from(index)].insert(Arc::new(member)).clone())
    }

    fn bootstrap(&self, number: u16) -> Result<(u16, Vec<u16>)> {
        self.bootstraps.get(usize::from(number)).cloned().ok_or(Error::Malformed("bootstrap method"))
    }

    /// The kind of a method handle constant, and its member.
    fn handle(&mut self, index: u16) -> Result<(u8, Arc<Member>)> {
        let mut handle = Reader::new(self.file.pool.entry(index)?.1);
        Ok((handle.u8()?, self.member(handle.u16()?)?))
    }

    fn dynamic(&mut self, index: u16) -> Result<Op> {
        let mut entry = Reader::new(self.file.pool.entry(index)?.1);
        let (factory, arguments) = self.bootstrap(entry.u16()?)?;
        let (name, descriptor) = self.file.pool.name_and_type(entry.u16()?)?;
        let is_lambda = &*self.handle(factory)?.1.owner == "java/lang/invoke/LambdaMetafactory";
        let (mut digester, mut target) = (Digester::default(), None);
        digester.number(self.constant(factory, 0)?);
        for (position, argument) in arguments.into_iter().enumerate() {
            if is_lambda && position == 1 {
                let (kind, member) = self.handle(argument)?;
                digester.number(kind.into());
                target = Some(member);
            } else {
                digester.number(self.constant(argument, 0)?);
            }
        }
        let owner = format!("{:x}", digester.finish()).into();
        Ok(Op::Dynamic { site: Arc::new(Member { owner, name: name.into(), descriptor: descriptor.into() }), target })
    }

    /// A digest of any constant, by value.
    fn constant(&mut self, index: u16, depth: u32) -> Result<Digest> {
        let (tag, payload) = self.file.pool.entry(index)?;
        if let Some(known) = self.constants[usize::from(index)] {
            return Ok(known);
        }
        if depth > MAX_NESTING {
            return Err(Error::Malformed("constant, nested over 64 deep"));
        }
        let (mut reader, mut digester, mut parts) = (Reader::new(payload), Digester::default(), vec![]);
        digester.number(tag.into());
        match tag {
            tag::UTF8..=tag::DOUBLE => _ = digester.bytes(reader.take(payload.len())?),
            tag::METHOD_HANDLE => _ = digester.number(reader.u8()?.into()),
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                let (factory, arguments) = self.bootstrap(reader.u16()?)?;
                parts.extend([factory].into_iter().chain(arguments));
            }
            _ => {}
        }
        parts.extend(std::iter::from_fn(|| reader.u16().ok()));
        for part in parts {
            digester.number(self.constant(part, depth + 1)?);
        }
        Ok(*self.constants[usize::from(index)].insert(digester.finish()))
    }
}
