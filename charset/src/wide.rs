//! The forms of UTF-16 and UTF-32.

const MARK: u32 = 0xFEFF;

#[derive(Clone, Copy)]
pub(crate) struct Wide {
    /// The bytes in a unit: 2 or 4.
    pub width: usize,
    pub is_little_endian: bool,
    pub leading_mark: LeadingMark,
    pub writes_mark: bool,
}

/// What a byte-order mark means to the reader.
#[derive(Clone, Copy)]
pub(crate) enum LeadingMark {
    IsText,
    /// But only in the form's own order.
    IsDropped,
    SetsOrder,
}

impl Wide {
    pub fn decode<E>(self, bytes: &[u8], on_fault: impl Fn(usize) -> Result<char, E>) -> Result<String, E> {
        let reversed = Self { is_little_endian: !self.is_little_endian, ..self };
        let (form, mut offset) = match self.leading_mark {
            LeadingMark::IsDropped | LeadingMark::SetsOrder if self.unit(bytes, 0) == Some(MARK) => {
                (self, self.width)
            }
            LeadingMark::SetsOrder if reversed.unit(bytes, 0) == Some(MARK) => (reversed, self.width),
            _ => (self, 0),
        };
        let mut text = String::with_capacity(bytes.len() / self.width);
        while offset < bytes.len() {
            let (decoded, units) = form.char_at(bytes, offset);
            text.push(decoded.map_or_else(|| on_fault(offset), Ok)?);
            offset += units * self.width;
        }
        Ok(text)
    }

    /// The character, or `None` for a fault, and how many units it takes.
    fn char_at(self, bytes: &[u8], offset: usize) -> (Option<char>, usize) {
        match self.unit(bytes, offset) {
            Some(high @ 0xD800..=0xDBFF) => match self.unit(bytes, offset + self.width) {
                // Java joins a pair even in UTF-32.
                Some(low @ 0xDC00..=0xDFFF) => {
                    (char::from_u32(0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF)), 2)
                }
                // In UTF-16 it takes the next unit for a part of the fault, whatever that is.
                _ => (None, if self.width == 2 { 2 } else { 1 }),
            },
            unit => (unit.and_then(char::from_u32), 1),
        }
    }

    fn unit(self, bytes: &[u8], offset: usize) -> Option<u32> {
        Some(match (bytes.get(offset..offset + self.width)?, self.is_little_endian) {
            (&[high, low], false) | (&[low, high], true) => u16::from_be_bytes([high, low]).into(),
            (&[a, b, c, d], false) | (&[d, c, b, a], true) => u32::from_be_bytes([a, b, c, d]),
            _ => return None,
        })
    }

    pub fn encode(self, chars: impl Iterator<Item = char>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(chars.size_hint().0 * self.width);
        for c in chars {
            // An empty text gets no mark.
            if self.writes_mark && bytes.is_empty() {
                self.push(&mut bytes, MARK);
            }
            if self.width == 2 {
                c.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| self.push(&mut bytes, unit.into()));
            } else {
                self.push(&mut bytes, c.into());
            }
        }
        bytes
    }

    fn push(self, bytes: &mut Vec<u8>, unit: u32) {
        match (self.width, self.is_little_endian) {
            (2, false) => bytes.extend_from_slice(&(unit as u16).to_be_bytes()),
            (2, true) => bytes.extend_from_slice(&(unit as u16).to_le_bytes()),
            (_, false) => bytes.extend_from_slice(&unit.to_be_bytes()),
            (_, true) => bytes.extend_from_slice(&unit.to_le_bytes()),
        }
    }
}
