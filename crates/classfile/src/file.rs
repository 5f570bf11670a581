//! The structure of a class file, borrowed from its bytes.

use crate::bytecode::{self, Decoded};
use crate::pool::Pool;
use crate::reader::Reader;
use crate::{Error, Result};
use std::borrow::Cow;
use std::ops::Range;

pub struct ClassFile<'a> {
    pub(crate) bytes: &'a [u8],
    pub pool: Pool<'a>,
    pub access: u16,
    pub name: Cow<'a, str>,
    /// The superclass, if any, then the interfaces.
    pub supertypes: Vec<Cow<'a, str>>,
    pub fields: Vec<MemberInfo<'a>>,
    pub methods: Vec<MemberInfo<'a>>,
    pub(crate) attributes: Vec<Attribute<'a>>,
}

pub struct MemberInfo<'a> {
    pub access: u16,
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
    pub(crate) attributes: Vec<Attribute<'a>>,
}

pub(crate) struct Attribute<'a> {
    pub name_index: u16,
    pub name: &'a [u8],
    pub data: &'a [u8],
    /// Where the length and the data stand in the bytes that were read.
    pub span: Range<usize>,
}

pub struct Code<'a> {
    pub(crate) max_stack: u16,
    pub(crate) max_locals: u16,
    pub(crate) bytes: &'a [u8],
    pub(crate) instructions: Vec<Decoded>,
    pub(crate) handlers: Vec<HandlerInfo>,
    pub(crate) attributes: Vec<Attribute<'a>>,
}

/// An exception table row, in instruction indexes.
pub(crate) struct HandlerInfo {
    pub range: Range<usize>,
    pub target: usize,
    pub catch_type: u16,
}

impl<'a> ClassFile<'a> {
    /// Reads a class of any version. What this crate does not know shows as an unknown tag or opcode.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(&[0xCA, 0xFE, 0xBA, 0xBE]) {
            return Err(Error::NotAClass);
        }
        let mut reader = Reader::at(bytes, 8);
        let pool = Pool::read(&mut reader)?;
        let access = reader.u16()?;
        let name = pool.class_name(reader.u16()?)?;
        let superclass = Some(reader.u16()?).filter(|&index| index != 0);
        let supertypes = superclass.into_iter().chain(reader.list(Reader::u16)?);
        let supertypes = supertypes.map(|index| pool.class_name(index)).collect::<Result<_>>()?;
        let member = |reader: &mut Reader<'a>| {
            Ok(MemberInfo {
                access: reader.u16()?,
                name: pool.text(reader.u16()?)?,
                descriptor: pool.text(reader.u16()?)?,
                attributes: attributes(reader, &pool)?,
            })
        };
        let (fields, methods) = (reader.list(member)?, reader.list(member)?);
        let attributes = attributes(&mut reader, &pool)?;
        Ok(Self { bytes, pool, access, name, supertypes, fields, methods, attributes })
    }

    /// The methods that call a virtual method with this name.
    pub fn methods_calling<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s MemberInfo<'a>> {
        let calls = move |code: Code| {
            let sites =
                (0..code.instructions.len()).filter(|&at| code.instructions[at].opcode == crate::opcode::INVOKEVIRTUAL);
            let mut callees = sites.filter_map(|at| self.pool.reference(code.operands(at).u16().ok()?).ok());
            callees.any(|callee| callee.name == name)
        };
        let candidates = if self.pool.has_text(name.as_bytes()) { &self.methods[..] } else { &[] };
        candidates.iter().filter(move |method| self.code(method).ok().flatten().is_some_and(calls))
    }

    /// The number of the method with code that another agent's version of this class has as number `number`.
    pub fn counterpart(&self, method: &MemberInfo, number: usize) -> Option<usize> {
        let same = |own: &MemberInfo| own.name == method.name && own.descriptor == method.descriptor && own.has_code();
        Some(number).filter(|&at| self.methods.get(at).is_some_and(same)).or_else(|| self.methods.iter().position(same))
    }

    /// The method's code, unless it is abstract or native.
    pub fn code(&self, method: &MemberInfo<'a>) -> Result<Option<Code<'a>>> {
        let Some(attribute) = find(&method.attributes, b"Code") else { return Ok(None) };
        let mut reader = Reader::new(attribute.data);
        let (max_stack, max_locals, bytes) = (reader.u16()?, reader.u16()?, reader.sized()?);
        let instructions = bytecode::decode(bytes)?;
        let mut code = Code { max_stack, max_locals, bytes, instructions, handlers: vec![], attributes: vec![] };
        code.handlers = reader.list(|row| {
            let range = code.index_of(row.u16()?.into())?..code.index_or_end(row.u16()?.into())?;
            Ok(HandlerInfo { range, target: code.index_of(row.u16()?.into())?, catch_type: row.u16()? })
        })?;
        code.attributes = attributes(&mut reader, &self.pool)?;
        Ok(Some(code))
    }
}

impl MemberInfo<'_> {
    pub fn has_code(&self) -> bool {
        find(&self.attributes, b"Code").is_some()
    }
}

impl Code<'_> {
    pub(crate) fn index_of(&self, offset: usize) -> Result<usize> {
        let found = self.instructions.binary_search_by_key(&offset, |instruction| instruction.offset.into());
        found.map_err(|_| Error::Malformed("code offset"))
    }

    pub(crate) fn index_or_end(&self, offset: usize) -> Result<usize> {
        if offset == self.bytes.len() { Ok(self.instructions.len()) } else { self.index_of(offset) }
    }

    /// The indexes of the instructions that return normally.
    pub fn returns(&self) -> impl Iterator<Item = usize> {
        (0..self.instructions.len()).filter(|&index| crate::opcode::is_return(self.instructions[index].opcode))
    }
}

pub(crate) fn attributes<'a>(reader: &mut Reader<'a>, pool: &Pool<'a>) -> Result<Vec<Attribute<'a>>> {
    reader.list(|reader| {
        let name_index = reader.u16()?;
        let start = reader.position;
        let data = reader.sized()?;
        Ok(Attribute { name_index, name: pool.utf8(name_index)?, data, span: start..reader.position })
    })
}

pub(crate) fn find<'s, 'a>(attributes: &'s [Attribute<'a>], name: &[u8]) -> Option<&'s Attribute<'a>> {
    attributes.iter().find(|attribute| attribute.name == name)
}
