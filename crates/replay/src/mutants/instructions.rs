//! Faults within a method's code.

use super::edit::{DCONST_0, Edit, FCONST_0, LCONST_0, Site};
use crate::results::Kind;
use br_classfile::opcode::*;
use br_classfile::{Class, ClassFile, Method, Op, Result, access, descriptor};
use std::collections::BTreeMap;
use std::ops::Range;

const LADD: u8 = 97;
const FADD: u8 = 98;
const DADD: u8 = 99;
const IXOR: u8 = 130;
const IF_ICMPLT: u8 = 161;
const IF_ICMPLE: u8 = 164;
const FCONST_2: u8 = 13;
const DCONST_1: u8 = 15;

const INTEGER_TAG: u8 = 3;
const FLOAT_TAG: u8 = 4;
const LONG_TAG: u8 = 5;
const DOUBLE_TAG: u8 = 6;
const STRING_TAG: u8 = 8;
/// Stands for a value in the recipe of a string concatenation.
const RECIPE_MARK: char = '\u{1}';
/// Short enough to fit the pool in any encoding.
const MAX_STRING: usize = 16_000;

struct Finder<'f> {
    bytes: &'f [u8],
    file: &'f ClassFile<'f>,
    constants: BTreeMap<u16, (u8, Range<usize>)>,
}

/// An instruction, and where it stands.
struct At<'a> {
    method: &'a Method,
    number: usize,
    index: usize,
    span: Range<usize>,
}

/// Any fault in a static initialiser is of the kind `Initialiser`.
pub fn sites(bytes: &[u8], wanted: Kind) -> Result<Vec<Site>> {
    let (file, class) = (ClassFile::parse(bytes)?, Class::parse(bytes)?);
    let constants = file.constant_spans().map(|(index, tag, span)| (index, (tag, span))).collect();
    let finder = Finder { bytes, file: &file, constants };
    let mut sites = if wanted == Kind::String { finder.recipes() } else { vec![] };
    for (number, method) in class.methods.iter().enumerate() {
        let is_written = !method.is(access::SYNTHETIC) || method.is_lambda();
        let Some(code) = file.code(&file.methods[number])?.filter(|_| is_written) else { continue };
        for (index, instruction) in method.body.instructions.iter().enumerate() {
            for (kind, what, edit) in
                finder.faults(At { method, number, index, span: file.instruction_span(&code, index) })
            {
                if wanted == if &*method.name == "<clinit>" { Kind::Initialiser } else { kind } {
                    sites.push(Site { change: format!("{what} in {}, line {}", method.name, instruction.line), edit });
                }
            }
        }
    }
    Ok(sites)
}

impl Finder<'_> {
    fn faults(&self, At { method, number, index, span }: At) -> Vec<(Kind, String, Edit)> {
        let raw = &self.bytes[span.clone()];
        let set = |at: usize, byte: u8| Edit::Bytes(span.start + at..span.start + at + 1, vec![byte]);
        let before = |code: &[u8], blank| Edit::Code { method: number, index, code: code.into(), blank };
        // Takes the values that the instruction would have taken, the last one first.
        let without = |receiver: bool, values: Vec<&str>| {
            let pops = values.iter().rev().map(|value| if descriptor::slots(value) == 2 { POP2 } else { POP });
            before(&Vec::from_iter(pops.chain(receiver.then_some(POP))), Some(span.clone()))
        };
        let number_becomes = |edit| vec![(Kind::Constant, "a number is changed".into(), edit)];
        match (raw[0], &method.body.instructions[index].op) {
            (opcode, _) if is_conditional(opcode) => {
                let first = if opcode >= IFNULL { IFNULL } else { IFEQ };
                let negated = set(0, first + ((opcode - first) ^ 1));
                // The order is <, >=, >, <=.
                let comparisons =
                    [IFLT..=IFLE, IF_ICMPLT..=IF_ICMPLE].into_iter().find(|range| range.contains(&opcode));
                let moved = comparisons
                    .map(|range| ("a comparison's boundary is moved", set(0, range.end() - (opcode - range.start()))));
                let faults = [("a condition is negated", negated)].into_iter().chain(moved);
                faults.map(|(what, edit)| (Kind::Condition, what.into(), edit)).collect()
            }
            (opcode @ (ICONST_M1 | ICONST_0 | LCONST_0 | FCONST_0 | DCONST_0), _) => number_becomes(set(0, opcode + 1)),
            (opcode @ (ICONST_1..=FCONST_2 | DCONST_1), _) => number_becomes(set(0, opcode - 1)),
            (BIPUSH | SIPUSH, _) => number_becomes(set(raw.len() - 1, raw[raw.len() - 1] ^ 1)),
            (LDC | LDC_W | LDC2_W, _) => {
                Vec::from_iter(self.constant(raw[1..].iter().fold(0, |high, &low| high << 8 | u16::from(low))))
            }
            (IRETURN..RETURN, _) => {
                let returns_null = index > 0 && method.body.instructions[index - 1].op == Op::Plain(ACONST_NULL);
                let (what, code) = match descriptor::result(&method.descriptor) {
                    "Z" => ("the result is negated", [ICONST_1, IXOR]),
                    "B" | "C" | "S" | "I" => ("the result is off by one", [ICONST_1, IXOR]),
                    "J" => ("the result is off by one", [LCONST_0 + 1, LADD]),
                    "F" => ("the result is off by one", [FCONST_0 + 1, FADD]),
                    "D" => ("the result is off by one", [DCONST_1, DADD]),
                    _ if returns_null => return vec![],
                    _ => ("the result is null", [POP, ACONST_NULL]),
                };
                vec![(Kind::Return, what.into(), before(&code, None))]
            }
            (opcode, Op::Invoke { method: callee, .. })
                if callee.descriptor.ends_with(")V") && &*callee.name != "<init>" =>
            {
                let edit = without(opcode != INVOKESTATIC, descriptor::parameters(&callee.descriptor).collect());
                vec![(Kind::RemovedCall, format!("the call of {} is removed", callee.name), edit)]
            }
            // A compiler's own fields, such as `this$0`, have a dollar in their names.
            (opcode @ (PUTSTATIC | PUTFIELD), Op::Field { field, .. })
                if method.name.starts_with('<') && !field.name.contains('$') =>
            {
                let edit = without(opcode == PUTFIELD, vec![&field.descriptor]);
                vec![(Kind::Initialiser, format!("the store to {} is removed", field.name), edit)]
            }
            _ => vec![],
        }
    }

    /// The pool's entry changes, and with it all its uses in the class, as after an edit of a named constant.
    fn constant(&self, index: u16) -> Option<(Kind, String, Edit)> {
        let (tag, span) = self.constants.get(&index)?;
        let (at, bit) = match *tag {
            INTEGER_TAG | LONG_TAG => (span.end - 1, 1),
            // The highest bit of the fraction.
            FLOAT_TAG => (span.start + 1, 0x40),
            DOUBLE_TAG => (span.start + 1, 0x08),
            _ => return self.string(index).map(|(_, Site { change, edit })| (Kind::String, change, edit)),
        };
        Some((Kind::Constant, "a number is changed".into(), Edit::Bytes(at..at + 1, vec![self.bytes[at] ^ bit])))
    }

    /// Also says whether the string is a recipe.
    fn string(&self, index: u16) -> Option<(bool, Site)> {
        let (_, span) = self.constants.get(&index).filter(|(tag, _)| *tag == STRING_TAG)?;
        let text =
            self.file.pool.text(u16::from_be_bytes([self.bytes[span.start], self.bytes[span.start + 1]])).ok()?;
        let shown = String::from_iter(text.replace(RECIPE_MARK, "{}").chars().take(40));
        let site =
            Site { change: format!("{shown:?} gains a letter"), edit: Edit::Text(span.clone(), format!("{text}x")) };
        (text.len() <= MAX_STRING).then_some((text.contains(RECIPE_MARK), site))
    }

    /// The literal parts of a concatenation are an argument of its bootstrap method, which no instruction loads.
    fn recipes(&self) -> Vec<Site> {
        let strings = self.constants.keys().filter_map(|&index| self.string(index));
        strings.filter_map(|(is_recipe, site)| is_recipe.then_some(site)).collect()
    }
}
