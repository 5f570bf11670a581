//! All that is known to have run of one compiled class.

use crate::code::{Code, unite};
use crate::jacoco::exec::ClassData;
use crate::recorded::{Counting, Runs};
use crate::report::{ClassCoverage, Counter, Line};
use crate::{count, imported, inlined};
use anyhow::Result;
use br_classfile::{Trace, access};
use br_index::bits;
use std::collections::BTreeMap;

#[derive(Default)]
pub(crate) struct Evidence<'e> {
    pub recorded: Vec<&'e Runs<'e>>,
    /// Each with the class file that it speaks of.
    pub imported: Vec<(&'e ClassData, &'e [u8])>,
}

pub(crate) struct Measured {
    pub class: ClassCoverage,
    /// Below its source root.
    pub source_path: String,
    /// The lines that it has inlined, each with its class and its number there.
    pub copies: Vec<(String, u32, Line)>,
    pub rough_methods: Vec<String>,
    pub changed_methods: Vec<String>,
}

impl Evidence<'_> {
    /// `None` for a class that nobody wrote.
    pub fn measure(&self, bytes: &[u8], with_tests: bool) -> Result<Option<Measured>> {
        let code = Code::parse(bytes)?;
        if code.class.access & (access::SYNTHETIC | access::MODULE) != 0 {
            return Ok(None);
        }
        let (mut traces, mut rough, mut changed_methods) = (code.untouched(), vec![], vec![]);
        let mut tests: BTreeMap<(usize, u32), Vec<u32>> = BTreeMap::new();
        for runs in &self.recorded {
            rough.extend(runs.trace(&code, Counting::Own, |method, trace, names| {
                unite(&mut traces[method], trace);
                for (line, runs) in with_tests.then(|| by_line(&code, method, trace)).into_iter().flatten() {
                    let bytes = runs.to_le_bytes();
                    tests
                        .entry((method, line))
                        .or_default()
                        .extend(bits::numbers(&bytes).filter_map(|bit| names.get(bit as usize)));
                }
            })?);
        }
        for (data, version) in &self.imported {
            changed_methods.extend(imported::trace(data, version, &code, |at, trace| unite(&mut traces[at], trace))?);
        }
        let (mappings, mut copies) = (inlined::mappings(&code), vec![]);
        for method in (0..traces.len()).filter(|_| !mappings.is_empty()) {
            for (line, runs) in by_line(&code, method, &traces[method]) {
                let Some((class, number)) = inlined::original(&mappings, line) else { continue };
                let tests = tests.remove(&(method, line)).into_iter().flatten().collect();
                copies.push((
                    class.into(),
                    number,
                    Line { instructions: Counter::one(runs != 0), tests, ..Line::default() },
                ));
            }
        }
        let methods = count::methods(&code, &traces)?.into_iter().map(|(number, mut method)| {
            for (&line, counted) in &mut method.lines {
                counted.tests.extend(tests.remove(&(number, line)).unwrap_or_default());
            }
            method
        });
        let (methods, class) = (methods.collect(), &code.class);
        Ok(Some(Measured {
            class: ClassCoverage { name: class.name.clone(), methods },
            source_path: class.source_path(),
            copies,
            rough_methods: rough.into_iter().map(|method| code.method_name(method)).collect(),
            changed_methods,
        }))
    }
}

/// Each line, with the runs that reached it.
fn by_line(code: &Code, method: usize, trace: &Trace) -> BTreeMap<u32, u64> {
    let mut lines = BTreeMap::new();
    for (instruction, runs) in code.class.methods[method].body.instructions.iter().zip(&trace.started) {
        *lines.entry(instruction.line.into()).or_default() |= runs;
    }
    lines
}
