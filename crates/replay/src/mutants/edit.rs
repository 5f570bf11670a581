//! The ways to change a file. None alters the types on the stack at a jump's target, so the frames stay true.

use br_classfile::opcode::{ACONST_NULL, ICONST_0, IRETURN, RETURN};
use br_classfile::{ClassFile, Error, Insertion, Member, Place, Result, Rewriter, descriptor};
use std::ops::Range;

const NOP: u8 = 0;
pub const LCONST_0: u8 = 9;
pub const FCONST_0: u8 = 11;
pub const DCONST_0: u8 = 14;

/// A fault that could be made.
pub struct Site {
    /// In words.
    pub change: String,
    pub edit: Edit,
}

pub enum Edit {
    Bytes(Range<usize>, Vec<u8>),
    RemoveFile,
    /// Points the string constant whose payload is there at another text.
    Text(Range<usize>, String),
    /// Puts code before an instruction, which may be blanked out.
    Code {
        method: usize,
        index: usize,
        code: Vec<u8>,
        blank: Option<Range<usize>>,
    },
    /// With these flags, and a body that only returns zero, null or nothing.
    AddMethod(u16, Member),
    RemoveMethod(usize),
}

impl Edit {
    /// `None` if the file is removed. Fails if the class has no room for the change.
    pub fn apply(self, original: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut bytes = original.to_vec();
        match self {
            Self::RemoveFile => return Ok(None),
            Self::Bytes(span, new) => _ = bytes.splice(span, new),
            Self::Text(span, text) => {
                let [index] = add_texts(&mut bytes, [&text])?;
                bytes[span].copy_from_slice(&index.to_be_bytes());
            }
            Self::Code { method, index, code, blank } => {
                blank.into_iter().for_each(|span| bytes[span].fill(NOP));
                let class = ClassFile::parse(&bytes)?;
                let body = class.code(&class.methods[method])?.ok_or(Error::Malformed("method"))?;
                let mut rewriter = Rewriter::new(&class);
                rewriter.splice(method, &body, vec![Insertion { place: Place::Before(index), code: code.into() }])?;
                bytes = rewriter.finish();
            }
            Self::AddMethod(access, member) => {
                let [name, descriptor, code] = add_texts(&mut bytes, [&member.name, &member.descriptor, "Code"])?;
                let body = empty_body(&member.descriptor);
                let header = [access, name, descriptor, 1, code, 0, body.len() as u16].map(u16::to_be_bytes).concat();
                let bounds = ClassFile::parse(&bytes)?.method_bounds();
                let end = bounds[bounds.len() - 1];
                bytes.splice(end..end, [header, body].concat());
                set_method_count(&mut bytes, bounds[0], bounds.len())?;
            }
            Self::RemoveMethod(method) => {
                let bounds = ClassFile::parse(&bytes)?.method_bounds();
                bytes.drain(bounds[method]..bounds[method + 1]);
                set_method_count(&mut bytes, bounds[0], bounds.len() - 2)?;
            }
        }
        Ok(Some(bytes))
    }
}

/// The texts go to the end of the pool, so the entries before them stay where they are.
fn add_texts<const N: usize>(bytes: &mut Vec<u8>, texts: [&str; N]) -> Result<[u16; N]> {
    let class = ClassFile::parse(bytes)?;
    let (mut rewriter, mut indexes) = (Rewriter::new(&class), [0; N]);
    for (index, text) in indexes.iter_mut().zip(texts) {
        *index = rewriter.utf8(text)?;
    }
    *bytes = rewriter.finish();
    Ok(indexes)
}

fn set_method_count(bytes: &mut [u8], first_method: usize, count: usize) -> Result<()> {
    let count = u16::try_from(count).map_err(|_| Error::Overflow("methods"))?;
    bytes[first_method - 2..first_method].copy_from_slice(&count.to_be_bytes());
    Ok(())
}

/// The data of a `Code` attribute.
fn empty_body(method: &str) -> Vec<u8> {
    let code: &[u8] = match descriptor::result(method) {
        "V" => &[RETURN],
        "Z" | "B" | "C" | "S" | "I" => &[ICONST_0, IRETURN],
        "J" => &[LCONST_0, IRETURN + 1],
        "F" => &[FCONST_0, IRETURN + 2],
        "D" => &[DCONST_0, IRETURN + 3],
        _ => &[ACONST_NULL, IRETURN + 4],
    };
    let (stack, locals) = (2, 1 + descriptor::parameters(method).map(descriptor::slots).sum::<usize>() as u16);
    let no_handlers_or_attributes = [0; 4];
    [&[stack, locals, 0, code.len() as u16].map(u16::to_be_bytes).concat(), code, &no_handlers_or_attributes].concat()
}
