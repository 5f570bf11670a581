//! The constant pool.

use crate::reader::Reader;
use crate::{Error, Result};
use std::borrow::Cow;

pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// A field or method that the pool refers to.
pub(crate) struct Reference<'a> {
    pub owner: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
}

pub struct Pool<'a> {
    /// Each entry's tag and payload. Unusable slots have tag 0.
    entries: Vec<(u8, &'a [u8])>,
    /// Where the pool ends in the class file.
    pub(crate) end: usize,
}

impl<'a> Pool<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        use tag::*;
        let count = usize::from(reader.u16()?);
        let mut entries = Vec::with_capacity(count);
        entries.push((0, &[][..]));
        while entries.len() < count {
            let tag = reader.u8()?;
            let length = match tag {
                UTF8 => reader.u16()?.into(),
                CLASS | STRING | METHOD_TYPE | MODULE | PACKAGE => 2,
                METHOD_HANDLE => 3,
                INTEGER | FLOAT | FIELD..=NAME_AND_TYPE | DYNAMIC | INVOKE_DYNAMIC => 4,
                LONG | DOUBLE => 8,
                _ => return Err(Error::Unknown("constant tag", tag)),
            };
            entries.push((tag, reader.take(length)?));
            if matches!(tag, LONG | DOUBLE) {
                entries.push((0, &[]));
            }
        }
        Ok(Self { entries, end: reader.position })
    }

    pub(crate) fn count(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn entry(&self, index: u16) -> Result<(u8, &'a [u8])> {
        self.entries.get(usize::from(index)).copied().filter(|entry| entry.0 != 0).ok_or(Error::Malformed("pool index"))
    }

    fn payload(&self, index: u16, tags: &[u8]) -> Result<&'a [u8]> {
        let (tag, payload) = self.entry(index)?;
        if tags.contains(&tag) { Ok(payload) } else { Err(Error::Malformed("pool reference")) }
    }

    pub(crate) fn utf8(&self, index: u16) -> Result<&'a [u8]> {
        self.payload(index, &[tag::UTF8])
    }

    pub fn text(&self, index: u16) -> Result<Cow<'a, str>> {
        cesu8::from_java_cesu8(self.utf8(index)?).map_err(|_| Error::Malformed("name"))
    }

    pub fn class_name(&self, index: u16) -> Result<Cow<'a, str>> {
        self.text(Reader::new(self.payload(index, &[tag::CLASS])?).u16()?)
    }

    pub(crate) fn name_and_type(&self, index: u16) -> Result<(Cow<'a, str>, Cow<'a, str>)> {
        let mut pair = Reader::new(self.payload(index, &[tag::NAME_AND_TYPE])?);
        Ok((self.text(pair.u16()?)?, self.text(pair.u16()?)?))
    }

    pub(crate) fn reference(&self, index: u16) -> Result<Reference<'a>> {
        let mut pair = Reader::new(self.payload(index, &[tag::FIELD, tag::METHOD, tag::INTERFACE_METHOD])?);
        let owner = self.class_name(pair.u16()?)?;
        let (name, descriptor) = self.name_and_type(pair.u16()?)?;
        Ok(Reference { owner, name, descriptor })
    }

    fn indexes(&self, wanted: impl Fn(u8) -> bool) -> impl Iterator<Item = u16> {
        (0..=u16::MAX).zip(&self.entries).filter(move |(_, entry)| wanted(entry.0)).map(|(index, _)| index)
    }

    /// Every class that the pool names.
    pub fn classes(&self) -> impl Iterator<Item = Cow<'a, str>> {
        self.indexes(|tag| tag == tag::CLASS).filter_map(|index| self.class_name(index).ok())
    }

    /// The class of every field that the pool names.
    pub fn field_owners(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let owner = |index| self.class_name(Reader::new(self.entry(index)?.1).u16()?);
        self.indexes(|tag| tag == tag::FIELD).filter_map(move |index| owner(index).ok())
    }

    pub(crate) fn has_text(&self, text: &[u8]) -> bool {
        self.entries.contains(&(tag::UTF8, text))
    }
}
