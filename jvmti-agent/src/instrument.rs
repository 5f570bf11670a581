//! Decides what is spliced into each class: block probes for the project, one probe for a library class, scope
//! markers around static initialisers, and hooks.

use crate::hooks::{self, Hook};
use crate::probes::{CHUNK_SIZE, FIELD, chunk_class};
use br_classfile::opcode::*;
use br_classfile::{ClassFile, Code, Error, Insertion, Place, ProbeLayout, Result, Rewriter, probe_places};
use br_index::options::Capture;
use br_shim::RUNTIME;

const TRANSFORMER: &str = "java/lang/instrument/ClassFileTransformer";

pub enum Probing<'c> {
    None,
    Library { id: u32 },
    Project { id: u32, on_disk: &'c ClassFile<'c>, layout: &'c ProbeLayout },
}

/// The methods, by their numbers on disk, that got fewer probes than their layout has.
#[derive(Default)]
pub struct Shortfall {
    pub rough: Vec<u16>,
    pub coarse: Vec<u16>,
    pub blind: Vec<u16>,
    pub unhooked: bool,
}

struct Instrumenter<'c> {
    class: &'c ClassFile<'c>,
    rewriter: Rewriter<'c>,
    capture: Capture,
    /// The chunk that was used last, and its field in the pool.
    chunk: Option<(u32, u16)>,
    shortfall: Shortfall,
}

pub fn instrument<'c>(class: &'c ClassFile<'c>, probing: &Probing, capture: Capture) -> Result<(Vec<u8>, Shortfall)> {
    let shortfall = Shortfall::default();
    let mut instrumenter = Instrumenter { class, rewriter: Rewriter::new(class), capture, chunk: None, shortfall };
    let hooks: Vec<&Hook> = hooks::of_class(&class.name).collect();
    let of_any_object: Vec<&Hook> = hooks::of_class("*").collect();
    for (number, method) in class.methods.iter().enumerate() {
        let of_any_object = of_any_object.iter().filter(|_| method.access & br_classfile::access::STATIC == 0);
        let hooks: Vec<&Hook> =
            hooks.iter().chain(of_any_object).copied().filter(|hook| hook.applies_to(method)).collect();
        if (!hooks.is_empty() || !matches!(probing, Probing::None))
            && let Some(code) = class.code(method)?
        {
            instrumenter.method(number, &code, probing, &hooks)?;
        }
    }
    Ok((instrumenter.rewriter.finish(), instrumenter.shortfall))
}

impl Instrumenter<'_> {
    fn method(&mut self, number: usize, code: &Code, probing: &Probing, hooks: &[&Hook]) -> Result<()> {
        let method = &self.class.methods[number];
        let (class_id, first_probe, on_disk, sites) = match *probing {
            Probing::None => (None, None, number, None),
            // Every class that loads passes through a transformer such as Mockito's, which is no use of its library.
            Probing::Library { .. }
                if method.name == "transform" && self.class.supertypes.iter().any(|name| name == TRANSFORMER) =>
            {
                (None, None, number, None)
            }
            Probing::Library { id } => (Some(id), Some(id), number, None),
            Probing::Project { id, on_disk, layout } => {
                // A method that another agent added is not the project's code.
                let Some(original) = on_disk.counterpart(method, number) else { return Ok(()) };
                let sites = probe_places(layout, (on_disk, original), (self.class, number))?;
                (Some(id), Some(id + 1 + layout.methods[original].start), original, sites)
            }
        };
        // With a probe in it, an empty `finalize` would make the JVM finalise the class's objects.
        if method.name == "finalize" && code.returns().next() == Some(0) {
            self.shortfall.blind.extend(sites.map(|_| on_disk as u16));
            return Ok(());
        }
        let class_id = class_id.filter(|_| method.name == "<clinit>");
        let mut attempt = |probes: &mut dyn Iterator<Item = (u32, Place)>| {
            // A scope must open before the first probe and close after the last.
            let (mut insertions, exits): (Vec<_>, Vec<_>) =
                self.markers(code, class_id, hooks)?.into_iter().partition(|marker| marker.place == Place::Entry);
            for (probe, place) in probes.filter(|_| self.capture == Capture::Probes).collect::<Vec<_>>() {
                insertions.push(self.probe(probe, place)?);
            }
            self.rewriter.splice(number, code, [insertions, exits].concat())
        };
        if let (Probing::Project { id, .. }, Some(sites)) = (probing, sites) {
            let numbered = |&(probe, place): &(u32, Place)| (id + 1 + probe, place);
            let mut result = attempt(&mut sites.blocks.iter().chain(&sites.details).map(numbered));
            let is_rough = matches!(result, Err(Error::Overflow(_))) && !sites.details.is_empty();
            if is_rough {
                result = attempt(&mut sites.blocks.iter().map(numbered));
            }
            match result {
                Err(Error::Overflow(_)) => {}
                done => {
                    self.shortfall.rough.extend(is_rough.then_some(on_disk as u16));
                    self.shortfall.coarse.extend((self.capture == Capture::Events).then_some(on_disk as u16));
                    return done;
                }
            }
        }
        match attempt(&mut first_probe.into_iter().map(|probe| (probe, Place::Entry))) {
            Ok(()) => self.shortfall.coarse.push(on_disk as u16),
            Err(Error::Overflow(_)) => {
                self.shortfall.blind.push(on_disk as u16);
                self.shortfall.unhooked |= !hooks.is_empty();
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// The scope markers of a static initialiser, and the hooks.
    fn markers(&mut self, code: &Code, class_id: Option<u32>, hooks: &[&Hook]) -> Result<Vec<Insertion>> {
        let mut insertions = vec![];
        if let Some(id) = class_id {
            let marker = self.rewriter.method(RUNTIME.name, "initialiser", "(I)V")?;
            let exits = code.returns().map(|index| (!(id as i32), Place::Before(index)));
            for (value, place) in [(id as i32, Place::Entry)].into_iter().chain(exits) {
                let code =
                    [&with_operand(LDC_W, self.rewriter.integer(value)?)[..], &with_operand(INVOKESTATIC, marker)];
                insertions.push(Insertion { place, code: code.concat().into() });
            }
        }
        for hook in hooks {
            insertions.extend(hook.insertions(&mut self.rewriter, code)?);
        }
        Ok(insertions)
    }

    /// `HITS[probe] = 1`: no branch and no local, so stack map frames stay valid.
    fn probe(&mut self, probe: u32, place: Place) -> Result<Insertion> {
        let chunk = probe / CHUNK_SIZE;
        let field = match self.chunk {
            Some((last, field)) if last == chunk => field,
            _ => self.chunk.insert((chunk, self.rewriter.field(&chunk_class(chunk), FIELD, "[B")?)).1,
        };
        let ([a, b, c], [d, e, f]) =
            (with_operand(GETSTATIC, field), with_operand(SIPUSH, (probe % CHUNK_SIZE) as u16));
        Ok(Insertion { place, code: [a, b, c, d, e, f, ICONST_1, BASTORE][..].into() })
    }
}

pub fn with_operand(opcode: u8, operand: u16) -> [u8; 3] {
    let [high, low] = operand.to_be_bytes();
    [opcode, high, low]
}
