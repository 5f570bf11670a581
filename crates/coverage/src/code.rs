//! A version of a class, ready to be traced.

use anyhow::Result;
use br_classfile::{Class, ClassFile, Trace, Ways};

pub(crate) struct Code<'c> {
    pub bytes: &'c [u8],
    pub file: ClassFile<'c>,
    pub class: Class,
    /// By method.
    pub ways: Vec<Ways>,
}

impl<'c> Code<'c> {
    pub fn parse(bytes: &'c [u8]) -> Result<Self> {
        let file = ClassFile::parse(bytes)?;
        let class = Class::resolve(&file)?;
        let ways = class.methods.iter().map(|method| Ways::of(&method.body)).collect();
        Ok(Self { bytes, file, class, ways })
    }

    pub fn method_name(&self, number: usize) -> String {
        format!("{}.{}", self.class.name.replace('/', "."), self.class.methods[number].name)
    }

    /// A trace for each method, in which nothing ran.
    pub fn untouched(&self) -> Vec<Trace> {
        self.ways.iter().map(Trace::empty).collect()
    }
}

pub(crate) fn unite(total: &mut Trace, more: &Trace) {
    for (all, other) in [(&mut total.started, &more.started), (&mut total.taken, &more.taken)] {
        all.iter_mut().zip(other).for_each(|(all, other)| *all |= other);
    }
}
