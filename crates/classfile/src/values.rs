//! What a class says in words: the values of its annotations and constants, and the strings in its code.

use crate::file::{Attribute, ClassFile, MemberInfo, find};
use crate::model::Name;
use crate::opcode::{INVOKEDYNAMIC, LDC, LDC_W};
use crate::pool::tag;
use crate::reader::Reader;
use crate::{Error, MAX_NESTING, Result, descriptor};

/// An annotation where it is used, with the elements that are written out.
#[derive(Clone, PartialEq, Debug)]
pub struct Applied {
    pub class: Name,
    pub elements: Vec<(Name, Value)>,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Value {
    /// A string, or the name of an enum constant.
    Text(String),
    Class(Name),
    Annotation(Applied),
    List(Vec<Value>),
    Primitive,
}

/// The annotations include those that reflection cannot see.
#[derive(Clone, Default, Debug)]
pub struct Values {
    pub annotations: Vec<Applied>,
    /// The annotations of all of a method's parameters.
    pub parameters: Vec<Applied>,
    /// A field's constant, or the default of an annotation's element.
    pub constant: Option<Value>,
    /// The strings that a method loads or concatenates, each with the index of its instruction.
    pub strings: Vec<(usize, String)>,
}

impl<'a> ClassFile<'a> {
    /// The values of the class or of a member.
    pub fn values(&self, member: Option<&MemberInfo<'a>>) -> Result<Values> {
        let mut values = Values::default();
        for Attribute { name, data, .. } in member.map_or(&self.attributes, |member| &member.attributes) {
            let reader = &mut Reader::new(data);
            match *name {
                b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations" => {
                    values.annotations.extend(reader.list(|reader| self.applied(reader, 0))?);
                }
                b"RuntimeVisibleParameterAnnotations" => {
                    for _ in 0..reader.u8()? {
                        values.parameters.extend(reader.list(|reader| self.applied(reader, 0))?);
                    }
                }
                b"AnnotationDefault" => values.constant = Some(self.value(reader, 0)?),
                b"ConstantValue" => {
                    values.constant = Some(self.string(reader.u16()?).map_or(Value::Primitive, Value::Text));
                }
                b"Code" => values.strings = member.map_or(Ok(vec![]), |method| self.strings(method))?,
                _ => {}
            }
        }
        Ok(values)
    }

    /// The classes of the annotations among [`ClassFile::values`], which spares reading the code.
    pub fn annotation_names(&self, member: Option<&MemberInfo<'a>>) -> Result<Vec<Name>> {
        let (attributes, mut names) = (member.map_or(&self.attributes, |member| &member.attributes), vec![]);
        for kind in [&b"RuntimeVisibleAnnotations"[..], b"RuntimeInvisibleAnnotations"] {
            if let Some(table) = find(attributes, kind) {
                names.extend(Reader::new(table.data).list(|reader| Ok(self.applied(reader, 0)?.class))?);
            }
        }
        Ok(names)
    }

    /// The table in which a compiler says where inlined lines came from.
    pub fn source_map(&self) -> Option<&'a [u8]> {
        Some(find(&self.attributes, b"SourceDebugExtension")?.data)
    }

    fn strings(&self, method: &MemberInfo<'a>) -> Result<Vec<(usize, String)>> {
        let Some(code) = self.code(method)? else { return Ok(vec![]) };
        let mut strings = vec![];
        for (index, instruction) in code.instructions.iter().enumerate() {
            let entries = match instruction.opcode {
                LDC => vec![code.operands(index).u8()?.into()],
                LDC_W => vec![code.operands(index).u16()?],
                INVOKEDYNAMIC => self.bootstrap_arguments(code.operands(index).u16()?)?,
                _ => continue,
            };
            strings.extend(entries.into_iter().filter_map(|entry| Some((index, self.string(entry)?))));
        }
        Ok(strings)
    }

    fn bootstrap_arguments(&self, site: u16) -> Result<Vec<u16>> {
        let table = find(&self.attributes, b"BootstrapMethods").ok_or(Error::Malformed("bootstrap method"))?;
        let mut rows = Reader::at(table.data, 2);
        for _ in 0..Reader::new(self.pool.entry(site)?.1).u16()? {
            let count = rows.u16().and_then(|_| rows.u16())?;
            rows.take(usize::from(count) * 2)?;
        }
        rows.u16()?;
        rows.list(Reader::u16)
    }

    fn string(&self, index: u16) -> Option<String> {
        let (_, payload) = self.pool.entry(index).ok().filter(|entry| entry.0 == tag::STRING)?;
        Some(self.lossy_text(Reader::new(payload).u16().ok()?))
    }

    /// A Java string may hold half a surrogate pair.
    fn lossy_text(&self, index: u16) -> String {
        let lossy = |_| String::from_utf8_lossy(self.pool.utf8(index).unwrap_or_default());
        self.pool.text(index).unwrap_or_else(lossy).into()
    }

    fn named_class(&self, reader: &mut Reader) -> Result<Name> {
        Ok(descriptor::class(&self.pool.text(reader.u16()?)?).unwrap_or_default().into())
    }

    fn applied(&self, reader: &mut Reader, depth: u32) -> Result<Applied> {
        let class = self.named_class(reader)?;
        let element = |reader: &mut Reader| Ok((self.pool.text(reader.u16()?)?.into(), self.value(reader, depth + 1)?));
        Ok(Applied { class, elements: reader.list(element)? })
    }

    fn value(&self, reader: &mut Reader, depth: u32) -> Result<Value> {
        if depth > MAX_NESTING {
            return Err(Error::Malformed("annotation, nested over 64 deep"));
        }
        Ok(match reader.u8()? {
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' => reader.u16().map(|_| Value::Primitive)?,
            b's' => Value::Text(self.lossy_text(reader.u16()?)),
            b'e' => Value::Text(self.lossy_text(reader.u16().and_then(|_| reader.u16())?)),
            b'c' => Value::Class(self.named_class(reader)?),
            b'@' => Value::Annotation(self.applied(reader, depth + 1)?),
            b'[' => Value::List(reader.list(|reader| self.value(reader, depth + 1))?),
            tag => return Err(Error::Unknown("annotation value", tag)),
        })
    }
}
