//! Code that runs on one way out of an instruction.
//!
//! It stands just before the instruction that the way leads to. There it is under that instruction's handlers, which
//! keeps monitors paired for the JIT, and can repeat its frame. A jump is redirected to it, and others jump over it.

use crate::file::Code;
use crate::opcode::*;
use crate::splice::{Insertion, Place};
use crate::{Error, Result, ways};
use std::collections::BTreeMap;

const GOTO_LENGTH: usize = 3;

/// All that stands before one instruction.
#[derive(Default)]
pub(crate) struct Approach {
    pub code: Vec<u8>,
    /// Each instruction whose jump is redirected, and where in `code` it lands. Both ascend.
    pub landings: Vec<(usize, usize)>,
}

/// The approaches, by the instruction that they lead to.
pub(crate) fn approaches(code: &Code, insertions: &[Insertion]) -> Result<BTreeMap<usize, Approach>> {
    // By target, then by the instruction that jumps there. Falling through is `None`, and so comes first.
    let mut pieces: BTreeMap<usize, BTreeMap<Option<usize>, Vec<u8>>> = BTreeMap::new();
    for insertion in insertions {
        let Place::Leaving { from, way } = insertion.place else { continue };
        let opcode = code.instructions[from].opcode;
        let (target, jumps) = if is_switch(opcode) {
            let switch = code.switch(from)?;
            let targets = [switch.default].into_iter().chain(switch.cases.iter().map(|case| case.1));
            (ways::distinct(targets).nth(way), true)
        } else if falls_through(opcode) && way == 0 {
            (Some(from + 1).filter(|&next| next < code.instructions.len()), false)
        } else {
            (code.jump_target(from)?, true)
        };
        let to_target = pieces.entry(target.ok_or(Error::Malformed("branch"))?).or_default();
        to_target.entry(jumps.then_some(from)).or_default().extend(&insertion.code);
    }
    let approach = |(target, mut pieces): (usize, BTreeMap<Option<usize>, Vec<u8>>)| {
        let mut approach = Approach { code: pieces.remove(&None).unwrap_or_default(), landings: vec![] };
        let mut is_entered = target == 0 || falls_through(code.instructions[target - 1].opcode);
        let mut rest: usize = pieces.values().map(|piece| GOTO_LENGTH + piece.len()).sum();
        for (from, piece) in pieces {
            if std::mem::replace(&mut is_entered, true) {
                approach.code.push(GOTO);
                approach.code.extend(i16::try_from(rest).map_err(|_| Error::Overflow("jumps"))?.to_be_bytes());
            }
            approach.landings.extend(from.map(|from| (from, approach.code.len())));
            rest -= GOTO_LENGTH + piece.len();
            approach.code.extend(piece);
        }
        Ok((target, approach))
    };
    pieces.into_iter().map(approach).collect()
}
