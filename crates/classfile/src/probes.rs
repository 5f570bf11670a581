//! Where a class's probes go.

use crate::file::ClassFile;
use crate::opcode::is_conditional;
use crate::{Class, Detail, Details, Place, Result, Site, align, blocks};
use std::ops::Range;

/// The numbers of each method's blocks. A class's blocks are numbered from 0, in method order.
pub struct ProbeLayout {
    pub methods: Vec<Range<u32>>,
    /// For each method, the instruction before which each block's probe goes.
    sites: Vec<Vec<usize>>,
    pub detail: Detail,
    details: Option<Details>,
}

impl ProbeLayout {
    pub fn of(class: &ClassFile) -> Result<Self> {
        let mut layout = Self { methods: vec![], sites: vec![], detail: Detail::Blocks, details: None };
        for method in &class.methods {
            let mut sites = vec![];
            if let Some(code) = class.code(method)? {
                sites = blocks::starts(class, &code)?;
                // The JIT refuses a handler that can throw into itself, so the probe waits until that range ends.
                for handler in code.handlers.iter().filter(|handler| handler.range.contains(&handler.target)) {
                    if let Ok(block) = sites.binary_search(&handler.target)
                        && handler.range.end < sites.get(block + 1).copied().unwrap_or(code.instructions.len())
                    {
                        sites[block] = handler.range.end;
                    }
                }
            }
            let first = layout.block_count();
            layout.methods.push(first..first + sites.len() as u32);
            layout.sites.push(sites);
        }
        Ok(layout)
    }

    /// With the probes for coverage too. Those that only JaCoCo's counting needs are added if it has been at `loaded`.
    pub fn detailed(class: &ClassFile, loaded: &ClassFile) -> Result<Self> {
        let detail = if align::has_jacoco(loaded) { Detail::Returns } else { Detail::Lines };
        Ok(Self { detail, details: Some(Details::of(&Class::resolve(class)?)), ..Self::of(class)? })
    }

    pub fn probe_count(&self) -> u32 {
        self.details.as_ref().map_or(self.block_count(), |details| details.probe_count)
    }

    pub fn block_count(&self) -> u32 {
        self.methods.last().map_or(0, |blocks| blocks.end)
    }
}

/// The number of each probe of a method within its class, and its place.
pub struct MethodProbes {
    pub blocks: Vec<(u32, Place)>,
    pub details: Vec<(u32, Place)>,
}

/// Where the probes of `on_disk`'s method number `method` go in `loaded`'s method number `loaded_method`.
/// `None` when another agent has changed the method in a way that cannot be followed.
pub fn probe_places(
    layout: &ProbeLayout,
    (on_disk, method): (&ClassFile, usize),
    (loaded, loaded_method): (&ClassFile, usize),
) -> Result<Option<MethodProbes>> {
    let places = |position: &dyn Fn(usize) -> usize, is_negated: &dyn Fn(usize) -> bool| {
        let blocks = layout.sites[method].iter().map(|&site| Place::Before(position(site)));
        let sites = layout.details.iter().flat_map(|details| &details.sites[method]);
        let details =
            sites.filter(|site| site.detail <= layout.detail).filter_map(|&Site { from, way, probe, .. }| {
                Some((probe?, Place::Leaving { from: position(from), way: way ^ usize::from(is_negated(from)) }))
            });
        MethodProbes { blocks: layout.methods[method].clone().zip(blocks).collect(), details: details.collect() }
    };
    if std::ptr::eq(on_disk, loaded) {
        return Ok(Some(places(&|index| index, &|_| false)));
    }
    let codes = on_disk.code(&on_disk.methods[method])?.zip(loaded.code(&loaded.methods[loaded_method])?);
    Ok(codes.and_then(|(original, rewritten)| {
        let positions = align::through_jacoco(&original, loaded, &rewritten)?;
        let is_negated = |index: usize| {
            let opcode = original.instructions[index].opcode;
            is_conditional(opcode) && opcode != rewritten.instructions[positions[index]].opcode
        };
        Some(places(&|index| positions[index], &is_negated))
    }))
}
