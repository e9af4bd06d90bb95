//! The strings of an MQOD or an MQSD, which follow it and are found by their offsets from its start.

use std::io;

use super::fields::Structure;
use super::{Reader, Writer, malformed};
use crate::described::{Described, HasStrings, Strings, decode};

impl Reader<'_> {
    pub fn described<S: Structure + HasStrings>(&mut self) -> io::Result<Described<S>> {
        let whole = self.rest();
        let (mut fields, mut strings) = (self.structure::<S>()?, Strings::default());
        let fixed = whole.len() - self.rest().len();
        let mut end = fixed;
        for (field, text, _) in fields.slots(&mut strings) {
            let (Ok(start @ 1..), Ok(length)) =
                (usize::try_from(field.VSOffset), usize::try_from(field.VSLength))
            else {
                continue;
            };
            let bytes = whole.get(start..start + length);
            let decoded = bytes.and_then(|bytes| decode(bytes, field.VSCCSID, true));
            *text = decoded.ok_or_else(|| malformed("a string that is out of bounds, or is not text"))?;
            end = end.max(start + length);
        }
        self.take((end.next_multiple_of(4) - fixed).min(self.rest().len()))?;
        Ok(Described { fields, strings })
    }
}

impl Writer {
    pub fn described<S: Structure + HasStrings>(self, described: &Described<S>) -> Self {
        let Described { mut fields, mut strings } = described.clone();
        let fixed = Self::new().structure(fields).len();
        let mut tail = Vec::new();
        for (field, text, _) in fields.slots(&mut strings) {
            field.VSOffset = if text.is_empty() { 0 } else { (fixed + tail.len()) as i32 };
            (field.VSLength, field.VSBufSize, field.VSCCSID) = (text.len() as i32, 0, 1208);
            tail.extend(text.bytes());
        }
        tail.resize(tail.len().next_multiple_of(4), 0);
        self.structure(fields).raw(&tail)
    }
}
