//! What reflection can see of a class or member besides its name, type and flags.

use crate::file::{self, Attribute};
use crate::model::Name;
use crate::pool::Pool;
use crate::reader::Reader;
use crate::{Digest, Digester, Error, MAX_NESTING, Result, descriptor};

#[derive(Default, PartialEq, Eq)]
pub struct Metadata {
    pub annotations: Vec<Annotation>,
    pub signature: Option<Name>,
    /// Generic signature, thrown types, parameters and their annotations, defaults, record components and so on.
    pub details: Digest,
    /// The classes that any of this names.
    pub mentions: Vec<Name>,
}

#[derive(PartialEq, Eq)]
pub struct Annotation {
    pub class: Name,
    pub digest: Digest,
}

impl Metadata {
    pub fn digest(&self) -> Digest {
        let mut digester = Digester::default();
        for annotation in &self.annotations {
            digester.number(annotation.digest);
        }
        digester.number(self.details).finish()
    }

    pub(crate) fn read(pool: &Pool, attributes: &[Attribute]) -> Result<Self> {
        let mut walk = Walk { pool, digester: Digester::default(), mentions: vec![] };
        let mut annotations = vec![];
        if let Some(attribute) = file::find(attributes, b"RuntimeVisibleAnnotations") {
            annotations = Reader::new(attribute.data).list(|reader| {
                let class = descriptor::class(&pool.text(reader.clone().u16()?)?).unwrap_or_default().into();
                walk.annotation(reader, 0)?;
                Ok(Annotation { class, digest: std::mem::take(&mut walk.digester).finish() })
            })?;
        }
        for attribute in attributes.iter().filter(|attribute| attribute.name != b"RuntimeVisibleAnnotations") {
            walk.attribute(attribute, 0)?;
        }
        let signature = file::find(attributes, b"Signature").map(|found| pool.text(Reader::new(found.data).u16()?));
        Ok(Self {
            annotations,
            signature: signature.transpose()?.map(Name::from),
            details: walk.digester.finish(),
            mentions: walk.mentions,
        })
    }
}

struct Walk<'p> {
    pool: &'p Pool<'p>,
    digester: Digester,
    mentions: Vec<Name>,
}

impl<'p> Walk<'p> {
    fn attribute(&mut self, attribute: &Attribute<'p>, depth: u32) -> Result<()> {
        let reader = &mut Reader::new(attribute.data);
        match attribute.name {
            b"Signature" => self.signature(reader)?,
            b"AnnotationDefault" => self.value(reader, 0)?,
            b"RuntimeVisibleAnnotations" => self.each(reader, |walk, reader| walk.annotation(reader, 0))?,
            b"RuntimeVisibleTypeAnnotations" => self.each(reader, Self::type_annotation)?,
            b"Exceptions" | b"PermittedSubclasses" => self.each(reader, Self::class)?,
            b"RuntimeVisibleParameterAnnotations" => {
                for _ in 0..reader.u8()? {
                    self.each(reader, |walk, reader| walk.annotation(reader, 0))?;
                }
            }
            b"MethodParameters" => {
                for _ in 0..reader.u8()? {
                    let name = self.pool.utf8(reader.u16()?).unwrap_or_default();
                    self.digester.bytes(name).bytes(reader.take(2)?);
                }
            }
            b"Record" if depth == 0 => self.each(reader, |walk, reader| {
                walk.constant(reader)?;
                walk.signature(reader)?;
                file::attributes(reader, walk.pool)?.iter().try_for_each(|attribute| walk.attribute(attribute, 1))
            })?,
            _ => return Ok(()),
        }
        self.digester.bytes(attribute.name);
        Ok(())
    }

    fn each(&mut self, reader: &mut Reader<'p>, item: impl Fn(&mut Self, &mut Reader<'p>) -> Result<()>) -> Result<()> {
        let count = reader.list(|reader| item(self, reader))?.len();
        self.digester.number(count as u64);
        Ok(())
    }

    fn constant(&mut self, reader: &mut Reader) -> Result<()> {
        self.digester.bytes(self.pool.entry(reader.u16()?)?.1);
        Ok(())
    }

    fn class(&mut self, reader: &mut Reader) -> Result<()> {
        self.digester.bytes(&*self.pool.class_name(reader.u16()?)?);
        Ok(())
    }

    fn signature(&mut self, reader: &mut Reader) -> Result<()> {
        let signature = self.pool.text(reader.u16()?)?;
        self.mentions.extend(descriptor::classes(&signature).filter(|name| !name.starts_with("java/")).map(Name::from));
        self.digester.bytes(&*signature);
        Ok(())
    }

    fn annotation(&mut self, reader: &mut Reader<'p>, depth: u32) -> Result<()> {
        self.signature(reader)?;
        self.each(reader, |walk, reader| {
            walk.constant(reader)?;
            walk.value(reader, depth + 1)
        })
    }

    fn value(&mut self, reader: &mut Reader<'p>, depth: u32) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(Error::Malformed("annotation, nested over 64 deep"));
        }
        let tag = reader.u8()?;
        self.digester.number(tag.into());
        match tag {
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' => self.constant(reader),
            b'c' => self.signature(reader),
            b'e' => self.signature(reader).and_then(|()| self.constant(reader)),
            b'@' => self.annotation(reader, depth + 1),
            b'[' => self.each(reader, |walk, reader| walk.value(reader, depth + 1)),
            _ => Err(Error::Unknown("annotation value", tag)),
        }
    }

    fn type_annotation(&mut self, reader: &mut Reader<'p>) -> Result<()> {
        let target = reader.u8()?;
        let length = match target {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 => 2,
            _ => return Err(Error::Unknown("type annotation target", target)),
        };
        self.digester.number(target.into()).bytes(reader.take(length)?);
        let steps = usize::from(reader.u8()?);
        self.digester.bytes(reader.take(steps * 2)?);
        self.annotation(reader, 0)
    }
}
