//! Writes a class again with more constants and with code spliced in. It adds no member.

use crate::file::{ClassFile, Code, find};
use crate::pool::tag;
use crate::splice::{Insertion, splice};
use crate::{Enclosure, Error, Result};
use std::collections::BTreeMap;

pub struct Rewriter<'c> {
    class: &'c ClassFile<'c>,
    /// The encoded entries that follow the class's own pool.
    constants: Vec<Vec<u8>>,
    /// New `Code` data, by method number.
    bodies: BTreeMap<usize, Vec<u8>>,
}

impl<'c> Rewriter<'c> {
    pub fn new(class: &'c ClassFile<'c>) -> Self {
        Self { class, constants: vec![], bodies: BTreeMap::new() }
    }

    pub fn field(&mut self, owner: &str, name: &str, descriptor: &str) -> Result<u16> {
        self.reference(tag::FIELD, owner, name, descriptor)
    }

    pub fn method(&mut self, owner: &str, name: &str, descriptor: &str) -> Result<u16> {
        self.reference(tag::METHOD, owner, name, descriptor)
    }

    pub fn integer(&mut self, value: i32) -> Result<u16> {
        self.constant(tag::INTEGER, &[&value.to_be_bytes()])
    }

    pub(crate) fn class(&mut self, name: &str) -> Result<u16> {
        let name = self.utf8(name)?;
        self.constant(tag::CLASS, &[&name.to_be_bytes()])
    }

    fn reference(&mut self, tag: u8, owner: &str, name: &str, descriptor: &str) -> Result<u16> {
        let [class, name, descriptor] = [self.class(owner)?, self.utf8(name)?, self.utf8(descriptor)?];
        let name_and_type = self.constant(tag::NAME_AND_TYPE, &[&name.to_be_bytes(), &descriptor.to_be_bytes()])?;
        self.constant(tag, &[&class.to_be_bytes(), &name_and_type.to_be_bytes()])
    }

    pub fn utf8(&mut self, text: &str) -> Result<u16> {
        let encoded = cesu8::to_java_cesu8(text);
        self.constant(tag::UTF8, &[&(encoded.len() as u16).to_be_bytes(), &encoded])
    }

    fn constant(&mut self, tag: u8, parts: &[&[u8]]) -> Result<u16> {
        let mut entry = vec![tag];
        entry.extend(parts.iter().copied().flatten());
        let known = self.constants.iter().position(|constant| *constant == entry);
        let index = self.class.pool.count() + known.unwrap_or(self.constants.len());
        if index >= usize::from(u16::MAX) {
            return Err(Error::Overflow("constant pool"));
        }
        self.constants.extend(known.is_none().then_some(entry));
        Ok(index as u16)
    }

    /// Replaces the code of method number `method`. On an error the method stays as it was, so the caller can try
    /// again with fewer insertions. Insertions at one place keep their order.
    pub fn splice(&mut self, method: usize, code: &Code, mut insertions: Vec<Insertion>) -> Result<()> {
        insertions.sort_by_key(|insertion| insertion.place);
        self.bodies.insert(method, splice(code, &insertions)?);
        Ok(())
    }

    /// Like [`Rewriter::splice`], inside an enclosure.
    pub fn enclose(
        &mut self,
        method: usize,
        code: &Code,
        around: &Enclosure,
        insertions: Vec<Insertion>,
    ) -> Result<()> {
        let class = self.class;
        let body = around.apply(self, (class, &class.methods[method]), code, insertions)?;
        self.bodies.insert(method, body);
        Ok(())
    }

    pub fn finish(self) -> Vec<u8> {
        let ClassFile { bytes, pool, methods, .. } = self.class;
        let mut out = Vec::with_capacity(bytes.len() * 2);
        out.extend(&bytes[..8]);
        out.extend(((pool.count() + self.constants.len()) as u16).to_be_bytes());
        out.extend(&bytes[10..pool.end]);
        out.extend(self.constants.concat());
        let mut copied = pool.end;
        for (method, body) in self.bodies {
            let span = &find(&methods[method].attributes, b"Code").expect("only methods with code are spliced").span;
            out.extend(&bytes[copied..span.start]);
            out.extend((body.len() as u32).to_be_bytes());
            out.extend(body);
            copied = span.end;
        }
        out.extend(&bytes[copied..]);
        out
    }
}
