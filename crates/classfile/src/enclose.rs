//! Gives a method one more local, which is set on entry, and code that runs on every way out.

use crate::file::{ClassFile, Code, MemberInfo};
use crate::opcode::*;
use crate::reader::Reader;
use crate::{Error, Insertion, Place, Result, Rewriter, access, descriptor, frames};

/// A verification type, as a stack map encodes it.
type Type = Vec<u8>;
const TOP: u8 = 0;
const INTEGER: u8 = 1;
const FLOAT: u8 = 2;
const DOUBLE: u8 = 3;
const LONG: u8 = 4;
const UNINITIALIZED_THIS: u8 = 6;

pub struct Enclosure<'e> {
    /// The class of the new local.
    pub class: &'e str,
    /// Leaves the local's value on the stack.
    pub enter: &'e [u8],
    /// Takes that value off the stack. A constructor that throws does not run it, because no handler may cover `super()`.
    pub leave: &'e [u8],
}

impl Code<'_> {
    /// The instruction that loads an enclosure's local.
    pub fn load_enclosed(&self) -> Vec<u8> {
        local(ALOAD, self.max_locals)
    }
}

fn local(opcode: u8, slot: u16) -> Vec<u8> {
    u8::try_from(slot).map_or_else(|_| [&[WIDE, opcode], &slot.to_be_bytes()[..]].concat(), |slot| vec![opcode, slot])
}

impl Enclosure<'_> {
    /// The data of the new `Code` attribute. The other insertions may use the local.
    pub(crate) fn apply(
        &self,
        rewriter: &mut Rewriter,
        (class, method): (&ClassFile, &MemberInfo),
        code: &Code,
        mut insertions: Vec<Insertion>,
    ) -> Result<Vec<u8>> {
        let slot = code.max_locals;
        let (enter, leave) =
            ([self.enter, &local(ASTORE, slot)].concat(), [&code.load_enclosed(), self.leave].concat());
        insertions.insert(0, Insertion { place: Place::Entry, code: enter[..].into() });
        insertions
            .extend(code.returns().map(|index| Insertion { place: Place::Before(index), code: leave[..].into() }));
        insertions.sort_by_key(|insertion| insertion.place);
        let spliced = crate::splice::splice(code, &insertions)?;

        let mut reader = Reader::new(&spliced);
        let mut out = reader.take(2)?.to_vec();
        out.extend(reader.u16()?.checked_add(1).ok_or(Error::Overflow("locals"))?.to_be_bytes());
        let (body, end) = reader.sized().map(|body| (body, body.len()))?;
        let handler = if method.name == "<init>" { vec![] } else { [&leave[..], &[ATHROW]].concat() };
        let length = u16::try_from(end + handler.len()).map_err(|_| Error::Overflow("code"))?;
        out.extend([&u32::from(length).to_be_bytes(), body, &handler].concat());
        let rows = reader.u16()?;
        out.extend(rows.checked_add(u16::from(!handler.is_empty())).ok_or(Error::Overflow("handlers"))?.to_be_bytes());
        out.extend(reader.take(8 * usize::from(rows))?);

        let (table_name, mut attributes, mut table) = (rewriter.utf8("StackMapTable")?, vec![], &[0, 0][..]);
        let old_table = code.attributes.iter().find(|attribute| attribute.name == b"StackMapTable");
        for _ in 0..reader.u16()? {
            let name = reader.u16()?;
            match reader.sized()? {
                data if old_table.is_some_and(|old| old.name_index == name) => table = data,
                data => attributes.push((name, data.to_vec())),
            }
        }
        let mut frames = expand(table, parameters(rewriter, class, method)?, slot)?;
        if frames.last().is_some_and(|(offset, ..)| *offset >= end) {
            return Err(Error::Malformed("frame offset"));
        }
        if !handler.is_empty() {
            out.extend([enter.len(), end, end, 0].map(|number| (number as u16).to_be_bytes()).concat());
            frames.push((end, vec![], vec![object(rewriter, "java/lang/Throwable")?]));
        }
        attributes.push((table_name, write(frames, slot, &object(rewriter, self.class)?)));
        out.extend((attributes.len() as u16).to_be_bytes());
        for (name, data) in attributes {
            out.extend([&name.to_be_bytes()[..], &(data.len() as u32).to_be_bytes(), &data].concat());
        }
        Ok(out)
    }
}

fn object(rewriter: &mut Rewriter, class: &str) -> Result<Type> {
    Ok([&[frames::OBJECT][..], &rewriter.class(class)?.to_be_bytes()].concat())
}

/// The locals of the frame that a method begins with.
fn parameters(rewriter: &mut Rewriter, class: &ClassFile, method: &MemberInfo) -> Result<Vec<Type>> {
    let mut locals = match () {
        _ if method.access & access::STATIC != 0 => vec![],
        _ if method.name == "<init>" => vec![vec![UNINITIALIZED_THIS]],
        _ => vec![object(rewriter, &class.name)?],
    };
    for parameter in descriptor::parameters(&method.descriptor) {
        locals.push(match parameter.as_bytes()[0] {
            b'[' => object(rewriter, parameter)?,
            b'L' => object(rewriter, &parameter[1..parameter.len() - 1])?,
            b'F' => vec![FLOAT],
            b'D' => vec![DOUBLE],
            b'J' => vec![LONG],
            _ => vec![INTEGER],
        });
    }
    Ok(locals)
}

/// An offset, the locals and the stack.
type Frame = (usize, Vec<Type>, Vec<Type>);

fn expand(table: &[u8], mut locals: Vec<Type>, slots: u16) -> Result<Vec<Frame>> {
    const MAX_TYPES: usize = 4 << 20;
    let (mut reader, mut expanded, mut base) = (Reader::new(table), vec![], 0);
    let one = |reader: &mut Reader| {
        let tag = reader.u8()?;
        Ok([&[tag], reader.take(if tag >= frames::OBJECT { 2 } else { 0 })?].concat())
    };
    for _ in 0..reader.u16()? {
        let ((kind, delta), mut stack) = (frames::header(&mut reader)?, vec![]);
        match kind {
            frames::ONE_STACK_ITEM_EXTENDED => stack.push(one(&mut reader)?),
            frames::FULL => (locals, stack) = (reader.list(one)?, reader.list(one)?),
            ..=frames::SAME_EXTENDED => {
                locals.truncate(locals.len().saturating_sub((frames::SAME_EXTENDED - kind).into()))
            }
            _ => (frames::SAME_EXTENDED..kind).try_for_each(|_| one(&mut reader).map(|added| locals.push(added)))?,
        }
        if locals.len() > slots.into() {
            return Err(Error::Malformed("frame"));
        } else if expanded.len() * usize::from(slots) > MAX_TYPES {
            return Err(Error::Overflow("frames"));
        }
        expanded.push((base + usize::from(delta), locals.clone(), stack));
        base += usize::from(delta) + 1;
    }
    Ok(expanded)
}

fn write(expanded: Vec<Frame>, slot: u16, added: &Type) -> Vec<u8> {
    let (mut out, mut base) = ((expanded.len() as u16).to_be_bytes().to_vec(), 0);
    for (offset, mut locals, stack) in expanded {
        let slots: usize = locals.iter().map(|local| if matches!(local[0], DOUBLE | LONG) { 2 } else { 1 }).sum();
        locals.extend((slots..slot.into()).map(|_| vec![TOP]).chain([added.clone()]));
        out.push(frames::FULL);
        out.extend(((offset - base) as u16).to_be_bytes());
        base = offset + 1;
        for types in [locals, stack] {
            out.extend((types.len() as u16).to_be_bytes());
            out.extend(types.concat());
        }
    }
    out
}
