//! Module descriptors.

use crate::file::{ClassFile, find};
use crate::reader::Reader;
use crate::{Digest, Digester, Error, Result};

impl ClassFile<'_> {
    /// Covers a `module-info.class`, but for its own version and those of the modules that it requires. The JVM links
    /// nothing by them.
    pub fn digest_without_versions(&self) -> Result<Digest> {
        let mut module = Reader::at(find(&self.attributes, b"Module").ok_or(Error::Malformed("module"))?.data, 4);
        let own = module.u16()?;
        let required = module.list(|row| row.take(4).and_then(|_| row.u16()))?;
        let mut digester = Digester::default();
        for index in (1..=u16::MAX).take(self.pool.count() - 1).filter(|at| *at != own && !required.contains(at)) {
            let (tag, payload) = self.pool.entry(index).unwrap_or_default();
            digester.number(tag.into()).bytes(payload);
        }
        Ok(digester.bytes(&self.bytes[self.pool.end..]).finish())
    }
}
