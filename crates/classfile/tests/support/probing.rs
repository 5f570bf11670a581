//! Puts a class through all that br-select does to one.

use br_classfile::opcode::{ACONST_NULL, BASTORE, GETSTATIC, ICONST_1, POP, SIPUSH};
use br_classfile::{
    Class, ClassFile, DataFlow, Detail, Enclosure, Error, Insertion, ProbeLayout, Result, Rewriter, probe_places,
};

pub struct Probed {
    pub bytes: Vec<u8>,
    pub probes: usize,
    /// One for each method that had no room, and so is as it was.
    pub overflows: Vec<Error>,
}

/// Resolves the class, follows its data flow, and splices in every probe.
pub fn analyse_and_probe(bytes: &[u8], probe: fn(&mut Rewriter, u16) -> Result<Vec<u8>>) -> Result<Probed> {
    let resolved = Class::parse(bytes)?;
    for method in &resolved.methods {
        DataFlow::of(method);
    }
    let class = ClassFile::parse(bytes)?;
    let mut layout = ProbeLayout::detailed(&class, &class)?;
    layout.detail = Detail::Returns;
    assert_eq!(layout.block_count(), resolved.block_count(), "the agent and the selector number blocks differently");

    let (mut rewriter, mut probes, mut overflows) = (Rewriter::new(&class), 0, vec![]);
    for (number, method) in class.methods.iter().enumerate() {
        let Some(code) = class.code(method)? else { continue };
        let places = probe_places(&layout, (&class, number), (&class, number))?.expect("no other agent is involved");
        let sites = [places.blocks, places.details].concat();
        let insertion =
            |&(id, place): &(u32, _)| Ok(Insertion { place, code: probe(&mut rewriter, id as u16)?.into() });
        let insertions: Result<_> = sites.iter().map(insertion).collect();
        // Every third method is rewritten as in a traced service.
        let enclosure = Enclosure { class: "java/lang/Object", enter: &[ACONST_NULL], leave: &[POP] };
        let rewrite = |insertions| match (bytes.len() + number) % 3 {
            0 => rewriter.enclose(number, &code, &enclosure, insertions),
            _ => rewriter.splice(number, &code, insertions),
        };
        match insertions.and_then(rewrite) {
            Ok(()) => probes += sites.len(),
            Err(overflow @ Error::Overflow(_)) => overflows.push(overflow),
            Err(error) => return Err(error),
        }
    }
    Ok(Probed { bytes: rewriter.finish(), probes, overflows })
}

/// The agent's probe: `HITS[id] = 1`.
pub fn store(rewriter: &mut Rewriter, id: u16) -> Result<Vec<u8>> {
    let field = rewriter.field("Probes", "HITS", "[B")?;
    Ok([&[GETSTATIC][..], &field.to_be_bytes(), &[SIPUSH], &id.to_be_bytes(), &[ICONST_1, BASTORE]].concat())
}
