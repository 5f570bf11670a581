//! A class with its pool resolved. Two compilations of the same code compare equal here.

use crate::metadata::Metadata;
use crate::{Digest, descriptor, opcode};
use std::ops::Range;
use std::sync::Arc;

pub type Name = Arc<str>;

pub mod access {
    pub const PUBLIC: u16 = 0x1;
    pub const PRIVATE: u16 = 0x2;
    pub const PROTECTED: u16 = 0x4;
    pub const STATIC: u16 = 0x8;
    pub const FINAL: u16 = 0x10;
    pub const SYNCHRONIZED: u16 = 0x20;
    pub const VOLATILE: u16 = 0x40;
    pub const BRIDGE: u16 = 0x40;
    pub const INTERFACE: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
    pub const SYNTHETIC: u16 = 0x1000;
    pub const ANNOTATION: u16 = 0x2000;
    pub const MODULE: u16 = 0x8000;
}

pub struct Class {
    /// The internal name, such as `org/example/Outer$Inner`.
    pub name: Name,
    pub access: u16,
    /// The flags in the source, which differ from `access` for a nested class.
    pub declared_access: u16,
    /// The superclass, if any, then the interfaces.
    pub supertypes: Vec<Name>,
    pub outer: Option<Name>,
    pub member_classes: Vec<Name>,
    pub source_file: Option<Name>,
    pub metadata: Metadata,
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
}

pub struct Field {
    pub access: u16,
    pub name: Name,
    pub descriptor: Name,
    /// The compile-time constant, which compilers copy into the field's users.
    pub constant: Option<Digest>,
    pub metadata: Metadata,
}

pub struct Method {
    pub access: u16,
    pub name: Name,
    pub descriptor: Name,
    pub metadata: Metadata,
    /// The class-wide numbers of the method's blocks.
    pub blocks: Range<u32>,
    /// Empty for an abstract or native method.
    pub body: Body,
}

#[derive(Default)]
pub struct Body {
    pub instructions: Vec<Instruction>,
    pub handlers: Vec<Handler>,
    /// The index of each block's first instruction.
    pub block_starts: Vec<usize>,
    pub max_locals: u16,
}

pub struct Instruction {
    pub op: Op,
    /// 0 without a line table.
    pub line: u16,
    /// Whether the line table has a row for this very instruction.
    pub starts_line: bool,
    /// The block's number within the method.
    pub block: u32,
}

pub struct Handler {
    pub range: Range<usize>,
    pub target: usize,
    pub catches: Option<Name>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Member {
    pub owner: Name,
    pub name: Name,
    pub descriptor: Name,
}

/// An instruction, whatever its encoding. Targets are instruction indexes.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Plain(u8),
    Constant {
        value: Digest,
        slots: u8,
    },
    Local {
        opcode: u8,
        slot: u16,
    },
    Increment {
        slot: u16,
        by: i16,
    },
    /// `new`, a cast, an array creation, or a class literal with the opcode `ldc`.
    Type {
        opcode: u8,
        name: Name,
        dimensions: u8,
    },
    Field {
        opcode: u8,
        field: Arc<Member>,
    },
    Invoke {
        opcode: u8,
        method: Arc<Member>,
    },
    /// `site` has the bootstrap's digest as its owner. A lambda's `target` is left out of that digest.
    Dynamic {
        site: Arc<Member>,
        target: Option<Arc<Member>>,
    },
    Jump {
        opcode: u8,
        target: usize,
    },
    /// Cases are sorted by key, and none leads to the default.
    Switch {
        cases: Box<[(i32, usize)]>,
        default: usize,
    },
}

impl Op {
    /// The class that the instruction names.
    pub fn class(&self) -> Option<&str> {
        let name = match self {
            Op::Type { name, .. } => name,
            _ => &self.member()?.owner,
        };
        if name.starts_with('[') { descriptor::class(name) } else { Some(name) }
    }

    pub fn member(&self) -> Option<&Member> {
        match self {
            Op::Field { field: member, .. } | Op::Invoke { method: member, .. } => Some(member),
            Op::Dynamic { target, .. } => target.as_deref(),
            _ => None,
        }
    }
}

impl Class {
    pub fn method(&self, name: &str, descriptor: &str) -> Option<usize> {
        self.methods.iter().position(|method| *method.name == *name && *method.descriptor == *descriptor)
    }

    pub fn field(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| *field.name == *name)
    }

    pub fn block_count(&self) -> u32 {
        self.methods.last().map_or(0, |method| method.blocks.end)
    }

    /// The number of the method that holds a block.
    pub fn method_of(&self, block: u32) -> usize {
        self.methods.partition_point(|method| method.blocks.end <= block)
    }

    /// The source file's path below its source root, if folders follow packages.
    pub fn source_path(&self) -> String {
        let (package, simple) = self.name.split_at(self.name.rfind('/').map_or(0, |slash| slash + 1));
        match &self.source_file {
            Some(file) => format!("{package}{file}"),
            None => format!("{package}{}.java", simple.split('$').next().unwrap_or(simple)),
        }
    }
}

impl Method {
    pub fn is(&self, flags: u16) -> bool {
        self.access & flags != 0
    }

    /// Whether this is a lambda's body, whose name is a counter that says nothing about it.
    pub fn is_lambda(&self) -> bool {
        self.is(access::PRIVATE) && (self.name.starts_with("lambda$") || self.name.contains("$lambda"))
    }

    /// The instruction indexes of a block, by its number within the method.
    pub fn instructions_of(&self, block: u32) -> Range<usize> {
        let Body { block_starts, instructions, .. } = &self.body;
        block_starts[block as usize]..block_starts.get(block as usize + 1).copied().unwrap_or(instructions.len())
    }
}

impl Body {
    /// Where control can go from an instruction, exceptions aside.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let (falls_through, target, cases): (_, _, &[_]) = match &self.instructions[index].op {
            Op::Jump { opcode, target } => (opcode::falls_through(*opcode), Some(*target), &[]),
            Op::Switch { cases, default } => (false, Some(*default), cases),
            Op::Plain(opcode) | Op::Local { opcode, .. } => (opcode::falls_through(*opcode), None, &[]),
            _ => (true, None, &[]),
        };
        let next = Some(index + 1).filter(|&next| falls_through && next < self.instructions.len());
        next.into_iter().chain(target).chain(cases.iter().map(|case| case.1))
    }

    /// The handlers that cover an instruction, in the order that the JVM tries them.
    pub fn handlers_at(&self, index: usize) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| handler.range.contains(&index))
    }
}
