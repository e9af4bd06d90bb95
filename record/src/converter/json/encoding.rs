//! Finds a payload's encoding from its first bytes, as Jackson does, and gives its text as UTF-8.

use bytes::Bytes;

use super::string::push_point;
use crate::DataError;

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    /// Bytes in a code unit.
    width: usize,
    is_big_endian: bool,
    /// Bytes in the byte-order mark.
    mark: usize,
}

impl Encoding {
    pub fn detect(payload: &[u8]) -> Result<Self, DataError> {
        let (width, is_big_endian, mark) = match payload {
            [0, 0, 0xFE, 0xFF, ..] => (4, true, 4),
            [0xFF, 0xFE, 0, 0, ..] => (4, false, 4),
            [0, 0, 0, _, ..] => (4, true, 0),
            [_, 0, 0, 0, ..] => (4, false, 0),
            [0, 0, 0xFF, 0xFE, ..] | [0xFE, 0xFF, 0, 0, ..] | [0, _, 0, 0, ..] | [0, 0, _, 0, ..] => {
                return Err(DataError::new("it is not JSON: its first 4 bytes fit none of UTF-8, 16 and 32"));
            }
            [0xFE, 0xFF, _, _, ..] => (2, true, 2),
            [0xFF, 0xFE, _, _, ..] => (2, false, 2),
            [0xEF, 0xBB, 0xBF, _, ..] => (1, true, 3),
            [0xEF, 0xBB, 0xBF] | [0xFE, 0xFF] | [0xFF, 0xFE] => {
                return Err(DataError::new("it is not JSON: it has only a byte-order mark"));
            }
            [0, _, ..] => (2, true, 0),
            [_, 0, ..] => (2, false, 0),
            _ => (1, true, 0),
        };
        Ok(Self { width, is_big_endian, mark })
    }

    pub fn is_utf8(self) -> bool {
        self.width == 1
    }

    pub fn decode(self, mut payload: Bytes) -> Result<Bytes, DataError> {
        bytes::Buf::advance(&mut payload, self.mark);
        if self.is_utf8() {
            return Ok(payload);
        }
        let chunks = payload.chunks_exact(self.width);
        let rest = chunks.remainder();
        let mut units = chunks.map(|unit| self.unit(unit));
        let mut text = Vec::with_capacity(units.len());
        while let Some(unit) = units.next() {
            let point = match unit {
                // Java replaces a high surrogate together with whatever wrongly follows it.
                0xD800..0xDC00 if self.width == 2 => match units.next() {
                    Some(low @ 0xDC00..0xE000) => 0x1_0000 + ((unit & 0x3FF) << 10) + (low & 0x3FF),
                    _ => 0xFFFD,
                },
                0xDC00..0xE000 if self.width == 2 => 0xFFFD,
                0x11_0000.. => {
                    let offset = self.mark + payload.len() - rest.len() - (units.len() + 1) * self.width;
                    return Err(DataError::new(format!("it is not JSON: invalid UTF-32 at byte {offset}")));
                }
                point => point,
            };
            push_point(point, &mut text);
        }
        // A buffer of fixed length can end within a unit of padding.
        if !rest.is_empty() {
            push_point(if rest.iter().all(|byte| *byte == 0) { 0 } else { 0xFFFD }, &mut text);
        }
        Ok(text.into())
    }

    fn unit(self, bytes: &[u8]) -> u32 {
        let append = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
        if self.is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
    }

    /// How many bytes of the payload were decoded to this start of the text.
    pub fn offset_after(self, start: &[u8]) -> usize {
        let bytes_of = |byte: &u8| match byte {
            _ if self.is_utf8() => 1,
            0x80..0xC0 => 0,
            0xF0.. => 4,
            _ => self.width,
        };
        self.mark + start.iter().map(bytes_of).sum::<usize>()
    }
}
