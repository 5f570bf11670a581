//! Where a class's probes go.

use crate::file::ClassFile;
use crate::{Result, align, blocks};
use std::ops::Range;

/// The numbers of each method's blocks. A class's blocks are numbered from 0, in method order.
pub struct ProbeLayout {
    pub methods: Vec<Range<u32>>,
    /// For each method, the instruction before which each block's probe goes.
    sites: Vec<Vec<usize>>,
}

impl ProbeLayout {
    pub fn of(class: &ClassFile) -> Result<Self> {
        let mut layout = Self { methods: vec![], sites: vec![] };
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

    pub fn block_count(&self) -> u32 {
        self.methods.last().map_or(0, |blocks| blocks.end)
    }
}

/// Where the block probes of `on_disk`'s method number `method` go in `loaded`'s method number `loaded_method`.
/// `None` when another agent has changed the method in a way that cannot be followed.
pub fn probe_sites(
    layout: &ProbeLayout,
    (on_disk, method): (&ClassFile, usize),
    (loaded, loaded_method): (&ClassFile, usize),
) -> Result<Option<Vec<usize>>> {
    let sites = &layout.sites[method];
    if std::ptr::eq(on_disk, loaded) {
        return Ok(Some(sites.clone()));
    }
    let codes = on_disk.code(&on_disk.methods[method])?.zip(loaded.code(&loaded.methods[loaded_method])?);
    let positions = codes.and_then(|(original, rewritten)| align::through_jacoco(&original, loaded, &rewritten));
    Ok(positions.map(|positions| sites.iter().map(|&site| positions[site]).collect()))
}
