//! A Java string, held as UTF-8 so that text passes from a message to a record without a copy.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

/// As much as fits without making a [`crate::Value`] larger than three words.
pub(crate) const INLINE: usize = 21;
/// Up to this length, a copy costs less than counting the references to a shared buffer.
pub(crate) const LONGEST_COPY: usize = 64;

/// JSON can spell half of a surrogate pair, which Java keeps. Here it takes three bytes, as in WTF-8.
#[derive(Clone)]
pub struct Text(Storage);

/// Each form has a spare byte, for [`Text::memo`].
#[derive(Clone)]
enum Storage {
    /// Every text that fits, with zeros after it.
    Inline {
        memo: u8,
        length: u8,
        bytes: [u8; INLINE],
    },
    Owned {
        memo: u8,
        bytes: Box<[u8]>,
    },
    Shared {
        memo: u8,
        bytes: Arc<Bytes>,
    },
}

impl Text {
    pub(super) const EMPTY: Self = Self(Storage::Inline { memo: 0, length: 0, bytes: [0; INLINE] });

    /// Shares `bytes` if they are UTF-8. Otherwise the error is the offset of the first that is not.
    pub fn from_utf8(bytes: Bytes) -> Result<Self, usize> {
        str::from_utf8(&bytes).map_err(|error| error.valid_up_to())?;
        Ok(Self::from_wtf8(bytes))
    }

    /// The caller has checked `bytes`.
    pub(crate) fn from_wtf8(bytes: Bytes) -> Self {
        Self::inline(&bytes).unwrap_or_else(|| Self(Storage::Shared { memo: 0, bytes: Arc::new(bytes) }))
    }

    /// Makes [`Self::EMPTY`] the first `wanted` of `source`.
    #[inline(always)]
    pub(super) fn set_short(&mut self, source: &[u8; INLINE], wanted: usize) {
        const MASKS: [u8; 2 * INLINE] = {
            let mut masks = [0; 2 * INLINE];
            *masks.first_chunk_mut().expect("it is long enough") = [0xFF; INLINE];
            masks
        };
        // Copying a fixed length and masking it is far quicker than copying a varying one.
        let mask = &MASKS[INLINE - wanted..][..INLINE];
        if let Storage::Inline { length, bytes, .. } = &mut self.0 {
            *length = wanted as u8;
            for at in [INLINE - 8, 8, 0] {
                bytes[at..at + 8].copy_from_slice(&(word_at(source, at) & word_at(mask, at)).to_le_bytes());
            }
        }
    }

    /// Makes [`Self::EMPTY`] a copy of `head` and `tail` together.
    #[inline(always)]
    pub(super) fn set_joined(&mut self, head: &[u8], tail: &[u8]) {
        let total = head.len() + tail.len();
        match &mut self.0 {
            Storage::Inline { length, bytes, .. } if total <= INLINE => {
                *length = total as u8;
                bytes[..head.len()].copy_from_slice(head);
                bytes[head.len()..total].copy_from_slice(tail);
            }
            _ if total <= LONGEST_COPY => {
                let mut bytes = Vec::with_capacity(total);
                bytes.extend_from_slice(head);
                bytes.extend_from_slice(tail);
                self.0 = Storage::Owned { memo: 0, bytes: bytes.into() };
            }
            _ => *self = Self::from_wtf8_vec([head, tail].concat()),
        }
    }

    /// A part of `whole` that the caller has checked. A short text does not hold on to the rest.
    #[inline]
    pub(crate) fn from_wtf8_within(whole: &Bytes, part: Range<usize>) -> Self {
        if part.len() <= LONGEST_COPY {
            Self::copy_wtf8(&whole[part])
        } else {
            Self::from_wtf8(whole.slice(part))
        }
    }

    pub(crate) fn from_wtf8_vec(bytes: Vec<u8>) -> Self {
        Self::inline(&bytes).unwrap_or_else(|| Self::from_wtf8(bytes.into()))
    }

    #[inline]
    pub(crate) fn copy_wtf8(bytes: &[u8]) -> Self {
        Self::inline(bytes).unwrap_or_else(|| match bytes.len() {
            ..=LONGEST_COPY => Self(Storage::Owned { memo: 0, bytes: bytes.into() }),
            _ => Self::from_wtf8(Bytes::copy_from_slice(bytes)),
        })
    }

    #[inline]
    fn inline(source: &[u8]) -> Option<Self> {
        let mut bytes = [0; INLINE];
        bytes.get_mut(..source.len())?.copy_from_slice(source);
        Some(Self(Storage::Inline { memo: 0, length: source.len() as u8, bytes }))
    }

    /// A short text's bytes with zeros after them, and its length, for code that works on whole words.
    #[inline]
    pub(crate) fn padded(&self) -> Option<(&[u8; INLINE], usize)> {
        if let Storage::Inline { length, bytes, .. } = &self.0 {
            Some((bytes, usize::from(*length)))
        } else {
            None
        }
    }

    #[inline]
    pub fn as_wtf8(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline { length, bytes, .. } => &bytes[..usize::from(*length)],
            Storage::Owned { bytes, .. } => bytes,
            Storage::Shared { bytes, .. } => bytes,
        }
    }

    /// Where maps note part of the hash, since each transform builds the map anew. It starts as zero.
    #[inline]
    pub(super) fn memo(&mut self) -> &mut u8 {
        let (Storage::Inline { memo, .. } | Storage::Owned { memo, .. } | Storage::Shared { memo, .. }) =
            &mut self.0;
        memo
    }

    pub fn is_empty(&self) -> bool {
        self.as_wtf8().is_empty()
    }

    /// A lone surrogate becomes `?`, as when Java encodes it.
    pub fn to_str(&self) -> Cow<'_, str> {
        str::from_utf8(self.as_wtf8()).map_or_else(
            |_| char::decode_utf16(self.utf16()).map(|decoded| decoded.unwrap_or('?')).collect(),
            Cow::Borrowed,
        )
    }

    /// The bytes of [`Self::to_str`], which a long text still shares with where it came from.
    pub fn into_utf8(self) -> Bytes {
        match (self.to_str(), &self.0) {
            (Cow::Borrowed(_), Storage::Shared { bytes, .. }) => Bytes::clone(bytes),
            (text, _) => text.into_owned().into(),
        }
    }

    /// Java's `char`s, by which it hashes and compares.
    pub fn utf16(&self) -> impl Iterator<Item = u16> + '_ {
        let (mut rest, mut low_surrogate) = (self.as_wtf8(), None);
        std::iter::from_fn(move || {
            if let Some(unit) = low_surrogate.take() {
                return Some(unit);
            }
            let ones = rest.first()?.leading_ones();
            let (sequence, after) = rest.split_at_checked(ones.max(1) as usize)?;
            rest = after;
            let lead = u32::from(sequence[0]) & (0x7F >> ones);
            let point = sequence[1..].iter().fold(lead, |point, byte| point << 6 | u32::from(byte & 0x3F));
            Some(match point.checked_sub(0x1_0000) {
                None => point as u16,
                Some(astral) => {
                    low_surrogate = Some(0xDC00 | (astral & 0x3FF) as u16);
                    0xD800 | (astral >> 10) as u16
                }
            })
        })
    }
}

#[inline(always)]
pub(crate) fn word_at(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

impl Default for Text {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::copy_wtf8(text.as_bytes())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::from_wtf8_vec(text.into_bytes())
    }
}

impl PartialEq for Text {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (self.padded(), other.padded()) {
            (Some((bytes, length)), Some((others, other_length))) => {
                length == other_length && bytes == others
            }
            (None, None) => are_equal_long_texts(self, other),
            _ => false,
        }
    }
}

/// Out of line, so that a scan of short names needs few registers.
#[cold]
#[inline(never)]
fn are_equal_long_texts(one: &Text, other: &Text) -> bool {
    one.as_wtf8() == other.as_wtf8()
}

impl Eq for Text {}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.as_wtf8() == other.as_bytes()
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_wtf8().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_units_are_those_of_utf_16() {
        let text = "aé€🚚";
        assert!(Text::from(text).utf16().eq(text.encode_utf16()));
        let lone = Text::copy_wtf8(b"a\xED\xA0\x80");
        assert!(lone.utf16().eq([0x61, 0xD800]));
        assert_eq!(lone.into_utf8(), "a?");
    }

    #[test]
    fn long_text_is_never_copied() {
        let bytes = Bytes::from("é".repeat(100));
        assert_eq!(Text::from_utf8(bytes.clone()).unwrap().into_utf8().as_ptr(), bytes.as_ptr());
    }
}
